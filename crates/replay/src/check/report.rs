//! What a check found, as a page and as JSON.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use askama::Template;
use itertools::Itertools;
use messor_collection::IoContext;
use serde::Serialize;

use super::page::Checked;

/// The result of a check.
#[derive(Template, Serialize)]
#[template(path = "report.html")]
pub struct Report {
    pages_in_archive: usize,
    /// The sound ones last; before that, by how much they differ from the harvest, and then by their faults.
    pages: Vec<Checked>,
}

/// A longer list is folded.
const LISTED: usize = 8;

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Leaves a fault to the page that has it by itself, or else every page that links there would seem broken.
fn keep_faults_at_home(pages: &mut [Checked]) {
    let gaps = pages.iter().flat_map(|page| &page.missing).filter(|gap| !gap.is_elsewhere);
    let gaps: HashSet<String> = gaps.map(|gap| gap.url.clone()).collect();
    let errors = pages.iter().flat_map(|page| &page.errors).filter(|error| !error.is_elsewhere);
    let errors: HashSet<String> = errors.map(|error| error.message.clone()).collect();
    for page in pages {
        page.requests -=
            page.missing.extract_if(.., |gap| gap.is_elsewhere && gaps.contains(&gap.url)).count();
        page.errors.retain(|error| !(error.is_elsewhere && errors.contains(&error.message)));
    }
}

impl Report {
    pub(super) fn new(mut pages: Vec<Checked>, pages_in_archive: usize) -> Self {
        keep_faults_at_home(&mut pages);
        pages.sort_by_key(|page| {
            Reverse((!page.is_sound(), page.percent_different(), page.faults(), page.mended.len()))
        });
        Self { pages_in_archive, pages }
    }

    /// The totals, in a few sentences.
    pub fn verdict(&self) -> String {
        let sum = |of: fn(&Checked) -> usize| self.pages.iter().map(of).sum::<usize>();
        let missing = self.pages.iter().flat_map(|page| &page.missing).unique_by(|gap| &gap.url).count();
        let mut verdict = format!(
            "Checked {} of {}: {} sound. Served {} of {}; {}, {}.",
            self.pages.len(),
            count(self.pages_in_archive, "page"),
            sum(|page| page.is_sound().into()),
            sum(|page| page.served),
            count(sum(|page| page.requests), "request"),
            count(missing, "missing resource"),
            count(sum(|page| page.errors.len()), "script error"),
        );
        if let compared @ 1.. = sum(|page| page.difference.is_some().into()) {
            let (compared, changed) = (count(compared, "page"), sum(|page| page.differs().into()));
            verdict += &format!(" Compared {compared} with the harvest: {changed} changed.");
        }
        if let mended @ 1.. = self.pages.iter().flat_map(|page| &page.mended).unique().count() {
            verdict += &format!(" The patch mended {}.", count(mended, "resource"));
        }
        verdict
    }

    /// Gives the path of the page.
    pub(super) fn save(&self, folder: &Path) -> io::Result<PathBuf> {
        let (page, data) = (folder.join("report.html"), folder.join("report.json"));
        fs::write(&page, self.to_string()).cannot("write", page.display())?;
        fs::write(&data, serde_json::to_vec_pretty(self)?).cannot("write", data.display())?;
        Ok(page)
    }
}
