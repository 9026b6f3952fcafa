//! An open connection to an origin, and how one is made: directly or through a proxy's tunnel.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::unconstrained;
use tokio::time::timeout;
use url::Host;

use crate::http::HeadFinder;
use crate::http2::Session;
use crate::{Failure, Version, tcp};

pub(crate) trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

/// How a connection was secured.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tls {
    /// The value for `WARC-Protocol`, such as `tls/1.2`.
    pub protocol: &'static str,
    /// The cipher suite's IANA name.
    pub cipher: String,
    /// What is wrong with the certificate: `expired`, `not-yet-valid`, `self-signed`,
    /// `unknown-issuer`, `weak-signature`, `wrong-host`, `unchecked-host` or `invalid`.
    pub fault: Option<String>,
}

/// What carries HTTP/1.1, or HTTP/2.
pub(crate) enum Carrier {
    Text(Box<dyn Stream>),
    Frames(Box<Session>),
}

impl Carrier {
    pub(crate) async fn over(stream: Box<dyn Stream>, version: Version) -> Result<Self, Failure> {
        Ok(match version {
            Version::One => Self::Text(stream),
            Version::Two => Self::Frames(Box::new(Session::begin(stream).await?)),
        })
    }
}

pub(crate) struct Connection {
    pub(crate) carrier: Carrier,
    /// Set once the server has asked for a second handshake, which this connection cannot do.
    pub(crate) renegotiates: Arc<AtomicBool>,
    pub(crate) ip: IpAddr,
    pub(crate) tls: Option<Tls>,
}

impl Connection {
    /// False once the server is known to have closed it or to have sent something unasked.
    pub(crate) fn is_quiet(&mut self) -> bool {
        match &mut self.carrier {
            Carrier::Text(stream) => unconstrained(stream.read(&mut [0])).now_or_never().is_none(),
            Carrier::Frames(session) => session.is_open(),
        }
    }
}

/// The way to an origin.
pub(crate) struct Route<'a> {
    pub(crate) host: Host<&'a str>,
    pub(crate) port: u16,
    /// The origin's addresses, or the proxy's if there is a `proxy_port`.
    pub(crate) ips: Vec<IpAddr>,
    pub(crate) proxy_port: Option<u16>,
    pub(crate) user_agent: &'a str,
    pub(crate) silence: Duration,
}

impl Route<'_> {
    /// Connects to the origin or to the proxy.
    pub(crate) async fn first_hop(&self) -> Result<(TcpStream, IpAddr), Failure> {
        match tcp::connect(&self.ips, self.proxy_port.unwrap_or(self.port), self.silence).await {
            Err(Failure::Connect(why)) if self.proxy_port.is_some() => {
                Err(Failure::Connect(format!("proxy: {why}")))
            }
            other => other,
        }
    }

    /// A stream whose other end is the origin itself.
    pub(crate) async fn end_to_end(&self) -> Result<(TcpStream, IpAddr), Failure> {
        let (mut stream, ip) = self.first_hop().await?;
        if self.proxy_port.is_some() {
            timeout(self.silence, self.open_tunnel(&mut stream))
                .await
                .unwrap_or_else(|_| Err("timed out".into()))
                .map_err(|why| Failure::Connect(format!("the proxy opened no tunnel: {why}")))?;
        }
        Ok((stream, ip))
    }

    async fn open_tunnel(&self, stream: &mut TcpStream) -> Result<(), Box<dyn std::error::Error>> {
        let Route { host, port, user_agent, .. } = self;
        let request = format!(
            "CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\nUser-Agent: {user_agent}\r\n\r\n"
        );
        stream.write_all(request.as_bytes()).await?;
        let mut answer = Vec::with_capacity(512);
        let mut finder = HeadFinder::default();
        while stream.read_buf(&mut answer).await? > 0 {
            match finder.advance(&answer)? {
                Some((head, _)) if (200..300).contains(&head.status) => return Ok(()),
                Some((head, _)) => return Err(format!("status {}", head.status).into()),
                None => {}
            }
        }
        Err("it closed the connection".into())
    }
}
