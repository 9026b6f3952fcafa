//! An in-memory web, and a browser to point at it.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use messor_browser::{Answer, Browser, Network, Options, Rendering, Request, Settings, find_chromium};
use url::Url;

/// `show(n)` adds the nth of four batches of links, which it gets from `/api/n`.
const HELPERS: &str = r#"let n = 1;
async function show(next) {
  if (next > 4 || next < 1) return;
  n = next;
  const id = await (await fetch('/api/' + n)).json();
  list.insertAdjacentHTML('beforeend', `<p style="height:1500px"><a href="/item/${id}">${id}</a>`);
}
const add = (html, parent = list) => (parent.insertAdjacentHTML('beforeend', html), parent.lastElementChild);"#;

pub(crate) fn settings(scratch: &Path) -> Settings {
    let program =
        find_chromium(None).expect("these tests need Chromium on PATH: install the package `chromium`");
    Settings { program, user_agent: "messor-test".into(), scratch: scratch.into() }
}

pub(crate) fn launch() -> Browser {
    Browser::launch(&settings(Path::new(env!("CARGO_TARGET_TMPDIR")))).unwrap()
}

pub(crate) fn url(path: &str) -> Url {
    Url::parse("https://site.test/").unwrap().join(path).unwrap()
}

pub(crate) fn response(status: u16, headers: &[(&str, &str)], body: &str) -> Answer {
    let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    Answer::Response { status, headers, body: body.into() }
}

pub(crate) fn script(code: &str) -> Answer {
    response(200, &[("Content-Type", "text/javascript")], code)
}

pub(crate) fn page(body: &str, code: &str) -> Answer {
    let html = format!("<!doctype html><div id=list></div>{body}<script>{HELPERS}\n{code}</script>");
    response(200, &[("Content-Type", "text/html; charset=utf-8")], &html)
}

#[derive(Default)]
pub(crate) struct Site {
    answers: HashMap<Url, Answer>,
    open: VecDeque<(u64, Answer)>,
    next_answer: Option<Instant>,
    /// Between one answer and the next.
    pub(crate) pause: Duration,
    pub(crate) log: Vec<Request>,
    pub(crate) most_open: usize,
}

impl Site {
    pub(crate) fn new(body: &str, code: &str) -> Self {
        let api =
            |site: Self, n: u32| site.with(&format!("/api/{n}"), response(200, &[], &(n * 7).to_string()));
        (1..=4).fold(Self::default(), api).with("/", page(body, code))
    }

    pub(crate) fn with(mut self, path: &str, answer: Answer) -> Self {
        self.answers.insert(url(path), answer);
        self
    }

    pub(crate) fn render(&mut self, browser: &mut Browser) -> Rendering {
        self.render_with(browser, &Options::default())
    }

    pub(crate) fn render_with(&mut self, browser: &mut Browser, options: &Options) -> Rendering {
        self.log.clear();
        browser.render(&url("/"), options, self).unwrap()
    }

    pub(crate) fn request(&self, path: &str) -> Option<&Request> {
        self.log.iter().find(|request| request.url == url(path))
    }
}

impl Network for Site {
    fn ask(&mut self, id: u64, request: &Request) {
        let answer = self.answers.get(&request.url).cloned();
        self.open.push_back((id, answer.unwrap_or_else(|| response(200, &[], "{}"))));
        self.most_open = self.most_open.max(self.open.len());
        self.log.push(request.clone());
    }

    fn answers(&mut self, wait: Duration) -> Vec<(u64, Answer)> {
        if self.open.is_empty() || self.next_answer.is_some_and(|due| Instant::now() < due) {
            thread::sleep(wait);
            return Vec::new();
        }
        self.next_answer = Some(Instant::now() + self.pause);
        self.open.pop_front().into_iter().collect()
    }
}

/// Those of the space-separated paths that were not found.
pub(crate) fn missing<'a>(rendering: &Rendering, paths: &'a str) -> Vec<&'a str> {
    paths
        .split_whitespace()
        .filter(|path| rendering.found.iter().all(|found| found.url != url(path)))
        .collect()
}

#[track_caller]
pub(crate) fn assert_found(rendering: &Rendering, paths: &str) {
    assert_eq!(missing(rendering, paths), [""; 0], "{:?}, {:?}", rendering.ended, rendering.errors);
}

pub(crate) fn numbered(prefix: &str, count: u32) -> String {
    (0..count).map(|number| format!("{prefix}{number} ")).collect()
}
