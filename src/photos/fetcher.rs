//! Fetches photos by URL, only from the hosts in `fetch_hosts`.
//!
//! A URL may contain a password or a token, so error messages and logs contain only its host.

use std::{error::Error as _, sync::Arc, time::Duration};

use anyhow::anyhow;
use bytes::Bytes;
use cutline_media::PhotoError;
use reqwest::{Response, StatusCode, Url, redirect};

use crate::{
    config::HostPattern,
    error::{Error, Result},
    runtime::{MemoryBudget, build_http_client},
};

const MAX_REDIRECTS: usize = 5;
const NOT_HTTP_MESSAGE: &str = "the photo's address is not an HTTP or HTTPS URL; give one, or send the file itself";

/// A URL on a listed host.
pub struct AllowedUrl(Url);

#[derive(Clone)]
pub struct PhotoFetcher {
    hosts: Arc<[HostPattern]>,
    /// `None` if `hosts` is empty.
    client: Option<reqwest::Client>,
    max_bytes: usize,
    budget: MemoryBudget,
}

impl PhotoFetcher {
    pub fn new(
        hosts: &[HostPattern],
        timeout: Duration,
        max_bytes: usize,
        budget: MemoryBudget,
    ) -> anyhow::Result<Self> {
        let hosts: Arc<[HostPattern]> = hosts.into();
        let redirect_hosts = hosts.clone();
        let policy = redirect::Policy::custom(move |attempt| match check_host(&redirect_hosts, attempt.url()) {
            Ok(()) if attempt.previous().len() <= MAX_REDIRECTS => attempt.follow(),
            Ok(()) => attempt.error(format!("there are more than {MAX_REDIRECTS} redirects")),
            Err(message) => attempt.error(message),
        });
        // A `Referer` header would leak one host's token to the next.
        let builder = build_http_client().redirect(policy).referer(false).timeout(timeout);
        let builder = builder.user_agent(concat!("cutline/", env!("CARGO_PKG_VERSION")));
        Ok(Self { client: (!hosts.is_empty()).then(|| builder.build()).transpose()?, hosts, max_bytes, budget })
    }

    /// Makes no connection and no DNS lookup.
    pub fn check_url(&self, url: &str) -> Result<AllowedUrl> {
        let url = Url::parse(url).map_err(|_| Error::Invalid(NOT_HTTP_MESSAGE.into()))?;
        check_host(&self.hosts, &url).map_err(Error::Invalid)?;
        Ok(AllowedUrl(url))
    }

    pub async fn fetch(&self, AllowedUrl(url): AllowedUrl) -> Result<Bytes> {
        let client = self.client.as_ref().ok_or_else(|| anyhow!("a URL was allowed although fetch_hosts is empty"))?;
        let authority = format_authority(&url);
        let convert_error = |error| convert_request_error(error, &authority);
        let mut response = client.get(url).send().await.and_then(Response::error_for_status).map_err(convert_error)?;
        let expected_size =
            response.content_length().map_or(self.max_bytes, |length| length.try_into().unwrap_or(usize::MAX));
        self.check_size(expected_size)?;
        let mut reservation = self.budget.reserve(expected_size).await?;
        let mut file = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(convert_error)? {
            self.check_size(file.len() + chunk.len())?;
            file.extend_from_slice(&chunk);
        }
        reservation.shrink_to(file.len());
        Ok(reservation.attach(file))
    }

    fn check_size(&self, byte_count: usize) -> Result<()> {
        if byte_count > self.max_bytes {
            return Err(PhotoError::TooManyBytes { byte_count, limit: self.max_bytes }.into());
        }
        Ok(())
    }
}

fn check_host(hosts: &[HostPattern], url: &Url) -> Result<(), String> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err(NOT_HTTP_MESSAGE.into());
    }
    if hosts.iter().any(|host| host.matches(url)) {
        return Ok(());
    }
    let cause = if hosts.is_empty() { "no host is listed" } else { "that host is not listed" };
    let authority = format_authority(url);
    Err(format!("the photo is on {authority}, and {cause} in fetch_hosts; list it, or send the file itself"))
}

fn format_authority(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    url.port().map_or_else(|| host.into(), |port| format!("{host}:{port}"))
}

fn convert_request_error(error: reqwest::Error, authority: &str) -> Error {
    let is_transient = |status: StatusCode| {
        status.is_server_error() || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS)
    };
    match (error.status(), error.source()) {
        (Some(status), _) if !is_transient(status) => {
            Error::Invalid(format!("{authority} responded with {status} for the photo; check its URL"))
        }
        (_, Some(cause)) if error.is_redirect() => {
            Error::Invalid(format!("a redirect from {authority} was not followed: {cause}"))
        }
        _ => Error::Unavailable("photo's host", anyhow!(error.without_url()).context(authority.to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_allowed(url: &str) -> bool {
        let patterns = ["Photos.Example", " *.wire.example", "cms.example:80", "[::1]:8443", ""];
        check_host(&patterns.map(|pattern| pattern.parse().unwrap()), &url.parse().unwrap()).is_ok()
    }

    #[test]
    fn listed_hosts_are_allowed() {
        for url in [
            "https://photos.example/a.jpg",
            "http://user:secret@PHOTOS.example:80/",
            "https://a.b.wire.example/",
            "http://cms.example/",
            "https://[::1]:8443/",
        ] {
            assert!(is_allowed(url), "{url}");
        }
    }

    #[test]
    fn similar_hosts_and_other_ports_are_rejected() {
        for url in [
            "https://photos.example:8443/",
            "https://photos.example.other.example/",
            "https://photos.example@other.example/",
            "https://myphotos.example/",
            "https://wire.example/",
            "https://hotwire.example/",
            "https://cms.example/",
            "ftp://photos.example/",
        ] {
            assert!(!is_allowed(url), "{url}");
        }
    }
}
