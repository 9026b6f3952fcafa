//! Heritrix's scope prefixes, as SURTs such as `http://(org,example,www,)/a/` or as plain URLs.
//!
//! A SURT whose bracket is open covers subdomains. Subdomains together with a path, which Heritrix
//! cannot say, are written with a last label `*`.

use url::{Host, Position, Url};

use crate::address::{self, after_scheme};
use crate::problem::Problem;

/// A part of the web, on any scheme and port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prefix {
    /// In lower-case ASCII and the normal order of labels, as `Url::host_str` gives it.
    pub host: String,
    /// Whether the hosts below `host` are covered too.
    pub subdomains: bool,
    /// A plain string prefix of the path and query. It starts with `/`.
    pub path: String,
}

pub(crate) fn is_surt(text: &str) -> bool {
    after_scheme(text).unwrap_or(text).starts_with('(')
}

/// Whether `text` starts with a `+` or `-` and a SURT, whose commas separate nothing.
pub(crate) fn is_signed_surt(text: &str) -> bool {
    text.strip_prefix(['+', '-']).is_some_and(is_surt)
}

/// Parses what follows the sign.
pub(crate) fn parse(text: &str) -> Result<Prefix, Problem> {
    parse_with(text, |_| true)
}

/// Heritrix cuts every plain URL, so that `/private` excludes the whole host. Here only a file in a
/// folder stands for that folder.
pub(crate) fn parse_exclusion(text: &str) -> Result<Prefix, Problem> {
    parse_with(text, |url| {
        let (folder, name) = url.path().rsplit_once('/').unwrap_or_default();
        !folder.is_empty() && name.contains('.') && url.query().is_none()
    })
}

fn parse_with(text: &str, is_cut: fn(&Url) -> bool) -> Result<Prefix, Problem> {
    if text.starts_with(char::is_whitespace) {
        return Err(Problem::LooseSign);
    }
    let rest = after_scheme(text);
    let mut prefix = match rest.unwrap_or(text).strip_prefix('(') {
        Some(surt) => parse_surt(surt)?,
        None => parse_plain(rest.unwrap_or(text), rest.is_some(), is_cut)?,
    };
    prefix.subdomains &= !is_ip_address(&prefix.host);
    if to_surt(&prefix).len() >= address::MAX_LENGTH { Err(Problem::TooLong) } else { Ok(prefix) }
}

fn is_ip_address(host: &str) -> bool {
    matches!(Host::parse(host), Ok(Host::Ipv4(_) | Host::Ipv6(_)))
}

fn parse_surt(surt: &str) -> Result<Prefix, Problem> {
    let (inside, path) = surt.split_once(')').map_or((surt, None), |(inside, path)| (inside, Some(path)));
    let mut labels: Vec<&str> = inside.split(',').collect();
    labels.pop_if(|last| last.is_empty() || last.starts_with(':'));
    let subdomains = labels.pop_if(|last| *last == "*").is_some() || path.is_none();
    let path = path.unwrap_or_default();
    // Addresses are not reversed, and are the only thing with dots.
    let has_dotted_name =
        inside.contains('.') && !inside.starts_with(|c: char| c.is_ascii_digit() || c == '[');
    labels.reverse();
    let host = labels.join(".");
    if has_dotted_name
        || host.is_empty()
        || address::authority(&host) != host
        || !(path.is_empty() || path.starts_with('/'))
    {
        return Err(Problem::BadSurt);
    }
    let url = address::parse(&format!("http://{host}{path}"))?.url;
    Ok(Prefix { host: host_of(&url), subdomains, path: url[Position::BeforePath..].to_owned() })
}

/// A plain URL may be cut after its last slash, and a host without any slash covers its subdomains.
fn parse_plain(text: &str, had_scheme: bool, is_cut: fn(&Url) -> bool) -> Result<Prefix, Problem> {
    let below = text.strip_prefix("*.").or_else(|| text.strip_prefix('.'));
    let text = below.unwrap_or(text);
    let url = match address::parse(text) {
        Ok(seed) => seed.url,
        Err(problem) => {
            let as_url = address::parse(&format!("http://{text}"));
            let is_ending = |url: &Url| url.domain().is_some_and(address::is_known_ending);
            match as_url {
                Ok(seed) if had_scheme || is_ending(&seed.url) => seed.url,
                _ => return Err(problem),
            }
        }
    };
    let path = &url[Position::BeforePath..];
    let end = path.rfind('/').filter(|_| is_cut(&url)).map_or(path.len(), |slash| slash + 1);
    let path = path[..end].to_owned();
    Ok(Prefix { host: host_of(&url), subdomains: below.is_some() || !text.contains('/'), path })
}

fn host_of(url: &Url) -> String {
    url.host_str().unwrap_or_default().trim_end_matches('.').to_owned()
}

pub(crate) fn to_surt(Prefix { host, subdomains, path }: &Prefix) -> String {
    if is_ip_address(host) {
        return format!("http://({host}){path}");
    }
    let labels: String = host.rsplit('.').flat_map(|label| [label, ","]).collect();
    match (subdomains, path.as_str()) {
        (true, "/") => format!("http://({labels}"),
        (true, _) => format!("http://({labels}*,){path}"),
        (false, _) => format!("http://({labels}){path}"),
    }
}
