//! The one conversion from bytes to text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// A Western European top-level domain, which makes the detector prefer Windows-1252 to the other Latin encodings.
/// Without it, short values such as "Tromsø" or "©AFP" are detected as Baltic or Central European.
const WESTERN_TLD_HINT: &[u8] = b"fr";
/// Detection takes about 0.1 s per megabyte, so it reads only this many bytes from the first non-ASCII one.
const MAX_DETECTION_BYTES: usize = 64 << 10;

/// Decodes `bytes` in the encoding of their byte order mark, which is removed. Without one, UTF-8 is read as
/// UTF-8, and anything else in the detected legacy encoding, which is Windows-1252 for all Latin text. Invalid bytes
/// become U+FFFD.
pub fn decode_text(bytes: &[u8]) -> String {
    let encoding = if is_mostly_utf8(bytes) { UTF_8 } else { detect_legacy_encoding(bytes) };
    // A byte order mark overrides `encoding`.
    encoding.decode(bytes).0.into_owned()
}

/// The detector rules UTF-8 out at the first invalid byte, so one stray byte would garble every accented name in a file.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let (mut multibyte_count, mut invalid_count) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        multibyte_count += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        invalid_count += usize::from(!chunk.invalid().is_empty());
    }
    multibyte_count >= invalid_count
}

fn detect_legacy_encoding(bytes: &[u8]) -> &'static Encoding {
    let sample_length = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + MAX_DETECTION_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..sample_length], sample_length == bytes.len());
    detector.guess(Some(WESTERN_TLD_HINT), Utf8Detection::Deny)
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

    use super::*;

    #[test]
    fn utf8_is_unchanged() {
        for text in ["", "Ana Voss", "Åse Ødegård", "李伟 𠮷田"] {
            assert_eq!(decode_text(text.as_bytes()), text);
        }
    }

    #[test]
    fn stray_byte_leaves_the_rest_of_utf8_text_intact() {
        assert_eq!(decode_text(b"K\xc3\xb6hler, M\xfcller"), "Köhler, M\u{fffd}ller");
    }

    #[test]
    fn byte_order_mark_selects_the_encoding_and_is_removed() {
        let text = "\u{feff}Köhler";
        let little_endian = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big_endian = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [Vec::from(text), little_endian, big_endian] {
            assert_eq!(decode_text(&bytes), "Köhler");
        }
    }

    #[test]
    fn short_windows_1252_values_are_decoded() {
        let names = ["Köhler", "Åse Ødegård", "François", "Muñoz", "MÜLLER", "Þór Guðmundsson", "Ø. Berg", "Anaïs"];
        let other_values = ["Tromsø", "Œuvre", "“Ana Voss”", "Ana’s", "«Ana»", "Ana – Bo", "©", "©AFP", "£5", "€5"];
        for text in names.into_iter().chain(other_values) {
            assert_eq!(decode_text(&WINDOWS_1252.encode(text).0), text);
        }
    }

    #[test]
    fn non_latin_legacy_encodings_are_detected() {
        for (encoding, text) in [
            (WINDOWS_1251, "Министр иностранных дел выступает на пресс-конференции в понедельник."),
            (SHIFT_JIS, "月曜日に東京で開かれた記者会見で質問に答える外務大臣。"),
        ] {
            assert_eq!(decode_text(&encoding.encode(text).0), text);
        }
    }

    #[test]
    fn text_longer_than_the_detection_sample_is_decoded_in_full() {
        let text = "Åse Ødegård speaks in Tromsø. ".repeat(MAX_DETECTION_BYTES / 10);
        assert_eq!(decode_text(&WINDOWS_1252.encode(&text).0), text);
    }
}
