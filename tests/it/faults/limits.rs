//! The memory and time that requests at the limits take. `http/invalid_input.rs` tests the exact boundaries.

use std::{
    io::{self, Write},
    thread,
    time::{Duration, Instant},
};

use base64::prelude::*;
use bytes::Bytes;
use cutline_test_support::{
    containers::insert_png_chunk,
    metadata::build_xmp,
    photos::{create_blank_image, encode_image, encode_jpeg, load_ana},
};
use flate2::{Compression, write::ZlibEncoder};
use image::ImageFormat;
use reqwest::{
    Body, Method, RequestBuilder,
    multipart::{Form, Part},
};
use serde_json::{Value, json};

use super::large_images::{
    Interlacing, JpegKind, MB, build_black_png, deflate_zeros, encode_largest_jpeg, encode_padded_jpeg,
};
use crate::support::{Client, Response, ServerProcess, TestEnvironment, build_form, get_names_from_left};

/// The bound in docs/operations.md on the memory for uploads, with two workers.
const MAX_UPLOAD_MB: u64 = 2 * (2 + 2) * 65;
/// The bound in docs/operations.md on the memory for decoding one JPEG of the maximum size.
const MAX_DECODE_MB: [(JpegKind, u64); 2] = [(JpegKind::Rgb, 300), (JpegKind::MultiScanCmyk, 2300)];

fn fetch_timed(request: RequestBuilder) -> (Response, Duration) {
    let started_at = Instant::now();
    (Response::fetch(request), started_at.elapsed())
}

/// Starts a server, analyses one story, and resets the peak memory.
fn start_warm_server(environment: &TestEnvironment) -> ServerProcess<'_> {
    let server = environment.start_server(|command| command.args(["--workers", "2", "--learn-every", "0"]));
    server.add_story("warm", &load_ana(0), "Ana Voss speaks.");
    server.take_peak_mb();
    server
}

/// Returns a body of 200 MB with no declared length.
fn build_chunked_body() -> Body {
    let chunk = Bytes::from(vec![b'A'; MB]);
    Body::wrap_stream(futures_util::stream::iter((0..200).map(move |_| io::Result::Ok(chunk.clone()))))
}

/// Sends a request that exceeds each limit, as sent or once inflated. Returns the longest response time.
fn assert_oversized_requests_are_rejected(client: &Client, max_duration: Duration) -> Duration {
    let (stories, feed) = ("/v1/stories", "/v1/feeds/wire/items");
    let post_bytes = |path: &str, content_type: &str, body: Vec<u8>| {
        client.build_request(Method::POST, path).header("content-type", content_type).body(body)
    };
    let post_text = |path: &str, body: String| post_bytes(path, "application/json", body.into());
    let post_form = |form: Form| client.build_request(Method::POST, stories).multipart(form);
    let post_file = |file: Vec<u8>| post_form(build_form(file, &[]));
    let blank_image = create_blank_image();
    let post_field = |name: &str, text: String| post_form(build_form(encode_jpeg(&blank_image), &[(name, &text)]));
    let many_fields = "--b\r\nContent-Disposition: form-data; name=name\r\n\r\nA\r\n".repeat(1_000_000) + "--b--";
    let entities: String =
        (1..10).map(|depth| format!("<!ENTITY e{depth} '{}'>", format!("&e{};", depth - 1).repeat(10))).collect();

    let cases: [(u16, &str, &dyn Fn() -> RequestBuilder); 18] = [
        (413, "limit", &|| post_file(encode_padded_jpeg(&blank_image, 64 * MB + 1))),
        (413, "max_file_mb", &|| post_file(encode_padded_jpeg(&blank_image, 70 * MB))),
        (413, "max_file_mb", &|| post_form(Form::new().part("image", Part::stream(build_chunked_body())))),
        (413, "max_file_mb", &|| post_text(stories, String::new()).body(build_chunked_body())),
        (413, "limit", &|| post_text(stories, format!(r#"{{"image_base64": "{}"}}"#, "A".repeat(86 * MB)))),
        (413, "12000 × 10001", &|| post_file(build_black_png(12_000, 10_001, Interlacing::None, 344))),
        (413, "40000 × 40000", &|| post_file(build_black_png(40_000, 40_000, Interlacing::None, 4600))),
        (422, "max_caption_chars", &|| post_field("caption", "a".repeat(32_001))),
        (413, "less text", &|| post_field("caption", "a".repeat(60 * MB))),
        (422, "max_id_chars", &|| post_field("id", "a".repeat(257))),
        (422, "control character", &|| post_field("id", "a\nb".into())),
        (422, "max_names", &|| post_text(stories, json!({"image_base64": "", "names": vec!["Ana"; 201]}).to_string())),
        (413, "less text", &|| post_bytes(stories, "multipart/form-data; boundary=b", many_fields.clone().into())),
        (413, "less text", &|| post_text(stories, format!(r#"{{"names": [{}""]}}"#, r#""","#.repeat(28 * MB)))),
        (422, "expected one of", &|| post_text(stories, format!(r#"{{"{}": 1}}"#, "a".repeat(2 * MB)))),
        (400, "UTF-8", &|| {
            post_bytes(stories, "application/json", deflate_zeros(4096)).header("content-encoding", "deflate")
        }),
        (422, "DOCTYPE", &|| post_text(feed, format!("<!DOCTYPE a [<!ENTITY e0 'ha'>{entities}]><a>&e9;</a>"))),
        (422, "recursion", &|| post_text(feed, "[".repeat(4 * MB))),
    ];
    let durations = cases.into_iter().map(|(expected_status, expected_text, build_request)| {
        let (response, duration) = fetch_timed(build_request());
        response.assert_problem(expected_status, expected_text);
        assert!(duration < max_duration && response.body.len() < 10_000, "{expected_text}: {duration:?}");
        duration
    });
    durations.max().unwrap()
}

/// Concurrently posts PNGs whose XMP is a decompression bomb, or has too many nodes.
fn assert_oversized_metadata_is_ignored(client: &Client) {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(build_xmp(&"<a/>".repeat(1_100_000)).as_bytes()).unwrap();
    let blank_png = encode_image(&create_blank_image(), ImageFormat::Png);
    let files = [deflate_zeros(4096), encoder.finish().unwrap()]
        .map(|deflated| insert_png_chunk(&blank_png, b"zTXt", &[b"XML:com.adobe.xmp\0\0", &deflated[..]].concat()));
    thread::scope(|scope| {
        for (id, file) in files.iter().cycle().take(12).enumerate() {
            let form = build_form(file.clone(), &[("id", &id.to_string())]);
            scope.spawn(|| assert_eq!(client.post_form("/v1/stories", form).json()["caption"], json!(null)));
        }
    });
}

/// The server aborts if it grows by 512 MB.
fn assert_limits_are_enforced_within(max_duration: Duration) {
    let environment = TestEnvironment::new();
    let server = start_warm_server(&environment);
    let idle_mb = server.read_resident_mb();
    server.limit_memory_growth(512);
    let longest_duration = assert_oversized_requests_are_rejected(&server, max_duration);
    assert_oversized_metadata_is_ignored(&server);
    println!("rejections: slowest {longest_duration:.2?}; peak {} MB above idle", server.take_peak_mb() - idle_mb);
}

#[test]
fn oversized_input_is_rejected_in_bounded_memory() {
    assert_limits_are_enforced_within(Duration::from_secs(30));
}

#[test]
#[ignore = "long: scripts/test-long"]
fn oversized_input_is_rejected_within_two_seconds() {
    assert_limits_are_enforced_within(Duration::from_secs(2));
}

#[test]
#[ignore = "long: scripts/test-long"]
fn input_at_the_limits_is_accepted_in_bounded_memory_and_time() {
    let environment = TestEnvironment::new();
    let server = start_warm_server(&environment);
    let idle_mb = server.read_resident_mb();
    server.limit_memory_growth(768);
    let names: Vec<_> = (0..200).map(|index| format!("{index:a>256}")).collect();
    let characters = (0..).flat_map(|index| format!("Ana Voss{index}, left, and ").chars().collect::<Vec<_>>());
    let caption: String = characters.take(32_000).collect();
    let build_request = |file: &[u8], mut fields: Value| {
        fields["image_base64"] = BASE64_STANDARD.encode(file).into();
        server.build_request(Method::POST, "/v1/stories").json(&fields)
    };
    let portrait = encode_jpeg(&load_ana(0));
    for (description, request) in [
        ("120 megapixels in 64 MB, as JSON", build_request(&encode_largest_jpeg(JpegKind::Rgb), json!({}))),
        (
            "120 megapixels in a PNG that inflates to 4 GB",
            build_request(&build_black_png(12_000, 10_000, Interlacing::None, 4096), json!({})),
        ),
        ("a caption full of names", build_request(&portrait, json!({"caption": caption}))),
        ("a caption of one word", build_request(&portrait, json!({"caption": "é".repeat(32_000)}))),
        (
            "the maximum count and length of names",
            build_request(&portrait, json!({"caption": caption, "names": names, "id": names[0]})),
        ),
    ] {
        let (response, duration) = fetch_timed(request);
        assert!(
            response.json()["status"] == "done" && duration < Duration::from_secs(20),
            "{description}: {duration:?}"
        );
        println!("{description}: {duration:.1?}; peak {} MB above idle", server.take_peak_mb().saturating_sub(idle_mb));
    }
}

#[test]
#[ignore = "long: scripts/test-long"]
fn twenty_concurrent_largest_photos_stay_within_memory_bound() {
    for (kind, max_decode_mb) in MAX_DECODE_MB {
        let (environment, file) = (TestEnvironment::new(), Bytes::from(encode_largest_jpeg(kind)));
        let server = start_warm_server(&environment);
        let (idle_mb, started_at) = (server.read_resident_mb(), Instant::now());
        let post_story = |id: usize| {
            let image = Part::stream_with_length(file.clone(), file.len() as u64);
            let form = Form::new().part("image", image).text("id", id.to_string()).text("name", "Ana Voss");
            server.post_form("/v1/stories", form)
        };
        thread::scope(|scope| {
            for id in 0..20 {
                scope.spawn(move || {
                    let response = (0..5).map(|_| post_story(id)).find(|response| response.status != 503).unwrap();
                    assert_eq!(get_names_from_left(&response.json()), ["Ana Voss"]);
                });
            }
        });
        let growth_mb = server.take_peak_mb() - idle_mb;
        println!("20 concurrent {kind:?} photos: {:.0?}; peak {growth_mb} MB above {idle_mb}", started_at.elapsed());
        assert!(growth_mb <= MAX_UPLOAD_MB + 2 * max_decode_mb);
    }
}
