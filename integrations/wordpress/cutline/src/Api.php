<?php

declare(strict_types=1);

namespace Cutline;

/**
 * The client of Cutline's API. A failed request throws an ApiException.
 *
 * @phpstan-type Link array{name: string, state: string}
 * @phpstan-type Story array{status: string, links: list<Link>}
 * @phpstan-type Event array{data: array{story_id: string, status: string, people: list<Link>}}
 * @phpstan-type Events array{items: list<Event>, next: ?string, resume: string}
 */
final class Api
{
    /** @return Story */
    public static function postStory(string $id, string $image, string $caption): array
    {
        $boundary = bin2hex(random_bytes(16));
        $formatPartHeader = static fn (string $name): string
            => "--$boundary\r\nContent-Disposition: form-data; name=$name\r\n\r\n";
        $body = $formatPartHeader('"id"') . "$id\r\n" . $formatPartHeader('"caption"') . "$caption\r\n"
            . $formatPartHeader('"image"; filename="image"') . $image . "\r\n--$boundary--\r\n";
        /** @var Story */
        return self::sendRequest('POST', '/v1/stories', 'links', [
            'body' => $body,
            'headers' => ['Content-Type' => "multipart/form-data; boundary=$boundary"],
            'timeout' => 60,
        ]);
    }

    /** @return ?Story Null if the story does not exist. */
    public static function findStory(string $id): ?array
    {
        /** @var ?Story */
        return self::sendRequest('GET', '/v1/stories/' . rawurlencode($id), 'links', nullOnStatus: 404);
    }

    public static function deleteStory(string $id): void
    {
        self::sendRequest('DELETE', '/v1/stories/' . rawurlencode($id), nullOnStatus: 404);
    }

    /** Returns the API key's scope: `read`, `write` or `admin`. */
    public static function getKeyScope(): string
    {
        /** @var array{scope: string} $session */
        $session = self::sendRequest('GET', '/v1/session', 'scope');
        return $session['scope'];
    }

    /** @return ?Events Null if the cursor has expired. */
    public static function listEvents(string $cursor): ?array
    {
        $path = '/v1/events?limit=200&cursor=' . rawurlencode($cursor);
        /** @var ?Events */
        return self::sendRequest('GET', $path, 'resume', nullOnStatus: 410);
    }

    /**
     * @param ?string $requiredField A field that distinguishes Cutline's response from another server's.
     * @param array{body?: string, headers?: array<string, string>, timeout?: int} $request
     * @return ?array<mixed>
     */
    private static function sendRequest(
        string $method,
        string $path,
        ?string $requiredField = null,
        array $request = [],
        ?int $nullOnStatus = null,
    ): ?array {
        $request['headers']['Authorization'] = 'Bearer ' . Connection::getKey();
        // A redirect would send the API key to another host.
        $request += ['method' => $method, 'redirection' => 0, 'timeout' => 10];
        $response = wp_remote_request(Connection::getUrl() . $path, $request);
        if (is_wp_error($response)) {
            /* translators: %s: a network error */
            $message = __('Cutline cannot be reached: %s', 'cutline');
            throw new ApiException(sprintf($message, $response->get_error_message()));
        }
        $status = (int) wp_remote_retrieve_response_code($response);
        $body = json_decode(wp_remote_retrieve_body($response), true);
        $body = is_array($body) ? $body : [];
        if ($requiredField === null ? $status === 204 : $status === 200 && isset($body[$requiredField])) {
            return $body;
        }
        if (!is_string($body['detail'] ?? null)) {
            /* translators: %d: an HTTP status */
            $message = __('The answer (status %d) is not from Cutline. Check the address, and any proxy.', 'cutline');
            throw new ApiException(sprintf($message, $status), $status);
        }
        return $status === $nullOnStatus ? null : throw new ApiException($body['detail'], $status);
    }
}
