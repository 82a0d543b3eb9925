//! Recognises the default descriptions that cameras and programs write.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

/// A description that has only these words, and those of the camera's make and model, is a placeholder.
const PLACEHOLDER_WORDS: &str = "camera default digital dsc exif image jpeg photo picture screenshot still untitled \
    casio konica minolta olympus samsung sanyo sony";
const MAX_CAMERA_NAME_WORDS: usize = 32;

/// Matches a program's signature, or a file name or path.
static PLACEHOLDER_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix-u) ^(
        created\ with\ (the\ )?gimp (\ on\ a\ mac)?
        | creator:\ gd-jpeg [\ -~]*
        | (lead\ technologies|processed\ with\ vsco|intel\(r\)\ jpeg\ library) [\ -~]{0,40}
        | (dcim[\\/])? [\w\\/-]+ \.(jpe?g|tiff?|png|heic)
    )$";
    Regex::new(pattern).expect("the pattern is valid")
});

pub struct PlaceholderDetector {
    lowercase_words: HashSet<String>,
}

impl PlaceholderDetector {
    /// `camera_name` is the make and model in the file's EXIF.
    pub fn new(camera_name: &str) -> Self {
        let words = split_words(PLACEHOLDER_WORDS).chain(split_words(camera_name).take(MAX_CAMERA_NAME_WORDS));
        Self { lowercase_words: words.map(str::to_lowercase).collect() }
    }

    pub fn is_placeholder(&self, description: &str) -> bool {
        split_words(&description.to_lowercase()).all(|word| self.lowercase_words.contains(word))
            || PLACEHOLDER_PATTERN.is_match(description)
    }
}

fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
