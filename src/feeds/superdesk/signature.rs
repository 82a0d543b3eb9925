//! Superdesk's request signature.

use hmac::{Hmac, KeyInit, Mac};
use sha1::Sha1;

pub(super) const SIGNATURE_HEADER: &str = "x-superdesk-signature";

/// Verifies a streamed body against its signature header: `sha1=` and the HMAC in hexadecimal.
pub(super) struct SignatureVerifier {
    mac: Hmac<Sha1>,
    signature: Vec<u8>,
}

impl SignatureVerifier {
    /// Returns `None` if `header` is malformed.
    pub fn new(secret: &str, header: &str) -> Option<Self> {
        let signature = hex::decode(header.strip_prefix("sha1=")?).ok()?;
        Some(Self { mac: Hmac::new_from_slice(secret.as_bytes()).ok()?, signature })
    }

    pub fn update(&mut self, chunk: &[u8]) {
        self.mac.update(chunk);
    }

    /// Compares in constant time.
    pub fn verify(self) -> bool {
        self.mac.verify_slice(&self.signature).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // The second HMAC-SHA1 test case of RFC 2202.
    const SECRET: &str = "Jefe";
    const CHUNKS: [&str; 2] = ["what do ya want ", "for nothing?"];
    const HEADER: &str = "sha1=effcdf6ae5eb2fa2d27416d5f184df9c259a7c79";

    fn verify_chunks(secret: &str, header: &str, chunks: [&str; 2]) -> bool {
        SignatureVerifier::new(secret, header).is_some_and(|mut verifier| {
            chunks.iter().for_each(|chunk| verifier.update(chunk.as_bytes()));
            verifier.verify()
        })
    }

    #[test]
    fn valid_signature_is_accepted() {
        assert!(verify_chunks(SECRET, HEADER, CHUNKS));
    }

    #[test]
    fn modified_body_is_rejected() {
        assert!(!verify_chunks(SECRET, HEADER, [CHUNKS[0], "for nothing!"]));
    }

    #[test]
    fn other_secret_is_rejected() {
        assert!(!verify_chunks("jefe", HEADER, CHUNKS));
    }

    #[test]
    fn truncated_signature_is_rejected() {
        assert!(!verify_chunks(SECRET, &HEADER[..15], CHUNKS));
        assert!(!verify_chunks(SECRET, "sha1=", CHUNKS));
    }
}
