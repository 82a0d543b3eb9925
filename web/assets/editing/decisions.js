// Decisions about faces. Each function is a part of an action (see actions.js), and resolves to the edit, if any.

import { showChoiceDialog } from "../dialog.js";
import { createFaceCrop, h } from "../dom.js";
import { ApiError } from "../errors.js";
import { pickPerson } from "../person-picker.js";
import { sendEdit } from "./actions.js";
import { saveToStories } from "./conflicts.js";

/** Sends `request`. If its person is confirmed on another face of a photo, asks what to do. @param {EditRequest} request */
export async function sendDecision(request) {
  try {
    return await sendEdit(request);
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "person_on_other_face")) throw error;
  }
  const text =
    "Another face in the same photo is confirmed as this person. Move the name if that was a mistake. " +
    "Keep both if they appear twice, as in a mirror or a collage.";
  const labels = { move: "Move the name here", keep: "Keep both" };
  const choice = await showChoiceDialog("They are in this photo already", h("p", {}, text), labels);
  return sendEdit({ ...request, body: { ...request.body, other_faces: choice } });
}

/** @param {StoryVersion} story @param {number} faceId @param {PersonAssignment} body */
export function assignFace(story, faceId, body) {
  return saveToStories([story], (etags) =>
    sendDecision({ method: "PUT", path: `/faces/${faceId}/person`, body, etags }),
  );
}

/** @param {PersonFace[]} faces @param {PersonAssignment | {not_person_id: number}} decision */
export function decideFaces(faces, decision) {
  const stories = faces.map((face) => ({ id: face.story_id, etag: face.story_etag }));
  const body = { face_ids: faces.map((face) => face.id), ...decision };
  return saveToStories(stories, (etags) => sendDecision({ method: "POST", path: "/decisions", body, etags }));
}

/** Lets the editor select a person for `face`. @param {Story} story @param {Face} face */
export function promptFaceAssignment(story, face) {
  /** @type {import("../person-picker.js").PersonOption[]} */
  const defaultOptions = story.names.flatMap(({ id, text, person_id }) => {
    const link = story.links.find((link) => link.name_id === id);
    const linkDescription = link?.face_id === face.id ? "Linked to this face" : "Linked to another face";
    const description = link ? linkDescription : "Named in the story";
    return person_id ? [{ label: link?.name ?? text, description, assignment: { person_id } }] : [];
  });
  if (face.suggestion) {
    const { name, person_id } = face.suggestion;
    defaultOptions.unshift({ label: name, description: "Suggested", assignment: { person_id } });
  }
  defaultOptions.push({ label: "None of these", description: "Leave it unnamed", assignment: { person_id: null } });
  const preview = h("div", { class: "face-list" }, createFaceCrop(face.url));
  return pickPerson("Who is this?", { preview, defaultOptions }, (assignment) =>
    assignFace(story, face.id, assignment),
  );
}
