// A story's photo with its face boxes and caption. Each link has one colour in both.

import { getPreviewUrl } from "./api.js";
import { createImage, h } from "./dom.js";
import { formatConfidence } from "./format.js";

/** The number of `data-color-index` rules in styles/photo.css. */
const COLOR_COUNT = 8;
const LABEL_GAP_PX = 4;

/** @typedef {{box: HTMLElement, label: HTMLElement}} LabeledBox */

/** Returns the attributes that colour and highlight an element of `link`. @param {Story} story @param {Link} [link] */
export function getLinkAttributes(story, link) {
  return link ? { "data-color-index": story.links.indexOf(link) % COLOR_COUNT, "data-face-id": link.face_id } : {};
}

/** @param {Story} story @param {Face} face */
export const findFaceLink = (story, face) => story.links.find((link) => link.face_id === face.id);

/**
 * @param {Story} story
 * @param {{onFaceClick?: (face: Face) => unknown, selectedFaceId?: number}} options
 */
export function renderPhoto(story, { onFaceClick, selectedFaceId }) {
  const frameProps = { class: "photo-frame", "--aspect-ratio": story.image.width / story.image.height };
  const frame = h("div", frameProps, createImage(getPreviewUrl(story), "The photo"));
  /** @type {LabeledBox[]} */
  const labeledBoxes = [];
  for (const face of story.faces) {
    const link = findFaceLink(story, face);
    const linkAttributes = getLinkAttributes(story, link);
    const box = h(onFaceClick ? "button" : "span", {
      class: `box ${link?.state ?? "unnamed"} ${face.id === selectedFaceId ? "selected" : ""}`,
      "--x": face.box.x,
      "--y": face.box.y,
      "--w": face.box.w,
      "--h": face.box.h,
      "data-face-id": face.id,
      ...linkAttributes,
      ...(onFaceClick && { onclick: () => onFaceClick(face), "aria-label": `${link?.name ?? "Unnamed face"}: change` }),
      "data-focus-key": `box-${face.id}`,
    });
    frame.append(box);
    if (!link) continue;
    const labelProps = { class: "label", "aria-hidden": "true", onclick: () => box.click(), ...linkAttributes };
    labeledBoxes.push({ box, label: h("span", labelProps, h("b", {}, link.name), formatConfidence(link)) });
  }
  frame.append(...labeledBoxes.map(({ label }) => label));
  new ResizeObserver(() => positionLabels(frame, labeledBoxes)).observe(frame);
  return h("figure", { class: "photo" }, h("div", { class: "photo-container" }, frame), renderCaption(story));
}

/** @param {HTMLElement} element */
function getOffsetRect(element) {
  return new DOMRect(element.offsetLeft, element.offsetTop, element.offsetWidth, element.offsetHeight);
}

/** @param {DOMRect} rect @param {DOMRect[]} others */
function overlapsAny(rect, others) {
  return others.some(
    (other) => rect.right > other.x && other.right > rect.x && rect.bottom > other.y && other.bottom > rect.y,
  );
}

/**
 * Positions each label near its box, where it overlaps no other label and, if possible, no labelled box.
 * @param {HTMLElement} frame @param {LabeledBox[]} labeledBoxes
 */
function positionLabels(frame, labeledBoxes) {
  const boxRects = labeledBoxes.map(({ box }) => getOffsetRect(box));
  /** @type {DOMRect[]} */
  const labelRects = [];
  labeledBoxes.forEach(({ label }, index) => {
    const boxRect = boxRects[index];
    const { width, height } = getOffsetRect(label);
    const x = Math.max(0, Math.min(boxRect.x + (boxRect.width - width) / 2, frame.clientWidth - width));
    // In order of preference: three rows alternately below and above the box, then inside it.
    const rowHeight = height + LABEL_GAP_PX;
    const outerTops = [0, 1, 2].flatMap((row) => [
      boxRect.bottom + LABEL_GAP_PX + row * rowHeight,
      boxRect.y - (row + 1) * rowHeight,
    ]);
    const candidates = [...outerTops, boxRect.bottom - rowHeight].map((y) => new DOMRect(x, y, width, height));
    const available = candidates.filter(
      (rect) => rect.y >= 0 && rect.bottom <= frame.clientHeight && !overlapsAny(rect, labelRects),
    );
    const labelRect = available.find((rect) => !overlapsAny(rect, boxRects)) ?? available[0];
    // A label without an available position is visible only while its face is highlighted.
    label.classList.toggle("overlapping", !labelRect);
    label.style.translate = `${x}px ${(labelRect ?? candidates[0]).y}px`;
    if (labelRect) labelRects.push(labelRect);
  });
}

/** @param {Story} story @param {Mention} mention @param {string} text */
function renderMention(story, mention, text) {
  const link = story.links.find((link) => link.name_id === mention.id);
  return h("mark", link ? getLinkAttributes(story, link) : { title: "Not linked to a face" }, text);
}

/** Renders the caption, followed by the names that do not occur in it. @param {Story} story */
function renderCaption(story) {
  // Spans count code points, but string indices count UTF-16 code units.
  const codePoints = Array.from(story.caption ?? "");
  /** @param {number} start @param {number} [end] */
  const sliceCaption = (start, end) => codePoints.slice(start, end).join("");
  const spans = story.names.flatMap((mention) => mention.spans.map(([start, end]) => ({ mention, start, end })));
  /** @type {Child[]} */
  const parts = [];
  let offset = 0;
  for (const { mention, start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    if (start < offset) continue;
    parts.push(sliceCaption(offset, start), renderMention(story, mention, sliceCaption(start, end)));
    offset = end;
  }
  const extraNames = story.names
    .filter((mention) => !mention.spans.length)
    .map((mention) => renderMention(story, mention, mention.text));
  return h(
    "figcaption",
    {},
    story.caption && h("p", { dir: "auto" }, parts, sliceCaption(offset)),
    extraNames.length > 0 &&
      h("p", { class: "extra-names" }, h("small", {}, story.caption ? "Also named" : "Names"), extraNames),
  );
}

/**
 * Highlights all elements in `container` that have the `data-face-id` of the hovered or focused one. Returns `container`.
 * @param {HTMLElement} container
 */
export function enableFaceHighlighting(container) {
  /** @param {Event} event */
  function updateHighlight({ target }) {
    const faceId = target instanceof Element && target.closest("[data-face-id]")?.getAttribute("data-face-id");
    for (const element of container.querySelectorAll("[data-face-id]")) {
      element.classList.toggle("lit", element.getAttribute("data-face-id") === faceId);
    }
  }
  for (const type of ["pointerover", "pointerleave", "focusin"]) container.addEventListener(type, updateHighlight);
  return container;
}
