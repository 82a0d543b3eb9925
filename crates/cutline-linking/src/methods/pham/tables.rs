//! Aligns one story by any scheme, from the pairs that a learning run has stored.

use itertools::Itertools;
use ndarray::Array2;

use super::{
    likelihood::{Entity, Likelihood},
    options::{Conditional, Scheme},
};
use crate::{
    matching::{Assignment, FORBIDDEN, LinkGains, apply_constraints},
    methods::dataset::assign_with_tie_break,
    story::Story,
};

/// The stored statistics of one mention and one face of a story.
#[derive(Clone, Copy, Debug)]
pub struct TableCell {
    /// The support of the pair of the mention's person and the face's cluster, if that pair exists.
    pub support: Option<f32>,
    /// The `mention_count` in the history of the mention's person.
    pub person_mention_count: f32,
    /// The size of the face's cluster; `None` if the face has no cluster or no run has seen the story.
    pub cluster_face_count: Option<f32>,
    /// The confidence of the link between this mention and this face, if they are linked.
    pub link_confidence: Option<f32>,
}

impl TableCell {
    /// Divides the support by all occurrences of the person or cluster, linked or not, which leaves probability for
    /// null. Without a cluster, the story's own link replaces the estimate.
    fn compute_probability(&self, conditional: Conditional) -> f32 {
        let Some(cluster_face_count) = self.cluster_face_count else { return self.link_confidence.unwrap_or(0.0) };
        let (occurrence_count, _) = conditional.order_by_role(self.person_mention_count.max(1.0), cluster_face_count);
        self.support.unwrap_or(0.0) / occurrence_count
    }
}

/// P(f|n) and P(n|f) for one story, as mentions × faces.
pub struct ConditionalTables {
    face_given_name: Array2<f32>,
    name_given_face: Array2<f32>,
}

/// A link between a mention and a face, either of which can be null.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SchemeLink {
    pub mention_index: Option<usize>,
    pub face_index: Option<usize>,
    pub probability: f32,
}

impl ConditionalTables {
    /// `cells` is mentions × faces in row-major order.
    ///
    /// # Panics
    ///
    /// If `cells` has fewer than `mention_count * face_count` items.
    pub fn from_cells(mention_count: usize, face_count: usize, cells: &[TableCell]) -> Self {
        let build_table = |conditional| {
            Array2::from_shape_fn((mention_count, face_count), |(mention_index, face_index)| {
                cells[mention_index * face_count + face_index].compute_probability(conditional)
            })
        };
        Self {
            face_given_name: build_table(Conditional::FaceGivenName),
            name_given_face: build_table(Conditional::NameGivenFace),
        }
    }

    /// Returns the most probable alignment. A one-directional scheme has null links only for its conditioning side.
    pub fn align<E>(&self, story: &Story<E>, scheme: Scheme) -> Vec<SchemeLink> {
        let (marginals, assignment) = self.solve_scheme(story, scheme);
        let mention_links = assignment.iter().enumerate().map(|(mention_index, &face_index)| {
            let row = marginals.row(mention_index);
            let probability = face_index.map_or_else(|| 1.0 - row.sum(), |face_index| row[face_index]);
            SchemeLink { mention_index: Some(mention_index), face_index, probability }
        });
        let unlinked_faces = (0..story.faces.len()).filter(|&face_index| !assignment.contains(&Some(face_index)));
        let null_face_links = unlinked_faces.map(|face_index| SchemeLink {
            mention_index: None,
            face_index: Some(face_index),
            probability: 1.0 - marginals.column(face_index).sum(),
        });
        (mention_links.chain(null_face_links))
            .filter(|link| match scheme {
                Scheme::FacesToNames => link.mention_index.is_some(),
                Scheme::NamesToFaces => link.face_index.is_some(),
                Scheme::Joint | Scheme::Intersection => true,
            })
            .map(|link| SchemeLink { probability: link.probability.clamp(0.0, 1.0), ..link })
            .collect()
    }

    /// Returns the marginals and the best assignment.
    fn solve_scheme<E>(&self, story: &Story<E>, scheme: Scheme) -> (Array2<f32>, Assignment) {
        let people = story.mentions.iter().map(|mention| mention.person).collect_vec();
        let solve = |gains| {
            let scores = apply_constraints(story, &people, LinkGains::new(gains));
            (scores.compute_posterior().marginals, assign_with_tie_break(story, scores))
        };
        let name_gains = self.compute_gains(Conditional::FaceGivenName);
        let face_gains = self.compute_gains(Conditional::NameGivenFace);
        match scheme {
            Scheme::FacesToNames => solve(name_gains),
            Scheme::NamesToFaces => solve(face_gains),
            // The geometric mean of the two forms of equation 13, so that both kinds of null contribute.
            Scheme::Joint => solve((name_gains + face_gains) / 2.0),
            Scheme::Intersection => {
                let (mut marginals, mut assignment) = solve(name_gains);
                let (other_marginals, other_assignment) = solve(face_gains);
                intersect_links(&mut assignment, &mut marginals, &other_assignment, &other_marginals);
                (marginals, assignment)
            }
        }
    }

    fn compute_gains(&self, conditional: Conditional) -> Array2<f32> {
        let (table, _) = conditional.order_by_role(&self.face_given_name, &self.name_given_face);
        let [names, faces] = [table.nrows(), table.ncols()].map(|count| vec![Entity::default(); count]);
        let likelihood = Likelihood { conditional, is_joint: false, use_salience: false };
        let (mut gains, _) = likelihood.compute_gains(table.view(), &names, &faces);
        gains.zip_mut_with(table, |gain, &probability| *gain = if probability > 0.0 { *gain } else { FORBIDDEN });
        gains
    }
}

/// Keeps the links that both assignments have, and the lower of each two marginals.
pub fn intersect_links(
    assignment: &mut Assignment,
    marginals: &mut Array2<f32>,
    other_assignment: &Assignment,
    other_marginals: &Array2<f32>,
) {
    for (face, other_face) in assignment.iter_mut().zip(other_assignment) {
        if face != other_face {
            *face = None;
        }
    }
    marginals.zip_mut_with(other_marginals, |marginal, other| *marginal = marginal.min(*other));
}
