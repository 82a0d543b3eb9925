// Sends an editor's change so that it is applied at most once, and only to the version that the editor saw.

import { createRandomId, sendMutation } from "../api.js";
import { ApiError, hasStatus } from "../errors.js";

/** The delay before each automatic retry of a request whose response was lost. */
const RETRY_DELAYS_MS = [300, 1000];
const REQUEST_TIMEOUT_MS = 60_000;

/** The idempotency keys of the requests that may have been applied, by request. @type {Map<string, string>} */
const unacknowledgedKeys = new Map();

/** A network error, or a proxy's report of one. @param {unknown} error */
export const isResponseLost = (error) => hasStatus(error, 0, 502, 504);

/**
 * Sends `request` with `If-Match` and `Idempotency-Key`. The editor's own retry of a failed request reuses the key.
 * @param {EditRequest} request
 */
export async function sendIdempotently(request) {
  const { method, path, body, etags = [] } = request;
  const fingerprint = JSON.stringify(request);
  const key = unacknowledgedKeys.get(fingerprint) ?? createRandomId();
  unacknowledgedKeys.set(fingerprint, key);
  const headers = { "idempotency-key": key, ...(etags.length > 0 && { "if-match": etags.join(",") }) };
  for (let retryCount = 0; ; retryCount++) {
    try {
      const result = await sendMutation(method, path, body, {
        headers,
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
      // After any change, such as an undo, an identical request is a new action and not a retry.
      unacknowledgedKeys.clear();
      return result;
    } catch (error) {
      if (!(error instanceof ApiError && isResponseLost(error))) throw error;
      if (retryCount === RETRY_DELAYS_MS.length) {
        error.message = "Cutline does not answer, so this may not be saved. Try again: it is never saved twice";
        throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAYS_MS[retryCount]));
    }
  }
}
