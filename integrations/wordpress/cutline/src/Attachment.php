<?php

declare(strict_types=1);

namespace Cutline;

use WP_Post;

/**
 * An image of the media library, and the plugin's post meta for it.
 *
 * @phpstan-import-type Link from Api
 */
final class Attachment
{
    /** The formats that Cutline can read. */
    public const MIME_TYPES = [
        'image/jpeg', 'image/png', 'image/webp', 'image/tiff', 'image/heic', 'image/heif', 'image/avif',
    ];
    /** The people's names as plain text, for search. */
    public const NAMES_KEY = '_cutline_names';
    /** The fingerprint of the last successful upload. */
    public const SENT_KEY = '_cutline_sent';
    public const REJECTION_KEY = '_cutline_refusal';
    private const PEOPLE_KEY = '_cutline_people';
    /** A request holds several copies of its file in memory. */
    private const MAX_BYTES = 64 * 1000 * 1000;

    private function __construct(public readonly int $id, public readonly string $caption)
    {
    }

    /** Returns null if $id is not an image attachment. */
    public static function find(int $id): ?self
    {
        $post = get_post($id);
        return $post instanceof WP_Post && self::isImage($post) ? new self($id, $post->post_excerpt) : null;
    }

    /** Unlike a null from find(), this is never the result of a failed query. */
    public static function isDeleted(int $id): bool
    {
        global $wpdb;
        return $wpdb->get_var("SELECT COUNT(*) FROM $wpdb->posts WHERE ID = $id") === '0';
    }

    /** An attachment that is deleted during its upload gets new meta after WordPress has deleted the old. */
    public static function deleteMeta(int $id): void
    {
        foreach ([self::PEOPLE_KEY, self::NAMES_KEY, self::SENT_KEY, self::REJECTION_KEY] as $key) {
            delete_post_meta($id, $key);
        }
    }

    public static function isImage(WP_Post $post): bool
    {
        return $post->post_type === 'attachment' && in_array($post->post_mime_type, self::MIME_TYPES, true);
    }

    /**
     * Returns the files to upload, in order of preference. The original is first, since the scaled or rotated copy may
     * lack its metadata. After an edit only the copy is returned, since a crop may exclude a person.
     *
     * @return list<string>
     */
    public function listCandidateFiles(): array
    {
        $attachedFile = (string) get_attached_file($this->id);
        $backups = get_post_meta($this->id, '_wp_attachment_backup_sizes', true);
        $originalName = is_array($backups) ? $backups['full-orig']['file'] ?? null : null;
        $isEdited = $originalName !== null && $originalName !== wp_basename($attachedFile);
        $preferredFile = $isEdited ? $attachedFile : (string) wp_get_original_image_path($this->id);
        $files = array_unique([$preferredFile, $attachedFile]);
        $isUsable = static fn (string $file): bool => is_file($file) && filesize($file) <= self::MAX_BYTES;
        return array_values(array_filter($files, $isUsable));
    }

    public function computeFingerprint(): string
    {
        $file = $this->listCandidateFiles()[0] ?? null;
        $version = $file === null ? null : [wp_basename($file), filesize($file), filemtime($file)];
        return hash('sha256', serialize([$version, $this->caption]));
    }

    /** Returns an empty string if no upload has succeeded. */
    public function getSentFingerprint(): string
    {
        return $this->getMetaText(self::SENT_KEY);
    }

    public function getRejectionReason(): string
    {
        return $this->getMetaText(self::REJECTION_KEY);
    }

    public function setSentFingerprint(string $fingerprint): void
    {
        $this->setMeta(self::SENT_KEY, $fingerprint);
    }

    public function setRejectionReason(string $reason): void
    {
        $this->setMeta(self::REJECTION_KEY, $reason);
    }

    /** @return list<Link> */
    public function getPeople(): array
    {
        /** @var list<Link> */
        return get_post_meta($this->id, self::PEOPLE_KEY, true) ?: [];
    }

    /** @param list<Link> $links Only the sure and confirmed ones are kept. */
    public function setPeople(array $links): void
    {
        $people = [];
        foreach ($links as ['name' => $name, 'state' => $state]) {
            if ($state === 'sure' || $state === 'confirmed') {
                $people[] = ['name' => $name, 'state' => $state];
            }
        }
        sort($people);
        $this->setMeta(self::PEOPLE_KEY, $people);
        $this->setMeta(self::NAMES_KEY, implode("\n", array_column($people, 'name')));
    }

    private function getMetaText(string $key): string
    {
        $text = get_post_meta($this->id, $key, true);
        return is_string($text) ? $text : '';
    }

    /** @param string|list<Link> $value */
    private function setMeta(string $key, string|array $value): void
    {
        if ($value === '' || $value === []) {
            delete_post_meta($this->id, $key);
        } else {
            update_post_meta($this->id, $key, wp_slash($value));
        }
    }
}
