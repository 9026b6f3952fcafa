//! Decides whether a piece of text is a web address. With a scheme it is taken at its word; without
//! one it must look like a host, which dates, numbers, file names and most people's names do not.

use std::borrow::Cow;
use std::net::Ipv6Addr;

use url::{Host, Url};

use crate::Seed;
use crate::problem::Problem;

pub(crate) const MAX_LENGTH: usize = 16 << 10;
/// Endings that are reserved or in private use, and so not on the Public Suffix List.
const PRIVATE_ENDINGS: [&str; 9] =
    ["test", "example", "invalid", "localhost", "local", "internal", "intranet", "lan", "corp"];

/// Drops the invisible characters that come with copied text, and white space at both ends.
pub(crate) fn visible(text: &str) -> Cow<'_, str> {
    // The joiners are letters of Persian and Indic words, so they go only at the ends.
    let text = text.trim_matches(|c: char| {
        c.is_whitespace() || c.is_control() || is_invisible(c) || matches!(c, '\u{200c}' | '\u{200d}')
    });
    if !text.is_ascii() && text.contains(is_invisible) {
        text.replace(is_invisible, "").into()
    } else {
        text.into()
    }
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// What `text` has in quotes or angle brackets at its start, and what follows.
pub(crate) fn split_quoted(text: &str) -> Option<(&str, &str)> {
    let mut characters = text.chars();
    let closers: &[char] = match characters.next()? {
        '"' | '“' | '”' | '„' => &['"', '”', '“'],
        '\'' | '‘' | '’' => &['\'', '’'],
        '<' => &['>'],
        '«' => &['»'],
        '`' => &['`'],
        _ => return None,
    };
    let rest = characters.as_str();
    // An apostrophe inside a URL does not end it.
    let ends_word =
        |after: &str| after.chars().next().is_none_or(|c| c.is_whitespace() || ",;|.".contains(c));
    rest.match_indices(closers)
        .map(|(at, closer)| (&rest[..at], &rest[at + closer.len()..]))
        .find(|(_, after)| ends_word(after))
        .map(|(inside, after)| (inside.trim(), after))
}

pub(crate) fn unquoted(text: &str) -> Option<&str> {
    split_quoted(text).filter(|(_, after)| after.is_empty()).map(|(inside, _)| inside)
}

/// What follows `http://` or `https://`, in any case.
pub(crate) fn after_scheme(text: &str) -> Option<&str> {
    ["http://", "https://"].into_iter().find_map(|scheme| {
        text.split_at_checked(scheme.len())
            .filter(|(start, _)| start.eq_ignore_ascii_case(scheme))
            .map(|(_, rest)| rest)
    })
}

/// The host and port at the start of `text`, with any credentials.
pub(crate) fn authority(text: &str) -> &str {
    let end = text.bytes().position(|byte| matches!(byte, b'/' | b'\\' | b'?' | b'#'));
    &text[..end.unwrap_or(text.len())]
}

pub(crate) fn parse(text: &str) -> Result<Seed, Problem> {
    let bare = after_scheme(text).is_none();
    let mut url = if bare { parse_bare(text)? } else { Url::parse(text).map_err(Problem::Url)? };
    if let Some(Host::Domain(host)) = url.host() {
        if matches!(host, "http" | "https") {
            return Err(Problem::MistypedScheme);
        }
        check_name(host)?;
    }
    if !messor_model::may_have_route(&url) {
        url.set_fragment(None);
    }
    if !url.username().is_empty() || url.password().is_some() {
        url.set_password(None).and(url.set_username("")).map_err(|()| Problem::BadHost)?;
    }
    if url.as_str().len() > MAX_LENGTH {
        return Err(Problem::TooLong);
    }
    Ok(Seed::new(url, bare))
}

/// Whether `text` is like `http://me:p@ss/word@a.test`, where a piece of the password passes for the host.
pub(crate) fn has_torn_login(text: &str) -> bool {
    let Some(rest) = after_scheme(text.trim_start_matches(['+', '-'])) else { return false };
    let first = authority(rest).split([' ', ',', ';', '|']).next().unwrap_or_default();
    let has_no_host = |(login, host): (&str, &str)| login.contains(':') && parse_bare(host).is_err();
    (first.ends_with(':') || first.rsplit_once('@').is_some_and(has_no_host))
        && rest[first.len()..].contains('@')
}

fn parse_bare(text: &str) -> Result<Url, Problem> {
    if let Some(problem) = scheme_problem(text) {
        return Err(problem);
    }
    let text = text.strip_prefix("//").unwrap_or(text);
    let authority = authority(text);
    if authority.contains('@') {
        return Err(if authority.contains(' ') { Problem::NoAddress } else { Problem::Email });
    }
    // "::" and "a::b" are addresses too, but more likely something else.
    if authority.contains(|c: char| c.is_ascii_digit()) && authority.parse::<Ipv6Addr>().is_ok() {
        return Url::parse(&format!("http://[{authority}]{}", &text[authority.len()..]))
            .map_err(Problem::Url);
    }
    let url = Url::parse(&["http://", text].concat()).map_err(|error| match error {
        url::ParseError::InvalidPort if authority.contains('.') => Problem::Url(error),
        _ => Problem::NoAddress,
    })?;
    let host = url.host_str().unwrap_or_default();
    match url.host() {
        // The URL parser reads 3.14 and 2026 as addresses.
        Some(Host::Ipv4(_)) if authority.split(':').next() != Some(host) => Err(Problem::NoAddress),
        Some(Host::Domain(name)) if name != "localhost" => {
            match name.trim_end_matches('.').rsplit_once('.') {
                None => Err(Problem::NoAddress),
                Some((_, ending)) if !is_known_ending(ending) => Err(Problem::UnknownEnding),
                Some(_) if text.starts_with(['+', '-']) => Err(Problem::BadHost),
                Some(_) => Ok(url),
            }
        }
        _ => Ok(url),
    }
}

pub(crate) fn is_known_ending(label: &str) -> bool {
    // Some countries, such as .za, are listed only by their second level.
    let is_listed = |name: &[u8]| psl::suffix(name).is_some_and(|suffix| suffix.is_known());
    PRIVATE_ENDINGS.contains(&label)
        || is_listed(label.as_bytes())
        || is_listed(format!("co.{label}").as_bytes())
}

/// For text that does not start with a correct `http://` or `https://`.
fn scheme_problem(text: &str) -> Option<Problem> {
    let (word, rest) = text.split_at(text.bytes().position(|byte| !byte.is_ascii_alphabetic())?);
    if !rest.starts_with([':', ';', '/']) || !(1..=16).contains(&word.len()) {
        return None;
    }
    let word = word.to_ascii_lowercase();
    let like_http = (3..=6).contains(&word.len())
        && word.contains('t')
        && word.bytes().filter(|byte| !b"htps".contains(byte)).count() <= usize::from(word.starts_with("ht"));
    if like_http {
        return Some(Problem::MistypedScheme);
    }
    let without_slashes = ["mailto", "tel", "javascript", "data", "dns", "urn", "doi", "file", "whois"];
    (rest.starts_with("://") || (rest.starts_with(':') && without_slashes.contains(&word.as_str())))
        .then_some(Problem::Scheme(word))
}

/// The URL standard lets a host hold commas, quotes and empty labels, which no name server does.
pub(crate) fn check_name(host: &str) -> Result<(), Problem> {
    let is_label = |label: &str| {
        (1..64).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
    };
    if host.len() <= 254 && host.strip_suffix('.').unwrap_or(host).split('.').all(is_label) {
        Ok(())
    } else {
        Err(if host.starts_with("*.") { Problem::Wildcard } else { Problem::BadHost })
    }
}
