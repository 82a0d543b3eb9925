//! The M-step of Pham et al.: conditional probabilities between people and face clusters.

use cutline_core::{ClusterId, PersonId};
use rustc_hash::{FxHashMap, FxHashSet};

/// A link between a person and a face of a cluster, or the sum of several.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeightedLink {
    pub person: PersonId,
    pub cluster: ClusterId,
    /// The probability of the link.
    pub weight: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    pub person: PersonId,
    pub cluster: ClusterId,
    /// The total weight of the links between the person and the cluster. It is always positive.
    pub support: f32,
    pub p_face_given_name: f32,
    pub p_name_given_face: f32,
}

/// Equations 7 and 12: divides each pair's support by the total support of its person, and by that of its cluster.
pub fn estimate_pairs(links: impl IntoIterator<Item = WeightedLink>) -> Vec<Pair> {
    let mut supports: FxHashMap<(PersonId, ClusterId), f32> = FxHashMap::default();
    for link in links {
        *supports.entry((link.person, link.cluster)).or_default() += link.weight;
    }
    let (mut person_totals, mut cluster_totals) = (FxHashMap::default(), FxHashMap::default());
    for (&(person, cluster), &support) in &supports {
        *person_totals.entry(person).or_insert(0.0) += support;
        *cluster_totals.entry(cluster).or_insert(0.0) += support;
    }
    (supports.into_iter().filter(|&(_, support)| support > 0.0))
        .map(|((person, cluster), support)| Pair {
            person,
            cluster,
            support,
            p_face_given_name: support / person_totals[&person],
            p_name_given_face: support / cluster_totals[&cluster],
        })
        .collect()
}

/// Returns the pairs that replace `stored` after the links of `clusters` have changed. They equal those that
/// [`estimate_pairs`] returns for the same people from all links of the archive.
///
/// `links` must be all current links of the faces in `clusters`. `stored` must be all pairs of every person who has a
/// stored pair or a link in `clusters`.
pub fn update_pairs(stored: &[Pair], clusters: &[ClusterId], links: &[WeightedLink]) -> Vec<Pair> {
    let changed_clusters: FxHashSet<ClusterId> = clusters.iter().copied().collect();
    let retained: FxHashMap<_, _> = (stored.iter().filter(|pair| !changed_clusters.contains(&pair.cluster)))
        .map(|pair| ((pair.person, pair.cluster), pair))
        .collect();
    let retained_links =
        retained.values().map(|pair| WeightedLink { person: pair.person, cluster: pair.cluster, weight: pair.support });
    let mut pairs = estimate_pairs(retained_links.chain(links.iter().copied()));
    for pair in &mut pairs {
        // An unchanged cluster can have links to people outside `stored`, so its total here is incomplete.
        if let Some(stored_pair) = retained.get(&(pair.person, pair.cluster)) {
            pair.p_name_given_face = stored_pair.p_name_given_face;
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;

    fn make_link((person, cluster, weight): (i64, i64, f32)) -> WeightedLink {
        WeightedLink { person: PersonId(person), cluster: ClusterId(cluster), weight }
    }

    fn sort_pairs(pairs: impl IntoIterator<Item = Pair>) -> Vec<Pair> {
        pairs.into_iter().sorted_by_key(|pair| (pair.person, pair.cluster)).collect()
    }

    /// Weights are multiples of 1/4, so their sums are exact in any order.
    fn arbitrary_links() -> impl Strategy<Value = Vec<WeightedLink>> {
        let weight = (0..=4u8).prop_map(|quarters| f32::from(quarters) / 4.0);
        prop::collection::vec((0..6i64, 0..6i64, weight).prop_map(make_link), 0..20)
    }

    #[test]
    fn support_is_normalized_by_person_and_by_cluster() {
        let pairs = sort_pairs(estimate_pairs([(1, 1, 0.5), (1, 1, 0.25), (1, 2, 0.25), (2, 1, 0.75)].map(make_link)));
        let values = pairs.iter().map(|pair| (pair.support, pair.p_face_given_name, pair.p_name_given_face));
        assert_eq!(values.collect_vec(), [(0.75, 0.75, 0.5), (0.25, 0.25, 1.0), (0.75, 1.0, 0.5)]);
    }

    proptest! {
        #[test]
        fn incremental_update_equals_full_estimate(old_links in arbitrary_links(), mut new_links in arbitrary_links()) {
            let clusters = [ClusterId(0), ClusterId(1)];
            let is_changed = |link: &WeightedLink| clusters.contains(&link.cluster);
            new_links.retain(is_changed);
            let changed_links = old_links.iter().copied().filter(is_changed).chain(new_links.clone());
            let people = changed_links.map(|link| link.person).collect_vec();
            let (stored, unaffected): (Vec<_>, Vec<_>) =
                estimate_pairs(old_links.clone()).into_iter().partition(|pair| people.contains(&pair.person));

            let updated = update_pairs(&stored, &clusters, &new_links).into_iter().chain(unaffected);
            let expected = estimate_pairs(old_links.into_iter().filter(|link| !is_changed(link)).chain(new_links));
            prop_assert_eq!(sort_pairs(updated), sort_pairs(expected));
        }
    }
}
