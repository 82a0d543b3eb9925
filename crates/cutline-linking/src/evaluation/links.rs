//! The precision and recall of links, and the calibration of their confidences.

use itertools::Itertools;
use serde::Serialize;

use super::{
    accuracy::{Accuracy, OutcomeCounts, to_percent},
    ground_truth::LabelStatus,
    label_matcher::{FaceLabel, LabelMatcher},
};
use crate::story::{SURE_CONFIDENCE, StoryPrediction};

const CALIBRATION_BIN_COUNT: usize = 10;

#[derive(Clone, Debug, Serialize)]
pub struct LinkScores {
    /// Of the links between a name and a face.
    pub links: Accuracy,
    /// Of those links, plus a link to null for each unlinked name and each unlinked labelled face.
    pub with_null: Accuracy,
    /// Of the links in stories with one labelled face.
    pub one_face: Accuracy,
    /// Of the links in stories with several labelled faces.
    pub multi_face: Accuracy,
    /// Of the sure links.
    pub sure: Accuracy,
    /// The labelled faces that have the correct name, or correctly have none.
    pub naming_accuracy: f64,
    /// The mean difference between confidence and precision, over ten bins of confidence.
    pub calibration_error: f64,
    /// The links whose correctness the labels do not determine. They count in no other score.
    pub unjudged_links: f64,
    /// The named, labelled faces that the detector found.
    pub face_recall: f64,
}

struct LabeledLink {
    mention_index: usize,
    face_index: usize,
    confidence: f32,
    /// `None` if the labels do not determine it.
    is_correct: Option<bool>,
}

/// `matchers` and `predictions` have one item for each story.
pub fn score_links(matchers: &[LabelMatcher], predictions: &[StoryPrediction]) -> LinkScores {
    let [mut all, mut with_null, mut one_face, mut multi_face, mut sure, mut naming] = [OutcomeCounts::default(); 6];
    let (mut bin_errors, mut link_count, mut detected_count) = ([0.0; CALIBRATION_BIN_COUNT], 0, 0);
    for (matcher, prediction) in matchers.iter().zip(predictions) {
        let links = label_links(matcher, prediction);
        let box_count = matcher.truth.boxes().count();
        let (story_counts, null_faces) = (count_links(matcher, &links, 0.0), count_null_faces(matcher, &links));
        all += story_counts;
        sure += count_links(matcher, &links, SURE_CONFIDENCE);
        match box_count {
            0 => {}
            1 => one_face += story_counts,
            _ => multi_face += story_counts,
        }
        for counts in [story_counts, null_faces, count_null_names(matcher, &links)] {
            with_null += counts;
        }
        let correct_count = story_counts.correct_count + null_faces.correct_count;
        naming += OutcomeCounts { correct_count, predicted_count: box_count, expected_count: box_count };

        for (confidence, is_correct) in links.iter().filter_map(|link| Some((link.confidence, link.is_correct?))) {
            let bin = ((confidence * CALIBRATION_BIN_COUNT as f32) as usize).min(CALIBRATION_BIN_COUNT - 1);
            bin_errors[bin] += f64::from(is_correct) - f64::from(confidence);
        }
        link_count += links.len();
        detected_count += matcher.faces.iter().filter(|label| matches!(label, FaceLabel::Named(_))).count();
    }
    LinkScores {
        links: all.to_accuracy(),
        with_null: with_null.to_accuracy(),
        one_face: one_face.to_accuracy(),
        multi_face: multi_face.to_accuracy(),
        sure: sure.to_accuracy(),
        naming_accuracy: naming.to_accuracy().recall,
        calibration_error: to_percent(bin_errors.iter().map(|error| error.abs()).sum(), all.predicted_count as f64),
        unjudged_links: to_percent((link_count - all.predicted_count) as f64, link_count as f64),
        face_recall: to_percent(detected_count as f64, all.expected_count as f64),
    }
}

fn label_links(matcher: &LabelMatcher, prediction: &StoryPrediction) -> Vec<LabeledLink> {
    (prediction.links())
        .map(|(face_index, link)| LabeledLink {
            mention_index: link.mention_index,
            face_index,
            confidence: link.confidence,
            is_correct: matcher.is_correct(link.mention_index, face_index),
        })
        .collect()
}

fn count_links(matcher: &LabelMatcher, links: &[LabeledLink], min_confidence: f32) -> OutcomeCounts {
    let results = links.iter().filter(|link| link.confidence >= min_confidence).filter_map(|link| link.is_correct);
    OutcomeCounts {
        correct_count: results.clone().filter(|&is_correct| is_correct).count(),
        predicted_count: results.count(),
        expected_count: matcher.truth.boxes().count() - matcher.truth.unnamed_faces.len(),
    }
}

/// Counts the labelled faces without a link, whether or not they were detected.
fn count_null_faces(matcher: &LabelMatcher, links: &[LabeledLink]) -> OutcomeCounts {
    let linked_labels = links.iter().map(|link| matcher.faces[link.face_index]);
    let linked_unnamed_count = linked_labels.clone().filter(|label| matches!(label, FaceLabel::Unnamed)).count();
    let linked_box_count = linked_labels.filter(|label| !matches!(label, FaceLabel::Unlabeled)).count();
    let expected_count = matcher.truth.unnamed_faces.len();
    OutcomeCounts {
        correct_count: expected_count - linked_unnamed_count,
        predicted_count: matcher.truth.boxes().count() - linked_box_count,
        expected_count,
    }
}

/// Counts the mentions without a link.
fn count_null_names(matcher: &LabelMatcher, links: &[LabeledLink]) -> OutcomeCounts {
    let is_absent = |status: LabelStatus| matches!(status, LabelStatus::NoFace | LabelStatus::NotAPerson);
    let get_status = |mention_index: usize| matcher.mentions[mention_index].map(|label| label.status);
    let unlinked_statuses = (0..matcher.mentions.len())
        .filter(|&mention_index| links.iter().all(|link| link.mention_index != mention_index))
        .map(get_status)
        .collect_vec();
    let undetermined_count = (links.iter())
        .filter(|link| link.is_correct.is_none() && get_status(link.mention_index).is_some_and(is_absent))
        .count();
    let absent_count = matcher.truth.people.iter().filter(|person| is_absent(person.status)).count();
    let expected_count = absent_count.saturating_sub(undetermined_count);
    OutcomeCounts {
        correct_count: unlinked_statuses
            .iter()
            .flatten()
            .filter(|&&status| is_absent(status))
            .count()
            .min(expected_count),
        predicted_count: unlinked_statuses.iter().filter(|&&status| status != Some(LabelStatus::Unsure)).count(),
        expected_count,
    }
}
