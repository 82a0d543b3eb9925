import assert from "node:assert/strict";
import test from "node:test";

import { buildPersonUpdate } from "../assets/editing/person-update.js";

const BASE = { name: "Ana Voss", aliases: ["A. Voss", "Voss"], external_ids: { wikidata: "Q1" } };

test("unchanged fields are omitted", () => {
  const current = { name: "Ana Orr", aliases: [], external_ids: {} };
  assert.deepEqual(buildPersonUpdate(BASE, BASE, current), {});
  assert.deepEqual(buildPersonUpdate(BASE, { ...BASE, name: "Anna Voss" }, current), { name: "Anna Voss" });
});

test("another editor's additions and removals are kept", () => {
  const edited = { ...BASE, aliases: ["Voss", "Anna"], external_ids: { wikidata: "Q2" } };
  const current = { ...BASE, aliases: ["A. Voss", "Annie"], external_ids: { wikidata: "Q3", cms: "7" } };
  const expected = { aliases: ["Annie", "Anna"], external_ids: { wikidata: "Q2", cms: "7" } };
  assert.deepEqual(buildPersonUpdate(BASE, edited, current), expected);
});

test("the previous name stays an alias when the aliases change too", () => {
  const edited = { ...BASE, name: "Ana Orr", aliases: [] };
  assert.deepEqual(buildPersonUpdate(BASE, edited, BASE), { name: "Ana Orr", aliases: ["Ana Voss"] });
});
