//! Accepts connections from before the service is ready, times them out, and drains them at shutdown.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use axum::{Router, extract::Request, http::StatusCode, routing::get, serve::Listener};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::{conn::auto::Builder, graceful::GracefulShutdown},
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinHandle,
};
use tokio_util::sync::CancellationToken;
use tower::{ServiceExt, service_fn};

use super::{problem::Problem, router::add_common_layers};

/// An HTTP/1 server. Until [`Self::set_router`] is called, it serves only the liveness probe.
pub struct Server {
    router: Arc<OnceLock<Router>>,
    accept_task: JoinHandle<()>,
}

impl Server {
    /// Closes a connection whose client takes `stall_timeout` to send request headers or to read response bytes.
    pub fn start(mut listener: TcpListener, stall_timeout: Duration, shutdown: CancellationToken) -> Self {
        let router = Arc::new(OnceLock::new());
        let (ready_router, startup_router) = (router.clone(), create_startup_router());
        let dispatch =
            move |request: Request<_>| ready_router.get().unwrap_or(&startup_router).clone().oneshot(request);
        let service = TowerToHyperService::new(service_fn(dispatch));
        let mut builder = Builder::new(TokioExecutor::new()).http1_only();
        builder.http1().timer(TokioTimer::new()).header_read_timeout(stall_timeout);
        let accept_task = tokio::spawn(async move {
            let connections = GracefulShutdown::new();
            while let Some((stream, _)) = shutdown.run_until_cancelled(Listener::accept(&mut listener)).await {
                set_socket_options(&stream, stall_timeout);
                let connection = builder.serve_connection(TokioIo::new(stream), service.clone());
                tokio::spawn(connections.watch(connection.into_owned()));
            }
            drop(listener);
            connections.shutdown().await;
        });
        Self { router, accept_task }
    }

    pub fn set_router(&self, router: Router) {
        self.router.get_or_init(|| router);
    }

    /// Waits for the shutdown, and then for the requests in progress.
    pub async fn wait_until_drained(&mut self) {
        let _ = (&mut self.accept_task).await;
    }
}

fn create_startup_router() -> Router {
    let fallback = async || Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the service is starting; try again shortly");
    add_common_layers(Router::new().route("/healthz", get("ok")).fallback(fallback))
}

#[cfg_attr(not(target_os = "linux"), expect(unused_variables, reason = "only Linux has TCP_USER_TIMEOUT"))]
fn set_socket_options(stream: &TcpStream, stall_timeout: Duration) {
    // Small responses would otherwise wait for the client's delayed acknowledgement.
    let _ = stream.set_nodelay(true);
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(stream).set_tcp_user_timeout(Some(stall_timeout));
}
