//! A URL's captures: how many in each month, and a list of them.

use std::collections::BTreeMap;
use std::io;

use askama::Template;
use itertools::Itertools;
use messor_collection::{Capture, Catalog, Stamp, of_key};
use messor_warc::surt;
use url::Url;

const ROWS: usize = 100;

#[derive(Template)]
#[template(path = "timeline.html")]
pub(crate) struct Timeline<'a> {
    collection: &'a str,
    url: &'a Url,
    total: u64,
    years: BTreeMap<i16, [u64; 12]>,
    /// The latest first, each with how it compares with the one before.
    rows: Vec<(Capture, &'static str)>,
    older: Option<Stamp>,
}

impl<'a> Timeline<'a> {
    /// `None` if there is no capture at all.
    pub(crate) fn new(
        catalog: &Catalog,
        collection: &'a str,
        url: &'a Url,
        until: Stamp,
    ) -> io::Result<Option<Self>> {
        let (mut total, mut years, mut listed) = (0, BTreeMap::<i16, [u64; 12]>::new(), Vec::new());
        for capture in catalog.index.backward(of_key(&surt(url.as_str())))? {
            let capture = capture?;
            total += 1;
            years.entry(capture.stamp.year()).or_default()[capture.stamp.month() as usize - 1] += 1;
            if capture.stamp <= until && listed.len() <= ROWS {
                listed.push(capture);
            }
        }
        let compare = |(capture, before): (&Capture, &Capture)| match (capture.digest(), before.digest()) {
            ("", _) | (_, "") => "",
            (now, then) if now == then => "unchanged",
            _ => "changed",
        };
        let changes: Vec<_> = listed.iter().tuple_windows().map(compare).chain(["first"]).collect();
        let older = listed.get(ROWS).map(|capture| capture.stamp);
        let rows = listed.into_iter().zip(changes).take(ROWS).collect();
        Ok((total > 0).then_some(Self { collection, url, total, years, rows, older }))
    }
}
