// The toast at the bottom of the viewport, which reports progress, results and errors.

import { createButton, getStaticElement, h, setChildren } from "./dom.js";

const DISMISS_DELAY_MS = 12_000;
const container = getStaticElement("#notices");
let dismissTimer = 0;

/**
 * Replaces the current notice. A result is dismissed after `DISMISS_DELAY_MS`, unless it is hovered or focused.
 * @param {string} text @param {{kind?: "result" | "pending" | "error", action?: Child}} options
 */
export function showNotice(text, { kind = "result", action } = {}) {
  const closeButton = kind !== "pending" && createButton("×", clearNotice, { "aria-label": "Close" });
  clearNotice();
  setChildren(container, h("div", { class: `notice ${kind}` }, h("span", {}, text), action, closeButton));
  if (kind !== "result") return;
  dismissTimer = setTimeout(() => container.matches(":hover, :focus-within") || clearNotice(), DISMISS_DELAY_MS);
}

export function clearNotice() {
  clearTimeout(dismissTimer);
  setChildren(container);
}
