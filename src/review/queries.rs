//! The clusters of unnamed faces that editors can name.

use cutline_core::ClusterId;
use cutline_linking::SURE_CONFIDENCE;
use sqlx::PgExecutor;

use crate::error::Result;

/// A face is *clear* if it reaches this detection score and `MIN_CLEAR_SHARPNESS`.
const MIN_CLEAR_SCORE: f32 = 0.85;
const MIN_CLEAR_SHARPNESS: f32 = 0.4;
/// A cluster is listed only if more than this fraction of its faces are clear. Blurred or uncertain detections of
/// different people cluster together, and one name for all of them would be wrong.
const CLEAR_FRACTION_THRESHOLD: f64 = 0.5;
const MAX_SAMPLES_PER_CLUSTER: i64 = 8;

#[derive(sqlx::FromRow)]
pub struct ClusterRow {
    #[sqlx(try_from = "i64")]
    pub id: ClusterId,
    pub face_count: i32,
    /// The id and the story id of each of the largest faces that have no decision.
    pub samples: Vec<(i64, String)>,
}

/// Lists the clusters that have no sure link and several faces without a decision, in descending order of
/// `(face_count, id)`, starting below `after`.
pub async fn list_unnamed_clusters(
    executor: impl PgExecutor<'_>,
    after: Option<(i32, ClusterId)>,
    limit: i64,
) -> Result<Vec<ClusterRow>> {
    let (face_count, cluster_id) = after.unwrap_or((i32::MAX, ClusterId(0)));
    // `is_unnamed and face_count > 1` is the predicate of a partial index.
    let query = sqlx::query_as(
        "select id, face_count, samples from face_clusters as cluster, lateral (
             select array_agg(sample) as samples, count(*) from (
                 select id, (select id from stories where key = story_key) as story_id from faces
                 where cluster_id = cluster.id and not exists (select from decisions where face_id = id)
                 order by h desc limit $4) as sample) as undecided
         where is_unnamed and face_count > 1 and (face_count, id) < ($1, $2) and undecided.count > 1
             and not exists (select from faces where cluster_id = cluster.id and confidence >= $5)
             and (select avg((score >= $6 and sharpness >= $7)::integer) > $8
                  from faces join face_vectors on face_id = faces.id where cluster_id = cluster.id)
         order by face_count desc, id desc limit $3",
    );
    let query = query.bind(face_count).bind(cluster_id.0).bind(limit).bind(MAX_SAMPLES_PER_CLUSTER);
    let query = query.bind(SURE_CONFIDENCE).bind(MIN_CLEAR_SCORE).bind(MIN_CLEAR_SHARPNESS);
    Ok(query.bind(CLEAR_FRACTION_THRESHOLD).fetch_all(executor).await?)
}
