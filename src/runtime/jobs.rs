//! The durable job queue, which `graphile_worker` keeps in the archive's database.

use std::{fmt, sync::Arc, time::Duration};

use backon::{ConstantBuilder, ExponentialBuilder, Retryable};
use futures_util::{FutureExt, future::BoxFuture};
use graphile_worker::{
    IntoTaskHandlerResult, TaskHandler, Worker, WorkerContext, WorkerOptions, WorkerRecoveryConfig, WorkerUtils,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sqlx::{PgExecutor, types::Json};
use tokio_util::sync::CancellationToken;

use super::tasks::Tasks;
use crate::{
    db::{Database, Transaction},
    error::{Error, Result},
};

/// A story or a learning run fails once its process has exited this many times while working on it.
pub const MAX_CRASH_COUNT: i16 = 3;

/// The payload of a job. Its JSON form and `QUEUE_NAME` are stored, so they must stay compatible across versions.
pub trait Job: Serialize + DeserializeOwned + Send + Sync + 'static {
    const QUEUE_NAME: &'static str;
}

#[derive(Clone, Copy)]
pub struct Attempt {
    /// The worker of an earlier attempt crashed or shut down.
    pub was_interrupted: bool,
}

/// How a worker finds new jobs. Each wakeup costs one query for each free slot.
#[derive(Clone, Copy, PartialEq)]
pub enum Wakeup {
    /// Whenever a job is added to any queue.
    OnNotification,
    EverySecond,
}

/// The job exists only if `transaction` commits.
pub async fn enqueue<J: Job, Lock>(transaction: &mut Transaction<Lock>, job: &J) -> Result<()> {
    let query = sqlx::query("select from graphile_worker.add_job($1, $2::json)");
    query.bind(J::QUEUE_NAME).bind(Json(job)).execute(transaction.connection()).await?;
    Ok(())
}

/// Adds a job unless one with `job_key` is waiting or running.
pub async fn enqueue_unique<J: Job>(executor: impl PgExecutor<'_>, job: &J, job_key: &str) -> Result<()> {
    let query = sqlx::query(
        "select from graphile_worker.add_job($1, $2::json, job_key => $3, job_key_mode => 'unsafe_dedupe')",
    );
    query.bind(J::QUEUE_NAME).bind(Json(job)).bind(job_key).execute(executor).await?;
    Ok(())
}

/// Creates the queue's tables, for a process that starts no worker.
pub async fn create_queue_schema(database: &Database) -> anyhow::Result<()> {
    Ok(WorkerUtils::new(database.pool(), "graphile_worker").migrate().await?)
}

/// Retries `operation` after each transient error, until `shutdown` is cancelled. The queue's own retries are no
/// substitute: after a long outage they are hours apart, and their number is limited.
pub async fn retry_with_backoff<Operation: Future<Output = Result<()>>>(
    shutdown: &CancellationToken,
    operation: impl FnMut() -> Operation,
) -> Result<()> {
    let backoff = ExponentialBuilder::new().with_max_delay(Duration::from_secs(15)).without_max_times();
    let token = shutdown.clone();
    operation
        .retry(backoff)
        .sleep(move |delay| token.clone().run_until_cancelled_owned(tokio::time::sleep(delay)).map(drop))
        .when(|error| error.is_transient() && !shutdown.is_cancelled())
        .notify(|error, _| tracing::warn!(%error, "a job failed, and will be retried"))
        .await
}

/// Runs `handler` on the jobs of type `J`, up to `concurrency` at a time, until the shutdown of `tasks`.
pub async fn start_worker<J: Job, Handling: Future<Output = Result<()>> + Send + 'static>(
    database: &Database,
    tasks: &Tasks,
    concurrency: usize,
    wakeup: Wakeup,
    handler: impl Fn(J, Attempt) -> Handling + Send + Sync + 'static,
) -> anyhow::Result<()> {
    let factory = WorkerFactory {
        database: database.clone(),
        shutdown: tasks.shutdown_token().clone(),
        concurrency,
        wakeup,
        handler: Handler(Arc::new(move |job, attempt| handler(job, attempt).boxed())),
    };
    let first_worker = factory.create_worker().await?;
    tasks.spawn(factory.supervise(first_worker));
    Ok(())
}

struct WorkerFactory<J> {
    database: Database,
    shutdown: CancellationToken,
    concurrency: usize,
    wakeup: Wakeup,
    handler: Handler<J>,
}

impl<J: Job> WorkerFactory<J> {
    async fn create_worker(&self) -> anyhow::Result<Worker> {
        // The jobs of a dead worker are reassigned within 30 s.
        let recovery = WorkerRecoveryConfig::default()
            .heartbeat_interval(Duration::from_secs(4))
            .sweep_interval(Duration::from_secs(4))
            .sweep_threshold(Duration::from_secs(20))
            .recovery_delay(Duration::ZERO);
        let options = WorkerOptions::default()
            .pg_pool(self.database.pool().clone())
            .worker_recovery(recovery)
            .define_job::<Payload<J>>()
            .add_extension(self.handler.clone())
            .concurrency(self.concurrency)
            .use_notification_delivery(self.wakeup == Wakeup::OnNotification)
            .listen_os_shutdown_signals(false)
            .shutdown_signal(self.shutdown.clone().cancelled_owned())
            // A job that outlasts the grace period returns to the queue, and is available immediately.
            .shutdown_grace_period(Duration::from_secs(10))
            .shutdown_interrupted_job_retry_delay(Duration::ZERO);
        Ok(options.init().await?)
    }

    /// Replaces a worker that has stopped, since one that has lost its database connection does not recover.
    async fn supervise(self, mut worker: Worker) {
        const RESTART_DELAY: Duration = Duration::from_secs(1);
        let log_failure = |error: &anyhow::Error| tracing::warn!(%error, "the job queue is not available");
        loop {
            if let Err(error) = worker.run().await {
                log_failure(&error.into());
            }
            let restart = async {
                tokio::time::sleep(RESTART_DELAY).await;
                let backoff = ConstantBuilder::new().with_delay(RESTART_DELAY).without_max_times();
                (|| self.create_worker()).retry(backoff).notify(|error, _| log_failure(error)).await
            };
            let Some(Ok(replacement)) = self.shutdown.run_until_cancelled(restart).await else { return };
            worker = replacement;
        }
    }
}

struct Handler<J>(Arc<dyn Fn(J, Attempt) -> BoxFuture<'static, Result<()>> + Send + Sync>);

impl<J> Clone for Handler<J> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<J> fmt::Debug for Handler<J> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Handler")
    }
}

/// Adapts a [`Job`] to the library's trait.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Payload<J>(J);

impl<J: Job> TaskHandler for Payload<J> {
    const IDENTIFIER: &'static str = J::QUEUE_NAME;

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let handler = context.get_ext::<Handler<J>>().cloned().ok_or(Error::Busy)?;
        // Handlers record their own failures, so a job has an error only if its worker crashed or shut down.
        handler.0(self.0, Attempt { was_interrupted: context.job().last_error().is_some() }).await
    }
}
