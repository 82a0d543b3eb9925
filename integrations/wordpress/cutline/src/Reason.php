<?php

declare(strict_types=1);

namespace Cutline;

/** Why an attachment is in the queue. Lower values have priority, so a backfill never delays an upload. */
enum Reason: int
{
    /** It was uploaded, edited or deleted. */
    case Changed = 0;
    /** It must be uploaded if Cutline does not have it. */
    case Backfill = 1;
    /** Its people must be fetched again, since events may have been missed. */
    case Recheck = 2;
}
