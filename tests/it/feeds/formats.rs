//! Parsing each variant of ninjs and NewsML-G2.

use cutline::feeds::formats::{Item, Picture};
use serde_json::json;

use super::fixtures::{build_news_item, parse_wire_document};

#[track_caller]
fn parse_pictures(document: impl AsRef<[u8]>) -> Vec<Picture> {
    let unwrap_picture = |item| if let Item::Picture(picture) = item { picture } else { panic!("{item:?}") };
    parse_wire_document(document).unwrap().into_iter().map(unwrap_picture).collect()
}

fn parse_item_id(uri: &str) -> String {
    parse_wire_document(json!({"uri": uri, "type": "picture"}).to_string()).unwrap()[0].id().to_owned()
}

fn build_multilingual_item() -> String {
    let content = r#"<subject type="cpnat:person"><name>Ana Köhler</name></subject>
        <description role="drol:summary" xml:lang="en">Not this.</description>
        <description role="drol:caption" xml:lang="de">Ana Köhler spricht.</description>
        <description role="descRole:caption" xml:lang="en-GB">Ana <span>Köhler</span><br/>speaks
            <!-- checked -->today.</description>"#;
    build_news_item(r#"guid="urn:p""#, "usable", content, "./big.jpg")
}

#[test]
fn all_ninjs_versions_parse_to_same_picture() {
    let caption = "Ana Voss & Bo Lind meet.";
    let version_1 = json!({
        "uri": "urn:p", "type": "picture", "version": "2", "versioncreated": "2030-05-01T12:00:00+0200",
        "description_creditline": "WIRE", "description_html": "<p><b>A</b>na Voss &amp; Bo Lind<br/>meet.</p>",
        "person": [{"name": "Ana Voss"}],
        "renditions": {"main": {"href": "a.jpg", "mimetype": "image/jpeg", "width": 8, "height": 5, "sizeinbytes": 9}},
    });
    let version_2 = json!({
        "uri": "urn:p", "type": "picture", "version": 2, "versioncreated": "2030-05-01T10:00:00Z",
        "descriptions": [
            {"role": "creditline", "value": "WIRE"}, {"value": "More."}, {"role": "caption", "value": caption},
        ],
        "people": [{"name": "Ana Voss"}],
        "renditions": [
            {"name": "main", "href": "a.jpg", "contenttype": "image/jpeg", "width": 8, "height": 5, "sizeinbytes": 9},
        ],
    });
    let version_3 = json!({
        "uri": "urn:p", "version": "2", "versionCreated": "2030-05-01 10:00:00",
        "descriptions": [{"role": "writer", "value": "Jo Orr"}, {"role": "text", "value": caption}],
        "people": [{"name": "Ana Voss"}],
        "renditions": [
            {"name": "main", "href": "a.jpg", "contentType": "image/jpeg", "width": 8.0, "height": 5, "sizeInBytes": 9},
        ],
    });
    let expected = parse_pictures(version_1.to_string());
    assert_eq!(expected[0].caption.as_deref(), Some(caption));
    assert_eq!(expected[0].revision.picture.id, "feed:wire:urn:p");
    let envelope = json!({"data": {"items": [{"item": version_2}]}});
    for document in [version_2.to_string(), format!("\u{feff}{version_3}"), envelope.to_string()] {
        assert_eq!(parse_pictures(document), expected);
    }
}

#[test]
fn non_picture_associations_are_ignored() {
    let renditions = json!({"main": {"href": "a.jpg", "mimetype": "image/jpeg"}});
    let article = json!({"uri": "urn:a", "type": "composite", "description_text": "Not a caption.", "associations": {
        "logo": {"uri": "urn:logo", "type": "graphic", "renditions": renditions},
        "clip": {"uri": "urn:clip", "type": "video", "renditions": renditions},
        "removed": null,
        "reference": {"guid": "urn:reference", "type": "picture"},
        "sidebar": {
            "uri": "urn:side", "type": "text", "associations": {"lead": {"type": "picture", "renditions": renditions}},
        },
    }});
    let [picture] = parse_pictures(article.to_string()).try_into().unwrap();
    assert_eq!((picture.revision.picture.id.as_str(), picture.caption), ("feed:wire:urn:side#lead", None));
    assert_eq!(picture.revision.article.unwrap().id, "feed:wire:urn:side");
}

#[test]
fn id_omits_query_string_only_for_ap() {
    let ap_uri = "https://api.ap.org/media/v/content/1";
    assert_eq!(parse_item_id(&format!("{ap_uri}?qt=a")), parse_item_id(&format!("{ap_uri}?qt=b")));
    assert_ne!(parse_item_id("https://cms.example/?id=1"), parse_item_id("https://cms.example/?id=2"));
}

#[test]
fn long_ids_are_shortened_and_stay_distinct() {
    let [first_id, second_id] = ["1", "2"].map(|suffix| parse_item_id(&("é".repeat(300) + suffix)));
    assert!(first_id != second_id && first_id.chars().count() <= 256);
}

#[test]
fn newsml_yields_english_caption_people_and_default_version() {
    let pictures = parse_pictures(build_multilingual_item());
    assert_eq!(pictures[0].caption.as_deref(), Some("Ana Köhler speaks today."));
    assert_eq!(pictures[0].people, ["Ana Köhler"]);
    assert_eq!(pictures[0].revision.picture.number, Some(1));
}

#[test]
fn newsml_is_decoded_in_its_declared_encoding() {
    let item = build_multilingual_item();
    let with_declaration = format!("<?xml version='1.0' encoding='ISO-8859-1'?>{item}");
    let latin1 = encoding_rs::WINDOWS_1252.encode(&with_declaration).0.into_owned();
    let utf16 = format!("\u{feff}{item}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for document in [latin1, utf16] {
        assert_eq!(parse_pictures(document), parse_pictures(&item));
    }
}

#[test]
fn newsml_concept_may_be_uri() {
    let item = build_multilingual_item();
    let with_uri = item.replace(r#"qcode="ninat:"#, r#"uri="http://cv.iptc.org/newscodes/ninature/"#);
    assert_eq!(parse_pictures(with_uri), parse_pictures(item));
}

#[test]
fn newsml_text_item_is_ignored() {
    assert_eq!(parse_wire_document(build_multilingual_item().replace("ninat:picture", "ninat:text")).unwrap(), []);
}

#[test]
fn invalid_document_error_names_cause() {
    let local_file = tempfile::NamedTempFile::new().unwrap();
    let doctype = format!(r#"<!DOCTYPE newsItem [<!ENTITY x SYSTEM "file://{}">]>"#, local_file.path().display());
    let too_many_items = vec![json!({"uri": "urn:p", "type": "picture"}); 501];
    for (document, expected_text) in [
        (doctype + &build_news_item(r#"guid="urn:p""#, "usable", "<description>&x;</description>", ""), "DOCTYPE"),
        (build_news_item("", "usable", "", ""), "`guid`"),
        ("<NewsML Version='1.2'/>".into(), "NewsML-G2"),
        ("<newsItem>".repeat(100_000), "malformed"),
        ("[".repeat(100_000), "malformed"),
        (json!({"type": "picture"}).to_string(), "`uri`"),
        (json!({"uri": "urn:p", "versioncreated": "01/05/2030"}).to_string(), "01/05/2030"),
        (json!(too_many_items).to_string(), "limit"),
        (String::new(), "neither"),
    ] {
        let error = parse_wire_document(&document).unwrap_err().to_string();
        assert!(error.contains(expected_text), "expected {expected_text:?} in {error}");
    }
}
