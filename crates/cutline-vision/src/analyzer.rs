//! The pipeline from a decoded photo to its faces.

use std::path::Path;

use anyhow::Result;
use cutline_core::{Face, FaceQuality, Rect};
use cutline_media::DecodedPhoto;
use itertools::Itertools;

use crate::{
    alignment::AlignedFace,
    detection::{Detection, MAX_FACE_COUNT},
    detector::Detector,
    embedder::{CustomEmbedderConfig, Embedder},
    embedding_filter::{EmbeddingFilter, MIN_EMBEDDING_HEIGHT_PX},
    known_boxes::{is_close_match, match_known_boxes},
    multiscale::{create_base_image, detect_multiscale},
    refinement::Refiner,
    rotated_search::search_rotated_faces,
};

/// The face detector and embedder. One analyser can be shared between threads; each call runs on its caller's thread.
pub struct FaceAnalyzer {
    detector: Detector,
    embedder: Embedder,
}

/// The faces of one photo.
#[derive(Clone, Debug)]
pub struct DetectionResult {
    /// In descending order of area.
    pub faces: Vec<Face>,
    /// For each known box, the index of its face in `faces`, if it has one. The indices are distinct.
    pub known_face_indices: Vec<Option<usize>>,
    /// The number of smaller faces that were detected beyond the limit of 64.
    pub omitted_count: usize,
}

impl FaceAnalyzer {
    /// Verifies, compiles and warms up the models in `models_dir`. SFace computes the embeddings.
    pub fn load(models_dir: &Path) -> Result<Self> {
        Ok(Self { detector: Detector::load(models_dir)?, embedder: Embedder::load(models_dir, None)? })
    }

    /// Like [`Self::load`], but the model in `config` computes the embeddings.
    pub fn load_with_embedder(models_dir: &Path, config: &CustomEmbedderConfig) -> Result<Self> {
        Ok(Self { detector: Detector::load(models_dir)?, embedder: Embedder::load(models_dir, Some(config))? })
    }

    /// Identifies the embedding model and its preprocessing. Embeddings with different ids are not comparable.
    pub fn embedder_id(&self) -> &str {
        self.embedder.id()
    }

    /// Detects the faces in `photo`, and embeds those of sufficient size and quality.
    ///
    /// `known_boxes` are regions in which other software has marked a person. Each is searched closely, and its
    /// face is embedded whatever its quality.
    ///
    /// `expected_count` is the number of people that the caption says are pictured. With fewer clear faces, or none,
    /// a slower search for rotated faces runs.
    pub fn detect_faces(
        &self,
        photo: &DecodedPhoto,
        known_boxes: &[Rect],
        expected_count: usize,
    ) -> Result<DetectionResult> {
        let (width, height) = get_size(photo);
        let refiner = Refiner { detector: &self.detector, photo };
        let mut detections = self.detect_and_verify(&refiner, expected_count)?;
        let pixel_boxes = known_boxes.iter().map(|rect| rect.scale(width, height)).collect_vec();
        // This can append detections, which are reported only if they match a known box.
        let initial_count = detections.len();
        let matches = match_known_boxes(&refiner, &pixel_boxes, &mut detections)?;

        let (mut faces, mut known_indices) = (Vec::new(), Vec::new());
        for &detection_index in &matches {
            let detected_face = match detection_index {
                Some(index) => self.build_face(&refiner, &detections[index], |_| true)?,
                None => None,
            };
            known_indices.push(detected_face.is_some().then_some(faces.len()));
            faces.extend(detected_face);
        }

        let mut filter = EmbeddingFilter::new(&detections);
        let mut unmatched = (0..initial_count)
            .filter(|&index| !matches.contains(&Some(index)))
            .map(|index| &detections[index])
            .sorted_by(|a, b| b.bounds.area().total_cmp(&a.bounds.area()));
        for detection in unmatched.by_ref().take(MAX_FACE_COUNT.saturating_sub(faces.len())) {
            faces
                .extend(self.build_face(&refiner, detection, |quality| filter.should_embed(detection.score, quality))?);
        }

        let (original_indices, faces): (Vec<_>, Vec<_>) =
            faces.into_iter().enumerate().sorted_by(|(_, a), (_, b)| b.rect.area().total_cmp(&a.rect.area())).unzip();
        let find_sorted_index = |index: usize| original_indices.iter().position(|&original| original == index);
        let known_face_indices = known_indices.into_iter().map(|index| index.and_then(find_sorted_index)).collect();
        Ok(DetectionResult { faces, known_face_indices, omitted_count: unmatched.len() })
    }

    /// Returns an embedding for each of `face_boxes`, which [`Self::detect_faces`] returned for the same photo. It is
    /// `None` for a box in which no face is detected.
    pub fn recompute_embeddings(&self, photo: &DecodedPhoto, face_boxes: &[Rect]) -> Result<Vec<Option<Vec<f32>>>> {
        let (width, height) = get_size(photo);
        let refiner = Refiner { detector: &self.detector, photo };
        let mut detections = self.detect_and_verify(&refiner, face_boxes.len())?;
        let pixel_boxes = face_boxes.iter().map(|rect| rect.scale(width, height)).collect_vec();
        let matches = match_known_boxes(&refiner, &pixel_boxes, &mut detections)?;

        let embed_detection = |detection: &Detection| {
            let landmarks = refiner.refine_landmarks(detection)?.unwrap_or(detection.landmarks);
            self.embedder.compute_embedding(&AlignedFace::extract(photo, &landmarks).image)
        };
        let embed_match = |(pixel_box, detection_index): (&Rect, Option<usize>)| {
            let detection = detection_index.map(|index| &detections[index]);
            detection.filter(|detection| is_close_match(pixel_box, detection)).map(embed_detection).transpose()
        };
        pixel_boxes.iter().zip(matches).map(embed_match).collect()
    }

    fn detect_and_verify(&self, refiner: &Refiner, expected_count: usize) -> Result<Vec<Detection>> {
        let base_image = create_base_image(refiner.photo);
        let upright = detect_multiscale(&self.detector, refiner.photo, &base_image)?;
        let accepted = refiner.verify_weak_detections(&upright)?;
        let mut accepted = search_rotated_faces(refiner, &base_image, upright, accepted, expected_count)?;
        refiner.apply_context_scores(&mut accepted)?;
        Ok(accepted)
    }

    /// Measures the quality of `detection`, and embeds it if it is large enough and `should_embed` returns true.
    /// Returns `None` if it lies entirely outside the photo.
    fn build_face(
        &self,
        refiner: &Refiner,
        detection: &Detection,
        should_embed: impl FnOnce(&FaceQuality) -> bool,
    ) -> Result<Option<Face>> {
        let (width, height) = get_size(refiner.photo);
        let Some(rect) = detection.bounds.scale(1.0 / width, 1.0 / height).clamp_to_image() else { return Ok(None) };
        let height_px = if detection.is_sideways() { rect.w * width } else { rect.h * height };
        let measure_quality = |aligned: &AlignedFace| FaceQuality {
            height_px,
            sharpness: aligned.measure_sharpness(),
            yaw: aligned.estimate_yaw(),
            embedding_norm: 0.0,
            roll_degrees: aligned.roll_degrees,
        };
        let mut aligned = AlignedFace::extract(refiner.photo, &detection.landmarks);
        let mut face = Face { rect, score: detection.score, quality: measure_quality(&aligned), embedding: None };
        if height_px >= MIN_EMBEDDING_HEIGHT_PX && should_embed(&face.quality) {
            if let Some(landmarks) = refiner.refine_landmarks(detection)? {
                aligned = AlignedFace::extract(refiner.photo, &landmarks);
                face.quality = measure_quality(&aligned);
            }
            let output = self.embedder.compute_embedding_and_norm(&aligned.image)?;
            (face.quality.embedding_norm, face.embedding) = (output.norm, Some(output.embedding));
        }
        Ok(Some(face))
    }
}

/// Returns the width and height of `photo`, in pixels.
fn get_size(photo: &DecodedPhoto) -> (f32, f32) {
    let bounds = photo.bounds();
    (bounds.width as f32, bounds.height as f32)
}
