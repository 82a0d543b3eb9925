// The sign-in form.

import { openSession } from "../api.js";
import { createForm } from "../dialog.js";
import { createField, h } from "../dom.js";

/** @param {() => unknown} onSignedIn */
export function renderSignInView(onSignedIn) {
  const keyInput = h("input", { type: "password", autocomplete: "current-password", required: true, autofocus: true });
  const hint = [
    "Whoever runs Cutline can give you one. The first key is usually the file ",
    h("code", {}, "api-key"),
    " in its data directory.",
  ];
  return h(
    "div",
    { class: "sign-in" },
    h("img", { src: "/assets/icon.svg", alt: "" }),
    h("h1", {}, "Cutline"),
    h("p", { class: "muted" }, "Who is who in your photos, learned from their captions."),
    createForm(createField("Key", keyInput, hint), h("button", { class: "primary" }, "Sign in"), async () => {
      await openSession(keyInput.value);
      await onSignedIn();
    }),
  );
}
