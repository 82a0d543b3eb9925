//! The API types of Superdesk's endpoints.

use utoipa::ToSchema;

#[derive(ToSchema)]
#[expect(dead_code, reason = "only describes the form in the OpenAPI document")]
pub(super) struct AssetForm {
    media_id: String,
    #[schema(format = Binary, content_media_type = "application/octet-stream")]
    media: String,
}
