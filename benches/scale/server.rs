//! Runs `cutline serve` as a child process, and times requests to it.

use std::{
    fs,
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use cutline::runtime::build_http_client;
use reqwest::{Client, Method, RequestBuilder, multipart};
use serde_json::Value;
use tokio::time::sleep;

const API_KEY: &str = "bench";
/// The process is idle if it uses fewer than `MAX_IDLE_TICKS` clock ticks of CPU time in this period.
const IDLE_PERIOD: Duration = Duration::from_secs(3);
const MAX_IDLE_TICKS: u64 = 10;

pub struct ServerProcess {
    child: Child,
    url: String,
    client: Client,
    pub seconds_to_ready: f64,
}

impl ServerProcess {
    /// A `learning_interval_seconds` of 0 disables periodic runs.
    pub async fn start(data_dir: &Path, database_url: &str, learning_interval_seconds: u32) -> Result<Self> {
        let (start, url_file) = (Instant::now(), data_dir.join("url"));
        let _ = fs::remove_file(&url_file);
        let mut command = Command::new(env!("CARGO_BIN_EXE_cutline"));
        command.args(["serve", "--listen", "127.0.0.1:0", "--api-key", API_KEY, "--database-url", database_url]);
        command.args(["--learn-every", &learning_interval_seconds.to_string(), "--data-dir"]).arg(data_dir);
        let client = build_http_client().build()?;
        let child = command.stdout(Stdio::null()).spawn()?;
        let mut server = Self { child, url: String::new(), client, seconds_to_ready: 0.0 };
        while server.url.is_empty() || server.build_request(Method::GET, "/readyz").send().await?.status() != 200 {
            ensure!(server.child.try_wait()?.is_none(), "the service exited before it was ready");
            sleep(Duration::from_millis(20)).await;
            server.url = fs::read_to_string(&url_file).unwrap_or_default();
        }
        server.seconds_to_ready = start.elapsed().as_secs_f64();
        Ok(server)
    }

    fn build_request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url)).bearer_auth(API_KEY)
    }

    pub async fn get_json(&self, path: &str) -> Result<Value> {
        send_request(self.build_request(Method::GET, path)).await
    }

    pub async fn post_json(&self, path: &str, body: Value) -> Result<Value> {
        send_request(self.build_request(Method::POST, path).json(&body)).await
    }

    pub async fn post_photo(&self, path: &str, photo: &[u8], fields: Vec<(&'static str, String)>) -> Result<Value> {
        let form = multipart::Form::new().part("image", multipart::Part::bytes(photo.to_vec()).file_name("photo.jpg"));
        let form = fields.into_iter().fold(form, |form, (name, text)| form.text(name, text));
        send_request(self.build_request(Method::POST, path).multipart(form)).await
    }

    fn read_proc_file(&self, name: &str) -> Result<String> {
        Ok(fs::read_to_string(format!("/proc/{}/{name}", self.child.id()))?)
    }

    /// The peak resident set size.
    pub fn read_peak_gigabytes(&self) -> Result<f64> {
        let status = self.read_proc_file("status")?;
        let kibibytes = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next());
        Ok(kibibytes.context("the process status has no VmHWM")?.parse::<f64>()? * 1024.0 / 1e9)
    }

    fn read_user_ticks(&self) -> Result<u64> {
        Ok(self.read_proc_file("stat")?.split(' ').nth(13).context("the process status has no utime")?.parse()?)
    }

    /// Waits until the background tasks have finished, and returns how many seconds they took.
    pub async fn wait_until_idle(&self) -> Result<f64> {
        let start = Instant::now();
        loop {
            let (ticks_before, busy_time) = (self.read_user_ticks()?, start.elapsed());
            sleep(IDLE_PERIOD).await;
            if self.read_user_ticks()? - ticks_before < MAX_IDLE_TICKS {
                return Ok(busy_time.as_secs_f64());
            }
        }
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

async fn send_request(request: RequestBuilder) -> Result<Value> {
    let response = request.send().await?;
    let (status, text) = (response.status(), response.text().await?);
    ensure!(status.is_success(), "{status}: {text}");
    Ok(serde_json::from_str(&text).unwrap_or_default())
}

pub struct Latency {
    pub median_ms: f64,
    pub p99_ms: f64,
}

/// Times `count` sequential calls of `request`.
pub async fn measure_latency(count: usize, mut request: impl AsyncFnMut() -> Result<Value>) -> Result<Latency> {
    let mut durations_ms = Vec::new();
    for _ in 0..count {
        let start = Instant::now();
        request().await?;
        durations_ms.push(start.elapsed().as_secs_f64() * 1e3);
    }
    durations_ms.sort_by(f64::total_cmp);
    Ok(Latency { median_ms: durations_ms[count / 2], p99_ms: durations_ms[count * 99 / 100] })
}
