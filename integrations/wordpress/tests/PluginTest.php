<?php

declare(strict_types=1);

namespace Cutline\Tests;

use mysqli;
use PHPUnit\Framework\TestCase;

/** End-to-end tests. Each starts with an empty library, and must leave the error log empty. */
final class PluginTest extends TestCase
{
    private const PAIR = 'Ana Voss, left, greets Bo Lind, right, in Oslo.';

    private static Service $cutline;
    private static string $key;
    private static Browser $admin;
    private static mysqli $database;

    public static function setUpBeforeClass(): void
    {
        self::$cutline = new Service();
        self::$cutline->start();
        self::$admin = new Browser('admin');
        self::$database = new mysqli('localhost', 'root', '', 'test', socket: getenv('SCRATCH') . '/mariadb.sock');
        self::$key = self::$cutline->createKey('write');
        self::saveConnection('http://' . self::$cutline->address . '/', self::$key);
    }

    protected function assertPostConditions(): void
    {
        $log = getenv('SCRATCH') . '/debug.log';
        self::assertSame([], preg_grep('/cutline|database error|fatal/i', is_file($log) ? file($log) : []));
    }

    protected function tearDown(): void
    {
        foreach (self::queryColumn("SELECT ID FROM wp_posts WHERE post_type = 'attachment'") as $id) {
            self::$admin->delete((int) $id);
        }
        self::runCron();
        foreach (self::$cutline->get('/v1/stories')['items'] as ['id' => $id]) {
            self::$cutline->send('DELETE', '/v1/stories/' . rawurlencode($id));
        }
    }

    public function testStoryTracksUploadCaptionCropAndDeletion(): void
    {
        self::addPortraits();
        $id = self::$admin->upload(Photos::createGroup('ana0', 'bo'), self::PAIR);
        self::assertSame('Waiting for Cutline', self::$admin->getPeople($id));
        self::runCron();
        self::assertSame(['wordpress:' . substr(getenv('SITE_URL'), 7) . ":$id"], self::listStoryIds());
        self::assertSame('Ana Voss|Bo Lind', self::$admin->getPeople($id));
        self::assertStringContainsString('>Bo Lind</a>', self::$admin->getDetails($id)['compat']['item']);
        $links = "//td[contains(@class, 'column-cutline')]/a";
        $column = self::$admin->findTexts('/wp-admin/upload.php?mode=list', $links);
        self::assertSame(['Ana Voss', 'Bo Lind'], $column);

        self::$admin->crop($id);
        self::$admin->setField($id, 'caption', 'Ana Voss speaks in Tromsø.');
        self::runCron();
        $story = self::getStory($id);
        self::assertSame(['Ana Voss speaks in Tromsø.', 256], [$story['caption'], $story['image']['width']]);
        self::assertStringNotContainsString('Lind', self::$admin->getPeople($id));

        self::$admin->delete($id);
        self::runCron();
        self::assertSame([], self::listStoryIds());
    }

    public function testOriginalOfScaledAndRotatedFileIsUploadedOnce(): void
    {
        self::addPortraits();
        $file = Photos::toCameraFile(Photos::createGroup('ana0', 'bo'));
        $start = self::$cutline->get('/v1/events?cursor=latest')['resume'];
        $id = self::$admin->upload($file, self::PAIR);
        self::assertStringEndsWith('-scaled.jpg', self::$admin->getDetails($id)['url']);
        self::runCron();
        self::$admin->setField($id, 'title', 'A meeting');
        self::runCron();
        self::assertSame(md5($file), md5(self::$cutline->send('GET', self::getStoryPath($id) . '/image')));
        self::assertSame('Ana Voss|Bo Lind', self::$admin->getPeople($id));
        self::assertCount(1, self::$cutline->get("/v1/events?cursor=$start")['items']);

        self::$admin->crop($id);
        self::runCron();
        self::assertSame(1280, self::getStory($id)['image']['width']);
    }

    public function testPeopleAreUpdatedFromEventsAndAreSearchable(): void
    {
        $group = self::$admin->upload(Photos::createGroup('bo', 'ana2'), 'Mia Holm and Ivo Falk meet in Bergen.');
        self::runCron();
        self::assertContains('unsure', array_column(self::getStory($group)['links'], 'state'));
        self::assertSame('Nobody known for sure', self::$admin->getPeople($group));

        $mia = self::$admin->upload(Photos::createGroup('ana0'), 'Mia Holm speaks.');
        $secondMia = self::$admin->upload(Photos::createGroup('ana1'), 'Mia Holm waves to the crowd.');
        $ivo = self::$admin->upload(Photos::createGroup('bo'), 'Ivo Falk smiles.');
        self::runCron();
        self::$cutline->send('POST', '/v1/learning-runs', []);
        self::runCron('?later');
        self::assertSame('Ivo Falk|Mia Holm', self::$admin->getPeople($group));

        // No caption has this name, so only the people can match it.
        $name = 'Zoë "<b>" O\'Berg\\100%';
        ['person_id' => $person, 'face_id' => $face] = self::getStory($mia)['links'][0];
        self::$cutline->send('PATCH', "/v1/people/$person", ['name' => $name]);
        self::$cutline->send('PUT', "/v1/faces/$face/person", ['person_id' => $person]);
        self::runCron('?later');
        self::assertSame("$name|(confirmed)", self::$admin->getPeople($mia));
        self::assertSame([$group, $mia, $secondMia], self::$admin->search("zoe o'berg"));
        self::assertSame([$group], self::$admin->search('Zoë Bergen'));
        self::assertSame([$ivo], self::$admin->search('Falk -Zoë'));
        self::assertSame([], self::$admin->search('Zo%Berg'));
        $visitor = new Browser(null);
        $search = static fn (string $word) => json_decode($visitor->request("/?rest_route=/wp/v2/media&search=$word"));
        self::assertSame([1, 0], [count($search('Bergen')), count($search('Zoe'))]);

        self::$cutline->send('DELETE', "/v1/people/$person");
        self::runCron('?later');
        self::assertSame('Ivo Falk', self::$admin->getPeople($group));
        self::assertSame([], self::queryColumn("SELECT meta_key FROM wp_postmeta WHERE meta_value LIKE '%Zo%Berg%'"));
    }

    public function testOutageBlocksNoRequestAndQueueIsProcessedAfterwards(): void
    {
        self::addPortraits();
        $old = self::$admin->upload(Photos::createGroup('bo'), 'Bo Lind smiles.');
        self::runCron();
        self::$cutline->stop();
        $listener = stream_socket_server('tcp://' . self::$cutline->address);
        $new = self::$admin->upload(Photos::createGroup('ana1', 'bo'), self::PAIR);
        self::$admin->delete($old);
        [$readable, $none] = [[$listener], null];
        self::assertSame(0, stream_select($readable, $none, $none, 0), 'WordPress has called Cutline');
        fclose($listener);

        self::runCron();
        self::assertStringContainsString('cannot be reached', self::$admin->getStatus('Last sync'));
        self::assertSame('2', self::$admin->getStatus('Waiting'));
        self::$cutline->start();
        self::runCron('?later');
        self::assertSame([self::getStory($new)['id']], self::listStoryIds());
        self::assertSame('Ana Voss|Bo Lind', self::$admin->getPeople($new));
        self::assertSame('0', self::$admin->getStatus('Waiting'));
    }

    public function testBackfillUploadsExistingImagesDespiteRejectedOne(): void
    {
        self::addPortraits();
        $truncated = self::$admin->upload(substr(Photos::createGroup('bo'), 0, 3000), 'Bo Lind smiles.');
        $id = self::$admin->upload(Photos::createGroup('ana0', 'bo'), self::PAIR);
        self::$admin->upload('Notes', 'Ana Voss speaks.', 'notes.txt');
        // Simulates uploads from before the plugin was installed.
        self::queryColumn('DELETE FROM wp_cutline_queue');
        self::assertSame('Not sent to Cutline', self::$admin->getPeople($id));

        self::$admin->submitForm('admin-post.php');
        self::assertSame('2', self::$admin->getStatus('Waiting'));
        self::runCron();
        self::assertSame('Ana Voss|Bo Lind', self::$admin->getPeople($id));
        self::assertMatchesRegularExpression('/^Not analysed: .*truncated/', self::$admin->getPeople($truncated));
        $counts = array_map(self::$admin->getStatus(...), ['Images sent', 'Waiting', 'Refused']);
        self::assertSame(['1', '0', '1'], $counts);

        // A story that is deleted in Cutline is uploaded again only by a backfill.
        self::$cutline->send('DELETE', self::getStoryPath($id));
        self::$admin->setField($id, 'title', 'A meeting');
        self::runCron();
        self::assertSame([[], 'Nobody known for sure'], [self::listStoryIds(), self::$admin->getPeople($id)]);
        self::$admin->submitForm('admin-post.php');
        self::runCron();
        self::assertSame('Ana Voss|Bo Lind', self::$admin->getPeople($id));
    }

    public function testExpiredCursorRefetchesPeopleAndForeignStoriesAreIgnored(): void
    {
        self::addPortraits();
        $id = self::$admin->upload(Photos::createGroup('ana0', 'bo'), self::PAIR);
        self::runCron();
        $other = ['id' => "wordpress:other.example:$id", 'image_base64' => base64_encode(Photos::createGroup('bo'))];
        self::$cutline->send('POST', '/v1/stories', $other);
        self::runCron('?later');
        self::assertSame('Ana Voss|Bo Lind', self::$admin->getPeople($id));

        $face = self::getStory($id)['links'][0]['face_id'];
        self::$cutline->send('PUT', "/v1/faces/$face/person", ['person_id' => null]);
        $feed = self::queryColumn("SELECT option_value FROM wp_options WHERE option_name = 'cutline_feed'");
        $expiredFeed = serialize(array_map(static fn (): string => '999999', unserialize($feed[0])));
        self::queryColumn("UPDATE wp_options SET option_value = '$expiredFeed' WHERE option_name = 'cutline_feed'");
        self::runCron('?later');
        self::assertSame('Bo Lind', self::$admin->getPeople($id));
    }

    public function testSettingsRequireAdminReportErrorsAndHideKey(): void
    {
        $url = 'http://' . self::$cutline->address;
        self::saveConnection($url, 'wrong');
        self::assertStringContainsString('key is not known', self::$admin->getStatus('Connection'));
        self::saveConnection($url, self::$cutline->createKey('read'));
        self::assertStringContainsString('can only read', self::$admin->getStatus('Connection'));
        self::saveConnection($url, self::$key);
        self::saveConnection('cutline', '');
        self::assertSame('Connected', self::$admin->getStatus('Connection'));
        self::assertStringNotContainsString(self::$key, self::$admin->request(Browser::SETTINGS));

        $author = new Browser('author');
        $author->request(Browser::SETTINGS, status: 403);
        $author->request('/wp-admin/admin-post.php', ['action' => 'cutline_backfill'], 403);
    }

    public function testUninstallDeletesPluginDataAndKeepsStories(): void
    {
        self::$admin->upload(Photos::createGroup('ana0', 'bo'), self::PAIR);
        self::runCron();
        foreach (['deactivate', 'delete'] as $action) {
            $link = self::$admin->findTexts('/wp-admin/plugins.php', "//a[@id='$action-cutline']/@href")[0];
            self::$admin->request("/wp-admin/$link&verify-delete=1", status: 302);
        }
        $remaining = self::queryColumn("
            SELECT option_name FROM wp_options WHERE option_name LIKE 'cutline%' OR option_value LIKE '%cutline_sync%'
            UNION SELECT meta_key FROM wp_postmeta WHERE meta_key LIKE '%cutline%'");
        self::assertSame([[], []], [$remaining, self::queryColumn("SHOW TABLES LIKE '%cutline%'")]);
        self::assertCount(1, self::listStoryIds());
    }

    /** Posts captioned portraits of both people, so that their links in other photos are sure. */
    private static function addPortraits(): void
    {
        foreach (['ana0' => 'Ana Voss', 'ana2' => 'Ana Voss', 'bo' => 'Bo Lind'] as $portrait => $name) {
            $image = base64_encode(Photos::createGroup($portrait));
            $story = ['image_base64' => $image, 'caption' => "$name poses for a photo."];
            self::$cutline->send('POST', '/v1/stories', $story);
        }
    }

    private static function saveConnection(string $url, string $key): void
    {
        self::$admin->submitForm('options.php', ['cutline_url' => $url, 'cutline_key' => $key]);
    }

    /** Runs the due WP-Cron events. */
    private static function runCron(string $query = ''): void
    {
        self::$admin->request("/wp-cron.php$query");
    }

    /** @return list<string> The first column. */
    private static function queryColumn(string $statement): array
    {
        $rows = self::$database->query($statement);
        return $rows === true ? [] : array_column($rows->fetch_all(), 0);
    }

    private static function getStoryPath(int $id): string
    {
        return '/v1/stories/' . rawurlencode('wordpress:' . substr(getenv('SITE_URL'), 7) . ":$id");
    }

    /** @return array<string, mixed> */
    private static function getStory(int $id): array
    {
        return self::$cutline->get(self::getStoryPath($id));
    }

    /** @return list<string> The ids of the stories from WordPress. */
    private static function listStoryIds(): array
    {
        $ids = array_column(self::$cutline->get('/v1/stories')['items'], 'id');
        return array_values(preg_grep('/^wordpress:/', $ids));
    }
}
