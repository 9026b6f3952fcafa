//! A server for tens of thousands of connections on one thread, which notes every request.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpSocket;
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use crate::Result;

/// The media type and body for a host and a target, or `None` for a 404.
pub(crate) type Content = dyn Fn(&str, &str) -> Option<(&'static str, Vec<u8>)> + Send + Sync;

pub(crate) struct Request {
    pub(crate) at: Instant,
    pub(crate) host: String,
    /// The path and query.
    pub(crate) target: String,
    pub(crate) found: bool,
    /// The bytes of the response.
    pub(crate) sent: usize,
}

#[derive(Clone, Default)]
pub(crate) struct Manner {
    pub(crate) tls: Option<TlsAcceptor>,
    pub(crate) latency: Duration,
    pub(crate) closes: bool,
    /// Whether it gives entity tags, and heeds them. No content ever changes.
    pub(crate) tags: bool,
}

struct Shared {
    content: Box<Content>,
    manner: Manner,
    log: Mutex<Vec<Request>>,
}

pub(crate) struct Server {
    pub(crate) port: u16,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

impl Server {
    pub(crate) fn start(manner: Manner, content: Box<Content>) -> Result<Self> {
        Self::start_on(0, manner, content)
    }

    /// Port 0 is any free one.
    pub(crate) fn start_on(port: u16, manner: Manner, content: Box<Content>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = runtime.block_on(async {
            let socket = TcpSocket::new_v4()?;
            socket.set_nodelay(true)?;
            socket.set_reuseaddr(true)?;
            socket.bind(([127, 0, 0, 1], port).into())?;
            socket.listen(4096)
        })?;
        let (port, shared) =
            (listener.local_addr()?.port(), Arc::new(Shared { content, manner, log: Mutex::default() }));
        let serving = shared.clone();
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let shared = serving.clone();
                tokio::spawn(async move {
                    match &shared.manner.tls {
                        Some(tls) => shared.serve(tls.accept(stream).await?).await,
                        None => shared.serve(stream).await,
                    }
                });
            }
        });
        Ok(Self { port, shared, _runtime: runtime })
    }

    pub(crate) fn take_log(&self) -> Vec<Request> {
        std::mem::take(&mut self.shared.log.lock().expect("no thread panics with the log"))
    }
}

impl Shared {
    async fn serve(&self, mut stream: impl AsyncRead + AsyncWrite + Unpin) -> std::io::Result<()> {
        let mut bytes = Vec::with_capacity(1024);
        while stream.read_buf(&mut bytes).await? > 0 {
            if !bytes.ends_with(b"\r\n\r\n") {
                continue;
            }
            let (at, head) = (Instant::now(), String::from_utf8_lossy(&bytes));
            let host = head
                .lines()
                .find_map(|line| line.strip_prefix("Host: ").or(line.strip_prefix("host: ")))
                .and_then(|host| host.split(':').next());
            let (host, target) =
                (host.unwrap_or_default().to_owned(), head.split(' ').nth(1).unwrap_or_default().to_owned());
            // A client that takes us for its proxy names the whole URL.
            let target = target
                .strip_prefix("http://")
                .and_then(|rest| Some(rest[rest.find('/')?..].to_owned()))
                .unwrap_or(target);
            let closes = self.manner.closes || head.contains("Connection: close");
            let content = (self.content)(&host, &target);
            let found = content.is_some();
            let (status, content) = match content {
                None => ("404 Not Found", None),
                _ if !self.manner.tags => ("200 OK", content),
                _ if head.contains("If-None-Match") => ("304 Not Modified", None),
                _ => ("200 OK\r\nETag: \"1\"", content),
            };
            let (media_type, mut body) = content.unwrap_or(("text/plain", Vec::new()));
            let (length, connection) = (body.len(), if closes { "close" } else { "keep-alive" });
            if head.starts_with("HEAD ") {
                body.clear();
            }
            let head = format!(
                "HTTP/1.1 {status}\r\nContent-Type: {media_type}\r\nContent-Length: {length}\r\nConnection: {connection}\r\n\r\n"
            );
            let request = Request { at, host, target, found, sent: head.len() + body.len() };
            self.log.lock().expect("no thread panics with the log").push(request);
            if !self.manner.latency.is_zero() {
                tokio::time::sleep(self.manner.latency).await;
            }
            stream.write_all(&[head.as_bytes(), &body].concat()).await?;
            stream.flush().await?;
            if closes {
                return stream.shutdown().await;
            }
            bytes.clear();
        }
        Ok(())
    }
}
