//! The agreement of a clustering with labelled identities.

use std::hash::Hash;

use itertools::Itertools;
use serde::Serialize;

use super::accuracy::to_percent;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ClusterScores {
    /// The mutual information, divided by the geometric mean of the two entropies.
    pub nmi: f64,
    /// The F1 of B-cubed precision and recall.
    pub bcubed: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ClusterKey<C> {
    Cluster(C),
    /// The index of an item without a cluster.
    Singleton(usize),
}

/// The numbers of items that share an item's cluster, its identity, and both.
struct GroupSizes {
    cluster: f64,
    identity: f64,
    both: f64,
}

/// Each of `items` is a cluster, if any, and an identity. Returns `None` if there are no items.
pub fn score_clusters<'a, C: Copy + Eq + Hash>(
    items: impl Iterator<Item = (Option<C>, &'a str)>,
) -> Option<ClusterScores> {
    let items = (items.enumerate())
        .map(|(index, (cluster, identity))| {
            (cluster.map_or(ClusterKey::Singleton(index), ClusterKey::Cluster), identity)
        })
        .collect_vec();
    if items.is_empty() {
        return None;
    }
    let cluster_sizes = items.iter().counts_by(|(cluster, _)| cluster);
    let identity_sizes = items.iter().counts_by(|(_, identity)| identity);
    let joint_sizes = items.iter().counts();
    let sizes = (items.iter())
        .map(|item| GroupSizes {
            cluster: cluster_sizes[&item.0] as f64,
            identity: identity_sizes[&item.1] as f64,
            both: joint_sizes[item] as f64,
        })
        .collect_vec();

    let total = items.len() as f64;
    let compute_mean = |term: &dyn Fn(&GroupSizes) -> f64| sizes.iter().map(term).sum::<f64>() / total;
    let mutual_information = compute_mean(&|size| (size.both * total / size.cluster / size.identity).ln());
    let cluster_entropy = compute_mean(&|size| (total / size.cluster).ln());
    let identity_entropy = compute_mean(&|size| (total / size.identity).ln());
    let precision = compute_mean(&|size| size.both / size.cluster);
    let recall = compute_mean(&|size| size.both / size.identity);
    Some(ClusterScores {
        nmi: to_percent(mutual_information, (cluster_entropy * identity_entropy).sqrt()),
        bcubed: to_percent(2.0 * precision * recall, precision + recall),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_match_worked_example() {
        // Precision is (2/3 + 2/3 + 1/3 + 1) / 4 and recall is (1 + 1 + 1/2 + 1/2) / 4.
        // The mutual information is 0.2158 nats, and the entropies are 0.5623 and ln 2.
        let items = [(Some(1), "Ana"), (Some(1), "Ana"), (Some(1), "Bo"), (None, "Bo")];
        assert_eq!(score_clusters(items.into_iter()), Some(ClusterScores { nmi: 34.56, bcubed: 70.59 }));
    }
}
