<?php

// Loads the helpers of the tests. The script `test` runs them.

declare(strict_types=1);

require __DIR__ . '/Browser.php';
require __DIR__ . '/Photos.php';
require __DIR__ . '/Service.php';
