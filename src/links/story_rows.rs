//! The rows of a story, and their conversion to the input of `cutline_linking`, with editors' decisions applied.

use cutline_core::{Face, FaceQuality, Mention, MentionId, NormalizedName, PersonId, Rect, StoryKey};
use cutline_linking::{Decision, RawStory, StoryFace, StoryMention};
use futures_util::TryStreamExt;
use serde::Deserialize;
use sqlx::{FromRow, PgConnection};

use super::predictions::{LearnedColumns, StoredStory};
use crate::{
    db::{RectRow, decode_embedding, to_raw_ids},
    error::Result,
};

pub struct StoryRows {
    pub key: StoryKey,
    /// In caption order.
    pub mentions: Vec<MentionRow>,
    faces: Vec<FaceRow>,
}

#[derive(Clone, Deserialize)]
pub struct PersonRow {
    pub id: PersonId,
    pub name: String,
    pub is_curated: bool,
    pub is_erased: bool,
    /// Normalised. Loaded only for a mention's person.
    #[serde(default)]
    pub removed_aliases: Vec<String>,
    /// Loaded only for a confirmed person: see `ConfirmedPerson::is_named_by_story`.
    #[serde(default)]
    pub is_named_by_story: bool,
}

#[derive(FromRow)]
pub struct MentionRow {
    pub story_key: i64,
    /// `None` for a mention that has yet to be inserted.
    pub id: Option<i64>,
    #[sqlx(json)]
    pub mention: Mention,
    #[sqlx(json(nullable))]
    pub person: Option<PersonRow>,
    /// Whom the mention meant before a confirmed face gave it to `person`.
    #[sqlx(json(nullable))]
    pub displaced_person: Option<PersonRow>,
    /// The caption lacks the name; the row exists for a decision about a face.
    pub is_from_decision: bool,
    /// The person whom a merge or a split has assigned to this text in this story.
    pub pinned_person_id: Option<i64>,
}

#[derive(FromRow)]
struct FaceRow {
    story_key: i64,
    #[sqlx(flatten, try_from = "RectRow")]
    rect: Rect,
    score: f32,
    height_px: f32,
    sharpness: f32,
    yaw: f32,
    embedding_norm: f32,
    roll_degrees: f32,
    vector: Option<Vec<u8>>,
    #[sqlx(flatten)]
    learned: LearnedColumns,
    /// An erased face counts as decided, and confirmed as the erased person. A face with only exclusions does not.
    is_decided: bool,
    #[sqlx(json(nullable))]
    confirmed_person: Option<PersonRow>,
    rejected_person_ids: Option<Vec<i64>>,
}

/// Loads the stories of `sorted_keys`, in that order. A key with no story gives empty rows.
pub async fn load_story_rows(connection: &mut PgConnection, sorted_keys: &[StoryKey]) -> Result<Vec<StoryRows>> {
    let mut stories: Vec<_> =
        sorted_keys.iter().map(|&key| StoryRows { key, mentions: Vec::new(), faces: Vec::new() }).collect();
    let raw_keys = to_raw_ids(sorted_keys);

    let query = sqlx::query_as(
        "select story_key, id, to_json(mentions) as mention, is_from_decision,
                (select to_json(person) from (
                     select id, name, is_curated, erased_at is not null as is_erased, array(
                         select normalized_name from aliases where is_curated and person_id = people.id and is_removed
                     ) as removed_aliases
                     from people where id = mentions.person_id) as person) as person,
                (select to_json(person) from (
                     select id, name, is_curated, erased_at is not null as is_erased from people
                     where displaced_person_id is not null and id = current_person(displaced_person_id)) as person
                ) as displaced_person,
                (select current_person(person_id) from pinned_mentions
                 where (story_key, text) = (mentions.story_key, mentions.text)
                 order by edit_id desc limit 1) as pinned_person_id
         from mentions where story_key = any($1) order by ordinal",
    );
    let mentions: Vec<MentionRow> = query.bind(&raw_keys).fetch_all(&mut *connection).await?;
    for mention in mentions {
        if let Ok(index) = raw_keys.binary_search(&mention.story_key) {
            stories[index].mentions.push(mention);
        }
    }

    let query = sqlx::query_as::<_, FaceRow>(
        "select faces.*, face_vectors.*, to_json(reason) as reason_json, rejected_person_ids,
                erased_person_id is not null or decision.is_exclusion is false as is_decided,
                (select to_json(person) from (
                     select id, name, is_curated, erased_at is not null as is_erased,
                            not is_curated and exists (select from edits where id = decision.edit_id and kind <> 'from_file')
                            and not exists (
                                select from mentions where person_id = people.id and story_key <> faces.story_key
                                    and lower(text) = lower(name)) as is_named_by_story
                     from people where id = coalesce(erased_person_id, decision.person_id)) as person) as confirmed_person
         from faces join face_vectors on face_id = id
         left join lateral (select * from current_decisions where face_id = faces.id) as decision on true
         where story_key = any($1) order by id",
    );
    let mut faces = query.bind(&raw_keys).fetch(connection);
    while let Some(face) = faces.try_next().await? {
        if let Ok(index) = raw_keys.binary_search(&face.story_key) {
            stories[index].faces.push(face);
        }
    }
    Ok(stories)
}

impl StoryRows {
    /// The people whom the story's faces are confirmed as, in face order.
    pub fn confirmed_people(&self) -> impl Iterator<Item = &PersonRow> {
        self.faces.iter().filter_map(|face| face.confirmed_person.as_ref())
    }

    /// The index of the first face that is confirmed as `person_id`.
    pub fn find_face_of(&self, person_id: PersonId) -> Option<usize> {
        self.faces.iter().position(|face| face.confirmed_person.as_ref().is_some_and(|person| person.id == person_id))
    }

    pub fn replace_confirmed_person(&mut self, person_id: PersonId, replacement: &PersonRow) {
        let people = self.faces.iter_mut().filter_map(|face| face.confirmed_person.as_mut());
        people.filter(|person| person.id == person_id).for_each(|person| *person = replacement.clone());
    }

    /// The index of the mention that a face confirmed as `person_id` links to.
    pub fn find_mention_of(&self, person_id: PersonId) -> Option<usize> {
        self.mentions.iter().position(|row| row.person_id() == Some(person_id))
    }

    /// Whether the mention at `index` is linked to a confirmed face.
    pub fn is_confirmed(&self, index: usize) -> bool {
        self.confirmed_people().any(|person| self.find_mention_of(person.id) == Some(index))
    }

    pub fn to_story(&self) -> RawStory {
        let mentions = (0..self.mentions.len()).map(|index| self.convert_mention(index)).collect();
        RawStory { key: self.key, mentions, faces: self.faces.iter().map(|face| self.convert_face(face)).collect() }
    }

    /// `mention_ids` lacks the mentions that have yet to be inserted, which come last.
    pub fn to_stored(&self) -> StoredStory {
        StoredStory {
            mention_ids: self.mentions.iter().filter_map(|row| row.id.map(MentionId)).collect(),
            person_ids: self.mentions.iter().map(MentionRow::person_id).collect(),
            faces: self.faces.iter().map(|face| face.learned).collect(),
        }
    }

    /// A confirmed face takes precedence over a pin and over an erasure.
    fn convert_mention(&self, index: usize) -> StoryMention {
        let row = &self.mentions[index];
        let mut mention = StoryMention::new(&row.mention);
        mention.person = row.person_id();
        // A bare surname is too ambiguous to inherit an editor's work on the person.
        mention.is_editor_confirmed = row.person.as_ref().is_some_and(|person| {
            person.is_curated && (!mention.name.is_single_word() || NormalizedName::new(&person.name) == mention.name)
        });
        let mut rejected_ids = self.faces.iter().flat_map(|face| face.rejected_person_ids.iter().flatten());
        mention.has_rejected_face = rejected_ids.any(|&id| mention.person == Some(PersonId(id)));
        let mut removed_aliases = row.person.iter().flat_map(|person| &person.removed_aliases);
        mention.is_alias_removed = removed_aliases.any(|alias| alias == mention.name.as_str());
        mention.learned_face_index =
            row.id.and_then(|id| self.faces.iter().position(|face| face.learned.has_learned_link_to(id)));
        if self.is_confirmed(index) {
            mention.is_pinned = true;
            return mention;
        }
        let is_erased = row.person.as_ref().is_some_and(|person| person.is_erased);
        if is_erased {
            mention.picturedness = 0.0;
        }
        mention.person = row.pinned_person_id.map(PersonId).or(mention.person);
        mention.is_pinned = row.pinned_person_id.is_some() || is_erased;
        mention
    }

    /// A face that is confirmed as somebody whom no mention refers to is linked to none of the mentions.
    fn convert_face(&self, row: &FaceRow) -> StoryFace<cutline_linking::RawEmbedding> {
        let FaceRow { rect, score, height_px, sharpness, yaw, embedding_norm, roll_degrees, .. } = *row;
        let quality = FaceQuality { height_px, sharpness, yaw, embedding_norm, roll_degrees };
        let face = Face { rect, score, quality, embedding: row.vector.as_deref().map(decode_embedding) };
        let mention_index = row.confirmed_person.as_ref().and_then(|person| self.find_mention_of(person.id));
        let decision = mention_index.map(Decision::Confirmed).or(row.is_decided.then_some(Decision::Rejected));
        let excluded_ids = row.rejected_person_ids.iter().flatten().filter(|_| !row.is_decided);
        StoryFace {
            decision,
            excluded_people: excluded_ids.copied().map(PersonId).collect(),
            ..StoryFace::new(row.learned.id, &face)
        }
    }
}

impl MentionRow {
    pub fn person_id(&self) -> Option<PersonId> {
        self.person.as_ref().map(|person| person.id)
    }
}
