//! Interprets named regions: their boxes, and which of them Cutline wrote.

use std::collections::HashSet;

use cutline_core::Rect;
use itertools::Itertools;

use super::{
    provenance::{Provenance, compute_name_checksum},
    region_entries::RegionEntry,
};
use crate::geometry::ImageGeometry;

/// From this intersection over union, a box counts as a copy of another rather than as drawn independently.
const MIN_COPY_IOU: f32 = 0.9;
/// A region is compared with at most this many regions of the same name, which keeps the time linear. Real files have
/// one or two.
pub const MAX_COMPARED_REGIONS: usize = 64;

/// Who wrote a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionSource {
    /// Other software.
    External,
    CutlinePrediction,
    CutlineConfirmation,
}

/// An entry, interpreted together with the image's geometry and the other entries.
pub struct ResolvedRegion<'a> {
    pub entry: RegionEntry<'a>,
    pub source: RegionSource,
    /// In upright coordinates. `None` if the boundary is invalid or stale.
    pub rect: Option<Rect>,
}

/// Returns the checksums of the names that Cutline added to `PersonInImage`. `entries` must come from all packets,
/// since a name and its region may be in different ones.
pub fn collect_listed_checksums(entries: &[RegionEntry]) -> HashSet<u32> {
    let provenances = entries.iter().filter_map(|entry| entry.provenance);
    provenances.filter(|provenance| provenance.is_listed).map(|provenance| provenance.name_checksum).collect()
}

/// Determines the source and bounding box of each entry. Without `geometry`, no entry gets a box.
pub fn resolve_regions(entries: Vec<RegionEntry<'_>>, geometry: Option<ImageGeometry>) -> Vec<ResolvedRegion<'_>> {
    let mut regions = entries.into_iter().map(|entry| resolve_entry(entry, geometry)).collect_vec();
    let predicted_rects = regions
        .iter()
        .filter(|region| region.source == RegionSource::CutlinePrediction)
        .filter_map(|region| Some((compute_name_checksum(&region.entry.name), region.rect?)))
        .into_group_map();
    // Only MWG records the image size, but a crop also makes Cutline's IPTC regions stale.
    let is_cropped = regions.iter().any(|region| region.source != RegionSource::External && region.rect.is_none());
    for ResolvedRegion { entry, source, rect } in &mut regions {
        // A program that knows one schema may rewrite its regions without the provenance. The copy in the other schema
        // still identifies them.
        let is_copy_of_prediction = |rect: Rect| {
            let candidates = predicted_rects.get(&compute_name_checksum(&entry.name)).into_iter().flatten();
            candidates.take(MAX_COMPARED_REGIONS).any(|predicted| predicted.iou(&rect) >= MIN_COPY_IOU)
        };
        if *source == RegionSource::External && rect.is_some_and(is_copy_of_prediction) {
            *source = RegionSource::CutlinePrediction;
        }
        if is_cropped && *source != RegionSource::External {
            *rect = None;
        }
    }
    regions
}

fn resolve_entry(entry: RegionEntry<'_>, geometry: Option<ImageGeometry>) -> ResolvedRegion<'_> {
    let provenance = entry.provenance.filter(|written| written.name_checksum == compute_name_checksum(&entry.name));
    let source = match provenance {
        Some(Provenance { is_confirmed: true, .. }) => RegionSource::CutlineConfirmation,
        Some(_) => RegionSource::CutlinePrediction,
        None => RegionSource::External,
    };
    let rect = entry.boundary.zip(geometry).and_then(|(boundary, geometry)| boundary.to_upright_rect(geometry));
    ResolvedRegion { entry, source, rect }
}
