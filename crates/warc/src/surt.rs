//! Index keys. Replay tools compute a key from the URL asked for and look it up, so ours must equal
//! those of Python's `surt` package, oddities included. A key is printable ASCII without spaces.

use std::borrow::Cow;
use std::net::Ipv4Addr;
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use regex_lite::Regex;

const BREAKS_A_LINE: &AsciiSet = &CONTROLS.add(b' ');
const ESCAPED: &AsciiSet = &BREAKS_A_LINE.add(b'#').add(b'%');

/// The key under which an index files `url`: `http://www.Example.org/A/?z&b` is `org,example)/a?b&z`.
///
/// A URL that cannot be taken apart, for a bad port say, is its own key.
pub fn surt(url: &str) -> String {
    if url.is_empty() {
        return "-".to_owned();
    }
    ordinary_key(url)
        .or_else(|| general_key(url))
        .unwrap_or_else(|| percent_encode(url.as_bytes(), BREAKS_A_LINE).to_string())
}

/// The key of an HTTP URL that has nothing to decode, escape or resolve.
fn ordinary_key(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once(':')?;
    let rest = rest.strip_prefix("//").filter(|_| matches!(scheme, "http" | "https"))?;
    let is_plain = |byte: u8| byte.is_ascii_graphic() & (byte != b'%') & (byte != b'#');
    if !rest.bytes().fold(true, |plain, byte| plain & is_plain(byte)) {
        return None;
    }
    let rest = if rest.bytes().any(|byte| byte.is_ascii_uppercase()) {
        Cow::Owned(rest.to_ascii_lowercase())
    } else {
        Cow::Borrowed(rest)
    };
    let (location, query) = rest.split_once('?').unwrap_or((&rest, ""));
    let (authority, path) = location.split_at(location.find('/')?);
    let (host, port) = authority.split_once(':').unwrap_or((authority, ""));
    let is_name = host.starts_with(|c: char| c.is_ascii_lowercase())
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-'))
        && !host.ends_with('.')
        && !host.contains("..");
    if !is_name || path.contains("//") || path.contains("/.") {
        return None;
    }
    Some(assemble(scheme, host, parse_port(port)?, path, query))
}

fn general_key(url: &str) -> Option<String> {
    if url.starts_with("filedesc") {
        return None;
    }
    let url = url.trim_matches([' ', '\t', '\n', '\r', '\x0b', '\x0c']).replace(['\t', '\n', '\r'], "");
    if url.is_empty() {
        return None;
    }
    let url = if has_scheme(&url) { url } else { format!("http://{url}") };
    let mut url = url.as_str();
    while let Some(inner) = after_http(url).filter(|inner| after_http(inner).is_some()) {
        url = inner;
    }
    let (scheme, rest) = url.split('#').next()?.split_once(':')?;
    let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, path) = match location.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", location),
    };
    let (mut host, port) = host_and_port(authority);
    let mut path = unescape(path);
    if scheme.starts_with("http") && host.is_empty() && !path.is_empty() {
        let written = location.strip_prefix("//").map_or(location, |rest| &rest[authority.len()..]);
        let written = written.trim_start_matches('/');
        let rest;
        (host, rest) = written.split_once('/').unwrap_or((written, ""));
        path = unescape(&format!("/{rest}"));
    }
    let host = canonical_host(host);
    if !host.is_empty() {
        path = resolve_dots(&path);
    }
    Some(assemble(scheme, &host, parse_port(port)?, &escape(&path), &escape(&unescape(query))))
}

/// Joins parts that are already escaped and in lower case.
fn assemble(scheme: &str, host: &str, port: u16, path: &str, query: &str) -> String {
    let mut key = String::with_capacity(host.len() + path.len() + query.len() + 10);
    if host.is_empty() {
        key.extend([scheme, ":"]);
    } else {
        let host = if scheme == "dns" { host } else { without_www(host) };
        for label in host.rsplit('.') {
            key.extend([label, ","]);
        }
        key.pop();
        let is_default = |name, default| port == default && scheme.eq_ignore_ascii_case(name);
        if port != 0 && !is_default("http", 80) && !is_default("https", 443) {
            key.extend([":", &port.to_string()]);
        }
        key.push(')');
    }
    let path = without_path_session(path);
    key.push_str(path.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(&path));
    let query = without_query_session(query);
    if !query.is_empty() {
        key.push_str(if path.is_empty() { "/?" } else { "?" });
        let mut arguments: Vec<&str> = query.split('&').collect();
        arguments.sort_by_key(|whole| whole.split_once('=').map_or((*whole, None), |(k, v)| (k, Some(v))));
        for argument in arguments {
            key.extend([argument, "&"]);
        }
        key.pop();
    }
    key
}

pub(crate) fn has_scheme(url: &str) -> bool {
    url.starts_with(|c: char| c.is_ascii_alphabetic())
        && url.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+-.".contains(c)).starts_with(':')
}

fn after_http(url: &str) -> Option<&str> {
    url.strip_prefix("http://").or_else(|| url.strip_prefix("https://"))
}

fn host_and_port(authority: &str) -> (&str, &str) {
    let address = authority.trim_end_matches(':').rsplit('@').next().unwrap_or_default();
    let Some((_, bracketed)) = address.split_once('[') else {
        return address.split_once(':').unwrap_or((address, ""));
    };
    let (host, rest) = bracketed.split_once(']').unwrap_or((bracketed, ""));
    (host, rest.split_once(':').map_or("", |(_, port)| port))
}

/// Gives 0 for no port, and `None` for a bad one.
fn parse_port(port: &str) -> Option<u16> {
    if port.is_empty() { Some(0) } else { port.parse().ok().filter(|_| !port.starts_with('+')) }
}

fn without_www(host: &str) -> &str {
    host.strip_prefix("www")
        .and_then(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix('.'))
        .unwrap_or(host)
}

fn canonical_host(host: &str) -> String {
    let mut host = unescape(host);
    if !host.is_ascii() {
        host = punycode(&host).map_or(host, String::into_bytes);
    }
    let host = escape(&host).replace("..", ".");
    let host = host.trim_matches('.');
    numeric_address(host).map_or_else(|| host.to_owned(), |address| address.to_string())
}

/// Python follows IDNA 2003, which maps away the four characters that later rules keep.
fn punycode(host: &[u8]) -> Option<String> {
    let text: String = host.utf8_chunks().map(|chunk| chunk.valid()).collect();
    let text = text.replace('ß', "ss").replace('ς', "σ").replace(['\u{200c}', '\u{200d}'], "");
    let ascii = idna::domain_to_ascii(&text).ok()?;
    let fits = ascii.split_terminator('.').all(|label| (1..64).contains(&label.len()));
    fits.then_some(ascii)
}

/// An IPv4 address as one number, or as two to four decimal or octal ones.
fn numeric_address(host: &str) -> Option<Ipv4Addr> {
    if host.is_empty() || !host.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return None;
    }
    let Some((leading, last)) = host.rsplit_once('.') else {
        let wrapped =
            host.bytes().fold(0u32, |n, digit| n.wrapping_mul(10).wrapping_add((digit - b'0').into()));
        return Some(wrapped.into());
    };
    if host.starts_with('0') && host.contains(['8', '9']) {
        return None;
    }
    let number = |part: &str| u32::from_str_radix(part, if part.starts_with('0') { 8 } else { 10 }).ok();
    let (mut address, mut bits_left) = (0, 32);
    for part in leading.split('.') {
        bits_left = Some(bits_left - 8).filter(|&bits| bits > 0)?;
        address |= number(part).filter(|&octet| octet < 256)? << bits_left;
    }
    Some((address | number(last).filter(|rest| rest >> bits_left == 0)?).into())
}

/// Percent-decodes until nothing changes, in one pass: a decoded byte may complete an earlier escape.
fn unescape(text: &str) -> Vec<u8> {
    let hex = |byte: u8| char::from(byte).to_digit(16);
    let mut out = Vec::with_capacity(text.len());
    for byte in text.bytes() {
        out.push(byte);
        while let [.., b'%', high, low] = out[..]
            && let (Some(high), Some(low)) = (hex(high), hex(low))
        {
            out.truncate(out.len() - 3);
            out.push((high * 16 + low) as u8);
        }
    }
    out
}

fn escape(bytes: &[u8]) -> String {
    let mut text: String = percent_encode(bytes, ESCAPED).collect();
    text.make_ascii_lowercase();
    text
}

/// Unlike in a browser, a `..` with nothing to remove stays.
fn resolve_dots(path: &[u8]) -> Vec<u8> {
    let mut kept = Vec::new();
    for segment in path.split(|&byte| byte == b'/').skip(1) {
        match segment {
            b"." => {}
            b".." if kept.pop().is_some() => {}
            _ => kept.push(segment),
        }
    }
    let last = kept.pop().unwrap_or_default();
    let mut out = vec![b'/'];
    for folder in kept.into_iter().filter(|folder| !folder.is_empty()) {
        out.extend_from_slice(folder);
        out.push(b'/');
    }
    out.extend_from_slice(last);
    out
}

/// ASP.NET's cookieless sessions: a folder in brackets somewhere above an `.aspx` page.
fn without_path_session(path: &str) -> Cow<'_, str> {
    static FOLDERS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"(?:[a-z]\([a-z0-9]{24}\))+", "[a-z0-9]{24}"]
            .map(|id| pattern(&format!(r"^(.*/)\({id}\)/([^?]+\.aspx.*)$")))
    });
    if path.contains("/(") && path.contains(".aspx") { cut_out(&*FOLDERS, path) } else { path.into() }
}

fn without_query_session(query: &str) -> Cow<'_, str> {
    static ARGUMENTS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
        let token = |name| format!("{name}=[a-z0-9]{{32}}");
        let asp = "aspsessionid[a-z]{8}=[a-z]{24}".to_owned();
        let cold_fusion = "cfid=[^&]+&cftoken=[^&]+".to_owned();
        [token("jsessionid"), token("phpsessid"), token("sid"), asp, cold_fusion]
            .map(|argument| pattern(&format!("^(.*){argument}(?:&(.*))?$")))
    });
    let may_have_one = query.contains("cftoken=")
        || (query.len() >= 36 && (query.contains("sid=") || query.contains("sessionid")));
    if may_have_one { cut_out(&*ARGUMENTS, query) } else { query.into() }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the session patterns are valid")
}

/// Keeps what each pattern captures before and after a session id.
fn cut_out<'a>(patterns: &[Regex], text: &'a str) -> Cow<'a, str> {
    patterns.iter().fold(text.into(), |text, pattern| pattern.replace(&text, "$1$2").into_owned().into())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn the_fast_path_agrees_with_the_general_one(
            url in "https?://(www[0-9]?\\.|http:/)?[aB1.-]{1,6}(:[0-9]{0,3}|:80|:443)?/[aZ/.?&=:@(]{0,12}"
        ) {
            if let Some(key) = ordinary_key(&url) {
                prop_assert_eq!(Some(key), general_key(&url));
            }
        }

        #[test]
        fn a_key_never_breaks_its_line(url in "(http://|dns:|filedesc)?(.|[/%:@\\[\\]\n .0-9]){0,20}") {
            prop_assert!(surt(&url).bytes().all(|byte| byte.is_ascii_graphic()));
        }
    }
}
