//! Documents on their way to the engine. They wait in memory until the links between them are known.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;
use messor_collection::{Catalog, Warn, of_key};
use messor_text::{Shelves, Version, in_parallel, text_of};
use messor_warc::surt;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::Progress;
use crate::document::{Document, place};
use crate::engine::Writer;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::words::Analyser;

/// Read side by side, and analysed so.
const AT_ONCE: usize = 64;
const FULL: usize = 48 << 20;
/// What a kill costs at most.
const LONGEST: Duration = Duration::from_secs(30);
/// What a document or a link takes in memory beside its text.
const DOCUMENT_OVERHEAD: usize = 1000;
const LINK_OVERHEAD: usize = 100;
const MOST_NAMED: u64 = 20;

#[derive(Default)]
pub(super) struct Batch {
    /// Each with whether it counts as news, and is not just indexed again.
    unread: Vec<(Version, bool)>,
    /// Each with its key.
    documents: Vec<(String, Document)>,
    pictures: HashSet<String>,
    /// By their targets: the texts, each with a hash of its first page's key.
    links: HashMap<Url, HashMap<String, u64>>,
    weight: usize,
    began: Option<Instant>,
    analysers: Vec<Analyser>,
}

impl Batch {
    /// Tells whether it is time to read.
    pub(super) fn add(&mut self, version: Version, is_news: bool) -> bool {
        self.began.get_or_insert_with(Instant::now);
        self.unread.push((version, is_news));
        self.unread.len() >= AT_ONCE
    }

    pub(super) fn is_full(&self) -> bool {
        self.weight >= FULL || self.began.is_some_and(|began| began.elapsed() > LONGEST)
    }

    pub(super) fn is_overfull(&self) -> bool {
        self.weight >= FULL + FULL / 2
    }

    pub(super) fn read(
        &mut self,
        catalog: &Catalog,
        shelves: &Shelves,
        progress: &mut Progress,
        warn: Warn,
    ) -> Result<()> {
        let read = |_: &mut Analyser, (version, is_news): (Version, bool)| {
            (text_of(catalog, &version.capture, version.replaced), version, is_news)
        };
        for (text, version, is_news) in
            in_parallel(std::mem::take(&mut self.unread), &mut self.analysers, read)
        {
            let capture = &version.capture;
            let text = match text? {
                Some(Ok(text)) => text,
                Some(Err(problem)) if is_news => {
                    progress.unreadable += 1;
                    if progress.unreadable <= MOST_NAMED {
                        warn(&format!("{} of {} is not indexed: {problem}", capture.url(), capture.stamp));
                    }
                    continue;
                }
                _ => continue,
            };
            let Some(page) = Document::of_page(&version, &text, shelves.name(&version.shelf)) else {
                continue;
            };
            (progress.pages, progress.bytes) =
                (progress.pages + u64::from(is_news), progress.bytes + text.bytes * u64::from(is_news));
            self.weight += DOCUMENT_OVERHEAD
                + text.prose.main.len()
                + text.prose.menus.len()
                + text.prose.headings.len()
                + text.prose.terms.len();
            // What only subscribers may read must not make a public page found.
            for (target, words) in
                text.prose.links.into_iter().filter(|(_, words)| !words.is_empty() && !capture.is_granted())
            {
                self.weight += if self.links.contains_key(&target) {
                    0
                } else {
                    3 * LINK_OVERHEAD + target.as_str().len()
                };
                self.links.entry(target).or_default().entry(words).or_insert_with_key(|words| {
                    self.weight += LINK_OVERHEAD + words.len();
                    xxh3_64(capture.key.as_bytes())
                });
            }
            for (url, caption) in text.prose.pictures {
                if !self.pictures.insert(format!(
                    "{} {} {url} {caption}",
                    version.shelf,
                    capture.stamp.year()
                )) {
                    continue;
                }
                self.weight += DOCUMENT_OVERHEAD + 2 * (caption.len() + url.as_str().len());
                let key = surt(url.as_str());
                let mut held = catalog.index.nearest(&key, capture.stamp)?.flatten().take(AT_ONCE);
                if let Some(held) =
                    held.find(|it| it.is_of(&url) && it.status().is_none_or(|status| status == 200))
                {
                    let own_place =
                        place(&shelves.holding(catalog, held.filename()), held.is_granted(), &key);
                    self.documents.push((String::new(), page.of_picture(url, own_place, caption)));
                    progress.pictures += u64::from(is_news);
                }
            }
            self.documents.push((capture.key.clone(), page));
        }
        Ok(())
    }

    pub(super) fn put(
        &mut self,
        catalog: &Catalog,
        ledger: &Ledger,
        writer: &mut dyn Writer,
        languages: &mut BTreeMap<String, u64>,
    ) -> Result<()> {
        let Self { documents, links, analysers, .. } = std::mem::take(self);
        self.analysers = analysers;
        let own: HashSet<&str> = documents.iter().map(|(key, _)| key.as_str()).collect();
        let links = links.into_iter().map(|(target, texts)| (surt(target.as_str()), texts));
        for (key, texts) in links.sorted_unstable_by(|a, b| a.0.cmp(&b.0)) {
            let is_own = own.contains(&*key);
            let is_archived = is_own || catalog.index.forward(of_key(&key))?.next().is_some();
            if is_archived && ledger.add_links(&key, &texts)? && !is_own {
                ledger.mark_stale(&key, false)?;
            }
        }
        drop(own);
        for some in &documents.into_iter().chunks(AT_ONCE) {
            let mut linked = Vec::new();
            for (key, document) in some {
                ledger.mark_fresh(&key, false)?;
                *languages.entry(document.language.into()).or_default() += 1;
                linked.push((document, ledger.links_to(&key)?));
            }
            writer.put(in_parallel(linked, &mut self.analysers, |analyser, (mut document, links)| {
                document.analyse(&links, analyser);
                document
            }))?;
        }
        Ok(())
    }
}
