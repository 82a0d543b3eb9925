// An edit, as the log, a person's page and the conflict dialog show it.

import { getFaceUrl, getPersonPath, hasScope } from "./api.js";
import { createButton, createFaceCrop, createTimeElement, h } from "./dom.js";
import { undoEdit } from "./editing/actions.js";
import { diffWords, formatEdit } from "./format.js";

const MAX_EDIT_FACES = 4;
/** The unchanged text that is shown on each side of a change to a caption. */
const CONTEXT_LENGTH = 40;

/** @type {Record<string, string>} */
const FIELD_LABELS = {
  person: "Who",
  name: "Name",
  aliases: "Also written",
  external_ids: "Outside ids",
  caption: "Caption",
};

/** @type {Record<string, string>} */
const STATUS_LABELS = { overruled: "Overruled by a later edit", obsolete: "No longer applies", undone: "Undone" };

/** @param {Edit["changes"][number]} change */
function renderChange({ field, before, after }) {
  const label = `${FIELD_LABELS[field]}: `;
  if (field !== "caption" || !before || !after) {
    const emptyText = field === "person" ? "no name" : "none";
    return h(
      "p",
      { class: "change" },
      label,
      h("del", {}, before || emptyText),
      " → ",
      h("ins", {}, after || emptyText),
    );
  }
  const { prefix, removed, added, suffix } = diffWords(before, after);
  return h(
    "p",
    { class: "change" },
    label,
    prefix.length > CONTEXT_LENGTH ? `…${prefix.slice(-CONTEXT_LENGTH).replace(/^\S*/, "")}` : prefix,
    removed && h("del", {}, removed),
    removed && added && " → ",
    added && h("ins", {}, added),
    suffix.length > CONTEXT_LENGTH ? `${suffix.slice(0, CONTEXT_LENGTH).replace(/\S*$/, "")}…` : suffix,
  );
}

/** @param {Edit} edit @param {{href?: string | false, action?: Child}} options */
export function renderEditSummary(edit, { href, action } = {}) {
  const crops = edit.face_ids.slice(0, MAX_EDIT_FACES).map((faceId) => createFaceCrop(`/v1/faces/${faceId}/image`));
  const undoDetails = edit.undone_at && [` · undone by ${edit.undone_by}, `, createTimeElement(edit.undone_at)];
  const details = h(
    "div",
    {},
    h(href ? "a" : "span", { href }, formatEdit(edit)),
    edit.status !== "active" && [" ", h("span", { class: "pill" }, STATUS_LABELS[edit.status])],
    edit.changes.filter(({ before, after }) => before !== after).map(renderChange),
    h("small", {}, h("strong", {}, edit.key), ", ", createTimeElement(edit.at), undoDetails),
  );
  const faces = crops.length > 0 && h("span", { class: "edit-faces" }, crops);
  return h("div", { class: `row ${edit.status}` }, faces, details, action);
}

/** Adds a link to what was edited, and an Undo button. @param {Edit} edit */
export function renderEditRow(edit) {
  const personHref = edit.person_status === "current" && getPersonPath(Number(edit.person_id));
  const href = edit.story_id ? getFaceUrl(edit.story_id, edit.face_id) : personHref;
  const isReversible = edit.kind !== "erase" && edit.kind !== "lift" && edit.person_status !== "erased";
  const canUndo = hasScope("write") && edit.status === "active" && isReversible;
  const action = canUndo && createButton("Undo", () => undoEdit(edit), { "aria-label": `Undo: ${formatEdit(edit)}` });
  return renderEditSummary(edit, { href, action });
}
