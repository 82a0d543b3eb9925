// The list items that several views share.

import { getFaceUrl, getPersonPath, getPreviewUrl, getStoryPath } from "./api.js";
import { createFaceCrop, createImage, h } from "./dom.js";
import { formatStoryError } from "./errors.js";
import { formatConfidence, formatCount, formatLinkedNames } from "./format.js";

const THUMBNAIL_SIDE_PX = 480;
const MAX_SUMMARY_LENGTH = 200;

/** @param {PersonFace} face */
export function renderFaceTile(face) {
  const badge = h("span", { class: `badge ${face.state}` }, formatConfidence(face));
  const props = { class: "face-tile", href: getFaceUrl(face.story_id, face.id) };
  return h("a", props, createFaceCrop(face.url, `A face of ${face.name}`), badge);
}

/** A link if there is an `href`. @param {Person} person @param {string} [href] */
export function renderPersonSummary(person, href) {
  const counts = `${formatCount(person.faces, "face")} · ${formatCount(person.stories, "story", "stories")}`;
  const details = h("span", {}, h("strong", {}, person.name), h("small", {}, counts));
  return h(href ? "a" : "div", { class: "person-tile", href }, createFaceCrop(person.face_url), details);
}

/** @param {Person} person */
export const renderPersonTile = (person) => renderPersonSummary(person, getPersonPath(person.id));

/** @param {Story} story */
export function renderStoryTile(story) {
  const linkedNames = formatLinkedNames(story.links);
  const title = { queued: "Waiting", failed: "Failed", done: linkedNames || "Nobody linked" }[story.status];
  const summary = story.error
    ? formatStoryError(story)
    : (story.caption ?? (story.names.map((mention) => mention.text).join(", ") || "No caption"));
  const image = createImage(getPreviewUrl(story, THUMBNAIL_SIDE_PX));
  // The tile crops the photo, so position it to keep the largest face visible.
  const box = story.faces[0]?.box;
  if (box) image.style.objectPosition = `${(100 * box.x) / (1 - box.w)}% ${(100 * box.y) / (1 - box.h)}%`;
  return h(
    "a",
    { class: "story-tile", href: getStoryPath(story.id) },
    h("span", { class: "thumbnail" }, image),
    h("strong", { class: linkedNames ? null : "muted" }, title),
    h("small", {}, summary.slice(0, MAX_SUMMARY_LENGTH)),
  );
}
