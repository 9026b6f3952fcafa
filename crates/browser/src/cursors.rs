//! Tells a long poll with a cursor from a list that a script reads page by page. Decisions only: no I/O.
//!
//! A poll's answers say nothing but where the next request starts.

use std::collections::{HashMap, HashSet};

use messor_model::{is_listed, path_and_query, words_in};
use url::Url;

/// Such answers in a row, with no click and no other find between them. A calendar may load a year of empty days.
const PATIENCE: u32 = 400;
/// The same where the path ends in one of these names. A server holds each such request, and the site's other URLs wait.
const NAMED_PATIENCE: u32 = 3;
const NAMES: &str = "comet longpoll longpolling poll polling";
/// In bytes. A longer answer has more to say.
const LONGEST_EMPTY_ANSWER: usize = 512;
const MOST_SERIES: usize = 200;
/// Digits of a time in seconds.
const SHORTEST_TIME: usize = 10;

/// Requests whose addresses differ in their values and numbers.
struct Series {
    last: Url,
    /// `None` while it is not answered, or if that was long.
    answer: Option<String>,
    /// The answer before, without its cursor.
    gist: Option<String>,
    run: u32,
    is_poll: bool,
}

#[derive(Default)]
pub(crate) struct Cursors(HashMap<String, Series>);

fn shape_of(url: &Url) -> String {
    let path = url[..url::Position::AfterPath].replace(|c: char| c.is_ascii_digit(), "");
    url.query_pairs().fold(path, |shape, (name, _)| shape + "&" + &name)
}

pub(crate) fn is_named(url: &Url) -> bool {
    let last = url.path().rsplit('/').find(|name| name.contains(char::is_alphabetic)).unwrap_or_default();
    is_listed(&String::from_iter(words_in(last.split('.').next().unwrap_or_default())), NAMES)
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|token| !token.is_empty())
}

impl Series {
    fn go_on_to(&mut self, url: &Url) {
        let [before, now] =
            [&self.last, url].map(|url| HashSet::<&str>::from_iter(tokens(path_and_query(url))));
        let is_time = |token: &str| token.len() >= SHORTEST_TIME && token.parse::<u64>().is_ok();
        let is_cursor = |token: &&str| before.contains(token) != now.contains(token) || is_time(token);
        let gist = self.answer.take().map(|text| tokens(&text).filter(|token| !is_cursor(token)).collect());
        self.run = if gist.is_some() && gist == self.gist { self.run + 1 } else { 0 };
        self.is_poll = self.run >= if is_named(url) { NAMED_PATIENCE } else { PATIENCE };
        (self.last, self.gist) = (url.clone(), gist);
    }
}

impl Cursors {
    /// For a script's GET that the page has not made before.
    pub(crate) fn admits(&mut self, url: &Url) -> bool {
        let (shape, has_room) = (shape_of(url), self.0.len() < MOST_SERIES);
        if let Some(series) = self.0.get_mut(&shape) {
            if !series.is_poll {
                series.go_on_to(url);
            }
            return !series.is_poll;
        } else if has_room {
            self.0.insert(
                shape,
                Series { last: url.clone(), answer: None, gist: None, run: 0, is_poll: false },
            );
        }
        true
    }

    pub(crate) fn learn(&mut self, url: &Url, body: &[u8]) {
        if body.len() <= LONGEST_EMPTY_ANSWER
            && let Some(series) = self.0.get_mut(&shape_of(url)).filter(|series| series.last == *url)
        {
            series.answer = Some(String::from_utf8_lossy(body).into_owned());
        }
    }

    /// For a click, or a find that is no script's request for data.
    pub(crate) fn note_progress(&mut self) {
        self.0.values_mut().for_each(|series| series.run = 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_requests_whose_answers_just_move_a_cursor_are_ended() {
        for (address, answer, clicks, expected) in [
            ("/poll?cursor=", r#"{"events": [], "next": NEXT}"#, false, 4),
            ("/events?after=", r#"{"events": [], "time": 17000000NEXT0}"#, false, 401),
            ("/events/", "[]", false, 401),
            ("/events?day=", "[]", true, 500),
            ("/poll/archive?month=", "[]", false, 401),
            ("/poll?id=", r#"{"ayes": 7NEXT}"#, false, 500),
            ("/news?page=", r#"{"items": ["aNEXT"], "next": NEXT}"#, false, 500),
        ] {
            let mut cursors = Cursors::default();
            let send = |number: &u32| {
                let url = Url::parse(&format!("http://a.test{address}{number}")).unwrap();
                if clicks {
                    cursors.note_progress();
                }
                let is_sent = cursors.admits(&url);
                cursors.learn(&url, answer.replace("NEXT", &(number + 1).to_string()).as_bytes());
                is_sent
            };
            assert_eq!((0..500).filter(send).count(), expected, "{address}");
        }
    }
}
