// The archive's counts, failed stories and learning runs. The view polls while it is visible.

import { getJson, getStoryPath, hasScope, sendMutation } from "../api.js";
import { createButton, createEmptyState, createTimeElement, createViewHeader, h, setChildren, svg } from "../dom.js";
import { retryStory } from "../editing/stories.js";
import { formatError, formatStoryError } from "../errors.js";
import { formatCount, formatNumber, formatStoryName } from "../format.js";
import { loadPaginatedList } from "../paginated-list.js";

const POLL_INTERVAL_MS = 3000;
const MAX_LISTED_RUNS = 10;
const FAILED_STORY_PAGE_SIZE = 5;
const CHART_VIEW_BOX = "0 0 360 108";
/** In the units of `CHART_VIEW_BOX`. The margins hold the labels. */
const PLOT_AREA = { left: 62, right: 350, top: 10, bottom: 84 };

/** @param {RouteContext} context */
export async function renderStatusView({ signal }) {
  const errorMessage = h("p", { class: "error", role: "alert" });
  const [statsSection, failuresSection, runsSection] = [h("div"), h("div"), h("div")];
  /** The JSON of the data that each section shows. @type {Map<HTMLElement, string>} */
  const renderedData = new Map();

  /**
   * Renders `section` only if `data` has changed, which preserves its focus and text selection.
   * @param {HTMLElement} section @param {unknown} data @param {() => Child | Promise<Child>} renderContent
   */
  async function updateSection(section, data, renderContent) {
    const json = JSON.stringify(data);
    if (renderedData.get(section) !== json) setChildren(section, await renderContent());
    renderedData.set(section, json);
  }

  async function updateView() {
    /** @type {[ArchiveStatus, Page<LearningRun>]} */
    const [status, runs] = await Promise.all([
      getJson("/status"),
      getJson("/learning-runs", { limit: MAX_LISTED_RUNS }),
    ]);
    await updateSection(statsSection, status, () => renderStats(status));
    await updateSection(failuresSection, status.stories_failed, renderFailedStories);
    await updateSection(runsSection, runs, () => renderRunList(runs.items));
    errorMessage.textContent = "";
  }

  async function pollStatus() {
    if (signal.aborted) return;
    if (!document.hidden) await updateView().catch((error) => (errorMessage.textContent = formatError(error)));
    setTimeout(pollStatus, POLL_INTERVAL_MS);
  }

  async function startLearningRun() {
    await sendMutation("POST", "/learning-runs", {}, { headers: { prefer: "respond-async" } });
    await updateView();
  }

  await updateView();
  setTimeout(pollStatus, POLL_INTERVAL_MS);
  const header = createViewHeader(
    "Status",
    null,
    h("a", { class: "button ghost", href: "/docs/", target: "_blank" }, "API docs"),
    hasScope("write") && createButton("Learn now", startLearningRun, { class: "primary" }),
  );
  return h("div", {}, header, errorMessage, statsSection, failuresSection, h("h2", {}, "Learning runs"), runsSection);
}

/** @param {ArchiveStatus} status */
function renderStats(status) {
  /** @param {number} count */
  const formatEstimate = (count) => (count >= status.estimated_from ? "≈" : "") + formatNumber(count);
  /** @param {string} label @param {string} value */
  const renderStat = (label, value, isError = false) =>
    h("div", {}, h("dt", {}, label), h("dd", { class: isError && "error" }, value));
  return h(
    "dl",
    { class: "stats" },
    renderStat("Stories", formatEstimate(status.stories)),
    renderStat("People", formatEstimate(status.people)),
    renderStat("Waiting", formatNumber(status.stories_waiting)),
    renderStat("Failed", formatNumber(status.stories_failed), status.stories_failed > 0),
    renderStat("Changes to learn from", formatEstimate(status.unlearned_changes)),
  );
}

async function renderFailedStories() {
  const list = await loadPaginatedList("/stories", {
    query: { status: "failed", limit: FAILED_STORY_PAGE_SIZE },
    className: "rows",
    renderItem: renderFailedStory,
    autoLoad: false,
  });
  return list && [h("h2", {}, "Failed stories"), list];
}

/** @param {Story} story */
function renderFailedStory(story) {
  const link = h("a", { href: getStoryPath(story.id) }, formatStoryName(story));
  const retryButton = hasScope("write") && createButton("Try again", () => retryStory(story));
  return h("div", { class: "row" }, h("div", {}, link, h("small", {}, formatStoryError(story))), retryButton);
}

/** @param {LearningRun[]} runs */
function renderRunList(runs) {
  if (runs.length) return h("ul", { class: "runs" }, runs.map(renderRun));
  const description = "A run goes over the whole archive, and improves every story’s links by all the others.";
  return createEmptyState("No run yet", description);
}

/** @param {LearningRun} run */
function renderRun({ id, status, settings, periodic, report, error, created_at }) {
  const settingsText = ` · ${settings.method ?? "default"} method · ${periodic ? "periodic" : "on request"}`;
  const details = h(
    "div",
    {},
    h("h3", {}, `Run ${id}`, h("span", { class: `pill ${status}` }, status)),
    h("p", { class: "muted" }, createTimeElement(created_at), settingsText),
    report && h("p", {}, formatReport(report)),
    error && h("p", { class: "error" }, error),
  );
  const chart = report && report.log_likelihood.length > 0 && renderLikelihoodChart(report.log_likelihood);
  return h("li", {}, details, chart);
}

/** @param {NonNullable<LearningRun["report"]>} report */
function formatReport(report) {
  const counts = [
    formatCount(report.stories, "story", "stories"),
    formatCount(report.people, "person", "people"),
    formatCount(report.links, "link"),
  ];
  const changedStories = formatCount(report.stories_rewritten, "story", "stories");
  return `${counts.join(", ")} in ${report.seconds.toFixed(1)} s. It changed ${changedStories}.`;
}

/** @param {number[]} values The log-likelihood after each iteration. */
function renderLikelihoodChart(values) {
  const { left, right, top, bottom } = PLOT_AREA;
  const [minValue, maxValue] = [Math.min(...values), Math.max(...values)];
  // `|| 0` replaces the NaN that a single value or a constant series gives.
  const points = values.map((value, index) => ({
    x: left + (right - left) * (index / (values.length - 1) || 0),
    y: top + (bottom - top) * ((maxValue - value) / (maxValue - minValue) || 0),
  }));
  /** @param {number} value */
  const formatValue = (value) => value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 1000 ? 1 : 0 });
  /** @param {number} x @param {number} y @param {string} text */
  const renderLabel = (x, y, text) => svg("text", { x, y, "text-anchor": "end" }, text);
  const title = `Log-likelihood over ${formatCount(values.length, "iteration")}`;
  const description = `${title}: ${values.map(formatValue).join("; ")}`;
  return svg(
    "svg",
    { class: "curve", viewBox: CHART_VIEW_BOX, role: "img", "aria-label": description },
    svg("path", { d: `M${left} ${top}H${right}M${left} ${bottom}H${right}` }),
    svg("polyline", { points: points.map(({ x, y }) => `${x},${y}`).join(" ") }),
    points.map(({ x, y }, index) =>
      svg("circle", { cx: x, cy: y, r: 3 }, svg("title", {}, formatValue(values[index]))),
    ),
    renderLabel(left - 8, top + 4, formatValue(maxValue)),
    maxValue > minValue && renderLabel(left - 8, bottom + 4, formatValue(minValue)),
    renderLabel(right, bottom + 20, title),
  );
}
