// The filter form of a list. Its values are the view's query string, so a filtered view has an address to share.

import { buildUrl, getJson, getPersonPath } from "./api.js";
import { createButton, createDisclosure, createField, h } from "./dom.js";
import { pickPerson } from "./person-picker.js";
import { navigateTo } from "./router.js";

/** Returns the local midnight `dayOffset` days after `date`, or undefined if it is no date. @param {string | null} date */
function parseDate(date, dayOffset = 0) {
  const time = new Date(`${date}T00:00`);
  time.setDate(time.getDate() + dayOffset);
  return /^\d{4}-/.test(date ?? "") && time.getTime() ? time.toISOString() : undefined;
}

/** Reads the filters that every form has. Malformed values are ignored. @param {URLSearchParams} query */
export function parseCommonFilters(query) {
  const personId = /^\d{1,15}$/.test(query.get("person") ?? "") ? Number(query.get("person")) : undefined;
  return { personId, after: parseDate(query.get("from")), before: parseDate(query.get("to"), 1) };
}

/**
 * @param {URLSearchParams} query @param {string} name @param {string} label
 * @param {string[][]} options Each is a value and its label.
 */
export function createSelectFilter(query, name, label, options) {
  const items = [["", "Any"], ...options].map(([value, text]) =>
    h("option", { value, selected: value === query.get(name) }, text),
  );
  return createField(label, h("select", { name }, items));
}

/** @param {URLSearchParams} query @param {string} name @param {string} label */
export function createInputFilter(query, name, label, type = "text") {
  return createField(label, h("input", { name, type, value: query.get(name) }));
}

/** Renders the person and date filters, and `extraFields`. @param {URLSearchParams} query @param {Child[]} extraFields */
export async function renderFilters(query, ...extraFields) {
  const { personId } = parseCommonFilters(query);
  /** @type {Person | undefined} */
  const person = personId ? await getJson(getPersonPath(personId)).catch(() => undefined) : undefined;
  const personInput = h("input", { type: "hidden", name: "person", value: personId });
  const personName = person?.name ?? (personId ? "Somebody who is gone" : "Anybody");
  const isFiltered = query.size > 0;
  const form = h(
    "form",
    { class: "filters", onsubmit: handleSubmit },
    createField("Person", createButton(personName, selectPerson, { "aria-label": `Person: ${personName}` })),
    personInput,
    extraFields,
    createInputFilter(query, "from", "From", "date"),
    createInputFilter(query, "to", "To", "date"),
    h(
      "div",
      { class: "actions" },
      h("button", {}, "Apply"),
      isFiltered && h("a", { class: "button ghost", href: location.pathname }, "Clear"),
    ),
  );

  async function selectPerson() {
    const assignment = await pickPerson("Show only…", { canAddName: false }, async (assignment) => assignment);
    if (!assignment) return;
    personInput.value = String(assignment.person_id);
    form.requestSubmit();
  }

  /** @param {Event} event @returns {Promise<void>} */
  function handleSubmit(event) {
    event.preventDefault();
    const values = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
    return navigateTo(buildUrl(location.pathname, Object.fromEntries(values)));
  }

  return createDisclosure("Filter", form, isFiltered);
}
