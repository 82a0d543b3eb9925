//! The SQL that measures the archive and its queues.

use sqlx::{FromRow, PgExecutor};

use crate::error::Result;

/// From this many rows on, a count is Postgres's estimate, so its cost does not grow with the archive.
pub const MAX_EXACT_COUNT: i64 = 20_000;
/// Counting people costs a lookup in `mentions` for each one. It is skipped if the estimate reaches this number.
const MIN_ESTIMATE_TO_SKIP_COUNT: i64 = 2 * MAX_EXACT_COUNT;

#[derive(FromRow)]
pub struct ArchiveCounts {
    pub story_count: i64,
    pub queued_story_count: i64,
    pub failed_story_count: i64,
    pub person_count: i64,
    pub pending_change_count: i64,
}

#[derive(FromRow)]
pub struct QueueStatistics {
    pub name: String,
    pub job_count: i64,
    /// 0 if the queue is empty.
    pub oldest_job_seconds: f64,
}

#[derive(FromRow)]
pub struct Backlog {
    pub failed_story_count: i64,
    /// 0 if no change is pending.
    pub oldest_change_seconds: f64,
    /// In Unix time; 0 if no run has finished.
    pub last_run_timestamp: f64,
}

/// The planner's estimate of the number of rows in a table or an index.
macro_rules! estimate_rows {
    ($relation:literal) => {
        concat!("(select reltuples::bigint from pg_class where oid = '", $relation, "'::regclass)")
    };
}

/// Counts `$rows` up to `$1`. From there on, gives the estimate for `$relation`, but at least `$1`.
macro_rules! count_rows {
    ($rows:literal, estimated by $relation:literal) => {
        concat!(
            "(select case when count(*) < $1 then count(*) else greatest($1, ",
            estimate_rows!($relation),
            ") end from (select from ",
            $rows,
            " limit $1) as counted)"
        )
    };
}

pub async fn get_archive_counts(executor: impl PgExecutor<'_>) -> Result<ArchiveCounts> {
    let query = sqlx::query_as(concat!(
        "select count(*) filter (where status = 'queued') as queued_story_count,
                count(*) filter (where status = 'failed') as failed_story_count,",
        count_rows!("stories", estimated by "stories"),
        " as story_count, case when ",
        estimate_rows!("people_by_mention_count"),
        " >= $2 then ",
        estimate_rows!("people_by_mention_count"),
        " else ",
        count_rows!(
            "people where merged_into is null and erased_at is null
                    and exists (select from mentions where person_id = people.id)",
            estimated by "people_by_mention_count"
        ),
        " end as person_count,",
        count_rows!("pending_changes", estimated by "pending_changes"),
        " as pending_change_count from stories where status <> 'done'"
    ));
    Ok(query.bind(MAX_EXACT_COUNT).bind(MIN_ESTIMATE_TO_SKIP_COUNT).fetch_one(executor).await?)
}

/// Returns one row for each of `queue_names`. Jobs that have exhausted their attempts are not counted.
pub async fn list_queue_statistics(
    executor: impl PgExecutor<'_>,
    queue_names: &[&str],
) -> Result<Vec<QueueStatistics>> {
    let query = sqlx::query_as(
        "select name, count(id) as job_count,
                greatest(date_part('epoch', now() - min(created_at)), 0) as oldest_job_seconds
         from unnest($1::text[]) as name left join graphile_worker.jobs
             on task_identifier = name and (attempts < max_attempts or locked_at is not null)
         group by name",
    );
    Ok(query.bind(queue_names).fetch_all(executor).await?)
}

pub async fn get_backlog(executor: impl PgExecutor<'_>) -> Result<Backlog> {
    let query = sqlx::query_as(
        "select (select count(*) from stories where status = 'failed') as failed_story_count,
                greatest((select date_part('epoch', now() - at) from pending_changes order by id limit 1), 0)
                    as oldest_change_seconds,
                coalesce((select date_part('epoch', finished_at) from learning_runs
                          where status = 'done' order by id desc limit 1), 0) as last_run_timestamp",
    );
    Ok(query.fetch_one(executor).await?)
}
