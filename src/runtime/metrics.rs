//! The Prometheus metrics of this process. No label value comes from a client, which bounds the number of series.

use std::{fmt, hash::Hash, sync::LazyLock, time::Instant};

use prometheus_client::{
    encoding::{EncodeLabelSet, prometheus_text},
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Metric, Registry},
};

static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

/// A label set with one name and value.
pub type Label<Value = &'static str> = [(&'static str, Value); 1];

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct RequestLabels {
    pub method: &'static str,
    /// A route pattern, such as `/v1/stories/{id}`.
    pub route: String,
}

struct Metrics {
    registry: Registry,
    requests: Family<(RequestLabels, Label<u16>), Counter>,
    request_seconds: Family<RequestLabels, Histogram>,
    requests_in_flight: Gauge,
    stage_seconds: Family<Label, Histogram>,
    runs: Family<Label, Counter>,
    run_seconds: Family<Label, Histogram>,
}

impl Metrics {
    fn new() -> Self {
        let mut registry = create_registry();
        let target = &mut registry;
        // From 1 ms to 33 s, and from 4 ms to 70 minutes.
        let short: fn() -> _ = || Histogram::new(exponential_buckets(0.001, 2.0, 16));
        let long: fn() -> _ = || Histogram::new(exponential_buckets(0.004, 2.0, 21));
        let metrics = Self {
            requests: register(target, "http_requests", "Completed requests", Family::default()),
            request_seconds: register_histograms(target, "http_request_duration_seconds", "Time to respond", short),
            requests_in_flight: register(target, "http_requests_in_flight", "Requests in progress", Gauge::default()),
            stage_seconds: register_histograms(target, "stage_duration_seconds", "Time in each stage", long),
            runs: register(target, "learning_runs", "Learning runs that ended in this process", Family::default()),
            run_seconds: register_histograms(target, "learning_run_duration_seconds", "Time of a published run", long),
            registry,
        };
        // Prometheus detects no increase in a series whose first sample is 1.
        for status in ["done", "failed"] {
            metrics.runs.get_or_create(&[("status", status)]).inc_by(0);
        }
        metrics
    }
}

pub fn create_registry() -> Registry {
    Registry::with_prefix("cutline")
}

/// Registers `metric`, and returns a handle to it.
pub fn register<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

fn register_histograms<Labels>(
    registry: &mut Registry,
    name: &str,
    help: &str,
    constructor: fn() -> Histogram,
) -> Family<Labels, Histogram>
where
    Labels: Clone + Eq + Hash,
    Family<Labels, Histogram>: Metric,
{
    register(registry, name, help, Family::new_with_constructor(constructor))
}

/// Encodes the metrics of this process, followed by `additional`, in the text format.
pub fn encode_text(additional: &Registry) -> Result<String, fmt::Error> {
    let mut text = String::new();
    prometheus_text::encode(&mut text, &METRICS.registry)?;
    prometheus_text::encode(&mut text, additional)?;
    Ok(text)
}

pub fn record_request_start() {
    METRICS.requests_in_flight.inc();
}

pub fn record_request_end(labels: &RequestLabels, status: u16, seconds: f64) {
    METRICS.requests_in_flight.dec();
    METRICS.requests.get_or_create(&(labels.clone(), [("status", status)])).inc();
    METRICS.request_seconds.get_or_create(labels).observe(seconds);
}

pub fn record_run_success(is_full: bool, seconds: f64) {
    METRICS.runs.get_or_create(&[("status", "done")]).inc();
    METRICS.run_seconds.get_or_create(&[("kind", if is_full { "whole" } else { "catch_up" })]).observe(seconds);
}

pub fn record_run_failure() {
    METRICS.runs.get_or_create(&[("status", "failed")]).inc();
}

/// Records the duration of a stage when it is dropped.
#[must_use]
pub struct StageTimer {
    stage: &'static str,
    start: Instant,
}

impl StageTimer {
    pub fn start(stage: &'static str) -> Self {
        Self { stage, start: Instant::now() }
    }
}

impl Drop for StageTimer {
    fn drop(&mut self) {
        METRICS.stage_seconds.get_or_create(&[("stage", self.stage)]).observe(self.start.elapsed().as_secs_f64());
    }
}

pub fn time_stage<T>(stage: &'static str, operation: impl FnOnce() -> T) -> T {
    let _timer = StageTimer::start(stage);
    operation()
}

pub async fn time_async_stage<T>(stage: &'static str, future: impl Future<Output = T>) -> T {
    let _timer = StageTimer::start(stage);
    future.await
}
