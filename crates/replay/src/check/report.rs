//! What a check found, as a page and as JSON.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use askama::Template;
use itertools::Itertools;
use messor_browser::Request;
use messor_collection::IoContext;
use serde::Serialize;
use url::Url;

#[derive(Clone, Serialize)]
pub(super) struct Gap {
    pub(super) url: String,
    method: String,
    reason: String,
    #[serde(skip)]
    pub(super) can_be_fetched: bool,
}

impl Gap {
    pub(super) fn new(request: &Request, url: &Url, reason: String, can_be_fetched: bool) -> Self {
        Self { url: url.to_string(), method: request.method().to_string(), reason, can_be_fetched }
    }
}

#[derive(Clone, Default, Serialize)]
pub(super) struct Checked {
    pub(super) url: String,
    pub(super) captured: String,
    pub(super) title: String,
    /// Relative to the report.
    pub(super) screenshot: Option<String>,
    pub(super) requests: usize,
    pub(super) served: usize,
    pub(super) missing: Vec<Gap>,
    pub(super) errors: Vec<String>,
    /// What was missing before a patch.
    pub(super) mended: Vec<String>,
    /// What the live page lacked too, or what is left out on purpose.
    pub(super) remarks: Vec<Gap>,
    /// The URLs that led to something that the page could use.
    #[serde(skip)]
    pub(super) usable: BTreeSet<String>,
}

impl Checked {
    fn is_sound(&self) -> bool {
        self.missing.is_empty() && self.errors.is_empty()
    }
}

/// The result of a check.
#[derive(Template, Serialize)]
#[template(path = "report.html")]
pub struct Report {
    pages_in_archive: usize,
    /// Those with most faults first.
    pages: Vec<Checked>,
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Report {
    pub(super) fn new(mut pages: Vec<Checked>, pages_in_archive: usize) -> Self {
        pages.sort_by_key(|page| {
            std::cmp::Reverse((page.missing.len() + page.errors.len(), page.mended.len()))
        });
        Self { pages_in_archive, pages }
    }

    /// The totals, in a few sentences.
    pub fn verdict(&self) -> String {
        let sum = |of: fn(&Checked) -> usize| self.pages.iter().map(of).sum::<usize>();
        let missing = self.pages.iter().flat_map(|page| &page.missing).unique_by(|gap| &gap.url).count();
        let mended = self.pages.iter().flat_map(|page| &page.mended).unique().count();
        format!(
            "Checked {} of {}: {} sound. Served {} of {}; {}, {}.{}",
            self.pages.len(),
            count(self.pages_in_archive, "page"),
            sum(|page| page.is_sound().into()),
            sum(|page| page.served),
            count(sum(|page| page.requests), "request"),
            count(missing, "missing resource"),
            count(sum(|page| page.errors.len()), "script error"),
            if mended == 0 {
                String::new()
            } else {
                format!(" The patch mended {}.", count(mended, "resource"))
            },
        )
    }

    /// Gives the path of the page.
    pub(super) fn save(&self, folder: &Path) -> io::Result<PathBuf> {
        let (page, data) = (folder.join("report.html"), folder.join("report.json"));
        fs::write(&page, self.to_string()).cannot("write", page.display())?;
        fs::write(&data, serde_json::to_vec_pretty(self)?).cannot("write", data.display())?;
        Ok(page)
    }
}
