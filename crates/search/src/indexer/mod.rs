//! Brings a search index up to date with its archive.
//!
//! The keys of the new WARCs are gone through in order, so a site's pages and the links between them come together, and
//! one key says how far a run has come.

mod batch;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use itertools::Itertools;
use messor_collection::{Access, Archive, Capture, Catalog, Context, END, Warn, of_key};
use messor_text::{RENDERED, Shelves, Version, page_name, versions_of};
use messor_warc::surt;
use xxhash_rust::xxh3::xxh3_64;

use crate::document::place;
use crate::engine::Writer;
use crate::error::{Error, Result};
use crate::ledger::{Ledger, Note};
use crate::place::{About, Place};
use crate::{embedded, solr};
use batch::Batch;

const LEDGER: &str = "ledger.sqlite";

#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// Of the new WARCs' bytes, and how many there are.
    pub passed: u64,
    pub total: u64,
    pub pages: u64,
    pub pictures: u64,
    /// Of the payloads that were read.
    pub bytes: u64,
    pub unreadable: u64,
    /// WARCs that are still being written.
    pub open: u64,
}

pub struct Indexer {
    place: Place,
    about: About,
    ledger: Ledger,
    writer: Box<dyn Writer>,
    shelves: Shelves,
    batch: Batch,
    progress: Progress,
    warn: Warn,
    _lock: File,
}

fn writer_for(place: &Place, about: &About) -> Result<Box<dyn Writer>> {
    Ok(match &about.solr {
        Some(url) => Box::new(solr::Solr::new(url, &about.archive)?.prepared()?),
        None => Box::new(embedded::Writer::open(&place.embedded())?),
    })
}

/// Leaves no document of an index, and no record of one.
fn discard(place: &Place, old: Option<About>, warn: Warn) -> Result<()> {
    // First, so that an index that is half gone is never taken for whole.
    for file in [format!("{LEDGER}-journal"), LEDGER.into()] {
        messor_collection::Disk::default().remove(&place.folder.join(file))?;
    }
    if let Some(old) = old.filter(|old| old.solr.is_some()) {
        let cleared = writer_for(place, &old)
            .and_then(|mut writer| writer.remove(None).and_then(|()| writer.finish(true)));
        cleared.unwrap_or_else(|error| {
            warn(&format!("{error}; its documents with messor_archive:{} stay", old.archive))
        });
    }
    if place.embedded().exists() {
        fs::remove_dir_all(place.embedded()).cannot("remove", &place.embedded())?;
    }
    Ok(())
}

impl Indexer {
    /// `solr` is a collection's URL, or `none`; without it, the index stays where it is.
    pub fn open(root: &Path, solr: Option<&str>, rebuilds: bool, warn: Warn) -> Result<Self> {
        if !root.exists() {
            return Err(messor_collection::Error::NoFolder(root.to_owned()).into());
        }
        let wanted = solr.map(|url| (url != "none").then(|| solr::checked(url)).transpose()).transpose()?;
        let place = Place::of(root);
        fs::create_dir_all(&place.folder).cannot("create", &place.folder)?;
        let lock = File::open(&place.folder).cannot("open", &place.folder)?;
        lock.try_lock().map_err(|_| Error::Busy(root.to_owned()))?;
        let about = match place.read() {
            Ok(about)
                if !rebuilds
                    && wanted.as_ref().is_none_or(|wanted| *wanted == about.solr)
                    && place.folder.join(LEDGER).exists() =>
            {
                about
            }
            Ok(about) if !rebuilds && wanted.as_ref().is_some_and(|wanted| *wanted != about.solr) => {
                let engine = about.solr.unwrap_or_else(|| place.embedded().display().to_string());
                return Err(Error::Usage(format!(
                    "the search index is in {engine}; add --rebuild to make it anew elsewhere"
                )));
            }
            Err(error) if !rebuilds && !matches!(error, Error::NoIndex(_)) => return Err(error),
            old => {
                let about = About::new(wanted.unwrap_or_else(|| old.as_ref().ok()?.solr.clone()));
                // A mistyped address must cost no index.
                about.solr.as_ref().map(|_| writer_for(&place, &about)).transpose()?;
                discard(&place, old.ok(), warn)?;
                about
            }
        };
        let writer = writer_for(&place, &about)?;
        place.write(&about)?;
        let (ledger, shelves) = (Ledger::open(&place.folder.join(LEDGER))?, Shelves::of(root));
        Ok(Self {
            place,
            about,
            ledger,
            writer,
            shelves,
            batch: Batch::default(),
            progress: Progress::default(),
            warn,
            _lock: lock,
        })
    }

    fn archive(&self) -> Result<(Archive, Catalog)> {
        let archive = Archive::open(&self.place.root, Access::unrestricted(), self.warn)?;
        let catalog = archive.view().catalog()?;
        Ok((archive, catalog))
    }

    /// Indexes what is new.
    pub fn update(mut self, show: impl Fn(&Progress)) -> Result<Progress> {
        let (archive, catalog) = self.archive()?;
        // What a killed run had begun comes first, since the cursor speaks only of that.
        self.add_begun_warcs(&archive, &catalog, &show)?;
        let known = self.ledger.warcs()?;
        for (name, warc) in catalog.warcs.iter() {
            if warc.is_open {
                self.progress.open += 1;
            } else if known.get(name).is_none_or(|(size, _)| *size != warc.size) {
                self.ledger.begin_warc(name, warc.size)?;
            }
        }
        if let Some(name) = known.keys().find(|name| catalog.warcs.get(name).is_none()) {
            (self.warn)(&format!("{name} has gone; its pages count until --rebuild, but are not shown"));
        }
        self.add_begun_warcs(&archive, &catalog, &show)?;
        self.finish_with(&catalog)
    }

    fn add_begun_warcs(
        &mut self,
        archive: &Archive,
        catalog: &Catalog,
        show: impl Fn(&Progress),
    ) -> Result<()> {
        let warcs = self.ledger.warcs()?;
        let begun = Vec::from_iter(warcs.iter().filter(|(_, (_, is_done))| !is_done));
        if begun.is_empty() {
            return Ok(());
        }
        self.progress.total += begun.iter().map(|(_, (size, _))| size).sum::<u64>();
        let is_new = |capture: &Capture| warcs.get(capture.filename()).map(|(_, is_done)| !is_done);
        let (cursor, mut last) = (self.ledger.get(Note::Cursor)?.unwrap_or_default(), String::new());
        for capture in archive
            .index_with(begun.iter().map(|(name, _)| name.as_str()))?
            .forward(String::new()..END.into())?
        {
            let capture = capture?;
            if is_new(&capture) != Some(true) {
                continue;
            }
            self.progress.passed += capture.length;
            if capture.key <= cursor || capture.key == last {
                continue;
            }
            match capture.url().strip_prefix(RENDERED) {
                // It is filed apart, and may come a WARC later than its page.
                Some(page) => self.ledger.mark_stale(&surt(page), false)?,
                None => {
                    let versions = versions_of(catalog, &self.shelves, &capture.key, is_new)?;
                    versions
                        .into_iter()
                        .filter(|version| version.has_news)
                        .try_for_each(|version| self.add(catalog, version, true))?;
                }
            }
            last = capture.key;
            if self.batch.is_full() {
                self.ledger.set(Note::Cursor, Some(&last))?;
                self.save(catalog)?;
            }
            show(&self.progress);
        }
        self.ledger.end_warcs()?;
        self.progress.passed = self.progress.total;
        self.save(catalog)
    }

    /// Indexes again what has gained links or rendered text, or has lost something to an erasure.
    fn refresh_stale(&mut self, catalog: &Catalog) -> Result<()> {
        let (warcs, mut last) = (self.ledger.warcs()?, String::new());
        while let Some((key, is_all)) = self.ledger.stale_after(&last)? {
            let versions = versions_of(catalog, &self.shelves, &key, |capture| {
                warcs.get(capture.filename()).map(|_| false)
            })?;
            let mut met = BTreeSet::new();
            for version in versions.into_iter().sorted_by_key(|version| version.last).rev() {
                if met.insert((version.shelf.clone(), page_name(version.capture.url()).to_owned())) || is_all
                {
                    self.add(catalog, version, false)?;
                }
            }
            self.ledger.mark_fresh(&key, true)?;
            last = key;
            if self.batch.is_full() {
                self.save(catalog)?;
            }
        }
        self.save(catalog)
    }

    fn add(&mut self, catalog: &Catalog, version: Version, is_news: bool) -> Result<()> {
        if self.batch.add(version, is_news) {
            self.batch.read(catalog, &self.shelves, &mut self.progress, self.warn)?;
        }
        // One key may have any number of versions.
        if self.batch.is_overfull() { self.put(catalog) } else { Ok(()) }
    }

    fn put(&mut self, catalog: &Catalog) -> Result<()> {
        self.batch.read(catalog, &self.shelves, &mut self.progress, self.warn)?;
        self.batch.put(catalog, &self.ledger, &mut *self.writer, &mut self.about.languages)
    }

    fn save(&mut self, catalog: &Catalog) -> Result<()> {
        self.put(catalog)?;
        self.place.write(&self.about)?;
        self.writer.commit()?;
        self.ledger.commit()
    }

    /// Removes all that is from the captures of these keys, before they are erased. [`Self::finish`] puts back what stays.
    pub fn forget(&mut self, keys: &BTreeSet<String>) -> Result<()> {
        let catalog = self.archive()?.1;
        self.ledger.set(Note::Purge, Some(""))?;
        self.ledger.remove_links_from(keys.iter().map(|key| xxh3_64(key.as_bytes())))?;
        keys.iter().try_for_each(|key| self.ledger.mark_stale(key, true))?;
        self.ledger.commit()?;
        for keys in &keys.iter().chunks(500) {
            let mut places = BTreeSet::new();
            for key in keys {
                for capture in catalog.index.forward(of_key(key))? {
                    let shelf = self.shelves.holding(&catalog, capture?.filename());
                    places.extend([false, true].map(|is_granted| place(&shelf, is_granted, key)));
                }
            }
            self.writer.remove(Some(&Vec::from_iter(places)))?;
        }
        self.writer.commit()
    }

    pub fn finish(self) -> Result<Progress> {
        let catalog = self.archive()?.1;
        self.finish_with(&catalog)
    }

    fn finish_with(mut self, catalog: &Catalog) -> Result<Progress> {
        self.refresh_stale(catalog)?;
        self.writer.finish(self.ledger.get(Note::Purge)?.is_some())?;
        self.ledger.set(Note::Purge, None)?;
        self.ledger.commit().map(|()| self.progress)
    }

    /// The address of its Solr collection.
    pub fn solr(&self) -> Option<&str> {
        self.about.solr.as_deref()
    }
}
