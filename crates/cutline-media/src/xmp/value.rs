//! Reads XMP values in any of their equivalent RDF/XML forms.

use std::iter;

use roxmltree::{Document, NS_XML_URI, Node};

use super::schema::{ExpandedName, RDF};
use crate::xml::parse_xml;

/// The most packets that are read from one file. Real files have up to three.
pub const MAX_PACKETS: usize = 8;

/// Parses `packet`, ignoring any signature before the XML and any padding after it.
pub fn parse_packet(packet: &str) -> Option<Document<'_>> {
    parse_xml(packet.get(packet.find('<')?..=packet.rfind('>')?)?).ok()
}

/// Strips white space, NULs and byte order marks from both ends. Returns `None` if nothing remains.
pub fn trim_text(text: &str) -> Option<String> {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\0' || c == '\u{feff}');
    (!text.is_empty()).then(|| text.to_owned())
}

/// A simple value, a structure or an array.
#[derive(Clone, Copy)]
pub enum XmpValue<'a> {
    Element(Node<'a, 'a>),
    Attribute(&'a str),
}

impl<'a> XmpValue<'a> {
    /// Returns the structure whose fields are the top-level properties of `document`.
    pub fn find_root(document: &'a Document) -> Self {
        Self::Element(document.descendants().find(|node| node.has_tag_name((RDF, "RDF"))).unwrap_or(document.root()))
    }

    /// A field is an attribute or a child, either of the element itself or of an `rdf:Description` inside it.
    pub fn get_fields(self, name: ExpandedName<'static>) -> impl Iterator<Item = Self> {
        let parents = self
            .as_element()
            .into_iter()
            .flat_map(|node| iter::once(node).chain(find_children(node, (RDF, "Description"))));
        parents.flat_map(move |parent| {
            let attribute = parent.attribute(name).map(Self::Attribute);
            attribute.into_iter().chain(find_children(parent, name).map(Self::Element))
        })
    }

    pub fn get_field(self, name: ExpandedName<'static>) -> Option<Self> {
        self.get_fields(name).next()
    }

    pub fn get_field_text(self, name: ExpandedName<'static>) -> Option<String> {
        self.get_field(name)?.get_text()
    }

    /// Returns `None` unless the field is a finite number.
    pub fn get_field_number(self, name: ExpandedName<'static>) -> Option<f32> {
        self.get_field_text(name)?.parse().ok().filter(|number: &f32| number.is_finite())
    }

    /// Returns the array items of all fields with this `name`.
    pub fn get_field_items(self, name: ExpandedName<'static>) -> impl Iterator<Item = Self> {
        self.get_fields(name).flat_map(Self::get_items)
    }

    /// Returns the items of an array. Any other value is treated as an array of one item.
    pub fn get_items(self) -> Vec<Self> {
        self.find_array()
            .map_or_else(|| vec![self], |array| find_children(array, (RDF, "li")).map(Self::Element).collect())
    }

    /// Returns the `rdf:Bag`, `rdf:Seq` or `rdf:Alt` element of an array.
    pub fn find_array(self) -> Option<Node<'a, 'a>> {
        let node = self.as_element()?;
        ["Bag", "Seq", "Alt"].into_iter().find_map(|kind| find_children(node, (RDF, kind)).next())
    }

    /// Returns the trimmed text, or `None` if it is blank. Of several languages, `x-default` is preferred.
    pub fn get_text(self) -> Option<String> {
        let alternatives =
            self.get_items().into_iter().filter_map(|item| match item.get_field((RDF, "value")).unwrap_or(item) {
                Self::Element(node) => Some((node.attribute((NS_XML_URI, "lang")), trim_text(node.text()?)?)),
                Self::Attribute(text) => Some((None, trim_text(text)?)),
            });
        alternatives.min_by_key(|(language, _)| *language != Some("x-default")).map(|(_, text)| text)
    }

    pub fn as_element(self) -> Option<Node<'a, 'a>> {
        if let Self::Element(node) = self { Some(node) } else { None }
    }
}

fn find_children<'a>(node: Node<'a, 'a>, name: ExpandedName<'static>) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.has_tag_name(name))
}
