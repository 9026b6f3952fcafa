//! What a reader and what a plain crawler can get to.

use std::collections::{HashSet, VecDeque};

use itertools::Itertools;
use messor_browser::is_tracker;

use super::{Id, Kind, Mention, Resource, Sham, Site};
use crate::page::Way;

pub(crate) struct Reach {
    /// The sitemaps that a crawler tries by itself or is told of, and those that they name.
    pub(crate) sitemaps: Vec<Id>,
    /// By links that show, with scripts. What a sitemap lists counts, since search engines lead there.
    pub(crate) reader: Vec<bool>,
    /// The same, the nearest to the home page first.
    pub(crate) order: Vec<Id>,
    /// A crawler without scripts learns its URL.
    pub(crate) named: Vec<bool>,
    /// It does so from a page, and not only from a sitemap or a feed.
    pub(crate) linked: Vec<bool>,
    /// The pages and files of the headline figure.
    pub(crate) counted: Vec<bool>,
    pub(crate) lost: Vec<bool>,
    /// A reader gets it and a crawler does not, whether or not it counts.
    pub(crate) missed: Vec<bool>,
}

impl Mention {
    pub(crate) fn serves_reader(&self) -> bool {
        !matches!(self.way, Way::HiddenLink | Way::LinkTag | Way::PagingTag | Way::Hint)
    }
}

impl Resource {
    /// Whether its mentions stand as a reader meets them. Those of a fetched fragment depend on its page.
    pub(crate) fn is_read(&self) -> bool {
        self.sham != Some(Sham::Soft404) && (self.kind != Kind::Html || self.is_linked || self.is_framed)
    }

    fn may_page_by_script(&self) -> bool {
        match self.visit {
            Some(_) => self.mentions.iter().any(|each| each.trigger.is_some() && each.way != Way::Embed),
            None => self.page.as_ref().is_some_and(|page| page.has_script),
        }
    }

    fn admits_crawlers(&self) -> bool {
        self.objection.is_none() && self.discrimination.is_none()
    }
}

impl Site {
    /// What the roots lead to, the nearest first.
    fn in_order(&self, roots: &[Id], follows: impl Fn(&Resource, &Mention) -> bool) -> Vec<Id> {
        let (mut reached, mut order) = (vec![false; self.resources.len()], Vec::new());
        let mut open = VecDeque::from(roots.to_vec());
        while let Some(id) = open.pop_front() {
            if !std::mem::replace(&mut reached[id], true) {
                order.push(id);
                let next =
                    self[id].mentions.iter().filter(|each| !reached[each.to] && follows(&self[id], each));
                open.extend(next.map(|mention| mention.to));
            }
        }
        order
    }

    fn marks(&self, ids: &[Id]) -> Vec<bool> {
        let mut marks = vec![false; self.resources.len()];
        ids.iter().for_each(|&id| marks[id] = true);
        marks
    }

    fn walk(&self, roots: &[Id], follows: impl Fn(&Resource, &Mention) -> bool) -> Vec<bool> {
        self.marks(&self.in_order(roots, follows))
    }

    /// `/sitemap.xml`, that of the audited folder, and those in robots.txt.
    pub(crate) fn top_sitemaps(&self) -> Vec<Id> {
        let (folder, named) = (self.folder(), self.robots.sitemaps(&self.folder()));
        let names = ["/sitemap.xml", "sitemap.xml"].into_iter().chain(named.iter().map(String::as_str));
        names.filter_map(|name| self.find(&folder.join(name).ok()?)).unique().collect()
    }

    pub(crate) fn reach(&self) -> Reach {
        let tops = self.top_sitemaps();
        let parts = self.walk(&tops, |_, mention| matches!(mention.way, Way::Part | Way::Redirect));
        let sitemaps = parts.iter().positions(|&is_part| is_part).collect_vec();
        let lists = sitemaps.iter().copied().filter(|&id| self[id].kind != Kind::Html);
        let roots = self.seed.into_iter().chain(lists).collect_vec();
        let order = self.in_order(&roots, |from, mention| {
            // What such a tag names is the plain way to what the page's scripts show.
            let is_alternative = mention.way == Way::PagingTag && from.may_page_by_script();
            let is_withheld =
                from.kind == Kind::Html && from.objection.is_some() && self[self.home()].objection.is_none();
            from.is_read() && !is_withheld && (mention.serves_reader() || is_alternative)
        });
        let reader = self.marks(&order);
        let named = self.walk(&roots, |_, mention| mention.trigger.is_none());
        let asked = self.walk(&roots, |from, mention| mention.trigger.is_none() && from.admits_crawlers());
        let mut linked = vec![false; named.len()];
        for (_, from) in self.all().filter(|(id, from)| named[*id] && from.redirect().is_none()) {
            let plain = from.mentions.iter().filter(|each| each.trigger.is_none() && each.way != Way::Listed);
            plain
                .filter(|_| from.kind != Kind::Sitemap)
                .for_each(|mention| linked[self.target(mention.to)] = true);
        }
        linked[self.home()] = true;
        let mut needed = vec![false; named.len()];
        for (_, from) in self.all().filter(|(id, _)| reader[*id]) {
            from.mentions
                .iter()
                .filter(|each| each.way.embeds())
                .for_each(|each| needed[self.target(each.to)] = true);
        }
        let counts = |(id, each): (Id, &Resource)| {
            // A page that robots.txt forbids is the owner's choice, unless it is the first.
            let is_kept_out = each.objection.is_some() && (needed[id] || id == self.home());
            let is_there =
                each.is_ok() && each.objection.is_none() || is_kept_out || each.discrimination.is_some();
            reader[id]
                && is_there
                && each.sham.is_none()
                && each.kind != Kind::Sitemap
                && !is_tracker(&each.url)
        };
        let counted = self.all().map(counts).collect_vec();
        let missed = self.all().map(|(id, each)| reader[id] && !(asked[id] && each.admits_crawlers()));
        let missed = missed.collect_vec();
        let lost = counted.iter().zip(&missed).map(|(&counts, &missed)| counts && missed).collect();
        Reach { sitemaps, reader, order, named, linked, counted, lost, missed }
    }

    /// Whether a reader gets something that counts only by way of these.
    pub(crate) fn hides_behind(&self, reach: &Reach, gates: &HashSet<Id>) -> bool {
        let roots = reach.sitemaps.iter().copied().chain(self.seed).collect_vec();
        let around = self.walk(&roots, |_, mention| !gates.contains(&mention.to));
        self.all().any(|(id, each)| reach.counted[id] && each.is_linked && !around[id])
    }
}

impl Site {
    /// What a complete sitemap has: pages, documents, media and feeds, and any file that is lost without it.
    pub(crate) fn worth_listing<'a>(&'a self, reach: &'a Reach) -> impl Iterator<Item = Id> {
        let mut is_offered = vec![false; self.resources.len()];
        for (id, from) in self.all().filter(|(id, from)| reach.reader[*id] && from.is_read()) {
            let offers = |way| matches!(way, Way::Link | Way::Media) || way == Way::Feed && id == self.home();
            from.mentions
                .iter()
                .filter(|each| offers(each.way))
                .for_each(|each| is_offered[self.target(each.to)] = true);
        }
        let is_worth = move |&(id, each): &(Id, &Resource)| {
            let has_part = match each.kind {
                _ if each.is_listed || each.is_unchecked() => each.is_listed || each.is_linked,
                Kind::Html if each.is_linked => true,
                _ => is_offered[id] || reach.lost[id],
            };
            let is_there = (reach.counted[id]
                || reach.reader[id] && each.is_unchecked() && each.sham.is_none())
                && each.objection.is_none();
            has_part && is_there && each.is_in_scope() && !each.is_noindex
        };
        self.all().filter(is_worth).map(|(id, _)| id)
    }
}
