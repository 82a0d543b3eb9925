// The home view: the photo uploader and the newest stories.

import { hasScope } from "../api.js";
import { createEmptyState, createViewHeader, h } from "../dom.js";
import { loadPaginatedList } from "../paginated-list.js";
import { renderStoryTile } from "../tiles.js";
import { uploader } from "../uploads/uploader.js";

const PAGE_SIZE = 24;

export async function renderStoriesView() {
  const hint = ["Drop a photo above, or import a whole directory with ", h("code", {}, "cutline import DIR"), "."];
  const storyList = await loadPaginatedList("/stories", {
    query: { limit: PAGE_SIZE },
    className: "stories",
    renderItem: renderStoryTile,
    emptyState: createEmptyState("No stories yet", hasScope("write") && hint),
  });
  const subtitle = "A story is a photo with its caption. Cutline learns who is who from them.";
  const header = createViewHeader("Stories", subtitle);
  return h("div", {}, header, hasScope("write") && uploader, h("h2", {}, "Newest"), storyList);
}
