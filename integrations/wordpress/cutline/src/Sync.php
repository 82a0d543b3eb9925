<?php

declare(strict_types=1);

namespace Cutline;

/** One background run: reads Cutline's event feed, and then processes the queue. */
final class Sync
{
    /** For each of the two phases, so that a run ends within WP-Cron's interval of one minute. */
    private const PHASE_TIMEOUT_SECONDS = 20;

    public static function run(): void
    {
        global $wpdb;
        // Concurrent runs could overwrite newer people with older ones. The lock is released if the process exits.
        $lock = 'cutline_' . md5($wpdb->dbname . $wpdb->prefix);
        if (!Connection::isConfigured() || $wpdb->get_var("SELECT GET_LOCK('$lock', 0)") === '0') {
            return;
        }
        wp_raise_memory_limit('image');
        $error = '';
        try {
            // The feed is read first: during an outage it fails before any queue entry is postponed.
            $finished = [self::readEvents(), self::sendChanges()];
            if (in_array(false, $finished, true)) {
                Schedule::scheduleImmediateSync();
            }
        } catch (ApiException $exception) {
            $error = $exception->getMessage();
        } finally {
            $wpdb->query("SELECT RELEASE_LOCK('$lock')");
        }
        update_option('cutline_last_sync', ['at' => time(), 'error' => $error], false);
    }

    /** Returns whether it has reached the end of the feed. */
    private static function readEvents(): bool
    {
        $source = Connection::getUrl() . ' ' . Connection::getIdPrefix();
        /** @var array<string, string> $cursors */
        $cursors = get_option('cutline_feed', []);
        $cursor = $cursors[$source] ?? null;
        $deadline = time() + self::PHASE_TIMEOUT_SECONDS;
        do {
            $page = $cursor === null ? null : Api::listEvents($cursor);
            if ($page === null) {
                $page = Api::listEvents('latest')
                    ?? throw new ApiException(__('Cutline has no feed of events.', 'cutline'));
                Queue::enqueueRecheck();
            }
            foreach ($page['items'] as ['data' => $story]) {
                $id = Connection::parseAttachmentId($story['story_id']);
                // A queued story has no links yet, and another event follows.
                if ($id !== null && $story['status'] !== 'queued') {
                    self::reloadAttachment($id)?->setPeople($story['people']);
                }
            }
            $cursor = $page['resume'];
            update_option('cutline_feed', [$source => $cursor], false);
        } while ($page['next'] !== null && time() < $deadline);
        return $page['next'] === null;
    }

    /** Returns whether no due entry remains. */
    private static function sendChanges(): bool
    {
        $deadline = time() + self::PHASE_TIMEOUT_SECONDS;
        while (time() < $deadline) {
            $entry = Queue::claimNextEntry();
            if ($entry === null) {
                return true;
            }
            $attachment = self::reloadAttachment($entry['id']);
            if ($attachment !== null) {
                self::syncAttachment($attachment, $entry['reason']);
            } elseif (Attachment::isDeleted($entry['id'])) {
                Api::deleteStory(Connection::formatStoryId($entry['id']));
                Attachment::deleteMeta($entry['id']);
            }
            Queue::completeEntry($entry);
        }
        return false;
    }

    private static function syncAttachment(Attachment $attachment, Reason $reason): void
    {
        $isCurrent = $attachment->getSentFingerprint() === $attachment->computeFingerprint()
            && $attachment->getRejectionReason() === '';
        if ($isCurrent || $reason === Reason::Recheck) {
            $story = Api::findStory(Connection::formatStoryId($attachment->id));
            // A story that was deleted in Cutline is uploaded again only after a change, or by a backfill.
            if ($story !== null || $reason !== Reason::Backfill) {
                $attachment->setPeople($story['links'] ?? []);
                return;
            }
        }
        self::uploadAttachment($attachment);
    }

    private static function uploadAttachment(Attachment $attachment): void
    {
        $fingerprint = $attachment->computeFingerprint();
        $rejectionReason = __('The file is not on this server, or is larger than 64 MB.', 'cutline');
        foreach ($attachment->listCandidateFiles() as $file) {
            try {
                $image = (string) file_get_contents($file);
                $story = Api::postStory(Connection::formatStoryId($attachment->id), $image, $attachment->caption);
                $attachment->setPeople($story['links']);
                $attachment->setSentFingerprint($fingerprint);
                $rejectionReason = '';
                break;
            } catch (ApiException $exception) {
                $rejectionReason = $exception->isRejection() ? $exception->getMessage() : throw $exception;
            }
        }
        $attachment->setRejectionReason($rejectionReason);
    }

    /** Bypasses the object cache, since an attachment may change during a run. */
    private static function reloadAttachment(int $id): ?Attachment
    {
        wp_cache_delete($id, 'posts');
        wp_cache_delete($id, 'post_meta');
        clearstatcache();
        return Attachment::find($id);
    }
}
