// One story: its photo, faces and links, and the actions that correct them.

import { buildUrl, fetchApi, getJson, getPersonPath, getStoryPath, hasScope } from "../api.js";
import { createButton, createEmptyState, createFaceCrop, createTimeElement, createViewHeader, h } from "../dom.js";
import { runAction, sendEdit } from "../editing/actions.js";
import { saveToStories } from "../editing/conflicts.js";
import { assignFace, promptFaceAssignment } from "../editing/decisions.js";
import { deleteStory, editCaption, retryStory } from "../editing/stories.js";
import { formatStoryError } from "../errors.js";
import {
  formatCount,
  formatLinkReason,
  formatLinkState,
  formatLinkedNames,
  formatStoryName,
  formatSuggestionReason,
  parseFileName,
} from "../format.js";
import { showNotice } from "../notices.js";
import { enableFaceHighlighting, findFaceLink, getLinkAttributes, renderPhoto } from "../photo.js";
import { reloadView } from "../router.js";

const POLL_INTERVAL_MS = 2000;

/** @param {RouteContext} context */
export async function renderStoryView({ id, query, signal }) {
  /** @type {Story} */
  const story = await getJson(getStoryPath(id));
  if (story.status === "queued") reloadWhenAnalyzed(id, signal);

  const photo = renderPhoto(story, {
    onFaceClick: hasScope("write") ? (face) => reassignFace(story, face) : undefined,
    selectedFaceId: story.faces.length > 1 ? Number(query.get("face")) : undefined,
  });
  const content = h("div", { class: "two-column" }, photo, h("div", {}, renderSidebar(story)));
  return enableFaceHighlighting(h("div", {}, renderHeader(story), content));
}

/** @param {string} storyId @param {AbortSignal} signal */
async function reloadWhenAnalyzed(storyId, signal) {
  do await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
  while (!signal.aborted && (await getJson(getStoryPath(storyId))).status === "queued");
  if (!signal.aborted) await reloadView();
}

/** @param {Story} story */
function renderHeader(story) {
  /** @param {Link} link */
  const getLeftEdge = (link) => story.faces.find((face) => face.id === link.face_id)?.box.x ?? 0;
  const captionLabel = story.caption ? "Edit caption" : "Add a caption";
  const hasExportableLinks = story.links.some((link) => link.state !== "unsure");
  return createViewHeader(
    formatLinkedNames(story.links.toSorted((a, b) => getLeftEdge(a) - getLeftEdge(b))) || "Story",
    [
      h("span", { class: "story-id", title: formatStoryName(story) }, formatStoryName(story)),
      story.source && ` · from ${story.source}`,
      " · ",
      createTimeElement(story.created_at),
      story.is_caption_corrected && " · caption corrected",
    ],
    hasScope("write") && createButton(captionLabel, () => editCaption(story), { "data-focus-key": "caption" }),
    hasExportableLinks && createButton("Download with names", () => downloadTaggedPhoto(story)),
    h("a", { class: "button ghost", href: story.image.url, target: "_blank" }, "Original"),
    h("a", { class: "button ghost", href: buildUrl("/log", { story: story.id }) }, "Edits"),
    hasScope("write") && createButton("Delete", () => deleteStory(story), { class: "ghost" }),
  );
}

/** @param {Story} story */
function renderSidebar(story) {
  if (story.status === "queued") {
    return createEmptyState("Waiting its turn", "The faces and names show here once it is analysed.");
  }
  if (story.status === "failed") {
    const retryButton = hasScope("write") && createButton("Try again", () => retryStory(story), { class: "primary" });
    return [
      createEmptyState("This story failed", formatStoryError(story)),
      h("div", { class: "actions" }, retryButton),
    ];
  }
  /** @param {Face} face */
  const hasCard = (face) => findFaceLink(story, face) || face.suggestion || face.decision;
  const cardFaces = story.faces.filter(hasCard).toSorted((a, b) => a.box.x - b.box.x);
  const cards = cardFaces.map((face) => renderFaceCard(story, face));
  const unnamedFaces = story.faces.filter((face) => !hasCard(face)).map((face) => renderUnnamedFace(story, face));
  const unlinkedMentions = story.names.filter((mention) => !story.links.some((link) => link.name_id === mention.id));
  return [
    !story.faces.length && createEmptyState("No face found", "Nobody in this photo is large or clear enough."),
    renderSection("In the photo", "cards", cards),
    renderSection("Faces without a name", "face-list", unnamedFaces),
    story.faces_left_out > 0 &&
      h("p", { class: "muted" }, `${formatCount(story.faces_left_out, "smaller face")} left out.`),
    renderSection("Named, without a face", "chips", unlinkedMentions.map(renderMentionChip)),
  ];
}

/** Renders nothing if `items` is empty. @param {string} title @param {string} className @param {Child[]} items */
function renderSection(title, className, items) {
  const listItems = items.map((item) => h("li", {}, item));
  return items.length > 0 && [h("h2", {}, title), h("ul", { class: className }, listItems)];
}

/** @param {Mention} mention */
function renderMentionChip({ person_id, text }) {
  return person_id ? h("a", { href: getPersonPath(person_id) }, text) : h("span", {}, `${text} (erased)`);
}

/** @param {Face} face */
const getFaceAttributes = (face) => ({ "data-face-id": face.id, "data-focus-key": `face-${face.id}` });

/** @param {Story} story @param {Face} face */
function renderUnnamedFace(story, face) {
  if (!hasScope("write")) {
    return h("span", { "data-face-id": face.id }, createFaceCrop(face.url, "A face without a name"));
  }
  const props = { class: "unstyled", "aria-label": "Name this face", ...getFaceAttributes(face) };
  return createButton(createFaceCrop(face.url), () => reassignFace(story, face), props);
}

/** Renders a face that has a link, a suggestion or a decision. @param {Story} story @param {Face} face */
function renderFaceCard(story, face) {
  const link = findFaceLink(story, face);
  const identity = link ?? face.suggestion;
  const state = link?.state ?? "suggested";
  const title = h(
    "h3",
    {},
    identity ? h("a", { href: getPersonPath(identity.person_id) }, identity.name) : "No name",
    identity && h("span", { class: `pill ${state}` }, formatLinkState(state, identity.confidence)),
  );
  const suggestionText = face.suggestion && formatSuggestionReason(face.suggestion.person_id, story);
  const decisionText =
    face.decision === "excluded"
      ? "An editor ruled out a name for this face."
      : "An editor left this face without a name.";
  const reasonText = link ? formatLinkReason(link, story) : suggestionText || decisionText;
  const explanation = h("p", { class: link?.reason === "conflict" ? "error" : "muted" }, reasonText);
  const actions = h(
    "div",
    { class: "actions" },
    identity && state !== "confirmed" && createButton("Confirm", () => confirmFace(story, face, identity.person_id)),
    createButton("Change", () => reassignFace(story, face)),
    face.decision && createButton("Clear decision", () => clearDecision(story, face), { class: "ghost" }),
  );
  return h(
    "div",
    { class: "card", ...getFaceAttributes(face), ...getLinkAttributes(story, link) },
    createFaceCrop(face.url),
    h("div", {}, title, explanation, hasScope("write") && actions),
  );
}

/** @param {Story} story @param {Face} face @param {number} personId */
const confirmFace = (story, face, personId) => runAction(() => assignFace(story, face.id, { person_id: personId }));

/** @param {Story} story @param {Face} face */
const reassignFace = (story, face) => runAction(() => promptFaceAssignment(story, face));

/** @param {Story} story @param {Face} face */
function clearDecision(story, face) {
  const save = () =>
    saveToStories([story], async (etags) => {
      await sendEdit({ method: "DELETE", path: `/faces/${face.id}/person`, etags });
      return { description: "Cutline decides about this face again" };
    });
  return runAction(save, { isUndoable: false });
}

/** Uses `fetch` because a plain link could not show the error for a file that cannot be tagged. @param {Story} story */
async function downloadTaggedPhoto(story) {
  const response = await fetchApi(`${getStoryPath(story.id)}/image?tagged=true`);
  const href = URL.createObjectURL(await response.blob());
  const fileName = parseFileName(response.headers.get("content-disposition") ?? "") ?? formatStoryName(story);
  h("a", { href, download: fileName }).click();
  URL.revokeObjectURL(href);
  showNotice("The sure and confirmed names are in the file’s metadata.");
}
