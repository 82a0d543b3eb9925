<?php

/**
 * Plugin Name: Cutline
 * Description: Shows who is in each image of the media library, and finds images by those people.
 * Version: 0.1.0
 * Requires at least: 6.1
 * Requires PHP: 8.1
 * License: MIT OR Apache-2.0
 * Text Domain: cutline
 * Update URI: false
 */

declare(strict_types=1);

namespace Cutline;

defined('ABSPATH') || exit;

require_once __DIR__ . '/src/Api.php';
require_once __DIR__ . '/src/ApiException.php';
require_once __DIR__ . '/src/Attachment.php';
require_once __DIR__ . '/src/Connection.php';
require_once __DIR__ . '/src/Library.php';
require_once __DIR__ . '/src/Queue.php';
require_once __DIR__ . '/src/Reason.php';
require_once __DIR__ . '/src/Schedule.php';
require_once __DIR__ . '/src/SettingsPage.php';
require_once __DIR__ . '/src/Sync.php';

Schedule::register();
Library::register();
SettingsPage::register();
register_deactivation_hook(__FILE__, Schedule::unscheduleSync(...));
