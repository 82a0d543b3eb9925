//! Bounding boxes.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The top-left corner and size of a box, as fractions of the upright image.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub w: f32,
    pub h: f32,
}

impl Rect {
    pub fn from_center((x, y): (f32, f32), w: f32, h: f32) -> Rect {
        Rect { x: x - w / 2.0, y: y - h / 2.0, w, h }
    }

    pub fn scale(&self, scale_x: f32, scale_y: f32) -> Rect {
        Rect { x: self.x * scale_x, y: self.y * scale_y, w: self.w * scale_x, h: self.h * scale_y }
    }

    /// Returns the part of the box that is inside the image, or `None` if that part is empty.
    pub fn clamp_to_image(&self) -> Option<Rect> {
        let edges = [self.x, self.y, self.x + self.w, self.y + self.h];
        let [x, y, right, bottom] = edges.map(|edge| edge.clamp(0.0, 1.0));
        (right > x && bottom > y).then_some(Rect { x, y, w: right - x, h: bottom - y })
    }

    pub fn center(&self) -> (f32, f32) {
        (self.x + self.w / 2.0, self.y + self.h / 2.0)
    }

    pub fn area(&self) -> f32 {
        self.w * self.h
    }

    pub fn intersection_area(&self, other: &Rect) -> f32 {
        let width = (self.x + self.w).min(other.x + other.w) - self.x.max(other.x);
        let height = (self.y + self.h).min(other.y + other.h) - self.y.max(other.y);
        width.max(0.0) * height.max(0.0)
    }

    /// Intersection over union.
    pub fn iou(&self, other: &Rect) -> f32 {
        let intersection = self.intersection_area(other);
        intersection / (self.area() + other.area() - intersection)
    }
}
