//! Serves a story's photo: the original, a copy with its names in the XMP, a preview, and face crops.

use bytes::Bytes;
use cutline_core::{FaceId, Rect};
use cutline_media::{
    DecodeLimits, DecodedPhoto, DetectedFace, FaceTag, PhotoTags, XmpWriteError, build_sidecar, decode_photo,
    embed_tags, read_metadata,
};
use itertools::Itertools;
use sqlx::FromRow;

use super::{
    captions::CaptionHistory,
    queries::{FaceRow, get_story},
    records::{StoryStatus, get_story_record},
};
use crate::{
    db::{Database, RectRow},
    error::{Error, Result},
    http::urls::format_story_url,
    links::LinkState,
    photos::PhotoStore,
    runtime::{MemoryBudget, ThreadPool},
};

#[derive(Clone)]
pub struct Downloads {
    pub database: Database,
    pub photo_store: PhotoStore,
    pub thread_pool: ThreadPool,
    /// For files that are decoded.
    pub decode_budget: MemoryBudget,
    /// For files that are sent. A slow client holds its reservation for long, and must not delay previews and queries.
    pub transfer_budget: MemoryBudget,
    pub limits: DecodeLimits,
}

pub struct PhotoFile {
    pub bytes: Bytes,
    pub media_type: String,
    pub file_name: Option<String>,
}

type XmpWriter = fn(&[u8], &PhotoTags) -> Result<Vec<u8>, XmpWriteError>;

#[derive(FromRow)]
struct CropSource {
    id: i64,
    #[sqlx(flatten, try_from = "RectRow")]
    rect: Rect,
    photo: String,
}

impl Downloads {
    pub async fn get_original(&self, story_id: &str) -> Result<PhotoFile> {
        let record = get_story_record(self.database.pool(), story_id).await?;
        let (bytes, _) = self.photo_store.read_within(&record.photo_path, &self.transfer_budget).await?;
        Ok(PhotoFile { bytes, media_type: record.input.media_type, file_name: record.input.file_name })
    }

    /// A copy of the file with its sure and confirmed names, and its corrected caption. The stored file never changes.
    pub async fn get_tagged(&self, story_id: &str) -> Result<PhotoFile> {
        self.write_xmp(story_id, embed_tags).await
    }

    /// The media type and the file name are the photo's.
    pub async fn get_sidecar(&self, story_id: &str) -> Result<PhotoFile> {
        self.write_xmp(story_id, build_sidecar).await
    }

    /// An upright JPEG whose longer side is at most `max_side` pixels.
    pub async fn get_preview(&self, story_id: &str, max_side: u32) -> Result<Vec<u8>> {
        let record = get_story_record(self.database.pool(), story_id).await?;
        self.render(&record.photo_path, move |image| image.encode_preview(max_side)).await
    }

    /// A JPEG of one face. Decoding dominates the cost, so a cache miss stores the crops of all faces of the photo.
    pub async fn get_crop(&self, face_id: FaceId) -> Result<Vec<u8>> {
        let pool = self.database.pool();
        let query = sqlx::query_scalar("select jpeg from face_crops where face_id = $1");
        if let Some(jpeg) = query.bind(face_id.0).fetch_optional(pool).await? {
            return Ok(jpeg);
        }
        let query = sqlx::query_as(
            "select faces.id, x, y, w, h, photo from faces join stories on key = story_key
             where story_key = (select story_key from faces where id = $1) and erased_person_id is null",
        );
        let faces: Vec<CropSource> = query.bind(face_id.0).fetch_all(pool).await?;
        let index = faces.iter().position(|face| face.id == face_id.0).ok_or_else(|| Error::face_not_found(face_id))?;
        let (face_ids, rects): (Vec<_>, Vec<_>) = faces.iter().map(|face| (face.id, face.rect)).unzip();
        let encode =
            move |image: DecodedPhoto| rects.into_iter().map(|rect| image.encode_face_crop(rect)).collect_vec();
        let mut jpegs = self.render(&faces[index].photo, encode).await?;
        // The row lock orders this with a concurrent erasure or deletion.
        let insert = sqlx::query(
            "insert into face_crops select id, jpeg from unnest($1, $2) as crop (id, jpeg) join faces using (id)
             where erased_person_id is null order by id for key share of faces on conflict do nothing",
        );
        insert.bind(face_ids).bind(&jpegs).execute(pool).await?;
        Ok(jpegs.swap_remove(index))
    }

    async fn render<T: Send + 'static>(
        &self,
        photo_path: &str,
        encode: impl FnOnce(DecodedPhoto) -> T + Send + 'static,
    ) -> Result<T> {
        let _permit = self.thread_pool.try_acquire_permit()?;
        let ((file, _), limits) = (self.photo_store.read_within(photo_path, &self.decode_budget).await?, self.limits);
        self.thread_pool.run(move || Ok(encode(decode_photo(&file, limits)?))).await
    }

    async fn write_xmp(&self, story_id: &str, write: XmpWriter) -> Result<PhotoFile> {
        let story = get_story(self.database.pool(), story_id).await?;
        let url = format_story_url(story_id);
        if story.status != StoryStatus::Done {
            return Err(Error::Conflict(format!(
                "the story has no links until it is done; GET {url} gives its status"
            )));
        }
        let history = CaptionHistory::load(self.database.pool(), story.key).await?;
        let mut tags = PhotoTags {
            faces: story.faces.iter().map(to_detected_face).collect(),
            face_tags: story.faces.into_iter().sorted_by_key(|face| face.id).filter_map(to_face_tag).collect(),
            caption: None,
        };
        let _permit = self.thread_pool.try_acquire_permit()?;
        let (file, reservation) = self.photo_store.read_within(&story.photo, &self.transfer_budget).await?;
        let written = self.thread_pool.run(move || {
            // A tagged download that was posted again may have a correction which has since been undone.
            if story.is_caption_corrected || read_metadata(&file).caption.is_some_and(|text| history.contains(&text)) {
                tags.caption = Some(story.caption.unwrap_or_default());
            }
            write(&file, &tags).map_err(|cause| match cause {
                XmpWriteError::Photo(cause) => cause.into(),
                cause => Error::Conflict(format!(
                    "names cannot be written into this file: {cause}; GET {url}/sidecar gives them as an XMP sidecar"
                )),
            })
        });
        Ok(PhotoFile {
            bytes: reservation.attach(written.await?),
            media_type: story.media_type,
            file_name: story.file_name,
        })
    }
}

fn to_detected_face(face: &FaceRow) -> DetectedFace {
    DetectedFace { rect: face.rect, is_decided: face.decision.is_some() }
}

fn to_face_tag(face: FaceRow) -> Option<FaceTag> {
    let link = face.link?;
    let state = LinkState::new(link.confidence, link.reason);
    let tag = FaceTag { name: link.name, rect: face.rect, is_confirmed: state == LinkState::Confirmed };
    (state != LinkState::Unsure).then_some(tag)
}
