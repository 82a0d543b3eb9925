<?php

declare(strict_types=1);

namespace Cutline\Tests;

use GdImage;

/** JPEG files made from the photos that scripts/test-setup gets. The names of the two people are invented. */
final class Photos
{
    /** Each one's file, and the left, top and height of a portrait in it. */
    private const PORTRAITS = [
        'ana0' => ['obama.jpg', 230, 0, 640],
        'ana1' => ['obama2.jpg', 26, 110, 750],
        'ana2' => ['obama3.jpg', 505, 130, 690],
        'bo' => ['biden.jpg', 280, 50, 730],
    ];

    /** Portraits of 256 by 320 pixels in a row, from the left. */
    public static function createGroup(string ...$portraits): string
    {
        $row = imagecreatetruecolor(256 * count($portraits), 320);
        foreach (array_values($portraits) as $n => $portrait) {
            [$file, $left, $top, $height] = self::PORTRAITS[$portrait];
            $photo = imagecreatefromjpeg(getenv('CUTLINE_MODELS_DIR') . "/test-photos/$file");
            imagecopyresampled($row, $photo, 256 * $n, 0, $left, $top, 256, 320, intdiv($height * 4, 5), $height);
        }
        // A comment makes each file unlike the others, since Cutline keeps an erased face out of the same file.
        return "\xFF\xD8\xFF\xFE\0\x0A" . bin2hex(random_bytes(4)) . substr(self::encodeJpeg($row), 2);
    }

    /** The photo as a camera saves it: wider than WordPress keeps, and on its side, with EXIF orientation 6. */
    public static function toCameraFile(string $photo): string
    {
        $stored = self::encodeJpeg(imagerotate(imagescale(imagecreatefromstring($photo), 2700), 90, 0));
        $exif = "Exif\0\0MM" . pack('nNnnnNnnN', 42, 8, 1, 0x0112, 3, 1, 6, 0, 0);
        return "\xFF\xD8\xFF\xE1" . pack('n', strlen($exif) + 2) . $exif . substr($stored, 2);
    }

    private static function encodeJpeg(GdImage $image): string
    {
        ob_start();
        imagejpeg($image, null, 90);
        return (string) ob_get_clean();
    }
}
