//! The API types of sessions.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::http::{Caller, Scope};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    /// An API key.
    pub key: String,
}

#[derive(Serialize, ToSchema)]
pub struct Session {
    /// The name of the key, as it appears in the edit log.
    key_name: String,
    scope: Scope,
}

impl From<Caller> for Session {
    fn from(Caller { key_name, scope }: Caller) -> Self {
        Self { key_name, scope }
    }
}
