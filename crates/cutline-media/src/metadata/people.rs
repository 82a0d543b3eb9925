//! Extracts the pictured people and their regions from XMP.

use std::{cell::LazyCell, collections::HashMap};

use cutline_core::Rect;
use itertools::Itertools;

use crate::{
    decode::read_geometry,
    format::Format,
    xmp::{
        name_list::split_name_list,
        provenance::{compute_image_checksum, compute_name_checksum},
        region_entries::{RegionEntry, read_person_names, read_region_entries},
        regions::{MAX_COMPARED_REGIONS, RegionSource, ResolvedRegion, collect_listed_checksums, resolve_regions},
        schema::VENDOR_PEOPLE_LISTS,
        value::XmpValue,
    },
};

/// A person's location, as marked by other software or confirmed by an editor.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedRegion {
    pub name: String,
    /// In upright coordinates. It is not empty and lies within the image.
    pub rect: Rect,
    /// Cutline wrote the region for exactly this image data, so it cannot be stale.
    pub is_verified: bool,
}

pub struct People {
    /// The names that other software listed, followed by the names of regions without a valid box.
    pub names: Vec<String>,
    pub regions: Vec<NamedRegion>,
    pub stale_names: Vec<String>,
    pub predicted_names: Vec<String>,
}

pub fn read_people(xmp_roots: &[XmpValue], format: Format, file: &[u8]) -> People {
    let entries = xmp_roots.iter().copied().flat_map(read_region_entries).collect_vec();
    let mut names = read_listed_names(xmp_roots, &entries);
    let geometry = if entries.is_empty() { None } else { read_geometry(format, file).ok() };
    let image_checksum = LazyCell::new(|| compute_image_checksum(file));

    let (mut regions, mut stale_names, mut predicted_names) = (Vec::new(), Vec::new(), Vec::new());
    for ResolvedRegion { entry, source, rect } in resolve_regions(entries, geometry) {
        let RegionEntry { name, provenance, boundary, .. } = entry;
        match rect {
            _ if source == RegionSource::CutlinePrediction => predicted_names.push(name),
            Some(rect) => {
                let is_verified = source == RegionSource::CutlineConfirmation
                    && provenance.and_then(|provenance| provenance.image_checksum) == Some(*image_checksum);
                regions.push(NamedRegion { name, rect, is_verified });
            }
            None => {
                stale_names.extend(boundary.map(|_| name.clone()));
                names.push(name);
            }
        }
    }
    let [names, stale_names, predicted_names] =
        [names, stale_names, predicted_names].map(|names| names.into_iter().unique().collect());
    People { names, regions: remove_duplicates(regions), stale_names, predicted_names }
}

/// Omits the names that Cutline has listed for its regions among `entries`.
fn read_listed_names(xmp_roots: &[XmpValue], entries: &[RegionEntry]) -> Vec<String> {
    let listed_by_cutline = collect_listed_checksums(entries);
    let values = xmp_roots.iter().flat_map(|&root| {
        let vendor_items = VENDOR_PEOPLE_LISTS.into_iter().flat_map(move |name| root.get_field_items(name));
        read_person_names(root).chain(vendor_items.filter_map(XmpValue::get_text))
    });
    // Also after splitting, since a program may have joined Cutline's names into one value.
    let is_external = |name: &String| !listed_by_cutline.contains(&compute_name_checksum(name));
    values.filter(is_external).flat_map(|value| split_name_list(&value)).filter(is_external).collect()
}

/// Programs write a face in several schemas, so intersecting boxes with one name are duplicates. A verified one is kept.
fn remove_duplicates(mut regions: Vec<NamedRegion>) -> Vec<NamedRegion> {
    regions.sort_by_key(|region| !region.is_verified);
    let mut rects_by_name = HashMap::<_, Vec<Rect>>::new();
    regions.retain(|NamedRegion { name, rect, .. }| {
        let rects = rects_by_name.entry(name.clone()).or_default();
        let is_new = !rects.iter().take(MAX_COMPARED_REGIONS).any(|other| other.intersection_area(rect) > 0.0);
        rects.extend(is_new.then_some(*rect));
        is_new
    });
    regions
}
