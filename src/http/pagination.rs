//! Keyset pagination.

use axum::Json;
use base64::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use utoipa::{IntoParams, ToSchema};

use super::problem::{ApiResult, Problem};
use crate::error::Result;

pub const DEFAULT_PAGE_SIZE: i64 = 50;
const MAX_PAGE_SIZE: i64 = 200;

#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    items: Vec<T>,
    /// The `cursor` of the next page; null on the last page.
    next: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Pagination {
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<i64>,
    /// The `next` of the previous page.
    cursor: Option<String>,
}

impl Pagination {
    /// Calls `fetch_rows(after, limit)`, and converts the rows to API types. A cursor is the sort key of the last row,
    /// so insertions and deletions do not shift pages.
    pub async fn fetch_page<Row, Item, SortKey, Fetch>(
        &self,
        fetch_rows: impl FnOnce(Option<SortKey>, i64) -> Fetch,
        get_sort_key: impl Fn(&Row) -> SortKey,
    ) -> ApiResult<Json<Page<Item>>>
    where
        Item: From<Row>,
        SortKey: Serialize + DeserializeOwned,
        Fetch: Future<Output = Result<Vec<Row>>>,
    {
        let page_size = check_page_size(self.limit.unwrap_or(DEFAULT_PAGE_SIZE))?;
        let after = self.cursor.as_deref().filter(|cursor| !cursor.is_empty()).map(decode_cursor).transpose()?;
        // The extra row shows whether another page follows.
        let mut rows = fetch_rows(after, page_size + 1).await?;
        let has_more = rows.len() as i64 > page_size;
        rows.truncate(page_size as usize);
        let next = rows.last().filter(|_| has_more).and_then(|row| encode_cursor(&get_sort_key(row)));
        Ok(Json(Page { items: rows.into_iter().map(Item::from).collect(), next }))
    }
}

pub fn check_page_size(limit: i64) -> ApiResult<i64> {
    match limit {
        1..=MAX_PAGE_SIZE => Ok(limit),
        _ => Err(Problem::invalid(format!("`limit` is {limit}; use a value from 1 to {MAX_PAGE_SIZE}"))),
    }
}

fn encode_cursor(sort_key: &impl Serialize) -> Option<String> {
    serde_json::to_vec(sort_key).ok().map(|json| BASE64_URL_SAFE_NO_PAD.encode(json))
}

fn decode_cursor<SortKey: DeserializeOwned>(cursor: &str) -> ApiResult<SortKey> {
    let sort_key = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok().and_then(|json| serde_json::from_slice(&json).ok());
    sort_key
        .ok_or_else(|| Problem::invalid("`cursor` is not valid for this list; pass the `next` of the previous page"))
}
