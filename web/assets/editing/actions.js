// Runs an editor's actions one at a time, each from its first dialog to the refreshed view, and offers undo.

import { warnBeforeUnload } from "../dom.js";
import { formatError, hasStatus } from "../errors.js";
import { formatEdit } from "../format.js";
import { clearNotice, showNotice } from "../notices.js";
import { reloadView } from "../router.js";
import { createShortcutButton } from "../shortcuts.js";
import { isResponseLost, sendIdempotently } from "./requests.js";

/**
 * @typedef {object} ActionOptions
 * @property {(edit?: Edit) => unknown} [onSaved]
 * @property {() => unknown} [onUndone]
 * @property {() => unknown} [onStale] Called if nothing is saved, and the view is found to be out of date.
 * @property {boolean} [isUndoable]
 */

/** @type {{isUndoable: boolean, isUndoRequested?: boolean, isViewStale?: boolean, isSending?: boolean} | undefined} */
let pendingAction;

warnBeforeUnload(() => Boolean(pendingAction?.isSending));

export const isActionPending = () => pendingAction !== undefined;

/**
 * Runs `save`, updates the view and reports the result. Does nothing while another action is pending, since the view
 * is then about to change. Each callback defaults to `reloadView`.
 * @param {() => Promise<Edit | Change | undefined>} save Calls `sendEdit`. Resolves to undefined if nothing is saved.
 * @param {ActionOptions} options
 */
export async function runAction(save, options = {}) {
  const { onSaved = reloadView, onUndone = reloadView, onStale = reloadView, isUndoable = true } = options;
  if (pendingAction) return;
  pendingAction = { isUndoable };
  const action = pendingAction;
  /** @type {Edit | Change | undefined} */
  let result;
  try {
    result = await save();
  } finally {
    try {
      if (result) await onSaved("id" in result ? result : undefined);
      else if (action.isViewStale) await onStale();
    } finally {
      pendingAction = undefined;
    }
  }
  if (!result) return;
  const change = "id" in result ? convertToChange(result) : result;
  if (action.isUndoRequested) await undoChange(change, onUndone);
  else
    showNotice(`${change.description}.`, {
      action: isUndoable && createUndoButton(() => undoChange(change, onUndone)),
    });
}

/**
 * Sends a request of the pending action. Its notice replaces that of the previous action, so Undo refers to this one.
 * @param {EditRequest} request @returns {Promise<Edit>} Null for status 204.
 */
export async function sendEdit(request) {
  const action = pendingAction;
  if (!action) throw new Error("sendEdit was called outside runAction");
  const undoButton = createUndoButton(() => {
    action.isUndoRequested = true;
    showNotice("Undoing…", { kind: "pending" });
  });
  showNotice("Saving…", { kind: "pending", action: action.isUndoable && undoButton });
  action.isSending = true;
  try {
    return await sendIdempotently(request);
  } catch (error) {
    clearNotice();
    action.isUndoRequested = false;
    action.isViewStale ||= hasStatus(error, 404, 409, 412, 422);
    throw error;
  } finally {
    action.isSending = false;
  }
}

/** @param {Edit} edit */
export const undoEdit = (edit) => undoChange(convertToChange(edit), reloadView);

/** @param {Edit} edit @returns {Change} */
function convertToChange(edit) {
  return { description: formatEdit(edit), undoRequest: { method: "POST", path: `/edits/${edit.id}/undo` } };
}

/** @param {Change} change @param {() => unknown} onUndone */
async function undoChange(change, onUndone) {
  const { description, undoRequest } = change;
  if (!undoRequest) return;
  async function save() {
    await sendEdit(/** @type {EditRequest} */ (undoRequest));
    return { description: `Undone: ${description.charAt(0).toLowerCase()}${description.slice(1)}` };
  }
  await runAction(save, { onSaved: () => onUndone(), isUndoable: false }).catch((error) => {
    const canRetry = isResponseLost(error) || hasStatus(error, 429, 500, 503);
    const retryButton = canRetry && createUndoButton(() => undoChange(change, onUndone));
    showNotice(`Not undone. ${formatError(error)}`, { kind: "error", action: retryButton });
  });
}

/** @param {() => unknown} onClick */
const createUndoButton = (onClick) => createShortcutButton("U", "Undo", onClick, { class: "undo" });
