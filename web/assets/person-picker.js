// A dialog with a combobox for selecting a person.

import { getJson } from "./api.js";
import { showFormDialog } from "./dialog.js";
import { createFaceCrop, h, setChildren } from "./dom.js";
import { formatError } from "./errors.js";
import { formatCount } from "./format.js";

const MAX_SEARCH_RESULTS = 8;
const NO_INDEX = -1;

/**
 * A null `faceUrl` shows a placeholder, and an undefined one shows no image.
 * @typedef {{label: string, description: string, faceUrl?: string | null, assignment: PersonAssignment}} PersonOption
 * @typedef {{options: PersonOption[], statusText?: string, isAmbiguous?: boolean}} SearchResult
 */

/**
 * Resolves to the result of `onSelect`, or to undefined if the editor cancels. If `onSelect` rejects, the dialog stays
 * open with the typed name.
 * @template Result
 * @param {string} title
 * @param {object} config
 * @param {Child} [config.preview] The faces to be named.
 * @param {PersonOption[]} [config.defaultOptions] Shown while the input is empty.
 * @param {number} [config.excludedPersonId]
 * @param {boolean} [config.canAddName]
 * @param {(assignment: PersonAssignment) => Promise<Result>} onSelect
 */
export function pickPerson(title, { preview, defaultOptions = [], excludedPersonId, canAddName = true }, onSelect) {
  const listbox = h("ul", { id: "options", class: "options", role: "listbox", "aria-label": "People" });
  const statusMessage = h("p", { class: "muted", role: "status" });
  const ariaProps = { role: "combobox", "aria-controls": "options", "aria-expanded": "true", "aria-label": "Name" };
  const input = h("input", { ...ariaProps, placeholder: "Type a name", autocomplete: "off" });
  let options = defaultOptions;
  let activeIndex = 0;
  let pendingSearch = Promise.resolve();

  /** @param {number} index */
  function setActiveIndex(index) {
    activeIndex = index;
    [...listbox.children].forEach((item, itemIndex) => (item.ariaSelected = String(itemIndex === activeIndex)));
    input.setAttribute("aria-activedescendant", listbox.children[activeIndex]?.id ?? "");
    listbox.children[activeIndex]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} index */
  function selectOption(index) {
    if (!options[index] || input.readOnly) return;
    setActiveIndex(index);
    input.form?.requestSubmit();
  }

  /** @param {PersonOption} option @param {number} index */
  function renderOption(option, index) {
    return h(
      "li",
      { id: `option-${index}`, role: "option", onclick: () => selectOption(index) },
      option.faceUrl !== undefined && createFaceCrop(option.faceUrl),
      h("strong", {}, option.label),
      h("small", {}, option.description),
    );
  }

  /** @param {SearchResult} result */
  function showResult(result) {
    options = result.options;
    statusMessage.textContent = result.statusText ?? "";
    setChildren(listbox, options.map(renderOption));
    setActiveIndex(result.isAmbiguous ? NO_INDEX : 0);
  }

  async function updateOptions() {
    const name = input.value.trim();
    const result = name
      ? await searchOptions(name, excludedPersonId, canAddName).catch((error) => ({
          options: [],
          statusText: formatError(error),
        }))
      : { options: defaultOptions };
    if (name === input.value.trim()) showResult(result);
  }

  input.addEventListener("input", () => (pendingSearch = updateOptions()));
  input.addEventListener("keydown", async (event) => {
    if (!["ArrowDown", "ArrowUp", "Enter"].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    // Otherwise the key would act on the results for an earlier prefix of the input.
    await pendingSearch;
    if (event.key === "ArrowDown") setActiveIndex((activeIndex + 1) % options.length);
    else if (event.key === "ArrowUp") setActiveIndex((activeIndex > 0 ? activeIndex : options.length) - 1);
    else if (!event.repeat) selectOption(activeIndex);
  });
  showResult({ options: defaultOptions });
  const body = [preview, input, statusMessage, listbox];
  return showFormDialog({ title, body }, () => onSelect(options[activeIndex].assignment));
}

/**
 * The first option is `name` as typed: the person who has it, or else a new person. Partial matches follow.
 * @param {string} name @param {number | undefined} excludedPersonId @param {boolean} canAddName
 * @returns {Promise<SearchResult>}
 */
async function searchOptions(name, excludedPersonId, canAddName) {
  /** @type {Page<Person>} */
  const { items } = await getJson("/people", { name, limit: MAX_SEARCH_RESULTS });
  /** @param {Person} person */
  const hasName = (person) =>
    [person.name, ...person.aliases].some((text) => text.localeCompare(name, "en", { sensitivity: "base" }) === 0);
  const people = items.filter((person) => person.id !== excludedPersonId);
  const exactMatches = people.filter(hasName);
  /** @type {PersonOption[]} */
  const options = [...new Set([...exactMatches, ...people])].map((person) => ({
    label: person.name,
    description: formatCount(person.stories, "story", "stories"),
    faceUrl: person.face_url ?? null,
    assignment: { person_id: person.id },
  }));
  if (canAddName && !items.some(hasName)) {
    return {
      options: [{ label: name, description: "Add this name", faceUrl: null, assignment: { name } }, ...options],
    };
  }
  if (!options.length) return { options, statusText: `Nobody ${excludedPersonId ? "else " : ""}goes by that name.` };
  const isAmbiguous = canAddName && exactMatches.length !== 1;
  return { options, isAmbiguous, statusText: isAmbiguous ? "Choose the person whom you mean." : "" };
}
