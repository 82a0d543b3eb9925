//! The state from which one story is scored against a gallery.

use std::borrow::Cow;

use cutline_core::PersonId;
use itertools::Itertools;

use super::{
    namedness::predict_namedness,
    similarity::{Scope, SimilarityFeatures, compare_faces},
    weights::Weights,
};
use crate::{
    gallery::{Gallery, SimilarFace},
    identity::resolve_mention,
    neighbors::MIN_NEIGHBOR_SIMILARITY,
    story::{Story, StoryFace},
};

/// The maximum number of people, among a face's neighbours, whose exemplars are all compared with the story.
const MAX_CANDIDATES_PER_FACE: usize = 4;

/// A neighbour proposes a candidate only if it exceeds `MIN_NEIGHBOR_SIMILARITY` by this multiple of the chance
/// similarity. In a large archive most neighbours are chance matches.
const CHANCE_MARGIN_FACTOR: f32 = 2.0;

/// A person who may be in the story, compared with each of its faces.
pub(super) struct CandidatePerson {
    pub id: PersonId,
    pub faces: Vec<SimilarityFeatures>,
}

/// Scores one story against a gallery.
pub struct Linker<'a> {
    /// Rotated upright, if the photo is a sideways scan.
    pub(super) story: Cow<'a, Story>,
    pub(super) gallery: &'a Gallery,
    pub(super) weights: &'a Weights,
    /// The person of each mention.
    pub(super) people: Vec<Option<PersonId>>,
    /// The neighbours of each face, nearest first.
    pub(super) similar_faces: Vec<Vec<SimilarFace>>,
    pub(super) candidates: Vec<CandidatePerson>,
    /// For each face.
    pub(super) namedness: Vec<f32>,
}

impl<'a> Linker<'a> {
    /// Finds the neighbours of the story's faces in the gallery's index.
    pub fn new(story: &'a Story, gallery: &'a Gallery, weights: &'a Weights) -> Self {
        let find_similar_faces = |face: &StoryFace| {
            face.searchable_embedding().map_or(Vec::new(), |embedding| gallery.find_similar_faces(embedding, story.key))
        };
        let people = story.mentions.iter().map(|mention| mention.person);
        Self::from_similar_faces(story, people, gallery, weights, story.faces.iter().map(find_similar_faces).collect())
    }

    /// `current_people` has the person of each mention so far. `similar_faces` has the neighbours of each face, nearest first.
    pub fn from_similar_faces(
        story: &'a Story,
        current_people: impl Iterator<Item = Option<PersonId>>,
        gallery: &'a Gallery,
        weights: &'a Weights,
        similar_faces: Vec<Vec<SimilarFace>>,
    ) -> Self {
        let candidates = find_candidates(story, gallery, &similar_faces);
        let estimate_presence = |candidate: &CandidatePerson| {
            let probabilities =
                candidate.faces.iter().map(|face| face.recognition_probability().max(face.duplicate_weight));
            (candidate.id, probabilities.fold(0.0, f32::max))
        };
        let recognized = candidates.iter().map(estimate_presence).collect_vec();
        let people = (story.mentions.iter().zip(current_people))
            .map(|(mention, person)| resolve_mention(story, mention, person, gallery, &recognized))
            .collect();
        let story = story.to_upright();
        let namedness = predict_namedness(&story.faces, weights);
        Self { story, gallery, weights, people, similar_faces, candidates, namedness }
    }

    /// Replaces the people to whom the mentions were resolved.
    pub fn with_people(self, people: Vec<Option<PersonId>>) -> Self {
        Self { people, ..self }
    }

    pub fn people(&self) -> &[Option<PersonId>] {
        &self.people
    }

    /// Compares each face with `person`, reusing the result for a candidate.
    pub(super) fn get_similarities(&self, person: Option<PersonId>, scope: Scope) -> Vec<SimilarityFeatures> {
        match self.candidates.iter().find(|candidate| Some(candidate.id) == person) {
            Some(candidate) if scope == Scope::AllObservations => candidate.faces.clone(),
            _ => compare_with_person(&self.story, self.gallery, person, scope),
        }
    }

    /// Whether another story with the same names has a face that is similar, or is an exemplar of a named person.
    pub(super) fn is_repeated(&self) -> bool {
        let name_set = self.story.name_set();
        let profiles = self.people.iter().filter_map(|person| self.gallery.people.get(person.as_ref()?));
        let mut exemplars = profiles.flat_map(|profile| &profile.exemplars);
        self.similar_faces.iter().flatten().any(|face| face.name_set == name_set)
            || exemplars.any(|exemplar| exemplar.name_set == name_set && exemplar.story != self.story.key)
    }
}

/// Returns the people to whom the faces' neighbours are linked, and those whom an ambiguous name could mean.
fn find_candidates(story: &Story, gallery: &Gallery, similar_faces: &[Vec<SimilarFace>]) -> Vec<CandidatePerson> {
    let min_similarity = MIN_NEIGHBOR_SIMILARITY + CHANCE_MARGIN_FACTOR * gallery.chance_similarity(1.0);
    let by_face = similar_faces.iter().flat_map(|neighbors| {
        let people = neighbors.iter().filter(|face| face.similarity >= min_similarity).filter_map(|face| face.person);
        people.dedup().unique().take(MAX_CANDIDATES_PER_FACE)
    });
    let by_name = story.mentions.iter().flat_map(|mention| {
        gallery.get_people_with_word(&mention.name).iter().copied().chain(gallery.get_namesakes(&mention.name))
    });
    (by_face.chain(by_name).sorted().dedup())
        .map(|id| CandidatePerson { id, faces: compare_with_person(story, gallery, Some(id), Scope::AllObservations) })
        .collect()
}

fn compare_with_person(
    story: &Story,
    gallery: &Gallery,
    person: Option<PersonId>,
    scope: Scope,
) -> Vec<SimilarityFeatures> {
    match person.and_then(|person| gallery.people.get(&person)) {
        Some(profile) => compare_faces(story, profile, gallery.chance_similarity(profile.history.mention_count), scope),
        None => vec![SimilarityFeatures::default(); story.faces.len()],
    }
}
