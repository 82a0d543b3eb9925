//! Executes a request that makes or undoes an edit, at most once.

use std::fmt::Debug;

use super::{
    context::EditContext,
    dto::Edit,
    log::get_edit,
    queries::{EditId, find_edit_of_request},
};
use crate::{
    db::{Database, locks::retry_while_person_locked},
    error::Result,
    runtime::Tasks,
};

/// Runs `apply(state, context, request)` to completion, even if the client disconnects, and again while one of its
/// people is locked. A repeated request with an idempotency key returns the first one's edit.
pub async fn execute_edit<State, Request, Apply, Attempt>(
    (database, tasks): (&Database, &Tasks),
    state: State,
    context: EditContext,
    request: Request,
    apply: Apply,
) -> Result<Edit>
where
    State: Clone + Send + Sync + 'static,
    Request: Clone + Debug + Send + Sync + 'static,
    Apply: Fn(State, EditContext, Request) -> Attempt + Send + Sync + 'static,
    Attempt: Future<Output = Result<EditId>> + Send + 'static,
{
    let context = context.with_request(&request);
    let request_hash = context.request_hash.clone();
    let find_first_edit = || find_edit_of_request(database.pool(), request_hash.as_deref());
    let attempt = move || apply(state.clone(), context.clone(), request.clone());
    let edit_id = match find_first_edit().await? {
        Some(edit_id) => edit_id,
        None => match tasks.spawn_uncancellable(retry_while_person_locked(attempt)).await {
            Ok(edit_id) => edit_id,
            // The first request may have been in progress, and have caused this failure.
            Err(error) => find_first_edit().await?.ok_or(error)?,
        },
    };
    get_edit(database.pool(), edit_id).await.map(Edit::from)
}
