//! Reads the named regions of each schema, as the XMP states them.

use itertools::{Itertools, chain};

use super::{
    boundary::{Boundary, read_applied_dimensions},
    name_list::split_name_list,
    provenance::Provenance,
    schema::{
        ACDSEE, ACDSEE_REGION_LIST, ACDSEE_REGIONS, IPTC, IPTC_REGIONS, MICROSOFT_REGION, MICROSOFT_REGION_LIST,
        MICROSOFT_REGIONS, MWG, MWG_REGION_LIST, MWG_REGIONS, PERSON_DETAILS, PERSON_IN_IMAGE, PERSON_NAME,
    },
    value::XmpValue,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionSchema {
    Mwg,
    Iptc,
    Microsoft,
    Acdsee,
}

/// A person's region.
pub struct RegionEntry<'a> {
    pub name: String,
    pub schema: RegionSchema,
    /// The array item that holds the region.
    pub item: XmpValue<'a>,
    pub provenance: Option<Provenance>,
    /// `None` if the entry does not locate the person.
    pub boundary: Option<Boundary<'a>>,
}

/// Reads the named face regions among the properties of `root`.
pub fn read_region_entries(root: XmpValue<'_>) -> impl Iterator<Item = RegionEntry<'_>> {
    chain!(read_mwg_entries(root), read_iptc_entries(root), read_microsoft_entries(root), read_acdsee_entries(root))
}

/// Reads `PersonInImage` and `PersonInImageWDetails` from `parent`, which is the root or an IPTC region.
pub fn read_person_names(parent: XmpValue) -> impl Iterator<Item = String> {
    let detailed_names = parent.get_field_items(PERSON_DETAILS).filter_map(|person| person.get_field(PERSON_NAME));
    parent.get_field_items(PERSON_IN_IMAGE).chain(detailed_names).filter_map(XmpValue::get_text)
}

fn read_mwg_entries(root: XmpValue<'_>) -> impl Iterator<Item = RegionEntry<'_>> {
    root.get_fields(MWG_REGIONS).flat_map(|regions| {
        let applied_dimensions = read_applied_dimensions(regions);
        regions.get_field_items(MWG_REGION_LIST).filter_map(move |item| {
            let name = read_face_name(item, MWG)?;
            let boundary = item.get_field((MWG, "Area")).map(|area| Boundary::Mwg { area, applied_dimensions });
            let provenance = item.get_field_text((MWG, "Description")).and_then(|text| Provenance::parse(&text));
            Some(RegionEntry { name, schema: RegionSchema::Mwg, item, provenance, boundary })
        })
    })
}

/// The `Name` of an IPTC region is only a label, such as "Speaker 1". A region with several people locates none.
fn read_iptc_entries(root: XmpValue<'_>) -> impl Iterator<Item = RegionEntry<'_>> {
    root.get_field_items(IPTC_REGIONS).flat_map(|item| {
        let provenance = item.get_field_text((IPTC, "rId")).and_then(|text| Provenance::parse(&text));
        // A name that Cutline wrote is one person's, whatever separators it contains.
        let split_value = |value: String| if provenance.is_some() { vec![value] } else { split_name_list(&value) };
        let names = read_person_names(item).flat_map(split_value).unique().collect_vec();
        let boundary = item.get_field((IPTC, "RegionBoundary")).filter(|_| names.len() == 1).map(Boundary::Iptc);
        let provenance = provenance.filter(|_| names.len() == 1);
        names.into_iter().map(move |name| RegionEntry { name, schema: RegionSchema::Iptc, item, provenance, boundary })
    })
}

fn read_microsoft_entries(root: XmpValue<'_>) -> impl Iterator<Item = RegionEntry<'_>> {
    let items = root.get_fields(MICROSOFT_REGIONS).flat_map(|regions| regions.get_field_items(MICROSOFT_REGION_LIST));
    items.filter_map(|item| {
        let name = item.get_field_text((MICROSOFT_REGION, "PersonDisplayName"))?;
        let boundary =
            item.get_field_text((MICROSOFT_REGION, "Rectangle")).and_then(|text| Boundary::parse_microsoft(&text));
        Some(RegionEntry { name, schema: RegionSchema::Microsoft, item, provenance: None, boundary })
    })
}

fn read_acdsee_entries(root: XmpValue<'_>) -> impl Iterator<Item = RegionEntry<'_>> {
    root.get_fields(ACDSEE_REGIONS).flat_map(|regions| {
        let applied_dimensions = read_applied_dimensions(regions);
        regions.get_field_items(ACDSEE_REGION_LIST).filter_map(move |item| {
            let name = read_face_name(item, ACDSEE)?;
            let area = match item.get_field_text((ACDSEE, "NameAssignType")).as_deref() {
                None | Some("manual") => item.get_field((ACDSEE, "DLYArea")),
                Some("denied") => return None,
                // The program's own prediction must not confirm a face.
                Some(_) => None,
            };
            let boundary = area.map(|area| Boundary::Acdsee { area, applied_dimensions });
            Some(RegionEntry { name, schema: RegionSchema::Acdsee, item, provenance: None, boundary })
        })
    })
}

/// Returns `None` for a region of another type, such as a pet or a focus point.
fn read_face_name(item: XmpValue, namespace: &'static str) -> Option<String> {
    item.get_field_text((namespace, "Type")).filter(|kind| kind.eq_ignore_ascii_case("face"))?;
    item.get_field_text((namespace, "Name"))
}
