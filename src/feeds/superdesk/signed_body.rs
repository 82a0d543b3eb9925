//! Extracts a request body and verifies its signature.

use std::time::Duration;

use axum::{extract::Request, http::StatusCode};
use bytes::Bytes;
use tokio::{sync::Semaphore, time::timeout};

use super::signature::{SIGNATURE_HEADER, SignatureVerifier};
use crate::{
    error::Error,
    feeds::state::FeedsState,
    http::{
        ApiResult, Problem,
        body::{BodyReader, reject_large_text},
        headers::get_header,
    },
};

/// A body is unauthenticated until it has been read, so both the number of reads and their duration are bounded.
static READ_PERMITS: Semaphore = Semaphore::const_new(8);
const READ_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) struct SignedBody {
    pub bytes: Bytes,
    /// `bytes` is only a prefix of the body.
    pub is_truncated: bool,
}

pub(super) fn require_secret(state: &FeedsState) -> ApiResult<&str> {
    let detail = "Superdesk's push is disabled; set superdesk_secret to enable it";
    state.superdesk_secret.as_deref().ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, detail))
}

/// Verifies a body of up to `max_body_bytes`, and returns up to `max_buffered_bytes` of it.
pub(super) async fn read_signed_body(
    state: &FeedsState,
    request: Request,
    max_buffered_bytes: usize,
    max_body_bytes: usize,
) -> ApiResult<SignedBody> {
    let header = get_header(request.headers(), SIGNATURE_HEADER).unwrap_or_default();
    let verifier = SignatureVerifier::new(require_secret(state)?, header);
    let verifier = verifier.ok_or_else(|| reject_signature("is missing or malformed"))?;
    let _permit = READ_PERMITS.try_acquire().map_err(|_| Error::Busy)?;
    let reader = BodyReader::new(request, state.limits, max_body_bytes, reject_large_text(max_body_bytes))?;
    timeout(READ_TIMEOUT, read_and_verify(reader, verifier, max_buffered_bytes)).await.map_err(|_| {
        let detail = format!("the request took longer than {} s; send it again", READ_TIMEOUT.as_secs());
        Problem::new(StatusCode::REQUEST_TIMEOUT, detail)
    })?
}

async fn read_and_verify(
    mut reader: BodyReader,
    mut verifier: SignatureVerifier,
    max_buffered_bytes: usize,
) -> ApiResult<SignedBody> {
    let (mut buffer, mut body_length) = (Vec::new(), 0);
    while let Some(chunk) = reader.read_chunk().await? {
        body_length += chunk.len();
        verifier.update(&chunk);
        buffer.extend_from_slice(&chunk[..chunk.len().min(max_buffered_bytes - buffer.len())]);
    }
    if !verifier.verify() {
        return Err(reject_signature("does not match"));
    }
    Ok(SignedBody { bytes: buffer.into(), is_truncated: body_length > max_buffered_bytes })
}

fn reject_signature(cause: &str) -> Problem {
    let detail = format!("the signature {cause}; set the destination's secret token to the value of superdesk_secret");
    Problem::new(StatusCode::UNAUTHORIZED, detail)
}
