//! The result of a full learning run.

use cutline_core::{NormalizedName, PersonId};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    identity::{MergedPerson, PersonAssignments, is_provisional},
    statistics::{ClusterSummary, History, Pair},
    story::StoryPrediction,
};

/// What a full run has learned. Every person id is a stored one.
pub struct Model {
    /// One for each story.
    pub predictions: Vec<StoryPrediction>,
    pub people: Vec<LearnedPerson>,
    /// The person whom each alias means unless a face indicates another.
    pub default_people: FxHashMap<NormalizedName, PersonId>,
    /// Each person who has no mention left, and the person into whom they are merged.
    pub merges: Vec<(PersonId, PersonId)>,
    pub pairs: Vec<Pair>,
    pub clusters: Vec<ClusterSummary>,
    /// The method's objective after each iteration.
    pub log_likelihood: Vec<f64>,
}

pub struct LearnedPerson {
    pub id: PersonId,
    /// The most frequent full form of the name.
    pub name: String,
    /// Each alias with its most frequent text.
    pub aliases: Vec<(NormalizedName, String)>,
    /// In all stories, whereas `history` counts only those with a face.
    pub mention_count: u32,
    pub history: History,
}

impl Model {
    pub(super) fn to_assignments(&self) -> PersonAssignments {
        self.predictions.iter().map(|prediction| prediction.people.iter().flatten().copied().collect()).collect()
    }

    /// Replaces every person id that is a key of `replacements`.
    pub(super) fn replace_person_ids(&mut self, replacements: &FxHashMap<PersonId, PersonId>) {
        let ids_in_predictions = self.predictions.iter_mut().flat_map(|StoryPrediction { people, faces }| {
            let suggested = faces.iter_mut().filter_map(|face| Some(&mut face.suggestion.as_mut()?.person));
            people.iter_mut().flatten().chain(suggested)
        });
        (ids_in_predictions.chain(self.people.iter_mut().map(|person| &mut person.id)))
            .chain(self.default_people.values_mut())
            .chain(self.merges.iter_mut().map(|(_, target)| target))
            .chain(self.pairs.iter_mut().map(|pair| &mut pair.person))
            .for_each(|person| *person = replacements.get(person).copied().unwrap_or(*person));
    }
}

/// A [`Model`] whose new people have provisional ids. Its contents are private until stored ids replace them.
pub struct ProvisionalModel {
    model: Model,
    /// For a new person, the stored person from whom the run has separated them.
    origins: FxHashMap<PersonId, PersonId>,
}

impl ProvisionalModel {
    pub(super) fn new(model: Model, origins: FxHashMap<PersonId, PersonId>) -> Self {
        Self { model, origins }
    }

    /// Gives a new person their former id, if the run reverses an earlier run's merge. That id would otherwise go on
    /// resolving to somebody else.
    pub fn restore_merged_ids(&mut self, merged_people: &[MergedPerson]) {
        // A single word can mean another person in each story.
        let full_names = merged_people.iter().filter(|person| !person.name.is_single_word());
        let former_ids: FxHashMap<_, _> =
            full_names.map(|person| ((person.merged_into, person.name.clone()), person.id)).collect();
        let find_former_id = |person: &LearnedPerson| {
            let origin = *self.origins.get(&person.id)?;
            person.aliases.iter().find_map(|(name, _)| Some((person.id, *former_ids.get(&(origin, name.clone()))?)))
        };
        let replacements = self.model.people.iter().filter_map(find_former_id).unique_by(|&(_, id)| id).collect();
        self.model.replace_person_ids(&replacements);
    }

    /// The number of people that the archive has to create.
    pub fn new_person_count(&self) -> usize {
        self.provisional_ids().count()
    }

    /// Gives each new person one of `new_ids`.
    ///
    /// # Panics
    ///
    /// If the length of `new_ids` is not [`ProvisionalModel::new_person_count`].
    pub fn assign_person_ids(mut self, new_ids: &[PersonId]) -> Model {
        let replacements = self.provisional_ids().zip_eq(new_ids.iter().copied()).collect();
        self.model.replace_person_ids(&replacements);
        self.model
    }

    /// Returns the predictions with their provisional ids, for scoring.
    pub(crate) fn into_predictions(self) -> Vec<StoryPrediction> {
        self.model.predictions
    }

    fn provisional_ids(&self) -> impl Iterator<Item = PersonId> {
        self.model.people.iter().map(|person| person.id).filter(|&id| is_provisional(id))
    }
}
