//! Editors' corrections of captions. `stories.caption` is always the caption in force.

mod correction;
mod history;

pub use correction::{correct_caption, undo_caption_correction};
pub use history::{CaptionHistory, find_story_by_correction, supersede_corrections};
