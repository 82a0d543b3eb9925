// The selection in a grid of faces, by mouse, touch or keyboard. It is part of the view state.

import { h } from "./dom.js";
import { showNotice } from "./notices.js";
import { renderFaceTile } from "./tiles.js";
import { getOrCreateViewValue } from "./view-state.js";

/** The ETags of this many stories fit in the 8 kB that proxies allow for a request header. */
const MAX_SELECTED_FACES = 200;

/** @param {() => void} onChange */
export function createFaceSelection(onChange) {
  const selectedIds = getOrCreateViewValue("selectedFaceIds", new Set());
  /** In display order. @type {{face: PersonFace, checkbox: HTMLInputElement}[]} */
  const items = [];
  /** Where a range starts: the last face that was toggled. @type {number | undefined} */
  let anchorIndex;

  const getSelectedFaces = () => items.map(({ face }) => face).filter((face) => selectedIds.has(face.id));

  /** Both indices are inclusive, in either order. @param {number} start @param {number} end @param {boolean} isSelected */
  function setRange(start, end, isSelected) {
    for (const { face, checkbox } of items.slice(Math.min(start, end), Math.max(start, end) + 1)) {
      if (!isSelected) selectedIds.delete(face.id);
      else if (getSelectedFaces().length < MAX_SELECTED_FACES) selectedIds.add(face.id);
      else if (!selectedIds.has(face.id)) showNotice(`You can correct up to ${MAX_SELECTED_FACES} faces at a time.`);
      checkbox.checked = selectedIds.has(face.id);
    }
    onChange();
  }

  /** A click on the image follows its link, unless a selection is in progress. @param {MouseEvent} event @param {number} index */
  function handleClick(event, index) {
    const { face, checkbox } = items[index];
    if (event.target !== checkbox) {
      if (event.ctrlKey || event.metaKey || !(event.shiftKey || getSelectedFaces().length)) return;
      event.preventDefault();
      checkbox.focus({ preventScroll: true });
    }
    setRange(event.shiftKey ? (anchorIndex ?? index) : index, index, !selectedIds.has(face.id));
    anchorIndex = index;
  }

  /** The arrow keys move the focus, and with Shift extend the selection. @param {KeyboardEvent} event @param {number} index */
  function handleKeyDown(event, index) {
    const grid = /** @type {Element} */ (items[index].checkbox.closest("ul"));
    const columnCount = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
    const offset = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columnCount, ArrowDown: columnCount }[event.key];
    if (!offset || event.altKey || event.metaKey || !items[index + offset]) return;
    event.preventDefault();
    items[index + offset].checkbox.focus();
    if (event.shiftKey) setRange(index, index + offset, true);
  }

  /** @param {PersonFace} face */
  function renderSelectableTile(face) {
    const index = items.length;
    const checkbox = h("input", {
      type: "checkbox",
      checked: selectedIds.has(face.id),
      "aria-label": `Select face ${index + 1}`,
      "data-focus-key": `select-${index}`,
    });
    items.push({ face, checkbox });
    /** @type {Props} */
    const props = {
      class: "selectable",
      onclick: (event) => handleClick(event, index),
      onkeydown: (event) => handleKeyDown(event, index),
    };
    return h("div", props, renderFaceTile(face), checkbox);
  }

  /** Applies to the faces that are loaded. @param {boolean} isSelected */
  function setAllSelected(isSelected) {
    selectedIds.clear();
    setRange(0, items.length - 1, isSelected);
  }

  return { getSelectedFaces, setAllSelected, renderSelectableTile };
}
