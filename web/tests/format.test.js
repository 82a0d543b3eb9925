import assert from "node:assert/strict";
import test from "node:test";

import {
  diffWords,
  formatConfidence,
  formatEdit,
  formatLinkReason,
  formatLinkedNames,
  formatStoryName,
  formatSuggestionReason,
  parseFileName,
} from "../assets/format.js";

const LINKS = ["Ana", "Bo", "Jo", "Mia", "Ivo"].map((name) => ({ name, state: name === "Bo" ? "unsure" : "sure" }));

test("formatConfidence rounds down and stays below 100%", () => {
  const actual = [0.29, 0.8999, 0.9, 0.9999, 1].map((confidence) => formatConfidence({ state: "unsure", confidence }));
  assert.deepEqual(actual, ["29%", "89%", "90%", "99%", "99%"]);
});

test("formatConfidence returns a check mark for a confirmed link", () => {
  assert.equal(formatConfidence({ state: "confirmed", confidence: 1 }), "✓");
});

test("formatSuggestionReason says whether the story names the person", () => {
  const story = { names: [{ person_id: 1 }, { person_id: 2 }], links: [{ person_id: 1 }] };
  assert.match(formatSuggestionReason(1, story), /more than once/);
  assert.match(formatSuggestionReason(2, story), /unclear which/);
  assert.match(formatSuggestionReason(3, story), /does not name them/);
});

test("formatLinkReason describes the position of a cue", () => {
  const formatCue = (position) => formatLinkReason({ reason: "cue", name_id: 1 }, { names: [{ id: 1, position }] });
  assert.equal(formatCue("left"), "The caption puts them on the left.");
  assert.equal(formatCue("center"), "The caption puts them in the centre.");
  assert.equal(formatCue("right:2"), "The caption puts them 2nd from the right.");
  assert.equal(formatCue("order:1"), "The caption puts them 1st from the left.");
  assert.equal(formatCue("order:13"), "The caption puts them 13th from the left.");
});

test("formatLinkedNames marks unsure names", () => {
  assert.equal(formatLinkedNames(LINKS.slice(0, 2)), "Ana and Bo?");
});

test("formatLinkedNames truncates a list of more than four names", () => {
  assert.equal(formatLinkedNames(LINKS.slice(0, 4)), "Ana, Bo?, Jo and Mia");
  assert.equal(formatLinkedNames(LINKS), "Ana, Bo?, Jo and 2 others");
});

test("formatEdit calls a person erased only if they are", () => {
  const edit = { kind: "split", name: null, faces: 2 };
  assert.equal(formatEdit({ ...edit, person_status: "erased" }), "Split off 2 faces as an erased person");
  assert.doesNotMatch(formatEdit({ ...edit, person_status: "deleted" }), /erased/);
});

test("formatStoryName prefers the file name, and never returns a hash", () => {
  const id = "0123456789abcdef".repeat(2);
  const stories = [{ id, file_name: "oslo.jpg" }, { id }, { id: "wire-1042" }];
  assert.deepEqual(stories.map(formatStoryName), ["oslo.jpg", "Untitled photo", "wire-1042"]);
});

test("parseFileName prefers the UTF-8 form", () => {
  assert.equal(parseFileName(`inline; filename="K_hler.jpg"; filename*=UTF-8''K%C3%B6hler.jpg`), "Köhler.jpg");
  assert.equal(parseFileName('inline; filename="a b.jpg"'), "a b.jpg");
  assert.equal(parseFileName(""), undefined);
});

test("diffWords isolates the changed words", () => {
  const expected = { prefix: "Hitter ", removed: "Robnson Cnao", added: "Robinson Cano", suffix: " bats." };
  assert.deepEqual(diffWords("Hitter Robnson Cnao bats.", "Hitter Robinson Cano bats."), expected);
  assert.deepEqual(diffWords("a a", "a a a"), { prefix: "a a", removed: "", added: " a", suffix: "" });
});
