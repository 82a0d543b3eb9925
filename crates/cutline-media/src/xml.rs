//! Parses untrusted XML in bounded time and memory.

use std::{collections::HashSet, iter};

use roxmltree::{Document, ParsingOptions};

const MAX_NODES: u32 = 1_000_000;
/// Real documents declare a few dozen namespaces, each in under 100 bytes.
const MAX_NAMESPACES: usize = 256;
const MAX_DECLARATION_BYTES: usize = 1024;
/// About 0.1 s of parsing.
const MAX_COMPARISONS: usize = 20_000_000;

#[derive(Debug, thiserror::Error)]
pub enum XmlError {
    #[error("the XML has a DOCTYPE, which is not supported; remove it")]
    Doctype,
    #[error("the XML has too many attributes or namespaces; send a smaller document")]
    TooComplex,
    #[error("the XML is malformed: {0}")]
    Malformed(roxmltree::Error),
}

/// Parses `text`. A DTD is rejected, so no internal or external entity is ever expanded.
pub fn parse_xml(text: &str) -> Result<Document<'_>, XmlError> {
    if is_too_complex(text) {
        return Err(XmlError::TooComplex);
    }
    let options = ParsingOptions { allow_dtd: false, nodes_limit: MAX_NODES, entity_resolver: None };
    Document::parse_with_options(text, options).map_err(|error| match error {
        roxmltree::Error::DtdDetected => XmlError::Doctype,
        error => XmlError::Malformed(error),
    })
}

/// Estimates the superlinear work of `roxmltree`. It compares each attribute with the previous ones of its element,
/// searches the namespaces for each name, and copies all namespaces at each declaration.
fn is_too_complex(text: &str) -> bool {
    let (mut namespaces, mut comparison_count) = (HashSet::new(), 0);
    // An attribute value cannot contain `<`.
    for start_tag in text.split('<').skip(1).filter(|tag| !tag.starts_with(['/', '!', '?'])) {
        for (index, (name, value)) in scan_attributes(start_tag).enumerate() {
            if name.contains("xmlns") {
                namespaces.insert((name, value));
                if namespaces.len() > MAX_NAMESPACES || name.len() + value.len() > MAX_DECLARATION_BYTES {
                    return true;
                }
            }
            comparison_count += index + namespaces.len();
        }
        comparison_count += namespaces.len();
    }
    comparison_count > MAX_COMPARISONS
}

/// Returns the attribute names and values of the tag at the start of `text`.
fn scan_attributes(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    iter::from_fn(move || {
        let (before, rest) = text.split_at(text.find(['=', '>'])?);
        let mut quoted = rest.strip_prefix('=')?.trim_ascii_start().chars();
        let quote = quoted.next()?;
        let (value, after) = quoted.as_str().split_once(quote)?;
        text = after;
        Some((before.split_ascii_whitespace().next_back()?, value))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attribute_scan_stops_at_end_of_tag() {
        assert!(scan_attributes("a b = '>\"'\nc:d=\"'=\"/> e='f'").eq([("b", ">\""), ("c:d", "'=")]));
    }
}
