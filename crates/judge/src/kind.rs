//! A kind of link: the unit that is ordered, sampled and, on proof, left out.

use std::collections::VecDeque;

use crate::novelty::{CLEAR, RICH};
use crate::signs::Sign;

/// What sets a kind apart, beside the shape of its URLs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Class {
    /// Links in a page's content, and embeds.
    #[default]
    Content,
    /// A template's links, and any with a query: pagers, tabs, filters and buttons.
    Control,
    Guess,
    SessionCopy,
    OutOfSoft404,
    /// All URLs of a folder in which requests fail.
    Failing,
    /// Links whose pairs were fetched in another order.
    Reordered,
}

/// From this promise up, a kind's next URL is more likely real than not.
const PROMISING: u8 = 128;
/// A kind swells once its pages have named this many more of its family, and half again as many as were fetched.
const SWELLING_FROM: u32 = 40;

/// So many clearly real pages are more than a template's first.
pub(crate) const SEVERAL: u32 = 3;
/// So many earn a kind all of its usual patience.
pub(crate) const CLEAR_ENOUGH: u32 = 16;

/// Set in the id of a kind whose links are bred, and clear in its twin's, whose links are not.
pub(crate) const BRED: u32 = 1;
/// Set in the id of any kind but those that stand for all of a class.
pub(crate) const DISTINCT: u32 = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Kind {
    pub(crate) id: u32,
    pub(crate) class: Class,
    pub(crate) family: u32,
    /// That of its links, if they are a template's button; else 0.
    pub(crate) label: u32,
    /// Kinds whose barren pages name one another are one trap, and share its patience.
    pub(crate) group: u32,
    pub(crate) parameters: u8,
    /// Whether a view named its first link.
    pub(crate) is_from_view: bool,
    /// Whether that combined filters.
    pub(crate) is_filter: bool,
    /// Whether its links only count on from their pages, and the detours of the first.
    pub(crate) is_chain: bool,
    pub(crate) detours: u8,
    /// Whether its paths have ended in several names that other pages have too.
    pub(crate) names_vary: bool,
    /// Whether an empty answer has left open that the same link has something behind it for another item.
    pub(crate) may_fill: bool,
    /// How its last answers went, from 0 to 255. It only orders.
    pub(crate) promise: u8,
    pub(crate) fetched: u32,
    /// Those that brought something of their own, or led to it.
    pub(crate) real: u32,
    /// Those of them that did so clearly.
    pub(crate) clear: u32,
    /// The answers that an estimate may go by, and the real ones. Noise that is found starts them anew.
    pub(crate) sample: (u32, u32),
    /// The most that one after the first has brought.
    pub(crate) heaviest: u32,
    /// Barren answers since the last real one.
    pub(crate) run: u32,
    /// Whether a real page has ever ended such a run.
    pub(crate) has_sparse_pages: bool,
    /// The sum of their signs.
    pub(crate) doubt: u32,
    /// Barren answers that only repeated other pages, or named further controls. In a folder, refusals.
    pub(crate) repeats: u32,
    /// New URLs that its pages named in their own family, or in the one that they came from.
    pub(crate) offspring: u32,
    /// Samples that were taken after it had proved barren.
    pub(crate) late_samples: u8,
    /// Whether the last harvest gave it up.
    pub(crate) is_suspect: bool,
    pub(crate) was_announced: bool,
    /// For a folder: whether its last failure was a block page.
    pub(crate) is_blocked: bool,
    pub(crate) is_given_up: bool,
    pub(crate) left_out: u32,
    /// The lowest ticket of those.
    pub(crate) first_left_out: u64,
    pub(crate) last: Last,
    /// The tickets of the URLs that are set aside.
    pub(crate) waiting: VecDeque<u64>,
}

/// Hashes of a kind's last answers, which the next is held against.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Last {
    /// The end of its path.
    pub(crate) name: u32,
    /// One label can lead to several.
    pub(crate) family: u32,
    pub(crate) sign: Sign,
    /// Whether it was an error, a redirect or a soft 404.
    pub(crate) is_dead: bool,
    /// Whether it came from another URL than the link's.
    pub(crate) is_redirected: bool,
    /// Whether no other page read the same.
    pub(crate) is_unique: bool,
}

/// What an answer showed of its kind.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Yield {
    /// Content of this weight that the site had not shown.
    Real(u32),
    /// Known content that is new to its family, as on the next page of a list.
    Rearranged,
    /// Nothing either way.
    Unknown,
    Barren {
        repeats: bool,
    },
}

impl Kind {
    /// The same kind of link, with nothing known of its answers.
    pub(crate) fn untried(&self) -> Self {
        Self {
            id: self.id,
            class: self.class,
            family: self.family,
            label: self.label,
            group: self.group,
            parameters: self.parameters,
            is_from_view: self.is_from_view,
            is_filter: self.is_filter,
            is_chain: self.is_chain,
            detours: self.detours,
            ..Self::default()
        }
    }

    pub(crate) fn is_bred(&self) -> bool {
        self.id & BRED != 0
    }

    /// Whether it stands for all of its class that a site has beyond the most kinds.
    pub(crate) fn is_overflow(&self) -> bool {
        self.id & DISTINCT == 0
    }

    pub(crate) fn is_promising(&self) -> bool {
        self.promise >= PROMISING
    }

    pub(crate) fn is_swelling(&self) -> bool {
        self.offspring >= SWELLING_FROM.max(self.fetched.saturating_add(self.fetched / 2))
    }

    /// Whether most of its barren pages are other pages' content in yet another form.
    pub(crate) fn multiplies(&self) -> bool {
        self.class == Class::Control && self.repeats * 2 > self.run
    }

    pub(crate) fn has_family(&self, family: u32) -> bool {
        self.family == family || self.last.family == family
    }

    /// Whether it is a button of real pages, which are only so many, and breeds no views of its own.
    pub(crate) fn is_tab(&self) -> bool {
        self.label != 0
            && !self.is_bred()
            && !self.is_from_view
            && !self.is_swelling()
            && self.last.sign < Sign::Action
    }

    /// Whether it is made of items of which more have had a word or a figure of their own than days and months have names.
    pub(crate) fn has_faint_items(&self) -> bool {
        self.class == Class::Content && self.offspring == 0 && self.real > 7 + 12
    }

    /// Whether it may be part of a trap.
    pub(crate) fn is_in_doubt(&self) -> bool {
        self.is_bred() && self.class != Class::Reordered || self.multiplies()
    }

    /// `is_first` is whether the answer brings the template of a control, and so does not count.
    pub(crate) fn note(&mut self, what: Yield, sign: Sign, is_first: bool) {
        let aim = match what {
            Yield::Real(_) if sign > Sign::Hint && self.class != Class::Content => 80,
            Yield::Real(CLEAR..) => 255,
            Yield::Real(_) => 160,
            Yield::Rearranged | Yield::Unknown => 100,
            Yield::Barren { .. } => 0,
        };
        self.promise = ((2 * u32::from(self.promise) + aim) / 3) as u8;
        // Whatever its pages say of themselves, a list of content is fetched whole.
        let sign = if self.class == Class::Content { Sign::None } else { sign };
        match what {
            Yield::Real(_) if is_first => self.doubt += sign as u32,
            Yield::Real(weight) => self.revive(weight),
            Yield::Rearranged => self.recover(),
            Yield::Unknown => {}
            Yield::Barren { repeats } => {
                (self.run, self.doubt) = (self.run.saturating_add(1), self.doubt.saturating_add(sign as u32));
                self.repeats += u32::from(repeats);
            }
        }
        if !is_first {
            let weight = if let Yield::Real(weight) = what { weight } else { 0 };
            // Among articles, a new date is no page.
            let is_trifle = (1..CLEAR).contains(&weight) && self.heaviest >= RICH;
            let is_real = !matches!(what, Yield::Barren { .. }) && !is_trifle;
            self.sample = (self.sample.0.saturating_add(1), self.sample.1.saturating_add(is_real.into()));
            self.heaviest = self.heaviest.max(weight * u32::from(self.fetched > 0));
        }
        self.fetched = self.fetched.saturating_add(1);
    }

    /// For content that one of its pages brought, or led to.
    pub(crate) fn revive(&mut self, weight: u32) {
        self.real = (self.real + 1).min(self.fetched + 1);
        self.has_sparse_pages |= weight >= CLEAR && self.run > 0;
        self.recover();
        if weight >= CLEAR {
            self.clear = (self.clear + 1).min(self.real);
            self.end_run();
            // Items are owed their samples anew. Those of a kind that names its own could keep it going.
            self.late_samples *= u8::from(self.offspring > 0);
        }
    }

    /// Takes back all that its barren answers have shown.
    pub(crate) fn end_run(&mut self) {
        (self.run, self.doubt, self.repeats, self.is_suspect, self.is_given_up) = (0, 0, 0, false, false);
    }

    pub(crate) fn credit(&mut self, weight: u32) {
        self.revive(weight);
        self.real = self.real.min(self.fetched);
        self.sample.1 = self.sample.1.saturating_add(1).min(self.sample.0);
        self.promise = self.promise.saturating_add(if weight >= CLEAR { 255 / 3 } else { 0 });
    }

    /// For a page that names a likely item. Its neighbours are fetched anyway, so many such earn no more patience than a few.
    pub(crate) fn credit_in_advance(&mut self) {
        let most = self.clear.max(CLEAR_ENOUGH);
        self.credit(CLEAR);
        self.clear = self.clear.min(most);
    }

    /// A little that is new pays for two barren pages. So a list lives on it, and a calendar's months do not.
    pub(crate) fn recover(&mut self) {
        (self.run, self.doubt, self.is_given_up) = (self.run.saturating_sub(2), self.doubt / 2, false);
        self.repeats = self.repeats.min(self.run);
    }
}
