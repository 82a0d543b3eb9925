//! Computes the links of one story from its rows and the gallery, with no I/O.

use cutline_core::{Mention, MentionId, NormalizedName};
use cutline_linking::{
    ConfirmedPerson, Gallery, MentionMatch, Story, StoryPrediction, Weights, link_story, match_confirmed_face,
};
use itertools::Itertools;

use super::{
    mention_changes::MentionChange,
    predictions::StoredStory,
    story_rows::{MentionRow, PersonRow, StoryRows},
};

pub struct LinkPlan {
    /// To be applied in order, before `prediction`.
    pub mention_changes: Vec<MentionChange>,
    /// The story after `mention_changes`.
    pub story: Story,
    pub stored: StoredStory,
    pub prediction: StoryPrediction,
    /// For each mention: whether its text is a known alias of its predicted person.
    pub has_known_alias: Vec<bool>,
}

pub fn plan_links(mut rows: StoryRows, gallery: &Gallery) -> LinkPlan {
    let mut mention_changes = revert_outdated_mentions(&mut rows);
    for person in rows.confirmed_people().unique_by(|person| person.id).cloned().collect_vec() {
        if rows.find_mention_of(person.id).is_none() {
            mention_changes.extend(add_mention_of(&mut rows, person, gallery));
        }
    }

    let (story, stored) = (gallery.center.apply_to_story(rows.to_story()), rows.to_stored());
    let prediction = link_story(&story, stored.is_counted(), gallery, Weights::fitted());
    let has_known_alias = (story.mentions.iter().zip(&prediction.people))
        .map(|(mention, person_id)| person_id.is_some_and(|person_id| gallery.has_alias(person_id, &mention.name)))
        .collect();
    LinkPlan { mention_changes, story, stored, prediction, has_known_alias }
}

/// Deletes or restores the mentions that were added or reassigned for a decision which no longer applies.
fn revert_outdated_mentions(rows: &mut StoryRows) -> Vec<MentionChange> {
    let mut changes = Vec::new();
    for index in (0..rows.mentions.len()).rev() {
        let Some(id) = rows.mentions[index].id.filter(|_| !rows.is_confirmed(index)).map(MentionId) else { continue };
        let row = &mut rows.mentions[index];
        if row.is_from_decision {
            rows.mentions.remove(index);
            changes.push(MentionChange::Delete(id));
        } else if let Some(displaced) = row.displaced_person.take() {
            changes.push(MentionChange::Restore { id, person_id: displaced.id });
            row.person = Some(displaced);
        }
    }
    changes
}

/// Gives the faces that are confirmed as `person` a mention to link to: one of the caption's, or else a new one.
fn add_mention_of(rows: &mut StoryRows, mut person: PersonRow, gallery: &Gallery) -> Vec<MentionChange> {
    let story = gallery.center.apply_to_story(rows.to_story());
    let (name, is_named_by_story) = (NormalizedName::new(&person.name), person.is_named_by_story);
    let confirmed = ConfirmedPerson { id: person.id, name, is_named_by_story };
    let face_index = rows.find_face_of(person.id);
    let mut changes = Vec::new();
    let index = match face_index.and_then(|face_index| match_confirmed_face(&story, face_index, &confirmed, gallery)) {
        Some(MentionMatch::Same(index)) => index,
        Some(MentionMatch::Renamed(index)) => {
            changes.push(MentionChange::Rename { person_id: person.id, name: story.mentions[index].text.clone() });
            index
        }
        Some(MentionMatch::Known(index, known_id)) => {
            changes.push(MentionChange::TransferDecisions { source_id: person.id, target_id: known_id });
            person = PersonRow { id: known_id, name: story.mentions[index].text.clone(), ..person };
            rows.replace_confirmed_person(confirmed.id, &person);
            index
        }
        None if person.is_erased => return changes,
        None => {
            changes.push(MentionChange::Append(person.id));
            rows.mentions.push(create_decision_mention(rows.key.0, person));
            return changes;
        }
    };
    let row = &mut rows.mentions[index];
    let previous_id = row.person_id().or_else(|| gallery.get_default_person(&story.mentions[index].name));
    let (person_id, displaced_id) = (person.id, previous_id.filter(|&id| id != person.id));
    changes.extend(row.id.map(|id| MentionChange::Assign { id: MentionId(id), person_id, displaced_id }));
    row.person = Some(person);
    changes
}

fn create_decision_mention(story_key: i64, person: PersonRow) -> MentionRow {
    let mention =
        Mention { text: person.name.clone(), spans: Vec::new(), position: None, row: None, picturedness: 0.0 };
    MentionRow {
        story_key,
        id: None,
        mention,
        person: Some(person),
        displaced_person: None,
        is_from_decision: true,
        pinned_person_id: None,
    }
}
