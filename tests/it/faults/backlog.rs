//! Queued stories whose jobs start when the test chooses.

use cutline::config::Role;
use image::RgbImage;

use crate::support::{TestApp, build_story_form, wait_until};

pub struct Backlog {
    pub worker: TestApp,
    api: TestApp,
}

impl Backlog {
    /// Enqueues each `(id, photo, caption)` with a delayed job, and starts a worker.
    pub fn new(stories: &[(&str, RgbImage, &str)]) -> Self {
        let mut api = TestApp::start_with(|config| config.role = Role::Api);
        for (id, photo, caption) in stories {
            api.enqueue_story(build_story_form(id, photo, caption)).json();
        }
        api.execute_sql("update graphile_worker._private_jobs set run_at = now() + interval '1 day'");
        api.config.role = Role::All;
        Self { worker: api.start_replica(), api }
    }

    /// Makes the jobs due, and waits until the worker has started one.
    pub fn release_jobs(&self) {
        self.api.execute_sql("update graphile_worker._private_jobs set run_at = now()");
        wait_until("a job has started", || self.api.count_rows("graphile_worker.jobs where attempts > 0") > 0);
    }
}
