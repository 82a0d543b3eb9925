//! Similarity transforms in two dimensions.

/// `(x, y)`.
pub type Point = (f32, f32);

/// A rotation and uniform scaling about `source_origin`, followed by a translation of that point to `target_origin`.
pub struct SimilarityTransform {
    scaled_cos: f32,
    scaled_sin: f32,
    source_origin: Point,
    target_origin: Point,
}

impl SimilarityTransform {
    pub fn new(source_origin: Point, target_origin: Point, scale: f32, rotation_degrees: f32) -> Self {
        let (sin, cos) = rotation_degrees.to_radians().sin_cos();
        Self { scaled_cos: cos * scale, scaled_sin: sin * scale, source_origin, target_origin }
    }

    /// Returns the transform that maps `sources` to `targets` with the least squared error.
    pub fn fit_points<const N: usize>(sources: &[Point; N], targets: &[Point; N]) -> Self {
        let (source_origin, target_origin) = (compute_centroid(sources), compute_centroid(targets));
        let (mut dot_sum, mut cross_sum, mut squared_norm_sum) = (0.0, 0.0, 0.0);
        for (source, target) in sources.iter().zip(targets) {
            let (source_x, source_y) = (source.0 - source_origin.0, source.1 - source_origin.1);
            let (target_x, target_y) = (target.0 - target_origin.0, target.1 - target_origin.1);
            dot_sum += source_x * target_x + source_y * target_y;
            cross_sum += source_x * target_y - source_y * target_x;
            squared_norm_sum += source_x * source_x + source_y * source_y;
        }
        let (scaled_cos, scaled_sin) = (dot_sum / squared_norm_sum, cross_sum / squared_norm_sum);
        Self { scaled_cos, scaled_sin, source_origin, target_origin }
    }

    pub fn scale(&self) -> f32 {
        self.scaled_cos.hypot(self.scaled_sin)
    }

    pub fn rotation_degrees(&self) -> f32 {
        self.scaled_sin.atan2(self.scaled_cos).to_degrees()
    }

    /// Returns the side of the axis-aligned bounding box of a transformed square whose side is `side`.
    pub fn compute_bounding_side(&self, side: f32) -> f32 {
        side * (self.scaled_cos.abs() + self.scaled_sin.abs())
    }

    pub fn inverse(&self) -> Self {
        let squared_scale = self.scale().powi(2);
        Self {
            scaled_cos: self.scaled_cos / squared_scale,
            scaled_sin: -self.scaled_sin / squared_scale,
            source_origin: self.target_origin,
            target_origin: self.source_origin,
        }
    }

    pub fn map_point(&self, (x, y): Point) -> Point {
        let (x, y) = (x - self.source_origin.0, y - self.source_origin.1);
        (
            self.target_origin.0 + self.scaled_cos * x - self.scaled_sin * y,
            self.target_origin.1 + self.scaled_sin * x + self.scaled_cos * y,
        )
    }
}

fn compute_centroid(points: &[Point]) -> Point {
    let count = points.len() as f32;
    points.iter().fold((0.0, 0.0), |(x, y), point| (x + point.0 / count, y + point.1 / count))
}
