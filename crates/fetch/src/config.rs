//! The client's settings, and the two that operators type: `--resolve` and `--proxy`.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use ipnet::IpNet;
use url::{Host, Url};

use crate::Version;

/// Settings that hold for every exchange of a [`Client`](crate::Client).
#[derive(Clone, Debug)]
pub struct Config {
    /// The `User-Agent` header.
    pub user_agent: String,
    /// Hosts that bypass DNS. The first match wins.
    pub resolve: Vec<Resolve>,
    /// Non-public ranges that the address guard permits.
    pub allow: Vec<IpNet>,
    /// When empty, the system's servers and `/etc/hosts` are used. Search domains never are.
    pub dns_servers: Vec<SocketAddr>,
    /// Carries every request. Proxy environment variables are not read.
    pub proxy: Option<Proxy>,
    /// `None` speaks HTTP/1.1, and HTTP/2 to a server that will not.
    pub version: Option<Version>,
    /// Refuse a faulty certificate instead of recording the fault.
    pub strict_tls: bool,
    /// A PEM file of certificates to trust beside Mozilla's roots.
    pub extra_roots: Option<PathBuf>,
    /// The limit on connecting, on a handshake and on the longest gap in a response.
    pub silence: Duration,
    /// How many connections may wait for reuse.
    pub idle_connections: usize,
    /// An existing folder for responses that are too large for memory.
    pub spool_dir: PathBuf,
}

/// A setting that cannot be used. The message names it and says why.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub(crate) String);

/// `PATTERN=IP`: sends matching hosts to one address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolve {
    pattern: Host,
    pub(crate) target: IpAddr,
}

impl Resolve {
    pub(crate) fn matches(&self, host: &Host<&str>) -> bool {
        match (&self.pattern, host) {
            (Host::Domain(pattern), Host::Domain(name)) => glob(pattern, name.trim_end_matches('.')),
            (pattern, host) => pattern == host,
        }
    }
}

fn glob(pattern: &str, name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let Some((prefix, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    name.strip_prefix(prefix)
        .and_then(|name| name.strip_suffix(suffix))
        .and_then(|name| middle.split('*').try_fold(name, |name, part| Some(name.split_once(part)?.1)))
        .is_some()
}

impl FromStr for Resolve {
    type Err = SetupError;

    fn from_str(text: &str) -> Result<Self, SetupError> {
        let wrong = |why| SetupError(format!("{text:?} {why}; write PATTERN=IP, such as *.test=127.0.0.1"));
        let (pattern, target) = text.split_once('=').ok_or_else(|| wrong("has no `=`"))?;
        let target = target.trim().trim_matches(['[', ']']);
        let target = target.parse().map_err(|_| wrong("has no IP address after `=`"))?;
        let pattern = pattern.trim().trim_end_matches('.');
        let pattern = match pattern.parse() {
            Ok(address) => Host::Ipv6(address),
            Err(_) => Host::parse(pattern).map_err(|_| wrong("has no host pattern before `=`"))?,
        };
        Ok(Resolve { pattern, target })
    }
}

impl fmt::Display for Resolve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.pattern, self.target)
    }
}

/// `http://host:port`: an HTTP proxy that needs no credentials.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proxy {
    host: Host,
    pub(crate) port: u16,
}

impl Proxy {
    pub(crate) fn host(&self) -> Host<&str> {
        match &self.host {
            Host::Domain(name) => Host::Domain(name),
            Host::Ipv4(address) => Host::Ipv4(*address),
            Host::Ipv6(address) => Host::Ipv6(*address),
        }
    }
}

impl FromStr for Proxy {
    type Err = SetupError;

    fn from_str(text: &str) -> Result<Self, SetupError> {
        if text.contains('@') {
            let advice =
                "messor sends no credentials, to a proxy either; let the proxy admit this machine's address";
            return Err(SetupError(advice.to_owned()));
        }
        let wrong = || SetupError(format!("{text:?} is not an HTTP proxy; write http://HOST:PORT"));
        let url = Url::parse(text).map_err(|_| wrong())?;
        if url.scheme() != "http" || url.path() != "/" || url.query().is_some() {
            return Err(wrong());
        }
        Ok(Proxy { host: url.host().ok_or_else(wrong)?.to_owned(), port: url.port().unwrap_or(80) })
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "http://{}:{}", self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_names_and_only_spelled_out_literals() {
        let cases = [
            ("*.test", "a.b.test", true),
            ("*.TEST", "a.test.", true),
            ("*.test", "test", false),
            ("*.test", "a.test.example", false),
            ("a*b*c.test", "a-b-c.test", true),
            ("a*b*c.test", "a-c.test", false),
            ("ab*ba", "aba", false),
            ("*.café.test", "www.café.test", true),
            ("*", "a.test", true),
            ("*", "10.0.0.1", false),
            ("10.*", "10.0.0.1", false),
            ("*", "[::1]", false),
            ("10.0.0.1", "10.0.0.1", true),
            ("::1", "[::1]", true),
        ];
        for (pattern, host, expected) in cases {
            let rule: Resolve = format!("{pattern}=127.0.0.1").parse().unwrap();
            let url = Url::parse(&format!("http://{host}/")).unwrap();
            assert_eq!(rule.matches(&url.host().unwrap()), expected, "{pattern} on {host}");
            assert_eq!(rule.to_string().parse::<Resolve>().unwrap(), rule);
        }
    }

    #[test]
    fn wrong_settings_say_what_is_expected() {
        for text in ["a.test", "a.test=b.test", "=127.0.0.1", "a.test:80=127.0.0.1"] {
            assert!(text.parse::<Resolve>().unwrap_err().0.contains("PATTERN=IP"), "{text}");
        }
        for text in ["proxy.test:3128", "socks5://proxy.test:1080", "http://proxy.test/x.pac"] {
            assert!(text.parse::<Proxy>().unwrap_err().0.contains("http://HOST:PORT"), "{text}");
        }
        let message = "http://me:secret@proxy.test:1".parse::<Proxy>().unwrap_err().0;
        assert!(message.contains("credentials") && !message.contains("secret"));
        assert_eq!("http://[::1]:3128/".parse::<Proxy>().unwrap().to_string(), "http://[::1]:3128");
    }
}
