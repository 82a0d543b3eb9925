//! A loopback HTTP server that sends scripted responses and records the requests.

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex},
    time::Duration,
};

use cutline_inference::{HubConfig, ModelFile, download_missing_files};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub range: Option<String>,
    pub authorization: Option<String>,
}

pub struct MockHub {
    pub config: HubConfig,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl MockHub {
    /// Sends the raw `responses` in order, repeating the last one, and closes the connection after each.
    pub async fn start(responses: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::default();
        let responses = responses.iter().map(|response| response.replacen("\r\n", "\r\nconnection: close\r\n", 1));
        tokio::spawn(serve_requests(listener, responses.collect(), Arc::clone(&requests)));
        Self { config: HubConfig { endpoint, token: None, initial_retry_delay: Duration::from_millis(1) }, requests }
    }

    pub fn get_requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// Downloads `files` from this server. An error is formatted with its causes.
    pub async fn download(&self, files: &[ModelFile], models_dir: &Path) -> Result<(), String> {
        #[expect(deprecated, reason = "the other provider needs cmake on some platforms")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let result =
            download_missing_files(&self.config, files, models_dir, reqwest::Client::builder().no_proxy()).await;
        result.map_err(|error| format!("{error:#}"))
    }
}

async fn serve_requests(listener: TcpListener, responses: Vec<String>, requests: Arc<Mutex<Vec<Request>>>) {
    for response in responses.iter().chain(responses.last().into_iter().cycle()) {
        let (mut stream, _) = listener.accept().await.unwrap();
        let mut lines = BufReader::new(&mut stream).lines();
        let path = lines.next_line().await.unwrap().unwrap().split(' ').nth(1).unwrap().to_owned();
        let mut headers = HashMap::new();
        while let Some((name, value)) = lines.next_line().await.unwrap().unwrap().split_once(": ") {
            headers.insert(name.to_lowercase(), value.to_owned());
        }
        let request = Request { path, range: headers.remove("range"), authorization: headers.remove("authorization") };
        requests.lock().unwrap().push(request);
        stream.write_all(response.as_bytes()).await.unwrap();
    }
}
