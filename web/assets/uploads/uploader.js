// The drop zone and the upload forms. There is one instance, so a chosen file and its caption survive navigation.

import { getStoryPath, hasScope } from "../api.js";
import { createForm } from "../dialog.js";
import { createButton, createField, h, setChildren, warnBeforeUnload } from "../dom.js";
import { CancelError, formatError } from "../errors.js";
import { formatCount } from "../format.js";
import { showNotice } from "../notices.js";
import { navigateTo } from "../router.js";
import { uploadBatch } from "./batch.js";
import { enqueueUpload } from "./queue.js";

const fileInput = h("input", { type: "file", accept: "image/*,.tif,.tiff", multiple: true, class: "visually-hidden" });
const dropZone = h(
  "label",
  { class: "drop-zone" },
  fileInput,
  h("strong", {}, "Drop a photo here"),
  h("span", {}, "or ", h("u", {}, "choose one"), ", or paste it"),
  h("small", {}, "JPEG, PNG, WebP or TIFF"),
);
export const uploader = h("section", { class: "uploader", "aria-label": "Add a story" }, dropZone);

/** The caption that is typed and not yet submitted. */
const getDraftCaption = () => uploader.querySelector("form:not([aria-busy])")?.querySelector("textarea")?.value ?? "";

warnBeforeUnload(() => getDraftCaption() !== "");
fileInput.addEventListener("change", () => setFiles([...(fileInput.files ?? [])]));
for (const type of ["dragover", "dragleave", "drop"]) {
  dropZone.addEventListener(type, () => dropZone.classList.toggle("drag-over", type === "dragover"));
}
// Files can be dropped or pasted in any view. Otherwise, a drop outside the drop zone would navigate to the file.
addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => handleFileTransfer(event, event.dataTransfer));
addEventListener("paste", (event) => {
  if (!event.clipboardData?.types.includes("text/plain")) handleFileTransfer(event, event.clipboardData);
});

/** @param {Event} event @param {DataTransfer | null} transfer */
async function handleFileTransfer(event, transfer) {
  const files = [...(transfer?.files ?? [])];
  if (!files.length) return;
  event.preventDefault();
  if (!hasScope("write")) return showNotice("This key can only read, so it cannot add a photo.", { kind: "error" });
  if (location.pathname !== "/") await navigateTo("/");
  setFiles(files);
}

/** Shows the upload form for `files`, or the drop zone if there are none. @param {File[]} files */
function setFiles(files) {
  fileInput.value = "";
  const renderForm = files.length > 1 ? renderBatchForm : renderSingleForm;
  setChildren(uploader, files.length ? [renderFilePreview(files[0]), renderForm(files)] : dropZone);
  (uploader.querySelector("textarea") ?? uploader.querySelector("button") ?? fileInput).focus();
}

/** Falls back to the file's name if the browser cannot decode it. @param {File} file */
function renderFilePreview(file) {
  const src = URL.createObjectURL(file);
  const image = h("img", { src, alt: file.name, onload: () => URL.revokeObjectURL(src) });
  image.addEventListener("error", () => image.replaceWith(file.name));
  return h("div", { class: "photo-container" }, image);
}

/** @param {File[]} files */
function renderSingleForm([file]) {
  const placeholder = "For example: Ana Voss, left, greets Bo Lind in Oslo.";
  const captionInput = h("textarea", { rows: 5, placeholder, "data-focus-key": "draft" }, getDraftCaption());
  const field = createField("Caption", captionInput, "Leave it empty to use the caption that is in the file.");
  const controller = new AbortController();
  const cancelButton = createButton("Cancel", () => {
    controller.abort();
    setFiles([]);
  });
  const form = createForm(field, [h("button", { class: "primary" }, "Link names to faces"), cancelButton], submitFile);

  // The form is disconnected if the editor has cancelled, opened another view or chosen another file.
  async function submitFile() {
    const { story, isDuplicate } = await enqueueUpload(file, captionInput.value, controller.signal).catch((error) => {
      if (error instanceof CancelError) showNotice(`Cancelled. ${file.name} was not added.`);
      else if (!form.isConnected) showNotice(`${file.name}: ${formatError(error)}`, { kind: "error" });
      throw error;
    });
    const isVisible = form.isConnected;
    if (uploader.contains(form)) setFiles([]);
    if (isVisible) await navigateTo(getStoryPath(story.id));
    if (isDuplicate) showNotice(`${file.name} is already here. Nothing has changed.`);
    else if (!isVisible) showNotice(`Added ${file.name}.`);
  }
  return form;
}

/** @param {File[]} files */
function renderBatchForm(files) {
  const summary = [
    h("strong", {}, formatCount(files.length, "photo")),
    h("p", {}, "Each is read with the caption in its file."),
  ];
  const buttons = [h("button", { class: "primary" }, "Add them all"), createButton("Cancel", () => setFiles([]))];
  return createForm(summary, buttons, () => {
    setFiles([]);
    return uploadBatch(files);
  });
}
