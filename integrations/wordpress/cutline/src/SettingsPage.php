<?php

declare(strict_types=1);

namespace Cutline;

/** Settings → Cutline: the connection, the sync status and the backfill. */
final class SettingsPage
{
    private const PAGE = 'cutline';

    public static function register(): void
    {
        add_action('admin_menu', static function (): void {
            add_options_page('Cutline', 'Cutline', self::getRequiredCapability(), self::PAGE, self::renderPage(...));
        });
        add_action('admin_init', self::registerSettings(...));
        add_filter('option_page_capability_' . self::PAGE, self::getRequiredCapability(...), accepted_args: 0);
        add_action('admin_post_cutline_backfill', self::handleBackfill(...), accepted_args: 0);
    }

    /** The URL may name any host, so in a multisite network only a network administrator may set it. */
    private static function getRequiredCapability(): string
    {
        return is_multisite() ? 'manage_network_options' : 'manage_options';
    }

    private static function registerSettings(): void
    {
        add_settings_section('connection', '', '__return_null', self::PAGE);
        $fields = [
            'url' => [__('Address', 'cutline'), self::sanitizeUrl(...)],
            'key' => [__('API key', 'cutline'), self::sanitizeKey(...)],
        ];
        foreach ($fields as $name => [$label, $sanitize]) {
            if (!Connection::isSetByConstant($name)) {
                register_setting(self::PAGE, "cutline_$name", ['sanitize_callback' => $sanitize]);
            }
            $printField = static fn () => self::printField($name);
            $options = ['label_for' => "cutline_$name"];
            add_settings_field($name, esc_html($label), $printField, self::PAGE, 'connection', $options);
        }
    }

    private static function sanitizeUrl(mixed $url): string
    {
        $url = is_string($url) ? trim($url) : '';
        if ($url === '' || preg_match('~^https?://[^\s/?#@]+(/[^\s?#]*)?$~i', $url)) {
            return $url;
        }
        $message = __('The address must look like https://cutline.example.com. It was not changed.', 'cutline');
        add_settings_error('cutline_url', 'cutline_url', esc_html($message));
        return Connection::getUrl();
    }

    /** The page never shows the key, so an empty field keeps it. */
    private static function sanitizeKey(mixed $key): string
    {
        return (is_string($key) ? sanitize_text_field($key) : '') ?: Connection::getKey();
    }

    private static function printField(string $name): void
    {
        $keyHint = Connection::getKey() === '' ? '' : __('Saved. Leave empty to keep it.', 'cutline');
        [$type, $value, $hint] = $name === 'url'
            ? ['url', Connection::getUrl(), 'https://cutline.example.com']
            : ['password', '', $keyHint];
        printf(
            '<input class="regular-text" id="%1$s" name="%1$s" type="%2$s" value="%3$s" placeholder="%4$s"'
                . ' autocomplete="new-password" %5$s>',
            "cutline_$name",
            $type,
            esc_attr($value),
            esc_attr(Connection::isSetByConstant($name) ? __('Set in wp-config.php', 'cutline') : $hint),
            Connection::isSetByConstant($name) ? 'disabled' : '',
        );
    }

    private static function renderPage(): void
    {
        echo '<div class="wrap"><h1>Cutline</h1><form method="post" action="options.php">';
        settings_fields(self::PAGE);
        do_settings_sections(self::PAGE);
        submit_button();
        printf('</form><h2>%s</h2><table class="form-table" role="presentation">', esc_html__('Status', 'cutline'));
        foreach (self::getStatusRows() as $label => $text) {
            printf('<tr><th scope="row">%s</th><td>%s</td></tr>', esc_html($label), esc_html($text));
        }
        printf(
            '</table><h2>%s</h2><p>%s</p><form method="post" action="admin-post.php">',
            esc_html__('Existing images', 'cutline'),
            esc_html__('Sends each image that Cutline does not have yet, in the background.', 'cutline'),
        );
        echo '<input type="hidden" name="action" value="cutline_backfill">';
        wp_nonce_field('cutline_backfill', 'cutline_nonce', false);
        submit_button(__('Send the media library', 'cutline'), 'secondary', 'backfill', false);
        echo '</form></div>';
    }

    /** @return array<string, string> */
    private static function getStatusRows(): array
    {
        global $wpdb;
        $countByMetaKey = static fn (string $key): string => number_format_i18n(
            (int) $wpdb->get_var("SELECT COUNT(*) FROM $wpdb->postmeta WHERE meta_key = '$key'"),
        );
        /** @var array{at: int, error: string}|false $lastSync */
        $lastSync = get_option('cutline_last_sync');
        return [
            __('Connection', 'cutline') => self::checkConnection(),
            __('Last sync', 'cutline') => $lastSync === false
                ? __('None yet', 'cutline')
                /* translators: 1: a length of time, 2: an error, if there was one */
                : sprintf(__('%1$s ago. %2$s', 'cutline'), human_time_diff($lastSync['at']), $lastSync['error']),
            __('Images sent', 'cutline') => $countByMetaKey(Attachment::SENT_KEY),
            __('Waiting', 'cutline') => number_format_i18n(Queue::countEntries()),
            __('Refused', 'cutline') => $countByMetaKey(Attachment::REJECTION_KEY),
            __('Story ids', 'cutline') => Connection::getIdPrefix() . 'ID',
        ];
    }

    private static function checkConnection(): string
    {
        if (!Connection::isConfigured()) {
            return __('Give the address and a key.', 'cutline');
        }
        try {
            return Api::getKeyScope() === 'read'
                ? __('This key can only read. Give one with the scope "write".', 'cutline')
                : __('Connected', 'cutline');
        } catch (ApiException $exception) {
            return $exception->getMessage();
        }
    }

    private static function handleBackfill(): never
    {
        check_admin_referer('cutline_backfill', 'cutline_nonce');
        if (!current_user_can(self::getRequiredCapability())) {
            wp_die(esc_html__('Only an administrator may send the media library.', 'cutline'), 403);
        }
        Queue::enqueueBackfill();
        Schedule::scheduleImmediateSync();
        wp_safe_redirect(admin_url('options-general.php?page=' . self::PAGE));
        exit;
    }
}
