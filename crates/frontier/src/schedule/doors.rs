//! Pages that stand before a site: seeds that forward, and gates.

use messor_judge::{Backing, Lesson, Sample, has_few_links, seen_key};
use messor_model::{
    Discovery, Relation, Stage, Want, may_name_an_act, names_a_consent, path_and_query, site_name,
};
use url::{Position, Url};

use super::Frontier;
use super::detours::{DETOURED, OPENED};
use super::follow::{Parent, step};
use crate::entry::{Entry, Rank};
use crate::gaps::{Reason, STORED_WALLS};
use crate::order::Answer;
use crate::renders::Ticket;
use crate::seen::Standing;
use crate::shelf::{Result, Shelf};
use crate::site::Site;

/// A gate has a few. A page to which more links lead with a cookie, as a login does, is no gate.
pub(super) const MOST_ANSWERS: u32 = 8;
/// The mark of a site whose ordinary pages ask for a password.
const LOGIN_BOX: &str = "login box";
/// The mark of a page that is asked for again behind a gate, which its first turn leaves.
pub(super) const FIRST_TURN: &str = "gate 0";

impl Entry {
    /// For a link that returns to a `page` with a full template.
    fn may_answer_warning(&self, page: &Url, answer: &Answer) -> Result<bool> {
        let url = self.parsed()?;
        let address = path_and_query(&url);
        let may_act = may_name_an_act(address);
        // Its answer may be kept in the session.
        let is_named = !may_act && names_a_consent(address) && !names_a_consent(path_and_query(page));
        // A site's entrance may have a long warning to read, and any other page the same one again.
        let is_placed = self.links == 1 || self.lineage.is_from_barren() && !may_act;
        Ok(is_named || is_placed && answer.sets_cookie && !answer.keeps_choice)
    }
}

impl<S: Shelf> Frontier<S> {
    /// Follows a seed out of the scope as if it had been redirected, and tells whether it did.
    pub(super) fn follow_forward(
        &mut self,
        site: &mut Site,
        parent: &Parent,
        found: &Discovery,
    ) -> Result<bool> {
        let (from, url) = (parent.entry, &found.url);
        if !found.forwards
            || from.want != Want::Seed
            || !url.scheme().starts_with("http")
            || self.scope.contains(url)
            || self.scope.exclusion(url).is_some()
        {
            return Ok(false);
        }
        self.note_redirect(site, from, &from.parsed()?, 200, url);
        self.move_seed(site, from, url, seen_key(url))?;
        let found = Discovery { relation: Relation::Redirect, ..found.clone() };
        self.consider(site, parent, &found, &step(parent, &found), |entry| entry.redirects = vec![0])?;
        Ok(true)
    }

    /// Notes a bare page that the site puts in a reader's way.
    pub(super) fn note_door(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        answer: &Answer,
        lesson: &Lesson,
    ) {
        site.may_have_gate |= answer.scripted.is_some()
            && (entry.want == Want::Seed || site.is_tried_gate(entry, url))
            && has_few_links(&answer.found);
        let is_imposed = entry.want == Want::Seed || entry.want == Want::Link && !entry.redirects.is_empty();
        // A wall that stands at every address passes for the site's missing page.
        let is_repeated = lesson.is_barren || lesson.is_soft_404;
        let is_login = self.is_more_than_a_login_box(site, entry, answer);
        let is_in_the_way = |reason: &Reason| match reason {
            _ if is_imposed || entry.want != Want::Link => is_imposed,
            Reason::Blocked => true,
            // Any page may offer to log in.
            Reason::Login => {
                is_repeated && is_login && !lesson.is_view() && entry.lineage.backing() > Backing::Doubtful
            }
            _ => is_repeated,
        };
        let door = entry.is_detour_to_login(url, answer).then_some(Reason::Login).or(answer.door);
        if let Some(reason) = door.filter(is_in_the_way) {
            self.note_wall(site, entry, url, reason);
        }
    }

    /// Where a site's full entrance asks for a password too, only pages that read alike are walls.
    fn is_more_than_a_login_box(&mut self, site: &mut Site, entry: &Entry, answer: &Answer) -> bool {
        let Some(page) = answer.features.as_ref().filter(|page| page.asks_password()) else { return true };
        if entry.want == Want::Seed && !answer.is_bare {
            site.seen.mark(&mut self.shelf, site.key, 0, LOGIN_BOX);
        }
        !site.seen.has_mark(0, LOGIN_BOX)
            || answer.is_bare && !site.seen.mark(&mut self.shelf, site.key, page.gist().into(), "wall")
    }

    /// Counts a URL that gave a wall, or a redirect to one.
    pub(super) fn note_wall(&mut self, site: &mut Site, entry: &Entry, url: &Url, reason: Reason) {
        if site.seen.mark(&mut self.shelf, site.key, entry.key(url), reason.name()) {
            site.record.gaps.add_for(
                reason,
                &entry.url,
                None,
                Sample { id: STORED_WALLS, ..Sample::default() },
            );
        }
    }

    /// For a link whose answer may set a cookie and send its reader back. Tells whether that page is queued again.
    pub(super) fn returns_through_gate(
        &mut self,
        site: &mut Site,
        link: &Entry,
        found: &Discovery,
        answer: &Answer,
    ) -> Result<bool> {
        if link.want != Want::Link || !answer.sends_on_to(found) {
            return Ok(false);
        }
        let is_back = found.url.as_str() == link.via;
        let is_from_gate = answer.sets_cookie && link.manner.is_from_bare_page
            || is_back && link.may_answer_warning(&found.url, answer)?;
        Ok((is_back || found.relation == Relation::Redirect)
            && is_from_gate
            && self.fetch_past_gate(site, link, &found.url, "")?)
    }

    /// Counts one more try at a gate under `key`, and tells whether that is among the first few.
    pub(super) fn take_turn(&mut self, site: &mut Site, key: u64) -> bool {
        (0..MOST_ANSWERS).any(|turn| site.seen.mark(&mut self.shelf, site.key, key, &format!("gate {turn}")))
    }

    /// Asks again for a page of the site, now that `passed` has opened a gate with these `cookies`. Tells whether it is queued.
    pub(super) fn fetch_past_gate(
        &mut self,
        site: &mut Site,
        passed: &Entry,
        url: &Url,
        cookies: &str,
    ) -> Result<bool> {
        let ticket = Ticket::of(url, None);
        // A refusal has its own cookies, and gives way to a consent that follows at once.
        let rank = if passed.manner.is_apart { Rank::Sure } else { Rank::Urgent };
        let is_due = |old: Standing| match old.stage {
            Stage::Queued => rank < old.rank && site.seen.has_mark(ticket.key, FIRST_TURN),
            stage => stage == Stage::Archived,
        };
        if site_name(url) != site.record.name
            || !site.seen.get(ticket.key).is_some_and(is_due)
            || site.seen.has_mark(ticket.key, OPENED)
            || !site.seen.mark(&mut self.shelf, site.key, ticket.key, &format!("{}{cookies}", passed.url))
            || !self.take_turn(site, ticket.key)
        {
            return Ok(false);
        }
        self.forget_capture(site, ticket.key);
        let entry = Entry {
            url: url[..Position::AfterQuery].to_owned(),
            rank,
            lineage: passed.lineage.after_answer(),
            ..passed.child(url, 'L', Want::Link)
        };
        self.outcomes.enqueue(&mut self.shelf, site, &entry, ticket.key);
        // A gate may return to the home page, which is open anyway.
        if rank == Rank::Urgent && !site.seen.has_mark(ticket.key, DETOURED) {
            self.probe_detours(site)?;
        }
        Ok(true)
    }
}
