// What a view restores after a reload or the back button: scroll position, list lengths, selection and so on.

const MAX_HISTORY_ENTRIES = 100;

/** By the state of a history entry, which is a random number. @type {Map<number, Map<string, any>>} */
const viewStates = new Map();

/** Returns the state of the current history entry. */
export function getViewState() {
  const state = viewStates.get(history.state) ?? new Map();
  viewStates.set(history.state, state);
  for (const historyKey of [...viewStates.keys()].slice(0, -MAX_HISTORY_ENTRIES)) viewStates.delete(historyKey);
  return state;
}

/**
 * Returns the view state's value for `key`, which is `initialValue` at first. The caller mutates it in place.
 * @template Value
 * @param {string} key @param {Value} initialValue @returns {Value}
 */
export function getOrCreateViewValue(key, initialValue) {
  const state = getViewState();
  if (!state.has(key)) state.set(key, initialValue);
  return state.get(key);
}
