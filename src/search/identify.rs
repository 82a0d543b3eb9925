//! Recognises the faces in a photo that has no caption.

use bytes::Bytes;
use cutline_core::{FaceId, StoryKey};
use cutline_linking::{Candidate, RawStory, StoryFace, Weights, recognize_faces};
use itertools::Itertools;

use super::{
    dto::{Identification, IdentifiedFace},
    queries::get_display_names,
    state::SearchState,
};
use crate::{error::Result, stories::Match};

pub async fn identify_faces(state: &SearchState, photo: Bytes) -> Result<Identification> {
    let _permit = state.thread_pool.try_acquire_permit()?;
    let (analyzer, limits) = (state.analyzer.clone(), state.limits.photo_limits());
    // Rejects an invalid photo before it waits for a thread.
    cutline_media::inspect_photo(&photo, limits)?;
    let detection = state.thread_pool.run(move || analyzer.detect_faces(&photo, limits, &[], 0)).await?;

    // Nothing is stored, so the ids are placeholders that no row has.
    let faces = detection.faces.iter().map(|face| StoryFace::new(FaceId(0), face)).collect();
    let story = RawStory { key: StoryKey(0), mentions: Vec::new(), faces };
    let recognitions = state
        .gallery
        .read_with(move |gallery| recognize_faces(&gallery.center.apply_to_story(story), gallery, Weights::fitted()))
        .await?;

    let candidates = recognitions.iter().flat_map(|recognition| &recognition.candidates);
    let person_ids = candidates.map(|candidate| candidate.person).collect_vec();
    let names = get_display_names(state.database.pool(), &person_ids).await?;
    let to_match = |Candidate { person, confidence }| {
        Some(Match { person_id: person, name: names.get(&person)?.clone(), confidence })
    };
    let faces = detection.faces.iter().zip(recognitions).map(|(face, recognition)| IdentifiedFace {
        rect: face.rect,
        score: face.score,
        best_match: recognition.best.and_then(to_match),
        candidates: recognition.candidates.into_iter().filter_map(to_match).collect(),
    });
    Ok(Identification { faces: faces.collect(), omitted_face_count: detection.omitted_count })
}
