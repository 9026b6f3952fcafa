//! The HTTP server. Sockets are asynchronous; whatever reads the archive runs on threads that may block.

use std::convert::Infallible;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io, thread};

use bytes::Bytes;
use futures_util::stream::try_unfold;
use http::{Request, Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::RwLock;
use tokio::task::spawn_blocking;

use crate::access::Rules;
use crate::archive::Catalog;
use crate::error::Context;
use crate::site::{Body, Pieces, Reply, Site};
use crate::{Archive, Error, SiteOptions, Warn};

const MAX_POST: usize = 4 << 20;
/// Requests that read the archive at once; each may hold a body of 64 MiB and its rewritten copy.
const READERS: usize = 16;
const REFRESH: Duration = Duration::from_millis(500);

struct Shared {
    site: Site,
    catalog: RwLock<Catalog>,
    warn: Warn,
}

/// Serves a collection.
pub struct Server {
    listener: TcpListener,
    options: SiteOptions,
    rules: WatchedRules,
    warn: Warn,
}

#[derive(Default)]
struct WatchedRules {
    rules: Arc<Rules>,
    read: Option<(SystemTime, u64)>,
}

impl WatchedRules {
    /// After an error, the last sound rules stay in force. A file changed within `settling` may be half saved.
    fn refresh(&mut self, path: &Path, settling: Duration) -> Result<(), Error> {
        let version = fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))).ok();
        let is_settled =
            version.is_none_or(|(changed, _)| !changed.elapsed().is_ok_and(|age| age < settling));
        if is_settled && std::mem::replace(&mut self.read, version) != version {
            self.rules = Arc::new(Rules::read(path)?);
        }
        Ok(())
    }

    fn apply(&self, archive: &Archive) -> Catalog {
        let catalog = archive.catalog();
        Catalog { index: catalog.index.under(self.rules.clone()), warcs: catalog.warcs.clone() }
    }
}

impl Server {
    /// Reads the access rules and takes the address, so that a mistake in either shows at once.
    pub fn bind(address: SocketAddr, options: SiteOptions, warn: Warn) -> Result<Self, Error> {
        let mut rules = WatchedRules::default();
        options.access.iter().try_for_each(|path| rules.refresh(path, Duration::ZERO))?;
        let listener = TcpListener::bind(address)
            .cannot("listen on", format_args!("{address} (--listen names another)"))?;
        Ok(Self { listener, options, rules, warn })
    }

    /// With the port that the system chose, if it was given as 0.
    pub fn address(&self) -> Result<SocketAddr, Error> {
        Ok(self.listener.local_addr()?)
    }

    /// Serves until the process ends, taking in new captures and rules as they are written.
    pub fn run(self, archive: Archive) -> Result<Infallible, Error> {
        let site = Site { is_private: self.address()?.ip().is_loopback(), options: self.options };
        let shared =
            Arc::new(Shared { site, catalog: RwLock::new(self.rules.apply(&archive)), warn: self.warn });
        let watched = shared.clone();
        thread::Builder::new().spawn(move || watch(archive, self.rules, &watched))?;
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .max_blocking_threads(READERS)
            .thread_stack_size(messor_extract::STACK_SIZE)
            .enable_all()
            .build()?;
        self.listener.set_nonblocking(true)?;
        Ok(runtime.block_on(async { runtime.spawn(accept(self.listener, shared)).await? })?)
    }
}

fn watch(mut archive: Archive, mut rules: WatchedRules, shared: &Shared) {
    let (mut due, mut last_problem) = (Instant::now(), None);
    loop {
        thread::sleep(REFRESH);
        if let Some(Err(error)) = shared.site.options.access.as_ref().map(|path| rules.refresh(path, REFRESH))
        {
            (shared.warn)(&format!("{error}; the earlier rules stay in force"));
        }
        let started = Instant::now();
        if started >= due {
            let problem = archive.refresh().err().map(|error| error.to_string());
            problem.iter().filter(|_| problem != last_problem).for_each(|problem| (shared.warn)(problem));
            // Listing a huge folder must not take much of the machine.
            (due, last_problem) = (started + started.elapsed() * 10, problem);
        }
        *shared.catalog.write() = rules.apply(&archive);
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) -> io::Result<Infallible> {
    let listener = tokio::net::TcpListener::from_std(listener)?;
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely out of files, which passes as connections close.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let (shared, _) = (shared.clone(), stream.set_nodelay(true));
        let service = service_fn(move |request| respond(shared.clone(), request));
        tokio::spawn(
            http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service),
        );
    }
}

async fn respond(
    shared: Arc<Shared>,
    request: Request<Incoming>,
) -> io::Result<Response<UnsyncBoxBody<Bytes, io::Error>>> {
    let (head, body) = request.into_parts();
    let reply = match Limited::new(body, MAX_POST).collect().await {
        Ok(body) => {
            spawn_blocking(move || shared.answer(&Request::from_parts(head, body.to_bytes()))).await?
        }
        Err(_) => Reply::text(StatusCode::PAYLOAD_TOO_LARGE, "A request may send 4 MiB at most"),
    };
    Ok(reply.0.map(|body| match body {
        Body::Whole(bytes) => Full::new(bytes).map_err(|never| match never {}).boxed_unsync(),
        Body::Pieces(pieces) => StreamBody::new(try_unfold(pieces, next_piece)).boxed_unsync(),
    }))
}

/// A slow client holds no thread between pieces.
async fn next_piece(mut pieces: Pieces) -> io::Result<Option<(Frame<Bytes>, Pieces)>> {
    spawn_blocking(move || Ok(pieces.next().transpose()?.map(|piece| (Frame::data(piece), pieces)))).await?
}

impl Shared {
    fn answer(&self, request: &Request<Bytes>) -> Reply {
        let catalog = self.catalog.read().clone();
        self.site.answer(&catalog, request).unwrap_or_else(|error| {
            (self.warn)(&error.to_string());
            Reply::text(StatusCode::INTERNAL_SERVER_ERROR, format_args!("The archive is damaged: {error}"))
        })
    }
}
