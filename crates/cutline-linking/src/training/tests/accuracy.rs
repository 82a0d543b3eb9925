//! A regression test of accuracy, on generated archives with known answers.

use fastrand::Rng;
use itertools::Itertools;

use super::archive::TestArchive;
use crate::story::SURE_CONFIDENCE;

const PERSON_COUNT: u64 = 120;
const EVENT_COUNT: usize = 400;
/// Faces with a seed from here on belong to no name.
const FIRST_STRANGER: u64 = 10_000;

/// An archive, and the index of the correct mention for each face of each story.
#[derive(Default)]
struct LabeledArchive {
    archive: TestArchive,
    expected: Vec<Vec<Option<usize>>>,
}

impl LabeledArchive {
    /// `people` and `faces` are face seeds.
    fn add_frames(&mut self, people: &[u64], picturedness: &[f32], faces: &[u64], count: usize) {
        // Unrelated words, or the names would be spelling variants of each other.
        let create_word = |seed: u64| {
            let mut rng = Rng::with_seed(seed);
            (0..8).map(|_| rng.lowercase()).collect::<String>()
        };
        let names =
            people.iter().map(|&id| format!("{} {}", create_word(2 * id), create_word(2 * id + 1))).collect_vec();
        for _ in 0..count {
            let story = self.archive.add_story(&names.iter().map(String::as_str).collect_vec(), faces);
            story.mentions.iter_mut().zip(picturedness).for_each(|(mention, &value)| mention.picturedness = value);
            self.expected.push(faces.iter().map(|face| people.iter().position(|person| person == face)).collect());
        }
    }
}

/// Mixes portraits, meetings, topics and events. Every eighth is a shoot, and a few people are far more frequent.
fn generate_archive(seed: u64) -> LabeledArchive {
    let (mut rng, mut labeled) = (Rng::with_seed(seed), LabeledArchive::default());
    for stranger in (FIRST_STRANGER..).take(EVENT_COUNT) {
        let draw_person = || (rng.f32().powi(2) * PERSON_COUNT as f32) as u64;
        let people = std::iter::repeat_with(draw_person).unique().take(3).collect_vec();
        let frame_count = if rng.u8(..8) == 0 { rng.usize(5..25) } else { 1 };
        // The second name has a picturedness of 0.8.
        let mut pair = [people[0], if rng.f32() < 0.8 { people[1] } else { stranger }];
        rng.shuffle(&mut pair);
        match rng.u8(..10) {
            0..3 => labeled.add_frames(&people[..1], &[0.92], &people[..1], frame_count),
            3..5 => labeled.add_frames(&people[..2], &[0.92, 0.2], &people[..1], frame_count),
            5..8 => labeled.add_frames(&people[..2], &[0.92, 0.8], &pair, frame_count),
            8 => labeled.add_frames(&people[..1], &[0.06], &[stranger], frame_count),
            _ => people.iter().for_each(|&person| labeled.add_frames(&people, &[0.92; 3], &[person], frame_count)),
        }
    }
    labeled
}

#[test]
fn generated_archives_reach_the_expected_precision_and_recall() {
    for seed in 1..=3 {
        let LabeledArchive { archive, expected } = generate_archive(seed);
        let faces = archive.train().predictions.into_iter().flat_map(|prediction| prediction.faces).collect_vec();
        let expected = expected.concat();
        let measure = |min_confidence: f32| {
            let results = faces.iter().zip(&expected).filter_map(|(face, &expected)| {
                let link = face.link.filter(|link| link.confidence >= min_confidence)?;
                Some(Some(link.mention_index) == expected)
            });
            let correct_count = results.clone().filter(|&is_correct| is_correct).count() as f32;
            (correct_count / results.count() as f32, correct_count / expected.iter().flatten().count() as f32)
        };
        let ((precision, recall), (sure_precision, sure_recall)) = (measure(0.0), measure(SURE_CONFIDENCE));
        let summary = format!("seed {seed}: {precision} / {recall}, sure {sure_precision} / {sure_recall}");
        println!("{summary}");
        assert!(precision > 0.97 && recall > 0.98 && sure_precision > 0.99 && sure_recall > 0.97, "{summary}");
    }
}
