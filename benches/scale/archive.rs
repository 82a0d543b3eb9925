//! Generates a seeded archive of any size, with names and embeddings but no photos.
//!
//! Its proportions are those of a news archive: 2.2 mentions and 1.7 faces per story, and a long tail of people, whose
//! number grows as the 0.75th power of the number of stories. Person 0 is the first mention of every twentieth story.

use cutline_core::{Face, FaceId, FaceQuality, Mention, Rect, StoryKey};
use cutline_linking::{Center, RawStory, StoryFace, StoryMention, Weights, math::add_scaled};
use fastrand::Rng;

/// The ids of a story's mentions and faces start at its key times this.
pub const IDS_PER_STORY: i64 = 8;

const MAX_MENTIONS: usize = 5;
const MAX_FACES: usize = 7;
const NEXT_MENTION_PROBABILITY: f32 = 0.57;
const NEXT_BYSTANDER_PROBABILITY: f32 = 0.27;
const SURNAME_ONLY_PROBABILITY: f32 = 0.03;
/// Of the first, the second and any later mention.
const PICTUREDNESS: [f32; 3] = [0.88, 0.42, 0.3];
const EMBEDDING_DIMENSIONS: usize = 128;

pub struct GeneratedStory {
    pub story: RawStory,
    /// One for each face.
    pub labels: Vec<FaceLabel>,
}

#[derive(Clone, Copy)]
pub struct FaceLabel {
    pub person: u64,
    /// `None` for a bystander.
    pub mention_index: Option<usize>,
}

/// The result depends only on `seed` and `key`.
pub fn generate_story(seed: u64, key: i64) -> GeneratedStory {
    let mut rng = Rng::with_seed(Rng::with_seed(seed).u64(..) ^ key.cast_unsigned());
    let mut people = vec![if rng.u8(..20) == 0 { 0 } else { sample_person(&mut rng) }];
    while people.len() < MAX_MENTIONS && rng.f32() < NEXT_MENTION_PROBABILITY {
        people.push(sample_person(&mut rng));
    }
    people.dedup();

    let (mut mentions, mut labels) = (Vec::new(), Vec::new());
    for (index, &person) in people.iter().enumerate() {
        let text = generate_name(person, rng.f32() < SURNAME_ONLY_PROBABILITY);
        let picturedness = PICTUREDNESS[index.min(PICTUREDNESS.len() - 1)];
        mentions.push(StoryMention::new(&Mention { text, spans: Vec::new(), position: None, row: None, picturedness }));
        if rng.f32() < picturedness {
            labels.push(FaceLabel { person, mention_index: Some(index) });
        }
    }
    while labels.len() < MAX_FACES && rng.f32() < NEXT_BYSTANDER_PROBABILITY {
        labels.push(FaceLabel { person: rng.u64(1 << 60..), mention_index: None });
    }
    let faces = (0..).zip(&labels).map(|(index, &label)| {
        StoryFace::new(FaceId(key * IDS_PER_STORY + index), &generate_face(label, index == 0, &mut rng))
    });
    GeneratedStory { story: RawStory { key: StoryKey(key), mentions, faces: faces.collect() }, labels }
}

/// Mentioned people have larger faces than bystanders, and the first face is nearer the centre.
fn generate_face(label: FaceLabel, is_first: bool, rng: &mut Rng) -> Face {
    let height = if label.mention_index.is_some() { 0.2 + 0.2 * rng.f32() } else { 0.06 + 0.16 * rng.f32() };
    let center_x = if is_first { 0.35 + 0.3 * rng.f32() } else { 0.15 + 0.7 * rng.f32() };
    Face {
        rect: Rect::from_center((center_x, 0.35), 0.75 * height, height),
        score: 0.86 + 0.08 * rng.f32(),
        quality: FaceQuality {
            height_px: 400.0 * height,
            sharpness: 0.3 + height,
            yaw: 0.5 * rng.f32(),
            embedding_norm: 10.0,
            roll_degrees: 0.0,
        },
        embedding: Some(generate_embedding(label.person, rng)),
    }
}

/// Samples a rank from a Pareto distribution.
fn sample_rank(rng: &mut Rng, scale: f64, shape: f64) -> u64 {
    (scale * ((1.0 - rng.f64()).powf(-1.0 / shape) - 1.0)).min(1e15) as u64
}

fn sample_person(rng: &mut Rng) -> u64 {
    1 + sample_rank(rng, 20.0, 1.0 / 3.0)
}

/// Given names and surnames have long tails too, so that many people share one and some share both.
pub fn generate_name(person: u64, is_surname_only: bool) -> String {
    let mut rng = Rng::with_seed(person);
    let given_name = generate_word(sample_rank(&mut rng, 60.0, 0.6), 3);
    let surname = generate_word(1 << 62 | sample_rank(&mut rng, 2000.0, 0.4), 4);
    if is_surname_only { surname } else { format!("{given_name} {surname}") }
}

fn generate_word(seed: u64, syllable_count: usize) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut pick_letter = |letters: &str| letters.as_bytes()[rng.usize(..letters.len())] as char;
    let word: String =
        (0..syllable_count).flat_map(|_| [pick_letter("bcdfghjklmnprstvwz"), pick_letter("aeiou")]).collect();
    word[..1].to_uppercase() + &word[1..]
}

/// Two embeddings of one person have a centred cosine of about 0.6. Those of different people spread around 0, as
/// SFace's do.
fn generate_embedding(person: u64, rng: &mut Rng) -> Vec<f32> {
    let mut embedding = sample_direction(&mut Rng::with_seed(!person));
    add_scaled(&mut embedding, 0.55 + 0.5 * rng.f32(), &sample_direction(rng));
    add_scaled(&mut embedding, 1.3, &Weights::fitted().center.mean);
    normalize(embedding)
}

/// The components are approximately normal, with a variance that decreases with their index.
fn sample_direction(rng: &mut Rng) -> Vec<f32> {
    let sample_component = |index: usize| {
        (rng.f32() + rng.f32() + rng.f32() - 1.5) * (1.0 - 0.85 * index as f32 / EMBEDDING_DIMENSIONS as f32)
    };
    normalize((0..EMBEDDING_DIMENSIONS).map(sample_component).collect())
}

fn normalize(vector: Vec<f32>) -> Vec<f32> {
    Center::default().apply(&vector.into()).to_vec()
}
