// The review queue. It shows one question at a time, and each answer has a keyboard shortcut.

import { getFaceUrl, getJson, getPersonPath, getPreviewUrl, getStoryPath, hasScope } from "../api.js";
import { createEmptyState, createFaceCrop, createViewHeader, h } from "../dom.js";
import { runAction } from "../editing/actions.js";
import { assignFace, promptFaceAssignment } from "../editing/decisions.js";
import { createSelectFilter, parseCommonFilters, renderFilters } from "../filters.js";
import { formatCount, formatEdit, formatLinkReason, formatPercent, formatSuggestionReason } from "../format.js";
import { showNotice } from "../notices.js";
import { enableFaceHighlighting, findFaceLink, renderPhoto } from "../photo.js";
import { createQuestionPanel, preloadImage, renderFaceStrip } from "../question-panel.js";
import { getOrCreateViewValue } from "../view-state.js";
import { fetchNextQuestion } from "./review-queue.js";

const MAX_REFERENCE_FACES = 6;
/** The shortcuts are the keys 1 to 9. */
const MAX_ALTERNATIVE_NAMES = 9;

/** @param {RouteContext} context */
export async function renderReviewView({ query, signal }) {
  const { personId, after, before } = parseCommonFilters(query);
  const source = query.get("source") || undefined;
  const filters = { person_id: personId, added_after: after, added_before: before, source };
  /** `skippedFaceIds` is oldest first. @type {{skippedFaceIds: number[], currentFaceId?: number}} */
  const progress = getOrCreateViewValue("review", { skippedFaceIds: [] });
  const { skippedFaceIds } = progress;
  const { element, showQuestion, createAnswerButton } = createQuestionPanel(signal);

  /**
   * Asks the service each time, because one answer can resolve other questions.
   * @param {number} [preferredFaceId] @returns {Promise<void>}
   */
  function showNextQuestion(preferredFaceId) {
    return showQuestion(async () => {
      const { question, upcoming, reserved_count } = await fetchNextQuestion(filters, skippedFaceIds, preferredFaceId);
      progress.currentFaceId = question?.face_id;
      if (upcoming.length) preloadPhoto(upcoming[0]);
      if (question) return renderQuestion(question, upcoming);
      const emptyState = renderEmptyQueue(skippedFaceIds.length, reserved_count, Object.values(filters).some(Boolean));
      return [emptyState, h("div", { class: "actions" }, renderBackButton())];
    });
  }

  function renderBackButton() {
    async function showSkippedQuestion() {
      const faceId = Number(skippedFaceIds.pop());
      await showNextQuestion(faceId);
      if (progress.currentFaceId !== faceId) await reportUnavailableQuestion(faceId);
    }
    return skippedFaceIds.length > 0 && createAnswerButton("B", "Back", showSkippedQuestion, "ghost");
  }

  /** @param {Question} question @param {Story} story @param {Face | undefined} face */
  function renderAnswers(question, story, face) {
    // The story was fetched after the question, so its own ETag may include another editor's answer.
    const version = { ...story, etag: question.story_etag };
    const showAgain = () => showNextQuestion(question.face_id);
    /** @param {() => Promise<Edit | undefined>} save */
    const saveAnswer = (save) =>
      runAction(save, { onSaved: () => showNextQuestion(), onUndone: showAgain, onStale: showAgain });
    /** @param {number | null} personId */
    const assignPerson = (personId) => saveAnswer(() => assignFace(version, question.face_id, { person_id: personId }));
    const alternatives = story.names
      .filter((mention) => mention.person_id && mention.person_id !== question.person_id)
      .slice(0, MAX_ALTERNATIVE_NAMES);
    return h(
      "div",
      { class: "answers" },
      createAnswerButton("Y", "Yes", () => assignPerson(question.person_id), "primary"),
      alternatives.map((mention, index) =>
        createAnswerButton(String(index + 1), `No, ${mention.text}`, () => assignPerson(mention.person_id ?? null)),
      ),
      createAnswerButton("N", alternatives.length ? "None of these" : "No", () => assignPerson(null)),
      face && createAnswerButton("E", "Somebody else…", () => saveAnswer(() => promptFaceAssignment(version, face))),
    );
  }

  /** @param {Question} question */
  function renderNavigation({ face_id, story_id }) {
    function skipQuestion() {
      skippedFaceIds.push(face_id);
      return showNextQuestion();
    }
    return h(
      "div",
      { class: "actions" },
      renderBackButton(),
      createAnswerButton("S", "Skip", skipQuestion, "ghost"),
      h("a", { class: "button ghost", href: getFaceUrl(story_id, face_id) }, "Open the story"),
    );
  }

  /** @param {Question} question @param {Question[]} upcoming */
  async function renderQuestion(question, upcoming) {
    /** @type {[Story, Page<PersonFace>, unknown]} */
    const [story, personFaces] = await Promise.all([
      getJson(getStoryPath(question.story_id)),
      getJson("/faces", { person_id: question.person_id, limit: MAX_REFERENCE_FACES + 1 }),
      preloadImage(question.url),
    ]);
    const face = story.faces.find(({ id }) => id === question.face_id);
    const link = face && findFaceLink(story, face);
    const reasonText = link ? formatLinkReason(link, story) : formatSuggestionReason(question.person_id, story);
    // An unsure face is not evidence for this one.
    const referenceFaces = personFaces.items.filter(({ id, state }) => id !== question.face_id && state !== "unsure");
    const sidebar = h(
      "div",
      { class: "question" },
      renderQuestionHeader(question, reasonText),
      h(
        "section",
        {},
        h("h3", {}, "Known faces of theirs"),
        renderFaceStrip(referenceFaces.slice(0, MAX_REFERENCE_FACES)),
      ),
      hasScope("write") && renderAnswers(question, story, face),
      renderNavigation(question),
      upcoming.length > 0 && h("section", { class: "up-next" }, h("h3", {}, "Up next"), renderFaceStrip(upcoming)),
    );
    return h("div", { class: "two-column" }, renderPhoto(story, { selectedFaceId: question.face_id }), sidebar);
  }

  const filterForm = await renderFilters(query, await renderSourceFilter(query));
  await showNextQuestion(progress.currentFaceId);
  const header = createViewHeader("Review", "Conflicts come first, then the answers that settle the most.");
  return h("div", {}, header, filterForm, enableFaceHighlighting(element));
}

/** @param {URLSearchParams} query */
async function renderSourceFilter(query) {
  /** @type {{items: string[]}} */
  const { items } = await getJson("/sources");
  const options = [...new Set([...items, ...query.getAll("source")])].map((source) => [source, source]);
  return options.length > 0 && createSelectFilter(query, "source", "Source", options);
}

/** Says what has become of a skipped question. @param {number} faceId */
async function reportUnavailableQuestion(faceId) {
  /** @type {Page<Edit>} */
  const { items } = await getJson("/edits", { face_id: faceId });
  const edit = items.find(({ status }) => status === "active");
  if (!edit) return showNotice("The question that you skipped is settled, or another editor has it now.");
  const link = edit.story_id && h("a", { href: getFaceUrl(edit.story_id, faceId) }, "Open the story");
  showNotice(`The question that you skipped was answered by ${edit.key}. ${formatEdit(edit)}.`, { action: link });
}

/** @param {Question} question */
async function preloadPhoto(question) {
  const story = await getJson(getStoryPath(question.story_id)).catch(() => null);
  if (story) await preloadImage(getPreviewUrl(story));
}

/** @param {Question} question @param {string} reasonText */
function renderQuestionHeader({ person_id, name, reason, confidence, url }, reasonText) {
  const title = h("h2", {}, "Is this ", h("a", { href: getPersonPath(person_id) }, name), "?");
  const className = reason === "conflict" ? "error" : "muted";
  const explanation = h("p", { class: className }, `${formatPercent(confidence)} likely. ${reasonText}`);
  return h("header", {}, createFaceCrop(url, "The face in question"), h("div", {}, title, explanation));
}

/** @param {number} skippedCount @param {number} reservedCount @param {boolean} isFiltered */
function renderEmptyQueue(skippedCount, reservedCount, isFiltered) {
  if (!skippedCount && !reservedCount) {
    const hint = isFiltered
      ? "No question fits this filter."
      : "Unsure links and suggestions come here as stories arrive.";
    return createEmptyState("Nothing to review", hint);
  }
  return createEmptyState(
    skippedCount ? "That was the last" : "Nothing for you at the moment",
    skippedCount > 0 && `You skipped ${formatCount(skippedCount, "question")}. `,
    reservedCount > 0 && `Other editors are working on ${formatCount(reservedCount, "story", "stories")}. `,
    h("a", { href: location.pathname + location.search }, "Start again"),
    ".",
  );
}
