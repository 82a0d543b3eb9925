//! Random mutations of bytes, lists, XML and JSON. The last three keep the syntax valid, so that the input reaches
//! the code behind the parser.

use fastrand::Rng;
use itertools::Itertools;
use roxmltree::{Document, Node};
use serde_json::{Value, json};

/// Values at which code that handles sizes, counts and offsets tends to fail.
pub const BOUNDARY_VALUES: [u32; 14] =
    [0, 1, 2, 3, 4, 8, 16, 255, 256, 16_383, 32_768, 65_535, i32::MAX as u32, u32::MAX];

/// Edge cases for numbers, dates and names, separated by `|`.
const EDGE_CASE_STRINGS: &str = "| |0|-1|0.5|1|1e-40|3e38|1e999|NaN|18446744073709551616|2030-02-30|\
    +262142-12-31T23:59:60Z|0000-01-01|İß𠮷|\u{feff}|\u{202e}|a:b/c?d#e%ff|pixel|circle|polygon|x-default|picture|\
    canceled|cutline-1-guess-0-listed";

pub fn choose_item<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.usize(..items.len())]
}

/// Chooses one of the `|`-separated parts of `alternatives`.
pub fn choose_alternative<'a>(rng: &mut Rng, alternatives: &'a str) -> &'a str {
    choose_item::<&str>(rng, &alternatives.split('|').collect_vec())
}

/// Overwrites, deletes, repeats or inserts a short range.
pub fn mutate_bytes(rng: &mut Rng, bytes: &mut Vec<u8>) {
    // Half of the mutations target the first 40 bytes, where the headers are.
    let max_start = if rng.bool() { bytes.len() } else { bytes.len().min(40) };
    let start = rng.usize(..=max_start);
    let end = bytes.len().min(start + (1 << rng.u32(..9)));
    let (range, replacement) = match rng.u8(..12) {
        0..4 => (start..start + 1, vec![rng.u8(..)]),
        4 | 5 => (start..start + 1, vec![rng.u8(..9)]),
        6..9 => {
            let mut integer = choose_item(rng, &BOUNDARY_VALUES).to_le_bytes()[..rng.usize(1..=4)].to_vec();
            if rng.bool() {
                integer.reverse();
            }
            (start..start + integer.len(), integer)
        }
        9 => (start..end, Vec::new()),
        10 => (start..start, bytes[start..end].repeat(rng.usize(1..4))),
        _ => (start..start, vec![*choose_item(rng, b"<>/\"'=:&,;[{\n\r\0\xFF")]),
    };
    bytes.splice(range.start..range.end.min(bytes.len()), replacement);
}

/// Removes, duplicates or swaps one of `items`, or inserts one of `extra_items`.
pub fn mutate_list<T: Clone>(rng: &mut Rng, items: &mut Vec<T>, extra_items: &[T]) {
    let (source, target) = (rng.usize(..items.len()), rng.usize(..items.len()));
    match rng.u8(..4) {
        0 if items.len() > 1 => drop(items.remove(source)),
        1 => items.insert(target, items[source].clone()),
        2 => items.swap(source, target),
        _ => items.insert(target + 1, choose_item(rng, extra_items).clone()),
    }
}

/// Mutates up to five elements, attributes or text nodes. `templates` has `|`-separated replacements for a node, in
/// which `@` stands for the node itself.
pub fn mutate_xml(rng: &mut Rng, original: &str, templates: &str) -> String {
    let mut text = original.to_owned();
    for _ in 0..rng.u8(1..6) {
        let Ok(document) = Document::parse(&text) else { break };
        let nodes = document.descendants().filter(|node| node.is_element() || node.is_text()).collect_vec();
        let (node, other_source) = (*choose_item(rng, &nodes), &text[choose_item(rng, &nodes).range()]);
        let (source, attributes) = (&text[node.range()], node.attributes().collect_vec());
        let (range, replacement) = match (rng.u8(..10), rng.choice(attributes)) {
            (0..3, Some(attribute)) => (attribute.range_value(), choose_alternative(rng, EDGE_CASE_STRINGS).into()),
            (3, Some(attribute)) => (attribute.range(), String::new()),
            (0..4, None) if node.is_text() => (node.range(), choose_alternative(rng, EDGE_CASE_STRINGS).into()),
            _ if node.parent_element().is_none() => continue,
            (0..4, _) => (node.range(), String::new()),
            (4, _) => (node.range(), source.repeat(2)),
            (5, _) => (node.range(), other_source.into()),
            (6, _) => (node.range(), format!("{source}{other_source}")),
            (7, _) => (node.range(), node.children().map(|child: Node| &text[child.range()]).collect()),
            _ => (node.range(), choose_alternative(rng, templates).replace('@', source)),
        };
        text.replace_range(range, &replacement);
    }
    text
}

/// Replaces `value` or one of its descendants. One possible replacement is a copy of `root`.
pub fn mutate_json(rng: &mut Rng, value: &mut Value, root: &Value) {
    let child = match value {
        Value::Array(items) => rng.choice(items),
        Value::Object(fields) => rng.choice(fields.values_mut()),
        _ => None,
    };
    match child {
        Some(child) if rng.u8(..5) > 0 => mutate_json(rng, child, root),
        _ => {
            *value = match rng.u8(..8) {
                0 => Value::Null,
                1 => json!([value, value]),
                2 => json!({ choose_alternative(rng, "data|items|associations|renditions|name|"): value }),
                3 => root.clone(),
                4 => {
                    let edge_cases = [json!(-1), json!(u64::MAX), json!(1e308), json!(true), json!([]), json!({})];
                    choose_item(rng, &edge_cases).clone()
                }
                _ => choose_alternative(rng, EDGE_CASE_STRINGS).into(),
            }
        }
    }
}
