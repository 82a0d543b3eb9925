//! Lists the learned pairs of a person and a face cluster.

use cutline_core::{ClusterId, PersonId};
use sqlx::{FromRow, PgExecutor};

use crate::error::Result;

/// The support, person and cluster of a pair.
pub type PairSortKey = (f32, PersonId, ClusterId);

pub struct PairFilter {
    pub person_id: Option<PersonId>,
    pub cluster_id: Option<ClusterId>,
    /// Applies to both P(f|n) and P(n|f).
    pub min_probability: f32,
    pub min_support: f32,
}

#[derive(FromRow)]
pub struct PairRow {
    #[sqlx(try_from = "i64")]
    pub person_id: PersonId,
    pub name: String,
    #[sqlx(try_from = "i64")]
    pub cluster_id: ClusterId,
    pub support: f32,
    pub p_face_given_name: f32,
    pub p_name_given_face: f32,
    pub mention_count: i32,
    pub total_mention_count: i64,
}

impl PairRow {
    pub fn get_sort_key(&self) -> PairSortKey {
        (self.support, self.person_id, self.cluster_id)
    }
}

/// In descending order of the sort key.
pub async fn list_pairs(
    executor: impl PgExecutor<'_>,
    filter: &PairFilter,
    after: Option<PairSortKey>,
    limit: i64,
) -> Result<Vec<PairRow>> {
    let (after_support, after_person_id, after_cluster_id) =
        after.unwrap_or((f32::INFINITY, PersonId(0), ClusterId(0)));
    let query = sqlx::query_as(
        "select pairs.*, (select name from people where id = person_id),
                (select mention_count from people where id = person_id),
                (select mention_count from archive) as total_mention_count
         from pairs
         where ($1 is null or person_id = $1) and ($2 is null or cluster_id = $2)
           and least(p_face_given_name, p_name_given_face) >= $3 and support >= $4
           and (support, person_id, cluster_id) < ($5, $6, $7)
         order by support desc, person_id desc, cluster_id desc limit $8",
    )
    // The best index depends on the filters, so the plan must not be cached.
    .persistent(false)
    .bind(filter.person_id.map(i64::from))
    .bind(filter.cluster_id.map(i64::from))
    .bind(filter.min_probability)
    .bind(filter.min_support)
    .bind(after_support)
    .bind(after_person_id.0)
    .bind(after_cluster_id.0)
    .bind(limit);
    Ok(query.fetch_all(executor).await?)
}
