//! Removes Cutline's previous tags, and the tags of other software that decisions overrule. All others are kept.

use std::collections::HashSet;

use itertools::Itertools;
use roxmltree::{Document, Node};

use super::{
    edit::{TextEdit, remove_nodes},
    error::Result,
    overruled::{collect_overruled_names, is_region_overruled},
    packet::{Packet, parse_documents},
    people_lists::{collect_name_checksums, remove_names},
    tags::PhotoTags,
};
use crate::{
    geometry::ImageGeometry,
    xmp::{
        provenance::compute_name_checksum,
        region_entries::{RegionSchema, read_region_entries},
        regions::{RegionSource, ResolvedRegion, collect_listed_checksums, resolve_regions},
        schema::{
            ACDSEE_REGION_LIST, ACDSEE_REGIONS, ExpandedName, IPTC_REGIONS, MICROSOFT_REGION_LIST, MICROSOFT_REGIONS,
            MWG_REGION_LIST, MWG_REGIONS, PERSON_IN_IMAGE,
        },
        value::XmpValue,
    },
};

/// Each property with a list of regions in a field, and that field. Cutline writes only MWG's, but other programs copy
/// its regions into the others.
const REGION_STRUCTURES: [(ExpandedName, ExpandedName); 3] =
    [(MWG_REGIONS, MWG_REGION_LIST), (MICROSOFT_REGIONS, MICROSOFT_REGION_LIST), (ACDSEE_REGIONS, ACDSEE_REGION_LIST)];

pub fn remove_outdated_tags(packets: &mut [Packet], tags: &PhotoTags, geometry: ImageGeometry) -> Result<()> {
    let documents = parse_documents(packets)?;
    let entries = documents.iter().map(XmpValue::find_root).flat_map(read_region_entries).collect_vec();
    let cutline_names = collect_listed_checksums(&entries);
    let regions = resolve_regions(entries, Some(geometry));
    let external_names = &collect_name_checksums(&documents) - &cutline_names;
    let overruled_names = collect_overruled_names(&regions, &external_names, tags);

    let is_outdated = |region: &&ResolvedRegion| {
        // An entry without a boundary only lists its name. IPTC's may list several, and is edited as a list.
        let is_name_only = region.entry.boundary.is_none() && region.entry.schema != RegionSchema::Iptc;
        region.source != RegionSource::External
            || is_region_overruled(region, tags)
            || is_name_only && overruled_names.contains(&compute_name_checksum(&region.entry.name))
    };
    let outdated = regions.iter().filter(is_outdated).filter_map(|region| region.entry.item.as_element()).collect();
    let edits: Vec<_> =
        documents.iter().map(|document| remove_items(document, &outdated, &cutline_names)).try_collect()?;
    for (packet, edits) in packets.iter_mut().zip(edits) {
        packet.apply_edits(edits);
        if !overruled_names.is_empty() {
            remove_names(packet, &overruled_names)?;
        }
    }
    Ok(())
}

/// Removes the elements in `regions`, and the items of `PersonInImage` with one of `name_checksums`.
fn remove_items<'a>(
    document: &'a Document,
    regions: &HashSet<Node<'a, 'a>>,
    name_checksums: &HashSet<u32>,
) -> Result<Vec<TextEdit>> {
    let is_removed_region = |item: &XmpValue<'a>| item.as_element().is_some_and(|node| regions.contains(&node));
    let is_removed_name =
        |item: &XmpValue| item.get_text().is_some_and(|name| name_checksums.contains(&compute_name_checksum(&name)));
    let root = XmpValue::find_root(document);
    let people = root.get_field_items(PERSON_IN_IMAGE).filter(is_removed_name);
    let iptc_regions = root.get_field_items(IPTC_REGIONS).filter(is_removed_region);
    let properties = REGION_STRUCTURES
        .into_iter()
        .flat_map(|(name, list_name)| root.get_fields(name).map(move |property| (property, list_name)));
    let other_regions = properties.flat_map(|(property, list_name)| {
        let (removed, kept): (Vec<_>, Vec<_>) = property.get_field_items(list_name).partition(is_removed_region);
        // `AppliedToDimensions` is removed together with the last region.
        if kept.is_empty() && !removed.is_empty() { vec![property] } else { removed }
    });
    let elements = people.chain(iptc_regions).chain(other_regions).filter_map(XmpValue::as_element);
    remove_nodes(document, elements.map(|element| element.range().start))
}
