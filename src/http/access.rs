//! What a route requires of its caller. `auth/` enforces it.

use std::{collections::HashMap, fmt};

use axum::http::Method;
use serde::Serialize;
use utoipa::ToSchema;

/// What a key may do. Each scope includes the previous ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Scope {
    Read,
    Write,
    Admin,
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Admin => "admin",
        })
    }
}

#[derive(Clone, Copy)]
pub enum Access {
    /// Needs no key: a probe, or a route that authenticates the request itself.
    Public,
    Scoped(Scope),
}

impl From<Scope> for Access {
    fn from(scope: Scope) -> Self {
        Self::Scoped(scope)
    }
}

/// Keyed by method and route pattern.
pub type AccessRules = HashMap<(Method, String), Access>;

/// The authenticated client. It is a request extension on every route that is not public.
#[derive(Clone, Debug)]
pub struct Caller {
    pub key_name: String,
    pub scope: Scope,
}
