//! The rules of several files as one: what any of them withholds is withheld. In a home, a collection's own files
//! hold only for its captures.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use messor_warc::surt;

use super::Aim;
use super::rule_set::RuleSet;
use crate::period::Period;
use crate::stamp::Stamp;

/// The access rules at one moment, for one reader. The default withholds nothing.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    files: Arc<[RuleFile]>,
    /// Whether captures that were made with a secret need a rule that opens them.
    closes_granted: bool,
    /// `None` is in no reading room.
    reader: Option<IpAddr>,
}

#[derive(Debug)]
pub(super) struct RuleFile {
    pub(super) path: PathBuf,
    pub(super) set: Arc<RuleSet>,
    /// It opens only what lies below this.
    pub(super) folder: PathBuf,
    /// The one that it is confined to.
    pub(super) collection: Option<PathBuf>,
}

/// What the rules go by.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub key: &'a str,
    pub url: &'a str,
    pub stamp: Stamp,
    pub is_granted: bool,
}

/// What a reader is told of a rule that closes a URL.
pub struct Closure {
    pub reason: String,
    pub has_reading_room: bool,
}

impl Rules {
    pub(super) fn of(mut files: Vec<RuleFile>) -> Self {
        files.retain(|file| !file.set.is_empty() || file.set.opens_any());
        Self { files: files.into(), closes_granted: true, reader: None }
    }

    pub(crate) fn for_reader(&self, reader: Option<IpAddr>) -> Self {
        Self { reader, ..self.clone() }
    }

    fn sets(&self) -> impl Iterator<Item = &RuleSet> {
        self.files.iter().map(|file| &*file.set)
    }

    fn common_sets(&self) -> impl Iterator<Item = &RuleSet> {
        self.files.iter().filter(|file| file.collection.is_none()).map(|file| &*file.set)
    }

    /// `places` are the real paths of a capture's collection and WARC. If they are unknown, the rules of all collections
    /// withhold it, and none opens it.
    pub(crate) fn withholds(&self, subject: Subject, places: impl Fn() -> Option<[PathBuf; 2]>) -> bool {
        let Subject { key, url, stamp, is_granted } = subject;
        let lies_in =
            |folder: &Path| places().map(|places| places.iter().any(|place| place.starts_with(folder)));
        let closes = |RuleFile { set, collection, .. }: &RuleFile| {
            (collection.is_some() && stamp > set.newest_shown()
                || set.blocks_capture(key, url)
                || set.closings(key, url, self.reader).any(|terms| terms.captured.contains(stamp)))
                && collection.as_ref().is_none_or(|collection| lies_in(collection) != Some(false))
        };
        let opens = |file: &RuleFile| {
            file.set.opens(key, url, stamp, self.reader) && lies_in(&file.folder) == Some(true)
        };
        self.files.iter().any(closes) || is_granted && self.closes_granted && !self.files.iter().any(opens)
    }

    /// Why some or all captures of a URL are closed.
    pub fn closure(&self, url: &str) -> Option<Closure> {
        let key = surt(url);
        let terms = self.sets().find_map(|set| set.closings(&key, url, self.reader).next())?;
        Some(Closure { reason: terms.reason.clone(), has_reading_room: !terms.reading_rooms.is_empty() })
    }

    /// Parts a period into stretches within which a capture's time makes no difference, without those under an embargo
    /// of all collections. Each comes with a mark, which is equal where the same URLs are withheld.
    pub fn stretches(&self, period: Period) -> Vec<(RangeInclusive<Stamp>, Vec<u64>)> {
        let (first, last) = (
            period.from.unwrap_or(Stamp::EARLIEST),
            period.to.unwrap_or(Stamp::LATEST).min(self.newest_shown()),
        );
        let embargoes = Vec::from_iter(
            self.files.iter().map(|file| file.collection.as_ref().map(|_| file.set.newest_shown())),
        );
        let periods = || self.sets().flat_map(RuleSet::terms).map(|terms| terms.captured);
        let mut ends =
            BTreeSet::from_iter(embargoes.iter().copied().chain(periods().map(|period| period.to)).flatten());
        ends.extend(periods().filter_map(|period| Some(period.from?.plus(-1))).chain([last]));
        let mut start = first;
        let stretch = |end: Stamp| {
            let sets = self.files.iter().zip(&embargoes).map(|(file, newest)| {
                file.set.edition << 1 | u64::from(newest.is_some_and(|newest| end > newest))
            });
            let terms = self.sets().flat_map(RuleSet::terms).map(|terms| {
                u64::from(terms.captured.contains(end) && terms.is_in_force()) << 1
                    | u64::from(terms.has_room_for(self.reader))
            });
            (std::mem::replace(&mut start, end.plus(1))..=end, sets.chain(terms).collect())
        };
        ends.into_iter().filter(|end| (first..=last).contains(end)).map(stretch).collect()
    }

    /// The lines of the sites that any rule names, in order. All other URLs fare alike.
    pub fn named_ranges(&self) -> Vec<Range<String>> {
        let starts = self.sets().flat_map(RuleSet::named).flat_map(|aim| {
            let joints = if aim.path.is_some() { &[")", ":"][..] } else { &[")", ":", ","] };
            joints.iter().map(|joint| format!("{}{joint}", aim.host))
        });
        let mut starts = Vec::from_iter(BTreeSet::from_iter(starts));
        starts.dedup_by(|later, earlier| later.starts_with(&*earlier));
        starts.into_iter().map(|start| start.clone()..format!("{start}{}", char::MAX)).collect()
    }

    pub fn closes_granted(&self) -> bool {
        self.closes_granted
    }

    /// Whether they withhold nothing of the public web.
    pub fn is_empty(&self) -> bool {
        self.sets().all(RuleSet::is_empty)
    }

    /// The files that have any rule.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| &*file.path)
    }

    /// Each file, with its blocks' lines and the keys that they are aimed at.
    pub(crate) fn aims(&self) -> impl Iterator<Item = (&Path, &[(usize, Aim)])> {
        self.files().zip(self.sets().map(RuleSet::aims))
    }

    /// The longest period, as the operator wrote it.
    pub fn embargo(&self) -> Option<&str> {
        self.sets().min_by_key(|set| set.newest_shown())?.embargo()
    }

    /// No later capture is shown of any collection.
    pub fn newest_shown(&self) -> Stamp {
        self.common_sets().map(RuleSet::newest_shown).min().unwrap_or(Stamp::LATEST)
    }

    /// Up to here no embargo holds.
    pub fn newest_shown_everywhere(&self) -> Stamp {
        self.sets().map(RuleSet::newest_shown).min().unwrap_or(Stamp::LATEST)
    }

    /// Whether all of a URL's captures are closed, in any collection.
    pub fn blocks(&self, url: &str) -> bool {
        let is_closed = |set: &RuleSet| {
            set.closings(&surt(url), url, self.reader).any(|terms| terms.captured.is_all_time())
        };
        self.sets().any(|set| set.blocks(url) || is_closed(set))
    }

    /// A capture's key says more than its URL if it is a POST's, and less if a session id was cut out of it.
    pub fn blocks_capture(&self, key: &str, url: &str) -> bool {
        self.common_sets().any(|set| set.blocks_capture(key, url))
    }

    /// A start of `key` such that all index lines with it are blocked. `None` does not mean that it is shown.
    pub(crate) fn blocked_start(&self, key: &str) -> Option<String> {
        self.common_sets().find_map(|set| set.blocked_start(key))
    }
}
