//! The default method's EM. The E-step scores every story against the gallery; the M-step rebuilds the gallery.

use cutline_core::PersonId;
use itertools::{Itertools, izip};
use ndarray::Array2;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{
    gallery::{Exemplar, Gallery, SimilarFace},
    identity::{
        LinkedFace, PersonAssignments, assign_initial_people, build_name_gallery, split_and_merge_people,
        update_single_word_defaults,
    },
    matching::Posterior,
    neighbors::{Neighbor, NeighborLists},
    scoring::{Linker, MIN_LINK_PROBABILITY, Weights, compute_prior_probabilities},
    statistics::{History, HistoryBuilder, MentionRecord},
    story::{NameSet, SURE_CONFIDENCE, Story},
};

/// The number of iterations with one person for each name, before people are split and merged.
const WARM_UP_ITERATIONS: usize = 3;

/// The number of iterations after the people and their aliases are determined.
const FINAL_ITERATIONS: usize = 3;

/// The state of the EM over a corpus. Its person ids can be provisional.
pub struct EmState<'a> {
    pub stories: &'a [Story],
    pub neighbors: &'a NeighborLists,
    pub weights: &'a Weights,
    pub assignments: PersonAssignments,
    pub gallery: Gallery,
    /// One for each story; empty before the first E-step.
    pub posteriors: Vec<Posterior>,
    /// After each iteration, relative to aligning everything to null.
    pub log_likelihood: Vec<f64>,
    /// One for each story.
    name_sets: Vec<NameSet>,
    /// What each observation contributed to each person's history in the last M-step.
    observation_histories: FxHashMap<(PersonId, NameSet), History>,
    /// Indexed by story and face: the person to whom the face is currently linked.
    face_people: Vec<Vec<Option<PersonId>>>,
    /// For each story, the probability of each link from that story alone.
    prior_probabilities: Vec<Array2<f32>>,
}

impl<'a> EmState<'a> {
    pub fn run(stories: &'a [Story], neighbors: &'a NeighborLists, weights: &'a Weights) -> Self {
        let assignments = assign_initial_people(stories);
        let mut state = Self {
            stories,
            neighbors,
            weights,
            assignments: assignments.clone(),
            gallery: build_name_gallery(stories, &assignments),
            posteriors: Vec::new(),
            log_likelihood: Vec::new(),
            name_sets: stories.iter().map(Story::name_set).collect(),
            observation_histories: FxHashMap::default(),
            face_people: stories.iter().map(|story| vec![None; story.faces.len()]).collect(),
            prior_probabilities: stories.par_iter().map(|story| compute_prior_probabilities(story, weights)).collect(),
        };
        state.run_iterations(WARM_UP_ITERATIONS);
        state.regroup_people(assignments);
        state.run_iterations(1);
        update_single_word_defaults(stories, &state.assignments, &state.collect_linked_faces(), &mut state.gallery);
        state.run_iterations(FINAL_ITERATIONS);
        state
    }

    /// Splits and merges the people of `initial_assignments` by their linked faces, and rebuilds the gallery.
    fn regroup_people(&mut self, initial_assignments: PersonAssignments) {
        let mut linked_faces = self.collect_linked_faces();
        for (face, initial_person, current_person) in izip!(
            linked_faces.iter_mut().flatten(),
            initial_assignments.iter().flatten(),
            self.assignments.iter().flatten()
        ) {
            // A surname that was resolved to a person with a full name is no evidence about the surname itself.
            if initial_person != current_person {
                *face = None;
            }
        }
        self.add_learned_faces(&mut linked_faces);
        self.assignments = initial_assignments;
        split_and_merge_people(self.stories, &mut self.assignments, &linked_faces);
        self.gallery = build_name_gallery(self.stories, &self.assignments);
        self.run_m_step();
    }

    /// Adds the faces of an earlier run's sure links, if their stories still support them. A more frequent namesake
    /// may have outvoted them, and would then take over the id instead of being split off.
    fn add_learned_faces(&self, linked_faces: &mut [Vec<Option<LinkedFace>>]) {
        for (story, prior_probabilities, faces) in izip!(self.stories, &self.prior_probabilities, linked_faces) {
            for (mention_index, (mention, face)) in izip!(&story.mentions, faces).enumerate() {
                let is_supported = |&index: &usize| prior_probabilities[[mention_index, index]] > MIN_LINK_PROBABILITY;
                if let Some(face_index) = mention.learned_face_index.filter(is_supported)
                    && face.is_none()
                    && !mention.name.is_single_word()
                {
                    *face = create_linked_face(story, face_index, SURE_CONFIDENCE);
                }
            }
        }
    }

    fn run_iterations(&mut self, count: usize) {
        for _ in 0..count {
            self.run_e_step();
            self.run_m_step();
        }
    }

    /// Resolves every mention again and computes the posteriors.
    fn run_e_step(&mut self) {
        let score_story = |story_index: usize| {
            let linker = self.create_resolving_linker(story_index);
            let people = (linker.people().iter().zip(&self.assignments[story_index]))
                .map(|(resolved, &previous)| resolved.unwrap_or(previous))
                .collect_vec();
            (people, linker.infer_links(&self.get_own_histories(story_index, &linker)).to_posterior())
        };
        (self.assignments, self.posteriors) = (0..self.stories.len()).into_par_iter().map(score_story).unzip();
        self.log_likelihood.push(self.posteriors.iter().map(|posterior| posterior.log_partition).sum());
    }

    /// Rebuilds each person's history and exemplars from the posteriors.
    pub fn run_m_step(&mut self) {
        for (face_people, posterior, people) in izip!(&mut self.face_people, &self.posteriors, &self.assignments) {
            for (face_person, marginals) in izip!(face_people, posterior.marginals.columns()) {
                let mention_index = marginals.iter().position(|&marginal| marginal >= MIN_LINK_PROBABILITY);
                *face_person = mention_index.map(|mention_index| people[mention_index]);
            }
        }
        let mut people_data: FxHashMap<PersonId, (HistoryBuilder, Vec<Exemplar>)> = FxHashMap::default();
        for (story_index, people) in self.assignments.iter().enumerate() {
            for (mention_index, &person) in people.iter().enumerate() {
                let (history, candidates) = people_data.entry(person).or_default();
                history.add_mention(self.create_mention_record(story_index, mention_index));
                candidates.extend(self.iterate_exemplar_candidates(story_index, mention_index));
            }
        }
        self.observation_histories = (people_data.iter())
            .flat_map(|(&person, (history, _))| {
                history.iterate_observations().map(move |(name_set, history)| ((person, name_set), history))
            })
            .collect();
        let updates = (self.gallery.people.iter_mut())
            .map(|(person, profile)| (profile, people_data.remove(person).unwrap_or_default()))
            .collect_vec();
        updates.into_par_iter().for_each(|(profile, (history, candidates))| {
            profile.history = history.build();
            profile.select_exemplars(candidates);
        });
    }

    /// Returns the neighbours of each face of a story, with the people to whom they are currently linked.
    pub fn get_similar_faces(&self, story_index: usize) -> Vec<Vec<SimilarFace>> {
        let describe_neighbor = |neighbor: &Neighbor| {
            let (other_story, other_face) = neighbor.face.indices();
            let (name_set, person) = (self.name_sets[other_story], self.face_people[other_story][other_face]);
            SimilarFace { similarity: neighbor.similarity, name_set, person }
        };
        self.neighbors[story_index].iter().map(|neighbors| neighbors.iter().map(describe_neighbor).collect()).collect()
    }

    /// Returns a linker for a story with its current assignments, and its observation's part of its people's histories.
    pub fn create_linker(&self, story_index: usize) -> (Linker<'_>, Vec<History>) {
        let people = self.assignments[story_index].iter().copied().map(Some).collect();
        let linker = self.create_resolving_linker(story_index).with_people(people);
        let own_histories = self.get_own_histories(story_index, &linker);
        (linker, own_histories)
    }

    fn create_resolving_linker(&self, story_index: usize) -> Linker<'_> {
        let similar_faces = self.get_similar_faces(story_index);
        let (story, people) = (&self.stories[story_index], self.assignments[story_index].iter().copied().map(Some));
        Linker::from_similar_faces(story, people, &self.gallery, self.weights, similar_faces)
    }

    /// Returns what a story's observation contributed to the history of each of the people of `linker`.
    fn get_own_histories(&self, story_index: usize, linker: &Linker) -> Vec<History> {
        let get_history =
            |&person: &Option<PersonId>| self.observation_histories.get(&(person?, self.name_sets[story_index]));
        linker.people().iter().map(|person| get_history(person).copied().unwrap_or_default()).collect()
    }

    fn create_mention_record(&self, story_index: usize, mention_index: usize) -> MentionRecord {
        let story = &self.stories[story_index];
        MentionRecord {
            story: story.key,
            name_set: self.name_sets[story_index],
            story_has_faces: !story.faces.is_empty(),
            picturedness: story.mentions[mention_index].picturedness,
            link_probability: self.posteriors[story_index].marginals.row(mention_index).sum(),
        }
    }

    /// Yields the faces of a story that are negative or positive examples of a mention's person.
    fn iterate_exemplar_candidates(&self, story_index: usize, mention_index: usize) -> impl Iterator<Item = Exemplar> {
        let story = &self.stories[story_index];
        let (marginals, prior_probabilities) =
            (&self.posteriors[story_index].marginals, &self.prior_probabilities[story_index]);
        let rejected = (0..story.faces.len())
            .filter_map(move |face_index| Exemplar::from_rejection(story, mention_index, face_index));
        let linked = (0..story.faces.len()).filter_map(move |face_index| {
            let cell = [mention_index, face_index];
            Exemplar::from_link(story, face_index, marginals[cell], prior_probabilities[cell])
        });
        rejected.chain(linked)
    }

    /// Returns, by story and mention, the linked face if it qualifies as an exemplar.
    fn collect_linked_faces(&self) -> Vec<Vec<Option<LinkedFace>>> {
        let collect_story = |(story, posterior): (&Story, &Posterior)| {
            (posterior.marginals.rows().into_iter())
                .map(|marginals| {
                    let face_index = marginals.iter().position(|&marginal| marginal > MIN_LINK_PROBABILITY)?;
                    create_linked_face(story, face_index, marginals[face_index])
                })
                .collect()
        };
        self.stories.iter().zip(&self.posteriors).map(collect_story).collect()
    }
}

/// Returns `None` unless the face qualifies as an exemplar.
fn create_linked_face(story: &Story, face_index: usize, link_probability: f32) -> Option<LinkedFace> {
    let exemplar = Exemplar::from_link(story, face_index, link_probability, 0.0)?;
    Some(LinkedFace { embedding: exemplar.embedding, weight: exemplar.weight, link_probability })
}
