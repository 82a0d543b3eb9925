//! The API type of `/v1/erasures`.

use chrono::{DateTime, Utc};
use cutline_core::PersonId;
use serde::Serialize;
use utoipa::ToSchema;

use super::queries::ErasureRow;

#[derive(Debug, Serialize, ToSchema)]
pub struct Erasure {
    pub person_id: PersonId,
    pub name: String,
    #[serde(rename = "at")]
    pub erased_at: DateTime<Utc>,
}

impl From<ErasureRow> for Erasure {
    fn from(ErasureRow { person_id, name, erased_at }: ErasureRow) -> Self {
        Self { person_id, name, erased_at }
    }
}
