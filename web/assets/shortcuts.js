// Keyboard shortcuts. A key press clicks the visible button whose `aria-keyshortcuts` is that key.

import { createButton, h } from "./dom.js";

/** @param {string} key @param {Child} label @param {() => unknown} onClick @param {Props} props */
export function createShortcutButton(key, label, onClick, props = {}) {
  const keyLabel = h("kbd", { "aria-hidden": "true" }, key === "Escape" ? "Esc" : key);
  return createButton([keyLabel, label], onClick, { "aria-keyshortcuts": key, ...props });
}

/** Returns whether `event` is an unmodified key press outside text fields and dialogs. @param {KeyboardEvent} event */
export function isShortcutEvent(event) {
  const isTyping =
    event.target instanceof Element &&
    event.target.matches("input:not([type=checkbox], [type=file]), textarea, select");
  const hasDialog = document.querySelector("dialog[open]");
  return !(isTyping || hasDialog || event.repeat || event.ctrlKey || event.metaKey || event.altKey);
}

/** @param {KeyboardEvent} event */
export function handleShortcut(event) {
  // A held Enter key would open a dialog and then submit it.
  if (event.repeat && event.key === "Enter" && !(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
  if (!isShortcutEvent(event)) return;
  const button = [...document.querySelectorAll("button")].find(
    (button) => button.ariaKeyShortcuts?.toLowerCase() === event.key.toLowerCase() && button.checkVisibility(),
  );
  if (!button) return;
  event.preventDefault();
  button.click();
}
