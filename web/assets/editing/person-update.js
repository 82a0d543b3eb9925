// Converts the fields of the person form to the body of a PATCH request.

/** @typedef {Pick<Person, "name" | "aliases" | "external_ids">} PersonDetails */

/** Returns the trimmed, non-empty lines of `text`. @param {string} text */
export function splitLines(text) {
  const lines = text.split("\n").map((line) => line.trim());
  return lines.filter(Boolean);
}

/** Parses lines of the form `source = id`. @param {string} text @returns {Record<string, string>} */
export function parseExternalIds(text) {
  const entries = splitLines(text).map((line) => {
    const match = line.match(/^(.+?)\s*=\s*(.+)$/);
    if (!match) throw new Error(`Write “${line}” as source = id`);
    return match.slice(1);
  });
  return Object.fromEntries(entries);
}

/** @param {Record<string, string>} externalIds */
export const formatExternalIds = (externalIds) => Object.entries(externalIds).map((entry) => entry.join(" = "));

/**
 * Applies the additions and removals between `base` and `edited` to `current`. Returns undefined if there are none.
 * @param {string[]} base @param {string[]} edited @param {string[]} current
 */
function mergeLists(base, edited, current) {
  const added = edited.filter((item) => !base.includes(item));
  const removed = base.filter((item) => !edited.includes(item));
  if (!added.length && !removed.length) return undefined;
  return [...new Set([...current.filter((item) => !removed.includes(item)), ...added])];
}

/**
 * A three-way merge. Returns only the fields that differ between `base` and `edited`, and keeps the aliases and external
 * ids that another editor has added to `current`.
 * @param {PersonDetails} base @param {PersonDetails} edited @param {PersonDetails} current
 * @returns {Partial<PersonDetails>}
 */
export function buildPersonUpdate(base, edited, current) {
  const isRenamed = edited.name !== base.name;
  // The previous name remains an alias, unless the request's `aliases` omit it.
  const aliases = mergeLists(base.aliases, edited.aliases, [...current.aliases, ...(isRenamed ? [current.name] : [])]);
  const [baseIds, editedIds, currentIds] = [base, edited, current].map((each) => formatExternalIds(each.external_ids));
  const externalIds = mergeLists(baseIds, editedIds, currentIds);
  return {
    ...(isRenamed && { name: edited.name }),
    ...(aliases && { aliases }),
    ...(externalIds && { external_ids: parseExternalIds(externalIds.join("\n")) }),
  };
}
