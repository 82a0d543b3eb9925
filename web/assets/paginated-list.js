// A list with cursor pagination and infinite scrolling.

import { buildUrl, getJson } from "./api.js";
import { createButton, h } from "./dom.js";
import { getOrCreateViewValue } from "./view-state.js";

const DEFAULT_PAGE_SIZE = 60;
/** The maximum `limit` of the API. */
const MAX_PAGE_SIZE = 200;
/** The distance from the viewport at which the end of the list loads the next page. */
const PREFETCH_MARGIN = "800px";

/**
 * Resolves when the first page is rendered or, if the view is being restored, as many items as the list had.
 * @template Item
 * @param {string} path
 * @param {object} options
 * @param {QueryParams} [options.query]
 * @param {string} options.className
 * @param {(item: Item) => Child} options.renderItem
 * @param {HTMLElement} [options.emptyState] The result if there are no items. The default is null.
 * @param {boolean} [options.autoLoad] If false, each further page requires a click, so content below stays reachable.
 */
export async function loadPaginatedList(path, { query, className, renderItem, emptyState, autoLoad = true }) {
  const list = h("ul", { class: className });
  const loadMoreButton = createButton("Show more", () => loadNextPage(), { class: "load-more" });
  const observer = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && loadMoreButton.click(), {
    rootMargin: PREFETCH_MARGIN,
  });
  /** @type {string | null} */
  let cursor = null;

  const state = getOrCreateViewValue(buildUrl(path, query ?? {}), { itemCount: 0 });

  async function loadNextPage(minItemCount = 0) {
    const limit = Math.min(MAX_PAGE_SIZE, Math.max(minItemCount, Number(query?.limit ?? DEFAULT_PAGE_SIZE)));
    /** @type {Page<Item>} */
    const page = await getJson(path, { ...query, limit, cursor });
    list.append(...page.items.map((item) => h("li", {}, renderItem(item))));
    state.itemCount = Math.max(state.itemCount, list.children.length);
    cursor = page.next;
    loadMoreButton.hidden = !cursor;
    // A new observation fires even if the button has stayed within the margin.
    observer.disconnect();
    if (cursor && autoLoad) observer.observe(loadMoreButton);
  }

  do await loadNextPage(state.itemCount - list.children.length);
  while (cursor && list.children.length < state.itemCount);
  return list.children.length ? h("div", {}, list, loadMoreButton) : (emptyState ?? null);
}
