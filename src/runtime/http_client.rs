//! The common setup of all outbound HTTP clients.

/// Returns a client builder, after installing the process's TLS provider.
pub fn build_http_client() -> reqwest::ClientBuilder {
    // Fails only if a provider is already installed.
    #[expect(deprecated, reason = "the aws-lc provider needs cmake on some platforms")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
}
