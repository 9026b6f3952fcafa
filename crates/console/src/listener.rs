//! Accepts connections, within limits that keep idle or slow clients from using up the harvest's files.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderValue, header};
use axum::response::Response;
use axum::{Extension, Router};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use messor_reports::Error;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

const CONNECTIONS: usize = 128;
const HEAD_TIME: Duration = Duration::from_secs(10);
const CONNECTION_TIME: Duration = Duration::from_secs(600);
const LONGEST_HEAD: usize = 32 << 10;
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub(crate) fn bind(
    runtime: &Runtime,
    address: SocketAddr,
    option: &str,
) -> Result<(TcpListener, SocketAddr), Error> {
    let bound = runtime.block_on(TcpListener::bind(address));
    bound
        .and_then(|socket| socket.local_addr().map(|address| (socket, address)))
        .map_err(|error| Error::Failed(format!("{option}: cannot listen on {address}: {error}")))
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
pub(crate) async fn serve(socket: TcpListener, routes: Router) {
    let (routes, room) = (
        routes.layer(axum::middleware::map_response(with_safe_headers)),
        Arc::new(Semaphore::new(CONNECTIONS)),
    );
    while let Ok(place) = room.clone().acquire_owned().await {
        let Ok((stream, client)) = socket.accept().await else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let service = TowerToHyperService::new(routes.clone().layer(Extension(client.ip())));
        let mut http = hyper::server::conn::http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME).max_buf_size(LONGEST_HEAD);
        let connection = http.serve_connection(TokioIo::new(stream), service);
        tokio::spawn(
            async move { (tokio::time::timeout(CONNECTION_TIME, connection).await, place).0.is_ok() },
        );
    }
}
