//! messor's own pages: what each shows. Their markup is in `templates/`.

mod lists;
mod timeline;

use std::io;

use askama::Template;
use itertools::Itertools;
use messor_collection::{Capture, Catalog, Index, Stamp, of_key};
use messor_warc::surt;
use url::Url;

use crate::Absence;
use crate::lookup::Found;
pub(crate) use lists::{Search, Sites};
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
    pub(crate) url: String,
    stamp: Option<Stamp>,
    earlier: Option<Stamp>,
    later: Option<Stamp>,
    /// The URL that was captured, if it is only a near match.
    near: Option<String>,
    is_cut: bool,
}

impl Banner {
    pub(crate) fn new(catalog: &Catalog, asked: &Url, found: Option<&Found>) -> io::Result<Self> {
        let Some(Found { stored, is_near }) = found else {
            return Ok(Self { url: asked.to_string(), ..Self::default() });
        };
        let Capture { key, stamp, .. } = &stored.capture;
        // A redirect within the key would only lead back here.
        let is_other = |other: &Capture| {
            other.stamp != *stamp
                && !matches!(other.status(), Some(300..=303 | 305..400))
                && other.is_of(&stored.url)
        };
        let stamp_of = |other: Option<io::Result<Capture>>| {
            other.map(|other| other.map(|other| other.stamp)).transpose()
        };
        Ok(Self {
            url: if *is_near { asked } else { &stored.url }.to_string(),
            stamp: Some(*stamp),
            earlier: stamp_of(catalog.index.earlier(key, *stamp)?.filter_ok(is_other).next())?,
            later: stamp_of(catalog.index.since(key, *stamp)?.filter_ok(is_other).next())?,
            near: is_near.then(|| stored.url.to_string()),
            is_cut: stored.cut.is_some(),
        })
    }
}

#[derive(Template)]
#[template(path = "missing.html")]
pub(crate) struct Missing<'a> {
    collection: &'a str,
    origin: &'a str,
    url: &'a Url,
    stamp: Stamp,
    is_blocked: bool,
    embargo: Option<&'a str>,
    absence: Option<Absence>,
    has_header: bool,
}

impl<'a> Missing<'a> {
    pub(crate) fn new(
        collection: &'a str,
        origin: &'a str,
        url: &'a Url,
        stamp: Stamp,
        index: &'a Index,
        absence: Option<Absence>,
        has_header: bool,
    ) -> io::Result<Self> {
        let (rules, absence) = (index.rules(), absence.map(|absence| shown_part(absence, url, index)));
        let (is_blocked, absence) = (rules.blocks(url.as_str()), absence.transpose()?.flatten());
        Ok(Self { collection, origin, url, stamp, is_blocked, embargo: rules.embargo(), absence, has_header })
    }

    fn site(&self) -> &str {
        &self.url[url::Position::BeforeHost..url::Position::AfterPort]
    }
}

/// What a harvest knows is held back with its captures.
fn shown_part(absence: Absence, url: &Url, index: &Index) -> io::Result<Option<Absence>> {
    let rules = index.rules();
    if rules.is_empty() {
        return Ok(Some(absence));
    }
    let has_capture = |index: &Index, url: &Url| {
        let mut captures =
            index.forward(of_key(&surt(url.as_str())))?.filter_ok(|capture| capture.is_of(url));
        captures.next().transpose().map(|capture| capture.is_some())
    };
    if Stamp::start_of(&absence.harvest) > Some(rules.newest_shown())
        || has_capture(&index.unrestricted(), url)?
    {
        return Ok(None);
    }
    let mut via = Vec::new();
    for page in absence.via {
        if Url::parse(&page).map_or(Ok(false), |page| has_capture(index, &page))? {
            via.push(page);
        }
    }
    Ok(Some(Absence { reason: absence.gist.clone(), via, ..absence }))
}
