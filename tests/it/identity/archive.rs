//! An archive whose faces have generated embeddings, so that a test can have any number of individuals.

use std::ops::Deref;

use cutline::db::encode_embedding;
use cutline_test_support::photos::encode_jpeg;
use image::RgbImage;
use serde_json::{Value, json};

use crate::support::{TestApp, block_on, build_form, get_faces_from_left};

/// Individuals whose numbers differ only in the last digit are relatives, and resemble each other slightly.
pub type Individual = u64;

const FAMILY_WEIGHT: f32 = 0.35;
/// Two faces of one individual have a cosine of about 0.75.
const NOISE_WEIGHT: f32 = 0.6;

pub struct GeneratedArchive(pub TestApp);

impl GeneratedArchive {
    pub fn start() -> Self {
        Self(TestApp::start())
    }

    /// Posts a story with faces side by side. The faces are stored first, and the names then pass through ingest.
    pub fn add_faces(&self, id: &str, names: &[&str], individuals: &[Individual]) -> Value {
        self.add_noisy_faces(id, names, individuals, NOISE_WEIGHT)
    }

    pub fn add_noisy_faces(&self, id: &str, names: &[&str], individuals: &[Individual], noise_weight: f32) -> Value {
        let form = build_form(encode_photo(id), &[("id", id)]);
        self.post_form("/v1/stories", form).json();
        for (index, &individual) in individuals.iter().enumerate() {
            let insert = sqlx::query(
                "with face as (
                     insert into faces (story_key, ordinal, x, y, w, h, score)
                     select key, $2, $3, 0.2, 0.25, 0.45, 0.93 from stories where id = $1 returning id)
                 insert into face_vectors select id, 120, 0.6, 0.1, 11, $4 from face",
            );
            let left = (index as f32 + 0.5) / individuals.len() as f32 - 0.125;
            let embedding = generate_embedding(individual, hash_text(id) + index as u64, noise_weight);
            let insert = insert.bind(id).bind(index as i32 + 1).bind(left).bind(encode_embedding(&embedding));
            block_on(insert.execute(self.service.database().pool())).unwrap();
        }
        self.replace_names(id, names)
    }

    /// Posts the story's photo again, with a caption that has `names`.
    pub fn replace_names(&self, id: &str, names: &[&str]) -> Value {
        let caption = format!("{} at a meeting.", names.join(" and "));
        let mut fields = vec![("id", id), ("caption", &caption)];
        fields.extend(names.iter().map(|&name| ("name", name)));
        self.post_form("/v1/stories", build_form(encode_photo(id), &fields)).json()
    }

    /// Posts `{prefix}-0`, `{prefix}-1` and so on.
    pub fn add_portraits_of(&self, prefix: &str, name: &str, individual: Individual, count: usize) {
        (0..count).for_each(|index| drop(self.add_faces(&format!("{prefix}-{index}"), &[name], &[individual])));
    }

    /// `index` counts from the left.
    pub fn get_face_id(&self, story_id: &str, index: usize) -> Value {
        get_faces_from_left(&self.get_story(story_id))[index]["id"].clone()
    }

    pub fn get_person(&self, person_id: &Value) -> Value {
        self.get(&format!("/v1/people/{person_id}")).json()
    }

    pub fn merge_people(&self, source_id: &Value, target_id: &Value) -> Value {
        self.post(&format!("/v1/people/{source_id}/merge"), json!({"into": target_id})).json()
    }

    /// Calls `check` before and after a learning run.
    pub fn check_around_learning(&self, check: impl Fn()) {
        check();
        self.run_learning();
        check();
    }
}

impl Deref for GeneratedArchive {
    type Target = TestApp;

    fn deref(&self) -> &TestApp {
        &self.0
    }
}

fn hash_text(text: &str) -> u64 {
    text.bytes().fold(17, |hash, byte| (hash * 31 + u64::from(byte)) % (1 << 40))
}

fn encode_photo(story_id: &str) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(hash_text(story_id));
    encode_jpeg(&RgbImage::from_pixel(48, 32, [rng.u8(..), rng.u8(..), rng.u8(..)].into()))
}

fn generate_embedding(individual: Individual, noise_seed: u64, noise_weight: f32) -> Vec<f32> {
    let parts = [(individual, 1.0), (1000 + individual / 10, FAMILY_WEIGHT), (2000 + noise_seed * 7, noise_weight)];
    let mut parts = parts.map(|(seed, weight)| (fastrand::Rng::with_seed(seed), weight));
    let values: Vec<f32> =
        (0..128).map(|_| parts.iter_mut().map(|(rng, weight)| *weight * (rng.f32() - 0.5)).sum()).collect();
    let norm = values.iter().map(|value| value * value).sum::<f32>().sqrt();
    values.iter().map(|value| value / norm).collect()
}
