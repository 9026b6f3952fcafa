//! Sorts what a page's requests came to: served, missing, or no fault of the archive.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use messor_browser::{Act, Request, RequestKind, is_tracker};
use messor_model::volatile::is_cache_buster;
use messor_model::{Method, count};
use url::{Position, Url};

use super::page::{Checked, Gap, Remedy};
use super::search::Word;

const LIVE_SEARCH: &str = "the site's server answers this search, which no archive can do";

/// How a request fell short.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shortfall {
    Absent,
    /// It has a capture, which is of no use.
    Spoilt,
    /// No capture would help.
    InReplay,
}

/// When something happened, in words that follow its name.
pub(super) fn occasion(act: &Act) -> String {
    let on =
        |what: &str, address| format!("on {what} {}", super::original(address).as_ref().unwrap_or(address));
    match act {
        Act::Return => "on coming back to the page".into(),
        Act::Zoom => "on zooming in".into(),
        Act::EnterSearch => "on entering the search box".into(),
        Act::Search(word) => format!("on searching for “{word}”"),
        Act::PostSearch(_) => "on searching".into(),
        Act::OpenResult(address) => on("the search result", address),
        Act::OpenLink(address) => on("the second page", address),
    }
}

pub(super) fn is_elsewhere(act: &Act) -> bool {
    matches!(act, Act::OpenResult(_) | Act::OpenLink(_))
}

#[derive(Default)]
pub(super) struct Notes {
    pub(super) checked: Checked,
    /// The URLs that led to something that the page could use.
    pub(super) usable: BTreeSet<String>,
    act: Option<Act>,
    /// From the typing until the search is left.
    word: Option<Word>,
    /// Whether the requests are for the results that a search lists.
    are_results: bool,
    noted: HashSet<String>,
}

impl Notes {
    pub(super) fn begin(&mut self, act: &Act) {
        let named = |address| super::original(address).unwrap_or_else(|| address.clone());
        self.act = Some(act.clone());
        match act {
            Act::Return => self.word = None,
            Act::Zoom => self.checked.steps.push("Zoomed in".into()),
            Act::EnterSearch => {}
            Act::Search(word) => {
                self.word = Some(Word(word.clone()));
                self.checked.steps.push(format!("Searched for “{word}”"));
            }
            Act::PostSearch(address) => {
                let request = Request::of_page(address.clone());
                let gap = self.gap(&request, &named(address), LIVE_SEARCH.into());
                self.checked.remarks.push(Gap { method: Method::Post.to_string(), ..gap });
            }
            Act::OpenResult(address) => {
                self.checked.steps.push(format!("Opened the result {}", named(address)))
            }
            Act::OpenLink(address) => self.checked.steps.push(format!("Went on to {}", named(address))),
        }
        self.are_results = matches!(act, Act::OpenResult(_));
    }

    /// The search has brought up so many results on the site.
    pub(super) fn list_results(&mut self, number: usize) {
        self.are_results = true;
        if let Some(step) = self.checked.steps.last_mut() {
            *step += &match number {
                0 => ", which showed no result on another page".into(),
                _ => format!(", which showed {}", count(number as u64, "result")),
            };
        }
    }

    /// The URL as a harvest would know it, without the word that was typed.
    pub(super) fn untyped(&self, url: &Url) -> Url {
        self.word.as_ref().map_or_else(|| url.clone(), |word| word.taken_from(url))
    }

    pub(super) fn serve(&mut self) {
        self.checked.requests += 1;
        self.checked.served += 1;
    }

    pub(super) fn remark(&mut self, request: &Request, url: &Url, reason: String) {
        let gap = self.gap(request, url, reason);
        if self.is_news(&gap, url) {
            self.checked.remarks.push(gap);
        }
    }

    pub(super) fn miss(&mut self, request: &Request, url: &Url, reason: String, shortfall: Shortfall) {
        if let Some(excuse) = self.excuse(request, url) {
            return self.remark(request, url, excuse.into());
        }
        let remedy = Remedy {
            url: self.untyped(url).into(),
            is_link: request.kind == RequestKind::Document,
            is_spoilt: shortfall == Shortfall::Spoilt,
        };
        let can_be_fetched = shortfall != Shortfall::InReplay && request.method() == Method::Get;
        let gap = Gap { remedy: can_be_fetched.then_some(remedy), ..self.gap(request, url, reason) };
        if self.is_news(&gap, url) {
            self.checked.requests += 1;
            self.checked.missing.push(gap);
        }
    }

    /// Why no harvest could be expected to have it.
    fn excuse(&self, request: &Request, url: &Url) -> Option<&'static str> {
        let is_search = self.word.as_ref().is_some_and(|word| match self.are_results {
            true => word.is_asked_by(url),
            false => word.is_sent_by(request, url),
        });
        let is_pages_own =
            request.kind == RequestKind::Data && !request.prompted && request.other_method.is_none();
        if is_tracker(url) {
            Some("an analytics or advert service")
        } else if is_search {
            Some(LIVE_SEARCH)
        } else if request.is_form {
            Some("it sends a form, which a harvest does not")
        } else {
            (request.method() == Method::Post && !is_pages_own)
                .then_some("it could change the site, so a harvest does not send it")
        }
    }

    fn gap(&self, request: &Request, url: &Url, reason: String) -> Gap {
        Gap {
            url: url.to_string(),
            method: request.method_name().into(),
            reason,
            when: self.act.as_ref().map(occasion),
            is_elsewhere: self.act.as_ref().is_some_and(is_elsewhere),
            remedy: None,
        }
    }

    /// A page that polls lacks one thing, however often it asks.
    fn is_news(&mut self, gap: &Gap, url: &Url) -> bool {
        let steady =
            url.query().unwrap_or_default().split('&').filter(|part| !is_cache_buster(part)).join("&");
        self.noted.insert(format!("{} {}?{steady}", gap.method, &url[..Position::AfterPath]))
    }
}
