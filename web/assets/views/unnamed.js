// The clusters of unnamed faces. Naming a cluster names all its faces.

import { getFaceUrl, hasScope } from "../api.js";
import { createButton, createEmptyState, createFaceCrop, createViewHeader, h } from "../dom.js";
import { runAction } from "../editing/actions.js";
import { sendDecision } from "../editing/decisions.js";
import { formatCount } from "../format.js";
import { loadPaginatedList } from "../paginated-list.js";
import { pickPerson } from "../person-picker.js";

const PAGE_SIZE = 24;

export async function renderUnnamedView() {
  const clusterList = await loadPaginatedList("/clusters", {
    query: { limit: PAGE_SIZE },
    className: "clusters",
    renderItem: renderCluster,
    emptyState: createEmptyState(
      "No stranger keeps turning up",
      "Each ",
      h("a", { href: "/status" }, "learning run"),
      " looks for faces that recur in stories which do not name them.",
    ),
  });
  const subtitle = "Faces that keep turning up without a name. Name one group, and all its faces follow.";
  return h("div", {}, createViewHeader("Unnamed", subtitle), clusterList);
}

/** @param {Cluster} cluster */
function renderCluster(cluster) {
  const samples = cluster.samples.map((face) =>
    h("a", { href: getFaceUrl(face.story_id, face.id) }, createFaceCrop(face.url, "A face without a name")),
  );
  const footer = h(
    "footer",
    {},
    h("strong", {}, formatCount(cluster.faces, "face")),
    hasScope("write") && createButton("Name…", () => nameCluster(cluster)),
  );
  return [h("div", { class: "face-strip" }, samples), footer];
}

/** @param {Cluster} cluster */
function nameCluster(cluster) {
  const crops = cluster.samples.map((face) => createFaceCrop(face.url));
  const preview = h("div", { class: "face-strip" }, crops);
  const title = `Who is in these ${formatCount(cluster.faces, "photo")}?`;
  const path = `/clusters/${cluster.id}/person`;
  return runAction(() => pickPerson(title, { preview }, (body) => sendDecision({ method: "PUT", path, body })));
}
