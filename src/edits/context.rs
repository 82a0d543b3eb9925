//! What a request says about the edit that it makes: its author, its precondition and its idempotency key.

use std::fmt::Debug;

use axum::{extract::FromRequestParts, http::request::Parts};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use utoipa::IntoParams;

use super::revisions::IfMatch;
use crate::http::{ApiResult, Caller, Problem};

const MAX_IDEMPOTENCY_KEY_BYTES: usize = 255;

/// An extractor, for routes that are not public.
#[derive(Clone, Debug, Default)]
pub struct EditContext {
    pub key_name: String,
    pub if_match: IfMatch,
    /// If the request has an idempotency key: that key, with the caller, the method, the path and the body.
    pub(super) request_hash: Option<Vec<u8>>,
}

impl EditContext {
    /// For an edit that no request makes.
    pub fn from_key_name(key_name: &str) -> Self {
        Self { key_name: key_name.into(), ..Self::default() }
    }

    /// Adds `request` to the hash, so that a reused idempotency key never hides another change.
    pub(super) fn with_request(self, request: &impl Debug) -> Self {
        Self { request_hash: self.request_hash.map(|hash| hash_values((hash, request))), ..self }
    }
}

impl<State: Sync> FromRequestParts<State> for EditContext {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &State) -> ApiResult<Self> {
        let caller = parts.extensions.get::<Caller>().ok_or_else(|| anyhow::anyhow!("the route is public"))?;
        let idempotency_key = parts.headers.get("idempotency-key").filter(|key| !key.is_empty());
        if idempotency_key.is_some_and(|key| key.len() > MAX_IDEMPOTENCY_KEY_BYTES) {
            return Err(Problem::invalid(format!(
                "`Idempotency-Key` is longer than {MAX_IDEMPOTENCY_KEY_BYTES} bytes; send a shorter one, such as a UUID"
            )));
        }
        Ok(Self {
            if_match: IfMatch::from_headers(&parts.headers),
            request_hash: idempotency_key
                .map(|key| hash_values((key, &caller.key_name, &parts.method, parts.uri.path()))),
            key_name: caller.key_name.clone(),
        })
    }
}

fn hash_values(values: impl Debug) -> Vec<u8> {
    Sha256::digest(format!("{values:?}")).to_vec()
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "only describes the header in OpenAPI")]
pub struct IfMatchHeader {
    /// The `ETag` of the story or person as it was read. The status is 412 if an editor has changed it since.
    #[serde(rename = "If-Match")]
    if_match: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "only describes the header in OpenAPI")]
pub struct IdempotencyKeyHeader {
    /// Any unique text. A repeat of the request with the same text changes nothing, and returns the first one's edit.
    #[serde(rename = "Idempotency-Key")]
    idempotency_key: Option<String>,
}
