//! Helpers that the test modules share.

use std::sync::LazyLock;

use cutline_caption::CaptionParser;
use cutline_core::Mention;
use cutline_test_support::photos::get_models_directory;

pub static PARSER: LazyLock<CaptionParser> = LazyLock::new(|| CaptionParser::load(&get_models_directory()).unwrap());

/// Parses `caption` with an empty gazetteer.
pub fn extract_mentions(caption: &str) -> Vec<Mention> {
    PARSER.extract_mentions(caption, &[], &|_| false).unwrap()
}

/// Returns the text of `caption` in each span of `mention`.
pub fn get_span_texts(caption: &str, mention: &Mention) -> Vec<String> {
    let get_text = |&[start, end]: &[u32; 2]| caption.chars().take(end as usize).skip(start as usize).collect();
    mention.spans.iter().map(get_text).collect()
}
