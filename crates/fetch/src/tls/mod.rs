//! TLS with any server that speaks it: rustls first, OpenSSL for what rustls declines.
//!
//! Neither library judges certificates during the handshake. The same judge does so after it, for
//! full and resumed sessions alike, and before any request is sent.

mod judge;
mod legacy;
mod modern;
mod renegotiation;
mod sessions;
mod signatures;

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;
use rustls::pki_types::ServerName;
use tokio::time::timeout;
use url::Host;

use crate::connection::{Carrier, Connection, Route, Stream, Tls};
use crate::{Config, Failure, SetupError, Version};
use judge::Judge;
use legacy::Legacy;
use modern::Modern;

const REMEMBERED_OLD_SERVERS: NonZeroUsize = NonZeroUsize::new(20_000).unwrap();

struct Secured {
    stream: Box<dyn Stream>,
    tls: Tls,
    version: Version,
}

/// Why a handshake failed.
struct Refusal {
    words: String,
    /// The server has none of the versions of HTTP that were offered.
    is_of_version: bool,
}

type Handshake = Result<Secured, Refusal>;

/// Ways to shake hands, in the order they are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Approach {
    Rustls,
    OpenSsl,
    /// For servers that hang up on an offer of any later version.
    OpenSslTls10,
}

pub(crate) struct Connector {
    modern: Modern,
    legacy: Legacy,
    judge: Judge,
    strict: bool,
    old_servers: Mutex<LruCache<(Host, u16), Approach>>,
}

impl Connector {
    pub(crate) fn new(config: &Config) -> Result<Connector, SetupError> {
        let provider = Arc::new(modern::provider());
        Ok(Connector {
            judge: Judge::new(config.extra_roots.as_deref(), provider.signature_verification_algorithms)?,
            modern: Modern::new(provider)
                .map_err(|error| SetupError(format!("cannot set up TLS: {error}")))?,
            legacy: Legacy::default(),
            strict: config.strict_tls,
            old_servers: Mutex::new(LruCache::sparse(REMEMBERED_OLD_SERVERS)),
        })
    }

    /// Only OpenSSL shakes hands twice.
    pub(crate) fn note_renegotiation(&self, route: &Route<'_>) {
        self.old_servers.lock().put((route.host.to_owned(), route.port), Approach::OpenSsl);
    }

    /// `may_offer_two` is asked if the server refuses HTTP/1.1.
    pub(crate) async fn connect(
        &self,
        route: &Route<'_>,
        mut offered: Version,
        may_offer_two: impl Fn() -> bool,
    ) -> Result<Connection, Failure> {
        let server = (route.host.to_owned(), route.port);
        let name = server_name(&route.host);
        // Taken out, so that a server that was upgraded since is approached afresh after one failure.
        let remembered = self.old_servers.lock().pop(&server);
        let mut approach =
            remembered.unwrap_or(if name.is_some() { Approach::Rustls } else { Approach::OpenSsl });
        let (mut first_error, renegotiates) = (None, Arc::default());
        loop {
            let (tcp, ip) = route.end_to_end().await?;
            let handshake = async {
                match (approach, &name) {
                    (Approach::Rustls, Some(name)) => {
                        self.modern.connect(tcp, name, offered, &renegotiates, &self.judge).await
                    }
                    _ => {
                        let only_tls10 = approach == Approach::OpenSslTls10;
                        self.legacy.connect(tcp, &route.host, only_tls10, &self.judge).await
                    }
                }
            };
            match timeout(route.silence, handshake).await.map_err(|_| Failure::Timeout)? {
                Ok(Secured { stream, tls, version }) => {
                    if approach != Approach::Rustls {
                        self.old_servers.lock().put(server, approach);
                    }
                    return match tls.fault {
                        Some(fault) if self.strict => Err(Failure::Certificate(fault)),
                        _ => Ok(Connection {
                            carrier: Carrier::over(stream, version).await?,
                            renegotiates,
                            ip,
                            tls: Some(tls),
                        }),
                    };
                }
                Err(refusal) if refusal.is_of_version && may_offer_two() => offered = Version::Two,
                Err(refusal) => {
                    let error = first_error.get_or_insert(refusal.words);
                    approach = match approach {
                        Approach::Rustls => Approach::OpenSsl,
                        Approach::OpenSsl => Approach::OpenSslTls10,
                        Approach::OpenSslTls10 => return Err(Failure::Tls(error.clone())),
                    };
                }
            }
        }
    }
}

/// `None` for names that URLs allow and rustls does not, such as those with a leading hyphen.
fn server_name(host: &Host<&str>) -> Option<ServerName<'static>> {
    match *host {
        Host::Domain(name) => ServerName::try_from(name.trim_end_matches('.').to_owned()).ok(),
        Host::Ipv4(ip) => Some(IpAddr::from(ip).into()),
        Host::Ipv6(ip) => Some(IpAddr::from(ip).into()),
    }
}
