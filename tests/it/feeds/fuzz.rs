//! Fuzzes the feed parsers, and checks that their time and memory are bounded on worst-case documents.

use cutline::{config::Limits, error::Error, feeds::formats::Item};
use cutline_test_support::{
    fuzz::{build_expensive_xml, check_within_limits, run_fuzz_cases},
    mutate::{choose_alternative, choose_item, mutate_xml},
};
use fastrand::Rng;
use serde_json::json;

use super::{
    fixtures::{build_news_item, build_news_message, parse_wire_document},
    mutate::{encode_randomly, serialize_mutated_json},
};

/// Asserts that any error is a validation error, and that any id is a valid story id. Returns whether there are items.
fn check_document(document: &[u8]) -> bool {
    let items = match parse_wire_document(document) {
        Ok(items) => items,
        Err(Error::Invalid(_)) => return false,
        Err(error) => panic!("{error:?}"),
    };
    for item in &items {
        assert!(item.id().starts_with("feed:wire:") && item.id().chars().count() <= Limits::DEFAULT.max_id_chars);
        if let Item::Picture(picture) = item {
            assert_ne!(picture.caption.as_deref(), Some(""));
            for rendition in &picture.renditions {
                assert_eq!(rendition.file_name().is_some(), rendition.href.is_some());
            }
        }
    }
    !items.is_empty()
}

#[test]
fn mutated_ninjs_is_parsed_or_rejected() {
    let generate = |rng: &mut Rng| {
        let version_1 = json!({
            "guid": "urn:p", "type": "picture", "version": "2", "versioncreated": "2030-05-01T12:00:00+0200",
            "pubstatus": "usable", "description_html": "<p>Ana &amp; Bo<br/></p>", "person": [{"name": "Ana Voss"}],
            "renditions": {"main": {"href": "a%20.jpg?b", "media": "1", "mimetype": "image/jpeg", "width": 8}},
        });
        let version_3 = json!({
            "descriptions": [{"role": "caption", "value": "Ana Voss", "contentType": "text/html"}],
            "renditions": [{"name": "main", "contentType": "image/jpeg", "height": 5, "sizeInBytes": 9}],
        });
        let article =
            json!({"uri": "https://api.ap.org/1?qt=a", "type": "text", "associations": [version_1, version_3]});
        let original = *choose_item(rng, &[&version_1, &article]);
        let text = serialize_mutated_json(rng, original);
        encode_randomly(rng, &text)
    };
    run_fuzz_cases(10_000, generate, check_document);
}

#[test]
fn mutated_newsml_is_parsed_or_rejected() {
    const TEMPLATES: &str = "<span>@</span>|<br/>|<![CDATA[<p>]]>|<!-- < -->@|&#x85;@|<a xmlns='urn:a'>@</a>|\
        <itemSet>@</itemSet>|<pubStatus uri='http://example.org/withheld'/>|\
        <description roleuri='caption'>@</description>";
    let generate = |rng: &mut Rng| {
        let content = r#"<subject type="cpnat:person"><name>Ana Köhler</name></subject>
            <description role="drol:caption" xml:lang="en-GB">Ana <span>Köhler</span><br/>speaks.</description>"#;
        let item = build_news_item(r#"guid="urn:p" version="2""#, "usable", content, "./big.jpg");
        let original = if rng.bool() { item } else { build_news_message(&item) };
        let encoding = choose_alternative(rng, "UTF-8|UTF-16|ISO-8859-1|Shift_JIS|ISO-2022-KR|none");
        let text = format!("<?xml version='1.0' encoding='{encoding}'?>{}", mutate_xml(rng, &original, TEMPLATES));
        encode_randomly(rng, &text)
    };
    run_fuzz_cases(10_000, generate, check_document);
}

#[test]
fn xml_with_excessive_attributes_or_namespaces_is_rejected() {
    for markup in build_expensive_xml() {
        let as_content = build_news_item("guid='1'", "usable", &markup, "");
        let as_root = markup.replacen("<a", "<newsItem guid='1'", 1).replace("</a>", "</newsItem>");
        assert_eq!(check_within_limits([as_content.into(), as_root.into()], check_document), 0);
    }
}

#[test]
fn ninjs_associations_inheriting_long_id_are_rejected() {
    let documents = [(4_000_000, 9_000), (2_000, 1_000_000)].map(|(id_length, association_count)| {
        let item = json!({"uri": "a".repeat(id_length), "associations": vec![json!({}); association_count]});
        item.to_string().into_bytes()
    });
    assert_eq!(check_within_limits(documents, check_document), 0);
}

#[test]
fn newsml_descriptions_inheriting_long_language_have_bounded_cost() {
    let attributes = format!("guid='1' xml:lang='{}'", "a".repeat(4_000_000));
    let item = build_news_item(&attributes, "usable", &"<description/>".repeat(200_000), "");
    assert_eq!(check_within_limits([item.into()], check_document), 1);
}
