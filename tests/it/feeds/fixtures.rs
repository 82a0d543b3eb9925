//! Document builders and queries that the feed tests share.

use cutline::{
    error::Result,
    feeds::formats::{Item, parse_document},
    http::urls::format_story_url,
};
use serde_json::Value;

use crate::support::{Client, pluck_field};

/// Parses `document` for the source `wire`.
pub fn parse_wire_document(document: impl AsRef<[u8]>) -> Result<Vec<Item>> {
    parse_document(document.as_ref(), &"wire".to_owned().try_into().unwrap())
}

/// Builds a NewsML-G2 picture with a thumbnail, and a high-resolution rendition at `href`.
pub fn build_news_item(attributes: &str, status: &str, content: &str, href: &str) -> String {
    format!(
        r#"<newsItem xmlns="http://iptc.org/std/nar/2006-10-01/" {attributes}>
             <itemMeta>
               <itemClass qcode="ninat:picture"/>
               <versionCreated>2030-05-01T10:00:00Z </versionCreated>
               <pubStatus qcode="stat:{status}"/>
             </itemMeta>
             <contentMeta>{content}</contentMeta>
             <contentSet>
               <remoteContent rendition="rnd:thumb" href="./small.jpg" contenttype="image/jpeg" width="80" height="50"/>
               <remoteContent rendition="rnd:highRes" href="{href}" contenttype="image/jpeg" width="800" height="500"/>
             </contentSet>
           </newsItem>"#
    )
}

pub fn build_news_message(items: &str) -> String {
    format!(r#"<newsMessage xmlns="http://iptc.org/std/nar/2006-10-01/"><itemSet>{items}</itemSet></newsMessage>"#)
}

/// The names in the story's ninjs export.
#[track_caller]
pub fn get_exported_names(client: &Client, story_id: &str) -> Value {
    pluck_field(&client.get(&format!("{}/ninjs", format_story_url(story_id))).json()["people"], "name")
}

/// The ids of all stories, sorted.
pub fn list_story_ids(client: &Client) -> Vec<String> {
    let mut ids: Vec<String> = serde_json::from_value(pluck_field(&client.list_items("/v1/stories"), "id")).unwrap();
    ids.sort();
    ids
}
