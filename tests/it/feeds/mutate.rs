//! Generators that the fuzz tests of feeds and manifests share.

use cutline_test_support::mutate::{mutate_bytes, mutate_json};
use fastrand::Rng;
use serde_json::Value;

/// Encodes `text` as UTF-8, as UTF-8 with a BOM and CRLF, or as UTF-16. Corrupts one result in four.
pub fn encode_randomly(rng: &mut Rng, text: &str) -> Vec<u8> {
    let mut bytes = match rng.u8(..8) {
        0 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        1 => format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        _ => text.into(),
    };
    if rng.u8(..4) == 0 {
        mutate_bytes(rng, &mut bytes);
    }
    bytes
}

/// Serialises a copy of `original` after one to three mutations.
pub fn serialize_mutated_json(rng: &mut Rng, original: &Value) -> String {
    let mut value = original.clone();
    (0..rng.u8(1..4)).for_each(|_| mutate_json(rng, &mut value, original));
    value.to_string()
}
