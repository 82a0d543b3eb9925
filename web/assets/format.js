// Formats numbers and API values as text for editors.

/** A list of more names is truncated. */
const MAX_LISTED_NAMES = 4;
/** Compensates for floating-point error, as in 0.29 * 100 = 28.999…. */
const ROUNDING_EPSILON = 1e-4;

/** @param {number} value */
export const formatNumber = (value) => value.toLocaleString("en");

/** @param {number} count @param {string} singular */
export function formatCount(count, singular, plural = `${singular}s`) {
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}

/** Rounds down, to at most 99%: only an editor's confirmation is certain. @param {number} probability */
export const formatPercent = (probability) => `${Math.min(99, Math.floor(probability * 100 + ROUNDING_EPSILON))}%`;

/** @param {{state: Link["state"], confidence: number}} link */
export const formatConfidence = (link) => (link.state === "confirmed" ? "✓" : formatPercent(link.confidence));

/** @param {Link["state"] | "suggested"} state @param {number} confidence */
export function formatLinkState(state, confidence) {
  if (state === "confirmed") return "✓ Confirmed";
  return `${{ sure: "Sure", unsure: "Unsure", suggested: "Suggested" }[state]} · ${formatPercent(confidence)}`;
}

/** Returns the file name of a story, or else its id, unless that is a generated hash. @param {Story} story */
export const formatStoryName = ({ id, file_name }) => file_name ?? (/^[0-9a-f]{32}$/.test(id) ? "Untitled photo" : id);

/** Returns the file name in a `Content-Disposition` header, if it has one. @param {string} header */
export function parseFileName(header) {
  const encodedName = header.match(/filename\*=utf-8''([^;]+)/i)?.[1];
  return encodedName ? decodeURIComponent(encodedName) : header.match(/filename="([^"]+)"/)?.[1];
}

/** Splits two texts into their common start and end, and the words that differ. @param {string} before @param {string} after */
export function diffWords(before, after) {
  const [removed, added] = [before, after].map((text) => text.split(/(\s+)/));
  let [prefix, suffix] = ["", ""];
  while (removed.length && removed[0] === added[0]) {
    prefix += removed.shift();
    added.shift();
  }
  while (removed.length && removed.at(-1) === added.at(-1)) {
    suffix = removed.pop() + suffix;
    added.pop();
  }
  return { prefix, removed: removed.join(""), added: added.join(""), suffix };
}

/** Lists the names of `links`, with a question mark after each unsure one. @param {Link[]} links */
export function formatLinkedNames(links) {
  const names = links.map(({ name, state }) => (state === "unsure" ? `${name}?` : name));
  if (names.length > MAX_LISTED_NAMES) {
    const omittedNames = names.splice(MAX_LISTED_NAMES - 1);
    names.push(formatCount(omittedNames.length, "other"));
  }
  return new Intl.ListFormat("en-GB").format(names);
}

/** @param {number} value */
function formatOrdinal(value) {
  /** @type {Record<string, string>} */
  const suffixes = { one: "st", two: "nd", few: "rd", other: "th" };
  return value + suffixes[new Intl.PluralRules("en", { type: "ordinal" }).select(value)];
}

/** @param {string | null | undefined} position */
function formatPosition(position) {
  const [side, ordinal] = (position ?? "").split(":");
  if (side === "center") return "in the centre";
  if (ordinal) return `${formatOrdinal(Number(ordinal))} from the ${side === "right" ? "right" : "left"}`;
  return side === "left" || side === "right" ? `on the ${side}` : "here";
}

/** Explains the suggestion of the person with `personId`. @param {number} personId @param {Story} story */
export function formatSuggestionReason(personId, story) {
  if (story.links.some((link) => link.person_id === personId)) return "They appear more than once in this photo.";
  return story.names.some((mention) => mention.person_id === personId)
    ? "One of the story’s names fits this face, but it is unclear which."
    : "Looks like them, but the story does not name them.";
}

/** @param {Link} link @param {Story} story */
export function formatLinkReason(link, story) {
  const position = story.names.find((mention) => mention.id === link.name_id)?.position;
  const otherStories = link.like_stories
    ? formatCount(link.like_stories, "other story", "other stories")
    : "other stories";
  return {
    confirmed: "Confirmed by an editor, or by a tag in the file.",
    cue: `The caption puts them ${formatPosition(position)}.`,
    likeness: `Looks like their face in ${otherStories}.`,
    elimination: "The other names and faces are accounted for.",
    prior: "Judged from the wording and the composition alone.",
    conflict: "The caption’s cue and the known faces disagree.",
  }[link.reason];
}

/** @param {Edit} edit */
export function formatEdit(edit) {
  const name = edit.name ?? (edit.person_status === "erased" ? "an erased person" : "somebody who is no longer listed");
  const faces = edit.faces > 1 ? formatCount(edit.faces, "face") : "a face";
  return {
    confirm: `Confirmed ${faces} as ${name}`,
    reject: `Left ${faces} without a name`,
    exclude: `Marked ${faces} as not ${name}`,
    name_cluster: `Named ${faces} as ${name}`,
    from_file: `Took ${name} from a photo’s own tags`,
    caption: "Corrected a caption",
    update: `Changed the details of ${name}`,
    merge: `Merged ${edit.other_name ?? "a person"} into ${name}`,
    split: `Split off ${faces} as ${name}`,
    erase: `Erased ${edit.name ?? "a person"}`,
    lift: `Lifted the erasure of ${edit.name ?? "a person"}`,
  }[edit.kind];
}
