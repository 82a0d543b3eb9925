// The edit log, and the active erasures.

import { hasScope } from "../api.js";
import { showFormDialog } from "../dialog.js";
import { createButton, createDisclosure, createEmptyState, createTimeElement, createViewHeader, h } from "../dom.js";
import { renderEditRow } from "../edit-rows.js";
import { runAction, sendEdit } from "../editing/actions.js";
import { createInputFilter, createSelectFilter, parseCommonFilters, renderFilters } from "../filters.js";
import { loadPaginatedList } from "../paginated-list.js";

/** @type {Record<Edit["kind"], string>} */
const KIND_LABELS = {
  confirm: "Faces confirmed",
  reject: "Faces left unnamed",
  exclude: "Not this person",
  name_cluster: "Groups named",
  from_file: "Tags in files",
  caption: "Captions",
  update: "Details of people",
  merge: "Merges",
  split: "Splits",
  erase: "Erasures",
  lift: "Erasures lifted",
};

/** @param {RouteContext} context */
export async function renderLogView({ query }) {
  const { personId, after, before } = parseCommonFilters(query);
  const kind = Object.keys(KIND_LABELS).find((kind) => kind === query.get("kind"));
  const storyId = query.get("story");
  const filters = { person_id: personId, story_id: storyId, key: query.get("editor"), kind, after, before };
  const emptyState = Object.values(filters).some(Boolean)
    ? createEmptyState(storyId ? "No edit of this story" : "No edit fits this filter")
    : createEmptyState(
        "No edits yet",
        "Correct a face in a story, or ",
        h("a", { href: "/review" }, "review"),
        " the unsure links.",
      );
  const [filterForm, editList, erasureList] = await Promise.all([
    renderFilters(
      query,
      createInputFilter(query, "editor", "Editor"),
      createSelectFilter(query, "kind", "Kind", Object.entries(KIND_LABELS)),
      h("input", { type: "hidden", name: "story", value: storyId }),
    ),
    loadPaginatedList("/edits", { query: filters, className: "rows", renderItem: renderEditRow, emptyState }),
    hasScope("admin") &&
      loadPaginatedList("/erasures", { className: "rows", renderItem: renderErasureRow, autoLoad: false }),
  ]);
  return h(
    "div",
    { class: "narrow" },
    createViewHeader("Log", `What editors have decided${storyId ? " about one story" : ""}, newest first.`),
    erasureList && createDisclosure("Erased people", erasureList),
    filterForm,
    editList,
  );
}

/** @param {Erasure} erasure */
function renderErasureRow(erasure) {
  const details = h("div", {}, erasure.name, h("small", {}, "Erased ", createTimeElement(erasure.at)));
  const liftButton = createButton("Lift", () => liftErasure(erasure));
  return h("div", { class: "row" }, details, liftButton);
}

/** @param {Erasure} erasure */
function liftErasure({ person_id, name }) {
  const body = h("p", {}, "Their faces are found and linked again. Earlier decisions about them do not come back.");
  const dialogOptions = { title: `Lift the erasure of ${name}?`, body, submitLabel: "Lift" };
  async function save() {
    await sendEdit({ method: "DELETE", path: `/erasures/${person_id}` });
    return { description: `The erasure of ${name} is lifted` };
  }
  return runAction(() => showFormDialog(dialogOptions, save), { isUndoable: false });
}
