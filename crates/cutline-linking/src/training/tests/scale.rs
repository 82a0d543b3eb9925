use itertools::Itertools;

use super::archive::{ANA, BO, MIA, TestArchive, train_with_new_ids};
use crate::{
    embedding::{Center, CosineQuantiles, SFACE_QUANTILES, SimilarityScale},
    methods::Method,
    story::{FacePrediction, RawStory, Story, StoryFace},
    training::Model,
};

/// The number of stories before those that only enlarge the archive.
const COMPARED_STORY_COUNT: usize = 14;

fn make_archive() -> TestArchive {
    let mut archive = TestArchive::default();
    archive.add_portraits("Ana Voss", ANA, 4);
    archive.add_portraits("Robin Ashford", BO, 4).add_portraits("Robin Ashford", MIA, 4);
    archive.add_story(&["Jo Orr", "Ana Voss"], &[ANA, 4]);
    archive.add_story(&["Per Ek"], &[ANA]);
    for seed in 5..400 {
        archive.add_story(&[&format!("Eva {}", format!("{:02x}", seed as u8).repeat(4))], &[seed]);
    }
    archive
}

/// Simulates a model whose embeddings share a component, which halves the distance from each cosine to 1.
fn convert_to_other_model(story: &Story) -> RawStory {
    let convert_face = |face: &StoryFace| {
        let StoryFace { id, rect, score, quality, decision, .. } = *face;
        let components = face.embedding.as_ref().unwrap().iter().chain(&[1.0]);
        let embedding = components.map(|component| component * 0.5_f32.sqrt()).collect_vec();
        StoryFace { id, rect, score, quality, embedding: Some(embedding.into()), decision, excluded_people: Vec::new() }
    };
    Story { key: story.key, mentions: story.mentions.clone(), faces: story.faces.iter().map(convert_face).collect() }
}

fn matches_sface_predictions(scale: SimilarityScale) -> bool {
    let archive = make_archive();
    let raw_stories = archive.stories.iter().map(convert_to_other_model).collect();
    let (_, stories) = Center { mean: Vec::new(), scale }.adapt_and_apply(raw_stories);

    let get_faces =
        |model: Model| model.predictions.into_iter().take(COMPARED_STORY_COUNT).flat_map(|story| story.faces);
    let get_labels = |face: FacePrediction| {
        (face.cluster, face.suggestion.is_some(), face.link.map(|link| (link.mention_index, link.reason)))
    };
    let get_confidence = |face: FacePrediction| face.link.map_or(0.0, |link| link.confidence);
    get_faces(archive.train()).zip(get_faces(train_with_new_ids(&stories, &Method::default()))).all(
        |(expected, actual)| {
            get_labels(expected) == get_labels(actual)
                && (get_confidence(expected) - get_confidence(actual)).abs() < 0.03
        },
    )
}

#[test]
fn other_model_with_its_scale_matches_sface() {
    let [different_median, threshold, same_median, _] = SFACE_QUANTILES.knots().map(|cosine| (cosine + 1.0) / 2.0);
    assert!(matches_sface_predictions(SimilarityScale(Some(CosineQuantiles {
        different_median,
        threshold,
        same_median
    }))));
}

#[test]
fn other_model_without_its_scale_differs_from_sface() {
    assert!(!matches_sface_predictions(SimilarityScale::default()));
}
