// The pairs of people who are probably one person. One key merges or dismisses the pair that is shown.

import { getJson, getPersonPath, hasScope } from "../api.js";
import { createButton, createEmptyState, createFaceCrop, createViewHeader, h } from "../dom.js";
import { runAction, sendEdit } from "../editing/actions.js";
import { mergePerson } from "../editing/people.js";
import { formatCount } from "../format.js";
import { createQuestionPanel, preloadImage, renderFaceStrip } from "../question-panel.js";
import { renderPersonTile } from "../tiles.js";
import { getOrCreateViewValue } from "../view-state.js";

const MAX_FACES_PER_PERSON = 8;
const MAX_UPCOMING_PAIRS = 20;
const REASON_LABELS = {
  surname: "One name is the other’s surname.",
  spelling: "The names are spelt almost alike.",
  face: "The same face appears under both names.",
};

/** The key does not depend on which person is suggested as the survivor. @param {Duplicate} pair */
const getPairKey = ({ person, into }) => [person.id, into.id].sort().join("/");

/** @param {RouteContext} context */
export async function renderDuplicatesView({ signal }) {
  /** `skippedKeys` is oldest first. @type {{skippedKeys: string[], currentKey?: string}} */
  const progress = getOrCreateViewValue("duplicates", { skippedKeys: [] });
  const { skippedKeys } = progress;
  const { element, showQuestion, createAnswerButton } = createQuestionPanel(signal);

  /**
   * Asks the service each time, because a merge can resolve other pairs.
   * @param {string} [preferredKey] @returns {Promise<void>}
   */
  function showNextPair(preferredKey) {
    return showQuestion(async () => {
      const pairs = await fetchPairs(skippedKeys);
      const pair = pairs.find((pair) => getPairKey(pair) === preferredKey) ?? pairs[0];
      progress.currentKey = pair && getPairKey(pair);
      if (!pair) return [renderEmptyList(skippedKeys.length), h("div", { class: "actions" }, renderBackButton())];
      const upcoming = pairs.filter((other) => other !== pair).slice(0, MAX_UPCOMING_PAIRS);
      const columns = await Promise.all([pair.into, pair.person].map(renderPersonColumn));
      return [
        h(
          "div",
          { class: "question" },
          h("div", {}, h("h2", {}, "Are these one person?"), h("p", { class: "muted" }, REASON_LABELS[pair.reason])),
          h("div", { class: "pair" }, columns),
          h("div", { class: "actions" }, hasScope("write") && renderAnswers(pair), renderNavigation(pair)),
        ),
        upcoming.length > 0 && [h("h2", {}, "Up next"), h("ul", {}, upcoming.map(renderUpcomingPair))],
      ];
    });
  }

  /** @param {Duplicate} pair */
  function renderAnswers(pair) {
    const { person, into } = pair;
    const showAgain = () => showNextPair(getPairKey(pair));
    /** @param {() => Promise<Edit | Change | undefined>} save */
    const saveAnswer = (save) =>
      runAction(save, { onSaved: () => showNextPair(), onUndone: showAgain, onStale: showAgain });
    return [
      createAnswerButton(
        "Y",
        `Yes, merge as ${into.name}`,
        () => saveAnswer(() => mergePerson(person, into)),
        "primary",
      ),
      person.name !== into.name &&
        createAnswerButton("O", `Yes, as ${person.name}`, () => saveAnswer(() => mergePerson(into, person))),
      createAnswerButton("N", "No, two people", () => saveAnswer(() => dismissPair(pair))),
    ];
  }

  function renderBackButton() {
    return skippedKeys.length > 0 && createAnswerButton("B", "Back", () => showNextPair(skippedKeys.pop()), "ghost");
  }

  /** @param {Duplicate} pair */
  function renderNavigation(pair) {
    function skipPair() {
      skippedKeys.push(getPairKey(pair));
      return showNextPair();
    }
    return [renderBackButton(), createAnswerButton("S", "Skip", skipPair, "ghost")];
  }

  /** @param {Duplicate} pair */
  function renderUpcomingPair(pair) {
    const { person, into, reason } = pair;
    async function showPair() {
      await showNextPair(getPairKey(pair));
      scrollTo(0, 0);
    }
    const faces = h("span", { class: "edit-faces" }, createFaceCrop(into.face_url), createFaceCrop(person.face_url));
    const details = h("div", {}, `${into.name} and ${person.name}`, h("small", {}, REASON_LABELS[reason]));
    return h("li", { class: "row" }, faces, details, createButton("Compare", showPair));
  }

  await showNextPair(progress.currentKey);
  return h("div", {}, createViewHeader("Likely duplicates", "People who may be listed twice."), element);
}

/** Fetches enough pairs to fill the view. @param {string[]} skippedKeys */
async function fetchPairs(skippedKeys) {
  /** @type {Duplicate[]} */
  const pairs = [];
  /** @type {Page<Duplicate>} */
  let page = { items: [], next: null };
  do {
    page = await getJson("/duplicates", { cursor: page.next });
    pairs.push(...page.items.filter((pair) => !skippedKeys.includes(getPairKey(pair))));
  } while (page.next && pairs.length <= MAX_UPCOMING_PAIRS);
  return pairs;
}

/** @param {Duplicate} pair @returns {Promise<Change>} */
async function dismissPair({ person, into }) {
  const path = `/duplicates/${person.id}/${into.id}/dismissal`;
  await sendEdit({ method: "PUT", path });
  return { description: `Kept ${into.name} and ${person.name} apart`, undoRequest: { method: "DELETE", path } };
}

/** Shows a caption too, which is the only evidence for a person without a face. @param {Person} person */
async function renderPersonColumn(person) {
  /** @type {[Page<PersonFace>, Page<Story>]} */
  const [faces, stories] = await Promise.all([
    getJson("/faces", { person_id: person.id, limit: MAX_FACES_PER_PERSON }),
    getJson(`${getPersonPath(person.id)}/stories`, { limit: 1 }),
  ]);
  await Promise.all(faces.items.map((face) => preloadImage(face.url)));
  const caption = h("small", { dir: "auto" }, stories.items[0]?.caption);
  return h("section", {}, renderPersonTile(person), renderFaceStrip(faces.items), caption);
}

/** @param {number} skippedCount */
function renderEmptyList(skippedCount) {
  if (!skippedCount) return createEmptyState("No likely duplicates", "People with similar names or faces come here.");
  const restartLink = h("a", { href: "/duplicates" }, "Start again");
  return createEmptyState("That was the last", `You skipped ${formatCount(skippedCount, "pair")}. `, restartLink, ".");
}
