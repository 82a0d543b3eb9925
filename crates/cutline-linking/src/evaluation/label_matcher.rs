//! Matches the labels of a story with its mentions and detected faces.

use cutline_core::NormalizedName;
use itertools::Itertools;

use super::ground_truth::{GroundTruth, LabelStatus, PersonLabel};
use crate::story::{Story, StoryFace};

/// The maximum distance between the centres of a detected face and its label, as a fraction of the label's size.
const MAX_CENTER_DISTANCE: f32 = 0.375;

/// A label can include one of these titles where the mention does not.
const TITLES: [&str; 7] = ["pope", "prince", "princess", "queen", "king", "sheikh", "sir"];

/// The label of a detected face.
#[derive(Clone, Copy, Debug)]
pub enum FaceLabel<'a> {
    Named(&'a PersonLabel),
    Unnamed,
    Unlabeled,
}

pub struct LabelMatcher<'a> {
    pub truth: &'a GroundTruth,
    /// The label of each mention.
    pub mentions: Vec<Option<&'a PersonLabel>>,
    /// The label of each face.
    pub faces: Vec<FaceLabel<'a>>,
}

impl<'a> LabelMatcher<'a> {
    pub fn new<E>(story: &Story<E>, truth: &'a GroundTruth) -> Self {
        let find_label = |name: &NormalizedName| {
            let key = to_match_key(name);
            truth.people.iter().rfind(|person| to_match_key(&NormalizedName::new(&person.name)) == key)
        };
        let mentions = story.mentions.iter().map(|mention| find_label(&mention.name)).collect();
        Self { truth, mentions, faces: match_faces(&story.faces, truth) }
    }

    /// Whether a link is correct; `None` if the labels do not determine it.
    pub fn is_correct(&self, mention_index: usize, face_index: usize) -> Option<bool> {
        match (self.mentions[mention_index], self.faces[face_index]) {
            // A story can list one person twice, by full name and by surname.
            (Some(named), FaceLabel::Named(pictured)) => {
                Some(std::ptr::eq(named, pictured) || (named.identity.is_some() && named.identity == pictured.identity))
            }
            (Some(named), FaceLabel::Unlabeled) => match named.status {
                LabelStatus::Unsure => None,
                LabelStatus::NoFace if !self.truth.all_faces_labeled => None,
                _ => Some(false),
            },
            _ => Some(false),
        }
    }

    pub fn get_face_identity(&self, face_index: usize) -> Option<&'a str> {
        match self.faces[face_index] {
            FaceLabel::Named(person) => person.identity.as_deref(),
            _ => None,
        }
    }

    pub fn get_mention_identity(&self, mention_index: usize) -> Option<&'a str> {
        self.mentions[mention_index]?.identity.as_deref()
    }
}

/// Pairs faces with labels greedily, in order of the distance between their centres.
fn match_faces<'a, E>(faces: &[StoryFace<E>], truth: &'a GroundTruth) -> Vec<FaceLabel<'a>> {
    let boxes = truth.boxes().collect_vec();
    let compute_distance = |face_index: usize, box_index: usize| {
        let ((face_x, face_y), [x, y, w, h]) = (faces[face_index].rect.center(), boxes[box_index].0);
        let distance_px = ((face_x - x - w / 2.0) * truth.width).hypot((face_y - y - h / 2.0) * truth.height);
        distance_px / (w * truth.width).max(h * truth.height)
    };
    let close_pairs = (0..faces.len())
        .cartesian_product(0..boxes.len())
        .map(|(face_index, box_index)| (compute_distance(face_index, box_index), face_index, box_index))
        .filter(|&(distance, ..)| distance <= MAX_CENTER_DISTANCE)
        .sorted_by(|left, right| left.0.total_cmp(&right.0));
    let (mut labels, mut is_box_used) = (vec![FaceLabel::Unlabeled; faces.len()], vec![false; boxes.len()]);
    for (_, face_index, box_index) in close_pairs {
        if matches!(labels[face_index], FaceLabel::Unlabeled) && !is_box_used[box_index] {
            is_box_used[box_index] = true;
            labels[face_index] = boxes[box_index].1.map_or(FaceLabel::Unnamed, FaceLabel::Named);
        }
    }
    labels
}

/// Returns `name` without a leading title and without spaces.
fn to_match_key(name: &NormalizedName) -> String {
    let has_title = !name.is_single_word() && name.words().next().is_some_and(|word| TITLES.contains(&word));
    name.words().skip(has_title.into()).collect()
}
