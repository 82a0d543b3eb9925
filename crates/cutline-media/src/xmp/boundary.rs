//! Converts the shapes of regions to bounding boxes.

use cutline_core::Rect;
use itertools::Itertools;

use super::{
    schema::{ACDSEE, ACDSEE_AREA, ACDSEE_DIMENSIONS, AREA, DIMENSIONS, IPTC, MWG},
    value::XmpValue,
};
use crate::geometry::ImageGeometry;

/// The largest absolute log ratio of two aspect ratios that scaling explains. Cropping or rotating changes them more.
const MAX_ASPECT_RATIO_CHANGE: f32 = 0.02;

/// Width and height, in pixels.
type Dimensions = (f32, f32);

/// The shape of a region, in stored coordinates.
#[derive(Clone, Copy)]
pub enum Boundary<'a> {
    Mwg { area: XmpValue<'a>, applied_dimensions: Option<Dimensions> },
    Acdsee { area: XmpValue<'a>, applied_dimensions: Option<Dimensions> },
    Iptc(XmpValue<'a>),
    Microsoft(Rect),
}

impl Boundary<'_> {
    /// Parses Microsoft's `left, top, width, height`. A person without a location has an empty rectangle.
    pub fn parse_microsoft(text: &str) -> Option<Self> {
        let numbers = text.split(',').map(|part| part.trim().parse().ok().filter(|number: &f32| number.is_finite()));
        let (x, y, w, h) = numbers.collect_tuple()?;
        Some(Rect { x: x?, y: y?, w: w?, h: h? }).filter(|rect| rect.area() > 0.0).map(Self::Microsoft)
    }

    /// Returns `None` if the shape is invalid, stale or outside the image.
    pub fn to_upright_rect(self, geometry: ImageGeometry) -> Option<Rect> {
        let rect = match self {
            Self::Mwg { area, applied_dimensions } => {
                parse_area(area, AREA, resolve_applied_dimensions(applied_dimensions, geometry)?)
            }
            Self::Acdsee { area, applied_dimensions } => {
                parse_area(area, ACDSEE_AREA, resolve_applied_dimensions(applied_dimensions, geometry)?)
            }
            Self::Microsoft(rect) => Some(rect),
            Self::Iptc(boundary) => parse_iptc_boundary(boundary, get_stored_dimensions(geometry)),
        };
        Some(geometry.to_upright_rect(rect?.clamp_to_image()?))
    }
}

/// Reads the image size that is recorded with the MWG or ACDSee `regions`.
pub fn read_applied_dimensions(regions: XmpValue) -> Option<Dimensions> {
    [(MWG, DIMENSIONS), (ACDSEE, ACDSEE_DIMENSIONS)].into_iter().find_map(|(schema, namespace)| {
        let dimensions = regions.get_field((schema, "AppliedToDimensions"))?;
        dimensions.get_field_number((namespace, "w")).zip(dimensions.get_field_number((namespace, "h")))
    })
}

/// Returns the size that regions refer to, which defaults to the stored size. Returns `None` if the image now has
/// another aspect ratio, which makes the regions stale.
pub fn resolve_applied_dimensions(applied: Option<Dimensions>, geometry: ImageGeometry) -> Option<Dimensions> {
    let stored = get_stored_dimensions(geometry);
    let (width, height) = applied.filter(|(width, height)| width.min(*height) > 0.0).unwrap_or(stored);
    ((width / height * stored.1 / stored.0).ln().abs() <= MAX_ASPECT_RATIO_CHANGE).then_some((width, height))
}

fn get_stored_dimensions(geometry: ImageGeometry) -> Dimensions {
    (geometry.stored_size.0 as f32, geometry.stored_size.1 as f32)
}

/// The `x` and `y` of an MWG or ACDSee area are its centre. Its fields are in `namespace`.
fn parse_area(area: XmpValue, namespace: &'static str, (width, height): Dimensions) -> Option<Rect> {
    let get_number = |name| area.get_field_number((namespace, name));
    let (scale_x, scale_y) = get_unit_scale(area.get_field_text((namespace, "unit")), (width, height));
    // A circle's diameter is measured along the shorter side of the image.
    let get_circle_size = || {
        let diameter_px = get_number("d")? * width.min(height) * scale_x.max(scale_y);
        Some((diameter_px / width, diameter_px / height))
    };
    let size = get_number("w").zip(get_number("h")).map(|(w, h)| (w * scale_x, h * scale_y));
    let (w, h) = size.or_else(get_circle_size)?;
    Some(Rect::from_center((get_number("x")? * scale_x, get_number("y")? * scale_y), w, h))
}

/// An IPTC rectangle is given by its top-left corner, and a circle by its centre and its radius along the x axis.
fn parse_iptc_boundary(boundary: XmpValue, (width, height): Dimensions) -> Option<Rect> {
    let get_number = |name| boundary.get_field_number((IPTC, name));
    let (scale_x, scale_y) = get_unit_scale(boundary.get_field_text((IPTC, "rbUnit")), (width, height));
    let get_point = |point: XmpValue| {
        Some((point.get_field_number((IPTC, "rbX"))? * scale_x, point.get_field_number((IPTC, "rbY"))? * scale_y))
    };
    match boundary.get_field_text((IPTC, "rbShape"))?.to_lowercase().as_str() {
        "rectangle" => {
            let (x, y) = get_point(boundary)?;
            Some(Rect { x, y, w: get_number("rbW")? * scale_x, h: get_number("rbH")? * scale_y })
        }
        "circle" => {
            let w = 2.0 * get_number("rbRx")? * scale_x;
            Some(Rect::from_center(get_point(boundary)?, w, w * width / height))
        }
        "polygon" => {
            let vertices = boundary.get_field_items((IPTC, "rbVertices")).map(get_point);
            let (xs, ys): (Vec<_>, Vec<_>) = vertices.collect::<Option<_>>()?;
            let [(x, right), (y, bottom)] =
                [xs, ys].map(|coordinates| coordinates.into_iter().minmax().into_option().unwrap_or_default());
            Some(Rect { x, y, w: right - x, h: bottom - y })
        }
        _ => None,
    }
}

/// Returns the factors that convert x and y from `unit` to fractions of the image.
fn get_unit_scale(unit: Option<String>, (width, height): Dimensions) -> (f32, f32) {
    if unit.is_some_and(|unit| unit.eq_ignore_ascii_case("pixel")) { (1.0 / width, 1.0 / height) } else { (1.0, 1.0) }
}
