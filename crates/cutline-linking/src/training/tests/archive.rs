//! Builds synthetic archives.

use std::ops::Range;

use cutline_core::{FaceId, FaceQuality, Mention, PersonId, Rect, StoryKey};
use itertools::Itertools;

use crate::{
    embedding::Center,
    math::add_scaled,
    methods::Method,
    scoring::Weights,
    story::{Link, SURE_CONFIDENCE, Story, StoryFace, StoryMention, StoryPrediction},
    training::{Model, train_model},
};

// The seeds of three people's faces.
pub const ANA: u64 = 1;
pub const BO: u64 = 2;
pub const MIA: u64 = 3;

fn generate_vector(seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..128).map(|_| rng.f32() - 0.5).collect()
}

#[derive(Default)]
pub struct TestArchive {
    pub stories: Vec<Story>,
    face_count: u64,
}

impl TestArchive {
    /// Adds a story with equally large faces side by side. Two faces with one seed have a cosine of about 0.67.
    pub fn add_story(&mut self, names: &[&str], face_seeds: &[u64]) -> &mut Story {
        let make_mention = |(index, text): (usize, &&str)| {
            let (text, picturedness) = (text.to_string(), [0.88, 0.42, 0.3][index.min(2)]);
            StoryMention::new(&Mention { text, spans: vec![[0, 1]], position: None, row: None, picturedness })
        };
        let make_face = |(index, &seed): (usize, &u64)| {
            self.face_count += 1;
            let mut embedding = generate_vector(seed);
            add_scaled(&mut embedding, 0.7, &generate_vector(1_000_000 + self.face_count));
            let w = 0.6 / face_seeds.len().max(3) as f32;
            StoryFace {
                id: FaceId(self.face_count as i64),
                rect: Rect { x: (index as f32 + 0.5) / face_seeds.len() as f32 - w / 2.0, y: 0.22, w, h: w * 1.3 },
                score: 0.93,
                quality: FaceQuality {
                    height_px: 120.0,
                    sharpness: 0.6,
                    yaw: 0.1,
                    embedding_norm: 11.0,
                    roll_degrees: 0.0,
                },
                embedding: Some(Center::default().apply(&embedding.into())),
                decision: None,
                excluded_people: Vec::new(),
            }
        };
        let mentions = names.iter().enumerate().map(make_mention).collect();
        let faces = face_seeds.iter().enumerate().map(make_face).collect();
        self.stories.push_mut(Story { key: StoryKey(self.stories.len() as i64), mentions, faces })
    }

    /// Adds `count` stories whose names all have `picturedness`, and returns their indices.
    pub fn add_shoot(&mut self, names: &[&str], picturedness: f32, face_seeds: &[u64], count: usize) -> Range<usize> {
        let start = self.stories.len();
        for _ in 0..count {
            self.add_story(names, face_seeds)
                .mentions
                .iter_mut()
                .for_each(|mention| mention.picturedness = picturedness);
        }
        start..self.stories.len()
    }

    /// Adds `count` stories with one name and one face.
    pub fn add_portraits(&mut self, name: &str, face_seed: u64, count: usize) -> &mut Self {
        (0..count).for_each(|_| _ = self.add_story(&[name], &[face_seed]));
        self
    }

    pub fn train(&self) -> Model {
        train_with_new_ids(&self.stories, &Method::default())
    }

    pub fn predict_last_story(&self) -> StoryPrediction {
        self.train().predictions.pop().unwrap()
    }
}

/// New people get ids from 1000.
pub fn train_with_new_ids(stories: &[Story], method: &Method) -> Model {
    let model = train_model(stories, method, Weights::fitted());
    let new_ids = (1000..).map(PersonId).take(model.new_person_count()).collect_vec();
    model.assign_person_ids(&new_ids)
}

/// Returns the index of the mention to which each face is linked.
pub fn get_mention_indices(prediction: &StoryPrediction) -> Vec<Option<usize>> {
    prediction.faces.iter().map(|face| Some(face.link?.mention_index)).collect()
}

pub fn iterate_links(prediction: &StoryPrediction) -> impl Iterator<Item = Link> {
    prediction.faces.iter().filter_map(|face| face.link)
}

/// Returns the mention index of each sure link.
pub fn list_sure_mentions(prediction: &StoryPrediction) -> Vec<usize> {
    iterate_links(prediction).filter(|link| link.confidence >= SURE_CONFIDENCE).map(|link| link.mention_index).collect()
}

pub fn get_first_person(model: &Model, story_index: usize) -> PersonId {
    model.predictions[story_index].people[0].unwrap()
}
