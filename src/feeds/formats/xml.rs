//! Decodes and parses untrusted documents.

use std::sync::LazyLock;

use cutline_core::decode_text;
use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;
use roxmltree::Document;

use crate::error::{Error, Result};

static ENCODING_DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)^\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)"#).expect("the pattern is valid")
});

/// Returns the text of a document, without surrounding white space and NUL padding. A legacy encoding in an XML
/// declaration overrides detection, which is unreliable on a document with few non-ASCII characters.
pub fn decode_document(bytes: &[u8]) -> String {
    let declared = ENCODING_DECLARATION.captures(bytes).and_then(|captures| Encoding::for_label(&captures[1]));
    // `output_encoding` maps UTF-16 to UTF-8: a declaration that matches as ASCII cannot be in UTF-16.
    let text = match declared.filter(|encoding| encoding.output_encoding() != UTF_8) {
        Some(encoding) => encoding.decode(bytes).0.into_owned(),
        None => decode_text(bytes),
    };
    text.trim_matches(|character: char| character.is_whitespace() || character == '\0').into()
}

pub fn parse_xml(text: &str) -> Result<Document<'_>> {
    cutline_media::parse_xml(text).map_err(|error| Error::Invalid(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declared_legacy_encoding_overrides_detection() {
        // The same byte is a different letter in each encoding, so detection cannot get both right.
        for (label, expected) in [("ISO-8859-1", "<a>Søren</a>"), ("ISO-8859-2", "<a>Sřren</a>")] {
            let declaration = format!("<?xml version='1.0' encoding='{label}'?>");
            let document = [declaration.as_bytes(), b"<a>S\xf8ren</a>"].concat();
            assert_eq!(decode_document(&document), declaration + expected);
        }
    }

    #[test]
    fn utf16_declaration_in_utf8_document_is_ignored() {
        let document = "<?xml version='1.0' encoding='UTF-16'?><a>Köhler</a>";
        assert_eq!(decode_document(document.as_bytes()), document);
    }
}
