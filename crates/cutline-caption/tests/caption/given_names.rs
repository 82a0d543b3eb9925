//! Names that come with a story or in a photo's metadata.

use cutline_caption::{locate_given_names, merge_metadata_names, truncate_by_picturedness};
use cutline_core::Position;

use crate::support::{extract_mentions, get_span_texts};

const GIVEN_NAMES: [&str; 5] = ["Ana Voss", "Bo Kohler", "Mia Lind", "Ana Voss", ""];

/// Returns the position that `caption` gives "Bo Lind", the only given name.
fn find_position(caption: &str) -> Option<Position> {
    locate_given_names(&["Bo Lind".to_owned()], Some(caption))[0].position
}

#[test]
fn given_names_keep_their_text_and_order() {
    let caption = "Él: BO  KÖHLER greets Ana Vossen and Ana Voss’s aide.";
    let mentions = locate_given_names(&GIVEN_NAMES.map(String::from), Some(caption));
    assert!(mentions.iter().map(|mention| mention.text.as_str()).eq(GIVEN_NAMES));
    let span_texts: Vec<_> = mentions.iter().map(|mention| get_span_texts(caption, mention).join("|")).collect();
    assert_eq!(span_texts, ["Ana Voss", "BO  KÖHLER", "", "Ana Voss", ""]);
}

#[test]
fn given_names_without_a_caption_get_descending_priors() {
    let mentions = locate_given_names(&GIVEN_NAMES.map(String::from), None);
    assert!(mentions.iter().all(|mention| mention.spans.is_empty()));
    assert!(mentions.is_sorted_by(|earlier, later| earlier.picturedness > later.picturedness));
}

#[test]
fn given_names_get_cues_from_the_caption() {
    let caption = "Mayor Voss, left, and Bo Lind (R) listen to Mia Orr, not pictured.";
    let mentions = locate_given_names(&["Bo Lind", "Ana Voss", "Mia Orr"].map(String::from), Some(caption));
    assert!(mentions.iter().map(|mention| mention.position).eq([Some(Position::Right), Some(Position::Left), None]));
    assert_eq!(mentions[2].picturedness, 0.0);
}

#[test]
fn other_names_take_positions_in_a_list() {
    assert_eq!(find_position("From left: Ana Voss, Mayor Mia Orr and Bo Lind."), Some(Position::Order(3)));
}

#[test]
fn given_name_does_not_take_the_cue_of_another_name() {
    assert_eq!(find_position("Bo Lind, Ana Voss, left, and Mia Orr pose."), None);
    assert_eq!(find_position("Mia Lind, left, waves."), None);
}

#[test]
fn long_list_is_numbered_to_the_end() {
    let caption = format!("From left: {}and Bo Lind.", "Ana Voss, ".repeat(300));
    let mentions = locate_given_names(&["Ana Voss", "Bo Lind"].map(String::from), Some(&caption));
    assert_eq!((mentions[0].spans.len(), mentions[1].position), (300, Some(Position::Order(301))));
}

#[test]
fn metadata_names_are_merged_without_duplicates() {
    let mut mentions = extract_mentions("Supporters greet Lind and Mia Orr, not pictured.");
    merge_metadata_names(&mut mentions, &["Bo Lind", "Ana Voss", "ANA VOSS", "Mia Orr", " "].map(String::from));
    let actual: Vec<_> = mentions.iter().map(|mention| (mention.text.as_str(), mention.picturedness > 0.9)).collect();
    assert_eq!(actual, [("Lind", true), ("Mia Orr", false), ("Ana Voss", true)]);
}

#[test]
fn truncation_keeps_the_highest_picturedness_in_original_order() {
    let mut mentions = locate_given_names(&["Ana Voss", "Bo Lind", "Mia Holm"].map(String::from), None);
    (mentions[0].picturedness, mentions[1].picturedness, mentions[2].picturedness) = (0.5, 0.1, 0.9);
    truncate_by_picturedness(&mut mentions, 2);
    assert_eq!(mentions.iter().map(|mention| &mention.text).collect::<Vec<_>>(), ["Ana Voss", "Mia Holm"]);
}

#[test]
fn misspelled_metadata_name_is_merged_unless_both_spellings_are_listed() {
    for (metadata_names, expected_count) in [(&["Santos Lind"][..], 1), (&["Santos Lind", "Santo Lind"], 2)] {
        let mut mentions = extract_mentions("Santo Lind, left, opens his bar.");
        merge_metadata_names(&mut mentions, &metadata_names.iter().map(|name| name.to_string()).collect::<Vec<_>>());
        assert_eq!(mentions.len(), expected_count, "{mentions:?}");
    }
}
