//! The captures of one index key, gathered by what they hold.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use messor_collection::{Capture, Catalog, Stamp, of_key};

/// What a page's rendered text is filed under.
pub const RENDERED: &str = "urn:text:";

/// Tells which collection a WARC belongs to.
pub struct Shelves {
    root: PathBuf,
    own_name: String,
}

impl Shelves {
    pub fn of(root: &Path) -> Self {
        let own_name =
            root.canonicalize().ok().and_then(|root| Some(root.file_name()?.display().to_string()));
        Self { root: root.to_owned(), own_name: own_name.unwrap_or_default() }
    }

    /// Its folder below the root, without `collections/` and `archive/`.
    pub fn holding(&self, catalog: &Catalog, warc: &str) -> String {
        let folder =
            catalog.warcs.get(warc).and_then(|warc| warc.path.strip_prefix(&self.root).ok()?.parent());
        let folder =
            folder.map(
                |folder| if folder.ends_with("archive") { folder.parent().unwrap_or(folder) } else { folder },
            );
        folder
            .map(|folder| folder.strip_prefix("collections").unwrap_or(folder).display().to_string())
            .unwrap_or_default()
    }

    /// As people know it.
    pub fn name<'a>(&'a self, shelf: &'a str) -> &'a str {
        if shelf.is_empty() { &self.own_name } else { shelf }
    }
}

/// One payload of one page in one collection.
pub struct Version {
    pub shelf: String,
    /// Its first capture, or the one that holds the payload.
    pub capture: Capture,
    /// Its first capture in each month.
    pub dates: Vec<Stamp>,
    pub last: Stamp,
    pub captures: u64,
    /// Whether one of those dates is that of a new capture.
    pub has_news: bool,
    /// When the page next had other content.
    pub replaced: Option<Stamp>,
}

/// A URL without its scheme and `www.`.
pub fn page_name(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    rest.strip_prefix("www.").unwrap_or(rest)
}

/// Oldest first. `is_new` tells of each capture whether it is, or gives `None` if it does not count.
pub fn versions_of(
    catalog: &Catalog,
    shelves: &Shelves,
    key: &str,
    is_new: impl Fn(&Capture) -> Option<bool>,
) -> io::Result<Vec<Version>> {
    let (mut versions, mut places, mut latest) =
        (Vec::<Version>::new(), HashMap::new(), HashMap::<_, usize>::new());
    for capture in catalog.index.forward(of_key(key))? {
        let capture = capture?;
        let is_page = capture.status().is_none_or(|status| status == 200 || status == 304)
            && capture.url().starts_with("http")
            && !capture.key.contains("__wb_method=");
        let Some(is_new) = is_new(&capture).filter(|_| is_page) else { continue };
        let (shelf, stamp) = (shelves.holding(catalog, capture.filename()), capture.stamp);
        let page = (shelf.clone(), page_name(capture.url()).to_owned());
        let at = *places
            .entry((page.clone(), capture.is_granted(), capture.digest().to_owned()))
            .or_insert(versions.len());
        if let Some(before) = latest.insert(page, at).filter(|before| *before != at) {
            versions[before].replaced.get_or_insert(stamp);
        }
        let Some(version) = versions.get_mut(at) else {
            versions.push(Version {
                shelf,
                capture,
                dates: vec![stamp],
                last: stamp,
                captures: 1,
                has_news: is_new,
                replaced: None,
            });
            continue;
        };
        if (version.last.year(), version.last.month()) != (stamp.year(), stamp.month()) {
            version.dates.push(stamp);
            version.has_news |= is_new;
        }
        (version.last, version.captures) = (stamp, version.captures + 1);
        if version.capture.is_revisit() && !capture.is_revisit() {
            version.capture = capture;
        }
    }
    Ok(versions)
}
