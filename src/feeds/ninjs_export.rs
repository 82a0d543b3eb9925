//! Exports a story as a ninjs picture item.

use chrono::{DateTime, SecondsFormat, Utc};
use cutline_core::PersonId;
use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::dto::NinjsVersion;
use crate::{
    db::Database,
    error::{Error, Result},
    links::LinkState,
    people::{Person, get_people},
    stories::{Story, StoryStatus, get_story, get_story_record},
};

const WIKIDATA_SCHEME: &str = "http://www.wikidata.org/entity/";
const CUTLINE_PERSON_SCHEME: &str = "urn:cutline:person:";

/// `origin` is the scheme and host at which the client reaches the service.
pub(super) async fn export_story(
    database: &Database,
    story_id: &str,
    version: NinjsVersion,
    origin: &str,
) -> Result<Value> {
    let story = Story::from(get_story(database.pool(), story_id).await?);
    let media_type = get_story_record(database.pool(), story_id).await?.input.media_type;
    if story.status != StoryStatus::Done {
        let message = "the story has not been analysed, so its people are not known; see its status";
        return Err(Error::Conflict(message.into()));
    }
    let people = get_people(database.pool(), &list_depicted_people(&story)).await?;
    let item = PictureItem {
        uri: format!("urn:cutline:story:{}", utf8_percent_encode(story_id, NON_ALPHANUMERIC)),
        href: format!("{origin}{}", story.image.url),
        people: people.iter().map(|person| format_person(person, version)).collect(),
        media_type,
        story,
    };
    Ok(match version {
        NinjsVersion::One => item.format_version_1(),
        // Version 2 is version 3 with lower-case keys.
        NinjsVersion::Two => item.format_version_2_or_3("2.2", str::to_lowercase),
        NinjsVersion::Three => item.format_version_2_or_3("3.1", str::to_owned),
    })
}

/// Returns the people with a sure or confirmed link, from left to right.
fn list_depicted_people(story: &Story) -> Vec<PersonId> {
    let faces = story.faces.iter().sorted_by(|left, right| left.rect.x.total_cmp(&right.rect.x));
    let links = faces.filter_map(|face| story.links.iter().find(|link| link.face_id == face.id));
    links.filter(|link| link.state != LinkState::Unsure).map(|link| link.person_id).unique().collect()
}

struct PictureItem {
    story: Story,
    uri: String,
    href: String,
    media_type: String,
    people: Vec<Value>,
}

impl PictureItem {
    fn format_version_1(self) -> Value {
        let Self { story, uri, href, media_type, people } = self;
        let mut item = json!({
            "$standard": format_standard("1.6"),
            "uri": uri,
            "altids": {"cutline": story.id},
            "type": "picture",
            "firstcreated": format_timestamp(story.created_at),
            "versioncreated": format_timestamp(story.updated_at),
            "person": people,
            "renditions": {"original": {
                "href": href,
                "mimetype": media_type,
                "width": story.image.width,
                "height": story.image.height,
            }},
        });
        if let Some(caption) = story.caption {
            item["description_text"] = caption.into();
        }
        item
    }

    fn format_version_2_or_3(self, version_number: &str, format_key: fn(&str) -> String) -> Value {
        let Self { story, uri, href, media_type, people } = self;
        let descriptions = story.caption.iter().map(|caption| json!({"role": "caption", "value": caption}));
        json!({
            "standard": format_standard(version_number),
            "uri": uri,
            format_key("altIds"): [{"role": "cutline", "value": story.id}],
            "type": "picture",
            format_key("firstCreated"): format_timestamp(story.created_at),
            format_key("versionCreated"): format_timestamp(story.updated_at),
            "descriptions": descriptions.collect_vec(),
            "people": people,
            "renditions": [{
                "name": "original",
                "href": href,
                format_key("contentType"): media_type,
                "width": story.image.width,
                "height": story.image.height,
            }],
        })
    }
}

fn format_standard(version_number: &str) -> Value {
    let schema = format!("http://www.iptc.org/std/ninjs/ninjs-schema_{version_number}.json");
    json!({"name": "ninjs", "version": version_number, "schema": schema})
}

fn format_timestamp(timestamp: DateTime<Utc>) -> String {
    timestamp.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Identifies the person by their Wikidata id if they have one.
fn format_person(person: &Person, version: NinjsVersion) -> Value {
    let (scheme, code) = match person.external_ids.get("wikidata") {
        Some(wikidata_id) => (WIKIDATA_SCHEME, utf8_percent_encode(wikidata_id, NON_ALPHANUMERIC).to_string()),
        None => (CUTLINE_PERSON_SCHEME, person.id.to_string()),
    };
    if version == NinjsVersion::One {
        return json!({"name": person.name, "rel": "depicts", "scheme": scheme, "code": code});
    }
    json!({"name": person.name, "rel": "depicts", "uri": format!("{scheme}{code}"), "literal": person.id.to_string()})
}
