// Error types, and their wording for editors. The API's `detail` is for programmers: it names ids, routes and settings.

/** By the first segment of the request's path. @type {Record<string, string>} */
const NOT_FOUND_MESSAGES = {
  stories: "This story is not here. It may have been deleted",
  people: "This person is not here. They may have been erased, or no story names them any more",
  faces: "This face or person is not here any more. The story may have been deleted or replaced",
  decisions: "One of these faces, or the person, is not here any more",
  clusters: "These faces have been named or regrouped in the meantime",
  erasures: "This erasure has been lifted already",
};

/** @type {Record<number, string>} */
const STATUS_MESSAGES = {
  0: "Cutline does not answer. Check your connection, and try again",
  401: "You were signed out. Once you have signed in, try again",
  403: "Your key does not allow this",
  412: "Somebody has changed this in the meantime",
  413: "This is too large for Cutline. If it is a photo, save a smaller copy",
  429: "Your key has been used too often in the last minute. Wait a moment, and try again",
  503: "Cutline is busy or partly unavailable. Try again in a moment",
};

/** @type {[RegExp, string][]} */
const DETAIL_MESSAGES = [
  [/undone already/, "This has been undone already"],
  [/undo that one first/, "This person has been changed again since. Undo the later change first, in the log"],
  [/whom no story mentions/, "This cannot be undone, because no story names that person any more"],
  [/refer to one person/, "These two have been merged already"],
  [/is not linked to this person/, "One of these faces is no longer this person’s"],
  [/has been erased/, "Somebody of this name has been erased. An administrator can lift the erasure"],
  [/can be retried/, "This story is being analysed again already"],
  [/^`caption` is blank/, "The caption cannot be empty"],
  [/wikidata/i, "A Wikidata id is a Q and a number, such as Q42. You can also paste the address of its page"],
  [/^the file is empty/, "The file is empty"],
  [/^this build does not read/, "Cutline cannot read this kind of file. Save the photo as a JPEG"],
];

/** Matches an identifier, a route, a flag or a numeric id. */
const TECHNICAL_TEXT_PATTERN = /[`_]|\/(v1|docs)|--\w|\b(id|edit|face|person) [\d"]/;

/** The editor closed a dialog without choosing. It is never reported. */
export class CancelError extends Error {}

export class ApiError extends Error {
  /**
   * @param {number} status The HTTP status, or 0 for a network error.
   * @param {string} path The request's path, without `/v1`.
   * @param {{detail?: string, code?: string, person_id?: number}} problem
   */
  constructor(status, path, problem = {}) {
    super(formatProblem(status, path, problem.detail ?? ""));
    this.status = status;
    this.code = problem.code;
    this.personId = problem.person_id;
  }
}

/** @param {number} status @param {string} path @param {string} detail */
function formatProblem(status, path, detail) {
  if (status === 401 && path === "/session") return "This key is not known";
  if (status === 404) return NOT_FOUND_MESSAGES[path.split(/[/?]/)[1]] ?? "This is not here any more";
  if (STATUS_MESSAGES[status]) return STATUS_MESSAGES[status];
  return status >= 500 ? "Something went wrong in Cutline. Try again, or tell whoever runs it" : formatDetail(detail);
}

/** Rewords a known `detail`. Of any other, keeps the clauses that have no technical text. @param {string} detail */
export function formatDetail(detail, fallback = "Cutline cannot accept this") {
  const knownMessage = DETAIL_MESSAGES.find(([pattern]) => pattern.test(detail))?.[1];
  const clauses = detail.replace(/,? or raise .*/, "").split("; ");
  const technicalIndex = clauses.findIndex((clause) => TECHNICAL_TEXT_PATTERN.test(clause));
  const text = knownMessage ?? (technicalIndex < 0 ? clauses : clauses.slice(0, technicalIndex)).join("; ");
  return text ? text.charAt(0).toUpperCase() + text.slice(1) : fallback;
}

/** @param {Story} story */
export const formatStoryError = (story) => `${formatDetail(story.error ?? "", "It could not be analysed")}.`;

/** @param {unknown} error */
export const formatError = (error) => `${error instanceof Error ? error.message : error}.`;

/** Returns whether `error` is a response with one of `statuses`. @param {unknown} error @param {number[]} statuses */
export const hasStatus = (error, ...statuses) => error instanceof ApiError && statuses.includes(error.status);
