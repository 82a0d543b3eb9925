//! Listing erasures.

use chrono::{DateTime, Utc};
use cutline_core::PersonId;
use sqlx::PgExecutor;

use crate::error::Result;

#[derive(sqlx::FromRow)]
pub struct ErasureRow {
    #[sqlx(try_from = "i64")]
    pub person_id: PersonId,
    pub name: String,
    pub erased_at: DateTime<Utc>,
}

/// Lists the erased people in order of id, starting above `after`.
pub async fn list_erasures(
    executor: impl PgExecutor<'_>,
    after: Option<PersonId>,
    limit: i64,
) -> Result<Vec<ErasureRow>> {
    let query = sqlx::query_as(
        "select id as person_id, name, erased_at from people
         where erased_at is not null and id > $1 order by id limit $2",
    );
    Ok(query.bind(after.map_or(0, i64::from)).bind(limit).fetch_all(executor).await?)
}
