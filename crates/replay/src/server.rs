//! The HTTP server. Sockets are asynchronous; whatever reads the archive runs on threads that may block.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use bytes::Bytes;
use futures_util::future::select_all;
use futures_util::stream::try_unfold;
use http::{HeaderMap, Request, Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::service::service_fn;
use messor_collection::{Archive, IoContext, View, Warn};
use messor_listener::Limits;
use tokio::task::spawn_blocking;

use crate::site::{Body, Door, Pieces, Reach, Reply, Site};
use crate::{Error, SiteOptions};

const MAX_POST: usize = 4 << 20;
/// Requests that read the archive at once.
const READERS: usize = 16;
const REFRESH: Duration = Duration::from_millis(500);
const LIMITS: Limits = Limits {
    connections: None,
    head_time: Duration::from_secs(30),
    connection_time: None,
    // A paused player asks again for the rest.
    stall_time: Some(Duration::from_secs(120)),
    buffer: 128 << 10,
};

struct Shared {
    site: Site,
    view: Arc<View>,
    warn: Warn,
    proxies: Vec<IpAddr>,
}

/// Where a server is reached.
pub struct Listen {
    /// Its address and port.
    pub address: SocketAddr,
    /// Its public names.
    pub hosts: Vec<String>,
    /// The port of archived pages. Without one, each name needs a twin with `messor-pages.` in front, and
    /// the system chooses a port for readers who come by an IP address.
    pub pages_port: Option<u16>,
    /// Whether every name below those twins leads here too, so that each archived site can have its own.
    pub has_wildcard: bool,
    /// Their `X-Forwarded-For` says where a reader is.
    pub proxies: Vec<IpAddr>,
}

/// Serves a collection.
pub struct Server {
    listeners: Vec<(Door, TcpListener)>,
    address: SocketAddr,
    reach: Reach,
    proxies: Vec<IpAddr>,
}

impl Server {
    /// Takes the ports, so that a mistake shows before the collection is read.
    pub fn bind(Listen { address, hosts, pages_port, has_wildcard, proxies }: Listen) -> Result<Self, Error> {
        let bind = |address, option| {
            TcpListener::bind(address).cannot("listen on", format_args!("{address} ({option} names another)"))
        };
        let mut listeners = vec![(Door::Main, bind(address, "--listen")?)];
        let (address, ip) = (listeners[0].1.local_addr()?, address.ip());
        let has_address =
            ip != Ipv4Addr::LOCALHOST || hosts.iter().any(|host| host.parse::<IpAddr>().is_ok());
        if let Some(port) = pages_port.or(has_address.then_some(0)) {
            listeners.push((Door::Pages, bind(SocketAddr::new(ip, port), "--pages-port")?));
        }
        let reach = Reach {
            wildcards: hosts.iter().filter(|_| has_wildcard).cloned().chain(["localhost".into()]).collect(),
            names: hosts,
            only_address: ip.is_loopback().then_some(ip),
            port: address.port(),
            has_twins: pages_port.is_none(),
            pages_port: listeners
                .get(1)
                .map(|(_, pages)| pages.local_addr())
                .transpose()?
                .map(|it| it.port()),
        };
        Ok(Self { listeners, address, reach, proxies })
    }

    /// With the port that the system chose, if it was given as 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The second port, if there is one.
    pub fn pages_port(&self) -> Option<u16> {
        self.reach.pages_port
    }

    /// Serves until the process ends, taking in new captures and rules as they are written.
    pub fn run(self, archive: Archive, options: SiteOptions) -> Result<Infallible, Error> {
        let shared = Arc::new(Shared {
            site: Site::new(options, self.reach),
            view: archive.view().clone(),
            warn: archive.warn,
            proxies: self.proxies,
        });
        shared.try_rules()?;
        // Apart, so that a new rule does not wait while a WARC is indexed.
        let (for_archive, for_rules) = (shared.clone(), shared.clone());
        thread::Builder::new().spawn(move || watch_archive(archive, &for_archive))?;
        thread::Builder::new().spawn(move || watch_rules(&for_rules))?;
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .max_blocking_threads(READERS)
            .thread_stack_size(messor_extract::STACK_SIZE)
            .enable_all()
            .build()?;
        let doors =
            self.listeners.into_iter().map(|(door, port)| runtime.spawn(accept(port, door, shared.clone())));
        Ok(runtime.block_on(select_all(doors)).0.map_err(io::Error::from)??)
    }
}

fn watch_archive(mut archive: Archive, shared: &Shared) {
    let (mut pause, mut last_problem) = (REFRESH, None);
    loop {
        thread::sleep(pause);
        let started = Instant::now();
        shared.warn_once(archive.refresh().err().map(|error| error.to_string()), &mut last_problem);
        // Listing a huge folder must not take much of the machine.
        pause = REFRESH.max(started.elapsed() * 9);
    }
}

fn watch_rules(shared: &Shared) {
    let (access, mut last_problem) = (&shared.view.access, None);
    loop {
        thread::sleep(REFRESH);
        let problem = match access.refresh(REFRESH) {
            Ok(false) => None,
            Ok(true) => shared.try_rules().err().map(|error| error.to_string()),
            Err(error) if access.rules().is_some() => {
                Some(format!("{error}; the earlier rules stay in force"))
            }
            Err(error) => Some(format!("{error}; nothing is served until that is mended")),
        };
        shared.warn_once(problem, &mut last_problem);
    }
}

async fn accept(listener: TcpListener, door: Door, shared: Arc<Shared>) -> io::Result<Infallible> {
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let service_for = |client: SocketAddr| {
        let shared = shared.clone();
        service_fn(move |request| respond(shared.clone(), door, client.ip(), request))
    };
    Ok(messor_listener::serve(listener, LIMITS, service_for).await)
}

async fn respond(
    shared: Arc<Shared>,
    door: Door,
    client: IpAddr,
    request: Request<Incoming>,
) -> io::Result<Response<UnsyncBoxBody<Bytes, io::Error>>> {
    let (head, body) = request.into_parts();
    let reply = match Limited::new(body, MAX_POST).collect().await {
        Ok(body) => {
            spawn_blocking(move || shared.answer(door, client, &Request::from_parts(head, body.to_bytes())))
                .await?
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
    /// Readies the index for new rules, and tells of those that do nothing.
    fn try_rules(&self) -> io::Result<()> {
        let index = self.view.catalog()?.index;
        index.idle_blocks()?.iter().for_each(|problem| (self.warn)(problem));
        index.prepare()
    }

    fn warn_once(&self, problem: Option<String>, last: &mut Option<String>) {
        problem.iter().filter(|_| problem != *last).for_each(|problem| (self.warn)(problem));
        *last = problem;
    }

    /// `None` behind a proxy that is not trusted, which may itself stand in a reading room.
    fn reader(&self, client: IpAddr, headers: &HeaderMap) -> Option<IpAddr> {
        if !self.proxies.contains(&client.to_canonical()) {
            let signs = ["x-forwarded-for", "x-forwarded-proto", "x-real-ip", "forwarded", "via"];
            return Some(client).filter(|_| !signs.iter().any(|name| headers.contains_key(*name)));
        }
        // Only the addresses that trusted proxies have added are true.
        let lines = headers.get_all("x-forwarded-for").iter().map(|line| line.to_str().unwrap_or_default());
        let mut hops = lines.flat_map(|line| line.split(',')).rev().map(|hop| hop.trim().parse().ok());
        hops.find(|hop| hop.is_none_or(|hop| !self.proxies.contains(&hop)))?
    }

    fn answer(&self, door: Door, client: IpAddr, request: &Request<Bytes>) -> Reply {
        let Ok(catalog) = self.view.catalog_for(self.reader(client, request.headers())) else {
            let notice = "The archive is closed until its access rules can be read";
            return Reply::text(StatusCode::SERVICE_UNAVAILABLE, notice);
        };
        self.site.answer(&catalog, door, request).unwrap_or_else(|error| {
            (self.warn)(&error.to_string());
            Reply::text(StatusCode::INTERNAL_SERVER_ERROR, format_args!("The archive is damaged: {error}"))
        })
    }
}
