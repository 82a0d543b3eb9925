//! An XMP packet that is edited as text, so that unedited parts are preserved byte for byte.

use encoding_rs::WINDOWS_1252;
use html_escape::encode_double_quoted_attribute as escape_attribute;
use itertools::Itertools;
use roxmltree::{Document, Node};

use super::{
    edit::{TextEdit, append_child, remove_nodes},
    error::{Result, XmpWriteError},
    markup::declare_missing_namespaces,
    property::{Property, find_rdf_element, is_property, list_properties},
    splice::apply_splices,
};
use crate::xmp::{
    schema::{ExpandedName, HAS_EXTENDED_XMP, RDF},
    value::{MAX_PACKETS, parse_packet},
};

pub struct Packet {
    /// The packet from its first `<` on.
    text: String,
    /// Whether the packet is not UTF-8, against the standard. `text` then has one Windows-1252 character for each byte.
    /// Unlike a detected encoding, that mapping is reversible for any input, so unedited bytes are never altered.
    has_legacy_encoding: bool,
    pub is_modified: bool,
}

impl Packet {
    /// Creates a packet without properties.
    pub fn new() -> Self {
        let xml = Self::new_unwrapped().text;
        Self::from_text(format!(
            "<?xpacket begin=\"\u{feff}\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>\n{xml}\n<?xpacket end=\"w\"?>"
        ))
    }

    /// Like [`Self::new`], but without the `xpacket` wrapper, as extended XMP requires.
    pub fn new_unwrapped() -> Self {
        Self::from_text(format!(
            "<x:xmpmeta xmlns:x=\"adobe:ns:meta/\">\n<rdf:RDF xmlns:rdf=\"{RDF}\">\n</rdf:RDF>\n</x:xmpmeta>"
        ))
    }

    fn from_text(text: String) -> Self {
        Self { text, has_legacy_encoding: false, is_modified: false }
    }

    /// Returns a new packet if `bytes` has no content, and an error if its content is not XMP.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let Some(start) = memchr::memchr(b'<', bytes) else { return Ok(Self::new()) };
        let packet = match str::from_utf8(&bytes[start..]) {
            Ok(text) => Self::from_text(text.into()),
            Err(_) => {
                let text = WINDOWS_1252.decode_without_bom_handling(&bytes[start..]).0.into();
                Self { has_legacy_encoding: true, ..Self::from_text(text) }
            }
        };
        let document = packet.parse_document()?;
        // XMP allows properties only inside descriptions.
        let is_allowed = |node: Node| !node.is_element() || node.has_tag_name((RDF, "Description"));
        let is_xmp = find_rdf_element(&document).is_ok_and(|rdf| rdf.children().all(is_allowed));
        let is_empty = document.root_element().first_element_child().is_none();
        drop(document);
        match (is_xmp, is_empty) {
            (true, _) => Ok(packet),
            (false, true) => Ok(Self::new()),
            (false, false) => Err(XmpWriteError::InvalidXmp),
        }
    }

    /// Parses all packets of a file. Fails if there are more than [`MAX_PACKETS`].
    pub fn parse_all(packets: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Vec<Self>> {
        let packets = packets.into_iter().enumerate().map(|(index, bytes)| {
            if index < MAX_PACKETS { Self::parse(bytes.as_ref()) } else { Err(XmpWriteError::InvalidXmp) }
        });
        packets.collect()
    }

    /// Combines the properties of `packets`. Of several with the same name the last is kept, as when reading a caption.
    pub fn merge(packets: &[Packet]) -> Result<Self> {
        let documents: Vec<_> = packets.iter().map(Self::parse_document).try_collect()?;
        let properties =
            documents.iter().flat_map(list_properties).filter(|property| property.name != HAS_EXTENDED_XMP);
        let mut unique_properties = properties.rev().unique_by(|property| property.name).collect_vec();
        unique_properties.reverse();
        let mut merged = Self::new();
        merged.copy_properties(&unique_properties)?;
        Ok(merged)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        if self.has_legacy_encoding { WINDOWS_1252.encode(&self.text).0.into() } else { self.text.clone().into() }
    }

    pub fn parse_document(&self) -> Result<Document<'_>> {
        parse_packet(&self.text).ok_or(XmpWriteError::InvalidXmp)
    }

    pub fn apply_edits(&mut self, edits: Vec<TextEdit>) {
        self.is_modified |= !edits.is_empty();
        // Character references have the same meaning in every encoding.
        let to_ascii = |c: char| if c.is_ascii() { c.to_string() } else { format!("&#{};", u32::from(c)) };
        let splices = edits.into_iter().map(|TextEdit { range, replacement }| {
            let text = if self.has_legacy_encoding { replacement.chars().map(to_ascii).collect() } else { replacement };
            (range, text.into_bytes())
        });
        let edited = apply_splices(self.text.as_bytes(), splices.collect());
        self.text = String::from_utf8(edited).expect("edits start and end at character boundaries");
    }

    /// Adds a property in a new `rdf:Description`. `markup` may use only the prefixes of the `markup` module.
    pub fn add_property(&mut self, markup: &str) -> Result<()> {
        let document = self.parse_document()?;
        let rdf = find_rdf_element(&document)?;
        let (about, namespaces) = (format_about_attribute(rdf), declare_missing_namespaces(rdf, markup));
        let edit = append_child(rdf, &format!("\n<rdf:Description{about}{namespaces}>\n{markup}\n</rdf:Description>"));
        self.apply_edits(vec![edit]);
        Ok(())
    }

    /// Removes every top-level property with one of `names`.
    pub fn remove_properties(&mut self, names: &[ExpandedName]) -> Result<()> {
        let document = self.parse_document()?;
        let properties = list_properties(&document).into_iter().filter(|property| names.contains(&property.name));
        let edits = remove_nodes(&document, properties.map(|property| property.range.start))?;
        self.apply_edits(edits);
        Ok(())
    }

    /// Adds copies of `properties` from other packets, with the namespace declarations that they need.
    pub fn copy_properties(&mut self, properties: &[Property]) -> Result<()> {
        let document = self.parse_document()?;
        let rdf = find_rdf_element(&document)?;
        let descriptions = properties.chunk_by(|a, b| a.description == b.description).map(|siblings| {
            let description = siblings[0].description;
            let source = description.document().input_text();
            let [attributes, elements] = [false, true].map(|is_element| {
                let selected = siblings.iter().filter(|property| property.value.as_element().is_some() == is_element);
                selected.map(|property| format!("\n {}", &source[property.range.clone()])).join("")
            });
            let namespaces = description.namespaces().filter_map(|namespace| match namespace.name() {
                Some("rdf" | "xml") => None,
                Some(prefix) => (attributes.contains(prefix) || elements.contains(prefix))
                    .then(|| format!(" xmlns:{prefix}=\"{}\"", escape_attribute(namespace.uri()))),
                None => Some(format!(" xmlns=\"{}\"", escape_attribute(namespace.uri()))),
            });
            let declarations =
                [format_about_attribute(rdf), declare_missing_namespaces(rdf, ""), namespaces.collect()].concat();
            format!("\n<rdf:Description{declarations}{attributes}>{elements}\n</rdf:Description>")
        });
        let edit = append_child(rdf, &descriptions.collect::<String>());
        self.apply_edits(vec![edit]);
        Ok(())
    }

    /// Removes the white space that writers reserve for editing a packet in place.
    pub fn remove_padding(&mut self) {
        if let Some(end) = self.text.rfind("<?xpacket end") {
            self.text.replace_range(self.text[..end].trim_ascii_end().len()..end, "\n");
        }
    }
}

pub fn parse_documents(packets: &[Packet]) -> Result<Vec<Document<'_>>> {
    packets.iter().map(Packet::parse_document).collect()
}

/// Repeats the packet's `rdf:about`, which must be the same in all of its descriptions.
fn format_about_attribute(rdf: Node) -> String {
    let about = rdf
        .children()
        .flat_map(|description| description.attributes())
        .find(|attribute| attribute.name() == "about" && !is_property(attribute) && !attribute.value().is_empty());
    format!(" rdf:about=\"{}\"", escape_attribute(about.map_or("", |attribute| attribute.value())))
}
