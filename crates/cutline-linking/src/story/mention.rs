//! A mention, with what the archive and its editors know about it.

use cutline_core::{Mention, NormalizedName, PersonId, Position, Row};

use super::name_set::NameSet;

/// A mention with a lower picturedness is a topic.
const MAX_TOPIC_PICTUREDNESS: f32 = 0.15;

#[derive(Clone, Debug)]
pub struct StoryMention {
    pub text: String,
    pub name: NormalizedName,
    pub position: Option<Position>,
    pub row: Option<Row>,
    pub picturedness: f32,
    /// The name occurs in the caption, not only in a list of names, so `picturedness` comes from the caption's text.
    pub is_in_caption: bool,
    /// The person to whom the mention is currently assigned.
    pub person: Option<PersonId>,
    /// An editor has fixed `person` for this mention.
    pub is_pinned: bool,
    /// An editor has edited `person`, who therefore keeps their id. The mention may still move to a namesake.
    pub is_editor_confirmed: bool,
    /// An editor has removed this name from the aliases of `person`.
    pub is_alias_removed: bool,
    /// The index of the face to which the mention has a sure link that an earlier run has seen. `person` has come to
    /// mean that face.
    pub learned_face_index: Option<usize>,
    /// The story had this name when an editor rejected one of its faces.
    pub has_rejected_face: bool,
    name_set: NameSet,
}

impl StoryMention {
    /// Creates a mention that is assigned to no person.
    pub fn new(mention: &Mention) -> Self {
        let name = NormalizedName::new(&mention.text);
        Self {
            text: mention.text.clone(),
            name_set: NameSet::from_name(&name),
            name,
            position: mention.position,
            row: mention.row,
            picturedness: mention.picturedness,
            is_in_caption: !mention.spans.is_empty(),
            person: None,
            is_pinned: false,
            is_editor_confirmed: false,
            is_alias_removed: false,
            learned_face_index: None,
            has_rejected_face: false,
        }
    }

    pub(crate) fn has_learned_link(&self) -> bool {
        self.learned_face_index.is_some()
    }

    /// Whether an editor's work refers to the id of `person`, which a run must therefore keep.
    pub(crate) fn has_fixed_person(&self) -> bool {
        self.is_pinned || self.is_editor_confirmed
    }

    /// Whether the story only refers to the person, as in "supporters of" or "the funeral of".
    pub(crate) fn is_topic(&self) -> bool {
        self.picturedness < MAX_TOPIC_PICTUREDNESS
    }

    /// The set that contains only this name.
    pub(crate) fn name_set(&self) -> NameSet {
        self.name_set
    }
}
