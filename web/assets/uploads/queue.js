// Uploads photos one at a time. An upload continues across navigations.

import { fetchApi, getStoryPath, sendMutation } from "../api.js";
import { warnBeforeUnload } from "../dom.js";
import { CancelError } from "../errors.js";

/** @typedef {{story: Story, isDuplicate: boolean}} UploadResult */

/** @type {Promise<unknown>} */
let lastUpload = Promise.resolve();
let pendingCount = 0;

warnBeforeUnload(() => pendingCount > 0);

/**
 * Throws `CancelError` if `signal` is aborted before the upload is complete. No story is then added.
 * @param {File} file @param {string} caption @param {AbortSignal} signal @returns {Promise<UploadResult>}
 */
export function enqueueUpload(file, caption, signal) {
  pendingCount += 1;
  const upload = lastUpload.then(() => uploadFile(file, caption, signal)).finally(() => (pendingCount -= 1));
  lastUpload = upload.catch(() => undefined);
  return upload;
}

/** @param {File} file @param {string} caption @param {AbortSignal} signal */
async function uploadFile(file, caption, signal) {
  if (signal.aborted) throw new CancelError();
  const body = new FormData();
  body.set("image", file);
  if (caption.trim()) body.set("caption", caption);
  // The service may store the story even if the request is aborted, so the request completes and is then reverted.
  const response = await fetchApi("/stories", { method: "POST", body }).catch((error) => {
    throw signal.aborted ? new CancelError() : error;
  });
  /** @type {Story} */
  const story = await response.json();
  const outcome = response.headers.get("cutline-outcome");
  if (!signal.aborted) return { story, isDuplicate: outcome === "unchanged" };
  if (outcome === "created") {
    await sendMutation("DELETE", getStoryPath(story.id), undefined, { headers: { "if-match": story.etag } }).catch(
      () => {
        throw new Error("It was too late to cancel, and the story was added");
      },
    );
  }
  throw new CancelError();
}
