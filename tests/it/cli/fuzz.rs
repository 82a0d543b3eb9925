//! Fuzzes the manifest parser.

use std::path::Path;

use cutline::cli::manifest::parse_manifest;
use cutline_test_support::{
    fuzz::run_fuzz_cases,
    mutate::{choose_alternative, choose_item, mutate_list},
};
use fastrand::Rng;
use itertools::Itertools;
use serde_json::json;

use crate::feeds::mutate::{encode_randomly, serialize_mutated_json};

/// CSV cells, separated by `|`.
const CELLS: &str = "a.jpg|b.jpg|7|7| ||\"|\"\"|\"a,\n;b\"|Ana Voss; Bo Köhler|[\"Ana\"]|[|{|image|\u{feff}|\u{85}|\r";

fn generate_manifest(rng: &mut Rng) -> Vec<u8> {
    let (is_csv, delimiter) = (rng.bool(), *choose_item(rng, &[",", ";", "\t", "|"]));
    let mut header = vec!["id", "image", "caption", "names"];
    mutate_list(rng, &mut header, &["Image", "other", ""]);
    let story = json!({"id": 7, "image": "a.jpg", "caption": "Ana Voss", "names": ["Ana Voss"]});
    let mut lines = Vec::from_iter(is_csv.then(|| header.join(delimiter)));
    lines.extend((0..4).map(|_| match is_csv {
        true => (0..rng.u8(..6)).map(|_| choose_alternative(rng, CELLS)).join(delimiter),
        false => serialize_mutated_json(rng, &story),
    }));
    mutate_list(rng, &mut lines, &["Photos".into(), String::new()]);
    encode_randomly(rng, &lines.join("\n"))
}

#[test]
fn each_manifest_row_yields_valid_story_or_error() {
    run_fuzz_cases(10_000, generate_manifest, |bytes| {
        let Ok(manifest) = parse_manifest(bytes, Path::new("")) else { return false };
        assert!(manifest.rows.iter().map(|row| &row.location).all_unique());
        let stories = manifest.rows.into_iter().filter_map(|row| row.story.ok()).collect_vec();
        assert!(stories.iter().flat_map(|story| &story.id).all_unique());
        assert!(stories.iter().all(|story| story.image != Path::new("") && !story.names.contains(&String::new())));
        !stories.is_empty()
    });
}
