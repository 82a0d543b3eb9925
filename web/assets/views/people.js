// The list of all people, or the results of a search by name.

import { getJson } from "../api.js";
import { createEmptyState, createViewHeader, h } from "../dom.js";
import { loadPaginatedList } from "../paginated-list.js";
import { renderFaceTile, renderPersonTile } from "../tiles.js";

const MAX_SEARCH_RESULTS = 200;
/** The maximum number of results whose faces are shown. */
const MAX_EXPANDED_RESULTS = 3;
/** The page size of a person's faces if there are other results. */
const COMPACT_PAGE_SIZE = 24;

/** @param {RouteContext} context */
export async function renderPeopleView({ query }) {
  const name = query.get("q")?.trim();
  if (name) return h("div", {}, createViewHeader(`Faces of “${name}”`, null), await renderSearchResults(name));
  const emptyState = createEmptyState(
    "Nobody yet",
    "People appear as captions name them. ",
    h("a", { href: "/" }, "Add a story"),
    ".",
  );
  const list = await loadPaginatedList("/people", { className: "people", renderItem: renderPersonTile, emptyState });
  const duplicatesLink = h("a", { class: "button", href: "/duplicates" }, "Likely duplicates");
  const subtitle = "Everybody whom a story names, most mentioned first.";
  return h("div", {}, createViewHeader("People", subtitle, duplicatesLink), list);
}

/** Each person has a separate grid, so the faces of people who share a name are not mixed. @param {string} name */
async function renderSearchResults(name) {
  /** @type {Page<Person>} */
  const { items: people } = await getJson("/people", { name, limit: MAX_SEARCH_RESULTS });
  if (!people.length) {
    const hint = "Try a surname, or its first letters. Case and accents do not count.";
    return createEmptyState("Nobody goes by that name", hint);
  }
  const expandedPeople = people.filter((person) => person.faces).slice(0, MAX_EXPANDED_RESULTS);
  const otherItems = people
    .filter((person) => !expandedPeople.includes(person))
    .map((person) => h("li", {}, renderPersonTile(person)));
  return [
    await Promise.all(expandedPeople.map((person) => renderExpandedResult(person, people.length === 1))),
    otherItems.length > 0 && [
      h("h2", {}, expandedPeople.length ? "Also found" : "Named, never pictured"),
      h("ul", { class: "people" }, otherItems),
    ],
  ];
}

/** @param {Person} person @param {boolean} isOnlyResult */
async function renderExpandedResult(person, isOnlyResult) {
  const faceGrid = await loadPaginatedList("/faces", {
    query: { person_id: person.id, ...(!isOnlyResult && { limit: COMPACT_PAGE_SIZE }) },
    className: "wall",
    renderItem: renderFaceTile,
    autoLoad: isOnlyResult,
  });
  return h("section", { class: "search-result" }, renderPersonTile(person), faceGrid);
}
