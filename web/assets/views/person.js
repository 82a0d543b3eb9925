// One person: their faces, stories and details, and the corrections of the person or of several faces at once.

import { buildUrl, getJson, getPersonPath, hasScope } from "../api.js";
import { createButton, createDisclosure, createEmptyState, createFaceCrop, createViewHeader, h } from "../dom.js";
import { renderEditRow } from "../edit-rows.js";
import { runAction } from "../editing/actions.js";
import { decideFaces } from "../editing/decisions.js";
import { promptErasure, promptMerge, promptPersonUpdate, promptSplit } from "../editing/people.js";
import { createFaceSelection } from "../face-selection.js";
import { formatCount } from "../format.js";
import { loadPaginatedList } from "../paginated-list.js";
import { pickPerson } from "../person-picker.js";
import { navigateTo, reloadView } from "../router.js";
import { createShortcutButton } from "../shortcuts.js";
import { renderFaceTile, renderStoryTile } from "../tiles.js";
import { renderNotFoundView } from "./not-found.js";

const MAX_PREVIEW_FACES = 6;
const STORY_PAGE_SIZE = 24;
const EDIT_PAGE_SIZE = 10;

/** @param {RouteContext} context */
export async function renderPersonView({ id, query }) {
  if (!/^\d{1,15}$/.test(id)) return renderNotFoundView();
  /** @type {Person} */
  const person = await getJson(getPersonPath(Number(id)));
  const { toolbar, updateToolbar, renderSelectableTile } = createSelectionToolbar(person);
  const isFacesTab = person.faces > 0 && query.get("show") !== "stories";
  const emptyState = createEmptyState("No story names them any more");
  const [tabContent, editList] = await Promise.all([
    isFacesTab
      ? loadPaginatedList("/faces", {
          query: { person_id: person.id },
          className: "wall",
          renderItem: hasScope("write") ? renderSelectableTile : renderFaceTile,
          emptyState,
        })
      : loadPaginatedList(`${getPersonPath(person.id)}/stories`, {
          query: { limit: STORY_PAGE_SIZE },
          className: "stories",
          renderItem: renderStoryTile,
          emptyState,
        }),
    loadPaginatedList("/edits", {
      query: { person_id: person.id, limit: EDIT_PAGE_SIZE },
      className: "rows",
      renderItem: renderEditRow,
      autoLoad: false,
    }),
  ]);
  const header = createViewHeader(
    person.name,
    [person.aliases.length > 0 && `Also written ${person.aliases.join(" · ")}`, renderExternalIds(person)],
    hasScope("write") && [
      createButton("Edit", () => runAction(() => promptPersonUpdate(person)), { "data-focus-key": "edit" }),
      createButton("Merge", () => runAction(() => promptMerge(person), getNavigationOptions(person))),
      h("a", { class: "button ghost", href: buildUrl("/review", { person: person.id }) }, "Review"),
    ],
    hasScope("admin") && createButton("Erase", () => erasePerson(person), { class: "ghost" }),
  );
  header.prepend(createFaceCrop(person.face_url));
  const editHistory = editList && createDisclosure("Edits", editList);
  const tabs = renderTabs(person, isFacesTab);
  updateToolbar();
  return h(
    "div",
    { class: "person" },
    header,
    editHistory,
    tabs,
    isFacesTab && hasScope("write") && toolbar,
    tabContent,
  );
}

/** @param {Person} person @param {boolean} isFacesTab */
function renderTabs(person, isFacesTab) {
  const path = getPersonPath(person.id);
  /** @param {string} label @param {string} href @param {boolean} isCurrent */
  const renderTab = (label, href, isCurrent) => h("a", { href, "aria-current": isCurrent && "true" }, label);
  return h(
    "nav",
    { class: "tabs", "aria-label": "Faces or stories" },
    person.faces ? renderTab(formatCount(person.faces, "face"), path, isFacesTab) : h("span", {}, "No face yet"),
    renderTab(formatCount(person.stories, "story", "stories"), `${path}?show=stories`, !isFacesTab),
  );
}

/** @param {Person} person */
function renderExternalIds(person) {
  const chips = Object.entries(person.external_ids).map(([source, id]) => {
    const href = source === "wikidata" && /^Q\d+$/.test(id) && `https://www.wikidata.org/wiki/${id}`;
    return h(href ? "a" : "span", { href }, `${source}: ${id}`);
  });
  return chips.length > 0 && h("span", { class: "chips" }, chips);
}

/** A merge or a split shows the resulting person, and its undo shows `person` again. @param {Person} person */
function getNavigationOptions(person) {
  return {
    onSaved: (/** @type {Edit | undefined} */ edit) => navigateTo(getPersonPath(edit?.person_id ?? person.id)),
    onUndone: () => navigateTo(getPersonPath(person.id), { replace: true }),
  };
}

/** @param {Person} person */
function erasePerson(person) {
  const onSaved = () => navigateTo("/people", { replace: true });
  return runAction(() => promptErasure(person), { onSaved, isUndoable: false });
}

/** @param {Person} person @param {PersonFace[]} faces */
function promptMove(person, faces) {
  const crops = faces.slice(0, MAX_PREVIEW_FACES).map((face) => createFaceCrop(face.url));
  const config = { preview: h("div", { class: "face-strip" }, crops), excludedPersonId: person.id };
  const title = `Move ${formatCount(faces.length, "face")} to…`;
  return pickPerson(title, config, (assignment) => decideFaces(faces, assignment));
}

/** Creates the toolbar that acts on the selected faces. @param {Person} person */
function createSelectionToolbar(person) {
  const { getSelectedFaces, setAllSelected, renderSelectableTile } = createFaceSelection(updateToolbar);

  /** @param {(faces: PersonFace[]) => Promise<Edit | undefined>} save @param {import("../editing/actions.js").ActionOptions} options */
  function correctSelection(save, options = {}) {
    /** @param {Edit} [edit] */
    function onSaved(edit) {
      setAllSelected(false);
      return options.onSaved ? options.onSaved(edit) : reloadView();
    }
    return runAction(() => save(getSelectedFaces()), { ...options, onSaved });
  }
  /** @param {Parameters<typeof decideFaces>[1]} decision */
  const decideSelection = (decision) => correctSelection((faces) => decideFaces(faces, decision));
  const splitSelection = () => correctSelection((faces) => promptSplit(person, faces), getNavigationOptions(person));

  const statusMessage = h("span", { role: "status" });
  const selectAllButton = createShortcutButton("A", "Select all", () => setAllSelected(true), { class: "ghost" });
  const actions = h(
    "div",
    { class: "actions" },
    createShortcutButton("Y", "Confirm", () => decideSelection({ person_id: person.id }), { class: "primary" }),
    createShortcutButton("N", "Not this person", () => decideSelection({ not_person_id: person.id })),
    createShortcutButton("M", "Move to…", () => correctSelection((faces) => promptMove(person, faces))),
    person.faces > 1 && createButton("Split off a namesake…", splitSelection),
    createShortcutButton("Escape", "Deselect", () => setAllSelected(false), { class: "ghost" }),
  );

  function updateToolbar() {
    const selectedCount = getSelectedFaces().length;
    statusMessage.textContent = selectedCount
      ? `${formatCount(selectedCount, "face")} selected`
      : "Tick faces to confirm or correct them together.";
    actions.hidden = !selectedCount;
    selectAllButton.hidden = selectedCount > 0;
  }

  const toolbar = h("div", { class: "selection-toolbar" }, statusMessage, selectAllButton, actions);
  return { toolbar, updateToolbar, renderSelectableTile };
}
