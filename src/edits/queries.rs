//! Writing to the edit log.

use cutline_core::PersonId;
use serde::{Deserialize, Serialize};
use sqlx::PgExecutor;
use utoipa::ToSchema;

use super::context::EditContext;
use crate::{
    db::{Transaction, define_id, locks::PeopleLocked},
    error::{Error, Result},
};

define_id!(
    /// The id of an entry in the edit log.
    EditId
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum EditKind {
    /// Faces were confirmed, reassigned or named.
    Confirm,
    Reject,
    /// Faces were found not to be one particular person.
    Exclude,
    NameCluster,
    /// A named region in the photo's file confirmed a face.
    FromFile,
    /// A story's caption was corrected.
    Caption,
    /// A person's name, aliases or external ids were set.
    Update,
    Merge,
    Split,
    Erase,
    Lift,
}

pub async fn record_edit(
    transaction: &mut Transaction<impl PeopleLocked>,
    kind: EditKind,
    context: &EditContext,
    person_id: Option<PersonId>,
) -> Result<EditId> {
    let insert = sqlx::query_scalar("insert into edits (kind, key_name, person_id) values ($1, $2, $3) returning id");
    let insert = insert.bind(kind).bind(&context.key_name).bind(person_id.map(i64::from));
    let edit_id = insert.fetch_one(transaction.connection()).await?;
    record_request(transaction, context, edit_id).await?;
    Ok(edit_id)
}

/// Returns `Error::Conflict` if the edit is already undone.
pub async fn mark_undone(
    transaction: &mut Transaction<impl PeopleLocked>,
    context: &EditContext,
    edit_id: EditId,
) -> Result<()> {
    let query = sqlx::query("update edits set undone_at = now(), undone_by = $2 where id = $1 and undone_at is null");
    match query.bind(edit_id).bind(&context.key_name).execute(transaction.connection()).await?.rows_affected() {
        0 => Err(Error::Conflict(format!("edit {edit_id} has been undone already"))),
        _ => record_request(transaction, context, edit_id).await,
    }
}

/// Fails if a concurrent request with the same hash commits first.
async fn record_request(
    transaction: &mut Transaction<impl PeopleLocked>,
    context: &EditContext,
    edit_id: EditId,
) -> Result<()> {
    if let Some(hash) = &context.request_hash {
        let insert = sqlx::query("insert into edit_requests (hash, edit_id) values ($1, $2)");
        insert.bind(hash).bind(edit_id).execute(transaction.connection()).await?;
    }
    Ok(())
}

pub(super) async fn find_edit_of_request(executor: impl PgExecutor<'_>, hash: Option<&[u8]>) -> Result<Option<EditId>> {
    let Some(hash) = hash else { return Ok(None) };
    Ok(sqlx::query_scalar("select edit_id from edit_requests where hash = $1")
        .bind(hash)
        .fetch_optional(executor)
        .await?)
}
