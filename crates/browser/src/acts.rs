//! Samples the GETs by which a click adds to a cart or casts a vote, as such links are sampled. Decisions only: no I/O.

use std::collections::{HashMap, HashSet};

use messor_model::{acts_in, may_name_an_act, path_and_query};
use url::Url;

use crate::paging::names_a_read;

/// Answers in a row that only acknowledge, after which no more such requests are sent.
const SAMPLE: u32 = 3;
/// In bytes.
const LONGEST_RECEIPT: usize = 256;
const MOST_SENT: usize = 1000;

/// What a site's pages have sent, so that a page which is rendered again gets the same answers.
#[derive(Default)]
pub(crate) struct Acts {
    /// Each with whether it is answered.
    sent: HashMap<Url, bool>,
    /// By the shape of the address.
    receipts: HashMap<String, u32>,
    answers: HashSet<u64>,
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
        if !may_name_an_act(address) || names_a_read(address) || self.sent.contains_key(url) {
            return true;
        }
        let is_open = self.receipts.get(&shape_of(url)).is_none_or(|receipts| *receipts < SAMPLE);
        if is_open && self.sent.len() < MOST_SENT {
            self.sent.insert(url.clone(), false);
        }
        is_open
    }

    /// `gist` is a hash of the body.
    pub(crate) fn learn(&mut self, url: &Url, length: usize, gist: u64, sets_cookie: bool) {
        if self.sent.get_mut(url).is_none_or(|is_answered| std::mem::replace(is_answered, true)) {
            return;
        }
        let is_receipt = match acts_in(path_and_query(url)) {
            // A rate may be the exchange rate of a day, and a vote a parliament's.
            0 => !self.answers.insert(gist) && length <= LONGEST_RECEIPT,
            1 => sets_cookie || length <= LONGEST_RECEIPT,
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
        for (address, length, differs, expected) in [
            ("/cart/add?id=", 5000, true, 3),
            ("/ajax.php?do=vote&id=", 20, true, 3),
            ("/like/", 20, false, 4),
            ("/rate?day=", 20, true, 50),
            ("/vote/", 5000, true, 50),
            ("/poll/results?id=", 20, true, 50),
            ("/photo/", 20, false, 50),
        ] {
            let mut acts = Acts::default();
            let mut send = |number: &u64| {
                let url = Url::parse(&format!("http://a.test{address}{number}")).unwrap();
                let is_sent = acts.admits(&url);
                acts.learn(&url, length, number * u64::from(differs), false);
                is_sent
            };
            let rounds = [(); 2].map(|()| (0..50).filter(&mut send).count());
            assert_eq!(rounds, [expected; 2], "{address}");
        }
    }
}
