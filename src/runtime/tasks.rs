//! The tasks of a service, and their graceful shutdown.

use std::time::Duration;

use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::Instrument;

use crate::error::Result;

#[derive(Clone, Default)]
pub struct Tasks {
    tracker: TaskTracker,
    shutdown: CancellationToken,
}

impl Tasks {
    /// Is cancelled when the shutdown begins.
    pub fn shutdown_token(&self) -> &CancellationToken {
        &self.shutdown
    }

    /// Spawns a task that the shutdown waits for. It must observe [`Self::shutdown_token`].
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(task);
    }

    /// Spawns a task that the shutdown cancels.
    pub fn spawn_until_shutdown(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(self.shutdown.clone().run_until_cancelled_owned(task));
    }

    /// Runs `task` on `context` now, and `interval` after each completion, until the shutdown. Logs its errors.
    pub fn spawn_periodic<Context, Task>(
        &self,
        name: &'static str,
        interval: Duration,
        context: Context,
        task: impl Fn(Context) -> Task + Send + 'static,
    ) where
        Context: Clone + Send + 'static,
        Task: Future<Output = Result<()>> + Send,
    {
        self.spawn_until_shutdown(async move {
            loop {
                if let Err(error) = task(context.clone()).await {
                    tracing::warn!(task = name, %error, "a periodic task failed");
                }
                tokio::time::sleep(interval).await;
            }
        });
    }

    /// Runs `task` to completion even if the client disconnects, so that the steps after its commit are not skipped.
    pub async fn spawn_uncancellable<T: Send + 'static>(
        &self,
        task: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        self.tracker.spawn(task.in_current_span()).await?
    }

    /// Begins the shutdown, and waits for all tasks.
    pub async fn shut_down(&self) {
        self.shutdown.cancel();
        self.tracker.close();
        self.tracker.wait().await;
    }
}
