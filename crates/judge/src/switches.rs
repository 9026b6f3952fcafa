//! Tells what a link's cookie keeps: a language or a look for the rest of a visit, or an act. The names are programmers', not readers'.

use messor_model::{
    acts_in, assent_of, is_listed, may_name_an_act, names_a_choice, names_a_consent, path_and_query,
    stores_a_choice, words_in,
};
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::session_ids::names_a_session;

const LONGEST_CHOICE: usize = 16;
const MESSAGES: &str = "flash message messages notice";
/// For what a reader has seen, and where in a list.
const PLACES: &str = "active current date day download history hit hits last lastview month offset order page read recent \
                      recently seen sort start tab view viewed views visit visited visits year";
/// Folders that name a look, and as often a subject. Then a longer word than `dark` or `light` follows.
const TOPICS: &str = "culture font mobile skin style theme";
const MOST_WORDS: usize = 64;

/// Whether a link does nothing but make such a choice, which its server may then keep in the session.
pub fn is_switch(url: &Url, via: &str) -> bool {
    let mut path = url.path().trim_end_matches('/').rsplit('/');
    let Some(query) = url.query() else {
        let (value, name) = (path.next().unwrap_or_default(), path.next().unwrap_or_default());
        let is_code = value.len() == 2 && value.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_topic = is_listed(name, TOPICS) && !matches!(value.len(), 2 | 4 | 5);
        return names_a_choice(name) && !is_topic && value.len() <= LONGEST_CHOICE
            || is_code && is_listed(name, "change set switch");
    };
    let via = via.split_once('?').map_or("", |(_, query)| query);
    let is_way_back = |pair: &str| ["=/", "=%2F", "=http"].iter().any(|start| pair.contains(start));
    let mut new =
        query.split('&').filter(|pair| !via.split('&').any(|old| old == *pair) && !is_way_back(pair));
    let first = new.next().and_then(|pair| pair.split_once('=')).filter(|_| new.next().is_none());
    first.is_some_and(|(name, _)| names_a_choice(name) || path.next().is_some_and(names_a_choice))
}

pub(crate) fn is_named_as_switch(url: &Url) -> bool {
    url.path().rsplit('/').filter(|name| !name.is_empty()).take(2).any(names_a_choice)
}

/// A link whose answer sets a cookie.
pub struct Switch<'a> {
    pub url: &'a Url,
    /// Whether it sends its reader back to its page, or to the home page.
    pub returns: bool,
    /// Whether it sends its reader anywhere.
    pub forwards: bool,
    /// Whether its page has little else.
    pub may_be_a_gates: bool,
}

impl Switch<'_> {
    /// Whether a `Set-Cookie` keeps a word of the URL, such as `en` or `dark`, or a refusal; or is named as a choice;
    /// or comes from a link that returns, unless that may be a gate's or is named as a consent.
    pub fn keeps_a_choice(&self, set_cookie: &[u8]) -> bool {
        let cookie = String::from_utf8_lossy(set_cookie);
        let (name, value) = name_and_value(&cookie);
        let word = value.split(['_', '-']).next().unwrap_or_default();
        let mut words = self.url[Position::BeforePath..].split(|c: char| !c.is_ascii_alphanumeric());
        let is_word =
            (2..=LONGEST_CHOICE).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        match assent_of(value) {
            _ if names_a_choice(name) || self.returns && is_named_as_switch(self.url) => true,
            // A filter's yes would hide pages.
            assent if self.returns && !self.may_be_a_gates => {
                assent <= 0 || !names_a_consent(name) && !names_a_consent(path_and_query(self.url))
            }
            0 => is_word && words.any(|own| own.eq_ignore_ascii_case(word)),
            assent => assent < 0 && words.any(|own| own.eq_ignore_ascii_case(value)),
        }
    }

    /// Whether a `Set-Cookie` may record something that the link has done. A session's id, a language, a message for the
    /// next page, the way back from a login or a reader's place records nothing, nor does a token beside a page.
    pub fn records_an_act(&self, set_cookie: &[u8]) -> bool {
        let cookie = String::from_utf8_lossy(set_cookie);
        let ((name, value), address) = (name_and_value(&cookie), path_and_query(self.url));
        let plain = percent_decode_str(value).decode_utf8_lossy();
        let is_idle = stores_a_choice(name, value)
            || names_a_session(name)
            || words_in(name).any(|word| is_listed(word, MESSAGES) || is_listed(word, PLACES))
                && acts_in(name) == 0
            || plain.contains(address);
        let keeps_item = || {
            let is_kept =
                |own| words_in(name).chain(words_in(&plain)).take(MOST_WORDS).any(|word| word == own);
            words_in(address).any(is_kept)
        };
        may_name_an_act(address) || !is_idle && (self.forwards || may_name_an_act(name) || keeps_item())
    }
}

fn name_and_value(set_cookie: &str) -> (&str, &str) {
    let pair = set_cookie.split(';').next().unwrap_or_default();
    pair.split_once('=').map_or(("", ""), |(name, value)| (name.trim(), value.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(path: &str) -> Url {
        format!("http://a.test{path}").parse().unwrap()
    }

    #[test]
    fn a_switch_changes_nothing_but_its_choice() {
        for (path, expected) in [
            ("/a?id=7&lang=en", true),
            ("/set_language.php?to=en&back=%2Fa", true),
            ("/lang/en", true),
            ("/set-currency/EUR", true),
            ("/home/switchLang/german", true),
            ("/change/de", true),
            ("/theme/dark", true),
            ("/a?useskin=dark&id=7", true),
            ("/a?id=8&lang=en", false),
            ("/a?id=7&page=2", false),
            ("/style/baroque", false),
        ] {
            assert_eq!(is_switch(&url(path), "http://a.test/a?id=7"), expected, "{path}");
        }
    }

    #[test]
    fn a_session_a_language_or_a_readers_place_records_no_act_unless_its_link_is_named_as_one() {
        for (path, cookie, expected) in [
            ("/transcript?letter=7", "PHPSESSID=a81f0c; Path=/", false),
            ("/transcript?letter=7", "ASP.NET_SessionId=a81f0c", false),
            ("/switch?to=cy&page=7", "lang=cy", false),
            ("/sv/item/7", "pll_language=sv", false),
            ("/read/7", "return_to=%2Fread%2F7", false),
            ("/download/7", "_flash=no_file", false),
            ("/item/7", "recently_viewed=3|7", false),
            ("/list?page=7", "list_start=7", false),
            ("/item/7", "csrftoken=a81f0c", false),
            ("/kaufen?id=7", "warenkorb=a81f0c", true),
            ("/put?id=7", "active_cart=a81f0c", true),
            ("/choose?id=7", "last_vote=1", true),
            ("/item/7?back=/my-cart", "csrftoken=a81f0c", false),
            ("/cart/add/7", "PHPSESSID=a81f0c", true),
            ("/merken?id=7", "merkliste=7", true),
        ] {
            let link = Switch { url: &url(path), returns: false, forwards: false, may_be_a_gates: false };
            assert_eq!(link.records_an_act(cookie.as_bytes()), expected, "{cookie}");
        }
    }

    #[test]
    fn a_session_and_a_consent_are_no_choices() {
        for (path, cookie, expected) in [
            ("/en/news", "pll=en_GB; Path=/", true),
            ("/switch/2", "idioma=2", true),
            ("/enter?adult=0", "adult=0", true),
            ("/enter?adult=yes", "adult=yes", false),
            ("/en/news", "id=a81f0c; Path=/", false),
        ] {
            let link = Switch { url: &url(path), returns: false, forwards: false, may_be_a_gates: false };
            assert_eq!(link.keeps_a_choice(cookie.as_bytes()), expected, "{cookie}");
        }
    }

    #[test]
    fn a_full_pages_link_that_returns_with_a_yes_is_a_consent_only_by_a_name() {
        for (path, cookie, expected) in
            [("/instock", "s=1", true), ("/cookies/allow", "c=1", false), ("/x", "over18=yes", false)]
        {
            let link = Switch { url: &url(path), returns: true, forwards: false, may_be_a_gates: false };
            assert_eq!(link.keeps_a_choice(cookie.as_bytes()), expected, "{cookie}");
        }
    }

    #[test]
    fn a_bare_pages_link_that_returns_with_a_yes_is_a_choice_only_by_a_name() {
        for (path, cookie, expected) in [
            ("/toggle-dark", "d=1", true),
            ("/sprache/2", "s=2", true),
            ("/look", "darkmode=on", true),
            ("/cookies/allow", "c=1", false),
        ] {
            let link = Switch { url: &url(path), returns: true, forwards: false, may_be_a_gates: true };
            assert_eq!(link.keeps_a_choice(cookie.as_bytes()), expected, "{cookie}");
        }
    }
}
