//! The schema of a language file, and the expansion of its entries into regular expressions.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;
use toml::{Table, Value};

use super::pattern::{ContextPattern, Pattern};

pub static ENGLISH: LazyLock<LanguageRules> = LazyLock::new(|| {
    LanguageRules::parse(include_str!("../../languages/en.toml"))
        .unwrap_or_else(|error| panic!("languages/en.toml is invalid: {error}"))
});

/// The rules of one language. `languages/en.toml` documents the entries.
#[derive(Deserialize)]
pub struct LanguageRules {
    // Tokens and word classes.
    pub abbreviation: Pattern,
    pub affix: Pattern,
    pub function_word: Pattern,
    pub article: Pattern,
    pub conjunction: Pattern,
    pub of_preposition: Pattern,
    pub possessive: Pattern,
    pub verb: Pattern,
    pub verb_exception: Pattern,
    pub calendar_word: Pattern,
    pub date: Pattern,
    pub credit: Pattern,

    // Names.
    pub title: Pattern,
    pub honorific: Pattern,
    pub title_or_surname: Pattern,
    pub role: Pattern,
    pub name_particle: Pattern,
    pub generational_suffix: Pattern,
    pub entity_noun: Pattern,
    pub entity_noun_or_surname: Pattern,
    pub non_name_token: Pattern,
    pub non_person_name: Pattern,
    pub before_location: Pattern,
    pub region_abbreviation: Pattern,
    pub after_person: Pattern,
    pub alias_marker: Pattern,
    pub non_person_contexts: Vec<ContextPattern>,
    pub character_contexts: Vec<ContextPattern>,
    pub genders: Vec<GenderRule>,
    pub unnamed_subject: Pattern,

    // Position cues.
    pub left: Pattern,
    pub right: Pattern,
    pub center: Pattern,
    pub ordinals: Vec<Pattern>,
    pub rows: Vec<RowRule>,
    pub row: Pattern,
    pub cue_after: Pattern,
    pub cue_before: Pattern,
    pub party_contexts: Vec<ContextPattern>,
    pub party_or_cue: Pattern,
    pub absent_after: Pattern,
    pub absent_before: Pattern,
    pub list_marker: Pattern,
    pub right_to_left: Pattern,
    pub unordered_direction: Pattern,
    pub unnamed_person_counters: Vec<Pattern>,
    pub attached_modifier: Pattern,
    pub before_dependent: Pattern,

    // Picturedness.
    pub picturedness: PicturednessParams,
    pub picturedness_rules: Vec<PicturednessRule>,
}

/// The priors, factors and bounds of picturedness.
#[derive(Deserialize)]
pub struct PicturednessParams {
    prior_by_rank: Vec<f32>,
    pub background_factor: f32,
    pub lead_background_factor: f32,
    pub max_dependent: f32,
    pub max_listed: f32,
    pub min: f32,
}

impl PicturednessParams {
    /// Returns the picturedness of a name that no rule matches. `rank` is the number of names before it.
    pub fn get_prior(&self, rank: usize) -> f32 {
        self.prior_by_rank[rank.min(self.prior_by_rank.len() - 1)]
    }
}

#[derive(Deserialize)]
pub struct PicturednessRule {
    #[serde(flatten)]
    pub context: ContextPattern,
    /// For a name in the sentence that describes the photo.
    pub probability: f32,
    /// For a name in a background sentence. The default is `probability` times the background factor.
    pub background_probability: Option<f32>,
}

#[derive(Deserialize)]
pub struct GenderRule {
    pub pronoun: Pattern,
    pub noun: Pattern,
}

#[derive(Deserialize)]
pub struct RowRule {
    pub pattern: Pattern,
    /// The value of the [`cutline_core::Row`].
    pub sort_key: u8,
}

impl LanguageRules {
    fn parse(source: &str) -> Result<Self, toml::de::Error> {
        let root: Table = source.parse()?;
        expand_table(&root, &root).try_into()
    }
}

fn expand_table(table: &Table, root: &Table) -> Table {
    table.iter().map(|(key, entry)| (key.clone(), expand_entry(entry, root))).collect()
}

/// Replaces each list of alternatives in `entry` with one regular expression, in which each `<name>` is replaced with
/// the expansion of `root[name]`.
fn expand_entry(entry: &Value, root: &Table) -> Value {
    let alternatives: Vec<_> = match entry {
        Value::String(tokens) => tokens.split_whitespace().collect(),
        Value::Array(phrases) if phrases.iter().all(Value::is_str) => {
            phrases.iter().filter_map(Value::as_str).collect()
        }
        Value::Array(entries) => return entries.iter().map(|entry| expand_entry(entry, root)).collect_vec().into(),
        Value::Table(table) => return Value::Table(expand_table(table, root)),
        scalar => return scalar.clone(),
    };
    let expression = format!("(?:{})", alternatives.join("|"));
    // The parts at odd indices are between angle brackets.
    let parts = expression.split(['<', '>']).enumerate().map(|(index, part)| match index % 2 {
        0 => part.to_owned(),
        _ => expand_entry(&root[part], root).as_str().unwrap_or_default().to_owned(),
    });
    Value::String(parts.collect())
}
