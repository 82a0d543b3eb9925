//! Checks the names that a file's regions give to faces against the gallery and the caption. The constants are heuristic.

use cutline_core::{NormalizedName, PersonId};

use crate::{
    gallery::Gallery,
    scoring::{Weights, recognize_faces},
    story::{Reason, Story, StoryPrediction},
    training::link_story,
};

/// The confidence from which the gallery recognises a face.
const MIN_RECOGNITION_CONFIDENCE: f32 = 0.6;
/// A person is known from this total weight of exemplars, which one clear and sure portrait has.
const MIN_KNOWN_WEIGHT: f32 = 0.8;
/// A face of at least this reliability is not a known person's if it is less similar than this to all their exemplars.
const MIN_MISMATCH_RELIABILITY: f32 = 0.5;
const MIN_PLAUSIBLE_SIMILARITY: f32 = 0.2;

/// Returns whether the gallery or a cue in the caption contradicts any of `regions`, each a face index and a name.
/// `story` must have no decisions.
pub fn has_contradicted_region(story: &Story, regions: &[(usize, NormalizedName)], gallery: &Gallery) -> bool {
    let recognized: Vec<_> = (recognize_faces(story, gallery, Weights::fitted()).into_iter())
        .map(|recognition| Some(recognition.best.filter(|best| best.confidence >= MIN_RECOGNITION_CONFIDENCE)?.person))
        .collect();
    let prediction = link_story(story, false, gallery, Weights::fitted());
    regions.iter().any(|(face_index, name)| match recognized[*face_index] {
        Some(person) => !has_name(gallery, person, name),
        None => {
            recognized.iter().flatten().any(|&person| has_name(gallery, person, name))
                || is_dissimilar(story, *face_index, name, gallery)
                || contradicts_cue(story, &prediction, *face_index, name)
        }
    })
}

fn has_name(gallery: &Gallery, person: PersonId, name: &NormalizedName) -> bool {
    gallery.has_alias(person, name)
        || gallery.people.get(&person).is_some_and(|profile| profile.name.is_compatible_with(name))
}

/// Whether other stories show the people with this `name`, and the face is similar to none of them.
fn is_dissimilar(story: &Story, face_index: usize, name: &NormalizedName, gallery: &Gallery) -> bool {
    let face = &story.faces[face_index];
    let Some(embedding) = face.embedding.as_ref().filter(|_| face.reliability() >= MIN_MISMATCH_RELIABILITY) else {
        return false;
    };
    let default_person = gallery.get_default_person(name);
    let others = gallery.get_namesakes(name).filter(|&person| Some(person) != default_person);
    let profiles = default_person.into_iter().chain(others).filter_map(|person| gallery.people.get(&person));
    let exemplars: Vec<_> =
        profiles.flat_map(|profile| &profile.exemplars).filter(|exemplar| exemplar.story != story.key).collect();
    exemplars.iter().map(|exemplar| exemplar.weight).sum::<f32>() >= MIN_KNOWN_WEIGHT
        && exemplars.iter().all(|exemplar| exemplar.embedding.similarity(embedding) < MIN_PLAUSIBLE_SIMILARITY)
}

/// Whether a cue puts another person on the face, or this person on another face.
fn contradicts_cue(story: &Story, prediction: &StoryPrediction, face_index: usize, name: &NormalizedName) -> bool {
    // A caption's "Joe Biden" is a region's "Joseph R Biden", unless another mention shares more words with it.
    let max_shared_count = story.mentions.iter().map(|mention| mention.name.count_shared_words(name)).max();
    prediction.links().filter(|(_, link)| link.reason == Reason::Cue).any(|(linked_face_index, link)| {
        let linked_name = &story.mentions[link.mention_index].name;
        let shared_count = linked_name.count_shared_words(name);
        let is_closest = Some(shared_count) == max_shared_count;
        let is_same_person = is_closest && linked_name.is_compatible_with(name);
        if linked_face_index == face_index {
            !(is_same_person || (is_closest && shared_count > 0))
        } else {
            is_same_person
        }
    })
}
