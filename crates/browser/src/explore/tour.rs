//! What a reader does and a harvest may not: zoom far in, search, and go on to other pages in the same tab.
//!
//! Each part has a time budget of its own, so that an endless feed cannot use up the search's.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use url::Url;

use super::{AFTER_CLICK, AFTER_LOAD, Explorer};
use crate::findings::web_url;
use crate::tab::Screen;
use crate::{Act, Ended, Links};

/// A round at least doubles the scale. Zooming ends sooner, after so many rounds that load nothing.
const ZOOM_ROUNDS: usize = 6;
const IDLE_ROUNDS: usize = 2;
const NOTCHES: usize = 3;
/// Nobody waits for a viewer's endless animation, so each wait gives it only a quarter of a second.
const WAITS_FOR_A_ZOOM: usize = 6;

/// What the page offered when it was first opened.
#[derive(Default)]
pub(super) struct Offers {
    has_viewer: bool,
    word: Option<String>,
    has_link: bool,
}

/// See `way` in `page/onward.js`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Way {
    departure: Option<Departure>,
    has_moved: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Departure {
    url: String,
    is_post: bool,
}

impl Explorer<'_, '_> {
    pub(super) fn look_for_offers(&mut self) -> Result<Offers, Ended> {
        Ok(Offers {
            has_viewer: self.has_viewer()?,
            word: self.command("searchWord()")?,
            has_link: self.choose(Links::OfPage)?.is_some(),
        })
    }

    pub(super) fn tour(&mut self, offers: &Offers) -> Result<(), Ended> {
        let mut is_disturbed = self.tab.traffic.findings.prompted;
        if !offers.has_viewer {
            // A click or a scroll may have brought one up.
            self.part(false, Self::zoom)?;
        } else {
            self.part(std::mem::take(&mut is_disturbed), Self::zoom)?;
        }
        if let Some(word) = &offers.word {
            self.part(std::mem::replace(&mut is_disturbed, true), |this| this.search(word))?;
        }
        if offers.has_link {
            self.part(is_disturbed, |this| this.go_on(Links::OfPage))?;
        }
        Ok(())
    }

    fn part(
        &mut self,
        returns: bool,
        work: impl FnOnce(&mut Self) -> Result<(), Ended>,
    ) -> Result<(), Ended> {
        self.tab.allow(self.options.time_budget);
        let done = || {
            if returns {
                self.begin(Act::Return);
                self.tab.use_screen(Screen::USUAL)?;
                self.load()?;
            }
            work(self)
        };
        done().or_else(|ended| if ended == Ended::TimeBudget { Ok(()) } else { Err(ended) })
    }

    fn begin(&mut self, act: Act) {
        self.tab.traffic.begin(&act);
        self.rendering.acts.push((act, self.tab.traffic.findings.errors.len()));
    }

    fn command<T: DeserializeOwned + Default>(&mut self, command: &str) -> Result<T, Ended> {
        let Some(frame) = self.tab.main_frame() else { return Ok(T::default()) };
        Ok(self.tab.run(&frame, command)?.unwrap_or_default())
    }

    fn has_viewer(&mut self) -> Result<bool, Ended> {
        for frame in self.tab.frames() {
            if self.tab.run(&frame, "hasViewer()")? == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn zoom(&mut self) -> Result<(), Ended> {
        if !self.has_viewer()? {
            return Ok(());
        }
        self.begin(Act::Zoom);
        let mut idle = 0;
        for _ in 0..ZOOM_ROUNDS {
            let known = self.tab.traffic.findings.found.len();
            for command in std::iter::repeat_n("turnWheel()", NOTCHES).chain(["pressZoom()"]) {
                self.tab
                    .frames()
                    .iter()
                    .try_for_each(|frame| self.tab.run::<()>(frame, command).map(drop))?;
                self.tab.settle(AFTER_CLICK)?;
            }
            (0..WAITS_FOR_A_ZOOM).try_for_each(|_| self.tab.settle(AFTER_CLICK))?;
            idle = if self.tab.traffic.findings.found.len() > known { 0 } else { idle + 1 };
            if idle == IDLE_ROUNDS {
                break;
            }
        }
        Ok(())
    }

    fn search(&mut self, word: &str) -> Result<(), Ended> {
        self.begin(Act::EnterSearch);
        self.command::<()>("openSearch()")?;
        self.tab.settle(AFTER_CLICK)?;
        if !self.command::<bool>("enterSearch()")? {
            return Ok(());
        }
        self.await_index()?;
        self.begin(Act::Search(word.to_owned()));
        self.command::<()>("mark()")?;
        self.command::<()>(&format!("type({})", json!(word)))?;
        self.await_index()?;
        if self.command::<Vec<String>>("newLinks()")?.is_empty() && !self.send_search()? {
            return Ok(());
        }
        self.go_on(Links::Results)
    }

    /// Presses Enter, and tells whether there is a page that may show results.
    fn send_search(&mut self) -> Result<bool, Ended> {
        self.command::<()>("letFormsRun()")?;
        self.command::<()>("pressEnter()")?;
        self.tab.settle(AFTER_CLICK)?;
        if let Some(departure) = self.command::<Way>("way()")?.departure {
            let Some(url) = web_url(&departure.url) else { return Ok(false) };
            if departure.is_post {
                self.begin(Act::PostSearch(url));
                return Ok(false);
            }
            self.open(&url)?;
        }
        self.await_index().map(|()| true)
    }

    /// An index is often built and searched in a worker, out of sight.
    fn await_index(&mut self) -> Result<(), Ended> {
        self.tab.settle(AFTER_CLICK)?;
        self.tab.await_workers()?;
        self.tab.settle(AFTER_CLICK)
    }

    /// The link that the caller wants followed, with its place in the page's list.
    fn choose(&mut self, kind: Links) -> Result<Option<(usize, Url)>, Ended> {
        let listed: Vec<String> =
            self.command(if kind == Links::Results { "newLinks()" } else { "links()" })?;
        let (places, urls): (Vec<_>, Vec<_>) =
            listed.iter().enumerate().filter_map(|(at, link)| Some((at, web_url(link)?))).unzip();
        Ok(self.tab.traffic.choose(kind, &urls).and_then(|at| Some((*places.get(at)?, urls[at].clone()))))
    }

    /// Clicks first, since an app shows the next page without loading it.
    fn go_on(&mut self, kind: Links) -> Result<(), Ended> {
        let Some((index, link)) = self.choose(kind)? else { return Ok(()) };
        self.begin(if kind == Links::Results { Act::OpenResult } else { Act::OpenLink }(link.clone()));
        self.command::<()>(&format!("follow({index})"))?;
        self.tab.settle(AFTER_CLICK)?;
        let way: Way = self.command("way()")?;
        match way.departure.and_then(|departure| web_url(&departure.url)) {
            None if way.has_moved => self.tab.settle(AFTER_LOAD),
            url => self.open(&url.unwrap_or(link)),
        }
    }

    fn open(&mut self, url: &Url) -> Result<(), Ended> {
        if self.tab.navigate(url)? { self.tab.settle(AFTER_LOAD) } else { Ok(()) }
    }
}
