//! Converts between stored coordinates, in which a file holds its pixels, and upright coordinates, in which the EXIF
//! orientation has been applied.

use cutline_core::Rect;
use image::metadata::Orientation;

/// Width and height, in pixels.
pub type Size = (u32, u32);

/// A rectangle in pixels.
#[derive(Clone, Copy, Debug)]
pub struct PixelRect {
    pub left: u32,
    pub top: u32,
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct ImageGeometry {
    pub stored_size: Size,
    pub orientation: Orientation,
}

/// The operations that make a stored image upright, in the order of the fields.
struct Transform {
    transpose: bool,
    flip_x: bool,
    flip_y: bool,
}

impl ImageGeometry {
    pub fn upright_size(&self) -> Size {
        self.orient_axes(self.stored_size)
    }

    /// Swaps `x` and `y` if the orientation transposes the image. The conversion is the same in both directions.
    pub fn orient_axes<T>(&self, (x, y): (T, T)) -> (T, T) {
        if self.transform().transpose { (y, x) } else { (x, y) }
    }

    pub fn to_upright_rect(self, stored: Rect) -> Rect {
        let ((x, y), (w, h)) = (self.orient_axes((stored.x, stored.y)), self.orient_axes((stored.w, stored.h)));
        let Transform { flip_x, flip_y, .. } = self.transform();
        let flip_start =
            |start: f32, length: f32, is_flipped| if is_flipped { (1.0 - start - length).max(0.0) } else { start };
        Rect { x: flip_start(x, w, flip_x), y: flip_start(y, h, flip_y), w, h }
    }

    pub fn to_stored_rect(self, upright: Rect) -> Rect {
        // Every other orientation is its own inverse.
        let inverse = match self.orientation {
            Orientation::Rotate90 => Orientation::Rotate270,
            Orientation::Rotate270 => Orientation::Rotate90,
            other => other,
        };
        Self { stored_size: self.upright_size(), orientation: inverse }.to_upright_rect(upright)
    }

    pub fn to_stored_pixel_rect(self, PixelRect { left, top, width, height }: PixelRect) -> PixelRect {
        let (Transform { flip_x, flip_y, .. }, (image_width, image_height)) = (self.transform(), self.upright_size());
        let left = if flip_x { image_width - left - width } else { left };
        let top = if flip_y { image_height - top - height } else { top };
        let ((left, top), (width, height)) = (self.orient_axes((left, top)), self.orient_axes((width, height)));
        PixelRect { left, top, width, height }
    }

    fn transform(&self) -> Transform {
        let (transpose, flip_x, flip_y) = match self.orientation {
            Orientation::NoTransforms => (false, false, false),
            Orientation::FlipHorizontal => (false, true, false),
            Orientation::Rotate180 => (false, true, true),
            Orientation::FlipVertical => (false, false, true),
            Orientation::Rotate90FlipH => (true, false, false),
            Orientation::Rotate90 => (true, true, false),
            Orientation::Rotate270FlipH => (true, true, true),
            Orientation::Rotate270 => (true, false, true),
        };
        Transform { transpose, flip_x, flip_y }
    }
}
