//! A site's kind, by all the evidence that there is. It does not depend on the order in which that came.

use messor_judge::domains::{Conduct, Crowd, Likeness};
use messor_model::{DomainKind, Key, Stage, domain_key, domain_name, site_key};

use super::{Account, Condition};
use crate::evidence::{alias_evidence, arrivals_key, platform_evidence};
use crate::policy::Policy;
use crate::shelf::{Result, Shelf, get_value, part};
use crate::site::Record;

fn judged(
    shelf: &mut impl Shelf,
    record: &Record,
    policy: &Policy,
) -> Result<Option<(DomainKind, String, Option<String>)>> {
    let (name, portrait) = (&record.name, &record.portrait);
    if portrait.generates() || domain_name(name) != name || portrait.pages > 0 && !portrait.is_sound() {
        let conduct: Conduct = get_value(shelf, domain_key(name), part::CONDUCT)?.unwrap_or_default();
        if let Some(ties) = conduct.farm.filter(|_| {
            portrait.generates()
                || conduct.is_made_up_throughout() && !portrait.is_sound()
                || conduct.makes_up_hosts()
        }) {
            return Ok(Some((DomainKind::Farm, conduct.evidence(ties), None)));
        }
    }
    if portrait.is_guest {
        let conduct: Conduct = get_value(shelf, arrivals_key(name), part::CONDUCT)?.unwrap_or_default();
        let evidence = platform_evidence(record, conduct.arrivals, policy);
        if let Some(evidence) = evidence.filter(|_| record.census.count(Stage::Trap) > 0) {
            return Ok(Some((DomainKind::Platform, evidence, None)));
        }
    }
    let mut crowd = |key: Option<Key>| -> Result<Crowd> {
        Ok(key.map(|key| get_value(shelf, key, part::CROWD)).transpose()?.flatten().unwrap_or_default())
    };
    let (twins, lookalikes) =
        (crowd(portrait.twins())?, crowd(portrait.lookalikes().filter(|_| portrait.may_be_parked()))?);
    // Sites that proved real later do not undo what its own sample showed.
    let was_cut = record.census.count(Stage::Trap) > 0 && portrait.is_like(&lookalikes);
    if (portrait.is_parked(&lookalikes) || was_cut) && !twins.has_owner() {
        return Ok(Some((DomainKind::ForSale, lookalikes.evidence(), None)));
    }
    let Some(main) = portrait.canonical.as_deref().or(twins.main()).filter(|main| main != name) else {
        return Ok(None);
    };
    let Some(other) = get_value::<Record>(shelf, site_key(main), part::SITE)? else { return Ok(None) };
    let is_all = |pages: usize| {
        pages > 0 && pages as u32 == portrait.pages && record.queued == 0 && portrait.is_telling(&twins)
    };
    Ok(match portrait.compare(&other.portrait) {
        Likeness::Proven { pages } => Some(pages),
        Likeness::SoFar { pages, .. } if is_all(pages) => Some(pages),
        _ => None,
    }
    .map(|pages| {
        (DomainKind::Alias, alias_evidence(main, pages), other.census.home.as_deref().map(str::to_owned))
    }))
}

/// What a site's answers alone say.
fn plain(account: &Account) -> (DomainKind, String) {
    let reason = || {
        if account.detail.is_empty() { account.condition.name().to_owned() } else { account.detail.clone() }
    };
    match (account.answered, account.condition, &account.moved_to) {
        (false, Condition::Moved, Some(to)) | (true, _, Some(to))
            if !account.answered || account.total().urls <= 3 =>
        {
            let is_abroad = to.rsplit('.').next() != account.site.rsplit('.').next();
            (if is_abroad { DomainKind::MovedAbroad } else { DomainKind::Moved }, format!("it leads to {to}"))
        }
        (true, ..) => (DomainKind::Ordinary, String::new()),
        (_, Condition::Unreachable, _) if account.total().urls == 0 => {
            (DomainKind::Dead, account.detail.clone())
        }
        _ => (DomainKind::Unknown, reason()),
    }
}

/// Fills in an account's kind, with its evidence.
pub(super) fn pass(
    shelf: &mut impl Shelf,
    record: &Record,
    policy: &Policy,
    account: &mut Account,
) -> Result<()> {
    let is_judged = policy.judges_domains && !policy.limits_of(&record.name).ignore_traps;
    let is_overruled = || {
        record
            .census
            .home
            .as_ref()
            .is_some_and(|origin| policy.is_no_trap(&record.name, &format!("{origin}/")))
    };
    match is_judged.then(|| judged(shelf, record, policy)).transpose()?.flatten() {
        Some((kind, evidence, _)) if is_overruled() => {
            account.kind = DomainKind::Ordinary;
            account.evidence = format!("the operator has overruled the kind {}: {evidence}", kind.name());
        }
        Some(verdict) => (account.kind, account.evidence, account.alias_of) = verdict,
        None => (account.kind, account.evidence) = plain(account),
    }
    Ok(())
}
