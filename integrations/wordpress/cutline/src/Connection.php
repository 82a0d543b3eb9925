<?php

declare(strict_types=1);

namespace Cutline;

/** The service's URL, the API key and this site's story ids. Constants override the settings page. */
final class Connection
{
    public static function getUrl(): string
    {
        return untrailingslashit(self::getSetting('url'));
    }

    public static function getKey(): string
    {
        return self::getSetting('key');
    }

    public static function isConfigured(): bool
    {
        return self::getUrl() !== '' && self::getKey() !== '';
    }

    public static function isSetByConstant(string $name): bool
    {
        return defined('CUTLINE_' . strtoupper($name));
    }

    /** Contains the site's URL, so that a staging copy never replaces or deletes the production site's stories. */
    public static function getIdPrefix(): string
    {
        $address = self::isSetByConstant('site') ? self::getSetting('site') : (string) get_option('siteurl');
        $site = untrailingslashit((string) preg_replace('~^https?://~i', '', $address));
        // All sites of a multisite network share the constant.
        return "wordpress:$site:" . (is_main_site() ? '' : get_current_blog_id() . '-');
    }

    public static function formatStoryId(int $attachmentId): string
    {
        return self::getIdPrefix() . $attachmentId;
    }

    /** Returns null for a story from another source. */
    public static function parseAttachmentId(string $storyId): ?int
    {
        $id = (int) substr($storyId, strlen(self::getIdPrefix()));
        return $id > 0 && self::formatStoryId($id) === $storyId ? $id : null;
    }

    private static function getSetting(string $name): string
    {
        $value = self::isSetByConstant($name)
            ? constant('CUTLINE_' . strtoupper($name))
            : get_option("cutline_$name", '');
        return is_string($value) ? trim($value) : '';
    }
}
