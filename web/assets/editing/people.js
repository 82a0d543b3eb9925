// The dialogs that edit, merge, split and erase a person. Each is a part of an action (see actions.js).

import { getJson, getPersonPath } from "../api.js";
import { showChoiceDialog, showFormDialog } from "../dialog.js";
import { createField, h } from "../dom.js";
import { ApiError } from "../errors.js";
import { formatCount } from "../format.js";
import { pickPerson } from "../person-picker.js";
import { renderPersonSummary } from "../tiles.js";
import { sendEdit } from "./actions.js";
import { saveToPerson } from "./conflicts.js";
import { decideFaces } from "./decisions.js";
import { buildPersonUpdate, formatExternalIds, parseExternalIds, splitLines } from "./person-update.js";

/** @param {Person} person @param {EditRequest["method"]} method @param {string} subpath @param {object} [body] */
function sendPersonEdit(person, method, subpath, body) {
  return sendEdit({ method, path: getPersonPath(person.id) + subpath, body, etags: [person.etag] });
}

/**
 * Returns the person who has the name or the external id. Rethrows `error` unless it has `code`.
 * @param {unknown} error @param {string} code @returns {Promise<Person>}
 */
function getConflictingPerson(error, code) {
  if (error instanceof ApiError && error.code === code && error.personId) return getJson(getPersonPath(error.personId));
  throw error;
}

/** @param {Person} person */
export function promptPersonUpdate(person) {
  const nameInput = h("input", { value: person.name, required: true });
  const aliasesInput = h("textarea", { rows: 3 }, person.aliases.join("\n"));
  const externalIdsInput = h("textarea", { rows: 2 }, formatExternalIds(person.external_ids).join("\n"));
  const body = [
    createField("Name", nameInput),
    createField("Also written", aliasesInput, "One on each line."),
    createField("Outside ids", externalIdsInput, "One on each line, such as: wikidata = Q42"),
  ];
  const readFields = () => ({
    name: nameInput.value.trim(),
    aliases: splitLines(aliasesInput.value),
    external_ids: parseExternalIds(externalIdsInput.value),
  });
  /** @param {Person} current */
  async function saveUpdate(current) {
    const update = buildPersonUpdate(person, readFields(), current);
    if (!Object.keys(update).length) return undefined;
    return sendPersonEdit(current, "PATCH", "", update).catch(async (error) => {
      const owner = await getConflictingPerson(error, "external_id_taken");
      throw new Error(`${owner.name} has that outside id already. If they are one person, merge the two`);
    });
  }
  const title = `Edit ${person.name}`;
  return showFormDialog({ title, body, submitLabel: "Save" }, () => saveToPerson(person, saveUpdate));
}

/** @param {Person} person @param {Person} target */
export function mergePerson(person, target) {
  return saveToPerson(person, (current) => sendPersonEdit(current, "POST", "/merge", { into: target.id }));
}

/** @param {Person} person */
export async function promptMerge(person) {
  /** @type {Person | undefined} */
  const target = await pickPerson(
    `Merge ${person.name} into…`,
    { excludedPersonId: person.id, canAddName: false },
    (assignment) => getJson(getPersonPath(Number(assignment.person_id))),
  );
  if (!target) return undefined;
  const body = [
    renderPersonSummary(person),
    renderPersonSummary(target),
    h("p", {}, `They become one person, called ${target.name}. You can undo it.`),
  ];
  const title = "Are these one person?";
  return showFormDialog({ title, body, submitLabel: "Merge" }, () => mergePerson(person, target));
}

/** @param {Person} person @param {PersonFace[]} faces */
export function promptSplit(person, faces) {
  const nameInput = h("input", { value: person.name, required: true });
  const facesText = formatCount(faces.length, "face");
  const body = [
    h(
      "p",
      {},
      `For somebody else who is also called ${person.name}. The stories of these faces then name the new person.`,
    ),
    createField("Their name", nameInput, "Keep the name, or add something that tells the two apart."),
  ];
  /** @param {object} fields */
  function sendSplit(fields) {
    const request = { face_ids: faces.map((face) => face.id), ...fields };
    return saveToPerson(person, (current) => sendPersonEdit(current, "POST", "/split", request));
  }
  return showFormDialog({ title: `Make a new person of ${facesText}`, body, submitLabel: "Split off" }, () => {
    const name = nameInput.value.trim();
    return sendSplit({ name, allow_namesake: name === person.name }).catch(async (error) => {
      const owner = await getConflictingPerson(error, "name_taken");
      const labels = { move: `Move the ${facesText} to them`, split: "Create a namesake" };
      const choice = await showChoiceDialog("Somebody has this name already", renderPersonSummary(owner), labels);
      return choice === "move"
        ? decideFaces(faces, { person_id: owner.id })
        : sendSplit({ name, allow_namesake: true });
    });
  });
}

/** @param {Person} person */
export function promptErasure(person) {
  const warning =
    `This removes the links, face vectors and crops of ${formatCount(person.faces, "face")} and of any other that ` +
    "looks like theirs, and keeps them from coming back. The photos and captions stay.";
  const body = [h("p", {}, warning), h("p", {}, h("strong", {}, "It cannot be undone."))];
  const dialogOptions = { title: `Erase ${person.name}?`, body, submitLabel: "Erase for good", isDestructive: true };
  return showFormDialog(dialogOptions, () =>
    saveToPerson(person, async (current) => {
      await sendPersonEdit(current, "DELETE", "");
      return { description: `${current.name} is erased` };
    }),
  );
}
