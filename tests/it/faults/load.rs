//! Load shedding, and memory use over a long import.

use std::{
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};

use bytes::Bytes;
use cutline_media::resize_image;
use cutline_test_support::photos::{concat_horizontally, encode_jpeg, load_ana, load_bo};
use itertools::Itertools;
use reqwest::{
    Method, RequestBuilder,
    multipart::{Form, Part},
};

use crate::support::{Client, Response, ServerProcess, TestDatabase, TestEnvironment, block_on};

/// Generates stories with three to six faces, whose photos and captions vary in size.
struct StoryGenerator {
    photos: Vec<Bytes>,
    next_index: AtomicUsize,
}

impl StoryGenerator {
    fn new() -> Self {
        let build_photo = |index: usize| {
            let load_portrait = |column: usize| [load_ana, load_bo][(index + column) % 2]((index / 2 + column) % 3);
            let group = concat_horizontally(&(0..3 + index % 4).map(load_portrait).collect_vec());
            let width = 900 + 7 * index as u32;
            encode_jpeg(&resize_image(&group, width, width * group.height() / group.width())).into()
        };
        Self { photos: (0..200).map(build_photo).collect(), next_index: AtomicUsize::new(0) }
    }

    fn build_request(&self, client: &Client) -> RequestBuilder {
        let index = self.next_index.fetch_add(1, SeqCst);
        let caption =
            format!("Ana Voss, left, and Bo Lind open session {index}{} in Oslo.", " of the talks".repeat(index % 13));
        let photo = &self.photos[index % self.photos.len()];
        let image = Part::stream_with_length(photo.clone(), photo.len() as u64);
        let form = Form::new().part("image", image).text("id", index.to_string()).text("caption", caption);
        client.build_request(Method::POST, "/v1/stories").multipart(form)
    }

    /// Posts `story_count` stories from four threads. Returns the throughput in stories per second.
    fn import_stories(&self, client: &Client, story_count: usize) -> f64 {
        let started_at = Instant::now();
        let post_story =
            |_| assert!(Response::fetch(self.build_request(client)).json()["faces"].as_array().unwrap().len() >= 3);
        thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| (0..story_count / 4).for_each(post_story)))));
        story_count as f64 / started_at.elapsed().as_secs_f64()
    }
}

fn start_server(environment: &TestEnvironment) -> ServerProcess<'_> {
    environment.start_server(|command| command.args(["--workers", "2"]))
}

/// Repeats `operation` until `deadline`. Returns the median and the 99th percentile of its duration.
fn measure_latency(deadline: Instant, interval: Duration, operation: impl Fn()) -> [Duration; 2] {
    let mut durations = Vec::new();
    while Instant::now() < deadline {
        let started_at = Instant::now();
        operation();
        durations.push(started_at.elapsed());
        thread::sleep(interval);
    }
    durations.sort();
    [50, 99].map(|percentile| durations[durations.len() * percentile / 100])
}

#[test]
#[ignore = "long: scripts/test-long"]
fn tenfold_overload_is_shed_without_slowing_queries() {
    const DURATION_SECONDS: f64 = 120.0;
    let (environment, generator) = (TestEnvironment::new(), StoryGenerator::new());
    let server = start_server(&environment);
    let (sustainable_rate, initial_mb) = (generator.import_stories(&server, 200), server.read_resident_mb());
    server.take_peak_mb();

    // An open loop: the request rate is independent of the responses.
    let overload = async {
        let mut interval = tokio::time::interval(Duration::from_secs_f64(0.1 / sustainable_rate));
        let mut requests = tokio::task::JoinSet::new();
        for _ in 0..(10.0 * sustainable_rate * DURATION_SECONDS) as usize {
            interval.tick().await;
            let request = generator.build_request(&server);
            requests.spawn(async move {
                let response = request.send().await.unwrap();
                let outcome = (response.status().as_u16(), response.headers().contains_key("retry-after"));
                response.bytes().await.map(|_| outcome).unwrap()
            });
        }
        requests.join_all().await.into_iter().counts()
    };
    let deadline = Instant::now() + Duration::from_secs_f64(DURATION_SECONDS);
    let search_faces = || drop(server.list_items("/v1/faces?name=Ana Voss"));
    let identify_faces = || drop(server.identify_faces(&load_ana(2)));
    let (outcome_counts, search_latency, identify_latency) = thread::scope(|scope| {
        let search = scope.spawn(|| measure_latency(deadline, Duration::from_millis(100), search_faces));
        let identify = scope.spawn(|| measure_latency(deadline, Duration::from_secs(1), identify_faces));
        (block_on(overload), search.join().unwrap(), identify.join().unwrap())
    });

    let (accepted_count, shed_count) = (outcome_counts[&(200, false)], outcome_counts[&(503, true)]);
    let (accepted_rate, growth_mb) = (accepted_count as f64 / DURATION_SECONDS, server.take_peak_mb() - initial_mb);
    println!(
        "{sustainable_rate:.1}/s sustainable; at ten times that, {accepted_rate:.1}/s accepted and {shed_count} shed; \
         peak {growth_mb} MB above {initial_mb}; search {search_latency:.0?}, identify {identify_latency:.0?}"
    );
    assert_eq!(outcome_counts.len(), 2, "{outcome_counts:?}");
    assert!(accepted_rate > 0.5 * sustainable_rate && growth_mb < 256);
    assert!(search_latency[1] < Duration::from_millis(500) && identify_latency[1] < Duration::from_secs(2));
    let database = TestDatabase::in_data_dir(&environment.get_path("data"));
    assert_eq!(database.count_rows("stories where status = 'done'"), 200 + accepted_count as i64);
}

#[test]
#[ignore = "long: scripts/test-long"]
fn memory_is_stable_over_two_thousand_group_photos() {
    let (environment, generator) = (TestEnvironment::new(), StoryGenerator::new());
    let server = start_server(&environment);
    let resident_mb = [(); 10].map(|()| {
        generator.import_stories(&server, 200);
        server.read_resident_mb()
    });
    let face_count = TestDatabase::in_data_dir(&environment.get_path("data")).count_rows("faces");
    println!("2,000 photos with {face_count} faces: {resident_mb:?} MB after each 200");
    assert!(resident_mb[2..].iter().all(|&sample_mb| sample_mb < resident_mb[0].max(resident_mb[1]) + 50));
}
