//! What an order would take from a collection, and what would stay. Two passes over the index tell that.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, BufRead};

use messor_collection::{Capture, Catalog, END, Resolved, page_behind, starting_with};
use messor_warc::{Digest, Reader, surt};
use xxhash_rust::xxh3::xxh3_64;

use crate::aim::{Aim, page_of};

/// Beyond this, URLs are only counted.
const MOST_LISTED: usize = 1000;
pub(crate) const SCREENSHOT: &str = "urn:view:";

/// Captures by URL.
#[derive(Debug, Default)]
pub struct Tally {
    pub captures: u64,
    /// The first URLs, each with its number of captures.
    pub urls: BTreeMap<String, u64>,
}

impl Tally {
    fn add(&mut self, capture: &Capture) {
        self.captures += 1;
        if self.urls.len() < MOST_LISTED || self.urls.contains_key(capture.url()) {
            *self.urls.entry(capture.url().to_owned()).or_default() += 1;
        }
    }
}

/// What an erasure takes, and what it leaves that may be the same.
#[derive(Debug, Default)]
pub struct Findings {
    pub taken: Tally,
    /// The screenshots of pages that show something that is taken.
    pub screenshots: Tally,
    pub same_payload: Tally,
    /// At URLs that differ only by case, a query or a final slash.
    pub alike: Tally,
}

#[derive(Default)]
pub(crate) struct Survey {
    /// The WARCs that hold what is taken.
    pub(crate) holders: BTreeSet<String>,
    /// The index keys of its pages.
    pub(crate) keys: BTreeSet<String>,
    /// What must be done while that is still there, by WARC: the revisits that need it, by their offsets.
    pub(crate) dependents: BTreeMap<String, BTreeMap<u64, Capture>>,
    /// The pages that it was fetched for as an embed.
    pub(crate) showing: HashSet<String>,
    /// The WARCs with screenshots of those.
    pub(crate) depicting: BTreeSet<String>,
}

impl Survey {
    /// `has_checks` is whether there are screenshots beside the WARCs.
    pub(crate) fn of(
        catalog: &Catalog,
        aim: &Aim,
        has_checks: bool,
        findings: &mut Findings,
    ) -> io::Result<Self> {
        let (mut survey, mut payloads) = (Self::default(), HashSet::new());
        let has_pictures = has_checks || catalog.index.forward(starting_with(SCREENSHOT))?.next().is_some();
        let empty = Digest::of(&[]).to_string();
        for capture in catalog.index.forward(String::new()..END.into())? {
            let capture = capture?;
            if aim.takes_capture(&capture) {
                findings.taken.add(&capture);
                survey.keys.insert(page_behind(capture.url()).map_or_else(|| capture.key.clone(), surt));
                payloads.insert(xxh3_64(capture.digest().as_bytes()));
                if !survey.holders.contains(capture.filename()) {
                    survey.holders.insert(capture.filename().to_owned());
                }
                let page = has_pictures.then(|| embedding_page(catalog, &capture)).flatten();
                survey.showing.extend(page.filter(|page| !aim.names(page)));
            } else if capture.url().contains(aim.extent.site())
                && aim.period.contains(capture.stamp)
                && page_of(capture.url()).is_some_and(|url| aim.extent.resembles(&url))
            {
                findings.alike.add(&capture);
            }
        }
        let mut last = Resolved::default();
        for capture in catalog.index.forward(String::new()..END.into())?.take_while(|_| !payloads.is_empty())
        {
            let capture = capture?;
            if !capture.is_revisit() {
                last = Resolved::default();
            }
            if survey.is_screenshot(capture.url()) && aim.period.contains(capture.stamp) {
                findings.screenshots.add(&capture);
                survey.depicting.insert(capture.filename().to_owned());
            }
            if !payloads.contains(&xxh3_64(capture.digest().as_bytes())) || aim.takes_capture(&capture) {
                continue;
            }
            // The page for all missing URLs is nothing to warn of.
            if capture.field("digest") != empty && capture.status().is_none_or(|status| status < 300) {
                findings.same_payload.add(&capture);
            }
            let stored =
                capture.is_revisit().then(|| catalog.stored_after(capture.clone(), &mut last)).transpose()?;
            if stored.flatten().is_some_and(|stored| stored.originals.iter().any(|it| aim.takes_capture(it)))
            {
                survey
                    .dependents
                    .entry(capture.filename().to_owned())
                    .or_default()
                    .insert(capture.offset, capture);
            }
        }
        Ok(survey)
    }

    pub(crate) fn is_screenshot(&self, target: &str) -> bool {
        target.strip_prefix(SCREENSHOT).is_some_and(|page| self.showing.contains(page))
    }

    pub(crate) fn warcs(&self) -> BTreeSet<&String> {
        self.holders.iter().chain(self.dependents.keys()).chain(&self.depicting).collect()
    }
}

/// By the metadata record, which is the second after a response.
fn embedding_page(catalog: &Catalog, capture: &Capture) -> Option<String> {
    let start = capture.offset + capture.length;
    let mut reader =
        Reader::starting_at(catalog.warcs.read(capture.filename(), start..u64::MAX).ok()?, start);
    reader.next_record().ok()?;
    let record = reader
        .next_record()
        .ok()?
        .filter(|it| it.kind() == "metadata" && it.target() == Some(capture.url()))?;
    let lines: Vec<String> = record.lines().take(3).collect::<io::Result<_>>().ok()?;
    let field = |name| lines.iter().find_map(|line| line.strip_prefix(name));
    field("via: ")
        .filter(|_| field("hopsFromSeed: ").is_some_and(|hops| hops.ends_with(['E', 'X'])))
        .map(str::to_owned)
}
