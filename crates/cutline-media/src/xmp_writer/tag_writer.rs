//! Writes face tags and a caption into XMP packets.

use std::collections::HashSet;

use itertools::Itertools;
use roxmltree::Document;

use super::{
    edit::{append_child, remove_nodes},
    error::{Result, XmpWriteError},
    markup::{ArrayItem, format_description, format_iptc_array, format_mwg_regions},
    packet::{Packet, parse_documents},
    property::find_property,
    removal::remove_outdated_tags,
    tags::{FaceTag, PhotoTags},
};
use crate::{
    geometry::ImageGeometry,
    xmp::{
        boundary::{read_applied_dimensions, resolve_applied_dimensions},
        name_list::split_name_list,
        provenance::{Provenance, compute_name_checksum},
        region_entries::{RegionSchema, read_region_entries},
        regions::{ResolvedRegion, resolve_regions},
        schema::{
            DESCRIPTION, ExpandedName, IPTC_REGIONS, MWG_REGION_LIST, MWG_REGIONS, PERSON_IN_IMAGE, TIFF_DESCRIPTION,
        },
        value::XmpValue,
    },
};

/// Writes the tags of one photo.
pub struct TagWriter {
    tags: PhotoTags,
    /// Clamped to the image, and sorted from left to right.
    face_tags: Vec<FaceTag>,
    pub geometry: ImageGeometry,
    image_checksum: u32,
}

/// The items to append to each of the three properties.
#[derive(Default)]
struct NewItems {
    people: Vec<ArrayItem>,
    iptc_regions: Vec<ArrayItem>,
    mwg_regions: Vec<ArrayItem>,
}

impl TagWriter {
    pub fn new(tags: &PhotoTags, geometry: ImageGeometry, image_checksum: u32) -> Self {
        let clamped =
            tags.face_tags.iter().filter_map(|tag| Some(FaceTag { rect: tag.rect.clamp_to_image()?, ..tag.clone() }));
        let face_tags = clamped.sorted_by(|a, b| a.rect.x.total_cmp(&b.rect.x)).collect();
        Self { tags: tags.clone(), face_tags, geometry, image_checksum }
    }

    /// A property that no packet has is added to the first packet, which is created if `packets` is empty.
    pub fn write_tags(&self, packets: &mut Vec<Packet>) -> Result<()> {
        if packets.is_empty() {
            packets.push(Packet::new());
        }
        if let Some(caption) = &self.tags.caption {
            replace_description(packets, caption)?;
        }
        remove_outdated_tags(packets, &self.tags, self.geometry)?;
        let NewItems { people, iptc_regions, mwg_regions } = self.build_new_items(&parse_documents(packets)?);
        self.append_items(packets, PERSON_IN_IMAGE, people)?;
        self.append_items(packets, IPTC_REGIONS, iptc_regions)?;
        self.append_items(packets, MWG_REGIONS, mwg_regions)
    }

    /// Omits the names and regions that other software has already written to `documents`.
    fn build_new_items(&self, documents: &[Document]) -> NewItems {
        let roots = documents.iter().map(XmpValue::find_root);
        let external_checksums: HashSet<_> = roots
            .clone()
            .flat_map(|root| root.get_field_items(PERSON_IN_IMAGE))
            .filter_map(XmpValue::get_text)
            .flat_map(|value| split_name_list(&value).into_iter().chain([value]))
            .map(|name| compute_name_checksum(&name))
            .collect();
        let external_regions = resolve_regions(roots.flat_map(read_region_entries).collect(), Some(self.geometry));

        let mut items = NewItems::default();
        let names = self.face_tags.iter().map(|tag| &tag.name);
        let new_names = names.filter(|name| !external_checksums.contains(&compute_name_checksum(name)));
        items.people.extend(new_names.unique().map(|name| ArrayItem::from_name(name)));
        for (region_number, FaceTag { name, rect, is_confirmed }) in (1..).zip(&self.face_tags) {
            let name_checksum = compute_name_checksum(name);
            let is_same_face = |region: &&ResolvedRegion| {
                region.rect.is_some_and(|external| external.intersection_area(rect) > 0.0)
                    && compute_name_checksum(&region.entry.name) == name_checksum
            };
            // If an external region marks this face, a prediction is written in neither schema. The external region
            // could otherwise be mistaken for a copy of the prediction.
            let should_write = |schema| {
                !external_regions
                    .iter()
                    .filter(is_same_face)
                    .any(|region| region.entry.schema == schema || !is_confirmed)
            };
            let is_listed = !external_checksums.contains(&name_checksum);
            let image_checksum = is_confirmed.then_some(self.image_checksum);
            let provenance = Provenance { is_confirmed: *is_confirmed, is_listed, name_checksum, image_checksum };
            let region_id = provenance.format_id(region_number);
            let stored_rect = self.geometry.to_stored_rect(*rect);
            if should_write(RegionSchema::Iptc) {
                items.iptc_regions.push(ArrayItem::from_iptc_region(name, stored_rect, &region_id));
            }
            if should_write(RegionSchema::Mwg) {
                items.mwg_regions.push(ArrayItem::from_mwg_region(name, stored_rect, &region_id));
            }
        }
        items
    }

    /// Appends `items` to the array of the property `name`, which is created if necessary.
    fn append_items(&self, packets: &mut [Packet], name: ExpandedName, mut items: Vec<ArrayItem>) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        for packet in packets.iter_mut() {
            let document = packet.parse_document()?;
            let Some(property) = find_property(&document, name) else { continue };
            let value =
                if name == MWG_REGIONS { property.value.get_field(MWG_REGION_LIST) } else { Some(property.value) };
            if let Some(array) =
                value.and_then(XmpValue::find_array).filter(|array| array.first_element_child().is_some())
            {
                // All MWG regions share `AppliedToDimensions`. If that is stale, nothing is appended, since correcting
                // it would make the stale regions look valid.
                let is_stale = name == MWG_REGIONS
                    && resolve_applied_dimensions(read_applied_dimensions(property.value), self.geometry).is_none();
                if !is_stale {
                    let edit = append_child(array, &items.iter().map(|item| item.format_element(Some(array))).join(""));
                    packet.apply_edits(vec![edit]);
                }
                return Ok(());
            }
            // The property is empty or has a single value instead of an array. It is replaced, and the value is kept.
            let single_value = value.filter(|value| value.find_array().is_none());
            if single_value.and_then(XmpValue::as_element).is_some_and(|node| node.first_element_child().is_some()) {
                return Err(XmpWriteError::InvalidXmp);
            }
            items.splice(..0, single_value.and_then(XmpValue::get_text).map(|text| ArrayItem::from_name(&text)));
            let edits = remove_nodes(&document, [property.range.start])?;
            packet.apply_edits(edits);
        }
        packets[0].add_property(&match name {
            MWG_REGIONS => format_mwg_regions(&items, self.geometry.stored_size),
            (_, local_name) => format_iptc_array(local_name, &items),
        })
    }
}

fn replace_description(packets: &mut [Packet], caption: &str) -> Result<()> {
    for packet in packets.iter_mut() {
        packet.remove_properties(&[DESCRIPTION, TIFF_DESCRIPTION])?;
    }
    packets[0].add_property(&format_description(caption))
}
