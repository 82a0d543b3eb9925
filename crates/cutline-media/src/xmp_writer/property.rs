//! Locates the top-level properties in the source text of a packet.

use std::ops::Range;

use roxmltree::{Attribute, Document, NS_XML_URI, Node};

use super::error::{Result, XmpWriteError};
use crate::xmp::{
    schema::{ExpandedName, RDF},
    value::XmpValue,
};

pub struct Property<'a> {
    pub name: ExpandedName<'a>,
    pub value: XmpValue<'a>,
    /// The byte range in the packet's text.
    pub range: Range<usize>,
    /// The `rdf:Description` of which the property is a child or an attribute.
    pub description: Node<'a, 'a>,
}

pub fn list_properties<'a>(document: &'a Document) -> Vec<Property<'a>> {
    let descriptions = find_rdf_element(document).into_iter().flat_map(|rdf| rdf.children());
    let properties = descriptions.flat_map(|description| {
        let attributes = description.attributes().filter(is_property).map(move |attribute| {
            let name = (attribute.namespace().unwrap_or_default(), attribute.name());
            Property { name, value: XmpValue::Attribute(attribute.value()), range: attribute.range(), description }
        });
        attributes.chain(description.children().filter(Node::is_element).map(move |element| {
            let name = (element.tag_name().namespace().unwrap_or_default(), element.tag_name().name());
            Property { name, value: XmpValue::Element(element), range: element.range(), description }
        }))
    });
    properties.collect()
}

/// Returns the first top-level property with this `name`.
pub fn find_property<'a>(document: &'a Document, name: ExpandedName) -> Option<Property<'a>> {
    list_properties(document).into_iter().find(|property| property.name == name)
}

pub fn find_rdf_element<'a>(document: &'a Document) -> Result<Node<'a, 'a>> {
    XmpValue::find_root(document).as_element().filter(Node::is_element).ok_or(XmpWriteError::InvalidXmp)
}

/// Returns whether `attribute` holds data, as opposed to RDF or XML syntax.
pub fn is_property(attribute: &Attribute) -> bool {
    attribute.namespace().is_some_and(|namespace| namespace != RDF && namespace != NS_XML_URI)
}
