//! The dependencies of the routes that read or change people and decisions.

use std::fmt::Debug;

use axum::Json;

use crate::{
    config::Limits,
    db::Database,
    edits::{Edit, EditContext, EditId, execute_edit},
    error::Result,
    gallery::GalleryCache,
    http::ApiResult,
    runtime::Tasks,
};

#[derive(Clone)]
pub struct PeopleState {
    pub database: Database,
    pub gallery: GalleryCache,
    pub tasks: Tasks,
    pub limits: Limits,
}

impl PeopleState {
    /// See [`execute_edit`].
    pub async fn execute_edit<Request, Attempt>(
        &self,
        context: EditContext,
        request: Request,
        apply: fn(Self, EditContext, Request) -> Attempt,
    ) -> ApiResult<Json<Edit>>
    where
        Request: Clone + Debug + Send + Sync + 'static,
        Attempt: Future<Output = Result<EditId>> + Send + 'static,
    {
        Ok(Json(execute_edit((&self.database, &self.tasks), self.clone(), context, request, apply).await?))
    }
}
