//! messor's own pages: what each shows. Their markup is in `templates/`.

mod lists;
mod timeline;

use std::io;

use askama::Template;
use itertools::Itertools;
use messor_warc::surt;
use url::Url;

use crate::Absence;
use crate::access::Rules;
use crate::archive::Catalog;
use crate::index::Capture;
use crate::lookup::Found;
use crate::stamp::Stamp;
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
}

impl Banner {
    pub(crate) fn new(catalog: &Catalog, asked: &Url, found: Option<&Found>) -> io::Result<Self> {
        let Some(Found { stored, is_near }) = found else {
            return Ok(Self { url: asked.to_string(), ..Self::default() });
        };
        let Capture { key, stamp, .. } = &stored.capture;
        // A redirect within the key would only lead back here.
        let is_other =
            |other: &Capture| other.stamp != *stamp && !matches!(other.status(), Some(300..=303 | 305..400));
        let stamp_of = |other: Option<io::Result<Capture>>| {
            other.map(|other| other.map(|other| other.stamp)).transpose()
        };
        Ok(Self {
            url: if *is_near { asked } else { &stored.url }.to_string(),
            stamp: Some(*stamp),
            earlier: stamp_of(catalog.index.earlier(key, *stamp)?.filter_ok(is_other).next())?,
            later: stamp_of(catalog.index.since(key, *stamp)?.filter_ok(is_other).next())?,
            near: is_near.then(|| stored.url.to_string()),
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
    /// What a harvest knows is held back with its captures.
    pub(crate) fn new(
        collection: &'a str,
        origin: &'a str,
        url: &'a Url,
        stamp: Stamp,
        rules: &'a Rules,
        absence: Option<Absence>,
        has_header: bool,
    ) -> Self {
        let mut absence =
            absence.filter(|absence| Stamp::start_of(&absence.harvest) <= Some(rules.newest_shown()));
        absence.iter_mut().for_each(|absence| absence.via.retain(|page| !rules.blocks(&surt(page))));
        let is_blocked = rules.blocks(&surt(url.as_str()));
        Self { collection, origin, url, stamp, is_blocked, embargo: rules.embargo(), absence, has_header }
    }

    fn site(&self) -> &str {
        &self.url[url::Position::BeforeHost..url::Position::AfterPort]
    }
}
