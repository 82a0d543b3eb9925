//! Judges, by geometry alone, whether the named regions of a file still mark their faces. Photo editors keep regions
//! unchanged when they crop or mirror a photo.

use cutline_caption::merge_metadata_names;
use cutline_core::{Mention, Rect};
use cutline_media::NamedRegion;
use itertools::Itertools;

/// The intersection over union from which a region fits a face. Two programs' boxes of one face reach 0.5 to 0.8.
const MIN_FITTING_IOU: f32 = 0.4;
/// A region around a head or a whole person covers at least this fraction of the face.
const MIN_ENCLOSED_FRACTION: f32 = 0.9;
/// The maximum horizontal distance from the centre of such a region to that of the face, in widths of the region.
const MAX_ENCLOSED_OFFSET: f32 = 0.25;
/// Mirrored regions fit better if they are nearer to the centres of their faces by this many face widths, on average.
/// Only the horizontal distance counts, since each program has its own size and vertical offset for a face's box.
const MIN_MIRRORED_GAIN: f32 = 0.1;
/// The picturedness of a name that only a stale region gives: a crop may have removed the person.
const STALE_PICTUREDNESS: f32 = 0.5;

#[derive(Clone)]
pub struct MatchedRegion {
    pub name: String,
    /// The index of the detected face that the region overlaps.
    pub face_index: Option<usize>,
    pub status: RegionStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionStatus {
    /// Cutline wrote the region for this image data. It confirms its face.
    Verified,
    /// The region confirms its face, unless the archive or the caption contradicts one of the file's fitting regions.
    Fitting,
    /// The region gives only its name.
    Stale,
}

/// `face_indices` has the match of each region in `faces`, and `stale_names` the regions that have no valid box. A crop
/// or a flip moves all faces, so one stale region makes all unverified regions stale.
pub fn classify_regions(
    regions: Vec<NamedRegion>,
    stale_names: Vec<String>,
    face_indices: &[Option<usize>],
    faces: &[Rect],
) -> Vec<MatchedRegion> {
    let unverified = regions.iter().zip(face_indices).filter(|(region, _)| !region.is_verified);
    let matches: Option<Vec<_>> = unverified.map(|(region, &index)| Some((region.rect, index?))).collect();
    let is_current = stale_names.is_empty() && matches.is_some_and(|matches| are_matches_current(&matches, faces));
    let located = regions.into_iter().zip(face_indices).map(|(region, &face_index)| {
        let status = match face_index {
            Some(_) if region.is_verified => RegionStatus::Verified,
            Some(_) if is_current => RegionStatus::Fitting,
            _ => RegionStatus::Stale,
        };
        MatchedRegion { name: region.name, face_index, status }
    });
    let unlocated =
        stale_names.into_iter().map(|name| MatchedRegion { name, face_index: None, status: RegionStatus::Stale });
    located.chain(unlocated).collect()
}

/// Appends the names of stale regions that `mentions` lacks. It changes no existing mention.
pub fn append_stale_names(mentions: &mut Vec<Mention>, regions: &[MatchedRegion]) {
    let stale_regions = regions.iter().filter(|region| region.status == RegionStatus::Stale);
    let mut merged = mentions.clone();
    merge_metadata_names(&mut merged, &stale_regions.map(|region| region.name.clone()).collect_vec());
    let appended = merged.split_off(mentions.len());
    mentions.extend(appended.into_iter().map(|mention| Mention { picturedness: STALE_PICTUREDNESS, ..mention }));
}

/// Each of `matches` is a region and the index of its face.
fn are_matches_current(matches: &[(Rect, usize)], faces: &[Rect]) -> bool {
    matches.iter().all(|(region, index)| fits_face(region, &faces[*index], faces)) && !is_mirrored(matches, faces)
}

fn fits_face(region: &Rect, face: &Rect, faces: &[Rect]) -> bool {
    let is_enclosed = |face: &Rect| region.intersection_area(face) >= MIN_ENCLOSED_FRACTION * face.area();
    let is_centered = (region.center().0 - face.center().0).abs() <= MAX_ENCLOSED_OFFSET * region.w;
    region.iou(face) >= MIN_FITTING_IOU
        || (is_centered && is_enclosed(face) && faces.iter().filter(|face| is_enclosed(face)).count() == 1)
}

/// Whether the regions, mirrored horizontally, fit other faces better.
fn is_mirrored(matches: &[(Rect, usize)], faces: &[Rect]) -> bool {
    let measure_offset = |region: &Rect, face: &Rect| (region.center().0 - face.center().0).abs() / face.w;
    let measure_gain = |(region, index): &(Rect, usize)| {
        let mirrored = Rect { x: 1.0 - region.x - region.w, ..*region };
        let other_face = faces.iter().find(|face| fits_face(&mirrored, face, faces))?;
        let gain = measure_offset(region, &faces[*index]) - measure_offset(&mirrored, other_face);
        Some(if *other_face == faces[*index] { 0.0 } else { gain })
    };
    let total_gain: Option<f32> = matches.iter().map(measure_gain).sum();
    total_gain.is_some_and(|gain| gain > MIN_MIRRORED_GAIN * matches.len() as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_box(x: f32) -> Rect {
        Rect { x, y: 0.2, w: 0.2, h: 0.2 }
    }

    #[test]
    fn region_must_overlap_its_face_tightly() {
        let faces = [create_box(0.1)];
        assert!(are_matches_current(&[(create_box(0.13), 0)], &faces));
        assert!(!are_matches_current(&[(create_box(0.19), 0)], &faces));
    }

    #[test]
    fn region_around_a_person_must_enclose_one_face() {
        let body = Rect { x: 0.0, y: 0.1, w: 0.5, h: 0.9 };
        assert!(are_matches_current(&[(body, 0)], &[create_box(0.1), create_box(0.7)]));
        assert!(!are_matches_current(&[(body, 0)], &[create_box(0.1), create_box(0.3)]));
    }

    #[test]
    fn regions_that_fit_better_when_mirrored_are_stale() {
        let faces = [create_box(0.1), create_box(0.66)];
        assert!(are_matches_current(&[(faces[0], 0), (faces[1], 1)], &faces));
        assert!(!are_matches_current(&[(create_box(0.14), 0), (create_box(0.7), 1)], &faces));
    }

    #[test]
    fn central_region_fits_although_its_mirror_image_fits_the_same_face_better() {
        assert!(are_matches_current(&[(create_box(0.38), 0)], &[create_box(0.42)]));
    }
}
