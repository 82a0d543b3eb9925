//! `CaptionParser::extract_mentions`.

use crate::support::{PARSER, extract_mentions, get_span_texts};

fn extract_names(caption: &str) -> Vec<String> {
    extract_mentions(caption).into_iter().map(|mention| mention.text).collect()
}

/// Returns the span texts of each mention in `caption`, joined by "|".
fn extract_span_texts(caption: &str) -> Vec<String> {
    extract_mentions(caption).iter().map(|mention| get_span_texts(caption, mention).join("|")).collect()
}

/// Parses `caption` with a gazetteer that has only "Summer Rain".
fn extract_names_with_gazetteer(caption: &str) -> Vec<String> {
    let mentions = PARSER.extract_mentions(caption, &[], &|name| name.eq_ignore_ascii_case("Summer Rain")).unwrap();
    mentions.into_iter().map(|mention| mention.text).collect()
}

#[test]
fn names_include_initials_particles_and_apostrophes() {
    assert_eq!(
        extract_names("Sen. Bo Lind, left, and C.R. Voss meet Abdel-Rahim el-Amin and Mia O'Dea in Oslo."),
        ["Bo Lind", "C.R. Voss", "Abdel-Rahim el-Amin", "Mia O'Dea"]
    );
}

#[test]
fn listed_names_are_separate_mentions() {
    assert_eq!(
        extract_names("Ana Voss, Bo Lind and Pak Mi-ran of Acme Corp pose. Pak won."),
        ["Ana Voss", "Bo Lind", "Pak Mi-ran"]
    );
}

#[test]
fn caption_without_people_has_no_mentions() {
    for caption in ["", " \n\0", "Boats lie in the harbour of Oslo."] {
        assert!(extract_names(caption).is_empty(), "{caption:?}");
    }
}

#[test]
fn surname_spans_resolve_to_their_person_in_unicode_text() {
    let caption =
        "📷 “Köhler’s day”: Ana Voss greets Jürgen Ko\u{308}hler in Oslo. Voss said that Köhler would stay.\0";
    let [first, second] = &extract_mentions(caption)[..] else { panic!("{:?}", extract_names(caption)) };
    assert_eq!((first.text.as_str(), second.text.as_str()), ("Jürgen Köhler", "Ana Voss"));
    assert_eq!(get_span_texts(caption, first), ["Köhler", "Jürgen Ko\u{308}hler", "Köhler"]);
    assert_eq!(get_span_texts(caption, second), ["Ana Voss", "Voss"]);
}

#[test]
fn shared_surname_does_not_merge_people() {
    let mentions = extract_mentions("Bo Lind waves. Mia Lind speaks in Oslo, where Lind was born.");
    let span_counts: Vec<_> = mentions.iter().map(|mention| (mention.text.as_str(), mention.spans.len())).collect();
    assert_eq!(span_counts, [("Bo Lind", 1), ("Mia Lind", 2)]);
}

#[test]
fn surname_resolves_when_it_is_the_first_word_of_the_name() {
    assert_eq!(extract_span_texts("Pak Mi-ran speaks in Oslo. Pak won.")[0], "Pak Mi-ran|Pak");
}

#[test]
fn long_caption_is_parsed_to_the_end() {
    let filler = "The talks went on through the night and ended with no result. ".repeat(55);
    assert_eq!(extract_names(&format!("Ana Voss speaks. {filler}Then Bo Lind arrived.")), ["Ana Voss", "Bo Lind"]);
}

#[test]
fn spans_exclude_titles_and_include_pronouns() {
    assert_eq!(
        extract_span_texts(r#"Sen. Bo "Ace" Lind, Jr. greets Mrs. Ana Voss. Lind said that he admires her."#),
        [r#"Bo "Ace" Lind, Jr.|Lind|he"#, "Ana Voss|her"]
    );
}

#[test]
fn spans_index_the_original_caption() {
    for (caption, expected) in [
        ("ANA VOSS SPEAKS IN OSLO", "ANA VOSS"),
        ("<p>Voss&#39;s aide Bo Lind</p>", "Voss|Bo Lind"),
        ("FILE - <b>J&uuml;rgen Lind</b> speaks.\0", "J&uuml;rgen Lind"),
    ] {
        assert_eq!(extract_span_texts(caption).join("|"), expected);
    }
}

#[test]
fn gazetteer_adds_a_name_that_the_model_misses() {
    assert!(extract_names("Summer Rain in Oslo.").is_empty());
    assert_eq!(extract_names_with_gazetteer("Summer Rain in Oslo."), ["Summer Rain"]);
    assert_eq!(extract_names_with_gazetteer("SUMMER RAIN IN OSLO"), ["Summer Rain"]);
}

#[test]
fn gazetteer_does_not_match_lowercase_words() {
    assert!(extract_names_with_gazetteer("Boats lie in the summer rain in Oslo.").is_empty());
}

#[test]
fn byline_is_not_a_mention() {
    for byline in ["Jo Orr", "JO ORR/The Courier", "Orr, Jo (Staff)", "Jo K. Orr"] {
        let mentions =
            PARSER.extract_mentions("Jo Orr. Ana Voss greets Bo Orr.", &[byline.into()], &|_| false).unwrap();
        assert!(mentions.iter().map(|mention| &mention.text).eq(["Ana Voss", "Bo Orr"]), "{byline}: {mentions:?}");
        assert!(mentions[0].picturedness > 0.5, "{byline}: {mentions:?}");
    }
}
