import assert from "node:assert/strict";
import test from "node:test";

import { ApiError } from "../assets/errors.js";

const getMessage = (status, detail, path = "/faces/7/person") => new ApiError(status, path, { detail }).message;

test("messages contain no id, route, setting or flag", () => {
  const problems = [
    [404, "there is no face with the id 7; its story may have been deleted or replaced"],
    [409, "edit 12 has changed the same person since; undo that one first"],
    [409, "edit 12 cannot be repeated"],
    [415, "this build does not read HEIC; build Cutline with `--features heif`"],
    [422, "`face_ids` is empty; list the faces"],
    [422, "names cannot be written into this file; GET /v1/stories/7/sidecar gives them"],
    [503, "no worker has finished the story; check that a process with the role `worker` is running"],
  ];
  for (const [status, detail] of problems) assert.match(getMessage(status, detail), /^[A-Z][^\d`_/]+$/);
});

test("the plain clauses of an unknown detail are kept", () => {
  const detail = "a name has 600 characters and the limit is 512; shorten it, or raise max_id_chars";
  assert.equal(getMessage(422, detail), "A name has 600 characters and the limit is 512; shorten it");
});
