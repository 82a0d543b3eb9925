<?php

// Installs the test site, with an admin and an author, and activates the plugin.

declare(strict_types=1);

define('WP_INSTALLING', true);
define('WP_SITEURL', getenv('SITE_URL'));
$_SERVER['HTTP_HOST'] = '127.0.0.1';

require getenv('SCRATCH') . '/site/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

add_filter('pre_option_permalink_structure', static fn (): string => '/index.php/%postname%/');
wp_install('Test', 'admin', 'admin@example.com', false, '', 'password');
wp_insert_user(['user_login' => 'author', 'user_pass' => 'password', 'role' => 'author']);
update_option('show_avatars', 0);
exit(activate_plugin('cutline/cutline.php') === null ? 0 : 1);
