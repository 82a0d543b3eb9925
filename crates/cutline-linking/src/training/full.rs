//! A full learning run: from a corpus to everything that the archive publishes.

use std::cmp::Reverse;

use cutline_core::{NormalizedName, PersonId};
use itertools::{Itertools, izip};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    em::EmState,
    model::{LearnedPerson, Model, ProvisionalModel},
    outcome::{Outcome, cap_uncalibrated_confidences, run_method},
};
use crate::{
    clustering::count_uncertain_peers,
    identity::{find_merges, find_origins, match_stored_ids, release_outdated_ids},
    methods::Method,
    neighbors::find_neighbors,
    scoring::Weights,
    statistics::{WeightedLink, estimate_pairs, summarize_clusters},
    story::{Reason, Story, StoryPrediction},
};

/// Learns people, links and clusters from all `stories` of an archive.
pub fn train_model(stories: &[Story], method: &Method, weights: &Weights) -> ProvisionalModel {
    let neighbors = find_neighbors(stories);
    let mut state = EmState::run(stories, &neighbors, weights);
    let Outcome { mut predictions, posteriors, log_likelihood } = run_method(&state, method);
    if !method.is_default() {
        cap_uncalibrated_confidences(&state, &mut predictions);
    }
    state.posteriors = posteriors;
    state.run_m_step();
    count_uncertain_peers(&mut predictions);
    set_exemplar_weights(&state, &mut predictions);

    let mut model = build_model(&state, predictions, log_likelihood);
    model.replace_person_ids(&release_outdated_ids(stories, &state.assignments));
    model.replace_person_ids(&match_stored_ids(stories, &model.to_assignments()));
    let assignments = model.to_assignments();
    model.merges = find_merges(stories, &assignments);
    ProvisionalModel::new(model, find_origins(stories, &assignments))
}

/// Sets the `exemplar_weight` of each linked face that the M-step has selected as an exemplar.
fn set_exemplar_weights(state: &EmState, predictions: &mut [StoryPrediction]) {
    for (story, people, prediction) in izip!(state.stories, &state.assignments, predictions) {
        for (face, face_prediction) in story.faces.iter().zip(&mut prediction.faces) {
            let Some(link) = face_prediction.link.filter(|link| link.reason != Reason::Conflict) else { continue };
            let exemplars = &state.gallery.people[&people[link.mention_index]].exemplars;
            if let Some(exemplar) = exemplars.iter().find(|exemplar| exemplar.face == face.id) {
                face_prediction.exemplar_weight = exemplar.weight.min(link.confidence);
            }
        }
    }
}

/// Builds a model with the person ids of `state` and no merges. It omits the people who have no mention left.
fn build_model(state: &EmState, mut predictions: Vec<StoryPrediction>, log_likelihood: Vec<f64>) -> Model {
    let people = collect_people(state);
    let person_ids: FxHashSet<PersonId> = people.iter().map(|person| person.id).collect();
    let default_people: FxHashMap<_, _> = (state.gallery.aliases.iter())
        .filter_map(|(alias, owners)| Some((alias.clone(), owners.default_person?)))
        .filter(|(_, person)| person_ids.contains(person))
        .collect();
    for face in predictions.iter_mut().flat_map(|prediction| &mut prediction.faces) {
        face.suggestion.take_if(|suggestion| !person_ids.contains(&suggestion.person));
    }
    let pairs = estimate_pairs(predictions.iter().flat_map(iterate_weighted_links));
    let faces = predictions.iter().flat_map(|prediction| &prediction.faces);
    let clusters = summarize_clusters(faces.filter_map(|face| Some((face.cluster?, face.link.is_some()))));
    Model { predictions, people, default_people, merges: Vec::new(), pairs, clusters, log_likelihood }
}

/// Weights links by their confidence, which is what an incremental run can load.
fn iterate_weighted_links(prediction: &StoryPrediction) -> impl Iterator<Item = WeightedLink> {
    prediction.links().filter_map(|(face_index, link)| {
        let (person, cluster) = (prediction.people[link.mention_index]?, prediction.faces[face_index].cluster?);
        Some(WeightedLink { person, cluster, weight: link.confidence })
    })
}

fn collect_people(state: &EmState) -> Vec<LearnedPerson> {
    let mentions = state.stories.iter().flat_map(|story| &story.mentions);
    let forms_by_person = (state.assignments.iter().flatten().zip(mentions))
        .map(|(&person, mention)| (person, (&mention.name, mention.text.as_str())))
        .into_group_map();
    (forms_by_person.into_iter())
        .map(|(id, forms)| {
            let aliases = rank_aliases(&forms);
            let (name, history) = (aliases[0].1.clone(), state.gallery.people[&id].history);
            LearnedPerson { id, name, aliases, mention_count: forms.len() as u32, history }
        })
        .collect()
}

/// Returns each distinct name in `forms` with its best text, best first. Full names rank first, then frequent texts.
/// Of equally frequent texts, one with a capital for each word and with accents is most likely to be correct.
fn rank_aliases(forms: &[(&NormalizedName, &str)]) -> Vec<(NormalizedName, String)> {
    (forms.iter().copied().counts().into_iter())
        .sorted_by_cached_key(|&((name, text), count)| {
            let capital_count = text.chars().filter(|character| character.is_uppercase()).count();
            (name.is_single_word(), Reverse(count), capital_count.abs_diff(name.words().count()), text.is_ascii(), text)
        })
        .map(|(form, _)| form)
        .unique_by(|&(name, _)| name)
        .map(|(name, text)| (name.clone(), text.to_owned()))
        .collect()
}
