<?php

// A must-use plugin of the test site.

declare(strict_types=1);

add_filter('pre_wp_mail', '__return_false');

// WP_HTTP_BLOCK_EXTERNAL alone would still let WordPress look some hosts up.
add_filter('pre_http_request', static function (mixed $response, array $request, string $url): mixed {
    return parse_url($url, PHP_URL_HOST) === '127.0.0.1' ? $response : new WP_Error('blocked', 'Loopback only');
}, 10, 3);

// With ?later, the recurring sync is due as if its minute had passed.
add_action('wp_loaded', static function (): void {
    $event = wp_get_scheduled_event('cutline_sync');
    if (isset($_GET['later']) && $event !== false) {
        wp_unschedule_event($event->timestamp, $event->hook);
        wp_schedule_event(time() - 1, $event->schedule, $event->hook);
    }
});
