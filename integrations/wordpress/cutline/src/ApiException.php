<?php

declare(strict_types=1);

namespace Cutline;

use RuntimeException;

/** A failed API request. Its code is the HTTP status, or 0 if there was no response. */
final class ApiException extends RuntimeException
{
    /** Whether the image or its caption is invalid, so that a retry would fail too. */
    public function isRejection(): bool
    {
        return in_array($this->getCode(), [413, 415, 422], true);
    }
}
