//! The namespaces and top-level properties that Cutline reads or writes.

pub const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
pub const DUBLIN_CORE: &str = "http://purl.org/dc/elements/1.1/";
pub const XMP_BASIC: &str = "http://ns.adobe.com/xap/1.0/";
pub const XMP_NOTE: &str = "http://ns.adobe.com/xmp/note/";
/// The IPTC Extension schema.
pub const IPTC: &str = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/";
/// The regions schema of the Metadata Working Group.
pub const MWG: &str = "http://www.metadataworkinggroup.com/schemas/regions/";
pub const AREA: &str = "http://ns.adobe.com/xmp/sType/Area#";
pub const DIMENSIONS: &str = "http://ns.adobe.com/xap/1.0/sType/Dimensions#";
pub const MICROSOFT_REGION: &str = "http://ns.microsoft.com/photo/1.2/t/Region#";
pub const ACDSEE: &str = "http://ns.acdsee.com/regions/";
pub const ACDSEE_AREA: &str = "http://ns.acdsee.com/sType/Area#";
pub const ACDSEE_DIMENSIONS: &str = "http://ns.acdsee.com/sType/Dimensions#";

/// A namespace URI and a local name.
pub type ExpandedName<'a> = (&'a str, &'a str);

pub const CREATOR: ExpandedName = (DUBLIN_CORE, "creator");
pub const DESCRIPTION: ExpandedName = (DUBLIN_CORE, "description");
/// The copy of EXIF's description that some programs keep in XMP.
pub const TIFF_DESCRIPTION: ExpandedName = ("http://ns.adobe.com/tiff/1.0/", "ImageDescription");
pub const PERSON_IN_IMAGE: ExpandedName = (IPTC, "PersonInImage");
pub const PERSON_DETAILS: ExpandedName = (IPTC, "PersonInImageWDetails");
/// The name in an item of [`PERSON_DETAILS`].
pub const PERSON_NAME: ExpandedName = (IPTC, "PersonName");
pub const IPTC_REGIONS: ExpandedName = (IPTC, "ImageRegion");
pub const MWG_REGIONS: ExpandedName = (MWG, "Regions");
/// The field of [`MWG_REGIONS`] that lists the regions.
pub const MWG_REGION_LIST: ExpandedName = (MWG, "RegionList");
pub const MICROSOFT_REGIONS: ExpandedName = ("http://ns.microsoft.com/photo/1.2/", "RegionInfo");
pub const MICROSOFT_REGION_LIST: ExpandedName = ("http://ns.microsoft.com/photo/1.2/t/RegionInfo#", "Regions");
pub const ACDSEE_REGIONS: ExpandedName = (ACDSEE, "Regions");
pub const ACDSEE_REGION_LIST: ExpandedName = (ACDSEE, "RegionList");
/// The equivalents of [`PERSON_IN_IMAGE`] in iView MediaPro, Expression Media and Getty Images files.
pub const VENDOR_PEOPLE_LISTS: [ExpandedName; 3] = [
    ("http://ns.iview-multimedia.com/mediapro/1.0/", "People"),
    ("http://ns.microsoft.com/expressionmedia/1.0/", "People"),
    ("http://xmp.gettyimages.com/gift/1.0/", "Personality"),
];
/// In a JPEG's main packet, the GUID of the extended packet that holds the remaining properties.
pub const HAS_EXTENDED_XMP: ExpandedName = (XMP_NOTE, "HasExtendedXMP");
