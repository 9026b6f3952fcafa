//! A site's gaps: its URLs that are missing, by reason, each with the sample that says how many of them are real.

use messor_judge::{Estimate, Sample};
use messor_model::{Cause, Key, Outcome, Stage, Trap, UnsentPost};

use crate::census::Census;
use crate::renders::SiteRenders;
use crate::shelf::{Result, Shelf, get_value, part};

/// Beyond so many, a site's further decisions of one reason share a gap, and no sample speaks for it.
const MOST_GAPS: usize = 48;
const LONGEST_EXAMPLE: usize = 500;
/// The id of the gaps whose URLs answered without an error.
pub(crate) const STORED_WALLS: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Trap,
    Quota,
    HopLimit,
    Robots,
    Blocked,
    Login,
    Errors,
    /// The harvest ended, or has not yet, with them in its queue.
    Unfinished,
    /// They are stored, but were not rendered.
    Browser,
    Form,
    /// They are stored, but only as a door that takes a form to pass.
    Gate,
    Protocol,
    Tiles,
    /// Their site is of a kind that is only sampled.
    Domain,
    /// They were rendered until a budget was spent, or they hung or crashed.
    PageBudget,
    /// A script asks for them after a click, and others like them did something.
    Action,
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Trap => "trap",
            Self::Quota => "quota",
            Self::HopLimit => "hop-limit",
            Self::Robots => "robots",
            Self::Blocked => "blocked",
            Self::Login => "login",
            Self::Errors => "errors",
            Self::Unfinished => "unfinished",
            Self::Browser => "browser",
            Self::Form => "form",
            Self::Gate => "gate",
            Self::Protocol => "protocol",
            Self::Tiles => "tiles",
            Self::Domain => "domain",
            Self::PageBudget => "page-budget",
            Self::Action => "action",
        }
    }

    /// `None` if nothing is missing, or only what the operator does not want.
    pub(crate) fn of(outcome: &Outcome) -> Option<Self> {
        Some(match outcome {
            Outcome::Archived { status: 401, .. } => Self::Login,
            Outcome::Failed { cause, .. } | Outcome::Unreached(cause) if cause.is_login() => Self::Login,
            Outcome::Archived { status: 403 | 451, .. } => Self::Blocked,
            Outcome::Trap(Trap::Domain { .. }) => Self::Domain,
            Outcome::Archived { status: ..=399 | 404 | 410, .. } | Outcome::Respelled(_) => return None,
            Outcome::Form => Self::Form,
            Outcome::OtherProtocol => Self::Protocol,
            Outcome::BeyondMap => Self::Tiles,
            _ if outcome.stage() == Stage::Excluded => return None,
            Outcome::Unreached(Cause::Withheld) => return None,
            Outcome::Failed { cause: Cause::Blocked(_), .. }
            | Outcome::Unreached(Cause::Blocked(_) | Cause::FolderBlocked) => Self::Blocked,
            _ => *Self::at(outcome.stage()).first()?,
        })
    }

    fn at(stage: Stage) -> &'static [Self] {
        match stage {
            Stage::Trap => &[Self::Trap, Self::Domain],
            Stage::Quota => &[Self::Quota],
            Stage::MaxHops => &[Self::HopLimit],
            Stage::Robots => &[Self::Robots],
            Stage::Failed => &[Self::Errors, Self::Blocked, Self::Login],
            Stage::Excluded => &[Self::Form],
            Stage::Archived => &[Self::Errors, Self::Blocked],
            _ => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub reason: Reason,
    /// That of its sample.
    pub(crate) id: u32,
    pub urls: u64,
    /// What was fetched of their kind, and how much of that was real.
    pub sampled: u32,
    pub real: u32,
    pub example: String,
    /// How many bytes of the example all the others start with.
    pub(crate) shared: u32,
    pub trap: Option<Trap>,
}

impl Gap {
    pub fn new(reason: Reason, urls: u64) -> Self {
        Self { reason, id: 0, urls, sampled: 0, real: 0, example: String::new(), shared: 0, trap: None }
    }

    /// The word for it in the reports.
    pub fn kind(&self) -> &'static str {
        if let Some(Trap::Domain { kind, .. }) = self.trap { kind.name() } else { self.reason.name() }
    }

    /// Whether its URLs count as archived, so that only another harvest asks for them again.
    pub fn is_of_stored_walls(&self) -> bool {
        self.reason == Reason::Blocked && self.id == STORED_WALLS
    }

    /// `None` unless its URLs are stored pages.
    pub fn unsent_post(&self) -> Option<UnsentPost> {
        let is_its = |post: &UnsentPost| self.reason == Reason::Form && self.id == *post as u32;
        [UnsentPost::FurtherPage, UnsentPost::OwnContent, UnsentPost::Choice].into_iter().find(is_its)
    }

    /// What all of its URLs start with.
    pub fn prefix(&self) -> &str {
        self.example.get(..self.shared as usize).unwrap_or_default()
    }

    /// The real pages and files among its URLs. What only those link to is beyond any estimate.
    pub fn missed(&self) -> Estimate {
        match self.reason {
            Reason::Trap | Reason::Browser => Estimate::after_barren_run(self.urls, self.sampled, self.real),
            // Other sites' samples speak for these too, and the main site has an alias's pages.
            Reason::Domain => Estimate::default(),
            Reason::Quota | Reason::HopLimit => Estimate::like_sample(self.urls, self.sampled, self.real),
            // Most forms sort or filter what links lead to as well.
            Reason::Tiles | Reason::Form | Reason::PageBudget | Reason::Action => {
                Estimate::at_most(self.urls)
            }
            // A sample that was refused says nothing of what lies behind.
            _ => Estimate::unknown(self.urls),
        }
    }

    pub(crate) fn of_browser(shelf: &mut impl Shelf, site: Key) -> Result<Option<Self>> {
        let Some(SiteRenders { templates, passed, .. }) = get_value(shelf, site, part::RENDERS)? else {
            return Ok(None);
        };
        Ok((passed.pages > passed.sampled).then(|| Self {
            sampled: templates.sample_size(&passed),
            real: passed.gains,
            example: passed.first.1.clone(),
            ..Self::new(Reason::Browser, passed.pages - passed.sampled)
        }))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Gaps(pub(crate) Vec<Gap>);

impl Gaps {
    pub(crate) fn add(&mut self, url: &str, outcome: &Outcome, sample: Sample) {
        let trap = if let Outcome::Trap(trap) = outcome { Some(trap) } else { None };
        Reason::of(outcome).inspect(|&reason| self.add_for(reason, url, trap, sample));
    }

    pub(crate) fn add_for(&mut self, reason: Reason, url: &str, trap: Option<&Trap>, mut sample: Sample) {
        let find = |gaps: &[Gap], id: u32| gaps.iter().position(|gap| gap.reason == reason && gap.id == id);
        if self.0.len() >= MOST_GAPS && find(&self.0, sample.id).is_none() {
            sample = Sample::default();
        }
        let at = find(&self.0, sample.id).unwrap_or_else(|| {
            let example: String = url.chars().take(LONGEST_EXAMPLE).collect();
            self.0.push(Gap {
                id: sample.id,
                shared: example.len() as u32,
                example,
                trap: trap.cloned(),
                ..Gap::new(reason, 0)
            });
            self.0.len() - 1
        });
        let gap = &mut self.0[at];
        gap.shared = gap.prefix().bytes().zip(url.bytes()).take_while(|(a, b)| a == b).count() as u32;
        (gap.urls, gap.sampled, gap.real) = (gap.urls + 1, sample.sampled, sample.real);
    }

    /// For a URL that is queued again after it had ended at this stage.
    pub(crate) fn take_back(&mut self, url: &str, stage: Stage) {
        self.take_back_from(url, Reason::at(stage));
    }

    pub(crate) fn take_back_from(&mut self, url: &str, reasons: &[Reason]) {
        let is_stored = |gap: &Gap| gap.is_of_stored_walls() || gap.unsent_post().is_some();
        let fitting = self.0.iter_mut().filter(|gap| reasons.contains(&gap.reason) && !is_stored(gap));
        if let Some(gap) = fitting.max_by_key(|gap| (url.starts_with(gap.prefix()), gap.shared)) {
            gap.urls -= 1;
            self.0.retain(|gap| gap.urls > 0);
        }
    }

    /// With what is still queued, and what state version 2 has only counted.
    pub(crate) fn all(&self, census: &Census, queued: u64) -> Vec<Gap> {
        let counted = [Stage::Trap, Stage::Quota, Stage::MaxHops, Stage::Robots].map(|stage| {
            let reason = Reason::at(stage)[0];
            let told: u64 =
                self.0.iter().filter(|gap| Reason::at(stage).contains(&gap.reason)).map(|gap| gap.urls).sum();
            Gap::new(reason, census.count(stage).saturating_sub(told))
        });
        let others = counted.into_iter().chain([Gap::new(Reason::Unfinished, queued)]);
        self.0.iter().cloned().chain(others.filter(|gap| gap.urls > 0)).collect()
    }
}
