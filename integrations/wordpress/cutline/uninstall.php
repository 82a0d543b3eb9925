<?php

// Deletes the plugin's table, post meta, options and cron events. The stories stay in Cutline.

declare(strict_types=1);

defined('WP_UNINSTALL_PLUGIN') || exit;

$cutlineDeleteSiteData = static function (): void {
    global $wpdb;
    $wpdb->query("DROP TABLE IF EXISTS {$wpdb->prefix}cutline_queue");
    foreach (['people', 'names', 'sent', 'refusal'] as $name) {
        delete_post_meta_by_key("_cutline_$name");
    }
    foreach (['url', 'key', 'feed', 'last_sync', 'schema'] as $name) {
        delete_option("cutline_$name");
    }
    wp_unschedule_hook('cutline_sync');
};

if (is_multisite()) {
    foreach (get_sites(['fields' => 'ids', 'number' => 0]) as $cutlineSite) {
        switch_to_blog($cutlineSite);
        $cutlineDeleteSiteData();
        restore_current_blog();
    }
} else {
    $cutlineDeleteSiteData();
}
