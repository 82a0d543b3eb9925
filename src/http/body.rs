//! Reads request bodies within limits on their size and rate.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use anyhow::anyhow;
use axum::{
    body::{Body, BodyDataStream, Bytes},
    extract::{FromRequest, Request},
    http::{StatusCode, header},
    middleware::Next,
    response::Response,
};
use futures_util::{StreamExt, stream};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout_at};

use super::{
    headers::get_header,
    problem::{ApiResult, Problem},
};
use crate::{
    config::Limits,
    runtime::{MemoryBudget, MemoryReservation},
};

const MIN_KB_PER_SECOND: u64 = 32;
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

/// Extracts a JSON body, whatever its `Content-Type`. An empty body is `{}`.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, State: Sync> FromRequest<State> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &State) -> ApiResult<Self> {
        let limits = *request.extensions().get::<Limits>().ok_or_else(|| anyhow!("the router sets no limits"))?;
        let max_bytes = limits.max_text_bytes();
        let reader = BodyReader::new(request, limits, max_bytes, reject_large_text(max_bytes))?;
        parse_json(&reader.read_to_end().await?).map(Self)
    }
}

pub fn reject_large_text(max_bytes: usize) -> Problem {
    let detail = format!("the request is larger than the limit of {max_bytes} bytes; send less text");
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
}

pub fn parse_json<T: DeserializeOwned>(body: &[u8]) -> ApiResult<T> {
    // RFC 8259 allows no other encoding, but lets a parser skip a byte order mark.
    let text = str::from_utf8(if body.is_empty() { b"{}" } else { body })
        .map_err(|_| Problem::new(StatusCode::BAD_REQUEST, "the body is not UTF-8; send JSON in that encoding"))?
        .trim_start_matches('\u{feff}');
    let parsed = axum::Json::from_bytes(text.as_bytes());
    parsed.map(|axum::Json(value)| value).map_err(|error| Problem::new(error.status(), error.body_text()))
}

pub struct BodyReader {
    chunks: BodyDataStream,
    content_length: Option<usize>,
    max_bytes: usize,
    size_problem: Problem,
    stall_timeout: Duration,
    received_bytes: usize,
    first_read: Option<Instant>,
}

impl BodyReader {
    /// Returns `size_problem` without reading if `Content-Length` exceeds `max_bytes`.
    pub fn new(request: Request, limits: Limits, max_bytes: usize, size_problem: Problem) -> ApiResult<Self> {
        let content_length =
            get_header(request.headers(), header::CONTENT_LENGTH.as_str()).and_then(|length| length.parse().ok());
        if content_length > Some(max_bytes) {
            return Err(size_problem);
        }
        Ok(Self {
            chunks: request.into_body().into_data_stream(),
            content_length,
            max_bytes,
            size_problem,
            stall_timeout: limits.stall_timeout(),
            received_bytes: 0,
            first_read: None,
        })
    }

    /// Fails if the client stalls for `stall_timeout`, or falls that far behind `MIN_KB_PER_SECOND`.
    pub async fn read_chunk(&mut self) -> ApiResult<Option<Bytes>> {
        let now = Instant::now();
        let time_at_min_rate = Duration::from_millis(self.received_bytes as u64 / MIN_KB_PER_SECOND);
        let deadline = now.min(*self.first_read.get_or_insert(now) + time_at_min_rate) + self.stall_timeout;
        let chunk = timeout_at(deadline, self.chunks.next()).await.map_err(|_| {
            let detail = format!(
                "the request stalled for {} s, or was slower than {MIN_KB_PER_SECOND} kB a second; send it again",
                self.stall_timeout.as_secs()
            );
            Problem::new(StatusCode::REQUEST_TIMEOUT, detail)
        })?;
        let chunk = chunk.transpose().map_err(|error| {
            Problem::new(StatusCode::BAD_REQUEST, format!("the request body is incomplete: {error}"))
        })?;
        self.received_bytes += chunk.as_ref().map_or(0, Bytes::len);
        if self.received_bytes > self.max_bytes { Err(self.size_problem.clone()) } else { Ok(chunk) }
    }

    /// Reads the body once `budget` has memory for it. Until then, TCP back-pressure holds the client.
    pub async fn read_within(self, budget: &MemoryBudget) -> ApiResult<(Bytes, MemoryReservation)> {
        let mut reservation = budget.reserve(self.content_length.unwrap_or(self.max_bytes)).await?;
        let body = self.read_to_end().await?;
        reservation.shrink_to(body.len());
        Ok((body, reservation))
    }

    async fn read_to_end(mut self) -> ApiResult<Bytes> {
        let mut body = Vec::with_capacity(self.content_length.unwrap_or(0));
        while let Some(chunk) = self.read_chunk().await? {
            body.extend_from_slice(&chunk);
        }
        Ok(body.into())
    }
}

/// Discards the rest of a rejected request's body, for up to `DRAIN_TIMEOUT`. Many clients send the whole body before
/// they read the response, and would otherwise get a connection reset instead of the problem document.
pub(super) async fn drain_rejected_body(request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let shared_body = Arc::new(Mutex::new(body.into_data_stream().fuse()));
    let stream_chunks = || {
        let body = shared_body.clone();
        stream::poll_fn(move |context| body.lock().unwrap_or_else(PoisonError::into_inner).poll_next_unpin(context))
    };
    let response = next.run(Request::from_parts(parts, Body::from_stream(stream_chunks()))).await;
    if response.status().as_u16() >= 400 {
        let drain = stream_chunks().take_while(|chunk| std::future::ready(chunk.is_ok())).count();
        tokio::spawn(tokio::time::timeout(DRAIN_TIMEOUT, drain));
    }
    response
}
