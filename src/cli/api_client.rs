//! The HTTP client by which commands call a running service.

use std::{net::IpAddr, time::Duration};

use anyhow::{Context, Error, Result, anyhow, bail};
use backon::{ConstantBuilder, Retryable};
use reqwest::{
    RequestBuilder, Response, StatusCode, Url,
    header::{HeaderMap, RETRY_AFTER},
    multipart::Form,
    redirect,
};
use serde_json::Value;
use tokio::time::Instant;

use crate::runtime::build_http_client;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Other requests have no timeout, since the duration of a learning run depends on the archive's size.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(600);
/// How long one request is retried while the service is busy.
const RETRY_TIMEOUT: Duration = Duration::from_secs(300);
const MIN_RETRY_DELAY: Duration = Duration::from_secs(1);

/// A failure that would affect every other request too.
#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    #[error("no Cutline service responds at {url} ({cause}); start one with `cutline serve`, or check the address")]
    Unreachable { url: String, cause: String },
    #[error("the service rejected the API key: {0}")]
    KeyRejected(String),
    #[error("the service is busy or not ready, so try again later: {detail}")]
    Busy { detail: String, retry_delay: Duration },
}

pub struct JsonResponse {
    pub headers: HeaderMap,
    pub body: Value,
}

pub struct ApiClient {
    http_client: reqwest::Client,
    base_url: String,
    api_key: String,
}

impl ApiClient {
    pub fn new(base_url: &str, api_key: &str) -> Result<Self> {
        let url = Url::parse(base_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url =
            url.with_context(|| format!("{base_url:?} is not an HTTP URL; use one like http://127.0.0.1:8080"))?;
        // A redirect would turn a POST into a GET that appears to succeed.
        let mut builder = build_http_client().connect_timeout(CONNECT_TIMEOUT).redirect(redirect::Policy::none());
        if is_local_host(&url) {
            builder = builder.no_proxy();
        }
        if url.scheme() == "http" {
            // Loading the system's root certificates fails on a machine that has none.
            builder = builder.tls_certs_only([]);
        }
        Ok(Self {
            http_client: builder.build()?,
            base_url: base_url.trim_end_matches('/').into(),
            api_key: api_key.into(),
        })
    }

    pub async fn get(&self, path_and_query: &str) -> Result<Value> {
        Ok(self.send_with_retry(|| self.http_client.get(self.format_url(path_and_query))).await?.body)
    }

    pub async fn post_json(&self, path: &str, body: &Value) -> Result<Value> {
        Ok(self.send_with_retry(|| self.http_client.post(self.format_url(path)).json(body)).await?.body)
    }

    /// Calls `build_form` for each attempt, since sending consumes a form.
    pub async fn post_form(&self, path: &str, build_form: impl Fn() -> Form) -> Result<JsonResponse> {
        let url = self.format_url(path);
        self.send_with_retry(|| self.http_client.post(&url).multipart(build_form()).timeout(UPLOAD_TIMEOUT)).await
    }

    fn format_url(&self, path: &str) -> String {
        format!("{}{path}", self.base_url)
    }

    /// Retries after a 429 or a 503, with the delay of `Retry-After`, unless that would exceed `RETRY_TIMEOUT`.
    async fn send_with_retry(&self, build_request: impl Fn() -> RequestBuilder) -> Result<JsonResponse> {
        let deadline = Instant::now() + RETRY_TIMEOUT;
        let get_retry_delay = |error: &Error, _| match error.downcast_ref() {
            Some(&ServiceError::Busy { retry_delay, .. }) => {
                (retry_delay <= deadline.saturating_duration_since(Instant::now())).then_some(retry_delay)
            }
            _ => None,
        };
        let send = || self.send_request(build_request());
        send.retry(ConstantBuilder::new().without_max_times()).adjust(get_retry_delay).await
    }

    async fn send_request(&self, request: RequestBuilder) -> Result<JsonResponse> {
        let response =
            request.bearer_auth(&self.api_key).send().await.map_err(|error| self.convert_send_error(error))?;
        match response.status() {
            status if status.is_success() => {
                let (headers, body) = (response.headers().clone(), response.json().await);
                let body = body.with_context(|| format!("the response from {} is not JSON", self.base_url))?;
                Ok(JsonResponse { headers, body })
            }
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                let retry_delay = parse_retry_after(&response);
                bail!(ServiceError::Busy { detail: read_problem_detail(response).await, retry_delay })
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                bail!(ServiceError::KeyRejected(read_problem_detail(response).await))
            }
            _ => bail!(read_problem_detail(response).await),
        }
    }

    fn convert_send_error(&self, error: reqwest::Error) -> Error {
        let is_connect_error = error.is_connect();
        let cause = Error::from(error).root_cause().to_string();
        if is_connect_error {
            ServiceError::Unreachable { url: self.base_url.clone(), cause }.into()
        } else {
            anyhow!("the request to {} got no response: {cause}", self.base_url)
        }
    }
}

fn is_local_host(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

fn parse_retry_after(response: &Response) -> Duration {
    let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    Duration::from_secs(seconds.unwrap_or(0)).max(MIN_RETRY_DELAY)
}

/// Falls back to the status for a response that is not a problem document, such as a proxy's.
async fn read_problem_detail(response: Response) -> String {
    let fallback = format!("{} responded with {}", response.url(), response.status());
    let problem: Value = response.json().await.unwrap_or_default();
    problem["detail"].as_str().map_or(fallback, String::from)
}
