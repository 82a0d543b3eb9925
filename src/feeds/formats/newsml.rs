//! Parses NewsML-G2: a news item, or a news message with any number of them.

use itertools::Itertools;
use roxmltree::{NS_XML_URI, Node};

use super::{
    item::{Item, Picture},
    rendition::Rendition,
    source::Source,
    version::{ItemVersion, Revision},
    vocabulary::{extract_code, select_caption},
    xml::parse_xml,
};
use crate::error::{Error, Result};

/// Bounds the cost of language lookups. A real picture has a few descriptions in each language.
const MAX_DESCRIPTIONS: usize = 200;

pub(super) fn parse_items(text: &str, source: &Source) -> Result<Vec<Item>> {
    let document = parse_xml(text)?;
    let root = document.root_element();
    let nodes = match root.tag_name().name() {
        "newsItem" | "packageItem" => vec![root],
        "newsMessage" => find_grandchildren(root, "itemSet", "newsItem").collect(),
        root_name => {
            let message = format!("the root element is `{root_name}`; send a NewsML-G2 `newsItem` or `newsMessage`");
            return Err(Error::Invalid(message));
        }
    };
    nodes.into_iter().filter_map(|node| parse_news_item(node, source).transpose()).collect()
}

/// Returns `None` for an item that is neither a picture nor a withdrawal.
fn parse_news_item(node: Node, source: &Source) -> Result<Option<Item>> {
    let guid = node.attribute("guid").filter(|guid| !guid.trim().is_empty());
    let guid = guid.ok_or_else(|| Error::Invalid("a `newsItem` has no `guid`; give it one".into()))?;
    let find_metadata = |name| find_grandchildren(node, "itemMeta", name).next();
    // The standard defines a missing version as 1.
    let number = node.attribute("version").or(Some("1"));
    let created_at = find_metadata("versionCreated").map(extract_text);
    let status = find_metadata("pubStatus").and_then(get_concept);
    let version = ItemVersion::parse(source.format_item_id(guid), number, created_at.as_deref(), status)?;
    if version.is_withdrawn {
        return Ok(Some(Item::Withdrawal(version)));
    }
    if find_metadata("itemClass").and_then(get_concept).map(extract_code) != Some("picture") {
        return Ok(None);
    }
    Ok(Some(Item::Picture(Picture {
        revision: Revision { picture: version, article: None },
        caption: extract_caption(node),
        people: extract_people(node),
        renditions: find_grandchildren(node, "contentSet", "remoteContent").map(parse_rendition).collect(),
    })))
}

/// Prefers English, the language in which name recognition is most accurate.
fn extract_caption(item: Node) -> Option<String> {
    let descriptions = find_grandchildren(item, "contentMeta", "description").take(MAX_DESCRIPTIONS);
    let english_first = descriptions.sorted_by_cached_key(|&node| !is_english(node));
    select_caption(english_first.map(|node| (node.attribute("role").or(node.attribute("roleuri")), extract_text(node))))
}

fn extract_people(item: Node) -> Vec<String> {
    find_grandchildren(item, "contentMeta", "subject")
        .filter(|subject| {
            subject.attribute("type").or(subject.attribute("typeuri")).map(extract_code) == Some("person")
        })
        .filter_map(|person| find_children(person, "name").next())
        .map(extract_text)
        .collect()
}

fn parse_rendition(content: Node) -> Rendition {
    let get_text = |name: &str| content.attribute(name).map(|text| text.trim().to_owned());
    let get_number = |name| get_text(name)?.parse().ok();
    Rendition {
        name: get_text("rendition").or_else(|| get_text("renditionuri")),
        href: get_text("href"),
        media_id: None,
        media_type: get_text("contenttype"),
        width: get_number("width"),
        height: get_number("height"),
        size_bytes: get_number("size"),
    }
}

fn get_concept<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    node.attribute("qcode").or(node.attribute("uri"))
}

fn is_english(node: Node) -> bool {
    let language = node.ancestors().find_map(|ancestor| ancestor.attribute((NS_XML_URI, "lang")));
    language.is_some_and(|tag| tag == "en" || tag.starts_with("en-"))
}

/// Returns the text of an element and its descendants, with white space collapsed.
fn extract_text(node: Node) -> String {
    let fragments = node.descendants().filter_map(|descendant| match descendant.tag_name().name() {
        "br" => Some(" "),
        _ => descendant.text().filter(|_| descendant.is_text()),
    });
    fragments.collect::<String>().split_whitespace().join(" ")
}

/// Matches only in the namespace of `node`, since a provider's extension may reuse a name.
fn find_children<'a, 'input>(node: Node<'a, 'input>, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
    let namespace = node.tag_name().namespace();
    node.children().filter(move |child| child.tag_name().name() == name && child.tag_name().namespace() == namespace)
}

fn find_grandchildren<'a, 'input>(
    node: Node<'a, 'input>,
    child_name: &'static str,
    grandchild_name: &'static str,
) -> impl Iterator<Item = Node<'a, 'input>> {
    find_children(node, child_name).flat_map(move |child| find_children(child, grandchild_name))
}
