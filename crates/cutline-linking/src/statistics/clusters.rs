//! Face counts of clusters.

use cutline_core::ClusterId;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClusterSummary {
    pub id: ClusterId,
    pub face_count: usize,
    pub linked_face_count: usize,
}

impl ClusterSummary {
    /// Whether fewer than half of the faces are linked.
    pub fn is_unnamed(&self) -> bool {
        2 * self.linked_face_count < self.face_count
    }
}

/// Each of `faces` is the cluster of a face, and whether that face is linked.
pub fn summarize_clusters(faces: impl IntoIterator<Item = (ClusterId, bool)>) -> Vec<ClusterSummary> {
    let mut summaries = FxHashMap::default();
    for (id, is_linked) in faces {
        let summary = summaries.entry(id).or_insert(ClusterSummary { id, face_count: 0, linked_face_count: 0 });
        summary.face_count += 1;
        summary.linked_face_count += usize::from(is_linked);
    }
    summaries.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cluster_is_unnamed_if_fewer_than_half_of_its_faces_are_linked() {
        let is_unnamed = |faces: &[bool]| {
            summarize_clusters(faces.iter().map(|&is_linked| (ClusterId(1), is_linked)))[0].is_unnamed()
        };
        assert!(is_unnamed(&[true, false, false]));
        assert!(!is_unnamed(&[true, false]));
    }
}
