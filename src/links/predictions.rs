//! Stores predictions, and writes only the rows that they change.

use cutline_core::{ClusterId, FaceId, MentionId, PersonId, StoryKey};
use cutline_linking::{FacePrediction, Reason, SURE_CONFIDENCE, StoryPrediction};
use itertools::izip;
use serde::Serialize;
use serde_json::json;
use sqlx::{FromRow, types::Json};

use crate::{
    db::{Transaction, locks::LinkWriter},
    error::Result,
};

// Every run moves most values slightly. A face is rewritten only if a value moves by more than its tolerance.
/// For a confidence `p`, the tolerance is this fraction of `1 - p`, up to `MAX_CONFIDENCE_TOLERANCE`.
const RELATIVE_CONFIDENCE_TOLERANCE: f32 = 0.1;
const MAX_CONFIDENCE_TOLERANCE: f32 = RELATIVE_CONFIDENCE_TOLERANCE * 0.1;
const NAMEDNESS_TOLERANCE: f32 = 0.01;
const EXEMPLAR_WEIGHT_TOLERANCE: f32 = 0.02;
/// For the similar story count and the review priority.
const RELATIVE_COUNT_TOLERANCE: f32 = 0.2;

/// The stored state of a story, parallel to the mentions and faces of its `cutline_linking::Story`.
#[derive(Default)]
pub struct StoredStory {
    pub mention_ids: Vec<MentionId>,
    pub(super) person_ids: Vec<Option<PersonId>>,
    pub(super) faces: Vec<LearnedColumns>,
}

/// The columns of `faces` that a prediction sets.
#[derive(Clone, Copy, FromRow, Serialize)]
pub(super) struct LearnedColumns {
    #[sqlx(try_from = "i64")]
    pub id: FaceId,
    namedness: f32,
    cluster_id: Option<i64>,
    mention_id: Option<i64>,
    person_id: Option<i64>,
    confidence: Option<f32>,
    prior_probability: Option<f32>,
    #[sqlx(json(nullable), rename = "reason_json")]
    reason: Option<Reason>,
    similar_story_count: Option<i16>,
    exemplar_weight: f32,
    suggested_person_id: Option<i64>,
    suggested_confidence: Option<f32>,
    review_priority: f32,
    #[serde(skip)]
    erased_person_id: Option<i64>,
}

impl LearnedColumns {
    /// Whether the link is sure, and a learning run has seen it. Only a run assigns clusters.
    pub fn has_learned_link_to(&self, mention_id: i64) -> bool {
        self.mention_id == Some(mention_id) && self.confidence >= Some(SURE_CONFIDENCE) && self.cluster_id.is_some()
    }

    fn is_close_to(&self, stored: &Self) -> bool {
        let is_within =
            |new: f32, old: f32, tolerance: f32| (new - old).abs() <= tolerance && (new > 0.0) == (old > 0.0);
        let is_same_confidence = |new: Option<f32>, old: Option<f32>| {
            let (new, old) = (new.unwrap_or(0.0), old.unwrap_or(0.0));
            let tolerance = (RELATIVE_CONFIDENCE_TOLERANCE * (1.0 - new)).min(MAX_CONFIDENCE_TOLERANCE);
            is_within(new, old, tolerance) && (new >= SURE_CONFIDENCE) == (old >= SURE_CONFIDENCE)
        };
        let is_same_count = |new: f32, old: f32| is_within(new, old, RELATIVE_COUNT_TOLERANCE * new);
        let get_ids = |row: &Self| (row.cluster_id, row.mention_id, row.person_id, row.suggested_person_id);
        let get_story_count = |row: &Self| f32::from(row.similar_story_count.unwrap_or(0));
        get_ids(self) == get_ids(stored)
            && self.reason == stored.reason
            && is_same_confidence(self.confidence, stored.confidence)
            && is_same_confidence(self.prior_probability, stored.prior_probability)
            && is_same_confidence(self.suggested_confidence, stored.suggested_confidence)
            && is_within(self.namedness, stored.namedness, NAMEDNESS_TOLERANCE)
            && is_within(self.exemplar_weight, stored.exemplar_weight, EXEMPLAR_WEIGHT_TOLERANCE)
            && is_same_count(get_story_count(self), get_story_count(stored))
            && is_same_count(self.review_priority, stored.review_priority)
    }
}

impl StoredStory {
    pub fn differs_from(&self, prediction: &StoryPrediction) -> bool {
        self.diff_mentions(prediction).next().is_some() || self.diff_faces(prediction).next().is_some()
    }

    /// Whether a learning run has counted the story in its people's histories. Only a run assigns clusters.
    pub fn is_counted(&self) -> bool {
        self.cluster_ids().any(|cluster_id| cluster_id.is_some())
    }

    pub fn cluster_ids(&self) -> impl Iterator<Item = Option<ClusterId>> {
        self.faces.iter().map(|face| face.cluster_id.map(ClusterId))
    }

    /// The people whom the story mentions, as stored or in `prediction`, and those whom `prediction` suggests.
    pub fn list_people<'a>(&'a self, prediction: &'a StoryPrediction) -> impl Iterator<Item = PersonId> {
        let suggested = prediction.faces.iter().filter_map(|face| Some(face.suggestion?.person));
        self.person_ids.iter().chain(&prediction.people).flatten().copied().chain(suggested)
    }

    fn diff_mentions(&self, prediction: &StoryPrediction) -> impl Iterator<Item = (MentionId, Option<PersonId>)> {
        let mentions = izip!(&self.mention_ids, &self.person_ids, &prediction.people);
        mentions.filter(|(_, stored, predicted)| stored != predicted).map(|(&id, _, &predicted)| (id, predicted))
    }

    fn diff_faces(&self, prediction: &StoryPrediction) -> impl Iterator<Item = LearnedColumns> {
        let faces = self.faces.iter().zip(&prediction.faces).filter(|(stored, _)| stored.erased_person_id.is_none());
        faces.filter_map(move |(stored, face)| {
            Some(self.to_columns(stored, face, &prediction.people)).filter(|columns| !columns.is_close_to(stored))
        })
    }

    fn to_columns(
        &self,
        stored: &LearnedColumns,
        face: &FacePrediction,
        people: &[Option<PersonId>],
    ) -> LearnedColumns {
        // Rounding down never turns an unsure link into a sure one.
        let round_down = |value: f32| (value * 1000.0).floor() / 1000.0;
        LearnedColumns {
            id: stored.id,
            namedness: round_down(face.namedness),
            cluster_id: face.cluster.map(i64::from).or(stored.cluster_id),
            mention_id: face.link.map(|link| self.mention_ids[link.mention_index].0),
            person_id: face.link.and_then(|link| people[link.mention_index]).map(i64::from),
            confidence: face.link.map(|link| round_down(link.confidence)),
            prior_probability: face.link.map(|link| round_down(link.prior_probability)),
            reason: face.link.map(|link| link.reason),
            similar_story_count: face.link.map(|link| link.similar_story_count as i16),
            exemplar_weight: round_down(face.exemplar_weight),
            suggested_person_id: face.suggestion.map(|suggestion| suggestion.person.0),
            suggested_confidence: face.suggestion.map(|suggestion| round_down(suggestion.confidence)),
            review_priority: round_down(face.review_priority()),
            erased_person_id: None,
        }
    }
}

/// The caller must have locked the stories' rows.
pub async fn write_predictions(
    transaction: &mut Transaction<impl LinkWriter>,
    stories: &[(StoryKey, &StoredStory, &StoryPrediction)],
) -> Result<()> {
    let (mut story_keys, mut mentions, mut faces) = (Vec::new(), Vec::new(), Vec::new());
    for (story_key, stored, prediction) in stories {
        story_keys.push(story_key.0);
        mentions
            .extend(stored.diff_mentions(prediction).map(|(id, person_id)| json!({"id": id, "person_id": person_id})));
        faces.extend(stored.diff_faces(prediction));
    }
    // The redundant filter on `story_key` forces an index scan, whatever the table statistics are.
    let update = sqlx::query(
        "with updated_mentions as (
             update mentions set person_id = new.person_id from jsonb_populate_recordset(null::mentions, $1) as new
             where mentions.id = new.id and mentions.story_key = any($3))
         update faces
         set (namedness, cluster_id, mention_id, person_id, confidence, prior_probability, reason, similar_story_count,
              exemplar_weight, suggested_person_id, suggested_confidence, review_priority)
           = (new.namedness, new.cluster_id, new.mention_id, new.person_id, new.confidence, new.prior_probability,
              new.reason, new.similar_story_count, new.exemplar_weight, new.suggested_person_id,
              new.suggested_confidence, new.review_priority)
         from jsonb_populate_recordset(null::faces, $2) as new
         where faces.id = new.id and faces.story_key = any($3) and faces.erased_person_id is null",
    );
    update.bind(Json(mentions)).bind(Json(faces)).bind(story_keys).execute(transaction.connection()).await?;
    Ok(())
}
