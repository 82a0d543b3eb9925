// The entry point: the route table, the header and the global event listeners.

import { apiEvents, buildUrl, hasScope, openSession, sendMutation, session } from "./api.js";
import { setDialogsSuspended } from "./dialog.js";
import { getStaticElement } from "./dom.js";
import { ApiError, CancelError, formatError, hasStatus } from "./errors.js";
import { clearNotice, showNotice } from "./notices.js";
import { navigateTo, reloadView, startRouter } from "./router.js";
import { handleShortcut, isShortcutEvent } from "./shortcuts.js";
import { restoreBatch } from "./uploads/batch.js";
import { renderDuplicatesView } from "./views/duplicates.js";
import { renderLogView } from "./views/log.js";
import { renderNotFoundView } from "./views/not-found.js";
import { renderPeopleView } from "./views/people.js";
import { renderPersonView } from "./views/person.js";
import { renderReviewView } from "./views/review.js";
import { renderSignInView } from "./views/sign-in.js";
import { renderStatusView } from "./views/status.js";
import { renderStoriesView } from "./views/stories.js";
import { renderStoryView } from "./views/story.js";
import { renderUnnamedView } from "./views/unnamed.js";

/** src/http/web_interface.rs must list the same paths. @type {Record<string, Route>} */
const ROUTES = {
  "/": { render: renderStoriesView, navHref: "/" },
  "/stories/{id}": { render: renderStoryView, navHref: "/" },
  "/people": { render: renderPeopleView, navHref: "/people" },
  "/people/{id}": { render: renderPersonView, navHref: "/people" },
  "/duplicates": { render: renderDuplicatesView, navHref: "/people" },
  "/review": { render: renderReviewView, navHref: "/review" },
  "/unnamed": { render: renderUnnamedView, navHref: "/unnamed" },
  "/log": { render: renderLogView, navHref: "/log" },
  "/status": { render: renderStatusView, navHref: "/status" },
};
const SEARCH_DEBOUNCE_MS = 250;

const searchInput = /** @type {HTMLInputElement} */ (getStaticElement("#search"));
// Only status 401 shows the sign-in form. The view reports any other error when its own requests fail.
let isSignedIn = await openSession().then(
  () => true,
  (error) => !hasStatus(error, 401),
);
let searchTimer = 0;

/** @param {boolean} value */
function setSignedIn(value) {
  if (value === isSignedIn) return;
  isSignedIn = value;
  clearNotice();
  setDialogsSuspended(!isSignedIn);
  return reloadView();
}

/** Returns the route for `url`, and updates the header to match it. @param {URL} url @returns {Route} */
function activateRoute(url) {
  clearTimeout(searchTimer);
  getStaticElement(".app-header").hidden = !isSignedIn;
  getStaticElement("#read-only").hidden = !isSignedIn || hasScope("write");
  if (!isSignedIn) return { render: () => renderSignInView(() => setSignedIn(true)) };

  getStaticElement("#sign-out").title = session ? `The key “${session.key_name}”, with the scope ${session.scope}` : "";
  const route = ROUTES[url.pathname.replace(/^(\/\w+)\/[^/]+$/, "$1/{id}")] ?? { render: renderNotFoundView };
  for (const link of document.querySelectorAll(".app-header nav a")) {
    link.ariaCurrent = link.getAttribute("href") === route.navHref ? "page" : null;
  }
  const searchText = url.searchParams.get("q") ?? "";
  if (searchText !== searchInput.value.trim()) searchInput.value = searchText;
  return route;
}

function submitSearch() {
  // Consecutive searches share one history entry.
  const replace = new URLSearchParams(location.search).has("q");
  navigateTo(buildUrl("/people", { q: searchInput.value.trim() }), { replace, focus: false });
}

searchInput.addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(submitSearch, SEARCH_DEBOUNCE_MS);
});
searchInput.form?.addEventListener("submit", (event) => {
  event.preventDefault();
  submitSearch();
});
getStaticElement("#sign-out").addEventListener("click", async () => {
  await sendMutation("DELETE", "/session").catch((error) => {
    if (!hasStatus(error, 401)) throw error;
  });
  setSignedIn(false);
});
addEventListener("keydown", handleShortcut);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || !isShortcutEvent(event)) return;
  event.preventDefault();
  searchInput.focus();
  searchInput.select();
});
apiEvents.addEventListener("signed-out", () => setSignedIn(false));
// This reports the errors of all click handlers, so they need no error handling of their own.
addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (!(reason instanceof CancelError)) showNotice(formatError(reason), { kind: "error" });
  // Only a bug belongs in the console.
  if (reason instanceof CancelError || reason instanceof ApiError) event.preventDefault();
});

restoreBatch();
startRouter(activateRoute);
