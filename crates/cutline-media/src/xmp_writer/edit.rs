//! Computes the text edits that remove or append XML nodes.

use std::{collections::HashSet, ops::Range};

use itertools::Itertools;
use roxmltree::{Document, Node};

use super::{
    error::Result,
    property::{find_rdf_element, is_property},
};

/// A replacement in the source text of the document from which it was computed.
pub struct TextEdit {
    pub range: Range<usize>,
    pub replacement: String,
}

/// Removes the elements and attributes that start at `start_offsets`, and each ancestor that would become empty.
pub fn remove_nodes(document: &Document, start_offsets: impl IntoIterator<Item = usize>) -> Result<Vec<TextEdit>> {
    let (rdf, mut removed_offsets) = (find_rdf_element(document)?, HashSet::<usize>::from_iter(start_offsets));
    // Reverse document order visits children before their parents.
    for node in rdf.descendants().rev().filter(|node| *node != rdf) {
        let ranges = list_content_ranges(node);
        if !ranges.is_empty() && ranges.iter().all(|range| removed_offsets.contains(&range.start)) {
            removed_offsets.insert(node.range().start);
        }
    }
    let (mut edits, mut stack) = (Vec::new(), vec![rdf]);
    while let Some(node) = stack.pop() {
        for range in list_content_ranges(node).into_iter().filter(|range| removed_offsets.contains(&range.start)) {
            // The preceding white space is removed too.
            let start = document.input_text()[..range.start].trim_ascii_end().len();
            edits.push(TextEdit { range: start..range.end, replacement: String::new() });
        }
        stack.extend(
            node.children().filter(|child| child.is_element() && !removed_offsets.contains(&child.range().start)),
        );
    }
    Ok(edits)
}

/// Inserts `markup` after the last child of `parent`.
pub fn append_child(parent: Node, markup: &str) -> TextEdit {
    let Range { start, end } = parent.range();
    let source = &parent.document().input_text()[start..end];
    if source.ends_with("/>") {
        let tag_name = source[1..].split(|c: char| c.is_ascii_whitespace() || c == '/').next().unwrap_or_default();
        return TextEdit { range: end - 2..end, replacement: format!(">{markup}</{tag_name}>") };
    }
    let offset = start + source[..source.rfind('<').unwrap_or_default()].trim_ascii_end().len();
    TextEdit { range: offset..offset, replacement: markup.into() }
}

/// Returns the ranges of the property attributes and child elements of `node`.
fn list_content_ranges(node: Node) -> Vec<Range<usize>> {
    let attributes = node.attributes().filter(is_property).map(|attribute| attribute.range());
    attributes.chain(node.children().filter(Node::is_element).map(|child| child.range())).collect_vec()
}
