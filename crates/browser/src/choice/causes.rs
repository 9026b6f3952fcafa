//! Which earlier clicks decide what a control brings: a tab for the pager under it, "next" for itself, a theme's switch
//! for nothing. It is learnt from each page, for each pair of groups.
//!
//! A control's context is the state that the last such click has led to. It is worth one click in each context.

use std::collections::{HashMap, HashSet};

use super::control::Identity;
use super::map::{Map, StateId, Step, Tie};
use super::{Control, GROUP_SAMPLE, TWIN_SAMPLE};

/// That a click in the group `by` may make the controls of a kind bring something else.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Cause {
    kind: (u32, Option<u32>),
    pub(super) by: u32,
    pub(super) tie: Tie,
}

impl Cause {
    pub(super) fn of(control: &Control, by: &Control, tie: Tie) -> Self {
        // A pager's buttons are built alike, and only some of them lead on.
        let label = (tie == Tie::Again && control.row.is_some()).then_some(control.label);
        Self { kind: (control.group, label), by: by.group, tie }
    }

    /// For a click that has just led where it once did from further on. What lay between has changed nothing for it.
    pub(super) fn of_needless_step(map: &Map, from: StateId, control: &Control) -> Option<Self> {
        let mut steps = map.steps_to(map.here);
        steps.next().filter(|first| first.control.name == control.name)?;
        let last = steps.next()?;
        (last.from == from || steps.any(|step| step.from == from))
            .then(|| Self::of(control, &last.control, map.tie(last, control)))
    }
}

#[derive(Clone, Copy, Default)]
struct Evidence {
    wins: u32,
    /// In a row.
    misses: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Standing {
    Proven,
    Possible,
    Refuted,
}

#[derive(Default)]
pub(super) struct Causes(HashMap<Cause, Evidence>);

impl Causes {
    pub(super) fn standing(&self, cause: Cause) -> Standing {
        match self.0.get(&cause).copied().unwrap_or_default() {
            Evidence { wins, misses } if misses >= TWIN_SAMPLE + wins.min(GROUP_SAMPLE) => Standing::Refuted,
            Evidence { wins: 0, .. } => Standing::Possible,
            _ => Standing::Proven,
        }
    }

    /// One that has held may be refuted too, as a pager's is by the clicks past its end.
    pub(super) fn has_never_held(&self, cause: Cause) -> bool {
        self.0.get(&cause).is_some_and(|evidence| evidence.wins == 0 && evidence.misses >= TWIN_SAMPLE)
    }

    fn proven_renewals(&self) -> impl Iterator<Item = Cause> {
        let renewals = self.0.keys().copied().filter(|cause| cause.tie == Tie::Renewal);
        renewals.filter(|cause| self.standing(*cause) == Standing::Proven)
    }

    /// The groups that are proven to bring something else once a click on the like of this control has made them anew.
    pub(super) fn renewed_by(&self, control: &Control) -> impl Iterator<Item = u32> {
        self.proven_renewals().filter(|cause| cause.by == control.group).map(|cause| cause.kind.0)
    }

    /// For a pager's number, which may first have come into its window under another tab.
    fn renewal_of(&self, control: &Control) -> Option<Cause> {
        control.number?;
        self.proven_renewals().filter(|cause| cause.kind.0 == control.group).min_by_key(|cause| cause.by)
    }

    /// Whether its like have ever brought something else after a click that left them as they were, or the other way round.
    pub(super) fn combines(&self, control: &Control) -> bool {
        let is_about =
            |cause: &Cause| cause.tie == Tie::Apart && [cause.kind.0, cause.by].contains(&control.group);
        self.0.iter().any(|(cause, evidence)| evidence.wins > 0 && is_about(cause))
    }

    pub(super) fn misses(&self, cause: Cause) -> u32 {
        self.0.get(&cause).map_or(0, |evidence| evidence.misses)
    }

    pub(super) fn credit(&mut self, cause: Cause) {
        let evidence = self.0.entry(cause).or_default();
        *evidence = Evidence { wins: evidence.wins + 1, misses: 0 };
    }

    pub(super) fn debit(&mut self, cause: Cause) {
        self.0.entry(cause).or_default().misses += 1;
    }

    /// Of the clicks since its own last one, that which best explains why a control has brought something else.
    /// `is_surprise` if the proven causes have foretold nothing new.
    pub(super) fn explain(
        &self,
        map: &Map,
        id: StateId,
        control: &Control,
        is_surprise: bool,
    ) -> Option<(Step, Cause)> {
        let mut suspects = Vec::new();
        for step in map.steps_to(id) {
            let tie = map.tie(step, control);
            let cause = Cause::of(control, &step.control, tie);
            if is_surprise && self.standing(cause) == Standing::Proven {
                break;
            }
            // Another choice of its set has taken its own back.
            if tie != Tie::Again
                || suspects.iter().all(|(_, cause): &(Step, Cause)| cause.tie != Tie::Sibling)
            {
                suspects.push((step, cause));
            }
            if tie == Tie::Again || map.brings_up(step, control) {
                break;
            }
        }
        suspects.into_iter().min_by_key(|(_, cause)| (self.standing(*cause), cause.tie))
    }
}

/// `None` for a cause where the page opens.
type Context = (StateId, Option<Cause>);

/// The contexts in which controls have been clicked, by what is known of causes at one moment.
pub(super) struct Contexts<'a> {
    map: &'a Map,
    causes: &'a Causes,
    /// By the least standing that a cause needs, the state and the control.
    known: HashMap<(Standing, StateId, Identity), Context>,
    clicked: HashSet<(Standing, StateId, Identity)>,
}

const TIERS: [Standing; 2] = [Standing::Proven, Standing::Possible];

impl<'a> Contexts<'a> {
    /// A control that `goes_back` is only known where it was clicked: from a pager's first page it leads elsewhere.
    pub(super) fn new(map: &'a Map, causes: &'a Causes, goes_back: impl Fn(&Control) -> bool) -> Self {
        let mut contexts = Self { map, causes, known: HashMap::new(), clicked: HashSet::new() };
        for (id, state) in map.states.iter().enumerate() {
            for (control, tier) in state.clicked().flat_map(|control| TIERS.map(|tier| (control, tier))) {
                let (context, cause) = contexts.of(tier, id, control);
                if context == id
                    || !goes_back(control)
                    || cause.is_some_and(|cause| cause.tie == Tie::Sibling)
                {
                    contexts.clicked.insert((tier, context, control.identity()));
                }
            }
        }
        contexts
    }

    fn of(&mut self, tier: Standing, id: StateId, control: &Control) -> Context {
        let mut at = id;
        let context = loop {
            if let Some(known) = self.known.get(&(tier, at, control.identity())) {
                break *known;
            }
            let Some(step) = self.map.steps_to(at).next() else { break (at, None) };
            let cause = Cause::of(control, &step.control, self.map.tie(step, control));
            if self.causes.standing(cause) <= tier || self.map.brings_up(step, control) {
                break (at, Some(cause));
            }
            at = step.from;
        };
        self.known.insert((tier, id, control.identity()), context);
        context
    }

    /// Why a control that has been clicked elsewhere may bring something else in this state.
    pub(super) fn novelty(&mut self, id: StateId, control: &Control) -> Option<Cause> {
        let [proven, possible] = TIERS.map(|tier| self.of(tier, id, control));
        let nearer = (possible.0, possible.1.filter(|_| possible.0 != proven.0));
        TIERS.into_iter().zip([proven, nearer]).find_map(|(tier, (context, cause))| {
            let is_new = !self.clicked.contains(&(tier, context, control.identity()));
            // Where the page opens is one more of the contexts that a proven cause makes.
            let cause = cause.or_else(|| self.causes.renewal_of(control)).unwrap_or(Cause::of(
                control,
                control,
                Tie::Earlier,
            ));
            (is_new && self.causes.standing(cause) != Standing::Refuted).then_some(cause)
        })
    }
}
