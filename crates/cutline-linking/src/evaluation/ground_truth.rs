//! The labels of a story.

use serde::Deserialize;

use crate::story::RawStory;

pub struct LabeledSet {
    pub stories: Vec<RawStory>,
    /// One for each story.
    pub truths: Vec<GroundTruth>,
}

/// `[x, y, w, h]`, as fractions of the photo.
pub type LabelBox = [f32; 4];

/// A line of `truth.jsonl`.
#[derive(Clone, Debug, Deserialize)]
pub struct GroundTruth {
    pub id: String,
    /// The size of the photo, in pixels.
    pub(super) width: f32,
    pub(super) height: f32,
    /// If false, a person with the status `no_face` can have a face that was never presented for labelling.
    #[serde(default, rename = "all_faces_labelled")]
    pub(super) all_faces_labeled: bool,
    pub(super) people: Vec<PersonLabel>,
    #[serde(default)]
    pub(super) unnamed_faces: Vec<LabelBox>,
    source: Option<Source>,
}

/// Where a photo was published.
#[derive(Clone, Debug, Deserialize)]
struct Source {
    /// `newsroom/collection`.
    repo: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct PersonLabel {
    pub name: String,
    pub status: LabelStatus,
    #[serde(rename = "box")]
    pub rect: Option<LabelBox>,
    /// Identifies the person across stories.
    pub identity: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LabelStatus {
    Face,
    NoFace,
    Unsure,
    NotAPerson,
}

impl GroundTruth {
    pub(crate) fn newsroom(&self) -> Option<&str> {
        self.source.as_ref()?.repo.as_ref()?.split('/').next()
    }

    /// Every labelled face, with its person if it is named.
    pub(super) fn boxes(&self) -> impl Iterator<Item = (LabelBox, Option<&PersonLabel>)> {
        let pictured_people = self.people.iter().filter(|person| person.status == LabelStatus::Face);
        let named_boxes = pictured_people.filter_map(|person| Some((person.rect?, Some(person))));
        named_boxes.chain(self.unnamed_faces.iter().map(|&rect| (rect, None)))
    }
}
