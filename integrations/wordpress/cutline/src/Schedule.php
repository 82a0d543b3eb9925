<?php

declare(strict_types=1);

namespace Cutline;

use WP_Post;

/** Schedules the sync. A request that changes an image only enqueues it, so it never blocks on Cutline. */
final class Schedule
{
    private const HOOK = 'cutline_sync';

    public static function register(): void
    {
        add_filter('cron_schedules', static fn (array $schedules): array => $schedules + [
            'cutline_minute' => ['interval' => MINUTE_IN_SECONDS, 'display' => 'Every minute'],
        ]);
        add_action('init', self::scheduleRecurringSync(...), 0);
        add_action(self::HOOK, Sync::run(...), accepted_args: 0);

        add_action('add_attachment', self::handleChange(...));
        add_action('edit_attachment', self::handleChange(...));
        // These two hooks fire before WordPress scales, rotates or crops the file. Its metadata is saved afterwards.
        add_action('added_post_meta', self::handleMetaUpdate(...), accepted_args: 3);
        add_action('updated_post_meta', self::handleMetaUpdate(...), accepted_args: 3);
        add_action('deleted_post', self::handleDeletion(...), accepted_args: 2);
    }

    public static function scheduleImmediateSync(): void
    {
        // Without a distinct argument, WordPress would discard it as a duplicate of the recurring event.
        wp_schedule_single_event(time(), self::HOOK, ['soon']);
    }

    public static function unscheduleSync(): void
    {
        wp_unschedule_hook(self::HOOK);
    }

    private static function scheduleRecurringSync(): void
    {
        Queue::createTable();
        if (!wp_next_scheduled(self::HOOK)) {
            wp_schedule_event(time(), 'cutline_minute', self::HOOK);
        }
    }

    private static function handleChange(int|string $id): void
    {
        if (Attachment::find((int) $id) !== null) {
            self::enqueueAttachment((int) $id);
        }
    }

    private static function handleMetaUpdate(mixed $metaId, int|string $id, mixed $key): void
    {
        if (in_array($key, ['_wp_attachment_metadata', '_wp_attachment_backup_sizes'], true)) {
            self::handleChange($id);
        }
    }

    private static function handleDeletion(int|string $id, mixed $post = null): void
    {
        if ($post instanceof WP_Post && Attachment::isImage($post)) {
            self::enqueueAttachment((int) $id);
        }
    }

    private static function enqueueAttachment(int $id): void
    {
        Queue::createTable();
        Queue::enqueueChange($id);
        self::scheduleImmediateSync();
    }
}
