//! Accepts connections, within limits that keep idle or slow clients from using up the harvest's files.

use std::net::SocketAddr;
use std::time::Duration;

use axum::http::{HeaderValue, header};
use axum::response::Response;
use axum::{Extension, Router};
use hyper_util::service::TowerToHyperService;
use messor_listener::Limits;
use messor_reports::Error;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

const LIMITS: Limits = Limits {
    connections: Some(128),
    head_time: Duration::from_secs(10),
    connection_time: Some(Duration::from_secs(600)),
    stall_time: None,
    buffer: 32 << 10,
};
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// They stop when this is dropped.
pub(crate) struct Servers(Option<Runtime>);

impl Servers {
    pub(crate) fn new() -> Result<Self, Error> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime =
            builder.worker_threads(1).max_blocking_threads(8).thread_name("console").enable_all().build();
        Ok(Self(Some(runtime.map_err(|error| Error::Failed(format!("cannot start the console: {error}")))?)))
    }

    fn runtime(&self) -> &Runtime {
        self.0.as_ref().expect("it is taken only when this is dropped")
    }

    pub(crate) fn bind(&self, address: SocketAddr, option: &str) -> Result<(TcpListener, SocketAddr), Error> {
        let bound = self.runtime().block_on(TcpListener::bind(address));
        bound
            .and_then(|socket| socket.local_addr().map(|address| (socket, address)))
            .map_err(|error| Error::Failed(format!("{option}: cannot listen on {address}: {error}")))
    }

    pub(crate) fn serve(&self, socket: TcpListener, routes: Router) {
        self.runtime().spawn(serve(socket, routes));
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

async fn with_safe_headers(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Handlers find the client's address as an `Extension`.
async fn serve(socket: TcpListener, routes: Router) {
    let routes = routes.layer(axum::middleware::map_response(with_safe_headers));
    let service_for =
        |client: SocketAddr| TowerToHyperService::new(routes.clone().layer(Extension(client.ip())));
    messor_listener::serve(socket, LIMITS, service_for).await;
}
