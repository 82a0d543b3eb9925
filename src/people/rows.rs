//! The row from which a `Person` is built.

use std::collections::BTreeMap;

use cutline_core::PersonId;

#[derive(sqlx::FromRow)]
pub struct PersonRow {
    #[sqlx(try_from = "i64")]
    pub id: PersonId,
    pub revision: i64,
    pub name: String,
    pub aliases: Vec<String>,
    #[sqlx(json)]
    pub external_ids: BTreeMap<String, String>,
    pub story_count: i64,
    pub face_count: i64,
    pub best_face_id: Option<i64>,
    /// As of the last learning run.
    pub mention_count: i32,
    /// Of all people, as of the last learning run.
    pub total_mention_count: i64,
}
