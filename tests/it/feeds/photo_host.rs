//! A mock photo host on loopback, which records its connections and requests.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    body::Body,
    extract::{Query, Request},
    http::{HeaderMap, StatusCode},
    middleware::map_request,
    response::Redirect,
    routing::get,
    serve::ListenerExt,
};
use cutline::config::Config;
use cutline_test_support::photos::{concat_horizontally, encode_jpeg, load_ana, load_bo};
use futures_util::{StreamExt, stream};
use tokio::{net::TcpListener, task::JoinHandle};

use crate::support::block_on;

#[derive(Default)]
struct AccessLog {
    connection_count: usize,
    request_headers: Vec<HeaderMap>,
}

pub struct PhotoHost {
    address: String,
    log: Arc<Mutex<AccessLog>>,
    server: JoinHandle<std::io::Result<()>>,
}

impl PhotoHost {
    pub fn start() -> Self {
        let log = Arc::new(Mutex::new(AccessLog::default()));
        let (connection_log, request_log) = (log.clone(), log.clone());
        let router = create_router().layer(map_request(move |request: Request| {
            request_log.lock().unwrap().request_headers.push(request.headers().clone());
            async { request }
        }));
        block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let address = listener.local_addr().unwrap().to_string();
            let listener = listener.tap_io(move |_| connection_log.lock().unwrap().connection_count += 1);
            Self { address, log, server: tokio::spawn(axum::serve(listener, router).into_future()) }
        })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn get_url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.address)
    }

    /// Adds this host to `fetch_hosts`.
    pub fn allow_in(&self, config: &mut Config) {
        config.fetch_hosts.push(self.address.parse().unwrap());
    }

    pub fn count_connections(&self) -> usize {
        self.log.lock().unwrap().connection_count
    }

    pub fn count_requests(&self) -> usize {
        self.log.lock().unwrap().request_headers.len()
    }

    pub fn get_last_request_headers(&self) -> HeaderMap {
        self.log.lock().unwrap().request_headers.last().unwrap().clone()
    }
}

impl Drop for PhotoHost {
    fn drop(&mut self) {
        self.server.abort();
    }
}

fn create_router() -> Router {
    let create_chunk = || Ok::<_, Infallible>(vec![0_u8; 65_536]);
    Router::new()
        .route("/ana.jpg", get(async || encode_jpeg(&load_ana(2))))
        .route("/bo.jpg", get(async || encode_jpeg(&load_bo(2))))
        .route("/both.jpg", get(async || encode_jpeg(&concat_horizontally(&[load_bo(2), load_ana(2)]))))
        .route("/redirect", get(async |query: Query<HashMap<String, String>>| Redirect::temporary(&query["to"])))
        .route("/redirect-loop", get(async || Redirect::temporary("/redirect-loop")))
        .route("/large", get(async || vec![0_u8; 2 << 20]))
        .route("/endless", get(move || async move { Body::from_stream(stream::repeat_with(create_chunk)) }))
        .route(
            "/stalled",
            get(move || async move { Body::from_stream(stream::iter([create_chunk()]).chain(stream::pending())) }),
        )
        .route("/login", get(async || "<html>Sign in</html>"))
        .route("/down", get(async || StatusCode::BAD_GATEWAY))
}
