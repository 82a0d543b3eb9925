//! Decides whether two boxes, from two analyses or copies of one photo, are the same face.

use cutline_core::Rect;

/// Whether the centre of `known` is inside `detected`, edges included.
pub fn is_same_face(known: &Rect, detected: &Rect) -> bool {
    is_same_face_at(known.center(), detected)
}

/// [`is_same_face`] for a face of which only the centre is known.
pub fn is_same_face_at((x, y): (f32, f32), detected: &Rect) -> bool {
    (0.0..=detected.w).contains(&(x - detected.x)) && (0.0..=detected.h).contains(&(y - detected.y))
}

#[cfg(test)]
mod tests {
    use super::*;

    const DETECTED: Rect = Rect { x: 0.25, y: 0.25, w: 0.25, h: 0.25 };

    #[test]
    fn shifted_box_is_the_same_face() {
        assert!(is_same_face(&Rect { x: 0.3, y: 0.2, ..DETECTED }, &DETECTED));
    }

    #[test]
    fn overlapping_box_with_center_outside_is_another_face() {
        assert!(!is_same_face(&Rect { x: 0.4, ..DETECTED }, &DETECTED));
        assert!(!is_same_face(&Rect { y: 0.1, ..DETECTED }, &DETECTED));
    }

    #[test]
    fn center_on_the_edge_is_the_same_face() {
        assert!(is_same_face_at((0.5, 0.25), &DETECTED));
    }
}
