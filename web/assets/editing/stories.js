// The actions on a story: correcting its caption, retrying its analysis and deleting it.

import { getStoryPath } from "../api.js";
import { showFormDialog } from "../dialog.js";
import { createField, h } from "../dom.js";
import { navigateTo } from "../router.js";
import { runAction, sendEdit } from "./actions.js";
import { saveToStories } from "./conflicts.js";

/** @param {Story} story */
export function editCaption(story) {
  const captionInput = h("textarea", { rows: 7, required: true, dir: "auto" }, story.caption);
  const initialCaption = captionInput.value;
  const hint = story.names.length > 0 && "The names are read from it again. Decisions about faces stay.";
  /** @param {Story} current */
  const renderCurrentCaption = ({ caption }) =>
    caption !== story.caption && h("section", {}, h("h3", {}, "The caption now"), h("p", { dir: "auto" }, caption));
  async function saveCaption() {
    if (captionInput.value === initialCaption) return undefined;
    const body = { caption: captionInput.value };
    const path = getStoryPath(story.id);
    return saveToStories([story], (etags) => sendEdit({ method: "PATCH", path, body, etags }), renderCurrentCaption);
  }
  const body = createField("Text", captionInput, hint);
  return runAction(() => showFormDialog({ title: "The caption", body, submitLabel: "Save" }, saveCaption));
}

/** @param {Story} story */
export function retryStory(story) {
  async function save() {
    await sendEdit({ method: "POST", path: `${getStoryPath(story.id)}/retry` });
    return { description: "Cutline is analysing the story again" };
  }
  return runAction(save, { isUndoable: false });
}

/** @param {Story} story */
export function deleteStory(story) {
  const body = h("p", {}, "Its photo, its faces and the decisions about them go for good.");
  const dialogOptions = { title: "Delete this story?", body, submitLabel: "Delete", isDestructive: true };
  const save = () =>
    saveToStories([story], async (etags) => {
      await sendEdit({ method: "DELETE", path: getStoryPath(story.id), etags });
      return { description: "The story is deleted" };
    });
  const onSaved = () => navigateTo("/", { replace: true });
  return runAction(() => showFormDialog(dialogOptions, save), { onSaved, isUndoable: false });
}
