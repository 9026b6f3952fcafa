//! The client: ties names, the guard, the pool and TLS into one exchange.
//!
//! No connection is made to an address that the guard refuses, the operator's proxy aside.

use std::io::{self, Read};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use messor_model::Method;
use tokio::time::{Instant, timeout, timeout_at};
use url::{Host, Url};

use crate::connection::{Carrier, Connection, Route};
use crate::dns::Dns;
use crate::guard::Guard;
use crate::http::HeadFinder;
use crate::pool::Pool;
use crate::receive::{Conversation, Limits};
use crate::recording::Storage;
use crate::tls::Connector;
use crate::versions::Versions;
use crate::{Config, Failure, Head, Proxy, Recording, Request, SetupError, Tls, Truncation, Version};

const PROBE_LIMIT: Duration = Duration::from_secs(5);
/// Longer durations are cut to this, so that adding one to the clock cannot overflow.
const FOREVER: Duration = Duration::from_secs(365 * 24 * 3600);

/// Where a host may be contacted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Addresses {
    /// At least one, IPv4 first.
    pub ips: Vec<IpAddr>,
    /// The address comes from a `--resolve` rule.
    pub chosen_by_operator: bool,
}

/// A request and as much of its response as arrived.
#[derive(Debug)]
pub struct Exchange {
    /// The exact bytes sent, with the body of a POST and without [`Credentials`](crate::Credentials).
    pub request: Vec<u8>,
    /// The final response head, parsed.
    pub head: Head,
    /// The exact bytes received, from that head on.
    pub response: Recording,
    /// The address that was contacted: the proxy's, if there is one.
    pub ip: IpAddr,
    /// Why the body is incomplete.
    pub truncated: Option<Truncation>,
    /// Present for https.
    pub tls: Option<Tls>,
}

impl Exchange {
    /// Changes the head's bytes in place, and then the payload if one is given. That has no framing and no coding.
    pub fn censor(&mut self, change: impl FnOnce(&mut [u8]), payload: Option<&[u8]>) -> Result<(), Failure> {
        let disk = |error: io::Error| Failure::Disk(error.to_string());
        let mut head = Vec::new();
        self.response.reader().take(self.response.head_len()).read_to_end(&mut head).map_err(disk)?;
        change(&mut head);
        if let Some(payload) = payload {
            let is_framing = |line: &[u8]| {
                let name = line.split(|byte| *byte == b':').next().unwrap_or_default().trim_ascii();
                ["", "content-length", "content-encoding", "transfer-encoding"]
                    .iter()
                    .any(|it| it.as_bytes().eq_ignore_ascii_case(name))
            };
            head =
                Vec::from_iter(head.split_inclusive(|byte| *byte == b'\n').filter(|line| !is_framing(line)))
                    .concat();
            head.extend(format!("Content-Length: {}\r\n\r\n", payload.len()).as_bytes());
        }
        self.response.replace(&head, payload).map_err(disk)?;
        let parsed = HeadFinder::default().advance(&head)?;
        let (mut head, _) =
            parsed.ok_or_else(|| Failure::Protocol("a secret stands in the status line".into()))?;
        head.version = self.head.version;
        self.head = head;
        Ok(())
    }
}

/// Fetches URLs. One client serves any number of tasks.
pub struct Client {
    config: Config,
    guard: Guard,
    dns: Dns,
    tls: Connector,
    versions: Versions,
    pool: Pool,
    storage: Storage,
}

impl Client {
    /// Checks the settings and reads the files they name. Nothing is sent.
    pub fn new(mut config: Config) -> Result<Client, SetupError> {
        if config.user_agent.contains(char::is_control) {
            return Err(SetupError(format!(
                "the user agent {:?} has a control character",
                config.user_agent
            )));
        }
        if config.silence.is_zero() {
            return Err(SetupError("the limit on silence must be above zero".to_owned()));
        }
        config.silence = config.silence.min(FOREVER);
        Ok(Client {
            guard: Guard::new(&config),
            dns: Dns::new(&config)?,
            tls: Connector::new(&config)?,
            versions: Versions::new(config.version),
            pool: Pool::new(config.idle_connections),
            storage: Storage::new(&config.spool_dir),
            config,
        })
    }

    /// The answer for a host that needs no DNS: a `--resolve` match, an IP literal or `localhost`.
    pub fn resolve_now(&self, host: &Host<&str>) -> Option<Result<Addresses, Failure>> {
        match self.locate(host) {
            Location::Chosen(ip) => Some(Ok(Addresses { ips: vec![ip], chosen_by_operator: true })),
            Location::Known(ips) => Some(self.guarded(ips)),
            Location::Name(_) => None,
        }
    }

    /// The host's addresses that the guard permits. A name is looked up here also if there is a proxy, which
    /// might resolve it to anything.
    pub async fn resolve(&self, host: &Host<&str>) -> Result<Addresses, Failure> {
        if let Some(answer) = self.resolve_now(host) {
            return answer;
        }
        self.guarded(self.dns.lookup(&host.to_string()).await?)
    }

    /// Sends one request and records the response.
    pub async fn fetch(&self, request: Request) -> Result<Exchange, Failure> {
        self.fetch_if(request, || true).await
    }

    /// Like [`Self::fetch`], but asks `may_send` before connecting, and at the last moment before sending.
    pub async fn fetch_if(
        &self,
        mut request: Request,
        may_send: impl Fn() -> bool,
    ) -> Result<Exchange, Failure> {
        let check = || may_send().then_some(()).ok_or_else(|| Failure::Exhausted("no leave to send".into()));
        check()?;
        let deadline = Instant::now() + request.deadline.min(FOREVER);
        let limits = Limits {
            method: request.method(),
            max_size: request.max_size,
            silence: self.config.silence,
            deadline,
        };
        let ips = std::mem::take(&mut request.ips);
        let route =
            timeout_at(deadline, self.route(&request.url, ips)).await.map_err(|_| Failure::Timeout)??;
        let secure = request.url.scheme() == "https";
        let to_proxy = route.proxy_port.is_some() && !secure;
        let sent = request.to_bytes(&self.config.user_agent, to_proxy, true);

        // The caller repeats a request that met a stale connection, and a POST must not be repeated.
        let idle = if request.method() == Method::Post { None } else { self.pool.take(&request.url) };
        let pooled = idle.filter(|connection| route.ips.contains(&connection.ip));
        let reused = pooled.is_some();
        let mut connection = match pooled {
            Some(connection) => connection,
            // Boxed, because a handshake's state is large and many fetches need none.
            None => timeout_at(deadline, Box::pin(self.open(&route, &request.url)))
                .await
                .map_err(|_| Failure::Timeout)??,
        };
        check()?;
        if let Some(fault) = connection.tls.as_ref().and_then(|tls| tls.fault.as_ref())
            && request.credentials.as_ref().is_some_and(|all| all.need_sound_certificate)
        {
            return Err(Failure::Certificate(format!(
                "{fault}, so no secret is sent; --ca-file names a root to trust"
            )));
        }
        let mut conversation = Conversation { reused, limits, storage: &self.storage, demand: None };
        let response = conversation.hold(&mut connection.carrier, request.url.scheme(), &sent).await;
        let renegotiates = connection.renegotiates.load(Ordering::Relaxed);
        if renegotiates {
            self.tls.note_renegotiation(&route);
        }
        let gives_in = |version| !to_proxy && self.versions.give_in(&request.url, version);
        let is_whole = response.as_ref().is_ok_and(|response| response.truncated.is_none());
        if (renegotiates && !is_whole || conversation.demand.is_some_and(gives_in))
            && request.method() != Method::Post
        {
            return Err(Failure::Stale(response.ok().map(|response| response.head.status)));
        }
        let response = response?;
        if to_proxy && response.head.status == 407 {
            return Err(Failure::Connect("the proxy asks for credentials".to_owned()));
        }

        let (ip, tls) = (connection.ip, connection.tls.clone());
        if let Some(keep_alive) = request.keep_alive.filter(|_| response.reusable) {
            self.pool.put(&request.url, connection, Instant::now() + keep_alive.min(FOREVER));
        }
        let (head, truncated) = (response.head, response.truncated);
        let request = match request.credentials {
            Some(_) => request.to_bytes(&self.config.user_agent, to_proxy, false),
            None => sent,
        };
        Ok(Exchange { request, head, response: response.recording, ip, truncated, tls })
    }

    /// Looks the host up afresh and opens a TCP connection to it, or to the proxy if there is one.
    /// No request is sent, and the answer comes within five seconds.
    pub async fn reachable(&self, url: &Url) -> Result<(), Failure> {
        let probe = async {
            let host =
                self.config.proxy.as_ref().map(Proxy::host).or(url.host()).ok_or(Failure::NoSuchHost)?;
            let ips = match self.locate(&host) {
                Location::Chosen(ip) => vec![ip],
                Location::Known(ips) => ips,
                Location::Name(name) => self.dns.lookup_afresh(name).await?,
            };
            self.route(url, ips).await?.first_hop().await.map(drop)
        };
        timeout(PROBE_LIMIT, probe).await.unwrap_or(Err(Failure::Timeout))
    }

    fn locate<'a>(&self, host: &Host<&'a str>) -> Location<'a> {
        if let Some(rule) = self.config.resolve.iter().find(|rule| rule.matches(host)) {
            return Location::Chosen(rule.target);
        }
        match *host {
            Host::Ipv4(ip) => Location::Known(vec![ip.into()]),
            Host::Ipv6(ip) => Location::Known(vec![ip.into()]),
            Host::Domain(name) if is_localhost(name) => {
                Location::Known(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()])
            }
            Host::Domain(name) => Location::Name(name),
        }
    }

    fn guarded(&self, ips: Vec<IpAddr>) -> Result<Addresses, Failure> {
        Ok(Addresses { ips: self.guard.filter(ips)?, chosen_by_operator: false })
    }

    async fn proxy_ips(&self, proxy: &Proxy) -> Result<Vec<IpAddr>, Failure> {
        match self.locate(&proxy.host()) {
            Location::Chosen(ip) => Ok(vec![ip]),
            Location::Known(ips) => Ok(ips),
            Location::Name(name) => self.dns.lookup(name).await.map_err(|failure| match failure {
                Failure::Exhausted(_) => failure,
                _ => Failure::Dns(format!("proxy {name}: {failure}")),
            }),
        }
    }

    async fn route<'a>(&'a self, url: &'a Url, ips: Vec<IpAddr>) -> Result<Route<'a>, Failure> {
        let ("http" | "https", Some(host), Some(port)) =
            (url.scheme(), url.host(), url.port_or_known_default())
        else {
            return Err(Failure::Protocol(format!("the scheme is {}", url.scheme())));
        };
        let Config { proxy, user_agent, silence, .. } = &self.config;
        let ips = match proxy {
            Some(proxy) => {
                self.resolve(&host).await?;
                self.proxy_ips(proxy).await?
            }
            None => self.guard.filter(ips)?,
        };
        Ok(Route {
            host,
            port,
            ips,
            proxy_port: proxy.as_ref().map(|proxy| proxy.port),
            user_agent,
            silence: *silence,
        })
    }

    async fn open(&self, route: &Route<'_>, url: &Url) -> Result<Connection, Failure> {
        let version = self.versions.of(url);
        if url.scheme() == "https" {
            return self.tls.connect(route, version, || self.versions.give_in(url, Version::Two)).await;
        }
        let (stream, ip) = route.first_hop().await?;
        let carrier = Carrier::over(Box::new(stream), version).await?;
        Ok(Connection { carrier, renegotiates: Arc::default(), ip, tls: None })
    }
}

/// What is known of a host before asking DNS.
enum Location<'a> {
    Chosen(IpAddr),
    Known(Vec<IpAddr>),
    Name(&'a str),
}

/// RFC 6761 gives `localhost` and every name below it to loopback.
fn is_localhost(name: &str) -> bool {
    name.trim_end_matches('.').rsplit('.').next().is_some_and(|label| label.eq_ignore_ascii_case("localhost"))
}
