// The progress and the results of uploading several photos. They are shown above every view, and survive a reload.

import { getStoryPath } from "../api.js";
import { createButton, getStaticElement, h, setChildren } from "../dom.js";
import { CancelError, formatError } from "../errors.js";
import { formatCount, formatNumber } from "../format.js";
import { reloadView } from "../router.js";
import { enqueueUpload } from "./queue.js";

const STORAGE_KEY = "uploads";
const STATUS_LABELS = {
  added: "added",
  duplicate: "already here",
  failed: "not added",
  cancelled: "cancelled",
  interrupted: "interrupted",
  pending: "to go",
};

/** @typedef {{name: string, status: keyof STATUS_LABELS, storyId?: string, error?: string}} UploadRecord */

/** @type {UploadRecord[]} */
let records = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]");
let controller = new AbortController();

const panel = getStaticElement("#uploads");
const summary = h("p", { role: "status" });
const progress = h("progress", { "aria-label": "Photos sent" });
const cancelButton = createButton("Stop", () => controller.abort());
const closeButton = createButton("Close", clearRecords, { class: "ghost" });
const [errorList, recordList] = [h("ul", { class: "error" }), h("ul")];
const details = h("details", {}, h("summary", {}, "Each photo"), recordList);

/** Shows the records from before a reload, which has ended any pending upload. */
export function restoreBatch() {
  for (const record of records) if (record.status === "pending") record.status = "interrupted";
  updatePanel();
}

/** Adds `files` to the batch. Each uses its embedded caption. @param {File[]} files */
export async function uploadBatch(files) {
  if (controller.signal.aborted) controller = new AbortController();
  const uploads = files.map(async (file) => {
    /** @type {UploadRecord} */
    const record = { name: file.name, status: "pending" };
    records.push(record);
    try {
      const { story, isDuplicate } = await enqueueUpload(file, "", controller.signal);
      Object.assign(record, { status: isDuplicate ? "duplicate" : "added", storyId: story.id });
    } catch (error) {
      Object.assign(
        record,
        error instanceof CancelError ? { status: "cancelled" } : { status: "failed", error: formatError(error) },
      );
    }
    updatePanel();
  });
  updatePanel();
  await Promise.all(uploads);
  if (location.pathname === "/") await reloadView();
}

function clearRecords() {
  records = [];
  updatePanel();
}

/** @param {UploadRecord} record */
function renderRecord({ name, status, storyId, error }) {
  const title = storyId ? h("a", { href: getStoryPath(storyId) }, name) : name;
  return h("li", {}, title, `: ${error ?? STATUS_LABELS[status]}`);
}

function updatePanel() {
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(records));
  /** @param {string} status */
  const countRecords = (status) => records.filter((record) => record.status === status).length;
  const counts = Object.entries(STATUS_LABELS)
    .filter(([status]) => countRecords(status))
    .map(([status, label]) => `${formatNumber(countRecords(status))} ${label}`);
  const hint = countRecords("interrupted") ? " Add the interrupted ones again: none is stored twice." : "";
  setChildren(summary, h("strong", {}, formatCount(records.length, "photo")), `: ${counts.join(", ")}.${hint}`);
  const pendingCount = countRecords("pending");
  Object.assign(progress, { max: records.length || 1, value: records.length - pendingCount, hidden: !pendingCount });
  cancelButton.hidden = !pendingCount;
  closeButton.hidden = pendingCount > 0;
  setChildren(errorList, records.filter((record) => record.error).map(renderRecord));
  setChildren(recordList, records.map(renderRecord));
  // The children are attached once, so that a button keeps its focus.
  if (!records.length) setChildren(panel);
  else if (panel.hidden)
    setChildren(panel, h("header", {}, summary, cancelButton, closeButton), progress, errorList, details);
  panel.hidden = !records.length;
}
