//! Turns the URLs that a response names into entries: scope, hops, redirects and sitemaps.

use messor_judge::{Lineage, seen_key};
use messor_model::{
    Call, Cause, Discovery, Key, Method, Outcome, Relation, Role, Stage, Want, origin_name, site_key,
    site_name,
};
use url::Url;

use super::Frontier;
use super::robots_fetches::robots_entry;
use crate::census::SeedFate;
use crate::entry::{Entry, Rank, key_of};
use crate::order::Answer;
use crate::peers::Content;
use crate::policy::Limits;
use crate::progress::Incident;
use crate::referrals;
use crate::scope::{Breadth, Move};
use crate::shelf::{Result, Shelf, append_record, part};
use crate::site::Site;

/// As many as browsers follow.
const MAX_REDIRECTS: usize = 20;
/// How often a redirect chain may come back to a URL with a new cookie or session id.
const MAX_RETURNS: usize = 2;
/// Embeds, redirects and sitemap indexes in a row, even within the scope.
pub(super) const MAX_EMBED_DEPTH: u8 = 40;
/// Twice what the usual servers take for a whole request line.
const LONGEST_URL: usize = 16 << 10;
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
        Relation::Embed => (Want::Embed, 'E', Rank::Urgent, from.links, true),
        Relation::Guess if is_resource(&found.url) => (Want::Guess, 'X', Rank::Guessed, from.links, true),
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
        lineage: Lineage,
        failed: bool,
    ) -> Result<()> {
        let lineage = Lineage { barren: lineage.barren && !answer.listing, ..lineage };
        let (in_full, mut abridged) = (VIA_BYTES / (entry.url.len() + entry.page().len()), None);
        let mut listed_is_outside = false;
        for (number, found) in answer.found.iter().enumerate() {
            let from = match number < in_full {
                true => entry,
                false => &*abridged.get_or_insert_with(|| entry.abridged(SHORT_VIA)),
            };
            let parent = Parent::new(from, lineage, answer.listing);
            match found.relation {
                Relation::Redirect => {
                    self.note_redirect(site, entry, url, answer, &found.url);
                    self.follow_redirect(site, entry, url, found, answer.sets_cookie)?;
                    continue;
                }
                Relation::Guess if failed => continue,
                Relation::Listed => listed_is_outside = !self.scope.contains(&found.url),
                _ => {}
            }
            let mut step = step(&parent, found);
            step.is_needed &= !listed_is_outside;
            self.consider(site, &parent, found, &step, |_| {})?;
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
        if is_own
            && !is_redirect
            && site.seen.get(key).is_some_and(|known| {
                let is_as_good =
                    known.vouched && known.rank <= step.rank && u16::from(known.links) <= step.links;
                known.stage == Stage::Archived || known.stage == Stage::Queued && is_as_good
            })
        {
            return Ok(());
        }
        let inside = step.want == Want::Seed
            || step.want == Want::Sitemap && step.is_needed && is_own && from.payer.is_empty()
            || self.scope.contains(url);
        let outside = if !inside && step.is_needed { from.outside.saturating_add(1) } else { 0 };
        let since_link = if step.is_needed { from.since_link.saturating_add(1) } else { 0 };
        let refusal = if url.as_str().len() > LONGEST_URL {
            Some(Outcome::TooLong(LONGEST_URL as u32))
        } else if let Some(rule) = self.scope.exclusion(url) {
            Some(Outcome::Excluded { rule: rule.to_owned() })
        } else if !inside && !step.is_needed {
            Some(Outcome::OutOfScope)
        } else if outside > self.policy.max_embed_hops {
            Some(Outcome::EmbedHops(self.policy.max_embed_hops))
        } else if since_link > MAX_EMBED_DEPTH {
            Some(Outcome::EmbedHops(MAX_EMBED_DEPTH))
        } else {
            (found.nofollow && !step.is_needed && self.policy.obey_nofollow).then_some(Outcome::Nofollow)
        };
        if refusal == Some(Outcome::OutOfScope)
            && found.relation == Relation::Link
            && from.outside == 0
            && !is_own
            && self.recent.is_new(site_key(name).0 ^ site.key.0.rotate_left(29))
        {
            referrals::record(&mut self.shelf, site.key, url);
        }
        if refusal.is_some() && step.want != Want::Seed && !self.recent.is_new(key) {
            return Ok(());
        }
        let mut entry = from.child(url, step.hop, step.want);
        (entry.rank, entry.links, entry.role) = (step.rank, step.links, found.role);
        (entry.outside, entry.since_link) = (outside, since_link);
        (entry.how, entry.call) = (parent.how.to_owned(), parent.call.clone().map(Box::new));
        entry.lineage =
            Lineage { out_of_soft_404: parent.lineage.out_of_soft_404 && found.relative, ..parent.lineage };
        let payer = if from.payer.is_empty() { &site.record.name } else { &from.payer };
        if payer != name && (outside > 0 || step.want == Want::Embed) {
            entry.payer.clone_from(payer);
        }
        if step.is_needed && (is_redirect || from.role != Role::Any) {
            entry.page = from.page().to_owned();
        }
        amend(&mut entry);
        match refusal {
            Some(outcome) => self.outcomes.turn_away(&mut self.shelf, entry, key, outcome),
            None => self.offer(site, entry, url, key)?,
        }
        Ok(())
    }

    fn note_redirect(&mut self, site: &mut Site, from: &Entry, url: &Url, answer: &Answer, to: &Url) {
        if (from.want == Want::Seed || url.path() == "/") && site_name(to) != site.record.name {
            site.record.census.moved_to = Some(site_name(to).into());
        }
        if from.want == Want::Seed {
            let outcome = Outcome::Archived { status: answer.status, truncated: false, likeness: 0 };
            self.outcomes.note_seed(
                &mut self.shelf,
                site,
                &SeedFate { redirect: Some(to.to_string()), ..SeedFate::of(from, outcome) },
            );
        }
    }

    fn follow_redirect(
        &mut self,
        site: &mut Site,
        from: &Entry,
        url: &Url,
        found: &Discovery,
        sets_cookie: bool,
    ) -> Result<()> {
        // As in browsers, a POST goes on as a GET.
        let call = from.call.as_deref().filter(|call| call.method != Method::Post).cloned();
        let (own_key, key) = (from.key(url), key_of(&found.url, call.as_ref()));
        let chain = [&from.redirects[..], &[own_key]].concat();
        let cookie_set = from.cookie_set || sets_cookie;
        let returns = chain.iter().filter(|&&earlier| earlier == key).count();
        let may_differ = cookie_set || key == own_key && found.url != *url;
        let endless = Outcome::Failed { cause: Cause::RedirectChain, tries: 0 };
        if returns > if may_differ { MAX_RETURNS } else { 0 } {
            site.record.census.answers.errors += 1;
            self.outcomes.notice_failed_seed(&mut self.shelf, from, &endless);
            return Ok(());
        }
        if chain.len() > MAX_REDIRECTS {
            self.outcomes.turn_away(&mut self.shelf, from.child(&found.url, 'R', from.want), key, endless);
            return Ok(());
        }
        if from.want == Want::Seed && self.scope.exclusion(&found.url).is_none() {
            self.move_seed(site, from, &found.url, key)?;
        }
        let parent = Parent { call, ..Parent::new(from, from.lineage, false) };
        let found = Discovery { role: from.role, relative: false, ..found.clone() };
        // A redirect passes on the good word of any page that named its source.
        let vouched = site.seen.get(own_key).is_some_and(|standing| standing.vouched);
        self.consider(site, &parent, &found, &step(&parent, &found), |entry| {
            (entry.redirects, entry.cookie_set, entry.lineage.barren) = (chain, cookie_set, !vouched);
        })
    }

    /// Widens the scope to where a seed has moved.
    fn move_seed(&mut self, site: &mut Site, from: &Entry, target: &Url, key: u64) -> Result<()> {
        if self.scope.has_only_pages_of(&site.record.name) {
            self.scope.add_seed_as(target, Breadth::Page);
            return Ok(());
        }
        let Some(moved) = self.scope.move_to(target) else { return Ok(()) };
        if let Some(depth) =
            self.policy.depth_of(&site.record.name).filter(|_| site_name(target) != site.record.name)
        {
            self.policy.allow_depth(site_name(target), depth);
            append_record(&mut self.shelf, Key::HARVEST, part::MOVED_DEPTHS, &(site_name(target), depth));
        }
        self.widen_scope(&moved, &from.url, target);
        if site_name(target) != site.record.name && !self.scope.has_whole_site(target) {
            let mut root = target.clone();
            root.set_path("/");
            root.set_query(None);
            // The chain of redirects lets it past the filter for URLs that were lately posted.
            let probe = Entry {
                redirects: vec![key],
                page: target.to_string(),
                ..from.child(&root, 'I', Want::RootOf(key))
            };
            self.offer(site, probe, &root, seen_key(&root))?;
        }
        Ok(())
    }

    /// Admits a whole site if its root redirects to where a seed moved.
    pub(super) fn follow_root(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        answer: &Answer,
        target: u64,
    ) -> Result<()> {
        let next = answer.found.iter().find(|found| found.relation == Relation::Redirect);
        let Some(next) = next.map(|found| &found.url).filter(|next| site_name(next) == site_name(url)) else {
            return Ok(());
        };
        let key = seen_key(next);
        // What the move admitted covers the same place under another scheme, `www.` or final slash.
        if key == target || Url::parse(&entry.page).is_ok_and(|to| Move::to(&to).covers(next.path())) {
            self.widen_scope(&Move::Site(site.record.name.clone()), &entry.via, next);
        } else if entry.redirects.len() < 5 {
            let redirects = [&entry.redirects[..], &[key]].concat();
            let probe = Entry {
                redirects,
                via: entry.via.clone(),
                page: entry.page.clone(),
                ..entry.child(next, 'R', entry.want)
            };
            self.admit(site, probe, next, key);
        }
        Ok(())
    }

    fn widen_scope(&mut self, moved: &Move, from: &str, to: &Url) {
        self.scope.apply(moved);
        match self.policy.territory.is_shared() {
            true => self.peers.send(Content::Move(moved.clone())),
            false => drop(append_record(&mut self.shelf, Key::HARVEST, part::MOVES, moved)),
        }
        let admitted = match moved {
            Move::Site(site) => format!("all of {site}"),
            Move::Below(site, path) => format!("{site}{path}"),
        };
        self.outcomes.notice(
            &mut self.shelf,
            &Incident::Moved { from: from.to_owned(), to: to.to_string(), admitted },
        );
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
            let found = Discovery {
                url,
                relation: Relation::Sitemap,
                role: Role::Any,
                relative: false,
                nofollow: false,
            };
            self.consider(site, &parent, &found, &step, |_| {})?;
        }
        Ok(())
    }
}
