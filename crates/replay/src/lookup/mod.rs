//! Chooses the capture that answers for a URL and a time.

mod near;
mod revisit;
mod stored;

use std::cmp::Reverse;
use std::io;

use itertools::Itertools;
use messor_warc::surt;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::archive::Catalog;
use crate::index::Capture;
use crate::stamp::Stamp;
pub(crate) use near::callback;
pub(crate) use stored::Stored;

/// How many of a key's nearest captures are weighed.
const CANDIDATES: usize = 24;

#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    pub(crate) url: &'a Url,
    pub(crate) stamp: Stamp,
    /// The [`post_query`](messor_warc::post_query) of a POST.
    pub(crate) post: Option<&'a str>,
    /// A page's part is better from another day than a server's passing failure.
    pub(crate) is_embed: bool,
    /// A capture named by its very URL and time is given even if it only redirects within its key.
    pub(crate) is_literal: bool,
}

impl<'a> Wanted<'a> {
    pub(crate) fn new(url: &'a Url, stamp: Stamp) -> Self {
        Self { url, stamp, post: None, is_embed: false, is_literal: false }
    }
}

pub(crate) struct Found {
    pub(crate) stored: Stored,
    /// Its query differs from the one asked for.
    pub(crate) is_near: bool,
}

impl Catalog {
    pub(crate) fn find(&self, wanted: Wanted) -> io::Result<Option<Found>> {
        let url = wanted.url.as_str();
        let key = match wanted.post {
            Some(post) => surt(&format!("{url}{}{post}", if url.contains('?') { '&' } else { '?' })),
            None => surt(url),
        };
        if let Some(stored) = self.best_of(&key, wanted)? {
            return Ok(Some(Found { stored, is_near: false }));
        }
        // Most indexers file a POST under its plain URL.
        let plain = wanted.post.map(|_| surt(url));
        for key in near::keys(&self.index, &key, wanted.stamp)?.into_iter().chain(plain) {
            if let Some(stored) = self.best_of(&key, wanted)? {
                return Ok(Some(Found { stored, is_near: true }));
            }
        }
        Ok(None)
    }

    /// One key covers `/a`, `/A` and `/a/`, with either scheme, and one of them often redirects to another.
    fn best_of(&self, key: &str, wanted: Wanted) -> io::Result<Option<Stored>> {
        let mut candidates: Vec<Capture> =
            self.index.nearest(key, wanted.stamp)?.take(CANDIDATES).try_collect()?;
        rank(&mut candidates, wanted);
        let mut failure = None;
        while let Some(capture) = candidates.pop() {
            match self.stored(capture) {
                Ok(Some(stored)) if answers(&stored, wanted) => return Ok(Some(stored)),
                Ok(Some(stored)) => {
                    stored.redirect().inspect(|url| rank(&mut candidates, Wanted { url, ..wanted }));
                }
                Ok(None) => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        failure.map_or(Ok(None), Err)
    }
}

/// The best comes last.
fn rank(candidates: &mut [Capture], wanted: Wanted) {
    candidates.sort_by_cached_key(|capture| {
        let url = Url::parse(capture.url()).ok();
        let has_failed = wanted.is_embed && matches!(capture.status(), Some(429 | 500..));
        let has_path = url
            .as_ref()
            .is_some_and(|url| is_same(&url[Position::BeforePath..], &wanted.url[Position::BeforePath..]));
        (
            !has_failed,
            has_path,
            Reverse(capture.stamp.seconds_from(wanted.stamp)),
            url.as_ref() == Some(wanted.url),
        )
    });
}

/// Browsers differ in which characters they escape.
pub(crate) fn is_same(one: &str, other: &str) -> bool {
    percent_decode_str(one).eq(percent_decode_str(other))
}

fn answers(stored: &Stored, wanted: Wanted) -> bool {
    match stored.redirect() {
        Some(target) if surt(target.as_str()) == stored.capture.key => {
            let is_named = stored.capture.stamp == wanted.stamp && stored.url == *wanted.url;
            wanted.is_literal && is_named && target != stored.url
        }
        _ => stored.status != 304,
    }
}
