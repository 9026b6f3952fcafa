//! Answers a query for one reader. Each hit is held against the archive itself before it is shown.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use itertools::Itertools;
use messor_collection::{Capture, Catalog, Period, Stamp, of_key};
use messor_text::{Shelves, page_name};
use messor_warc::surt;
use parking_lot::Mutex;

use crate::document::Stored;
use crate::engine::{Answer, Facet, Finder, Plan};
use crate::error::{Error, Result};
use crate::hidden::Windows;
use crate::place::{About, Place};
use crate::query::Query;
use crate::snippet::Snippet;
use crate::{embedded, ranking, solr};

/// No result lies deeper.
const DEEPEST: usize = 10_000;
/// A page's versions are counted among this many of its latest captures.
const COUNTED: usize = 300;

#[derive(Debug)]
pub struct Hit {
    /// One that the reader may see, in the period asked for.
    pub capture: Capture,
    pub title: String,
    pub snippet: Snippet,
    pub kind: String,
    pub media_type: String,
    pub language: String,
    pub collection: String,
    /// The page that shows a picture.
    pub source: String,
    /// The first capture of each of the page's versions, the latest first.
    pub versions: Vec<Stamp>,
}

#[derive(Debug, Default)]
pub struct Results {
    /// Pages, as in the facets and the years.
    pub total: u64,
    pub hits: Vec<Hit>,
    pub facets: Vec<(Facet, Vec<(String, u64)>)>,
    pub years: BTreeMap<i16, u64>,
    /// Words that no page has, each with the one that was searched for in its place.
    pub respelled: Vec<(String, String)>,
}

struct Open {
    /// When its files last changed.
    version: [Option<SystemTime>; 2],
    about: About,
    finder: Box<dyn Finder>,
}

/// It follows its index as that is made and updated.
pub struct Searcher {
    place: Place,
    shelves: Shelves,
    open: Mutex<Option<Arc<Open>>>,
    windows: Windows,
}

impl Searcher {
    pub fn of(root: &Path) -> Self {
        Self {
            place: Place::of(root),
            shelves: Shelves::of(root),
            open: Mutex::default(),
            windows: Windows::default(),
        }
    }

    pub fn has_index(&self) -> bool {
        self.place.about_path().exists()
    }

    /// Refuses an index that is not where `--solr` says.
    pub fn check_engine(&self, solr: &str) -> Result<()> {
        match self.place.read()?.solr == (solr != "none").then(|| solr::checked(solr)).transpose()? {
            true => Ok(()),
            false => {
                Err(Error::Usage("the search index is elsewhere; leave out --solr, or add --rebuild".into()))
            }
        }
    }

    fn opened(&self) -> Result<Arc<Open>> {
        let files = [self.place.about_path(), self.place.embedded().join("meta.json")];
        let (version, mut open) =
            (files.map(|file| file.metadata().and_then(|file| file.modified()).ok()), self.open.lock());
        if let Some(open) = open.as_ref().filter(|open| open.version == version) {
            return Ok(open.clone());
        }
        let about = self.place.read()?;
        let finder: Box<dyn Finder> = match &about.solr {
            Some(url) => Box::new(solr::Solr::new(url, &about.archive)?),
            None => Box::new(embedded::Finder::open(&self.place.embedded())?),
        };
        Ok(open.insert(Arc::new(Open { version, about, finder })).clone())
    }

    /// `catalog` is the archive as this reader may see it.
    pub fn search(&self, catalog: &Catalog, query: &Query, offset: usize, limit: usize) -> Result<Results> {
        let open = self.opened()?;
        if query.is_empty() {
            return Ok(Results::default());
        }
        let mut plan = ranking::plan(query, &open.about.languages, catalog.index.rules().is_empty());
        (plan.offset, plan.limit) = (offset.min(DEEPEST), limit.min(DEEPEST - offset.min(DEEPEST)));
        let answer = self.find(catalog, query, plan)?;
        let (found, mut hits) = (answer.hits.len(), Vec::new());
        for (stored, date) in answer.hits {
            hits.extend(checked(catalog, query, stored, date)?);
        }
        let facets = Facet::ALL.into_iter().zip(answer.facets).collect();
        Ok(Results {
            total: answer.total.saturating_sub((found - hits.len()) as u64),
            hits,
            facets,
            years: answer.years,
            respelled: Vec::new(),
        })
    }

    /// The titles and texts of a plan's hits.
    pub(crate) fn texts(&self, catalog: &Catalog, query: &Query, plan: Plan) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        for (stored, date) in self.find(catalog, query, plan)?.hits {
            let text = format!("{} {}", stored.title, stored.text);
            texts.extend(checked(catalog, query, stored, date)?.map(|_| text));
        }
        Ok(texts)
    }

    fn find(&self, catalog: &Catalog, query: &Query, plan: Plan) -> Result<Answer> {
        // The index has each month's first capture only.
        let from = query.period.from.and_then(|from| Stamp::start_of(&from.to_string()[..6]));
        let windows = self.windows.of(catalog, &self.shelves, Period { from, ..query.period })?;
        self.opened()?.finder.find(&Plan { windows, ..plan })
    }
}

/// `None` if the reader may see no capture of it.
fn checked(catalog: &Catalog, query: &Query, stored: Stored, date: Stamp) -> Result<Option<Hit>> {
    let Stored { url, digest, title, text, source, language, kind, media_type, collection } = stored;
    let (key, is_picture) = (surt(&url), !source.is_empty());
    let is_own = |it: &Capture| {
        page_name(it.url()) == page_name(&url)
            && it.status().is_none_or(|status| status == 200 || status == 304)
    };
    let is_it =
        |it: &Capture| is_own(it) && (is_picture || it.digest() == digest && query.period.contains(it.stamp));
    let Some(capture) = catalog.index.nearest(&key, date)?.filter_ok(is_it).next().transpose()? else {
        return Ok(None);
    };
    if is_picture && catalog.index.forward(of_key(&surt(&source)))?.next().is_none() {
        return Ok(None);
    }
    let latest: Vec<Capture> =
        catalog.index.backward(of_key(&key))?.take(COUNTED).filter_ok(is_own).try_collect()?;
    let versions =
        latest.iter().rev().unique_by(|it| it.digest()).map(|it| it.stamp).sorted().rev().collect();
    let snippet = Snippet::of(if is_picture { &title } else { &text }, query, &language);
    Ok(Some(Hit { capture, title, snippet, kind, media_type, language, collection, source, versions }))
}
