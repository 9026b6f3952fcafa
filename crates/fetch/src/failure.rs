//! Why an exchange brought no response head.

use std::io;
use std::net::IpAddr;

/// Why there is nothing to record. Details are one line of text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// DNS says that the name has no address.
    #[error("no such host")]
    NoSuchHost,
    /// DNS gave no answer: a timeout, SERVFAIL or an unreachable resolver.
    #[error("DNS failed: {0}")]
    Dns(String),
    /// The address guard refused every address; this is the first.
    #[error("{0} is not a public address")]
    Address(IpAddr),
    /// The network or the host cannot be reached from here.
    #[error("no route: {0}")]
    NoRoute(String),
    /// The connection was refused or timed out, or the proxy refused it.
    #[error("cannot connect: {0}")]
    Connect(String),
    /// No TLS handshake succeeded.
    #[error("TLS failed: {0}")]
    Tls(String),
    /// The certificate has this fault and the client is strict.
    #[error("bad certificate: {0}")]
    Certificate(String),
    /// The connection was closed or reset before a whole head.
    #[error("connection lost: {0}")]
    Lost(String),
    /// The request went out on a kept connection that proved dead or out of step, or that the server ended
    /// with this status; or the server wants other TLS or HTTP. A new connection may do better.
    #[error("the kept connection was no longer usable")]
    Stale(Option<u16>),
    /// Silence or the deadline came before a whole head.
    #[error("timed out")]
    Timeout,
    /// The answer is not HTTP, or its head is over the limit.
    #[error("not usable as HTTP: {0}")]
    Protocol(String),
    /// This machine ran out of files, ports or buffers. The site is not at fault.
    #[error("out of local resources: {0}")]
    Exhausted(String),
    /// A response could not be written to the spool folder.
    #[error("cannot spool the response: {0}")]
    Disk(String),
}

impl Failure {
    /// `Exhausted` if the error is a shortage on this machine.
    pub(crate) fn shortage(error: &io::Error) -> Option<Failure> {
        use libc::{EADDRINUSE, EADDRNOTAVAIL, EMFILE, ENFILE, ENOBUFS, ENOMEM};
        matches!(error.raw_os_error()?, EMFILE | ENFILE | EADDRNOTAVAIL | EADDRINUSE | ENOBUFS | ENOMEM)
            .then(|| Failure::Exhausted(error.to_string()))
    }
}
