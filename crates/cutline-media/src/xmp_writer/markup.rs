//! Formats captions, names and regions as RDF/XML. All boxes are in stored coordinates.

use cutline_core::Rect;
use roxmltree::Node;

use crate::{
    geometry::Size,
    xmp::schema::{AREA, DIMENSIONS, DUBLIN_CORE, IPTC, MWG, RDF, XMP_BASIC, XMP_NOTE},
};

/// The prefixes that this module's markup uses.
const NAMESPACE_PREFIXES: [(&str, &str); 8] = [
    ("rdf", RDF),
    ("dc", DUBLIN_CORE),
    ("xmp", XMP_BASIC),
    ("xmpNote", XMP_NOTE),
    ("Iptc4xmpExt", IPTC),
    ("mwg-rs", MWG),
    ("stArea", AREA),
    ("stDim", DIMENSIONS),
];

/// IPTC's content type for a region that shows a person.
const HUMAN_REGION_TYPE: &str = "http://cv.iptc.org/newscodes/imageregiontype/human";

/// The escaped content of an `rdf:li`.
pub enum ArrayItem {
    Text(String),
    Structure(String),
}

impl ArrayItem {
    pub fn from_name(name: &str) -> Self {
        Self::Text(escape_text(name))
    }

    pub fn from_iptc_region(name: &str, Rect { x, y, w, h }: Rect, region_id: &str) -> Self {
        let name = escape_text(name);
        Self::Structure(format!(
            r#"
 <Iptc4xmpExt:RegionBoundary rdf:parseType="Resource">
  <Iptc4xmpExt:rbShape>rectangle</Iptc4xmpExt:rbShape><Iptc4xmpExt:rbUnit>relative</Iptc4xmpExt:rbUnit>
  <Iptc4xmpExt:rbX>{x:.6}</Iptc4xmpExt:rbX><Iptc4xmpExt:rbY>{y:.6}</Iptc4xmpExt:rbY>
  <Iptc4xmpExt:rbW>{w:.6}</Iptc4xmpExt:rbW><Iptc4xmpExt:rbH>{h:.6}</Iptc4xmpExt:rbH>
 </Iptc4xmpExt:RegionBoundary>
 <Iptc4xmpExt:rId>{region_id}</Iptc4xmpExt:rId>
 <Iptc4xmpExt:Name><rdf:Alt><rdf:li xml:lang="x-default">{name}</rdf:li></rdf:Alt></Iptc4xmpExt:Name>
 <Iptc4xmpExt:rCtype><rdf:Bag><rdf:li rdf:parseType="Resource">
  <xmp:Identifier><rdf:Bag><rdf:li>{HUMAN_REGION_TYPE}</rdf:li></rdf:Bag></xmp:Identifier>
 </rdf:li></rdf:Bag></Iptc4xmpExt:rCtype>
 <Iptc4xmpExt:PersonInImage><rdf:Bag><rdf:li>{name}</rdf:li></rdf:Bag></Iptc4xmpExt:PersonInImage>
"#
        ))
    }

    pub fn from_mwg_region(name: &str, rect: Rect, region_id: &str) -> Self {
        let (name, (x, y), Rect { w, h, .. }) = (escape_text(name), rect.center(), rect);
        Self::Structure(format!(
            r#"
 <mwg-rs:Type>Face</mwg-rs:Type>
 <mwg-rs:Name>{name}</mwg-rs:Name>
 <mwg-rs:Description>{region_id}</mwg-rs:Description>
 <mwg-rs:Area stArea:x="{x:.6}" stArea:y="{y:.6}" stArea:w="{w:.6}" stArea:h="{h:.6}" stArea:unit="normalized"/>
"#
        ))
    }

    /// Formats the `rdf:li`. If it goes into an existing `array`, it declares the namespaces that are missing there.
    pub fn format_element(&self, array: Option<Node>) -> String {
        let declare = |markup| array.map(|array| declare_missing_namespaces(array, markup)).unwrap_or_default();
        match self {
            Self::Text(text) => format!("\n<rdf:li{}>{text}</rdf:li>", declare("")),
            Self::Structure(fields) => {
                format!("\n<rdf:li rdf:parseType=\"Resource\"{}>{fields}</rdf:li>", declare(fields))
            }
        }
    }
}

/// Formats a property of the IPTC Extension schema whose value is an unordered array.
pub fn format_iptc_array(local_name: &str, items: &[ArrayItem]) -> String {
    format_bag(&format!("Iptc4xmpExt:{local_name}"), items)
}

pub fn format_mwg_regions(items: &[ArrayItem], (width, height): Size) -> String {
    let region_list = format_bag("mwg-rs:RegionList", items);
    format!(
        r#"<mwg-rs:Regions rdf:parseType="Resource">
<mwg-rs:AppliedToDimensions stDim:w="{width}" stDim:h="{height}" stDim:unit="pixel"/>
{region_list}
</mwg-rs:Regions>"#
    )
}

pub fn format_description(caption: &str) -> String {
    let text = caption.lines().map(escape_text).collect::<Vec<_>>().join("\n");
    format!(r#"<dc:description><rdf:Alt><rdf:li xml:lang="x-default">{text}</rdf:li></rdf:Alt></dc:description>"#)
}

pub fn format_has_extended_xmp(guid: &str) -> String {
    format!("<xmpNote:HasExtendedXMP>{guid}</xmpNote:HasExtendedXMP>")
}

/// Returns `xmlns` attributes for `rdf` and the prefixes in `markup`, except those that `parent` has in scope.
pub fn declare_missing_namespaces(parent: Node, markup: &str) -> String {
    NAMESPACE_PREFIXES
        .iter()
        .filter(|(prefix, _)| *prefix == "rdf" || markup.contains(&format!("{prefix}:")))
        .filter(|(prefix, uri)| parent.lookup_namespace_uri(Some(prefix)) != Some(*uri))
        .map(|(prefix, uri)| format!(" xmlns:{prefix}=\"{uri}\""))
        .collect()
}

fn format_bag(tag_name: &str, items: &[ArrayItem]) -> String {
    let elements: String = items.iter().map(|item| item.format_element(None)).collect();
    format!("<{tag_name}><rdf:Bag>{elements}\n</rdf:Bag></{tag_name}>")
}

/// Also replaces control characters with spaces, since XML cannot represent most of them.
fn escape_text(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    html_escape::encode_text(text.trim()).into()
}
