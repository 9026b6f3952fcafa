//! Turns the URLs that a response names into entries: scope, hops and sitemaps.

use messor_judge::{Lesson, Lineage, Sample, expires_soon, has_few_links, is_switch};
use messor_model::{
    Call, Discovery, LONGEST_URL, Outcome, Relation, Role, Stage, Want, domain_key, origin_name, site_key,
    site_name,
};
use url::Url;

use super::Frontier;
use super::again::UNREAD;
use super::detours::{may_answer, names_other_act};
use super::robots_fetches::robots_entry;
use crate::entry::{Entry, Rank, key_of};
use crate::order::Answer;
use crate::policy::Limits;
use crate::renders::Ticket;
use crate::shelf::{Result, Shelf};
use crate::site::Site;
use crate::{referrals, votes};

/// Embeds, redirects and sitemap indexes in a row, even within the scope.
pub(super) const MAX_EMBED_DEPTH: u8 = 40;
/// Each entry has a copy of the URL that named it. Beyond this many bytes of copies for one response, a long
/// URL is cut to `SHORT_VIA`.
const VIA_BYTES: usize = 4 << 20;
const SHORT_VIA: usize = 512;
const RESOURCE_TYPES: &str = "avif bmp css eot flac gif glb gltf ico jpeg jpg js json m3u8 m4a m4v mjs mov mp3 mp4 \
                              mpd oga ogg ogv opus otf png svg swf ttf vtt wasm wav webm webp woff woff2";

/// Whether a guess looks like something that a page displays rather than leads to.
fn is_resource(url: &Url) -> bool {
    let extension = url.path().rsplit_once('.').map_or("", |(_, extension)| extension);
    RESOURCE_TYPES.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
}

/// The response that names a URL.
pub(super) struct Parent<'a> {
    pub(super) entry: &'a Entry,
    /// That of the link.
    pub(super) lineage: Lineage,
    /// Whether it is a sitemap or a feed.
    pub(super) listing: bool,
    /// For a rendered page: how the browser found the URL, and what a script sends to it.
    pub(super) how: &'static str,
    pub(super) call: Option<Call>,
}

impl<'a> Parent<'a> {
    pub(super) fn new(entry: &'a Entry, lineage: Lineage, listing: bool) -> Self {
        Self { entry, lineage, listing, how: "", call: None }
    }
}

/// How a named URL is wanted.
pub(super) struct Step {
    want: Want,
    hop: char,
    rank: Rank,
    links: u16,
    /// Whether it may lie outside the scope, for a page's sake.
    is_needed: bool,
}

impl Step {
    /// See [`Entry::is_leap`].
    pub(super) fn into_leap(self) -> Self {
        Self { hop: 'I', rank: Rank::Guessed, ..self }
    }

    /// `now` is in seconds since 1970.
    pub(super) fn hurry_if_signed(&mut self, found: &Discovery, now: i64) {
        if (self.want == Want::Guess || (self.want, self.rank) == (Want::Link, Rank::Sure))
            && expires_soon(&found.url, now)
        {
            self.rank = Rank::Urgent;
        }
    }

    /// For a link that may open the gate at `gate`. It goes before more pages run into that, wherever the gate lies.
    pub(super) fn answer_gate(&mut self, gate: &Url, found: &Discovery) {
        self.rank = Rank::Urgent;
        self.is_needed |= site_name(gate) == site_name(&found.url);
    }
}

pub(super) fn step(parent: &Parent, found: &Discovery) -> Step {
    let from = parent.entry;
    let further = from.links.saturating_add(1);
    let (want, hop, rank, links, is_needed) = match found.relation {
        Relation::Link => (Want::Link, 'L', Rank::Sure, further, false),
        Relation::Listed => (Want::Link, 'M', Rank::Sure, 1, false),
        Relation::Sitemap => (Want::Sitemap, 'M', Rank::Sure, 0, from.want == Want::Sitemap),
        // A sitemap's images must not use up the quota ahead of its pages.
        Relation::Embed if from.want == Want::Sitemap && parent.listing => {
            (Want::Embed, 'E', Rank::Sure, 1, true)
        }
        // Those of the first view are asked for by the browser.
        Relation::Embed if found.role == Role::Tile => (Want::Embed, 'E', Rank::Guessed, from.links, true),
        Relation::Embed => (Want::Embed, 'E', Rank::Urgent, from.links, true),
        Relation::Form => (Want::Link, 'S', Rank::Guessed, further, false),
        Relation::Guess if found.is_part || is_resource(&found.url) && !found.sidelined => {
            (Want::Guess, 'X', Rank::Guessed, from.links, true)
        }
        Relation::Guess => (Want::Guess, 'X', Rank::Guessed, further, false),
        Relation::Redirect => {
            let rank =
                if matches!(from.want, Want::Guess | Want::Sitemap) { from.rank } else { Rank::Urgent };
            (from.want, 'R', rank, from.links, true)
        }
    };
    Step { want, hop, rank, links, is_needed }
}

impl<S: Shelf> Frontier<S> {
    /// `failed` is whether the response is an error page or a soft 404.
    pub(super) fn follow(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        answer: &Answer,
        lesson: &Lesson,
        failed: bool,
    ) -> Result<()> {
        // An empty page that a leap has found would open its trap anew.
        if lesson.is_barren && entry.is_leap() {
            site.seen.mark(&mut self.shelf, site.key, entry.key(url), UNREAD);
            return Ok(());
        }
        let (in_full, mut abridged) = (VIA_BYTES / (entry.url.len() + entry.page().len()), None);
        let (mut listed_is_outside, now) = (false, self.seconds_since_1970());
        let is_gate = site.is_tried_gate(entry, url);
        let has_few_links = is_gate && has_few_links(&answer.found);
        for (number, found) in answer.found.iter().enumerate() {
            let from = match number < in_full {
                true => entry,
                false => &*abridged.get_or_insert_with(|| entry.abridged(SHORT_VIA)),
            };
            let may_answer = is_gate && may_answer(url, found, has_few_links);
            let is_wanted = may_answer && !names_other_act(url, found);
            let lineage = if is_wanted { Lineage::listed() } else { lesson.lineage_of(found) };
            let parent = Parent::new(from, lineage, answer.listing);
            if self.follow_forward(site, &parent, found)? {
                continue;
            }
            match found.relation {
                Relation::Redirect => {
                    self.note_redirect(site, entry, url, answer.status, &found.url);
                    self.follow_redirect(site, entry, url, found, answer)?;
                    continue;
                }
                Relation::Link if self.returns_through_gate(site, entry, found, answer)? => continue,
                Relation::Guess | Relation::Form if failed => continue,
                Relation::Listed => listed_is_outside = !self.scope.contains(&found.url),
                _ => {}
            }
            let mut step = step(&parent, found);
            step.is_needed &= !listed_is_outside;
            step.hurry_if_signed(found, now);
            if may_answer {
                step.answer_gate(url, found);
            }
            self.consider(site, &parent, found, &step, |entry| {
                entry.manner.is_from_bare_page = answer.is_bare || may_answer;
                // The way back may be as long as the way here.
                entry.outside = if may_answer { entry.outside.min(1) } else { entry.outside };
                if !answer.variables.is_empty() {
                    entry.page = format!(
                        "{}#{}",
                        entry.page().split('#').next().unwrap_or_default(),
                        answer.variables
                    );
                }
            })?;
        }
        Ok(())
    }

    /// Passes a named URL through the scope. Most are known already, and cost no entry.
    pub(super) fn consider(
        &mut self,
        site: &mut Site,
        parent: &Parent,
        found: &Discovery,
        step: &Step,
        amend: impl FnOnce(&mut Entry),
    ) -> Result<()> {
        let (url, from) = (&found.url, parent.entry);
        let (key, name) = (key_of(url, parent.call.as_ref()), site_name(url));
        let is_own = name == site.record.name;
        let is_redirect = found.relation == Relation::Redirect;
        if let Some(known) = (is_own && !is_redirect).then(|| site.seen.get(key)).flatten() {
            let is_as_good = known.backing >= parent.lineage.backing()
                && known.rank <= step.rank
                && u16::from(known.links) <= step.links;
            let is_settled = found.relation == Relation::Form
                || known.stage == Stage::Archived
                || known.stage == Stage::Queued && is_as_good;
            let is_reopened = site.lacks_page(key, known, found) && self.reopen_once(site, key);
            if is_settled && !is_reopened && url.fragment().is_none() {
                return Ok(());
            }
        }
        let inside = step.want == Want::Seed
            || step.want == Want::Sitemap && step.is_needed && is_own && from.payer.is_empty()
            || self.scope.contains(url);
        // A podcast's episode may lie behind any number of counters.
        let is_same_file = found.is_part || is_redirect && from.want == Want::Embed;
        let further_out = from.outside.saturating_add(u8::from(!is_same_file || from.outside == 0));
        let outside = if !inside && step.is_needed { further_out } else { 0 };
        let since_link = if step.is_needed { from.since_link.saturating_add(1) } else { 0 };
        let refusal = if url.as_str().len() > LONGEST_URL {
            Some(Outcome::TooLong(LONGEST_URL as u32))
        } else if let Some(rule) = self.scope.exclusion(url) {
            Some(Outcome::Excluded { rule: rule.to_owned() })
        } else if !url.scheme().starts_with("http") {
            Some(Outcome::OtherProtocol)
        } else if found.deletes && !self.policy.limits_of(name).ignore_traps {
            Some(Outcome::NotSent("GET: it deletes something".into()))
        } else if matches!(found.role, Role::MapTile(steps) if steps > Role::MAP_STEPS) {
            site.seen.get(key).is_none().then_some(Outcome::BeyondMap)
        } else if !inside && !step.is_needed {
            Some(Outcome::OutOfScope)
        } else if outside > self.policy.max_embed_hops {
            Some(Outcome::EmbedHops(self.policy.max_embed_hops))
        } else if since_link > MAX_EMBED_DEPTH {
            Some(Outcome::EmbedHops(MAX_EMBED_DEPTH))
        } else {
            (found.nofollow && !step.is_needed && self.policy.obey_nofollow).then_some(Outcome::Nofollow)
        };
        let is_referral = refusal == Some(Outcome::OutOfScope);
        if (is_referral || refusal.is_none() && self.policy.judges_domains)
            && found.relation == Relation::Link
            && from.outside == 0
            && !is_own
            && self.recent.is_new(site_key(name).0 ^ site.key.0.rotate_left(29))
        {
            if is_referral {
                referrals::record(&mut self.shelf, site.key, url);
                self.look_at(site, from, url)?;
            } else if domain_key(name) != site.domain {
                votes::record(&mut self.shelf, domain_key(name), site.key, site.domain);
            }
        }
        if refusal.is_some() && step.want != Want::Seed && !self.recent.is_new(key) {
            return Ok(());
        }
        let mut entry = from.child(url, step.hop, step.want);
        (entry.rank, entry.links, entry.role) = (step.rank, step.links, found.role);
        (entry.outside, entry.since_link) = (outside, since_link);
        (entry.how, entry.call) = (parent.how.to_owned(), parent.call.clone().map(Box::new));
        entry.lineage = parent.lineage;
        entry.manner.referrer = if is_redirect { from.manner.referrer } else { found.referrer };
        entry.manner.is_by_form = found.relation == Relation::Form;
        entry.manner.is_apart |= found.relation == Relation::Link && is_switch(url, &from.url);
        let payer = if from.payer.is_empty() { &site.record.name } else { &from.payer };
        if payer != name && (outside > 0 || step.want == Want::Embed) {
            entry.payer.clone_from(payer);
        }
        if step.is_needed && (is_redirect || from.role != Role::Any && from.role != Role::Sitemap)
            || entry.is_from_movie()
        {
            entry.page = from.page().to_owned();
        }
        amend(&mut entry);
        match refusal {
            Some(outcome) => {
                let is_ours = step.is_needed || domain_key(name) == site.domain;
                if is_ours && matches!(outcome, Outcome::OtherProtocol | Outcome::BeyondMap) {
                    site.record.gaps.add(&entry.url, &outcome, Sample::default());
                } else if is_ours && matches!(outcome, Outcome::NotSent(_)) {
                    self.note_unsent_act(site, url);
                }
                self.outcomes.turn_away(&mut self.shelf, entry, key, outcome);
            }
            None => {
                if !is_own && entry.payer == site.record.name && entry.rank == Rank::Urgent {
                    self.note_embed_abroad(site, Ticket { site: site_key(name), key });
                }
                self.offer(site, entry, url, key)?;
            }
        }
        Ok(())
    }

    /// Queues an origin's sitemaps when the first of its pages in scope has its turn.
    pub(super) fn queue_sitemaps(
        &mut self,
        site: &mut Site,
        limits: &Limits,
        cause: &Entry,
        url: &Url,
    ) -> Result<()> {
        let origin = site.origin(origin_name(url));
        if self.scope.has_only_pages_of(site_name(url))
            || limits.max_hops == Some(0)
            || std::mem::replace(&mut origin.sitemaps_queued, true)
        {
            return Ok(());
        }
        let robots = robots_entry(origin_name(url), Some(cause))?;
        let base = robots.parsed()?;
        let names = origin.robots.sitemaps.iter().map(String::as_str).chain(["/sitemap.xml"]);
        let sitemaps: Vec<Url> = names.filter_map(|name| base.join(name).ok()).collect();
        let parent = Parent::new(&robots, Lineage::default(), true);
        let step = Step { want: Want::Sitemap, hop: 'M', rank: Rank::Sure, links: 0, is_needed: true };
        for mut url in sitemaps.into_iter().filter(|url| matches!(url.scheme(), "http" | "https")) {
            url.set_fragment(None);
            // Both succeed for http and https.
            let _ = (url.set_username(""), url.set_password(None));
            let found = Discovery::new(url, Relation::Sitemap);
            self.consider(site, &parent, &found, &step, |_| {})?;
        }
        Ok(())
    }
}
