//! A person as one story names them.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A person as a caption names them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    /// The fullest form in the caption, without titles, or the name from the request or file, unchanged.
    pub text: String,
    /// Every occurrence, as `[start, end)` in Unicode characters of the caption.
    pub spans: Vec<[u32; 2]>,
    pub position: Option<Position>,
    /// The row within which `position` counts.
    pub row: Option<Row>,
    /// The probability, from the text alone, that the person is in the photo. At 0 they are never linked.
    pub picturedness: f32,
}

/// A row of a group photo. The second row is `Row(1)`, and so on: only their order matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Row(pub u8);

impl Row {
    pub const FRONT: Row = Row(0);
    pub const BACK: Row = Row(200);
}

/// Where a cue in the caption puts a person, as the viewer sees the photo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Position {
    Left,
    Right,
    Center,
    /// The Nth from the left, from 2.
    FromLeft(u16),
    /// The Nth from the right, from 2.
    FromRight(u16),
    /// The Nth of a list that runs from the left, from 1.
    Order(u16),
    Other,
}

impl From<Position> for String {
    fn from(position: Position) -> String {
        match position {
            Position::Left => "left".into(),
            Position::Right => "right".into(),
            Position::Center => "center".into(),
            Position::FromLeft(n) => format!("left:{n}"),
            Position::FromRight(n) => format!("right:{n}"),
            Position::Order(n) => format!("order:{n}"),
            Position::Other => "other".into(),
        }
    }
}

impl FromStr for Position {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ordinal = text.split_once(':').map(|(side, n)| (side, n.parse()));
        match (text, ordinal) {
            ("left", _) => Ok(Self::Left),
            ("right", _) => Ok(Self::Right),
            ("center", _) => Ok(Self::Center),
            ("other", _) => Ok(Self::Other),
            (_, Some(("left", Ok(n)))) => Ok(Self::FromLeft(n)),
            (_, Some(("right", Ok(n)))) => Ok(Self::FromRight(n)),
            (_, Some(("order", Ok(n)))) => Ok(Self::Order(n)),
            _ => Err(format!("{text:?} is not a valid position")),
        }
    }
}

impl TryFrom<String> for Position {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
