//! Integration tests of `cutline-postgres`. They need an installed Postgres, and make no network request.

mod download;
mod server;

/// Returns a client builder for loopback servers.
fn create_http_client() -> reqwest::ClientBuilder {
    #[expect(deprecated, reason = "the other provider needs cmake on some platforms")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().no_proxy()
}
