//! Builds EXIF, IIM and XMP blocks.

use std::io::Cursor;

pub fn build_orientation_exif(orientation: u16) -> Vec<u8> {
    build_exif(exif::Tag::Orientation, exif::Value::Short(vec![orientation]))
}

pub fn build_description_exif(text: &str) -> Vec<u8> {
    build_exif(exif::Tag::ImageDescription, exif::Value::Ascii(vec![text.into()]))
}

/// Builds a block with the given field and the make "Acme Optical Co.".
fn build_exif(tag: exif::Tag, value: exif::Value) -> Vec<u8> {
    let make = (exif::Tag::Make, exif::Value::Ascii(vec!["Acme Optical Co.".into()]));
    let fields = [(tag, value), make].map(|(tag, value)| exif::Field { tag, ifd_num: exif::In::PRIMARY, value });
    let (mut writer, mut block) = (exif::experimental::Writer::new(), Cursor::new(Vec::new()));
    fields.iter().for_each(|field| writer.push_field(field));
    writer.write(&mut block, false).unwrap();
    block.into_inner()
}

/// Builds IIM records with a `caption` of at most 255 bytes.
pub fn build_iim(caption: &[u8], declares_utf8: bool) -> Vec<u8> {
    let declaration: &[u8] = if declares_utf8 { b"\x1C\x01\x5A\0\x03\x1B%G" } else { b"" };
    [declaration, &[0x1C, 2, 0, 0, 2, 0, 4, 0x1C, 2, 120, 0, caption.len() as u8], caption].concat()
}

/// Builds an XMP packet around `properties`, which may use the prefixes `r` (RDF), `d` (Dublin Core), `m` (MWG
/// regions), `a` (area) and `i` (IPTC).
pub fn build_xmp(properties: &str) -> String {
    format!(
        r#"<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:d="http://purl.org/dc/elements/1.1/"
          xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/" xmlns:a="http://ns.adobe.com/xmp/sType/Area#"
          xmlns:i="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"><r:Description>{properties}</r:Description></r:RDF>"#
    )
}

/// Builds a `dc:description` for [`build_xmp`] from `r:li` elements.
pub fn build_description(items: &str) -> String {
    format!("<d:description><r:Alt>{items}</r:Alt></d:description>")
}

/// Builds a region for [`build_xmp`]. `x` and `y` are its centre in the stored image.
pub fn build_mwg_region(name: &str, [x, y, w, h]: [f32; 4]) -> String {
    format!(
        r#"<m:Regions r:parseType="Resource"><m:RegionList><r:Bag><r:li><r:Description m:Name="{name}" m:Type="Face">
          <m:Area a:x="{x}" a:y="{y}" a:w="{w}" a:h="{h}" a:unit="normalized"/>
        </r:Description></r:li></r:Bag></m:RegionList></m:Regions>"#
    )
}

/// Builds a region for [`build_xmp`]. `x` and `y` are its top-left corner in the stored image.
pub fn build_iptc_region(name: &str, [x, y, w, h]: [f32; 4]) -> String {
    format!(
        r#"<i:ImageRegion><r:Bag><r:li r:parseType="Resource">
          <i:RegionBoundary i:rbShape="rectangle" i:rbUnit="relative" i:rbX="{x}" i:rbY="{y}" i:rbW="{w}" i:rbH="{h}"/>
          <i:PersonInImage><r:Bag><r:li>{name}</r:li></r:Bag></i:PersonInImage>
        </r:li></r:Bag></i:ImageRegion>"#
    )
}

/// Builds an `x:xmpmeta` packet around `rdf:Description` elements. Its prefixes `ext` (IPTC), `ps` (Photoshop) and
/// `rs` (MWG regions) differ from those that Cutline writes.
pub fn build_xmpmeta(descriptions: &str) -> String {
    format!(
        r#"<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
        xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" xmlns:ps="http://ns.adobe.com/photoshop/1.0/"
        xmlns:rs="http://www.metadataworkinggroup.com/schemas/regions/">{descriptions}</rdf:RDF></x:xmpmeta>"#
    )
}
