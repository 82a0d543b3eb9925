//! The API types of the edit log.

use chrono::{DateTime, Utc};
use cutline_core::{FaceId, PersonId};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    log::EditRow,
    queries::{EditId, EditKind},
};
use crate::db::to_typed_ids;

#[derive(Debug, Serialize, ToSchema)]
pub struct Edit {
    pub id: EditId,
    pub kind: EditKind,
    pub status: EditStatus,
    /// The name of the API key that made the edit.
    #[serde(rename = "key")]
    pub key_name: String,
    pub at: DateTime<Utc>,
    pub person_id: Option<PersonId>,
    pub person_status: Option<PersonStatus>,
    /// That person's display name; null unless `person_status` is `current`.
    pub name: Option<String>,
    /// For a merge, the person who was merged into `person_id`; for a split, the original person.
    pub other_person_id: Option<PersonId>,
    pub other_name: Option<String>,
    /// Set if the edit decided one face.
    pub face_id: Option<FaceId>,
    /// A few of the decided faces that still exist.
    pub face_ids: Vec<FaceId>,
    /// Set if the edit concerns one story, while that story exists.
    pub story_id: Option<String>,
    /// How many faces the edit decided.
    #[serde(rename = "faces")]
    pub face_count: i32,
    pub changes: Vec<FieldChange>,
    pub undone_at: Option<DateTime<Utc>>,
    pub undone_by: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EditStatus {
    Active,
    /// Later changes have replaced all that it set.
    Overruled,
    /// Its faces or its story are gone, or its decisions have been withdrawn.
    Obsolete,
    Undone,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PersonStatus {
    Current,
    Erased,
    /// No story mentions the person any more.
    Deleted,
}

/// The values are text for display.
#[derive(Debug, Serialize, ToSchema)]
pub struct FieldChange {
    /// `person`, `name`, `aliases`, `external_ids` or `caption`.
    pub field: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl From<EditRow> for Edit {
    fn from(row: EditRow) -> Self {
        let (status, person_status) = (determine_status(&row), determine_person_status(&row));
        let mut changes = row.changes;
        if row.face_count > 0 {
            let name = row.person_name.clone().filter(|_| row.kind != EditKind::Exclude);
            changes.insert("person".into(), [row.previous_person_name, name]);
        }
        Self {
            id: row.id,
            kind: row.kind,
            status,
            key_name: row.key_name,
            at: row.at,
            person_id: row.person_id.map(PersonId),
            person_status,
            name: row.person_name,
            other_person_id: row.other_person_id.map(PersonId),
            other_name: row.other_person_name,
            face_id: row.face_id.map(FaceId),
            face_ids: to_typed_ids(row.face_ids),
            story_id: row.story_id,
            face_count: row.face_count,
            changes: changes.into_iter().map(|(field, [before, after])| FieldChange { field, before, after }).collect(),
            undone_at: row.undone_at,
            undone_by: row.undone_by,
        }
    }
}

fn determine_status(row: &EditRow) -> EditStatus {
    match row.is_in_force {
        _ if row.undone_at.is_some() => EditStatus::Undone,
        Some(false) => EditStatus::Overruled,
        None if row.face_count > 0 || row.kind == EditKind::Caption => EditStatus::Obsolete,
        _ => EditStatus::Active,
    }
}

fn determine_person_status(row: &EditRow) -> Option<PersonStatus> {
    Some(match (row.is_person_erased?, &row.person_name) {
        (true, _) => PersonStatus::Erased,
        (false, None) => PersonStatus::Deleted,
        (false, Some(_)) => PersonStatus::Current,
    })
}
