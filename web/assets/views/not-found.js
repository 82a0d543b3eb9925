// The view for an address that names nothing.

import { createEmptyState, createViewHeader, h } from "../dom.js";

export function renderNotFoundView() {
  const links = ["See the ", h("a", { href: "/" }, "stories"), " or the ", h("a", { href: "/people" }, "people"), "."];
  const message = createEmptyState("There is nothing at this address", "It may be mistyped or incomplete. ", links);
  return h("div", {}, createViewHeader("Page not found", null), message);
}
