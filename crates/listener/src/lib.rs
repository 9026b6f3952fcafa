//! Accepts HTTP connections, within limits that keep idle or slow clients from using up a process's files.

use std::convert::Infallible;
use std::error::Error;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::Service;
use hyper::{Request, Response};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutStream;

/// What clients may take. `None` is no limit.
#[derive(Clone, Copy)]
pub struct Limits {
    /// At once. Further clients wait.
    pub connections: Option<usize>,
    /// For a request's head to arrive.
    pub head_time: Duration,
    /// For a connection, from its start.
    pub connection_time: Option<Duration>,
    /// For a client to take any of its answer.
    pub stall_time: Option<Duration>,
    /// Bytes for a request's head, and for what a client has not taken yet.
    pub buffer: usize,
}

/// Serves each connection with what `service_for` makes for its client.
pub async fn serve<S, B>(
    socket: TcpListener,
    limits: Limits,
    service_for: impl Fn(SocketAddr) -> S,
) -> Infallible
where
    S: Service<Request<Incoming>, Response = Response<B>> + Send + 'static,
    S::Future: Send,
    S::Error: Into<Box<dyn Error + Send + Sync>>,
    B: Body + Send + 'static,
    B::Data: Send,
    B::Error: Into<Box<dyn Error + Send + Sync>>,
{
    let room = Arc::new(Semaphore::new(limits.connections.unwrap_or(Semaphore::MAX_PERMITS)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(limits.head_time).max_buf_size(limits.buffer);
    loop {
        let place = room.clone().acquire_owned().await.expect("the semaphore is never closed");
        let Ok((stream, client)) = socket.accept().await else {
            // Most likely out of files, which passes as connections close.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let mut stream = TimeoutStream::new(stream);
        stream.set_write_timeout(limits.stall_time);
        let connection = http.serve_connection(TokioIo::new(Box::pin(stream)), service_for(client));
        tokio::spawn(async move {
            // A connection that fails concerns only its client.
            let _ = tokio::time::timeout(limits.connection_time.unwrap_or(Duration::MAX), connection).await;
            drop(place);
        });
    }
}
