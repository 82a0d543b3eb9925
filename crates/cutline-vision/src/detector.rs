//! Runs YuNet on one image and decodes its boxes and landmarks.

use std::{array, path::Path};

use anyhow::Result;
use cutline_core::Rect;
use cutline_inference::{BuiltinModel, Input, Model};
use image::RgbImage;

use crate::{
    detection::{Detection, non_max_suppression},
    preprocessing::{ChannelOrder, to_planar_tensor},
};

/// The cell size of each of the model's three output grids. The input is padded to a multiple of the last.
const STRIDES_PX: [usize; 3] = [8, 16, 32];
/// Per cell: the centre's offset and the logarithms of the width and height, in cells.
const BOX_VALUE_COUNT: usize = 4;
/// Per cell: the offsets of five points, in cells.
const LANDMARK_VALUE_COUNT: usize = 10;
/// Cells with a lower score are not even candidates for verification.
const MIN_SCORE: f32 = 0.25;

pub struct Detector {
    model: Model,
}

impl Detector {
    /// Loads the model from `models_dir` and warms it up.
    pub fn load(models_dir: &Path) -> Result<Self> {
        let detector = Self { model: Model::load(BuiltinModel::FaceDetector, models_dir)? };
        detector.detect_faces(&RgbImage::new(1, 1))?;
        Ok(detector)
    }

    /// Detects faces that are about 10 to 300 pixels high in `image`. The result is in descending order of score.
    pub fn detect_faces(&self, image: &RgbImage) -> Result<Vec<Detection>> {
        let input = to_planar_tensor(image, ChannelOrder::Bgr, STRIDES_PX[2])?;
        let padded_width = input.shape()[3];
        let outputs = self.model.run(Input::Image(input))?;
        let mut detections = Vec::new();
        for (grid_index, stride) in STRIDES_PX.into_iter().enumerate() {
            // The outputs are ordered by head, then by grid.
            let get_output = |head_index: usize| outputs[head_index * STRIDES_PX.len() + grid_index].as_slice();
            let (class_scores, objectness_scores) = (get_output(0)?, get_output(1)?);
            let (boxes, landmark_offsets) = (get_output(2)?, get_output(3)?);
            let (column_count, stride) = (padded_width / stride, stride as f32);
            for (cell_index, (class_score, objectness)) in class_scores.iter().zip(objectness_scores).enumerate() {
                let score = (class_score * objectness).sqrt();
                if score >= MIN_SCORE {
                    let (column, row) = ((cell_index % column_count) as f32, (cell_index / column_count) as f32);
                    let decode_point = |offset: &[f32]| ((column + offset[0]) * stride, (row + offset[1]) * stride);
                    let raw_box = &boxes[cell_index * BOX_VALUE_COUNT..];
                    let raw_landmarks = &landmark_offsets[cell_index * LANDMARK_VALUE_COUNT..];
                    let (width, height) = (raw_box[2].exp() * stride, raw_box[3].exp() * stride);
                    detections.push(Detection {
                        bounds: Rect::from_center(decode_point(raw_box), width, height),
                        score,
                        landmarks: array::from_fn(|index| decode_point(&raw_landmarks[index * 2..])),
                        input_height_px: height,
                        input_rotation_degrees: 0.0,
                    });
                }
            }
        }
        Ok(non_max_suppression(detections))
    }
}
