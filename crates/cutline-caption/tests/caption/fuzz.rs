//! Invariants that hold for any caption.

use std::sync::LazyLock;

use cutline_caption::{locate_given_names, merge_metadata_names};
use cutline_core::Mention;
use cutline_test_support::{fuzz::run_fuzz_cases, mutate::choose_alternative};
use fastrand::Rng;
use itertools::Itertools;

use crate::support::PARSER;

/// The service's default limit.
const MAX_CAPTION_CHARS: usize = 32_000;

/// Fragments that the language rules match, separated by `|`. Random characters alone would not exercise those rules.
const FRAGMENTS: &str = "Ana|Voss|Bo Lind|Ana Voss|\
    ANA VOSS|Ko\u{308}hler|İ|ß|李|el-|von|Jr.|C.R.|Sen.|King|and|of|his wife|he|\
    's|’|\"|(|)|[|]|,|,|.|:|;|-|/|left|right|center|(R)|2nd L|99999th from right|from left|L-R|clockwise|Back row:|\
    not pictured|unidentified|known as|plays|with|anti-|AP Photo|REUTERS/|May 1, 2020|<p>|<b>|&amp;|&#0;|\0|\u{ad}|\n\n";

/// Returns a name and a caption, separated by `|`.
fn generate_name_and_caption(rng: &mut Rng) -> Vec<u8> {
    let mut generate_text = |fragment_limit: u8| {
        let fragments = (0..rng.u8(..fragment_limit)).map(|_| match rng.u8(..20) {
            0 => rng.char(..).to_string(),
            1 => rng.char(..'\u{3000}').to_string(),
            _ => [choose_alternative(rng, FRAGMENTS), choose_alternative(rng, " | |")].concat(),
        });
        fragments.collect::<String>()
    };
    [generate_text(5), generate_text(30)].join("|").into()
}

/// Returns a name and a caption of the maximum length that repeats it, separated by `|`.
fn generate_repetitive_caption(rng: &mut Rng) -> Vec<u8> {
    const PREFIX: &str = "Bo Lind, ";
    let phrase =
        (0..rng.u8(1..5)).map(|_| choose_alternative(rng, FRAGMENTS)).join(" ") + choose_alternative(rng, " |");
    let repetitions = phrase.chars().cycle().take(MAX_CAPTION_CHARS - PREFIX.len()).collect::<String>();
    format!("{phrase}|{PREFIX}{repetitions}").into()
}

fn assert_valid_mentions(caption: &str, mentions: &[Mention]) {
    let char_count = caption.chars().count() as u32;
    for mention in mentions {
        let is_in_bounds = |&[start, end]: &[u32; 2]| start < end && end <= char_count;
        assert!(mention.spans.is_sorted() && mention.spans.iter().all(is_in_bounds), "{mention:?}");
        assert!((0.0..=1.0).contains(&mention.picturedness), "{mention:?}");
    }
}

/// Returns whether any given name occurs in the caption.
fn check_given_names(input: &[u8]) -> bool {
    let (name, caption) = str::from_utf8(input).unwrap().split_once('|').unwrap();
    let given_names = [name, "Ana Voss", "Bo Lind"].map(String::from);
    let mut mentions = locate_given_names(&given_names, Some(caption));
    assert!(mentions.iter().map(|mention| &mention.text).eq(&given_names));
    merge_metadata_names(&mut mentions, &given_names);
    assert_valid_mentions(caption, &mentions);
    mentions.iter().any(|mention| !mention.spans.is_empty())
}

#[test]
fn given_names_yield_valid_mentions() {
    run_fuzz_cases(5_000, generate_name_and_caption, check_given_names);
}

#[test]
fn extracted_mentions_are_valid() {
    // Loading the model must not count towards a case's time and memory limits.
    LazyLock::force(&PARSER);
    run_fuzz_cases(100, generate_name_and_caption, |input| {
        let caption = str::from_utf8(input).unwrap();
        let mentions = PARSER.extract_mentions(caption, &[], &|name| name.len() % 3 == 0).unwrap();
        assert_valid_mentions(caption, &mentions);
        assert!(mentions.iter().all(|mention| !mention.text.is_empty() && !mention.spans.is_empty()));
        !mentions.is_empty()
    });
}

#[test]
fn repetitive_caption_of_maximum_length_is_parsed_within_limits() {
    run_fuzz_cases(20, generate_repetitive_caption, check_given_names);
}
