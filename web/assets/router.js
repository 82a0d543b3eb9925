// A router on the History API. Every navigation renders fresh data, and restores the scroll position of its entry.

import { closeUnmodifiedDialogs } from "./dialog.js";
import { createErrorState, createViewHeader, getStaticElement, h } from "./dom.js";
import { getViewState } from "./view-state.js";

const mainElement = getStaticElement("main");

/** The state of the view on screen. @type {Map<string, any> | undefined} */
let displayedState;
/** @type {(url: URL) => Route} */
let resolveRoute;
let navigationController = new AbortController();

/** Renders the current URL. `routeResolver` is called on each navigation. @param {typeof resolveRoute} routeResolver */
export function startRouter(routeResolver) {
  resolveRoute = routeResolver;
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => renderRoute());
  addEventListener("click", handleLinkClick);
  return renderRoute({ focus: false });
}

/** @param {string} url */
export function navigateTo(url, { replace = false, focus = true } = {}) {
  const isCurrentUrl = url === location.pathname + location.search;
  history[replace || isCurrentUrl ? "replaceState" : "pushState"](Math.random(), "", url);
  return renderRoute({ focus });
}

/** Renders the current view again. Preserves dialogs, the view state and, by `data-focus-key`, the focus. */
export const reloadView = () => renderRoute({ focus: mainElement.contains(document.activeElement) });

/** @param {MouseEvent} event */
function handleLinkClick(event) {
  const link = event.target instanceof Element && event.target.closest("a");
  const hasModifierKey = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!link || link.target || link.origin !== location.origin || hasModifierKey || event.defaultPrevented) return;
  event.preventDefault();
  if (link.hash) getStaticElement(link.hash).focus();
  else navigateTo(link.pathname + link.search);
}

async function renderRoute({ focus = true } = {}) {
  navigationController.abort();
  navigationController = new AbortController();
  const { signal } = navigationController;
  if (!history.state) history.replaceState(Math.random(), "");
  const state = getViewState();
  const isReload = state === displayedState;
  if (!isReload) closeUnmodifiedDialogs();

  // Read before rendering, which can move the focused element into the new view.
  const focusKey = document.activeElement?.closest("[data-focus-key]")?.getAttribute("data-focus-key");
  mainElement.ariaBusy = "true";
  const node = await renderView(signal).catch(renderErrorView);
  if (signal.aborted) return;

  displayedState?.set("scrollTop", scrollY);
  displayedState = state;
  mainElement.replaceChildren(node);
  mainElement.ariaBusy = null;
  const title = mainElement.querySelector("h1")?.textContent;
  document.title = title && title !== "Cutline" ? `${title} · Cutline` : "Cutline";
  scrollTo(0, state.get("scrollTop") ?? 0);
  const previous = isReload ? mainElement.querySelector(`[data-focus-key="${focusKey}"]`) : null;
  const focusTarget = previous?.querySelector("button") ?? previous ?? mainElement.querySelector("[autofocus]");
  if (focusTarget instanceof HTMLElement) focusTarget.focus({ preventScroll: true });
  else if (focus) mainElement.focus({ preventScroll: true });
}

/** @param {AbortSignal} signal */
async function renderView(signal) {
  const url = new URL(location.href);
  return resolveRoute(url).render({ id: decodePathParameter(url), query: url.searchParams, signal });
}

/** Returns the second path segment, undecoded if it is malformed. @param {URL} url */
function decodePathParameter(url) {
  const segment = url.pathname.split("/")[2] ?? "";
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** @param {unknown} error */
function renderErrorView(error) {
  return h("div", {}, createViewHeader("This cannot be shown", null), createErrorState(error, reloadView));
}
