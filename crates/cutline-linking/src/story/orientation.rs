//! Rotates the layout of a scan that lies on its side, so that "left" and "high in the photo" keep their meaning.

use std::borrow::Cow;

use cutline_core::Rect;
use itertools::Itertools;

use super::input::Story;

/// Only faces with at least this detector score indicate the orientation.
const MIN_SCORE: f32 = 0.86;

/// Nor do faces that score this much less than the best one.
const MAX_SCORE_DEFICIT: f32 = 0.03;

impl Story {
    /// Returns the story with its boxes rotated by the quarter turns that all of its clearest faces share.
    pub(crate) fn to_upright(&self) -> Cow<'_, Story> {
        let min_score = self.faces.iter().map(|face| face.score - MAX_SCORE_DEFICIT).fold(MIN_SCORE, f32::max);
        let clear_faces = self.faces.iter().filter(|face| face.score >= min_score);
        let mut turn_counts = clear_faces.map(|face| ((face.quality.roll_degrees / 90.0).round() as i32).rem_euclid(4));
        let mut story = Cow::Borrowed(self);
        for _ in 0..turn_counts.all_equal_value().unwrap_or(0) {
            story.to_mut().faces.iter_mut().for_each(|face| face.rect = rotate_counterclockwise(face.rect));
        }
        story
    }
}

fn rotate_counterclockwise(Rect { x, y, w, h }: Rect) -> Rect {
    Rect { x: y, y: 1.0 - x - w, w: h, h: w }
}
