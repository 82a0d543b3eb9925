// Modal dialogs and forms. Once a dialog has typed text, only the editor's explicit action closes it.

import { createButton, h, warnBeforeUnload } from "./dom.js";
import { CancelError, formatError } from "./errors.js";

/** In the order of opening. @type {Set<HTMLDialogElement>} */
const openDialogs = new Set();

/** @param {HTMLDialogElement} dialog */
const isModified = (dialog) => dialog.hasAttribute("data-modified");
/** @param {HTMLDialogElement} dialog */
const isSubmitting = (dialog) => dialog.querySelector("form[aria-busy]") !== null;

warnBeforeUnload(() => [...openDialogs].some(isModified));

export function closeUnmodifiedDialogs() {
  for (const dialog of openDialogs) if (!isModified(dialog)) dialog.close();
}

/** Detaches the open dialogs while the sign-in form is shown, or attaches them again. @param {boolean} isSuspended */
export function setDialogsSuspended(isSuspended) {
  for (const dialog of openDialogs) {
    dialog.remove();
    if (isSuspended) continue;
    dialog.removeAttribute("open");
    document.body.appendChild(dialog).showModal();
  }
}

/**
 * Resolves when the dialog closes. `cancel` is ignored while the dialog's form is being submitted.
 * @param {string} title @param {(controls: {close: () => void, cancel: () => void}) => Child} renderBody
 * @returns {Promise<void>}
 */
function showModal(title, renderBody) {
  const dialog = h("dialog", { "aria-label": title, closedby: "any" });
  const close = () => dialog.close();
  const cancel = () => isSubmitting(dialog) || close();
  dialog.addEventListener("cancel", (event) => isSubmitting(dialog) && event.preventDefault());
  dialog.addEventListener("input", () => {
    dialog.toggleAttribute("data-modified", true);
    dialog.setAttribute("closedby", "closerequest");
  });
  const closeButton = createButton("×", cancel, { class: "ghost close", "aria-label": "Close" });
  dialog.append(h("div", {}, h("h2", {}, title), renderBody({ close, cancel }), closeButton));
  openDialogs.add(dialog);
  document.body.appendChild(dialog).showModal();
  if (document.activeElement instanceof HTMLInputElement) document.activeElement.select();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      openDialogs.delete(dialog);
      dialog.remove();
      resolve();
    });
  });
}

/**
 * Creates a form that shows the error if `onSubmit` rejects, and keeps its input.
 * @param {Child} fields @param {Child} buttons @param {() => Promise<unknown>} onSubmit
 */
export function createForm(fields, buttons, onSubmit) {
  const errorMessage = h("p", { class: "error", role: "alert" });
  const actions = buttons ? h("div", { class: "actions" }, buttons) : null;
  const form = h("form", { class: "form", onsubmit: handleSubmit }, fields, errorMessage, actions);
  // In a textarea, Enter inserts a newline, so Ctrl+Enter or Cmd+Enter submits.
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.defaultPrevented) form.requestSubmit();
  });
  /** @param {boolean} isBusy */
  function setBusy(isBusy) {
    form.ariaBusy = isBusy ? "true" : null;
    // Text that is typed during the submission would not be saved.
    for (const input of form.querySelectorAll("input, textarea")) input.toggleAttribute("readonly", isBusy);
  }
  /** @param {Event} event */
  async function handleSubmit(event) {
    event.preventDefault();
    if (form.ariaBusy) return;
    setBusy(true);
    errorMessage.textContent = "";
    await onSubmit().catch((error) => error instanceof CancelError || (errorMessage.textContent = formatError(error)));
    setBusy(false);
  }
  return form;
}

/**
 * Shows a form in a dialog. Resolves to the result of `onSubmit`, or to undefined if the editor cancels.
 * @template Result
 * @param {{title: string, body: Child, submitLabel?: string, isDestructive?: boolean}} options Without `submitLabel`,
 *   the form has no buttons.
 * @param {() => Promise<Result>} onSubmit
 */
export async function showFormDialog({ title, body, submitLabel, isDestructive }, onSubmit) {
  /** @type {Promise<Result> | undefined} */
  let submission;
  await showModal(title, ({ close, cancel }) => {
    const submitButton = h("button", { class: isDestructive ? "danger" : "primary" }, submitLabel);
    const cancelButton = createButton("Cancel", cancel);
    const form = createForm(body, submitLabel && [submitButton, cancelButton], async () => {
      submission = onSubmit();
      await submission.catch((error) => {
        submission = undefined;
        throw error;
      });
      close();
    });
    const focusTarget = form.querySelector("input, textarea") ?? (isDestructive ? cancelButton : submitButton);
    focusTarget.toggleAttribute("autofocus", true);
    return form;
  });
  // A submission that is pending when a navigation closes the dialog still takes effect, so it is awaited.
  return submission;
}

/**
 * Resolves to the key of the choice whose button the editor clicks. Throws `CancelError` if they click none.
 * @template {string} Choice
 * @param {string} title @param {Child} body @param {Record<Choice, string>} labels
 */
export async function showChoiceDialog(title, body, labels) {
  /** @type {Choice | undefined} */
  let selectedChoice;
  await showModal(title, ({ close }) => {
    const buttons = /** @type {Choice[]} */ (Object.keys(labels)).map((choice) =>
      createButton(labels[choice], () => {
        selectedChoice = choice;
        close();
      }),
    );
    // The dialog opens unexpectedly, so no button has the focus: a key that is already being pressed chooses nothing.
    return [
      h("div", { class: "form", tabindex: -1, autofocus: true }, body),
      h("div", { class: "actions" }, buttons, createButton("Go back", close, { class: "ghost" })),
    ];
  });
  if (!selectedChoice) throw new CancelError();
  return selectedChoice;
}
