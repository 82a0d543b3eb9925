// DOM construction. Strings always become text nodes: the web interface never parses markup.

import { formatError, hasStatus } from "./errors.js";
import { getOrCreateViewValue } from "./view-state.js";

const MAX_IMAGE_RETRIES = 5;
const IMAGE_RETRY_BASE_DELAY_MS = 500;

/**
 * Creates an HTML element, in the hyperscript convention. In `props`, `onclick` and similar keys are event listeners,
 * `--name` keys are CSS custom properties, and all others are attributes. Falsy children are skipped.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Props} props
 * @param {Child[]} children
 */
export function h(tag, props = {}, ...children) {
  return initializeElement(document.createElement(tag), props, children);
}

/** Like `h`, for an SVG element. @param {keyof SVGElementTagNameMap} tag @param {Props} props @param {Child[]} children */
export function svg(tag, props, ...children) {
  return initializeElement(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);
}

/**
 * @template {HTMLElement | SVGElement} ElementType
 * @param {ElementType} element @param {Props} props @param {Child[]} children
 */
function initializeElement(element, props, children) {
  for (const [name, value] of Object.entries(props)) {
    if (value === false || value === null || value === undefined) continue;
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  setChildren(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function setChildren(element, ...children) {
  element.replaceChildren(...flattenChildren(children));
}

/** @param {Child} child @returns {(Node | string)[]} */
function flattenChildren(child) {
  if (Array.isArray(child)) return child.flatMap(flattenChildren);
  return child ? [child] : [];
}

/** Returns an element that index.html contains. @param {string} selector */
export function getStaticElement(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * Creates a button that ignores clicks while `onClick` is pending.
 * @param {Child} label @param {() => unknown} onClick @param {Props} props
 */
export function createButton(label, onClick, props = {}) {
  const button = h("button", { type: "button", onclick: handleClick, ...props }, label);
  async function handleClick() {
    // The `disabled` attribute would remove the keyboard focus.
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    try {
      await onClick();
    } finally {
      button.ariaDisabled = null;
    }
  }
  return button;
}

/** @param {string} label @param {HTMLElement} input @param {Child} [hint] */
export function createField(label, input, hint) {
  return h("label", { class: "field" }, h("span", {}, label), input, hint && h("small", {}, hint));
}

/** @param {string} title @param {Child} subtitle @param {Child[]} actions */
export function createViewHeader(title, subtitle, ...actions) {
  const titleBlock = h("div", {}, h("h1", {}, title), subtitle && h("p", { class: "muted" }, subtitle));
  return h("header", { class: "heading" }, titleBlock, h("div", { class: "actions" }, actions));
}

/** @param {string} title @param {Child[]} description */
export function createEmptyState(title, ...description) {
  return h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, description));
}

/** Shown in place of content that has failed to load. @param {unknown} error @param {() => unknown} onRetry */
export function createErrorState(error, onRetry) {
  const retryButton = !hasStatus(error, 404) && createButton("Try again", onRetry);
  const actions = h("div", { class: "actions" }, retryButton, h("a", { href: "/" }, "Go to the stories"));
  return [createEmptyState(formatError(error)), actions];
}

/** Creates a `details` element. Whether it is open is part of the view state. @param {string} title @param {Child} content */
export function createDisclosure(title, content, isOpen = false) {
  const state = getOrCreateViewValue(`disclosure ${title}`, { isOpen });
  const details = h("details", { open: state.isOpen }, h("summary", {}, title), content);
  details.addEventListener("toggle", () => (state.isOpen = details.open));
  return details;
}

/**
 * Creates a lazily loaded image. It retries with exponential backoff and jitter, because a busy service sheds load.
 * @param {string} src
 */
export function createImage(src, alt = "") {
  let retryCount = 0;
  const image = h("img", { loading: "lazy", draggable: "false", src, alt, onerror: scheduleRetry });
  function scheduleRetry() {
    if (retryCount >= MAX_IMAGE_RETRIES) return;
    setTimeout(() => (image.src = src), 2 ** retryCount++ * IMAGE_RETRY_BASE_DELAY_MS * (1 + Math.random()));
  }
  return image;
}

/** Creates a square face crop, or a placeholder if there is no `url`. @param {string | null | undefined} url */
export function createFaceCrop(url, alt = "") {
  return h("span", { class: "crop" }, url && createImage(url, alt));
}

/** Makes the browser ask before it leaves the page while `hasUnsavedWork`. @param {() => boolean} hasUnsavedWork */
export function warnBeforeUnload(hasUnsavedWork) {
  addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());
}

/** @param {string} timestamp In RFC 3339 format. */
export function createTimeElement(timestamp) {
  const text = new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return h("time", { datetime: timestamp }, text);
}
