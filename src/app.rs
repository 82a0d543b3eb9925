//! Wires the features together, and starts every background task. `cutline serve` and the tests both run an [`App`].

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::Result;
use axum::Router;
use tokio::sync::OnceCell;

use crate::{
    analysis::Analyzer,
    auth::{self, Authenticator},
    config::{Config, Role},
    db::{self, Database},
    edits,
    events::{self, DeliverWebhookJob, WebhookSender},
    feeds::{self, FeedsState, HotFolder},
    gallery::GalleryCache,
    http::{self, Routes},
    learning::{self, LearnJob, LearningState},
    people::{self, PeopleState, duplicates::DuplicatesState},
    photos::{self, GarbageCollector, PhotoFetcher, PhotoStore},
    privacy, review,
    runtime::{
        MemoryBudget, Tasks, ThreadPool,
        jobs::{self, Wakeup, retry_with_backoff},
    },
    search::{self, SearchState},
    status,
    stories::{self, AnalysisWorker, AnalyzeStoryJob, Downloads, Ingest, WritePermits},
};

const EVENT_INTERVAL: Duration = Duration::from_secs(1);
const PUSHED_FILE_SWEEP_INTERVAL: Duration = Duration::from_secs(600);

/// A running service, without its listening socket.
pub struct App {
    router: Router,
    ingest: Ingest,
    tasks: Tasks,
}

impl App {
    /// Opens and migrates the archive, loads the gallery, and starts the background tasks of `config.role`.
    pub async fn start(config: Config, analyzer: Arc<Analyzer>) -> Result<Self> {
        // Rejects a malformed location before the database is migrated.
        let photo_store = PhotoStore::open(&config.photo_location)?;
        let database = db::open_archive(config.database.clone(), analyzer.face_analyzer.embedder_id()).await?;
        let photo_store = photos::open_archive_store(photo_store, &database).await?;
        let tasks = Tasks::default();
        let gallery = start_gallery(&database, &analyzer, &tasks).await?;
        let ingest = Ingest {
            database: database.clone(),
            gallery: gallery.clone(),
            photo_store: photo_store.clone(),
            garbage_collector: GarbageCollector::new(database.clone(), photo_store.clone()),
            write_permits: WritePermits::default(),
            analyzer: analyzer.clone(),
            analysis_pool: ThreadPool::new("ingest", config.worker_count, config.limits.max_waiting)?,
            validation_pool: ThreadPool::new("check", config.worker_count, 0)?,
            tasks: tasks.clone(),
            limits: config.limits,
            worker_timeout: (config.role == Role::Api).then_some(config.worker_timeout),
        };
        let learning = LearningState {
            database: database.clone(),
            gallery,
            default_center: analyzer.default_center.clone(),
            periodic_method: config.periodic_method.clone(),
            max_full_run_stories: config.max_full_run_stories,
        };

        if config.role == Role::Api {
            jobs::create_queue_schema(&database).await?;
        } else {
            start_ingest_tasks(&config, &ingest).await?;
            start_learning_tasks(&config, &learning, &tasks).await?;
            start_event_tasks(&database, &tasks)?;
        }

        let authenticator =
            Authenticator::new(database.clone(), config.admin_key.as_deref(), config.limits.max_calls_per_minute);
        let authorize = |router, rules| authenticator.authorize(router, rules);
        let probes = status::create_probe_routes(database.clone(), photo_store);
        let router = if config.role == Role::Worker {
            http::create_worker_router(probes, authorize)
        } else {
            let routes = create_feature_routes(&config, ingest.clone(), learning)?;
            let routes = routes.merge(probes).merge(auth::create_routes(authenticator.clone()));
            http::create_api_router(routes, config.limits, authorize)
        };
        Ok(Self { router, ingest, tasks })
    }

    pub fn router(&self) -> Router {
        self.router.clone()
    }

    pub fn database(&self) -> &Database {
        &self.ingest.database
    }

    pub fn ingest(&self) -> &Ingest {
        &self.ingest
    }

    /// Waits for the work in progress. Jobs that have not started stay in the queue.
    pub async fn shut_down(&self) {
        self.tasks.shut_down().await;
        self.database().close().await;
    }
}

fn create_feature_routes(config: &Config, ingest: Ingest, learning: LearningState) -> Result<Routes> {
    let Ingest { database, gallery, photo_store, analyzer, tasks, limits, .. } = ingest.clone();
    // Each kind of request has its own memory, and queries have their own threads, so that an import delays no query.
    let create_budget = || MemoryBudget::new(config.worker_count, &limits);
    let (upload_budget, query_budget) = (create_budget(), create_budget());
    let query_pool = ThreadPool::new("query", config.worker_count, limits.max_waiting)?;
    let max_photo_bytes = limits.photo_limits().max_bytes;
    let fetcher = PhotoFetcher::new(&config.fetch_hosts, config.fetch_timeout, max_photo_bytes, create_budget())?;

    let downloads = Downloads {
        database: database.clone(),
        photo_store,
        thread_pool: query_pool.clone(),
        decode_budget: query_budget.clone(),
        transfer_budget: create_budget(),
        limits: limits.photo_limits(),
    };
    let people = PeopleState { database: database.clone(), gallery: gallery.clone(), tasks: tasks.clone(), limits };
    let duplicates =
        DuplicatesState { database: database.clone(), gallery: gallery.clone(), thread_pool: query_pool.clone() };
    let search = SearchState {
        database: database.clone(),
        gallery,
        analyzer,
        thread_pool: query_pool,
        memory_budget: query_budget,
        fetcher: fetcher.clone(),
        limits,
    };
    let feeds = FeedsState {
        database: database.clone(),
        ingest: ingest.clone(),
        fetcher: fetcher.clone(),
        memory_budget: upload_budget.clone(),
        tasks,
        limits,
        superdesk_secret: config.superdesk_secret.as_deref().map(Arc::from),
    };
    Ok(stories::create_routes(ingest.clone(), upload_budget, fetcher)
        .merge(stories::create_download_routes(downloads))
        .merge(people::create_routes(people.clone()))
        .merge(review::create_routes(people.clone(), ingest))
        .merge(people::duplicates::create_routes(duplicates))
        .merge(review::queue::create_routes(database.clone()))
        .merge(privacy::create_routes(people))
        .merge(edits::create_routes(database.clone()))
        .merge(search::create_routes(search))
        .merge(learning::create_routes(learning))
        .merge(feeds::create_routes(feeds))
        .merge(events::create_routes(database.clone()))
        .merge(status::create_routes(database)))
}

async fn start_gallery(database: &Database, analyzer: &Analyzer, tasks: &Tasks) -> Result<GalleryCache> {
    // Listening starts before the load, so that no change is missed in between.
    let listener = database.listen().await?;
    let gallery = GalleryCache::load(database.clone(), analyzer.default_center.clone()).await?;
    tasks.spawn_until_shutdown(gallery.clone().follow_invalidations(listener));
    tasks.spawn_periodic("index the gallery", GalleryCache::INDEX_INTERVAL, gallery.clone(), |gallery| async move {
        gallery.update_index().await
    });
    Ok(gallery)
}

async fn start_ingest_tasks(config: &Config, ingest: &Ingest) -> Result<()> {
    let Ingest { database, tasks, garbage_collector, .. } = ingest;
    let (worker, shutdown) = (AnalysisWorker::new(ingest.clone()), tasks.shutdown_token().clone());
    let handle_job = move |job: AnalyzeStoryJob, attempt| {
        let (worker, shutdown) = (worker.clone(), shutdown.clone());
        async move { retry_with_backoff(&shutdown, || worker.process_story(&job.id, attempt)).await }
    };
    // Two jobs for each thread, so that some stories are stored while others are analysed.
    jobs::start_worker(database, tasks, 2 * config.worker_count, Wakeup::OnNotification, handle_job).await?;

    for directory in &config.watched_directories {
        let hot_folder =
            HotFolder::new(directory.clone(), database.clone(), ingest.clone(), config.limits, config.worker_count);
        tasks.spawn_until_shutdown(hot_folder.watch());
    }
    let sweep_photos = |collector: GarbageCollector| async move { collector.sweep().await };
    tasks.spawn_periodic(
        "sweep the photo store",
        GarbageCollector::SWEEP_INTERVAL,
        garbage_collector.clone(),
        sweep_photos,
    );
    let sweep_files = |database| async move { feeds::delete_unclaimed_files(&database).await };
    tasks.spawn_periodic("sweep Superdesk's files", PUSHED_FILE_SWEEP_INTERVAL, database.clone(), sweep_files);
    Ok(())
}

/// Learning has its own job worker, so that it neither waits behind queued stories nor delays them.
async fn start_learning_tasks(config: &Config, learning: &LearningState, tasks: &Tasks) -> Result<()> {
    let (state, shutdown) = (learning.clone(), tasks.shutdown_token().clone());
    let handle_job = move |job: LearnJob, attempt: jobs::Attempt| {
        let (state, shutdown) = (state.clone(), shutdown.clone());
        async move {
            // An interruption counts as one crash, however many retries an outage causes.
            let was_interrupted = AtomicBool::new(attempt.was_interrupted);
            let execute = || learning::execute_run(&state, job.run_id, was_interrupted.swap(false, Ordering::Relaxed));
            retry_with_backoff(&shutdown, execute).await
        }
    };
    jobs::start_worker(&learning.database, tasks, 1, Wakeup::OnNotification, handle_job).await?;

    if let Some(interval) = config.learning_interval {
        let start_if_due = move |state: LearningState| async move {
            if learning::start_run_if_due(&state.database, &state.periodic_method, interval).await? {
                tokio::time::sleep(interval).await;
            }
            Ok(())
        };
        let check_interval = interval / learning::CHECKS_PER_INTERVAL;
        tasks.spawn_periodic("start a learning run", check_interval, learning.clone(), start_if_due);
    }
    Ok(())
}

fn start_event_tasks(database: &Database, tasks: &Tasks) -> Result<()> {
    let sender = WebhookSender::new(database.clone(), tasks.shutdown_token().clone())?;
    let context = (database.clone(), tasks.clone(), sender, Arc::new(OnceCell::new()));
    tasks.spawn_periodic("publish events", EVENT_INTERVAL, context, |(database, tasks, sender, worker)| async move {
        events::maintain_feed(&database).await?;
        // The job worker polls, so it starts only when a delivery is first due.
        if events::enqueue_due_deliveries(&database).await? {
            let handle_job = move |job: DeliverWebhookJob, _| {
                let sender = sender.clone();
                async move { sender.handle_job(job).await }
            };
            let start = || jobs::start_worker(&database, &tasks, events::MAX_WEBHOOKS, Wakeup::EverySecond, handle_job);
            worker.get_or_try_init(start).await?;
        }
        Ok(())
    });
    Ok(())
}
