// Fetches the next question of the review queue.

import { createRandomId, getJson, hasScope, sendMutation } from "../api.js";

const MAX_UPCOMING_QUESTIONS = 6;
const STORAGE_KEY = "reviewSession";

/** @typedef {{question?: Question | null, upcoming: Question[], reserved_count: number}} NextQuestion */

/** Identifies this tab's reservation, also after a reload. */
const session = sessionStorage.getItem(STORAGE_KEY) ?? createRandomId();
sessionStorage.setItem(STORAGE_KEY, session);

/**
 * Reserves the question, so that other editors get different ones. A read-only key reserves nothing.
 * @param {QueryParams} filters @param {number[]} skippedFaceIds @param {number} [preferredFaceId]
 * @returns {Promise<NextQuestion>}
 */
export async function fetchNextQuestion(filters, skippedFaceIds, preferredFaceId) {
  if (hasScope("write")) {
    return sendMutation("POST", "/review/next", {
      session,
      face_id: preferredFaceId,
      skip: skippedFaceIds,
      ...filters,
    });
  }
  /** @type {Question[]} */
  const questions = [];
  /** @type {Page<Question>} */
  let page = { items: [], next: null };
  do {
    page = await getJson("/review", { ...filters, cursor: page.next });
    questions.push(...page.items.filter(({ face_id }) => !skippedFaceIds.includes(face_id)));
  } while (page.next && questions.length <= MAX_UPCOMING_QUESTIONS);
  const question = questions.find(({ face_id }) => face_id === preferredFaceId) ?? questions[0];
  const upcoming = questions.filter((other) => other !== question).slice(0, MAX_UPCOMING_QUESTIONS);
  return { question, upcoming, reserved_count: 0 };
}
