//! All that is learnt of one site. Judgement orders its queue, and only proof leaves a URL out.
//!
//! A link gets a *hearing* when its turn comes, and is fetched or set aside under its [`Kind`]. What is set aside
//! is *drawn* later, the likeliest kinds first. Each answer is a *lesson* for its kind.

mod credit;
mod failures;
mod generated;
mod hearing;
mod lessons;
mod neighbours;
mod news;
mod past;
mod weighing;

use crate::families::Families;
use crate::kind::{Class, Kind};
use crate::kinds::{Draw, Kinds, Turn};
use crate::labels::Labels;
use crate::novelty::Known;
use crate::provenance::Lineage;
use crate::sessions::Sessions;
use crate::signs::Habits;
pub use failures::Failure;
pub use hearing::{Hearing, Sample};
pub use lessons::{Lesson, Response};

#[derive(Debug, Default)]
pub struct Judge {
    pub(crate) kinds: Kinds,
    pub(crate) families: Families,
    pub(crate) labels: Labels,
    pub(crate) sessions: Sessions,
    pub(crate) habits: Habits,
    /// The last page that worked.
    pub(crate) witness: String,
    /// Whether that has failed too, so that failures say nothing of their folders.
    pub(crate) is_down: bool,
    pub(crate) known: Known,
    /// The size of `known` when it was last handed out to be stored.
    pub(crate) known_stored: u64,
}

/// Kinds whose URLs were left out, and are wanted after all.
#[derive(Debug, PartialEq, Eq)]
pub struct Revival {
    /// No ticket of theirs is lower.
    pub first_ticket: u64,
    kinds: Vec<u32>,
}

impl Revival {
    pub fn covers(&self, lineage: Lineage) -> bool {
        self.kinds.contains(&lineage.kind)
    }
}

impl Judge {
    /// Files a URL under the kind that its hearing gave. A draw gives the `ticket` back.
    pub fn set_aside(&mut self, lineage: Lineage, ticket: u64) {
        self.kinds.set_aside(lineage.kind, ticket);
    }

    pub fn draw(&mut self, turn: Turn) -> Option<Draw> {
        self.kinds.draw(turn)
    }

    pub fn has_waiting(&self) -> bool {
        self.kinds.waiting > 0
    }

    /// Call it after each lesson and each credit.
    pub fn take_revival(&mut self) -> Option<Revival> {
        let mut revival = Revival { first_ticket: u64::MAX, kinds: Vec::new() };
        for kind in self.kinds.all.iter_mut().filter(|kind| kind.left_out > 0 && !kind.is_given_up) {
            kind.left_out = 0;
            revival.first_ticket = revival.first_ticket.min(kind.first_left_out);
            revival.kinds.push(kind.id);
        }
        (!revival.kinds.is_empty()).then_some(revival)
    }

    /// For a harvest that is continued: what was left out is queued again, and folders that failed are tried again.
    pub fn reopen(&mut self, with_traps: bool) {
        self.is_down = false;
        for kind in &mut self.kinds.all {
            if kind.class == Class::Failing {
                (kind.run, kind.repeats, kind.is_given_up) = (0, 0, false);
            }
            kind.left_out *= u32::from(!with_traps && kind.class != Class::Failing);
        }
    }

    /// What the next harvest starts from, if anything: it sets the same kinds aside at once, and needs half the
    /// proof where that is a random sample. It must weigh all text anew, or an unchanged site would bring nothing.
    pub fn legacy(&self) -> Option<Self> {
        let is_settled = |kind: &&Kind| (kind.is_given_up || kind.is_suspect) && kind.class != Class::Failing;
        let suspect = |kind: &Kind| {
            // Half a walk would stop at the same page each time. And where real pages lay apart, they may again.
            let needs_all_patience = |other: &Kind| {
                other.group == kind.group && (other.has_sparse_pages || other.is_chain && other.is_given_up)
            };
            Kind { is_suspect: !self.kinds.all.iter().any(needs_all_patience), ..kind.untried() }
        };
        let all: Vec<Kind> = self.kinds.all.iter().filter(is_settled).map(suspect).collect();
        let sessions = self.sessions.to_be_confirmed();
        (!all.is_empty() || !sessions.0.is_empty()).then(|| Self {
            kinds: Kinds { all, waiting: 0, draws: self.kinds.draws },
            labels: Labels { repeated: self.labels.repeated.clone(), ..Labels::default() },
            sessions,
            ..Self::default()
        })
    }

    /// The site's text as hashes, if it has grown by more than `share` of what was last handed out.
    pub fn text_to_store(&mut self, share: f64) -> Option<Vec<u8>> {
        let size = self.known.len() as u64;
        (size.abs_diff(self.known_stored) as f64 > self.known_stored as f64 * share).then(|| {
            self.known_stored = size;
            self.known.to_bytes()
        })
    }

    pub fn has_stored_text(&self) -> bool {
        self.known_stored > 0
    }

    pub fn recall_text(&mut self, bytes: &[u8]) {
        self.known.recall(bytes);
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let kinds = self.kinds.all.capacity() * size_of::<Kind>() + self.kinds.waiting * 12;
        kinds + self.families.weight() + self.known.weight() + self.labels.counts.allocation_size()
    }
}
