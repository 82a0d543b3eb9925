//! The routes that serve photos, sidecars, previews and face crops.

use std::ops::RangeInclusive;

use axum::{
    extract::{Path, Query, State},
    http::{HeaderName, header},
    response::IntoResponse,
};
use cutline_core::FaceId;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{
    downloads::Downloads,
    file_name::{format_photo_disposition, format_sidecar_disposition},
};
use crate::http::{ApiResult, Problem, Routes, Scope};

const NO_CACHE: &str = "private, no-cache";
const CACHED_JPEG_HEADERS: [(HeaderName, &str); 2] =
    [(header::CONTENT_TYPE, "image/jpeg"), (header::CACHE_CONTROL, "private, max-age=300")];
const PREVIEW_SIZES: RangeInclusive<u32> = 16..=2400;
const DEFAULT_PREVIEW_SIZE: u32 = 1600;

pub fn create_download_routes(downloads: Downloads) -> Routes {
    Routes::default()
        .route(Scope::Read, routes!(get_story_image))
        .route(Scope::Read, routes!(get_story_sidecar))
        .route(Scope::Read, routes!(get_story_preview))
        .route(Scope::Read, routes!(get_face_image))
        .with_state(downloads)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ImageParams {
    /// Write the sure and confirmed names into the file's XMP.
    #[serde(default)]
    tagged: bool,
}

/// Get a story's photo, unchanged or with its names written in
///
/// Names are written to `PersonInImage`, IPTC image regions and MWG regions, and replace those that editors have
/// overruled. A corrected caption is written too. The pixels and all other metadata are unchanged.
#[utoipa::path(
    get, path = "/v1/stories/{id}/image", tag = "stories", params(ImageParams),
    responses((status = 200, description = "The file", content_type = "image/*"))
)]
async fn get_story_image(
    downloads: State<Downloads>,
    Path(id): Path<String>,
    params: Query<ImageParams>,
) -> ApiResult<impl IntoResponse> {
    let file = if params.tagged { downloads.get_tagged(&id).await? } else { downloads.get_original(&id).await? };
    let disposition = format_photo_disposition(file.file_name.as_deref(), &file.media_type);
    Ok((build_file_headers(file.media_type, disposition), file.bytes))
}

fn build_file_headers(media_type: String, disposition: String) -> [(HeaderName, String); 3] {
    [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_DISPOSITION, disposition),
        (header::CACHE_CONTROL, NO_CACHE.into()),
    ]
}

/// Get a story's names as an XMP sidecar
///
/// It contains the photo's own XMP, with the sure and confirmed names as in the tagged photo.
#[utoipa::path(
    get, path = "/v1/stories/{id}/sidecar", tag = "stories",
    responses((status = 200, description = "The XMP file", content_type = "application/rdf+xml"))
)]
async fn get_story_sidecar(downloads: State<Downloads>, Path(id): Path<String>) -> ApiResult<impl IntoResponse> {
    let file = downloads.get_sidecar(&id).await?;
    let disposition = format_sidecar_disposition(file.file_name.as_deref(), &file.media_type);
    Ok((build_file_headers("application/rdf+xml".into(), disposition), file.bytes))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct PreviewParams {
    /// The maximum length of the longer side, in pixels.
    #[param(minimum = 16, maximum = 2400, default = 1600)]
    size: Option<u32>,
}

/// Get a story's photo at screen size
///
/// The original may be very large, or in a format such as TIFF that browsers do not display.
#[utoipa::path(
    get, path = "/v1/stories/{id}/preview", tag = "stories", params(PreviewParams),
    responses((status = 200, description = "An upright JPEG", content_type = "image/jpeg"))
)]
async fn get_story_preview(
    downloads: State<Downloads>,
    Path(id): Path<String>,
    params: Query<PreviewParams>,
) -> ApiResult<impl IntoResponse> {
    let size = params.size.unwrap_or(DEFAULT_PREVIEW_SIZE);
    if !PREVIEW_SIZES.contains(&size) {
        let (min, max) = PREVIEW_SIZES.into_inner();
        return Err(Problem::invalid(format!("`size` is {size}; use a value from {min} to {max}")));
    }
    Ok((CACHED_JPEG_HEADERS, downloads.get_preview(&id, size).await?))
}

/// Get the crop of a face
#[utoipa::path(
    get, path = "/v1/faces/{id}/image", tag = "faces", params(("id" = FaceId, Path)),
    responses((status = 200, description = "A square JPEG", content_type = "image/jpeg"))
)]
async fn get_face_image(downloads: State<Downloads>, Path(id): Path<FaceId>) -> ApiResult<impl IntoResponse> {
    Ok((CACHED_JPEG_HEADERS, downloads.get_crop(id).await?))
}
