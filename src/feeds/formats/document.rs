//! Detects the format of a feed document.

use super::{item::Item, newsml, ninjs, source::Source, xml::decode_document};
use crate::error::{Error, Result};

/// Far more than a long article takes with its body in several formats.
pub const MAX_DOCUMENT_BYTES: usize = 8 << 20;
/// The maximum number of pictures and withdrawals in one document.
pub const MAX_ITEMS: usize = 500;

/// Returns the pictures and withdrawals in `document`. Its first character determines the format.
pub fn parse_document(document: &[u8], source: &Source) -> Result<Vec<Item>> {
    let text = decode_document(document);
    let items = match text.chars().next() {
        Some('<') => newsml::parse_items(&text, source)?,
        Some('{' | '[') => ninjs::parse_items(&text, source)?,
        _ => return Err(Error::Invalid("the item is neither JSON nor XML; send ninjs or NewsML-G2".into())),
    };
    match items.len() {
        ..=MAX_ITEMS => Ok(items),
        count => Err(Error::Invalid(format!("there are {count} items and the limit is {MAX_ITEMS}; send fewer"))),
    }
}
