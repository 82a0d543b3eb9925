//! Determines which of a file's own regions and names the decisions about its faces overrule.

use std::collections::HashSet;

use cutline_core::Rect;
use itertools::Itertools;

use super::tags::{DetectedFace, PhotoTags};
use crate::xmp::{
    provenance::compute_name_checksum,
    regions::{RegionSource, ResolvedRegion},
};

/// The intersection over union from which a region that covers several faces marks one of them.
const MIN_MARKING_IOU: f32 = 0.4;

/// Returns whether `region` marks a decided face, and has another name than that face's tag.
pub fn is_region_overruled(region: &ResolvedRegion, tags: &PhotoTags) -> bool {
    let face = region.rect.and_then(|rect| find_marked_face(&rect, &tags.faces));
    face.filter(|face| face.is_decided).is_some_and(|face| {
        let tag = tags.face_tags.iter().find(|tag| tag.rect == face.rect);
        tag.is_none_or(|tag| compute_name_checksum(&tag.name) != compute_name_checksum(&region.entry.name))
    })
}

/// Returns the checksums of the names to remove from the file's lists of people. `listed_checksums` are those of the
/// names that other software has listed.
pub fn collect_overruled_names(
    regions: &[ResolvedRegion],
    listed_checksums: &HashSet<u32>,
    tags: &PhotoTags,
) -> HashSet<u32> {
    let (mut overruled, mut located) = (HashSet::new(), HashSet::new());
    for region in regions.iter().filter(|region| region.source != RegionSource::CutlinePrediction) {
        if is_region_overruled(region, tags) {
            overruled.insert(compute_name_checksum(&region.entry.name));
        } else if region.entry.boundary.is_some() {
            located.insert(compute_name_checksum(&region.entry.name));
        }
    }
    let tagged: HashSet<_> = tags.face_tags.iter().map(|tag| compute_name_checksum(&tag.name)).collect();
    // A listed person without a region may be seen from behind. Such names count as wrong only if every face is
    // confirmed, and each of the names can have stood for a face whose real name the file lacks.
    let is_confirmed = |face: &DetectedFace| tags.face_tags.iter().any(|tag| tag.is_confirmed && tag.rect == face.rect);
    let retained = &located | &tagged;
    let unexplained = &(listed_checksums | &overruled) - &retained;
    let added_count = (&(&tagged - listed_checksums) - &located).len();
    if !tags.faces.is_empty() && tags.faces.iter().all(is_confirmed) && unexplained.len() <= added_count {
        unexplained
    } else {
        &overruled - &retained
    }
}

/// A region may be tighter than the detector's box, or enclose a whole person.
fn find_marked_face<'a>(region: &Rect, faces: &'a [DetectedFace]) -> Option<&'a DetectedFace> {
    let contains_center = |outer: &Rect, inner: &Rect| {
        let (x, y) = inner.center();
        (outer.x..=outer.x + outer.w).contains(&x) && (outer.y..=outer.y + outer.h).contains(&y)
    };
    let covered =
        faces.iter().filter(|face| contains_center(region, &face.rect) || contains_center(&face.rect, region));
    covered.exactly_one().map(Some).unwrap_or_else(|covered| {
        let fitting = covered.filter(|face| region.iou(&face.rect) >= MIN_MARKING_IOU);
        fitting.max_by(|a, b| region.iou(&a.rect).total_cmp(&region.iou(&b.rect)))
    })
}
