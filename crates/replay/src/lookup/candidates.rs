//! The captures of one index key, in the order in which they may answer for a URL.
//!
//! A key covers `/a`, `/A` and `/a/`, with either scheme and with or without `www.`. These can be different
//! pages, so a URL's own captures come first, however many and however near the others are.

use std::collections::VecDeque;
use std::io;

use messor_collection::{Capture, Captures, is_same};
use url::Url;

use super::{Need, Wanted};

/// How many of each rank are held back while better ones are looked for.
const MAX_HELD: usize = 24;
/// Sites move from one scheme to the other, so a capture under the other counts as this much farther off.
const OTHER_SCHEME_SECONDS: u64 = 365 * 24 * 3600;
/// A script's call that was refused is made again with the script's cookie, so a refusal counts as this much farther off.
const REFUSAL_SECONDS: u64 = 6 * 3600;

/// What speaks against a capture, the gravest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    has_other_path: bool,
    has_other_query: bool,
    is_unfit: bool,
    has_other_host: bool,
    has_other_scheme: bool,
}

impl Rank {
    pub(super) fn of(capture: &Capture, wanted: Wanted) -> Self {
        let is_unfit = match (wanted.need, capture.status()) {
            (Need::Page, _) | (_, Some(404 | 410)) => false,
            (_, Some(429 | 500..)) | (Need::File, Some(400..)) => true,
            (need, status) => {
                need == Need::File && status == Some(200) && capture.field("mime") == "text/html"
            }
        };
        if capture.url() == wanted.url.as_str() {
            return Self { is_unfit, ..Self::default() };
        }
        let url = Url::parse(capture.url()).ok();
        let differs =
            |part: fn(&Url) -> &str| !url.as_ref().is_some_and(|url| is_same(part(url), part(wanted.url)));
        Self {
            has_other_path: differs(Url::path),
            has_other_query: differs(|url| url.query().unwrap_or_default()),
            is_unfit,
            has_other_host: differs(|url| url.host_str().unwrap_or_default()),
            has_other_scheme: differs(Url::scheme),
        }
    }

    /// Whether both are captures of one page, as it may have moved between schemes.
    pub(super) fn is_same_page(self, other: Self) -> bool {
        let page = |rank: Self| (rank.has_other_path, rank.has_other_query, rank.has_other_host);
        page(self) == page(other)
    }

    pub(super) fn is_elsewhere_on_site(self) -> bool {
        self.has_other_path || self.has_other_query
    }
}

/// Reads the index only as far as it has to.
pub(super) struct Candidates<'a, C> {
    nearest: std::iter::Fuse<C>,
    wanted: Wanted<'a>,
    /// Whether the key is that of a near match, whose query is known to differ.
    is_near: bool,
    /// The best first, each with its distance in time.
    held: VecDeque<(Rank, u64, Capture)>,
    /// No capture that is still unread is nearer than this.
    reach: u64,
}

impl<'a, C: Captures> Candidates<'a, C> {
    pub(super) fn new(nearest: C, wanted: Wanted<'a>, is_near: bool) -> Self {
        Self { nearest: nearest.fuse(), wanted, is_near, held: VecDeque::new(), reach: 0 }
    }

    fn hold(&mut self, capture: Capture) {
        let mut rank = Rank::of(&capture, self.wanted);
        rank.has_other_query &= !self.is_near;
        self.reach = capture.stamp.seconds_from(self.wanted.stamp);
        let is_refusal = self.wanted.need == Need::Data
            && capture.status().is_some_and(|status| messor_model::REFUSALS.contains(&status));
        let distance = self.reach
            + if rank.has_other_scheme { OTHER_SCHEME_SECONDS } else { 0 }
            + if is_refusal { REFUSAL_SECONDS } else { 0 };
        let place = |rank, distance| (Rank { has_other_scheme: false, ..rank }, distance);
        if self.held.iter().filter(|(other, ..)| *other == rank).count() < MAX_HELD {
            let at = self.held.partition_point(|held| place(held.0, held.1) <= place(rank, distance));
            self.held.insert(at, (rank, distance, capture));
        }
    }
}

impl<C: Captures> Iterator for Candidates<'_, C> {
    type Item = io::Result<(Rank, Capture)>;

    fn next(&mut self) -> Option<Self::Item> {
        let cannot_be_beaten = |(rank, distance, _): &(Rank, u64, Capture), reach| {
            Rank { has_other_scheme: false, ..*rank } == Rank::default() && *distance <= reach
        };
        while !self.held.front().is_some_and(|best| cannot_be_beaten(best, self.reach)) {
            match self.nearest.next() {
                Some(Ok(capture)) => self.hold(capture),
                Some(Err(error)) => return Some(Err(error)),
                None => break,
            }
        }
        self.held.pop_front().map(|(rank, _, capture)| Ok((rank, capture)))
    }
}
