//! Hides passwords in text that is about to be shown or stored.
//!
//! Such text is malformed more often than not, so no URL parser can say where a password ends. Where
//! that is in doubt, more is hidden.

use std::net::Ipv4Addr;
use std::ops::Range;

use crate::address;

const PASSWORD_ENDINGS: [&str; 7] =
    ["password", "passwd", "passphrase", "pwd", "passwort", "senha", "contraseña"];
const KEY_ENDINGS: [&str; 8] =
    ["secret", "token", "apikey", "accesskey", "secretkey", "credential", "credentials", "signature"];
const SECRET_HEADERS: [&str; 4] = ["authorization", "cookie", "apikey", "token"];

/// `text` with `***` for the login of anything like a URL, and for the value of `password=` and the like.
///
/// ```
/// use messor_seeds::without_secrets;
/// assert_eq!(without_secrets("ftp://me:p@ss/word@a.test/"), "ftp://***@a.test/");
/// assert_eq!(without_secrets("user=me password='a b' port=1"), "user=me password=*** port=1");
/// ```
pub fn without_secrets(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let content = line.trim_end();
        let mut secrets = logins(content);
        secrets.extend(secret_values(content));
        secrets.sort_by_key(|secret| secret.start);
        let mut from = 0;
        for secret in secrets {
            if secret.start > from || from == 0 {
                shown.extend([&line[from..secret.start], "***"]);
            }
            from = from.max(secret.end);
        }
        shown.push_str(&line[from..]);
    }
    shown
}

/// Whether a key or a column of this name holds secrets.
pub(crate) fn names_secret(name: &str) -> bool {
    names_password(name) || ends_in(name, &KEY_ENDINGS)
}

fn names_password(name: &str) -> bool {
    let last_word = name.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    ends_in(name, &PASSWORD_ENDINGS) || ["pass", "pw"].iter().any(|word| last_word.eq_ignore_ascii_case(word))
}

fn ends_in(name: &str, endings: &[&str]) -> bool {
    let letters = name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    endings.iter().any(|ending| letters.ends_with(ending))
}

fn logins(line: &str) -> Vec<Range<usize>> {
    let last_at = line.rfind('@');
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(mark) = line[from..].find([':', '/', '\\']).map(|offset| from + offset) {
        let (before, after) = (&line[..mark], &line[mark + 1..]);
        from = mark + 1;
        if !line[mark..].starts_with(':') {
            if !before.ends_with([':', '/', '\\']) {
                continue;
            }
            let authority = address::authority(after).split(char::is_whitespace).next().unwrap_or_default();
            if authority.contains('@') {
                found.push(from..login_end(line, from));
                from = login_end(line, from);
            } else if authority.starts_with('[') {
                from += authority.len();
            }
            continue;
        }
        let head = before.trim_end_matches(|c: char| !c.is_whitespace() && !":/\\\"'`<=,;|".contains(c));
        let (name, in_url) = (&before[head.len()..], head.ends_with("//"));
        let after_digits = after.trim_start_matches(|c: char| c.is_ascii_digit());
        let has_port = after_digits.len() < after.len() && !after_digits.starts_with(char::is_alphanumeric);
        if after.starts_with("//")
            || name.eq_ignore_ascii_case("mailto")
            || (after.starts_with(char::is_whitespace) && !in_url)
            || (has_port && is_host(name))
        {
            continue;
        }
        if last_at.is_some_and(|at| at > mark) {
            from = login_end(line, from);
            found.push(head.len()..from);
        } else if in_url && !has_port {
            // The host was forgotten, or cut off at a separator in the password.
            from += after.find(['"', '`']).unwrap_or(after.len());
            found.extend(Some(mark + 1..from).filter(|password| !password.is_empty()));
        }
    }
    found
}

/// The last `@` before the next URL, since a password may hold `@`, slashes and spaces.
fn login_end(line: &str, from: usize) -> usize {
    let first = line[from..].find('@').map_or(line.len(), |at| from + at);
    let rest = &line[first..];
    first + rest[..rest.find("://").unwrap_or(rest.len())].rfind('@').unwrap_or(0)
}

fn is_host(name: &str) -> bool {
    name == "localhost"
        || name.parse::<Ipv4Addr>().is_ok()
        || name.rsplit_once('.').is_some_and(|(_, ending)| address::is_known_ending(ending))
}

fn is_key_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn secret_values(line: &str) -> Vec<Range<usize>> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(sign) = line[from..].find(['=', ':']).map(|offset| from + offset) {
        let before = line[from..sign].trim_end().trim_end_matches(['"', '\'']);
        let key = &before[before.trim_end_matches(is_key_character).len()..];
        from = sign + 1;
        let is_header = ends_in(key, &SECRET_HEADERS) && line[sign..].starts_with(':');
        let is_secret = if line[sign..].starts_with('=') { names_secret(key) } else { names_password(key) };
        if is_header || is_secret {
            let value = line[from..].trim_start();
            let start = line.len() - value.len();
            from = start + if is_header { value.len() } else { value_length(value) };
            found.extend(Some(start..from).filter(|value| !value.is_empty()));
        }
    }
    found
}

/// A value without quotes reaches to the next pair, or to the end of a quotation that it stands in.
fn value_length(value: &str) -> usize {
    let quote = value.chars().next().filter(|c| matches!(c, '"' | '\''));
    let (mut is_quoted, mut is_escaped) = (quote.is_some(), false);
    for (at, c) in value.char_indices().skip(1) {
        let after = &value[at + c.len_utf8()..];
        let starts_pair = || {
            let rest = after.trim_start_matches(is_key_character);
            rest.len() < after.len() && rest.trim_start().starts_with('=')
        };
        let ends_word = || after.is_empty() || after.starts_with([' ', ',', ':', ')']);
        match c {
            _ if is_escaped => {}
            _ if Some(c) == quote => is_quoted = !is_quoted,
            _ if is_quoted => {}
            ' ' | '\t' | '&' | ';' if starts_pair() => return at,
            ' ' | ',' if quote.is_some() => return at,
            '"' | '`' if ends_word() => return at,
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    value.len()
}
