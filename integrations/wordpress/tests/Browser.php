<?php

declare(strict_types=1);

namespace Cutline\Tests;

use CurlHandle;
use CURLStringFile;
use DOMDocument;
use DOMXPath;
use PHPUnit\Framework\Assert;

/** A user of the test site, who makes the same requests as the admin pages do. */
final class Browser
{
    public const SETTINGS = '/wp-admin/options-general.php?page=cutline';

    private CurlHandle $curl;

    /** A null $user is an anonymous visitor. */
    public function __construct(?string $user)
    {
        $this->curl = curl_init();
        curl_setopt_array($this->curl, [
            CURLOPT_COOKIEFILE => '',
            CURLOPT_RETURNTRANSFER => true,
            CURLOPT_PROXY => '',
            CURLOPT_TIMEOUT => 180,
        ]);
        if ($user !== null) {
            $this->request('/wp-login.php', ['log' => $user, 'pwd' => 'password'], 302);
        }
    }

    /** @param ?array<string, mixed> $form */
    public function request(string $path, ?array $form = null, int $status = 200): string
    {
        curl_setopt($this->curl, CURLOPT_URL, getenv('SITE_URL') . $path);
        curl_setopt_array($this->curl, $form === null ? [CURLOPT_HTTPGET => true] : [CURLOPT_POSTFIELDS => $form]);
        $body = (string) curl_exec($this->curl);
        Assert::assertSame($status, curl_getinfo($this->curl, CURLINFO_RESPONSE_CODE), "$path: $body");
        return $body;
    }

    /** @return list<string> The text of each node that matches $xpath. */
    public function findTexts(string $path, string $xpath): array
    {
        $page = new DOMDocument();
        $page->loadHTML('<?xml encoding="UTF-8">' . $this->request($path), LIBXML_NOERROR);
        return array_map(static fn ($node) => trim($node->textContent), [...(new DOMXPath($page))->query($xpath)]);
    }

    /** @param array<string, string> $fields Fills in the form of the settings page that posts to `$action`. */
    public function submitForm(string $action, array $fields = []): void
    {
        $hidden = "//form[@action='$action']//input[@type='hidden']";
        $names = $this->findTexts(self::SETTINGS, "$hidden/@name");
        $form = $fields + array_combine($names, $this->findTexts(self::SETTINGS, "$hidden/@value"));
        $this->request("/wp-admin/$action", $form, 302);
    }

    public function getStatus(string $label): string
    {
        return $this->findTexts(self::SETTINGS, "//th[.='$label']/../td")[0];
    }

    /** Uploads a file, then sets its caption. Returns the attachment's id. */
    public function upload(string $file, string $caption, string $name = 'photo.jpg'): int
    {
        $nonce = $this->findTexts('/wp-admin/media-new.php', "//input[@name='_wpnonce']/@value")[0];
        $form = ['action' => 'upload-attachment', '_wpnonce' => $nonce];
        $form['async-upload'] = new CURLStringFile($file, $name);
        $id = json_decode($this->request('/wp-admin/async-upload.php', $form), true)['data']['id'];
        $this->setField($id, 'caption', $caption);
        return $id;
    }

    public function setField(int $id, string $field, string $text): void
    {
        $nonce = $this->getDetails($id)['nonces']['update'];
        $this->postAjax('save-attachment', ['id' => $id, 'nonce' => $nonce, "changes[$field]" => $text]);
    }

    /** Keeps the left one of two portraits, which the editor shows 400 pixels wide. */
    public function crop(int $id): void
    {
        $history = json_encode([['c' => ['x' => 0, 'y' => 0, 'w' => 200, 'h' => 250]]]);
        $form = ['postid' => $id, '_ajax_nonce' => $this->getDetails($id)['nonces']['edit'], 'do' => 'save'];
        $this->postAjax('image-editor', $form + ['history' => $history, 'target' => 'all']);
    }

    public function delete(int $id): void
    {
        $form = ['action' => 'delete-post', 'id' => $id, '_wpnonce' => $this->getDetails($id)['nonces']['delete']];
        Assert::assertSame('1', $this->request('/wp-admin/admin-ajax.php', $form));
    }

    /** @return array<string, mixed> The grid view's data for an attachment. */
    public function getDetails(int $id): array
    {
        return $this->postAjax('get-attachment', ['id' => $id]);
    }

    /** The People field of the attachment's page, with a bar between its lines. */
    public function getPeople(int $id): string
    {
        $field = "//tr[@class='compat-field-cutline']/td//text()[normalize-space()]";
        return implode('|', $this->findTexts("/wp-admin/post.php?action=edit&post=$id", $field));
    }

    /** @return list<int> The attachments, in the order of their ids, that both the list and the grid find. */
    public function search(string $words): array
    {
        $path = '/wp-admin/upload.php?mode=list&s=' . urlencode($words);
        $list = $this->findTexts($path, "//input[@name='media[]']/@value");
        $list = array_map(intval(...), $list);
        $grid = array_column($this->postAjax('query-attachments', ['query[s]' => $words]), 'id');
        sort($list);
        Assert::assertEqualsCanonicalizing($list, $grid);
        return $list;
    }

    /** @param array<string, mixed> $form */
    private function postAjax(string $action, array $form): mixed
    {
        $response = json_decode($this->request('/wp-admin/admin-ajax.php', ['action' => $action] + $form), true);
        Assert::assertTrue($response['success'], json_encode($response));
        return $response['data'] ?? null;
    }
}
