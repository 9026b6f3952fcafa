//! Samples the GETs by which a click adds to a cart or casts a vote, as such links are sampled. Decisions only: no I/O.

use std::collections::{HashMap, HashSet};

use messor_model::{
    acts_in, deletes_by_id, is_listed, may_name_an_act, names_a_read, path_and_query, words_in,
};
use url::Url;

/// Answers in a row that only acknowledge, after which no more such requests are sent.
const SAMPLE: u32 = 3;
/// In bytes: `{"status": "ok", "votes": 13}`.
const LONGEST_RECEIPT: usize = 48;
const MOST_SENT: usize = 1000;
const MOST_COOKIES: usize = 100;

/// What a site's pages have sent, so that a page which is rendered again gets the same answers.
#[derive(Default)]
pub(crate) struct Acts {
    /// Each with whether it is answered.
    sent: HashMap<Url, bool>,
    /// By the shape of the address.
    receipts: HashMap<String, u32>,
    answers: HashSet<u64>,
    /// The names of the cookies that other answers have set, as a session's or a load balancer's are with each.
    usual_cookies: HashSet<String>,
}

fn shape_of(url: &Url) -> String {
    let names = url.query_pairs().map(|(name, value)| if may_name_an_act(&value) { value } else { name });
    let folders = url.path().split('/').filter(|part| may_name_an_act(part)).map(Into::into);
    folders.chain(names).collect::<String>().replace(|c: char| c.is_ascii_digit(), "")
}

impl Acts {
    /// For a script's GET after a click.
    pub(crate) fn admits(&mut self, url: &Url) -> bool {
        let address = path_and_query(url);
        if deletes_by_id(address) {
            return false;
        } else if !may_name_an_act(address) || names_a_read(address) || self.sent.contains_key(url) {
            return true;
        }
        let is_open = self.receipts.get(&shape_of(url)).is_none_or(|receipts| *receipts < SAMPLE);
        if is_open && self.sent.len() < MOST_SENT {
            self.sent.insert(url.clone(), false);
        }
        is_open
    }

    /// `gist` is a hash of the body, and `cookies` are the values of its `Set-Cookie` headers.
    pub(crate) fn learn(&mut self, url: &Url, body: &[u8], gist: u64, cookies: &[&str]) {
        let mut names = cookies.iter().flat_map(|cookie| cookie.split('=').next());
        let Some(is_answered) = self.sent.get_mut(url) else {
            let room = MOST_COOKIES - self.usual_cookies.len();
            return self.usual_cookies.extend(names.take(room).map(String::from));
        };
        if std::mem::replace(is_answered, true) {
            return;
        }
        let sets_cookie = names.any(|name| !self.usual_cookies.contains(name));
        // An empty list says that there is nothing, and not that something was done.
        let is_empty = body.windows(2).any(|signs| signs == b"[]");
        let is_repeated = !self.answers.insert(gist) && !is_empty;
        let numbers = body.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
        let is_count = body.len() <= LONGEST_RECEIPT && numbers.count() <= 1 && !is_empty;
        let is_acknowledgement =
            str::from_utf8(body).is_ok_and(|text| words_in(text).any(|word| is_listed(word, "ok success")));
        let is_receipt = match acts_in(path_and_query(url)) {
            // A rate may be the exchange rate of a day, and a vote a parliament's.
            0 => is_count && (is_repeated || is_acknowledgement),
            1 => sets_cookie || is_count,
            _ => true,
        };
        let receipts = self.receipts.entry(shape_of(url)).or_default();
        *receipts = if is_receipt { *receipts + 1 } else { 0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_that_are_named_and_answered_as_acts_are_cut_short() {
        for (address, answer, expected) in [
            ("/cart/add?id=", "<div>Mug N is in your cart, with all that it had before.</div>", 3),
            ("/ajax.php?do=vote&id=", r#"{"votes": N}"#, 3),
            ("/post.php?do=remove&id=", "ok", 0),
            ("/like/", "1", 4),
            ("/like/", r#"{"ok": true, "count": N}"#, 3),
            ("/rate?day=", r#"{"rate": N}"#, 50),
            ("/vote/", r#"{"ayes": N, "noes": 199}"#, 50),
            ("/vote/", "[]", 50),
            ("/manuscripts/add/", "<h2>Add MS N</h2><p>Psalter, vellum, of the late Middle Ages.</p>", 50),
            ("/poll/results?id=", "N", 50),
            ("/photo/", "ok", 50),
        ] {
            let mut acts = Acts::default();
            let mut send = |number: &u64| {
                let url = Url::parse(&format!("http://a.test{address}{number}")).unwrap();
                let is_sent = acts.admits(&url);
                let body = answer.replace('N', &number.to_string());
                acts.learn(&url, body.as_bytes(), number * u64::from(body != answer), &[]);
                is_sent
            };
            let rounds = [(); 2].map(|()| (0..50).filter(&mut send).count());
            assert_eq!(rounds, [expected; 2], "{address}");
        }
    }

    #[test]
    fn a_cookie_that_the_page_has_set_too_is_no_receipt() {
        for (cookie, expected) in [("balancer=2", 10), ("voted=7", 3)] {
            let (mut acts, page) = (Acts::default(), Url::parse("http://a.test/").unwrap());
            acts.learn(&page, b"", 0, &["balancer=1"]);
            let send = |number: &u64| {
                let url = page.join(&format!("/vote/{number}")).unwrap();
                let is_sent = acts.admits(&url);
                acts.learn(&url, b"120 ayes and 199 noes", *number, &[cookie]);
                is_sent
            };
            assert_eq!((0..10).filter(send).count(), expected);
        }
    }
}
