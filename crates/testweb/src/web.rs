//! Any number of virtual hosts on one loopback port, with a log of what they were asked.

use std::collections::HashMap;
use std::io::{BufReader, Read, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use socket2::SockRef;

use crate::listener::{Listener, Stop};
use crate::script::Then;
use crate::tls::Acceptor;
use crate::{Certificate, Protocol, Reply, Request, Respond, by_host};

type Routes = HashMap<String, Arc<dyn Respond>>;

#[derive(Default)]
struct Sites {
    hosts: RwLock<HashMap<String, Routes>>,
    log: Mutex<Vec<Request>>,
    connections: AtomicUsize,
    tls: Option<Acceptor>,
}

/// A web server. A path with no route is a 404.
pub struct Web {
    address: SocketAddr,
    sites: Arc<Sites>,
    listener: Mutex<Option<Listener>>,
}

impl Web {
    /// Serves HTTP on a free port of 127.0.0.1.
    pub fn start() -> Web {
        Web::start_on(Ipv4Addr::LOCALHOST.into())
    }

    /// Serves HTTP on a free port of another loopback address, such as `::1`.
    pub fn start_on(ip: IpAddr) -> Web {
        Web::launch(ip, Sites::default())
    }

    /// Serves HTTPS on a free port of 127.0.0.1, with a certificate made for each host that is asked for.
    pub fn start_tls(certificate: Certificate, protocol: Protocol) -> Web {
        let tls = Acceptor::new(certificate, protocol).expect("OpenSSL serves this protocol");
        Web::launch(Ipv4Addr::LOCALHOST.into(), Sites { tls: Some(tls), ..Sites::default() })
    }

    fn launch(ip: IpAddr, sites: Sites) -> Web {
        let sites = Arc::new(sites);
        let listener = listen(SocketAddr::new(ip, 0), &sites);
        Web { address: listener.address, sites, listener: Mutex::new(Some(listener)) }
    }

    /// Sets or replaces a route. `host` may be `*` or `*.suffix`, and `path` may be `*`.
    /// A path is matched with its query first, then without.
    pub fn route(&self, host: &str, path: &str, reply: impl Respond) -> &Web {
        self.sites.hosts.write().entry(host.to_owned()).or_default().insert(path.to_owned(), Arc::new(reply));
        self
    }

    /// Like [`route`](Self::route) for a closure, whose argument then needs no type.
    pub fn route_with<R: Into<Reply>>(
        &self,
        host: &str,
        path: &str,
        reply: impl Fn(&Request) -> R + Send + Sync + 'static,
    ) -> &Web {
        self.route(host, path, reply)
    }

    /// A route that gives these replies in turn, and then repeats the last.
    pub fn route_in_turn(&self, host: &str, path: &str, replies: impl IntoIterator<Item = Reply>) -> &Web {
        let replies: Vec<Reply> = replies.into_iter().collect();
        let last = replies.len().checked_sub(1).expect("at least one reply");
        let turn = AtomicUsize::new(0);
        self.route_with(host, path, move |_| replies[turn.fetch_add(1, Relaxed).min(last)].clone())
    }

    /// The URL of `path` on `host`, with this server's scheme and port.
    pub fn url(&self, host: &str, path: &str) -> String {
        let scheme = if self.sites.tls.is_some() { "https" } else { "http" };
        format!("{scheme}://{host}:{}{path}", self.port())
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The port that all its hosts share.
    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// Every request so far, in order of arrival.
    pub fn log(&self) -> Vec<Request> {
        self.sites.log.lock().clone()
    }

    /// Every request so far, leaving the log empty.
    pub fn take_log(&self) -> Vec<Request> {
        std::mem::take(&mut self.sites.log.lock())
    }

    /// The paths asked of `host`, in order of arrival.
    pub fn paths(&self, host: &str) -> Vec<String> {
        let log = self.sites.log.lock();
        log.iter().filter(|request| request.host == host).map(|request| request.path.clone()).collect()
    }

    /// How many connections it has accepted, failed handshakes included.
    pub fn connections(&self) -> usize {
        self.sites.connections.load(Relaxed)
    }

    /// How many connections are open now.
    pub fn open_connections(&self) -> usize {
        self.listener.lock().as_ref().map_or(0, Listener::open_connections)
    }

    /// Closes the port and every connection. Routes and log stay.
    pub fn stop(&self) {
        *self.listener.lock() = None;
    }

    /// Listens on the same port again, after stopping if need be.
    pub fn restart(&self) {
        self.stop();
        *self.listener.lock() = Some(listen(self.address, &self.sites));
    }
}

fn listen(address: SocketAddr, sites: &Arc<Sites>) -> Listener {
    let sites = Arc::clone(sites);
    Listener::start(address, move |socket, stop| sites.serve(socket, stop))
}

impl Sites {
    fn serve(&self, socket: &TcpStream, stop: &Stop) {
        let connection = self.connections.fetch_add(1, Relaxed);
        let then = match &self.tls {
            None => self.converse(socket, connection, false, stop),
            Some(tls) => {
                let Some(mut stream) = tls.accept(socket) else { return };
                let resumed = stream.ssl().session_reused();
                let then = self.converse(&mut stream, connection, resumed, stop);
                if then == Then::Close {
                    let _ = stream.shutdown();
                }
                then
            }
        };
        if then == Then::Reset {
            let _ = SockRef::from(socket).set_linger(Some(Duration::ZERO));
        }
    }

    fn converse(&self, stream: impl Read + Write, connection: usize, resumed: bool, stop: &Stop) -> Then {
        let mut stream = BufReader::new(stream);
        while let Some(mut request) = Request::read(&mut stream, connection, resumed) {
            let length = request.header("content-length").and_then(|length| length.parse().ok());
            if stream.by_ref().take(length.unwrap_or(0)).read_to_end(&mut request.body).is_err() {
                break;
            }
            self.log.lock().push(request.clone());
            let reply =
                self.find(&request).map_or_else(|| Reply::status(404), |route| route.respond(&request));
            match reply.into_script(&request).play(stream.get_mut(), stop).unwrap_or(Then::Cut) {
                Then::Listen => {}
                then => return then,
            }
        }
        Then::Close
    }

    fn find(&self, request: &Request) -> Option<Arc<dyn Respond>> {
        let path = request.path.as_str();
        let hosts = self.hosts.read();
        [path, path.split_once('?').map_or(path, |(bare, _)| bare), "*"]
            .into_iter()
            .find_map(|path| by_host(&hosts, &request.host).find_map(|routes| routes.get(path).cloned()))
    }
}
