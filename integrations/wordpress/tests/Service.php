<?php

declare(strict_types=1);

namespace Cutline\Tests;

use RuntimeException;

/** The real `cutline serve`, with periodic learning disabled. */
final class Service
{
    private const KEY = 'key-of-the-tests';

    public string $address = '127.0.0.1:0';
    /** @var ?resource */
    private $process = null;

    public function __construct()
    {
        register_shutdown_function($this->stop(...));
    }

    /** A restart reuses the address. */
    public function start(): void
    {
        [$log, $dataDir] = [getenv('SCRATCH') . '/cutline.log', getenv('SCRATCH') . '/cutline'];
        $flags = ['--listen', $this->address, '--data-dir', $dataDir, '--api-key', self::KEY, '--learn-every', '0'];
        $outputs = [1 => ['file', $log, 'a'], 2 => ['file', $log, 'a']];
        $this->process = proc_open([getenv('CUTLINE_BIN'), 'serve', ...$flags], $outputs, $pipes);
        // It writes its address there once it is ready, and removes it when it stops.
        for ($attempt = 0; !is_file("$dataDir/url") || !($url = file_get_contents("$dataDir/url")); $attempt++) {
            if ($attempt === 3000 || !proc_get_status($this->process)['running']) {
                throw new RuntimeException('cutline does not start: ' . file_get_contents($log));
            }
            usleep(100_000);
        }
        $this->address = substr($url, strlen('http://'));
    }

    public function stop(): void
    {
        if ($this->process !== null) {
            proc_terminate($this->process);
            proc_close($this->process);
            $this->process = null;
        }
    }

    /** Makes a key that is named after its scope. */
    public function createKey(string $scope): string
    {
        $dataDir = getenv('SCRATCH') . '/cutline';
        $command = [getenv('CUTLINE_BIN'), 'keys', 'create', $scope, '--scope', $scope, '--data-dir', $dataDir];
        return exec(implode(' ', array_map('escapeshellarg', $command)) . ' 2>/dev/null');
    }

    /** @param ?array<string, mixed> $json */
    public function send(string $method, string $path, ?array $json = null): string
    {
        $http = [
            'method' => $method,
            'header' => ['Authorization: Bearer ' . self::KEY, 'Content-Type: application/json'],
            'content' => $json === null ? '' : json_encode((object) $json),
        ];
        return file_get_contents("http://$this->address$path", false, stream_context_create(['http' => $http]));
    }

    /** @return array<string, mixed> */
    public function get(string $path): array
    {
        return json_decode($this->send('GET', $path), true);
    }
}
