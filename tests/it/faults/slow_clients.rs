//! Clients that send or receive slowly, or stall in the middle of a request.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpStream},
    thread,
    time::Duration,
};

use cutline_test_support::photos::{create_blank_image, load_ana};

use super::large_images::{MB, encode_padded_jpeg};
use crate::support::{TestApp, build_form, build_story_form, wait_until};

fn connect_and_send(app: &TestApp, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(app.url.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

fn send_head(app: &TestApp, method_and_path: &str, extra_headers: &str) -> TcpStream {
    let headers = format!("host: localhost\r\nauthorization: Bearer {}\r\ncontent-type: application/json", app.key);
    connect_and_send(app, &format!("{method_and_path} HTTP/1.1\r\n{headers}\r\n{extra_headers}\r\n\r\n"))
}

fn read_status(stream: &mut TcpStream) -> u16 {
    let mut line_start = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut line_start).unwrap();
    str::from_utf8(&line_start["HTTP/1.1 ".len()..]).unwrap().parse().unwrap()
}

/// Sends one byte at a time, at intervals far below the stall timeout.
fn send_slowly_until_closed(mut stream: TcpStream, byte: u8) {
    wait_until("the connection is closed", || stream.write_all(&[byte]).is_err());
}

#[test]
fn slow_and_stalled_connections_time_out() {
    let app = TestApp::start_with(|config| {
        config.limits.max_stall_seconds = 2;
        config.superdesk_secret = Some("secret".into());
    });
    let large_file = encode_padded_jpeg(&create_blank_image(), 32 * MB);
    app.post_form("/v1/stories", build_form(large_file, &[("id", "large")])).json();
    let signed_headers = format!("content-length: 100\r\nx-superdesk-signature: sha1={}", "0".repeat(40));
    let mut stalled_heads = ["", "POST /v1/stories HTTP/1.1\r\nhost: loc"].map(|text| connect_and_send(&app, text));
    let mut stalled_bodies = [
        send_head(&app, "POST /v1/stories", "content-length: 1000000"),
        send_head(&app, "POST /v1/identify", "transfer-encoding: chunked"),
        send_head(&app, "POST /v1/feeds/wire/items", "content-length: 100"),
        send_head(&app, "POST /v1/session", "content-length: 100"),
        send_head(&app, "POST /v1/superdesk/desk/items", &signed_headers),
    ];
    let mut slow_upload = send_head(&app, "POST /v1/stories", "content-length: 1000000");
    thread::scope(|scope| {
        scope.spawn(|| send_slowly_until_closed(connect_and_send(&app, "GET /healthz HTTP/1.1\r\nx-slow: "), b'a'));
        scope.spawn(|| send_slowly_until_closed(send_head(&app, "GET /v1/stories/large/image", "accept: */*"), b'\n'));
        let writer = slow_upload.try_clone().unwrap();
        scope.spawn(|| send_slowly_until_closed(writer, b' '));
        assert_eq!(read_status(&mut slow_upload), 408);
        slow_upload.shutdown(Shutdown::Both).unwrap();

        // An upload above the minimum rate may take longer than the stall timeout.
        let mut steady_upload = send_head(&app, "POST /v1/learning-runs", "content-length: 300002");
        for chunk in [&b"{}"[..]].into_iter().chain([&[b' '; 10_000][..]; 30]) {
            steady_upload.write_all(chunk).unwrap();
            thread::sleep(Duration::from_millis(100));
        }
        assert_eq!(read_status(&mut steady_upload), 200);
    });
    assert_eq!(stalled_bodies.each_mut().map(read_status), [408; 5]);
    assert_eq!(stalled_heads.each_mut().map(|stream| stream.read(&mut [0]).unwrap()), [0; 2]);
    assert_eq!((app.count_rows("stories"), app.count_photo_files()), (1, 1));
}

#[test]
fn exhausted_upload_budget_sheds_uploads_but_not_queries() {
    let app = TestApp::start_with(|config| (config.worker_count, config.limits.max_waiting) = (1, 0));
    let headers = format!("expect: 100-continue\r\ncontent-length: {}", app.config.limits.max_form_bytes());
    let mut uploads = [(); 3].map(|()| send_head(&app, "POST /v1/stories", &headers));
    assert_eq!(uploads.each_mut().map(read_status), [100; 3]);

    let post_story = || app.post_form("/v1/stories", build_story_form("one-more", &create_blank_image(), ""));
    post_story().assert_problem(503, "is overloaded");
    assert_eq!(app.identify_faces(&load_ana(0))["faces"].as_array().unwrap().len(), 1);
    drop(uploads);
    wait_until("the reservations are released", || post_story().status == 200);
}
