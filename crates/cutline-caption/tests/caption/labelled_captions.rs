//! Table-driven tests. The header of `cases.txt` describes the format.

use cutline_core::Mention;

use crate::support::extract_mentions;

/// Returns whether `mention` matches `label`, such as `Ana Voss = order:1 row:0`.
fn matches_label(mention: &Mention, label: &str) -> bool {
    let (expected_text, attributes) = label.split_once(" = ").unwrap_or((label, ""));
    let (mut expected_position, mut expected_row, mut picturedness_range) = (None, None, 0.0..=1.0);
    for attribute in attributes.split_whitespace() {
        match (attribute, attribute.strip_prefix("row:")) {
            ("likely", _) => picturedness_range = 0.5..=1.0,
            ("unlikely", _) => picturedness_range = 0.001..=0.5,
            ("absent", _) => picturedness_range = 0.0..=0.0,
            (_, Some(row)) => expected_row = Some(row.parse().unwrap()),
            _ => (expected_position, picturedness_range) = (Some(attribute.parse().unwrap()), 0.9..=1.0),
        }
    }
    mention.text == expected_text
        && mention.position == expected_position
        && mention.row.map(|row| row.0) == expected_row
        && picturedness_range.contains(&mention.picturedness)
}

fn assert_table_matches(table: &str) {
    let mut failures = Vec::new();
    for case in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (caption, labels) = case.split_once(" => ").unwrap();
        let labels: Vec<_> = labels.split("; ").filter(|&label| label != "none").collect();
        let mentions = extract_mentions(caption);
        let is_match = mentions.len() == labels.len()
            && mentions.iter().zip(labels).all(|(mention, label)| matches_label(mention, label));
        if !is_match {
            failures.push(format!("{case}\n    actual: {mentions:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn rule_cases_match_their_labels() {
    assert_table_matches(include_str!("cases.txt"));
}

#[test]
fn house_style_captions_match_their_labels() {
    assert_table_matches(include_str!("house_styles.txt"));
}
