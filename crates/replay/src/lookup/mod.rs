//! Chooses the capture that answers for a URL and a time.

mod candidates;
mod near;
mod own_arguments;
mod variants;

use std::io;

use messor_collection::{Capture, Catalog, Stamp, Stored, is_same};
use messor_warc::surt;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use candidates::{Candidates, Rank};
pub(crate) use near::callback;
pub(crate) use variants::chosen_in;

/// How many records are opened in search of one that answers for a URL.
const MAX_OPENED: usize = 64;
/// How many redirects are followed, within a key or in search of a circle.
const MAX_HOPS: usize = 4;

/// A page's part is better from another day than a failure of its server.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Need {
    Page,
    /// A script's call, to which a refusal may be the true answer.
    Data,
    /// A picture, a script or the like, for which a refusal or a page is of no use.
    File,
}

#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    pub(crate) url: &'a Url,
    pub(crate) stamp: Stamp,
    /// The [`call_query`](messor_warc::call_query) of a script's call.
    pub(crate) post: Option<&'a str>,
    pub(crate) need: Need,
    /// A capture named by its very URL and time is given even if it only redirects within its key.
    pub(crate) is_literal: bool,
    /// The words of the URL that the page's screen or its dice chose.
    pub(crate) chosen: &'a [String],
    /// Passes over all redirects.
    pub(crate) must_arrive: bool,
}

impl<'a> Wanted<'a> {
    pub(crate) fn new(url: &'a Url, stamp: Stamp) -> Self {
        Self { url, stamp, post: None, need: Need::Page, is_literal: false, chosen: &[], must_arrive: false }
    }

    fn names(&self, stored: &Stored) -> bool {
        stored.capture.stamp == self.stamp && stored.url == *self.url
    }
}

pub(crate) struct Found {
    pub(crate) stored: Stored,
    /// Its URL differs from the one asked for.
    pub(crate) is_near: bool,
}

pub(crate) fn find(catalog: &Catalog, wanted: Wanted) -> io::Result<Option<Found>> {
    let found = find_first(catalog, wanted)?;
    let Some(mut target) =
        found.as_ref().and_then(|found| found.stored.redirect()).filter(|_| !wanted.is_literal)
    else {
        return Ok(found);
    };
    // A site that sends a reader round for a cookie answers the same URL with its page the second time.
    let Some(page) = find_first(catalog, Wanted { must_arrive: true, ..wanted })? else { return Ok(found) };
    for _ in 0..MAX_HOPS {
        if surt(target.as_str()) == page.stored.capture.key {
            return Ok(Some(page));
        }
        let next = find_first(catalog, Wanted { need: wanted.need, ..Wanted::new(&target, wanted.stamp) })?;
        let Some(next) = next.and_then(|next| next.stored.redirect()) else { break };
        target = next;
    }
    Ok(found)
}

fn find_first(catalog: &Catalog, wanted: Wanted) -> io::Result<Option<Found>> {
    let url = wanted.url.as_str();
    let key = match wanted.post {
        Some(post) => surt(&format!("{url}{}{post}", if url.contains('?') { '&' } else { '?' })),
        None => surt(url),
    };
    if catalog.index.rules().blocks_capture(&key, url) {
        return Ok(None);
    }
    if let Some(stored) = best_of(catalog, &key, wanted, &mut Vec::new())? {
        return Ok(Some(Found { stored, is_near: false }));
    }
    let near = if wanted.must_arrive { None } else { near_match(catalog, &key, wanted)? };
    Ok(near.map(|stored| Found { stored, is_near: true }))
}

fn near_match(catalog: &Catalog, key: &str, wanted: Wanted) -> io::Result<Option<Stored>> {
    // Most indexers file a POST under its plain URL.
    let plain = wanted.post.map(|_| surt(wanted.url.as_str()));
    let has_path = |stored: &Stored| {
        is_same(stored.url.path().trim_end_matches('/'), wanted.url.path().trim_end_matches('/'))
    };
    for key in near::keys(&catalog.index, key, wanted)?.into_iter().chain(plain) {
        if let Some(stored) = best_of(catalog, &key, wanted, &mut Vec::new())?.filter(has_path) {
            return Ok(Some(stored));
        }
    }
    if let Some(bare) = near::possible_search_page(key)
        && let Some(page) =
            best_of(catalog, bare, wanted, &mut Vec::new())?.filter(has_path).filter(near::is_static)
    {
        return Ok(Some(page));
    }
    if let Some(page) = own_arguments::page_without(catalog, key, wanted)?.filter(has_path) {
        return Ok(Some(page));
    }
    if let Some(tile) = variants::canonical_tile(key)
        && let Some(stored) = best_of(catalog, &tile, wanted, &mut Vec::new())?
    {
        return Ok(Some(stored));
    }
    let Some(variant) = variants::find(&catalog.index, key, wanted)? else { return Ok(None) };
    let stored = catalog.stored(variant.capture)?.filter(|stored| stored.status == 200);
    Ok(stored.filter(|stored| !variant.must_be_picture || stored.media_type().starts_with("image/")))
}

/// One URL of a key often redirects to another. `followed` has the targets that were tried already.
fn best_of(
    catalog: &Catalog,
    key: &str,
    wanted: Wanted,
    followed: &mut Vec<Url>,
) -> io::Result<Option<Stored>> {
    // A part of a file is the last resort.
    let (mut cut, mut part, mut failure) = (None::<(Rank, Stored)>, None, None);
    let (mut opened, mut has_own, mut redirects) = (0, false, false);
    let is_near = key != surt(wanted.url.as_str());
    for candidate in Candidates::new(catalog.index.nearest(key, wanted.stamp)?, wanted, is_near) {
        let (rank, capture) = candidate?;
        if rank.is_elsewhere_on_site() && is_other_id(capture.url(), wanted.url) {
            continue;
        }
        has_own |= !rank.is_elsewhere_on_site();
        if wanted.must_arrive && capture.redirects() {
            continue;
        }
        // Another page must not stand in for one that is held but cannot be shown.
        if opened == MAX_OPENED || rank.is_elsewhere_on_site() && has_own && !redirects {
            break;
        }
        match &cut {
            Some((first, _)) if !first.is_same_page(rank) => continue,
            Some((_, cut)) if !may_complete(&capture, cut) => continue,
            _ => opened += 1,
        }
        let stored = match catalog.stored(capture) {
            Ok(Some(stored))
                if stored.status != 304 && !(wanted.must_arrive && stored.redirect().is_some()) =>
            {
                stored
            }
            Ok(_) => continue,
            Err(error) => {
                failure = failure.or(Some(error));
                continue;
            }
        };
        let target = stored.redirect().filter(|target| surt(target.as_str()) == key);
        match (&cut, target) {
            (Some((_, cut)), _) if stored.cut.is_some() || stored.status != cut.status => {}
            (_, Some(target)) if wanted.is_literal && wanted.names(&stored) && target != stored.url => {
                return Ok(Some(stored));
            }
            (_, Some(target)) => {
                redirects = true;
                if target != *wanted.url && followed.len() < MAX_HOPS && !followed.contains(&target) {
                    followed.push(target.clone());
                    let moved = Wanted { url: &target, is_literal: false, ..wanted };
                    if let Some(stored) = best_of(catalog, key, moved, followed)? {
                        return Ok(Some(stored));
                    }
                }
            }
            (None, _) if stored.status == 206 => part = part.or(Some(stored)),
            _ if stored.cut.is_none() || wanted.need == Need::Page && wanted.names(&stored) => {
                return Ok(Some(stored));
            }
            _ => cut = Some((rank, stored)),
        }
    }
    match (cut.map(|(_, stored)| stored).or(part), failure) {
        (None, Some(error)) => Err(error),
        (found, _) => Ok(found),
    }
}

/// Whether, as far as the index tells, `other` may be the whole of what `cut` has the start of.
fn may_complete(other: &Capture, cut: &Stored) -> bool {
    (other.digest().is_empty() || other.digest() != cut.capture.digest())
        && (other.is_revisit() || other.status().is_none_or(|status| status == cut.status || status == 206))
}

/// Authors vary in which words they capitalise, but only ids have capitals where the other has none, and the reverse.
fn is_other_id(held: &str, wanted: &Url) -> bool {
    let Ok(held) = Url::parse(held) else { return false };
    let [held, wanted] =
        [&held, wanted].map(|url| percent_decode_str(&url[Position::BeforePath..]).collect::<Vec<u8>>());
    let has_capital = |one: &[u8], other: &[u8]| {
        one.iter().zip(other).any(|(a, b)| a.is_ascii_uppercase() && b.is_ascii_lowercase())
    };
    held.eq_ignore_ascii_case(&wanted) && has_capital(&held, &wanted) && has_capital(&wanted, &held)
}
