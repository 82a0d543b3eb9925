//! A feed item, independent of its format.

use super::{
    rendition::Rendition,
    version::{ItemVersion, Revision},
};

#[derive(Debug, PartialEq)]
pub enum Item {
    Picture(Picture),
    /// A picture or an article that is cancelled or withheld.
    Withdrawal(ItemVersion),
}

#[derive(Debug, PartialEq)]
pub struct Picture {
    pub revision: Revision,
    pub caption: Option<String>,
    /// The people whom the item is about, pictured or not.
    pub people: Vec<String>,
    pub renditions: Vec<Rendition>,
}

impl Item {
    pub fn id(&self) -> &str {
        match self {
            Self::Picture(picture) => &picture.revision.picture.id,
            Self::Withdrawal(version) => &version.id,
        }
    }

    pub fn as_picture(&self) -> Option<&Picture> {
        match self {
            Self::Picture(picture) => Some(picture),
            Self::Withdrawal(_) => None,
        }
    }
}
