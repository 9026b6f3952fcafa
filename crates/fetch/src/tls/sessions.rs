//! What makes the next handshake with a host cheap: one session, and the verdict on its chain.
//!
//! rustls keeps the whole chain inside each session, so hosts are weighed as well as counted.

use std::time::{Duration, Instant};

use lru::LruCache;
use openssl::sha::Sha256;
use parking_lot::Mutex;
use rustls::NamedGroup;
use rustls::client::{ClientSessionStore, Tls12ClientSessionValue, Tls13ClientSessionValue};
use rustls::pki_types::{CertificateDer, ServerName};

const MOST_HOSTS: usize = 50_000;
const MOST_CHAIN_BYTES: usize = 64 << 20;
/// Certificates expire while a harvest runs.
const VERDICT_LIFETIME: Duration = Duration::from_secs(600);

struct Verdict {
    chain_digest: [u8; 32],
    fault: Option<&'static str>,
    reached: Instant,
}

#[derive(Default)]
struct Known {
    group: Option<NamedGroup>,
    tls12: Option<Box<Tls12ClientSessionValue>>,
    tls13: Option<Box<Tls13ClientSessionValue>>,
    verdict: Option<Verdict>,
    chain_bytes: usize,
}

struct Hosts {
    known: LruCache<ServerName<'static>, Known>,
    chain_bytes: usize,
}

pub(super) struct Sessions(Mutex<Hosts>);

impl Default for Sessions {
    fn default() -> Self {
        Sessions(Mutex::new(Hosts { known: LruCache::unbounded(), chain_bytes: 0 }))
    }
}

impl std::fmt::Debug for Sessions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sessions").finish_non_exhaustive()
    }
}

impl Sessions {
    /// The fault of `chain`. `judge` is asked unless it saw this chain from this host lately.
    pub(super) fn verdict(
        &self,
        name: &ServerName<'_>,
        chain: &[CertificateDer<'_>],
        judge: impl FnOnce() -> Option<&'static str>,
    ) -> Option<&'static str> {
        let mut digest = Sha256::new();
        for certificate in chain {
            digest.update(&certificate.len().to_be_bytes());
            digest.update(certificate);
        }
        let chain_digest = digest.finish();
        let holds = |verdict: &&Verdict| {
            verdict.chain_digest == chain_digest && verdict.reached.elapsed() < VERDICT_LIFETIME
        };
        if let Some(fault) = self.edit(name, |known| Some(known.verdict.as_ref().filter(holds)?.fault)) {
            return fault;
        }
        let fault = judge();
        self.edit(name, |known| {
            known.verdict = Some(Verdict { chain_digest, fault, reached: Instant::now() });
            known.chain_bytes = chain.iter().map(|certificate| certificate.len()).sum();
        });
        fault
    }

    fn edit<T>(&self, name: &ServerName<'_>, change: impl FnOnce(&mut Known) -> T) -> T {
        let hosts = &mut *self.0.lock();
        let known = hosts.known.get_or_insert_mut(name.to_owned(), Known::default);
        hosts.chain_bytes -= known.chain_bytes;
        let result = change(known);
        hosts.chain_bytes += known.chain_bytes;
        while (hosts.known.len() > MOST_HOSTS || hosts.chain_bytes > MOST_CHAIN_BYTES)
            && let Some((_, oldest)) = hosts.known.pop_lru()
        {
            hosts.chain_bytes -= oldest.chain_bytes;
        }
        result
    }
}

impl ClientSessionStore for Sessions {
    fn set_kx_hint(&self, name: ServerName<'static>, group: NamedGroup) {
        self.edit(&name, |known| known.group = Some(group));
    }

    fn kx_hint(&self, name: &ServerName<'_>) -> Option<NamedGroup> {
        self.edit(name, |known| known.group)
    }

    fn set_tls12_session(&self, name: ServerName<'static>, session: Tls12ClientSessionValue) {
        self.edit(&name, |known| known.tls12 = Some(Box::new(session)));
    }

    fn tls12_session(&self, name: &ServerName<'_>) -> Option<Tls12ClientSessionValue> {
        self.edit(name, |known| known.tls12.as_deref().cloned())
    }

    fn remove_tls12_session(&self, name: &ServerName<'static>) {
        self.edit(name, |known| known.tls12 = None);
    }

    fn insert_tls13_ticket(&self, name: ServerName<'static>, ticket: Tls13ClientSessionValue) {
        self.edit(&name, |known| known.tls13 = Some(Box::new(ticket)));
    }

    fn take_tls13_ticket(&self, name: &ServerName<'static>) -> Option<Tls13ClientSessionValue> {
        self.edit(name, |known| known.tls13.take().map(|ticket| *ticket))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_holds_for_one_host_and_one_chain() {
        let sessions = Sessions::default();
        let ask = |host: &'static str, der: &[u8], fresh| {
            sessions.verdict(&host.try_into().unwrap(), &[der.into()], || fresh)
        };
        assert_eq!(ask("a.test", b"one", None), None);
        assert_eq!(ask("a.test", b"one", Some("not asked")), None);
        assert_eq!(ask("b.test", b"one", Some("wrong-host")), Some("wrong-host"));
        assert_eq!(ask("a.test", b"two", Some("expired")), Some("expired"));
    }

    #[test]
    fn heavy_chains_push_old_hosts_out() {
        let sessions = Sessions::default();
        for host in 0..10 {
            let name = format!("h{host}.test").try_into().unwrap();
            sessions.edit(&name, |known| known.chain_bytes = MOST_CHAIN_BYTES / 4);
        }
        assert_eq!(sessions.0.lock().known.len(), 4);
    }
}
