// Saves a change to stories or to a person. If another editor was first, shows what they did and offers a choice.

import { getJson, getPersonPath, getStoryPath } from "../api.js";
import { showChoiceDialog } from "../dialog.js";
import { h } from "../dom.js";
import { renderEditSummary } from "../edit-rows.js";
import { hasStatus } from "../errors.js";

const MAX_LISTED_EDITS = 3;
/** More than are listed, because the latest change may be the undo of an older edit. */
const EDIT_PAGE_SIZE = 50;

/**
 * `editFilters` select the edits of what has changed.
 * @template Version
 * @typedef {{current: Version, title: string, editFilters: QueryParams[], note?: Child, applyLabel?: string}} Conflict
 */

/**
 * Calls `save` with `version`, and after each 412 with the current version if the editor so chooses. Resolves to
 * undefined if they keep the other change.
 * @template Version, Result
 * @param {Version} version
 * @param {(version: Version) => Promise<Result>} save
 * @param {(version: Version) => Promise<Conflict<Version>>} loadConflict
 * @returns {Promise<Result | undefined>}
 */
async function saveWithConflictPrompt(version, save, loadConflict) {
  try {
    return await save(version);
  } catch (error) {
    if (!hasStatus(error, 412)) throw error;
  }
  const { current, title, editFilters, note, applyLabel = "Apply mine" } = await loadConflict(version);
  const body = [await renderLatestEdits(editFilters), note, h("p", { class: "muted" }, "Yours is not saved yet.")];
  const choice = await showChoiceDialog(title, body, { theirs: "Keep theirs", mine: applyLabel });
  return choice === "mine" ? saveWithConflictPrompt(current, save, loadConflict) : undefined;
}

/** @param {QueryParams[]} editFilters */
async function renderLatestEdits(editFilters) {
  /** @type {Page<Edit>[]} */
  const pages = await Promise.all(
    editFilters.slice(0, MAX_LISTED_EDITS).map((filter) => getJson("/edits", { ...filter, limit: EDIT_PAGE_SIZE })),
  );
  const edits = new Map(pages.flatMap((page) => page.items).map((edit) => [edit.id, edit]));
  if (!edits.size) return h("p", {}, "A new version of it has been sent to Cutline.");
  /** @param {Edit} edit */
  const getChangeTime = (edit) => Date.parse(edit.undone_at ?? edit.at);
  const latestEdits = [...edits.values()].sort((a, b) => getChangeTime(b) - getChangeTime(a));
  const items = latestEdits.slice(0, MAX_LISTED_EDITS).map((edit) => h("li", {}, renderEditSummary(edit)));
  return h("section", {}, h("h3", {}, items.length > 1 ? "The latest changes" : "The change"), h("ul", {}, items));
}

/**
 * @template Result
 * @param {StoryVersion[]} stories
 * @param {(etags: string[]) => Promise<Result>} save
 * @param {(story: Story) => Child} [renderNote] Describes a story that has changed.
 */
export function saveToStories(stories, save, renderNote) {
  const uniqueStories = [...new Map(stories.map((story) => [story.id, story])).values()];
  return saveWithConflictPrompt(
    uniqueStories,
    (versions) => save(versions.map(({ etag }) => etag)),
    async (versions) => {
      /** @type {Story[]} */
      const current = await Promise.all(versions.map(({ id }) => getJson(getStoryPath(id))));
      const changedStories = current.filter(({ etag }, index) => etag !== versions[index].etag);
      return {
        current,
        title: `Somebody has changed ${versions.length > 1 ? "some of these stories" : "this story"}`,
        editFilters: changedStories.map(({ id }) => ({ story_id: id })),
        note: renderNote && changedStories.map(renderNote),
      };
    },
  );
}

/**
 * @template Result
 * @param {Person} person @param {(person: Person) => Promise<Result>} save
 */
export function saveToPerson(person, save) {
  return saveWithConflictPrompt(person, save, async ({ id, name }) => {
    /** @type {Person} */
    const current = await getJson(getPersonPath(id));
    const conflict = { current, title: `Somebody has changed ${name}`, editFilters: [{ person_id: current.id }] };
    if (current.id === id) return conflict;
    const warning = `${name} is now part of ${current.name}. Your change would apply to ${current.name} as a whole.`;
    return { ...conflict, note: h("p", { class: "error" }, warning), applyLabel: `Apply mine to ${current.name}` };
  });
}
