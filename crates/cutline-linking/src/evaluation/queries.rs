//! Precision at a fixed recall, for queries by the names of the most pictured people.

use std::cmp::Reverse;

use cutline_core::{NormalizedName, PersonId};
use itertools::{Itertools, izip};

use super::{
    accuracy::to_percent,
    label_matcher::{FaceLabel, LabelMatcher},
};
use crate::{
    methods::FaceSearch,
    story::{FaceIndex, Story, StoryPrediction},
};

/// The number of queries that Guillaumin et al. use.
const QUERY_COUNT: usize = 23;

/// The slices have one item for each story.
pub struct QueryBenchmark<'a> {
    pub stories: &'a [Story],
    pub matchers: &'a [LabelMatcher<'a>],
    pub predictions: &'a [StoryPrediction],
}

struct Query<'a> {
    identity: &'a str,
    /// The number of faces that are labelled with `identity`.
    expected_count: usize,
    /// The people assigned to the identity's most frequent full name, most frequent first.
    people: Vec<PersonId>,
}

impl<'a> QueryBenchmark<'a> {
    /// Ranks a person's linked faces by confidence. Returns `None` if the labels have no identities.
    pub fn score_links(&self, recall_percent: f64) -> Option<f64> {
        self.compute_mean_precision(recall_percent, |person| {
            let faces = self.predictions.iter().enumerate().rev().flat_map(|(story_index, prediction)| {
                (prediction.links().filter(move |(_, link)| prediction.people[link.mention_index] == Some(person)))
                    .map(move |(face_index, link)| (FaceIndex::new(story_index, face_index), link.confidence))
            });
            faces.sorted_by(|left, right| right.1.total_cmp(&left.1)).map(|(face, _)| face).collect()
        })
    }

    /// Ranks faces by `search` on the stories that name the person. Returns `None` if the labels have no identities.
    pub fn score_search(&self, search: FaceSearch, recall_percent: f64) -> Option<f64> {
        self.compute_mean_precision(recall_percent, |person| {
            let (story_indices, stories): (Vec<_>, Vec<_>) = (self.predictions.iter().enumerate().rev())
                .filter_map(|(story_index, prediction)| {
                    let mention_index = prediction.people.iter().position(|named| *named == Some(person))?;
                    Some((story_index, (&self.stories[story_index], mention_index)))
                })
                .unzip();
            (search.run(&stories).into_iter())
                .map(|(face, _)| FaceIndex::new(story_indices[face.story as usize], face.face as usize))
                .collect()
        })
    }

    /// A query that does not reach `recall_percent` scores 0. Unlabelled faces are ignored.
    fn compute_mean_precision(
        &self,
        recall_percent: f64,
        rank_faces: impl Fn(PersonId) -> Vec<FaceIndex>,
    ) -> Option<f64> {
        let compute_precision = |query: &Query| {
            let results = query.people.iter().flat_map(|&person| rank_faces(person)).map(FaceIndex::indices);
            let (mut correct_count, mut result_count) = (0.0, 0.0);
            for (story_index, face_index) in results {
                let matcher = &self.matchers[story_index];
                if matches!(matcher.faces[face_index], FaceLabel::Unlabeled) {
                    continue;
                }
                result_count += 1.0;
                correct_count += f64::from(matcher.get_face_identity(face_index) == Some(query.identity));
                if correct_count * 100.0 >= recall_percent * query.expected_count as f64 {
                    return correct_count / result_count;
                }
            }
            0.0
        };
        let queries = self.build_queries();
        (!queries.is_empty()).then(|| to_percent(queries.iter().map(compute_precision).sum(), queries.len() as f64))
    }

    /// Of identities with equally many faces, those that occur first in the set are selected.
    fn build_queries(&self) -> Vec<Query<'a>> {
        let labels = (self.matchers.iter().flat_map(|matcher| matcher.truth.boxes()))
            .filter_map(|(_, person)| Some((person?.identity.as_deref()?, person?.name.as_str())))
            .collect_vec();
        let names_by_identity = labels.iter().copied().into_group_map();
        (labels.iter().map(|&(identity, _)| identity).unique())
            .sorted_by_key(|identity| Reverse(names_by_identity[identity].len()))
            .take(QUERY_COUNT)
            .map(|identity| self.build_query(identity, &names_by_identity[identity]))
            .collect()
    }

    /// `names` has the labelled name of each face of `identity`.
    fn build_query(&self, identity: &'a str, names: &[&str]) -> Query<'a> {
        let name_counts = names.iter().counts();
        let query_name = (names.iter().min_by_key(|name| Reverse((name.contains(' '), name_counts[name]))))
            .map(|name| NormalizedName::new(name));
        let people = izip!(self.stories, self.predictions)
            .flat_map(|(story, prediction)| story.mentions.iter().zip(&prediction.people))
            .filter(|(mention, _)| Some(&mention.name) == query_name.as_ref())
            .filter_map(|(_, &person)| person)
            .counts()
            .into_iter()
            .sorted_by_key(|&(person, count)| (Reverse(count), person))
            .map(|(person, _)| person)
            .collect();
        Query { identity, expected_count: names.len(), people }
    }
}
