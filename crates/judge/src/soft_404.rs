//! Tells the page that a site gives for a missing one, by asking for a page that it cannot have.

use std::collections::VecDeque;

use messor_model::Want;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::family::top_folder;
use crate::features::{Features, Form, made_up_name};
use crate::noise::Noise;
use crate::steady::{Likenesses, Steady};

/// Pages that are compared for answering alike.
const RECENT_PAGES: usize = 16;
const MAX_PROBES: usize = 3;

#[derive(Debug, Default)]
pub struct Soft404s {
    /// The top folders in which a missing page was asked for, and the likenesses of those that answered.
    pub(crate) probed: Vec<u32>,
    pub(crate) likenesses: Vec<u32>,
    pub(crate) home: u32,
    /// The wording and address of the last pages.
    pub(crate) recent: VecDeque<(u32, u64)>,
}

fn without_index(path: &str) -> &str {
    let (folder, file) = path.rsplit_once('/').unwrap_or_default();
    if file.is_empty() || file.starts_with("index.") || file.starts_with("default.") { folder } else { path }
}

impl Soft404s {
    pub fn has(&self, likeness: u32) -> bool {
        likeness != 0 && self.likenesses.contains(&likeness)
    }

    /// They are 0 if the page can never be a soft 404.
    pub(crate) fn likenesses_of(
        &mut self,
        want: Want,
        url: &Url,
        page: &Features,
        noise: &Noise,
    ) -> Likenesses {
        if page.form != Form::Page {
            return Likenesses::default();
        }
        let likenesses = Steady::of(page, noise).likenesses();
        if want == Want::Seed || url.query().is_none() && without_index(url.path()).is_empty() {
            self.home = likenesses.wording;
            return Likenesses::default();
        }
        // A scripted app answers every route with its home page.
        if page.marks.has_script && likenesses.wording == self.home {
            Likenesses::default()
        } else {
            likenesses
        }
    }

    /// Tells whether it is new.
    pub(crate) fn add(&mut self, page: Likenesses) -> bool {
        let is_new = !page.wholes.iter().any(|likeness| *likeness == 0 || self.has(*likeness));
        for likeness in page.wholes {
            self.likenesses.extend((likeness != 0 && !self.has(likeness)).then_some(likeness));
        }
        is_new
    }

    /// A URL beside `url` that no site has, if another has lately had the same wording and the folder is untried.
    pub(crate) fn probe_if_alike(&mut self, url: &Url, wording: u32) -> Option<Url> {
        let address = xxh3_64(without_index(url.path()).as_bytes())
            ^ url.query().map_or(0, |query| xxh3_64(query.as_bytes()));
        let is_alike = self.recent.iter().any(|&(other, at)| other == wording && at != address);
        self.recent.truncate(RECENT_PAGES - 1);
        self.recent.push_front((wording, address));
        let folder = xxh3_64(top_folder(url).as_bytes()) as u32;
        if !is_alike || self.probed.len() >= MAX_PROBES || self.probed.contains(&folder) {
            return None;
        }
        self.probed.push(folder);
        url.join(&made_up_name(url)).ok()
    }
}
