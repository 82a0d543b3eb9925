//! One person in the gallery, and the selection of their exemplars. The constants are heuristic.

use std::cmp::Reverse;

use cutline_core::NormalizedName;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::exemplar::Exemplar;
use crate::{
    embedding::{CenteredEmbedding, DUPLICATE_SIMILARITY},
    statistics::History,
};

/// A full run keeps this many exemplars of a person, which bounds the time spent on frequently pictured people.
const TYPICAL_EXEMPLAR_COUNT: usize = 32;

/// The number of exemplars that one observation contributes before each of the others has its turn.
const EXEMPLARS_PER_TURN: u32 = 8;

/// A full run adds atypical faces up to this total.
const MAX_SELECTED_EXEMPLARS: usize = TYPICAL_EXEMPLAR_COUNT * 3 / 2;

/// Stories that arrive between runs add exemplars up to this total.
const MAX_EXEMPLARS: usize = 64;

/// The number of a person's faces that a full run considers.
const MAX_CANDIDATES: usize = MAX_EXEMPLARS * 16;

/// An atypical face needs a weight above this, and a similarity below this to every exemplar.
const MIN_ATYPICAL_WEIGHT: f32 = 0.6;
const MAX_ATYPICAL_SIMILARITY: f32 = 0.5;

/// A duplicate of an exemplar is added only if its weight is higher by at least this much.
const MIN_DUPLICATE_WEIGHT_GAIN: f32 = 0.2;

/// Weights are divided into this many tiers. Confirmed faces are in a tier above all of them.
const WEIGHT_TIER_COUNT: f32 = 5.0;
const CONFIRMED_TIER: u8 = u8::MAX;

#[derive(Clone, Debug, Default)]
pub struct PersonProfile {
    pub name: NormalizedName,
    pub aliases: Vec<NormalizedName>,
    pub history: History,
    pub exemplars: Vec<Exemplar>,
    /// Faces that, according to an editor, are not this person's.
    pub rejected_faces: Vec<Exemplar>,
}

impl PersonProfile {
    pub fn new(name: NormalizedName, history: History) -> Self {
        Self { name, history, ..Self::default() }
    }

    /// The similarity of the nearest exemplar; -1 if there is none.
    pub(super) fn max_similarity(&self, embedding: &CenteredEmbedding) -> f32 {
        self.exemplars.iter().map(|exemplar| exemplar.embedding.similarity(embedding)).fold(-1.0, f32::max)
    }

    /// Whether the exemplars from other stories are fewer than `MAX_EXEMPLARS` and have no duplicate of `candidate`.
    /// Only confirmed exemplars count against a confirmed candidate.
    pub(crate) fn accepts_exemplar(&self, candidate: &Exemplar) -> bool {
        let is_duplicate = |existing: &Exemplar| {
            existing.weight > candidate.weight - MIN_DUPLICATE_WEIGHT_GAIN
                && existing.embedding.similarity(&candidate.embedding) >= DUPLICATE_SIMILARITY
        };
        let mut others = (self.exemplars.iter()).filter(|existing| {
            existing.story != candidate.story && (existing.is_confirmed() || !candidate.is_confirmed())
        });
        others.clone().count() < MAX_EXEMPLARS && !others.any(is_duplicate)
    }

    /// Replaces the exemplars and the rejected faces with a selection from `candidates`.
    pub(crate) fn select_exemplars(&mut self, mut candidates: Vec<Exemplar>) {
        self.exemplars.clear();
        self.rejected_faces = candidates.extract_if(.., |candidate| candidate.is_rejected()).collect();
        // Face ids grow with time, so in bit-reversed order the first few of a tier span all of the person's ages.
        candidates.sort_by_key(|candidate| (Reverse(get_tier(candidate)), candidate.face.0.reverse_bits()));
        // Observations take turns, so that one long shoot does not displace the others.
        let mut counts: FxHashMap<_, u32> = FxHashMap::default();
        let take_turn = |candidate: Exemplar| {
            let count = counts.entry(candidate.name_set).or_default();
            *count += 1;
            ((!candidate.is_confirmed(), count.div_ceil(EXEMPLARS_PER_TURN)), candidate)
        };
        let by_turn = candidates.into_iter().map(take_turn).sorted_by_key(|&(turn, _)| turn);
        for (_, candidate) in by_turn.take(MAX_CANDIDATES) {
            let count = self.exemplars.len();
            let is_needed =
                count < TYPICAL_EXEMPLAR_COUNT || (count < MAX_SELECTED_EXEMPLARS && self.is_atypical(&candidate));
            if is_needed && self.accepts_exemplar(&candidate) {
                self.exemplars.push(candidate);
            }
        }
    }

    fn is_atypical(&self, candidate: &Exemplar) -> bool {
        candidate.weight > MIN_ATYPICAL_WEIGHT && self.max_similarity(&candidate.embedding) < MAX_ATYPICAL_SIMILARITY
    }
}

fn get_tier(exemplar: &Exemplar) -> u8 {
    if exemplar.is_confirmed() { CONFIRMED_TIER } else { (exemplar.weight * WEIGHT_TIER_COUNT) as u8 }
}
