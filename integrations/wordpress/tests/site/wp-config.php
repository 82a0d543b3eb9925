<?php

// The test site. It calls no other host, and runs its cron only when a test asks.

declare(strict_types=1);

define('DB_NAME', 'test');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:' . getenv('SCRATCH') . '/mariadb.sock');
define('DB_CHARSET', 'utf8mb4');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
define('FS_METHOD', 'direct');
define('WP_DEBUG', true);
define('WP_DEBUG_DISPLAY', false);
define('WP_DEBUG_LOG', getenv('SCRATCH') . '/debug.log');
$table_prefix = 'wp_';

require_once ABSPATH . 'wp-settings.php';
