//! messor's own pages: what each shows. Their markup is in `templates/`.

mod comparison;
mod content;
mod findings;
mod lists;
mod missing;
mod timeline;

use std::io;

use askama::Template;
use itertools::Itertools;
use messor_collection::{Capture, Catalog, Stamp};
use messor_model::volatile::{extension, is_one_of};
use url::Url;

use crate::lookup::Found;
use crate::words::Words;
pub(crate) use comparison::Comparison;
pub(crate) use findings::{FILTERS, Findings};
pub(crate) use lists::{Search, Sites};
pub(crate) use missing::{Missing, nearest_pages, shown_part};
pub(crate) use timeline::Timeline;

pub(crate) const STYLE: &str = include_str!("../../assets/style.css");

#[derive(Template)]
#[template(path = "frame.html")]
pub(crate) struct Frame {
    pub(crate) banner: Banner,
    pub(crate) source: String,
}

#[derive(Template, Default)]
#[template(path = "banner.html")]
pub(crate) struct Banner {
    words: Words,
    pub(crate) url: String,
    stamp: Option<Stamp>,
    earlier: Option<Stamp>,
    later: Option<Stamp>,
    /// The URL that was captured, if it is only a near match.
    near: Option<String>,
    is_cut: bool,
}

impl Banner {
    pub(crate) fn new(
        catalog: &Catalog,
        words: Words,
        asked: &Url,
        found: Option<&Found>,
    ) -> io::Result<Self> {
        let Some(Found { stored, is_near }) = found else {
            return Ok(Self { words, url: asked.to_string(), ..Self::default() });
        };
        let Capture { key, stamp, .. } = &stored.capture;
        // A redirect within the key would only lead back here.
        let is_other =
            |other: &Capture| other.stamp != *stamp && !other.redirects() && other.is_of(&stored.url);
        let stamp_of = |other: Option<io::Result<Capture>>| {
            other.map(|other| other.map(|other| other.stamp)).transpose()
        };
        Ok(Self {
            words,
            url: if *is_near { asked } else { &stored.url }.to_string(),
            stamp: Some(*stamp),
            earlier: stamp_of(catalog.index.earlier(key, *stamp)?.filter_ok(is_other).next())?,
            later: stamp_of(catalog.index.since(key, *stamp)?.filter_ok(is_other).next())?,
            near: is_near.then(|| stored.url.to_string()),
            is_cut: stored.cut.is_some(),
        })
    }
}

/// As far as the index tells. It has no media type for a revisit.
fn looks_like_page(capture: &Capture) -> bool {
    let name = capture.key.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    let has_page_name = || is_one_of(extension(name), " html htm shtml xhtml php asp aspx jsp cfm");
    matches!(capture.status(), None | Some(200))
        && capture.may_be_page()
        && (!capture.is_revisit() || has_page_name())
}
