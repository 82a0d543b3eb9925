//! Splits a value in which a person or a program has listed several people.

use std::sync::LazyLock;

use regex::Regex;

/// No name contains these.
const LIST_SEPARATORS: [char; 6] = [';', '；', '|', '\n', '\r', '\t'];
const NAME_SUFFIXES: [&str; 7] = ["jr", "sr", "ii", "iii", "iv", "phd", "md"];

/// These also occur within one name, as in "Voss, Ana", or between names with one surname, as in "Ana and Bo Voss".
static AMBIGUOUS_SEPARATOR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r",? (?:and|&|\+) |[,/]").expect("the pattern is valid"));

pub fn split_name_list(value: &str) -> Vec<String> {
    let items = value.split(LIST_SEPARATORS).map(str::trim).filter(|item| !item.is_empty());
    items.flat_map(split_full_names).collect()
}

/// Splits at the ambiguous separators, if every part is a full name.
fn split_full_names(item: &str) -> Vec<String> {
    let mut names = Vec::<String>::new();
    for part in AMBIGUOUS_SEPARATOR.split(item).map(str::trim).filter(|part| !part.is_empty()) {
        match names.last_mut() {
            Some(name) if is_name_suffix(part) => name.extend([", ", part]),
            // A lower-case start is a particle, as in "van der Berg, Ana Maria", or a description.
            _ if part.contains(' ') && !part.starts_with(char::is_lowercase) => names.push(part.into()),
            _ => return vec![item.into()],
        }
    }
    names
}

fn is_name_suffix(part: &str) -> bool {
    NAME_SUFFIXES.contains(&part.replace('.', "").to_lowercase().as_str())
}
