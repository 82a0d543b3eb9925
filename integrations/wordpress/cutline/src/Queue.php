<?php

declare(strict_types=1);

namespace Cutline;

/**
 * The attachments that need to be synchronised. They are in a separate table, since an entry must outlive a deleted
 * attachment.
 *
 * @phpstan-type Entry array{id: int, reason: Reason, revision: int}
 */
final class Queue
{
    /** Not called from the activation hook, which does not run for each site of a multisite network. */
    public static function createTable(): void
    {
        global $wpdb;
        if (get_option('cutline_schema')) {
            return;
        }
        $isCreated = $wpdb->query('CREATE TABLE IF NOT EXISTS ' . self::getTableName() . ' (
            attachment_id bigint unsigned NOT NULL PRIMARY KEY,
            reason tinyint NOT NULL,
            revision int NOT NULL DEFAULT 0,
            attempts int NOT NULL DEFAULT 0,
            due bigint NOT NULL DEFAULT 0,
            KEY claim_order (reason, due))');
        update_option('cutline_schema', (int) $isCreated);
    }

    public static function enqueueChange(int $id): void
    {
        self::upsertEntries(Reason::Changed, "VALUES ($id, " . Reason::Changed->value . ')');
    }

    /** Enqueues every image of the library. */
    public static function enqueueBackfill(): void
    {
        global $wpdb;
        $types = "'" . implode("', '", Attachment::MIME_TYPES) . "'";
        self::upsertEntries(Reason::Backfill, 'SELECT ID, ' . Reason::Backfill->value . " FROM $wpdb->posts
            WHERE post_type = 'attachment' AND post_status <> 'trash' AND post_mime_type IN ($types)");
    }

    /** Enqueues every image that has been sent or has people. */
    public static function enqueueRecheck(): void
    {
        global $wpdb;
        $keys = "'" . Attachment::SENT_KEY . "', '" . Attachment::NAMES_KEY . "'";
        $rows = 'SELECT post_id, ' . Reason::Recheck->value . " FROM $wpdb->postmeta WHERE meta_key IN ($keys)";
        self::upsertEntries(Reason::Recheck, $rows);
    }

    /**
     * Returns the next due entry, and postpones it with exponential backoff from 1 to 64 minutes, so that an entry
     * that fails or crashes the process blocks no other.
     *
     * @return ?Entry
     */
    public static function claimNextEntry(): ?array
    {
        global $wpdb;
        [$table, $now] = [self::getTableName(), time()];
        $row = $wpdb->get_row("SELECT * FROM $table WHERE due <= $now ORDER BY reason, due, attachment_id LIMIT 1");
        if ($row === null) {
            return null;
        }
        [$id, $revision] = [(int) $row->attachment_id, (int) $row->revision];
        $wpdb->query("UPDATE $table SET due = $now + (60 << LEAST(attempts, 6)), attempts = attempts + 1
            WHERE attachment_id = $id AND revision = $revision");
        return ['id' => $id, 'reason' => Reason::from((int) $row->reason), 'revision' => $revision];
    }

    /** @param Entry $entry It is kept if its attachment has changed since it was claimed. */
    public static function completeEntry(array $entry): void
    {
        global $wpdb;
        $wpdb->delete(self::getTableName(), ['attachment_id' => $entry['id'], 'revision' => $entry['revision']]);
    }

    public static function hasAttachment(int $id): bool
    {
        global $wpdb;
        return $wpdb->get_var('SELECT 1 FROM ' . self::getTableName() . " WHERE attachment_id = $id") !== null;
    }

    public static function countEntries(): int
    {
        global $wpdb;
        return (int) $wpdb->get_var('SELECT COUNT(*) FROM ' . self::getTableName());
    }

    private static function upsertEntries(Reason $reason, string $rows): void
    {
        global $wpdb;
        $wpdb->query('INSERT INTO ' . self::getTableName() . " (attachment_id, reason) $rows ON DUPLICATE KEY
            UPDATE reason = LEAST(reason, $reason->value), revision = revision + 1, attempts = 0, due = 0");
    }

    private static function getTableName(): string
    {
        global $wpdb;
        return "{$wpdb->prefix}cutline_queue";
    }
}
