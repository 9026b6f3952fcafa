//! Takes secrets out of a response before anything else sees it.

use std::io::Read;

use memchr::memmem;
use messor_extract::{MAX_BODY, decode};
use messor_fetch::{Credentials, Exchange, Failure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use url::Url;

/// As long as `Set-Cookie`, whose place it takes.
pub(crate) const WITHHELD_COOKIE: &str = "X-Withheld";
/// A shorter one could be any word of a page.
pub(super) const SHORTEST_MASKED: usize = 8;
const SHORTEST_RANDOM: usize = 16;
const IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const CREDENTIAL_NAMES: [&str; 7] = ["sess", "sid", "auth", "token", "pass", "login", "jwt"];

/// A cookie's name and value.
pub(super) fn parted(cookie: &[u8]) -> (&[u8], &[u8]) {
    let (name, value) = cookie.split_at(memchr::memchr(b'=', cookie).unwrap_or(0));
    (name.trim_ascii(), value.get(1..).unwrap_or_default())
}

/// A cookie's value, if it is likely to be what signs a reader in. Others may be a word or an id that pages have too.
pub(super) fn credential_in(set_cookie: &[u8]) -> Option<&[u8]> {
    let pair = set_cookie.split(|byte| *byte == b';').next()?;
    let (name, value) = parted(Some(pair).filter(|pair| pair.contains(&b'='))?);
    let has = |text: &[u8], word: &str| memmem::find(&text.to_ascii_lowercase(), word.as_bytes()).is_some();
    let is_address = value.starts_with(b"/") || has(pair, "=http") || has(pair, "=%2f");
    let is_random = value.len() >= SHORTEST_RANDOM
        && value.iter().all(u8::is_ascii_alphanumeric)
        && value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_alphabetic);
    let is_likely = is_random
        || has(&set_cookie[pair.len()..], "httponly")
        || CREDENTIAL_NAMES.iter().any(|word| has(name, word));
    (is_likely && !is_address).then(|| value.trim_ascii())
}

/// A secret as it is, and as a page, a URL or JSON would have it.
pub(super) fn spellings(secret: &[u8]) -> Vec<Vec<u8>> {
    let text = String::from_utf8_lossy(secret);
    let (html, json) = (
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        serde_json::json!(text).to_string(),
    );
    let json = &json[1..json.len() - 1];
    let escape =
        |unit: u16| if unit < 128 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") };
    let (ascii, url) =
        (String::from_iter(json.encode_utf16().map(escape)), percent_encode(secret, IN_URLS).to_string());
    let quoted = ["&#39;", "&#x27;", "&#039;"].map(|sign| html.replace('"', "&quot;").replace('\'', sign));
    let others = [
        url.replace("%2F", "/"),
        url.replace("%20", "+"),
        url,
        ascii.replace('/', "\\/"),
        ascii,
        json.into(),
        html,
    ];
    let mut all = Vec::from_iter(others.into_iter().chain(quoted).map(Vec::from).chain([secret.to_vec()]));
    all.sort();
    all.dedup();
    all
}

/// Puts back the cookie that a link had before its page was masked, and gives that too. The cookies that are `sent` go to
/// that URL anyway.
pub(super) fn unmasked(url: &Url, sent: Option<&Credentials>) -> Option<(Url, Vec<u8>)> {
    let cookies = sent?.cookie.as_ref()?.expose();
    let start = url.as_str().find(&"*".repeat(SHORTEST_MASKED))?;
    let length = url.as_str()[start..].bytes().take_while(|byte| *byte == b'*').count();
    let values =
        cookies.split(|byte| *byte == b';').filter_map(|pair| Some(&pair[memchr::memchr(b'=', pair)? + 1..]));
    let value = values.flat_map(spellings).find(|value| value.len() == length)?;
    let whole = Url::parse(
        &[&url.as_str()[..start], str::from_utf8(&value).ok()?, &url.as_str()[start + length..]].concat(),
    );
    whole.ok().filter(|whole| whole.origin() == url.origin()).zip(Some(value))
}

fn mask(bytes: &mut [u8], secrets: &[Vec<u8>]) -> bool {
    let long = secrets.iter().filter(|secret| secret.len() >= SHORTEST_MASKED);
    let places = Vec::from_iter(
        long.flat_map(|secret| memmem::find_iter(bytes, secret).map(|at| at..at + secret.len())),
    );
    places.iter().for_each(|place| bytes[place.clone()].fill(b'*'));
    !places.is_empty()
}

/// Withholds the cookies that `is_secret`, and masks whatever repeats one of `secrets`. Gives the names of what changed.
pub(super) fn censor(
    exchange: &mut Exchange,
    is_secret: impl Fn(&[u8]) -> bool,
    secrets: &[Vec<u8>],
) -> Result<Vec<&'static str>, Failure> {
    let mut changed = Vec::new();
    mask(&mut exchange.request, secrets);
    let payload =
        readable_payload(exchange).and_then(|mut payload| mask(&mut payload, secrets).then_some(payload));
    changed.extend(payload.as_ref().map(|_| "payload"));
    let change = |head: &mut [u8]| {
        let mut is_in_cookie = false;
        for line in head.split_mut(|byte| *byte == b'\n').skip(1) {
            let mut start = 1;
            if !(is_in_cookie && line.first().is_some_and(|byte| b" \t".contains(byte))) {
                start = memchr::memchr(b':', line).map_or(0, |colon| colon + 1);
                let name = line[..start.saturating_sub(1)].trim_ascii_end();
                is_in_cookie =
                    name.eq_ignore_ascii_case(b"set-cookie") && is_secret(line[start..].trim_ascii());
                if is_in_cookie {
                    line[..WITHHELD_COOKIE.len()].copy_from_slice(WITHHELD_COOKIE.as_bytes());
                    changed.push("Set-Cookie");
                }
            }
            if is_in_cookie {
                line[start..]
                    .iter_mut()
                    .filter(|byte| !byte.is_ascii_whitespace())
                    .for_each(|byte| *byte = b'*');
            }
        }
        changed.extend(mask(head, secrets).then_some("head"));
    };
    exchange.censor(change, payload.as_deref())?;
    changed.dedup();
    Ok(changed)
}

/// All of it, decoded; but not of what is too large to be a page, or would not come out whole.
fn readable_payload(exchange: &Exchange) -> Option<Vec<u8>> {
    let mut packed = Vec::new();
    (exchange.response.payload_len() < MAX_BODY as u64)
        .then(|| exchange.response.payload().read_to_end(&mut packed))?
        .ok()?;
    let headers = Vec::from_iter(exchange.head.iter());
    if exchange.head.get("content-encoding").is_none() {
        return Some(packed);
    }
    let (payload, flaw) = decode(&headers, &packed, MAX_BODY);
    (flaw.is_none() || exchange.truncated.is_some()).then(|| payload.into_owned())
}
