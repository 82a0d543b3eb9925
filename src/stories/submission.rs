//! A story as a client sends it, and its validation.

use bytes::Bytes;
use chrono::{DateTime, Utc};
use cutline_media::{hash_image_data, inspect_photo, parse_xml, read_metadata_with_sidecar};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{file_name::sanitize_file_name, records::StoryInput};
use crate::{
    analysis::StoryText,
    config::Limits,
    edits::IfMatch,
    error::{Error, Result},
};

/// Far more than a raw converter writes with a long history of edits.
pub const MAX_SIDECAR_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, Default)]
pub struct Submission {
    pub image: Bytes,
    /// Defaults to a hash of the image data and the caption.
    pub id: Option<String>,
    /// Defaults to the caption in the file.
    pub caption: Option<String>,
    /// In caption order. If there are any, the recogniser does not run.
    pub names: Vec<String>,
    /// The content of an XMP sidecar file.
    pub sidecar: Option<String>,
    /// The version number and time of a feed's picture. They are part of the fingerprint, so a new version is stored
    /// even if its content is the same.
    pub version: Option<(Option<i64>, Option<DateTime<Utc>>)>,
    pub file_name: Option<String>,
    /// The name of the key, integration or hot folder through which the story came.
    pub source: Option<String>,
    /// A precondition on the story that this one replaces.
    pub if_match: IfMatch,
}

impl Submission {
    pub(super) fn has_id(&self) -> bool {
        self.id.as_ref().is_some_and(|id| !id.is_empty())
    }

    /// Runs all checks that need no decoding of the image.
    pub(super) fn validate(self, limits: &Limits) -> Result<StoryInput> {
        let id = self.id.filter(|id| !id.is_empty());
        id.iter().try_for_each(|id| limits.check_id(id))?;
        let given_names: Vec<_> = self.names.into_iter().filter_map(sanitize_text).collect();
        limits.check_names(&given_names)?;
        self.sidecar.as_deref().map_or(Ok(()), check_sidecar)?;
        let info = inspect_photo(&self.image, limits.photo_limits())?;
        let read_embedded_caption = || read_metadata_with_sidecar(&self.image, self.sidecar.as_deref()).caption;
        let caption = self.caption.and_then(sanitize_text).or_else(|| read_embedded_caption().and_then(sanitize_text));
        caption.iter().try_for_each(|caption| limits.check_caption("the caption", caption))?;

        // Default ids and fingerprints are stored, so their inputs must not change between versions.
        let (photo_hash, file_hash) = (hash_image_data(&self.image), Sha256::digest(&self.image).to_vec());
        let hash_with_photo =
            |value: Value| Sha256::new().chain_update(&photo_hash).chain_update(value.to_string()).finalize();
        Ok(StoryInput {
            id: id.unwrap_or_else(|| hex::encode(&hash_with_photo(json!(caption))[..16])),
            fingerprint: hash_with_photo(json!([file_hash, caption, given_names, self.sidecar, self.version])).to_vec(),
            text: StoryText { caption, given_names, sidecar: self.sidecar },
            photo_hash,
            media_type: info.media_type.into(),
            width: info.width as i32,
            height: info.height as i32,
            file_name: self.file_name.as_deref().and_then(sanitize_file_name),
            source: self.source,
        })
    }
}

/// Unlike corrupt metadata in a photo, a malformed sidecar is rejected: it may be incomplete, and overrides the caption.
fn check_sidecar(sidecar: &str) -> Result<()> {
    let reject = |cause: String| Error::Invalid(format!("the sidecar is unusable: {cause}"));
    if sidecar.len() > MAX_SIDECAR_BYTES {
        return Err(reject(format!("it exceeds the limit of {MAX_SIDECAR_BYTES} bytes; send a smaller one")));
    }
    parse_xml(sidecar).map(drop).map_err(|error| reject(error.to_string()))
}

/// Returns `None` for blank text, since forms send their empty fields. Removes NUL characters, which C programs leave
/// in metadata and Postgres rejects.
pub(super) fn sanitize_text(text: String) -> Option<String> {
    Some(text.trim_end_matches('\0').replace('\0', " ")).filter(|text| !text.trim().is_empty())
}
