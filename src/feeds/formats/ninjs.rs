//! Parses ninjs 1, 2 and 3, including Superdesk's and AP's dialects.
//!
//! Renditions and associations are objects in version 1 and arrays in later versions. Version 3 has camel-case keys.
//! Items rarely declare their version, so every form is accepted everywhere.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::Value;

use super::{
    item::{Item, Picture},
    rendition::Rendition,
    source::Source,
    version::{ItemVersion, Revision},
    vocabulary::select_caption,
};
use crate::error::{Error, Result};

/// Counts items of any type, and their associations.
const MAX_VISITED_ITEMS: usize = 10_000;
/// An association without an id copies its parent's, so memory use is the product of the two limits.
const MAX_ID_BYTES: usize = 4096;

static HTML_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)</?(?:(?<block>br|p|div|li)\b|[a-z])[^<>]*>").expect("the pattern is valid"));

pub(super) fn parse_items(text: &str, source: &Source) -> Result<Vec<Item>> {
    let document: Value =
        serde_json::from_str(text).map_err(|error| Error::Invalid(format!("the JSON is malformed: {error}")))?;
    let mut collector = ItemCollector { source, items: Vec::new(), visited_count: 0 };
    collector.visit_value(&document)?;
    Ok(collector.items)
}

struct ItemCollector<'a> {
    source: &'a Source,
    items: Vec<Item>,
    visited_count: usize,
}

impl ItemCollector<'_> {
    /// Visits an item, an array of items, or the envelope of an API response.
    fn visit_value(&mut self, value: &Value) -> Result<()> {
        if let Value::Array(elements) = value {
            return elements.iter().try_for_each(|element| self.visit_value(element));
        }
        match (extract_id(value), get_field(value, &["data", "item", "items"])) {
            (Some(id), _) => self.visit_item(value, &id, None),
            (None, Some(payload)) => self.visit_value(payload),
            (None, None) => Err(Error::Invalid("the item has no `uri` or `guid`; send a ninjs item".into())),
        }
    }

    /// `parent` is the item that has `item` as an association.
    fn visit_item(&mut self, item: &Value, id: &str, parent: Option<&ItemVersion>) -> Result<()> {
        self.visited_count += 1;
        if self.visited_count > MAX_VISITED_ITEMS {
            let message = format!("there are over {MAX_VISITED_ITEMS} items and associations; send fewer");
            return Err(Error::Invalid(message));
        }
        if id.len() > MAX_ID_BYTES {
            return Err(Error::Invalid(format!("an item's id is longer than {MAX_ID_BYTES} bytes; shorten it")));
        }
        let version = parse_version(item, self.source.format_item_id(id))?;
        if version.is_withdrawn {
            self.items.push(Item::Withdrawal(version));
            return Ok(());
        }
        let renditions = get_members(item, &["renditions"]).map(|(name, value)| parse_rendition(name, value));
        let renditions = renditions.collect_vec();
        // An association without renditions is only a reference to an item that is delivered separately.
        if is_picture(item, &renditions) && (parent.is_none() || !renditions.is_empty()) {
            let people = get_members(item, &["people", "person"]).filter_map(|(_, person)| get_text(person, &["name"]));
            self.items.push(Item::Picture(Picture {
                revision: Revision { picture: version.clone(), article: parent.cloned() },
                caption: extract_caption(item),
                people: people.collect(),
                renditions,
            }));
        }
        for (index, (name, association)) in get_members(item, &["associations"]).enumerate() {
            let derive_id = || format!("{id}#{}", name.unwrap_or_else(|| index.to_string()));
            self.visit_item(association, &extract_id(association).unwrap_or_else(derive_id), Some(&version))?;
        }
        Ok(())
    }
}

fn extract_id(item: &Value) -> Option<String> {
    let id = get_text(item, &["uri", "guid"])?;
    // The query string of AP's URIs identifies the request and the version, not the item.
    match id.split_once('?') {
        Some((base, _)) if base.contains("://api.ap.org/") => Some(base.into()),
        _ => Some(id),
    }
}

fn parse_version(item: &Value, item_id: String) -> Result<ItemVersion> {
    let [number, created_at, status] = ["version", "versioncreated", "pubstatus"].map(|key| get_text(item, &[key]));
    ItemVersion::parse(item_id, number.as_deref(), created_at.as_deref(), status.as_deref())
}

/// An item without a `type` is a picture if all of its typed renditions are photos.
fn is_picture(item: &Value, renditions: &[Rendition]) -> bool {
    match get_text(item, &["type"]) {
        Some(item_type) => ["picture", "image"].iter().any(|expected| item_type.eq_ignore_ascii_case(expected)),
        None => renditions.iter().filter_map(Rendition::is_photo).all_equal_value() == Ok(true),
    }
}

fn parse_rendition(name: Option<String>, value: &Value) -> Rendition {
    let get_number = |key| get_text(value, &[key])?.parse::<f64>().ok().map(|number| number as u64);
    Rendition {
        name,
        href: get_text(value, &["href"]),
        media_id: get_text(value, &["media"]),
        media_type: get_text(value, &["contenttype", "mimetype"]),
        width: get_number("width"),
        height: get_number("height"),
        size_bytes: get_number("sizeinbytes"),
    }
}

fn extract_caption(item: &Value) -> Option<String> {
    // Version 1 puts the role and the format in the key: `description_text`, `description_caption_xhtml`.
    let from_keys = item.as_object().into_iter().flatten().filter_map(|(key, value)| {
        let suffix = key.strip_prefix("description_")?;
        Some((suffix.split('_').next(), to_plain_text(value.as_str()?, suffix)))
    });
    let from_array = get_members(item, &["descriptions"]).filter_map(|(_, description)| {
        let role = get_field(description, &["role"]).and_then(Value::as_str);
        let format = get_text(description, &["contenttype"]).or(role.map(Into::into)).unwrap_or_default();
        Some((role, to_plain_text(&get_text(description, &["value"])?, &format)))
    });
    select_caption(from_keys.chain(from_array))
}

fn to_plain_text(text: &str, format: &str) -> String {
    if !format.contains("html") {
        return text.trim().into();
    }
    let without_tags = HTML_TAG.replace_all(text, |tag: &Captures| if tag.name("block").is_some() { " " } else { "" });
    html_escape::decode_html_entities(&without_tags).split_whitespace().join(" ")
}

/// Returns the value of the first of `keys` that is present and not null, ignoring case.
fn get_field<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    let fields = object.as_object()?;
    let find_field =
        |key: &&str| fields.iter().find(|(name, value)| name.eq_ignore_ascii_case(key) && !value.is_null());
    keys.iter().find_map(find_field).map(|(_, value)| value)
}

/// Returns the first of `keys` that is a non-blank string or a number, as text.
fn get_text(object: &Value, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|&key| match get_field(object, &[key])? {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    })
}

/// Yields the members of a field that is an array or an object, each with its name.
fn get_members<'a>(object: &'a Value, keys: &[&str]) -> impl Iterator<Item = (Option<String>, &'a Value)> + use<'a> {
    let collection = get_field(object, keys);
    let elements = collection.and_then(Value::as_array).into_iter().flatten();
    let entries = collection.and_then(Value::as_object).into_iter().flatten();
    let named_elements = elements.map(|element| (get_text(element, &["name"]), element));
    named_elements.chain(entries.map(|(name, value)| (Some(name.clone()), value)))
}
