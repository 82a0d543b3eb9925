//! Obtains the photo of a picture: from the request, from Superdesk's pushed files, or by URL.

use std::collections::HashMap;

use anyhow::anyhow;
use bytes::Bytes;

use super::{
    formats::{Picture, Rendition, Source, rank_renditions},
    pushed_files::find_pushed_file,
    state::FeedsState,
};
use crate::error::{Error, Result};

/// The photo files that accompany a document. A rendition that is not among them is fetched.
pub(super) enum ProvidedFiles<'a> {
    /// In the same request, by file name.
    Attached(HashMap<String, Bytes>),
    /// Pushed by Superdesk before the document.
    Pushed(&'a Source),
}

pub(super) struct SelectedPhoto {
    pub image: Bytes,
    pub rendition_name: Option<String>,
    pub file_name: Option<String>,
}

impl SelectedPhoto {
    fn new(image: Bytes, rendition: &Rendition) -> Self {
        Self { image, rendition_name: rendition.name.clone(), file_name: rendition.file_name() }
    }
}

/// Returns the highest-ranked rendition that is provided or may be fetched. If that fetch fails, so does this function:
/// it never falls back to a thumbnail.
pub(super) async fn load_photo(
    state: &FeedsState,
    picture: &Picture,
    files: &ProvidedFiles<'_>,
    is_only_picture: bool,
) -> Result<SelectedPhoto> {
    let renditions = rank_renditions(&picture.renditions, state.limits.photo_limits());
    if let ProvidedFiles::Attached(attachments) = files
        && let Some(photo) = select_attachment(attachments, &renditions, is_only_picture)
    {
        return Ok(photo);
    }
    let mut first_url_error = None;
    for rendition @ Rendition { href, media_id, .. } in renditions {
        let url = href.as_deref().map(|href| state.fetcher.check_url(href));
        if let (ProvidedFiles::Pushed(source), Some(media_id)) = (files, media_id) {
            match find_pushed_file(state.database.pool(), source, media_id).await? {
                // An empty file marks one that is not a usable photo.
                Some(image) if image.is_empty() => continue,
                Some(image) => return Ok(SelectedPhoto::new(image, rendition)),
                None if matches!(url, Some(Ok(_))) => {}
                // Another item may have consumed the file. After a 503, Superdesk retries and pushes it again.
                None => {
                    let dependency = "file that Superdesk sends to the destination's assets URL";
                    return Err(Error::Unavailable(dependency, anyhow!("it has not been received")));
                }
            }
        }
        match url {
            Some(Ok(url)) => return Ok(SelectedPhoto::new(state.fetcher.fetch(url).await?, rendition)),
            Some(Err(error)) => first_url_error = first_url_error.or(Some(error)),
            None => {}
        }
    }
    let message = "the picture has no rendition that is a photo within the limits; send such a file with the item";
    Err(first_url_error.unwrap_or_else(|| Error::Invalid(message.into())))
}

/// Matches by file name, unless the request has only one picture and one file.
fn select_attachment(
    attachments: &HashMap<String, Bytes>,
    renditions: &[&Rendition],
    is_only_picture: bool,
) -> Option<SelectedPhoto> {
    if is_only_picture && attachments.len() == 1 {
        let (file_name, image) = attachments.iter().next()?;
        return Some(SelectedPhoto { image: image.clone(), rendition_name: None, file_name: Some(file_name.clone()) });
    }
    renditions.iter().find_map(|rendition| {
        let image = attachments.get(&rendition.file_name()?)?.clone();
        Some(SelectedPhoto::new(image, rendition))
    })
}
