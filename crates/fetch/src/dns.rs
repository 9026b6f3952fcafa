//! Names to addresses, IPv4 first, with a bounded cache and a bounded number of sockets.
//!
//! The cache is ours because hickory's keeps whole messages, which is too much for a broad crawl.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use futures_util::stream::{FuturesUnordered, StreamExt};
use hickory_resolver::TokioResolver;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::lookup::Lookup;
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{DnsError, NetError};
use hickory_resolver::proto::rr::{Name, RecordType};
use hickory_resolver::system_conf::read_system_conf;
use lru::LruCache;
use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::{Config, Failure, SetupError};

const CACHED_NAMES: NonZeroUsize = NonZeroUsize::new(100_000).unwrap();
const SHORTEST_TTL: Duration = Duration::from_secs(60);
const LONGEST_TTL: Duration = Duration::from_secs(6 * 3600);
const MOST_LOOKUPS: usize = 512;
/// hickory repeats an unanswered query from new sockets, and keeps the earlier ones open.
const SOCKETS_PER_QUERY: usize = 3;
const ADDRESSES_PER_FAMILY: usize = 8;
const QUERY_TIMEOUT: Duration = Duration::from_secs(5);
const HEAD_START: Duration = Duration::from_millis(250);
/// Some name servers never answer for AAAA, which must not hold up an IPv4 answer.
const AAAA_GRACE: Duration = Duration::from_millis(500);

struct Answer {
    ips: Vec<IpAddr>,
    expires: Instant,
}

pub(crate) struct Dns {
    /// One for each server, since hickory would end a look-up at the first server that refuses.
    resolvers: Vec<TokioResolver>,
    /// The one that answered last.
    preferred: AtomicUsize,
    cache: Mutex<LruCache<Box<str>, Answer>>,
    slots: Semaphore,
}

impl Dns {
    pub(crate) fn new(config: &Config) -> Result<Dns, SetupError> {
        let (servers, hosts_file) = if config.dns_servers.is_empty() {
            // A machine with no name server can still harvest through `--resolve` or /etc/hosts.
            let servers = read_system_conf().map(|(system, _)| system.name_servers).unwrap_or_default();
            (servers, ResolveHosts::Always)
        } else {
            (config.dns_servers.iter().map(name_server).collect(), ResolveHosts::Never)
        };
        let resolver = |server: Option<NameServerConfig>| {
            let servers = ResolverConfig::from_name_servers(server.into_iter().collect());
            let mut builder = TokioResolver::builder_with_config(servers, TokioRuntimeProvider::default());
            let options = builder.options_mut();
            options.use_hosts_file = hosts_file;
            options.cache_size = 0;
            options.timeout = QUERY_TIMEOUT.min(config.silence);
            options.attempts = 1;
            options.max_active_requests = MOST_LOOKUPS;
            // Old servers reject or drop a query that has it, and the rare long answer comes by TCP.
            options.edns0 = false;
            builder.build().map_err(|error| SetupError(format!("cannot set up DNS: {error}")))
        };
        let resolvers = (0..servers.len().max(1)).map(|number| resolver(servers.get(number).cloned()));
        let sockets_per_lookup = SOCKETS_PER_QUERY * resolvers.len();
        Ok(Dns {
            resolvers: resolvers.collect::<Result<_, _>>()?,
            preferred: AtomicUsize::new(0),
            cache: Mutex::new(LruCache::sparse(CACHED_NAMES)),
            slots: Semaphore::new((socket_budget() / sockets_per_lookup).clamp(1, MOST_LOOKUPS)),
        })
    }

    /// Failures are not cached, so that the caller's retry is a real one.
    pub(crate) async fn lookup(&self, name: &str) -> Result<Vec<IpAddr>, Failure> {
        if let Some(answer) = self.cache.lock().get(name).filter(|answer| answer.expires > Instant::now()) {
            return Ok(answer.ips.clone());
        }
        let _slot = self.slots.acquire().await;
        self.lookup_afresh(name).await
    }

    /// Passes both the cache and the queue of waiting look-ups.
    pub(crate) async fn lookup_afresh(&self, name: &str) -> Result<Vec<IpAddr>, Failure> {
        let answer = Box::pin(self.ask(name)).await?;
        let ips = answer.ips.clone();
        self.cache.lock().put(name.into(), answer);
        Ok(ips)
    }

    /// Asks the next server whenever one fails or is slow. The first that knows decides.
    async fn query(&self, name: &Name, kind: RecordType) -> Result<Lookup, NetError> {
        let (first, count) = (self.preferred.load(Ordering::Relaxed), self.resolvers.len());
        let ask = async |number: usize| (number, self.resolvers[number].lookup(name.clone(), kind).await);
        let (mut waiting, mut asked) =
            ((0..count).map(|step| (first + step) % count), FuturesUnordered::new());
        let mut failure = NetError::NoConnections;
        loop {
            asked.extend(waiting.next().map(&ask));
            match timeout(HEAD_START, asked.next()).await {
                Ok(Some((_, Err(error)))) if !is_final(&error, kind) => {
                    failure = if failure.is_no_records_found() { failure } else { error };
                }
                Ok(Some((number, answer))) => {
                    self.preferred.store(number, Ordering::Relaxed);
                    return answer;
                }
                Ok(None) => return Err(failure),
                Err(_) => {}
            }
        }
    }

    async fn ask(&self, name: &str) -> Result<Answer, Failure> {
        let labels = name.strip_suffix('.').unwrap_or(name).split('.').map(str::as_bytes);
        let name = Name::from_labels(labels).map_err(|_| Failure::NoSuchHost)?;
        // One after the other: dead names, which are many, then cost half the queries and sockets.
        let v4 = self.query(&name, RecordType::A).await;
        let v6 = self.query(&name, RecordType::AAAA);
        let v6 = match &v4 {
            Ok(_) => timeout(AAAA_GRACE, v6).await.unwrap_or(Err(NetError::Timeout)),
            Err(error) if error.is_no_records_found() && !error.is_nx_domain() => v6.await,
            Err(error) => Err(error.clone()),
        };
        let found = || v4.iter().chain(&v6);
        let ips: Vec<IpAddr> = found().flat_map(addresses).collect();
        match found().map(Lookup::valid_until).min() {
            Some(expires) if !ips.is_empty() => {
                let now = Instant::now();
                Ok(Answer { ips, expires: expires.clamp(now + SHORTEST_TTL, now + LONGEST_TTL) })
            }
            _ => Err([v4, v6]
                .into_iter()
                .find_map(|result| fault(result.err()?))
                .unwrap_or(Failure::NoSuchHost)),
        }
    }
}

/// A server that does not recurse says that there is no address, without the zone's SOA to back that.
fn is_final(error: &NetError, kind: RecordType) -> bool {
    error.is_nx_domain()
        || error.is_no_records_found() && (kind != RecordType::A || error.clone().into_soa().is_some())
}

/// An eighth of the open-file limit, so that a silent resolver cannot starve the fetches.
fn socket_budget() -> usize {
    getrlimit(Resource::Nofile)
        .current
        .and_then(|limit| usize::try_from(limit / 8).ok())
        .unwrap_or(usize::MAX)
}

fn name_server(address: &SocketAddr) -> NameServerConfig {
    let mut server = NameServerConfig::udp_and_tcp(address.ip());
    for connection in &mut server.connections {
        connection.port = address.port();
    }
    server
}

fn addresses(lookup: &Lookup) -> impl Iterator<Item = IpAddr> {
    lookup.answers().iter().filter_map(|record| record.data.ip_addr()).take(ADDRESSES_PER_FAMILY)
}

/// `None` when DNS worked and the name simply has no such record.
fn fault(error: NetError) -> Option<Failure> {
    match &error {
        NetError::Io(cause) if let Some(shortage) = Failure::shortage(cause) => Some(shortage),
        NetError::Dns(DnsError::NoRecordsFound(answer)) => {
            let is_referral = answer.ns.is_some() && answer.soa.is_none() && !error.is_nx_domain();
            is_referral.then(|| Failure::Dns("the name server only refers to others".into()))
        }
        _ => Some(Failure::Dns(error.to_string())),
    }
}
