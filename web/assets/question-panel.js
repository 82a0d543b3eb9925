// Shows one question at a time, and accepts an answer only to a question that the editor has had time to see.

import { createErrorState, createFaceCrop, h, setChildren } from "./dom.js";
import { isActionPending } from "./editing/actions.js";
import { reloadView } from "./router.js";
import { createShortcutButton } from "./shortcuts.js";

/** Longer than a double key press or a double click, and shorter than it takes to judge a face. */
const MIN_DISPLAY_MS = 400;

/** @param {AbortSignal} signal The view's signal. */
export function createQuestionPanel(signal) {
  // While it has `aria-busy`, its buttons ignore input.
  const container = h("div", { class: "review" });
  // A live region must stay in the DOM between questions, or screen readers do not announce its changes.
  const liveRegion = h("p", { class: "visually-hidden", role: "status" });
  let latestLoadId = 0;

  /** Reloads the current view instead if the editor has left this one. @param {() => Promise<Child>} loadQuestion */
  async function showQuestion(loadQuestion) {
    if (signal.aborted) return reloadView();
    const loadId = ++latestLoadId;
    container.ariaBusy = "true";
    container.classList.add("loading");
    const content = await loadQuestion().catch((error) => createErrorState(error, () => showQuestion(loadQuestion)));
    if (loadId !== latestLoadId) return;
    const hadFocus = container.contains(document.activeElement);
    setChildren(container, content);
    container.classList.remove("loading");
    liveRegion.textContent = container.querySelector("h2, strong")?.textContent ?? "";
    if (hadFocus) container.closest("main")?.focus({ preventScroll: true });
    setTimeout(() => loadId === latestLoadId && (container.ariaBusy = null), MIN_DISPLAY_MS);
  }

  /** @param {string} key @param {Child} label @param {() => unknown} onClick */
  function createAnswerButton(key, label, onClick, className = "") {
    const isReady = () => !container.ariaBusy && !isActionPending() && !signal.aborted;
    return createShortcutButton(key, label, () => isReady() && onClick(), { class: className });
  }

  return { element: h("div", {}, liveRegion, container), showQuestion, createAnswerButton };
}

/** Resolves when the image is in the browser's cache, or has failed to load. @param {string} url */
export const preloadImage = (url) =>
  h("img", { src: url })
    .decode()
    .catch(() => undefined);

/** @param {{url: string, name: string}[]} faces */
export function renderFaceStrip(faces) {
  const crops = faces.map((face) => createFaceCrop(face.url, face.name));
  return crops.length
    ? h("div", { class: "face-strip" }, crops)
    : h("p", { class: "face-strip-placeholder" }, "No face so far");
}
