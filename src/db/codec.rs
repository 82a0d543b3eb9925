//! Conversions between domain types, which do not depend on sqlx, and column values.

use cutline_core::Rect;

/// Defines an id type that only the service uses, and that can therefore implement `sqlx::Type`.
macro_rules! define_id {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema, sqlx::Type)]
        #[sqlx(transparent)]
        pub struct $name(pub i64);

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}
pub(crate) use define_id;

/// Converts ids for binding as `bigint[]`.
pub fn to_raw_ids<Id: Copy + Into<i64>>(ids: &[Id]) -> Vec<i64> {
    ids.iter().map(|&id| id.into()).collect()
}

pub fn to_typed_ids<Id: From<i64>>(raw_ids: Vec<i64>) -> Vec<Id> {
    raw_ids.into_iter().map(Id::from).collect()
}

/// The columns of a bounding box. A row declares `#[sqlx(flatten, try_from = "RectRow")] rect: Rect`.
#[derive(sqlx::FromRow)]
pub struct RectRow {
    x: f32,
    y: f32,
    w: f32,
    h: f32,
}

impl From<RectRow> for Rect {
    fn from(RectRow { x, y, w, h }: RectRow) -> Self {
        Self { x, y, w, h }
    }
}

/// Embeddings are stored as little-endian 32-bit floats.
pub fn encode_embedding(embedding: &[f32]) -> Vec<u8> {
    embedding.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn decode_embedding(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&chunk| f32::from_le_bytes(chunk)).collect()
}
