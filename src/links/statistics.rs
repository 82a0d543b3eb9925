//! The stored statistics of links: `pairs`, `face_clusters` and P(n). `cutline_linking` computes them; this module
//! loads its input and defines the stored form of its output, for full runs, incremental runs and edits alike.

use std::{collections::HashMap, iter::repeat_n};

use cutline_core::{ClusterId, PersonId};
use cutline_linking::{ClusterSummary, Pair, WeightedLink, summarize_clusters, update_pairs};
use itertools::Itertools;
use serde::Serialize;
use sqlx::{FromRow, PgConnection, types::Json};

use crate::{
    db::{Transaction, locks::LinkWriter, to_raw_ids},
    error::Result,
};

/// P(n): a person's share of all mentions. Only the counts are stored, or each new story would change every row.
pub fn compute_name_probability(mention_count: i32, total_mention_count: i64) -> f32 {
    (f64::from(mention_count) / total_mention_count.max(1) as f64) as f32
}

/// A row of `pairs`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, FromRow)]
pub struct StoredPair {
    #[sqlx(try_from = "i64")]
    person_id: PersonId,
    #[sqlx(try_from = "i64")]
    cluster_id: ClusterId,
    support: f32,
    p_face_given_name: f32,
    p_name_given_face: f32,
}

impl StoredPair {
    fn to_key(self) -> (PersonId, ClusterId) {
        (self.person_id, self.cluster_id)
    }

    fn to_pair(self) -> Pair {
        let Self { person_id, cluster_id, support, p_face_given_name, p_name_given_face } = self;
        Pair { person: person_id, cluster: cluster_id, support, p_face_given_name, p_name_given_face }
    }
}

/// Rounds to three decimals, so that a negligible change does not rewrite the row.
impl From<&Pair> for StoredPair {
    fn from(pair: &Pair) -> Self {
        let round = |value: f32| (value * 1000.0).round() / 1000.0;
        Self {
            person_id: pair.person,
            cluster_id: pair.cluster,
            support: round(pair.support),
            p_face_given_name: round(pair.p_face_given_name),
            p_name_given_face: round(pair.p_name_given_face),
        }
    }
}

/// A row of `face_clusters`.
#[derive(Serialize)]
pub struct StoredCluster {
    id: ClusterId,
    face_count: usize,
    is_unnamed: bool,
}

impl From<&ClusterSummary> for StoredCluster {
    fn from(summary: &ClusterSummary) -> Self {
        Self { id: summary.id, face_count: summary.face_count, is_unnamed: summary.is_unnamed() }
    }
}

/// The faces of one cluster that are linked to one person, or to nobody.
#[derive(FromRow)]
struct FaceGroup {
    #[sqlx(try_from = "i64")]
    cluster_id: ClusterId,
    person_id: Option<i64>,
    #[sqlx(try_from = "i64")]
    face_count: usize,
    total_confidence: Option<f32>,
}

impl FaceGroup {
    fn to_link(&self) -> Option<WeightedLink> {
        let person = PersonId(self.person_id?);
        Some(WeightedLink { person, cluster: self.cluster_id, weight: self.total_confidence? })
    }
}

/// Recomputes the `face_clusters` and `pairs` rows of `cluster_ids` from the stored links, and P(f|n) of every person
/// who is or was paired with one of them. Concurrent callers must exclude each other by the lock on the `archive` row.
pub async fn recount_pairs(transaction: &mut Transaction<impl LinkWriter>, cluster_ids: &[ClusterId]) -> Result<()> {
    let connection = transaction.connection();
    let groups = load_face_groups(connection, cluster_ids).await?;
    let summaries = summarize_clusters(
        groups.iter().flat_map(|group| repeat_n((group.cluster_id, group.person_id.is_some()), group.face_count)),
    );
    replace_clusters(connection, cluster_ids, &summaries).await?;

    let links = groups.iter().filter_map(FaceGroup::to_link).collect_vec();
    let stored_pairs = load_affected_pairs(connection, cluster_ids, &links).await?;
    let old_pairs = stored_pairs.iter().map(|pair| pair.to_pair()).collect_vec();
    replace_pairs(connection, stored_pairs, &update_pairs(&old_pairs, cluster_ids, &links)).await
}

async fn load_face_groups(connection: &mut PgConnection, cluster_ids: &[ClusterId]) -> Result<Vec<FaceGroup>> {
    let query = sqlx::query_as(
        "select cluster_id, person_id, count(*) as face_count, sum(confidence::float8)::real as total_confidence
         from faces where cluster_id = any($1) group by cluster_id, person_id",
    );
    Ok(query.bind(to_raw_ids(cluster_ids)).fetch_all(connection).await?)
}

/// Deletes those of `cluster_ids` that have no summary, and upserts the others.
async fn replace_clusters(
    connection: &mut PgConnection,
    cluster_ids: &[ClusterId],
    summaries: &[ClusterSummary],
) -> Result<()> {
    let query = sqlx::query(
        "with new as (select * from jsonb_populate_recordset(null::face_clusters, $2)),
         deleted as (delete from face_clusters where id = any(array(select unnest($1) except select id from new)))
         insert into face_clusters table new
         on conflict (id) do update set (face_count, is_unnamed) = (excluded.face_count, excluded.is_unnamed)
         where face_clusters <> excluded",
    );
    let rows = summaries.iter().map(StoredCluster::from).collect_vec();
    query.bind(to_raw_ids(cluster_ids)).bind(Json(rows)).execute(connection).await?;
    Ok(())
}

/// Loads all pairs of the people who have one of `links`, or a stored pair with one of `cluster_ids`.
async fn load_affected_pairs(
    connection: &mut PgConnection,
    cluster_ids: &[ClusterId],
    links: &[WeightedLink],
) -> Result<Vec<StoredPair>> {
    let query = sqlx::query_as(
        "select * from pairs
         where person_id = any(array(select person_id from pairs where cluster_id = any($1) union select unnest($2)))",
    );
    let person_ids = links.iter().map(|link| link.person.0).collect_vec();
    Ok(query.bind(to_raw_ids(cluster_ids)).bind(person_ids).fetch_all(connection).await?)
}

/// Writes only the differences between `stored_pairs` and `new_pairs`.
async fn replace_pairs(connection: &mut PgConnection, stored_pairs: Vec<StoredPair>, new_pairs: &[Pair]) -> Result<()> {
    let mut obsolete: HashMap<_, _> = stored_pairs.into_iter().map(|pair| (pair.to_key(), pair)).collect();
    let mut changed = new_pairs.iter().map(StoredPair::from).collect_vec();
    changed.retain(|pair| obsolete.remove(&pair.to_key()) != Some(*pair));
    let (obsolete_person_ids, obsolete_cluster_ids): (Vec<i64>, Vec<i64>) =
        obsolete.into_keys().map(|(person_id, cluster_id)| (person_id.0, cluster_id.0)).unzip();
    // The condition on `cluster_id` alone gives an index scan whatever the table statistics say.
    let query = sqlx::query(
        "with deleted as (
             delete from pairs where cluster_id = any($2) and (person_id, cluster_id) in (select * from unnest($1, $2)))
         insert into pairs select * from jsonb_populate_recordset(null::pairs, $3)
         on conflict (person_id, cluster_id) do update set (support, p_face_given_name, p_name_given_face)
             = (excluded.support, excluded.p_face_given_name, excluded.p_name_given_face)",
    );
    query.bind(obsolete_person_ids).bind(obsolete_cluster_ids).bind(Json(changed)).execute(connection).await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_probability_is_share_of_all_mentions() {
        assert_eq!(compute_name_probability(1, 4), 0.25);
    }

    #[test]
    fn name_probability_is_zero_in_empty_archive() {
        assert_eq!(compute_name_probability(0, 0), 0.0);
    }

    #[test]
    fn rounding_a_stored_pair_does_not_change_it() {
        let (person, cluster) = (PersonId(1), ClusterId(1));
        let pair = Pair { person, cluster, support: 1234.5678, p_face_given_name: 2.0 / 3.0, p_name_given_face: 1.0 };
        let stored = StoredPair::from(&pair);
        assert_eq!(stored.p_face_given_name, 0.667);
        assert_eq!(StoredPair::from(&stored.to_pair()), stored);
    }
}
