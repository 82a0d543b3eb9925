//! Small synthetic corpora.

use cutline_core::{FaceId, FaceQuality, Mention, Rect, StoryKey};
use itertools::Itertools;

use super::dataset::Dataset;
use crate::{
    embedding::Center,
    identity::assign_initial_people,
    story::{Story, StoryFace, StoryMention},
};

/// Each of `specifications` has a story's names and faces. A face is the axis of its one-hot embedding, below 16.
pub fn make_stories(specifications: &[(&[&str], &[usize])]) -> Vec<Story> {
    let make_mention = |&text: &&str| {
        StoryMention::new(&Mention { text: text.into(), spans: vec![], position: None, row: None, picturedness: 0.5 })
    };
    let mut face_ids = (1..).map(FaceId);
    let mut make_face = |&hot_axis: &usize| StoryFace {
        id: face_ids.next().unwrap(),
        rect: Rect { x: 0.1, y: 0.1, w: 0.3, h: 0.3 },
        score: 0.9,
        quality: FaceQuality { height_px: 120.0, sharpness: 0.6, yaw: 0.1, embedding_norm: 11.0, roll_degrees: 0.0 },
        embedding: Some(Center::default().apply(&(0..16).map(|axis| f32::from(axis == hot_axis)).collect_vec().into())),
        decision: None,
        excluded_people: Vec::new(),
    };
    (specifications.iter().zip(1..))
        .map(|((names, faces), key)| Story {
            key: StoryKey(key),
            mentions: names.iter().map(make_mention).collect(),
            faces: faces.iter().map(&mut make_face).collect(),
        })
        .collect()
}

/// Ana has face 0 and Bo has face 1. In the last story, the order of names does not match the order of faces.
pub fn make_two_person_corpus() -> Vec<Story> {
    let (ana, bo) = (&["Ana Voss"][..], &["Bo Lind"][..]);
    let both = (&["Ana Voss", "Bo Lind"][..], &[1, 3, 0][..]);
    make_stories(&[(ana, &[0]), (ana, &[2, 0]), (ana, &[0]), (bo, &[1]), (bo, &[1]), both])
}

/// Calls `run_method` on a dataset with one person for each name.
pub fn with_dataset<T>(stories: &[Story], run_method: impl FnOnce(Dataset) -> T) -> T {
    run_method(Dataset { stories, people: &assign_initial_people(stories) })
}
