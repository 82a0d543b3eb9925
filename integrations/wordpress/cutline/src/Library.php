<?php

declare(strict_types=1);

namespace Cutline;

use WP_Post;
use WP_Query;

/** Adds the people to the media library: as an attachment field, as a list column, and to the search. */
final class Library
{
    public static function register(): void
    {
        add_filter('attachment_fields_to_edit', self::addField(...), accepted_args: 2);
        add_filter('manage_media_columns', static fn (array $columns): array => $columns + [
            'cutline' => __('People', 'cutline'),
        ]);
        add_action('manage_media_custom_column', self::printColumn(...), accepted_args: 2);
        add_filter('posts_search', self::extendSearchToPeople(...), accepted_args: 2);
    }

    /** Other plugins apply this filter too, with arguments of their own. */
    private static function addField(mixed $fields, mixed $post = null): mixed
    {
        $attachment = $post instanceof WP_Post ? Attachment::find($post->ID) : null;
        if ($attachment !== null && is_array($fields)) {
            $html = '<div style="padding-top: 6px">' . self::formatPeopleHtml($attachment) . '</div>';
            $fields['cutline'] = ['label' => esc_html__('People', 'cutline'), 'input' => 'html', 'html' => $html];
        }
        return $fields;
    }

    private static function printColumn(string $column, int|string $id): void
    {
        $attachment = $column === 'cutline' ? Attachment::find((int) $id) : null;
        echo $attachment === null ? '' : self::formatPeopleHtml($attachment);
    }

    /** Each name links to a search for that person's images. */
    private static function formatPeopleHtml(Attachment $attachment): string
    {
        $lines = [];
        foreach ($attachment->getPeople() as ['name' => $name, 'state' => $state]) {
            $url = admin_url('upload.php?mode=list&s=' . rawurlencode("\"$name\""));
            $suffix = $state === 'confirmed' ? ' ' . esc_html__('(confirmed)', 'cutline') : '';
            $lines[] = sprintf('<a href="%s">%s</a>%s', esc_url($url), esc_html($name), $suffix);
        }
        $rejectionReason = $attachment->getRejectionReason();
        $note = match (true) {
            Queue::hasAttachment($attachment->id) => __('Waiting for Cutline', 'cutline'),
            /* translators: %s: the reason */
            $rejectionReason !== '' => sprintf(__('Not analysed: %s', 'cutline'), $rejectionReason),
            $lines !== [] => null,
            $attachment->getSentFingerprint() === '' => __('Not sent to Cutline', 'cutline'),
            default => __('Nobody known for sure', 'cutline'),
        };
        return implode('<br>', $note === null ? $lines : [...$lines, '<em>' . esc_html($note) . '</em>']);
    }

    /**
     * Extends each title condition in $sql to the people's names. "Voss Oslo" then matches a person and a word of the
     * caption, and "-Voss" excludes the person. Searches by users without `upload_files` are unchanged.
     */
    private static function extendSearchToPeople(mixed $sql, WP_Query $query): mixed
    {
        global $wpdb;
        $isMediaQuery = (array) $query->get('post_type') === ['attachment'];
        if (!is_string($sql) || $sql === '' || !$isMediaQuery || !current_user_can('upload_files')) {
            return $sql;
        }
        $title = "$wpdb->posts.post_title";
        $namesSubquery = "$wpdb->posts.ID IN (SELECT post_id FROM $wpdb->postmeta WHERE meta_key = '"
            . Attachment::NAMES_KEY . "'";
        $formatLike = static fn (string $word): string
            => $wpdb->prepare('LIKE %s', '%' . $wpdb->esc_like($word) . '%');
        $replacements = [];
        foreach ((array) $query->get('search_terms') as $term) {
            $includePattern = $formatLike((string) $term);
            $excludePattern = $formatLike(substr((string) $term, 1));
            $replacements["($title $includePattern)"]
                = "($title $includePattern OR $namesSubquery AND meta_value $includePattern))";
            $replacements["($title NOT $excludePattern)"]
                = "($title NOT $excludePattern AND NOT ($namesSubquery AND meta_value $excludePattern)))";
        }
        return strtr($sql, $replacements);
    }
}
