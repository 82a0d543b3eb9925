//! Reads and removes the names in the lists of people, at the top level of a packet and inside its regions.

use std::{collections::HashSet, ops::Range};

use html_escape::encode_quoted_attribute as escape_value;
use itertools::{Itertools, chain};
use roxmltree::{Document, Node};

use super::{
    edit::{TextEdit, remove_nodes},
    error::Result,
    packet::Packet,
};
use crate::xmp::{
    name_list::split_name_list,
    provenance::compute_name_checksum,
    schema::{PERSON_DETAILS, PERSON_IN_IMAGE, PERSON_NAME, VENDOR_PEOPLE_LISTS},
    value::XmpValue,
};

/// An item of a list. It may name several people.
struct ListItem {
    text: String,
    /// The offset of its element or attribute.
    start_offset: usize,
    /// The range of the text in the packet, if the item is plain text.
    text_range: Option<Range<usize>>,
}

pub fn collect_name_checksums(documents: &[Document]) -> HashSet<u32> {
    let names = documents.iter().flat_map(list_items).flat_map(|item| split_name_list(&item.text));
    names.map(|name| compute_name_checksum(&name)).collect()
}

/// Removes the names with these `checksums`. An item that also names other people keeps those.
pub fn remove_names(packet: &mut Packet, checksums: &HashSet<u32>) -> Result<()> {
    let is_removed = |name: &String| checksums.contains(&compute_name_checksum(name));
    let shorten_item = |item: ListItem| {
        let (removed, kept): (Vec<_>, Vec<_>) = split_name_list(&item.text).into_iter().partition(is_removed);
        let range = item.text_range.filter(|_| !removed.is_empty() && !kept.is_empty())?;
        Some(TextEdit { range, replacement: escape_value(&kept.join("; ")).into() })
    };
    let edits = list_items(&packet.parse_document()?).into_iter().filter_map(shorten_item).collect();
    packet.apply_edits(edits);

    let document = packet.parse_document()?;
    let items = list_items(&document).into_iter();
    let removed = items.filter(|item| is_removed(&item.text) || split_name_list(&item.text).iter().any(is_removed));
    let edits = remove_nodes(&document, removed.map(|item| item.start_offset))?;
    packet.apply_edits(edits);
    Ok(())
}

fn list_items(document: &Document) -> Vec<ListItem> {
    let mut items = Vec::new();
    for node in document.descendants().filter(Node::is_element) {
        for name in chain!([PERSON_IN_IMAGE], VENDOR_PEOPLE_LISTS) {
            items.extend(node.attribute_node(name).map(|attribute| ListItem {
                text: attribute.value().into(),
                start_offset: attribute.range().start,
                text_range: Some(attribute.range_value()),
            }));
            if node.has_tag_name(name) {
                items.extend(read_elements(node, XmpValue::get_text));
            }
        }
        if node.has_tag_name(PERSON_DETAILS) {
            items.extend(read_elements(node, |person| person.get_field_text(PERSON_NAME)));
        }
    }
    items
}

fn read_elements<'a>(list: Node<'a, 'a>, read_text: fn(XmpValue<'a>) -> Option<String>) -> Vec<ListItem> {
    let items = XmpValue::Element(list).get_items().into_iter().filter_map(|item| {
        let element = item.as_element()?;
        let text_range = element.children().exactly_one().ok().filter(Node::is_text).and_then(|text| {
            let end_tag_offset = list.document().input_text()[..element.range().end].rfind('<')?;
            Some(text.range().start..end_tag_offset)
        });
        Some(ListItem { text: read_text(item)?, start_offset: element.range().start, text_range })
    });
    items.collect()
}
