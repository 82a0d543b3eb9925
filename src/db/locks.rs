//! Every lock that the service takes in Postgres, and their order.
//!
//! To avoid deadlocks, a transaction acquires the locks that it needs in this order:
//!
//! | lock | mode and holder | transaction type |
//! |---|---|---|
//! | 1. service | shared by each connection of a running service; exclusive for `restore` and `reanalyse` | [`Maintenance`] |
//! | 2. learning | exclusive for a learning run, and for the cleanup after it | [`Learning`] |
//! | 3. the `archive` row | an editor's change to people; a run, while it publishes | [`PeopleExclusive`], [`ModelWriter`] |
//! | 4. people | exclusive for the cleanup; shared for any other change to people, stories or decisions | [`PeopleExclusive`], [`PeopleShared`] |
//! | 5. one photo | attaching the photo to a story, or deleting its file | [`Transaction::lock_photo`] |
//! | 6. feed versions | comparing and recording the version of any feed item | [`Transaction::lock_feed_versions`] |
//! | 7. `stories` rows, by key | any change to a story's mentions, faces or decisions | |
//! | 8. `aliases` rows, by normalised name | creating a person or an alias | |
//! | 9. `faces` rows, by id | erasing a face; storing its crop or its next embedding | |
//!
//! Apart from those, the event feed locks the `event_feed` row, then `webhooks` rows by id, then `webhook_failures`.
//! The review queue takes [`Transaction::lock_review_queue`], then one `stories` row, then `review_reservations` rows.
//!
//! An editor's change to a person locks that person's `people` row `for update`, between locks 4 and 5. A change to a
//! story learns its people only after lock 7, so it must not wait for them: it locks their rows `for key share nowait`,
//! and on failure rolls back and is repeated by [`retry_while_person_locked`]. So a change to a person delays only
//! that person's stories.

use std::time::Duration;

use backon::{ConstantBuilder, ExponentialBuilder, Retryable};
use sqlx::PgConnection;

use super::{pool::Database, transaction::Transaction};
use crate::error::{Error, Result};

const PERSON_LOCK_BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(20))
    .with_max_delay(Duration::from_millis(500))
    .with_total_delay(Some(Duration::from_secs(120)))
    .without_max_times();

/// Repeats `attempt` while it fails with `Error::PersonLocked`. It must begin its own transaction, so that no lock,
/// connection or permit is held between attempts.
pub async fn retry_while_person_locked<T, Attempt>(attempt: impl FnMut() -> Attempt) -> Result<T>
where
    Attempt: Future<Output = Result<T>>,
{
    attempt.retry(PERSON_LOCK_BACKOFF).when(|error| matches!(error, Error::PersonLocked)).await
}

/// The advisory locks. Their names are shared with the processes of other versions.
#[derive(Clone, Copy)]
enum AdvisoryLock {
    Service,
    Learning,
    People,
    FeedVersions,
    ReviewQueue,
}

impl AdvisoryLock {
    fn name(self) -> &'static str {
        match self {
            Self::Service => "cutline service",
            Self::Learning => "cutline learning",
            Self::People => "cutline people",
            Self::FeedVersions => "cutline versions",
            Self::ReviewQueue => "cutline review queue",
        }
    }

    async fn acquire_exclusive(self, connection: &mut PgConnection) -> Result<()> {
        sqlx::query("select pg_advisory_xact_lock(hashtext($1))").bind(self.name()).execute(connection).await?;
        Ok(())
    }

    async fn acquire_shared(self, connection: &mut PgConnection) -> Result<()> {
        sqlx::query("select pg_advisory_xact_lock_shared(hashtext($1))").bind(self.name()).execute(connection).await?;
        Ok(())
    }

    async fn try_acquire_exclusive(self, connection: &mut PgConnection) -> Result<bool> {
        let query = sqlx::query_scalar("select pg_try_advisory_xact_lock(hashtext($1))").bind(self.name());
        Ok(query.fetch_one(connection).await?)
    }
}

/// Holds no lock at its start, and cannot invalidate the gallery cache.
pub enum Unlocked {}
/// Read-only, with a consistent view of the archive.
pub enum Snapshot {}
/// May change stories and decisions.
pub enum PeopleShared {}
/// May change people, stories and decisions. No other change to people runs concurrently.
pub enum PeopleExclusive {}
/// The only learning run in progress, across all processes.
pub enum Learning {}
/// No service is connected, and none can connect until the transaction ends.
pub enum Maintenance {}

/// A lock under which a process may change links, and must therefore invalidate the gallery caches.
pub trait LinkWriter {}
impl LinkWriter for PeopleShared {}
impl LinkWriter for PeopleExclusive {}
impl LinkWriter for Learning {}
impl LinkWriter for Maintenance {}

/// A lock under which no cleanup deletes people, and under which the rows of single people can be locked.
pub trait PeopleLocked: LinkWriter {}
impl PeopleLocked for PeopleShared {}
impl PeopleLocked for PeopleExclusive {}

/// A lock under which a learned model may be published.
pub trait ModelWriter: LinkWriter {}
impl ModelWriter for Learning {}
impl ModelWriter for Maintenance {}

/// A lock whose transaction leaves no cache in this process to update at commit.
pub trait Uncached {}
impl Uncached for Unlocked {}
impl Uncached for Snapshot {}
impl Uncached for Maintenance {}

impl Database {
    pub async fn begin(&self) -> Result<Transaction<Unlocked>> {
        self.begin_with("begin").await
    }

    pub async fn begin_snapshot(&self) -> Result<Transaction<Snapshot>> {
        self.begin_with("begin isolation level repeatable read read only").await
    }

    pub async fn lock_people_shared(&self) -> Result<Transaction<PeopleShared>> {
        let mut transaction = self.begin_with("begin").await?;
        AdvisoryLock::People.acquire_shared(transaction.connection()).await?;
        Ok(transaction)
    }

    /// Waits for a run that is publishing, and for other changes to people. Increments
    /// `archive.people_revision`, by which a run detects changes to people after its snapshot.
    pub async fn lock_people_exclusive(&self) -> Result<Transaction<PeopleExclusive>> {
        let mut transaction = self.begin_with("begin").await?;
        let increment = sqlx::query("update archive set people_revision = people_revision + 1");
        increment.execute(transaction.connection()).await?;
        AdvisoryLock::People.acquire_shared(transaction.connection()).await?;
        Ok(transaction)
    }

    /// Waits until no other process is learning.
    pub async fn lock_learning(&self) -> Result<Transaction<Learning>> {
        let mut transaction = self.begin_with("begin").await?;
        transaction.disable_timeouts().await?;
        AdvisoryLock::Learning.acquire_exclusive(transaction.connection()).await?;
        Ok(transaction)
    }

    /// Takes the learning lock and the exclusive people lock. Returns `None` if a run is in progress.
    pub async fn try_lock_for_cleanup(&self) -> Result<Option<Transaction<PeopleExclusive>>> {
        let mut transaction = self.begin_with("begin").await?;
        if !AdvisoryLock::Learning.try_acquire_exclusive(transaction.connection()).await? {
            return Ok(None);
        }
        // Ingest queues behind a waiting exclusive lock, and the cleanup can be left to the next run.
        transaction.execute_script("set local lock_timeout = '2s'; select from archive for update").await?;
        AdvisoryLock::People.acquire_exclusive(transaction.connection()).await?;
        Ok(Some(transaction))
    }

    /// Returns `None` if a service is still connected after a second, which covers one that has just stopped.
    pub async fn try_lock_maintenance(&self) -> Result<Option<Transaction<Maintenance>>> {
        // Polls, since a waiting exclusive lock would block the new connections of a running service.
        let try_lock = || async {
            let mut transaction = self.begin_with("begin").await?;
            transaction.disable_timeouts().await?;
            let is_acquired = AdvisoryLock::Service.try_acquire_exclusive(transaction.connection()).await?;
            if is_acquired { Ok(transaction) } else { Err(Error::Busy) }
        };
        let backoff = ConstantBuilder::new().with_delay(Duration::from_millis(50)).with_max_times(20);
        match try_lock.retry(backoff).when(|error| matches!(error, Error::Busy)).await {
            Err(Error::Busy) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Waits for any maintenance to end, and blocks the next until the returned transaction ends.
    pub(super) async fn lock_service_shared(&self) -> Result<Transaction<Unlocked>> {
        let mut transaction = self.begin().await?;
        transaction.disable_timeouts().await?;
        AdvisoryLock::Service.acquire_shared(transaction.connection()).await?;
        Ok(transaction)
    }
}

impl<Lock> Transaction<Lock> {
    pub async fn lock_photo(&mut self, photo_path: &str) -> Result<()> {
        let query = sqlx::query("select pg_advisory_xact_lock(hashtextextended($1, 0))").bind(photo_path);
        query.execute(self.connection()).await?;
        Ok(())
    }

    /// One lock covers all items, since withdrawing an article affects pictures that other articles share.
    pub async fn lock_feed_versions(&mut self) -> Result<()> {
        AdvisoryLock::FeedVersions.acquire_exclusive(self.connection()).await
    }

    /// One lock covers all reservations, since each also excludes the other frames of its shoot.
    pub async fn lock_review_queue(&mut self) -> Result<()> {
        AdvisoryLock::ReviewQueue.acquire_exclusive(self.connection()).await
    }
}

/// Holds the service lock in shared mode until `connection` closes.
pub(super) async fn lock_service_for_session(connection: &mut PgConnection) -> sqlx::Result<()> {
    let query = sqlx::query("select pg_advisory_lock_shared(hashtext($1))").bind(AdvisoryLock::Service.name());
    query.execute(connection).await.map(drop)
}
