//! Judgements that need the whole site: which pages stand in for missing ones, and which are copies.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use messor_courtesy::Robots;
use messor_model::Outcome;
use url::{Position, Url};

use super::{Id, Sham, Site};
use crate::page::{ParsedPage, Way};
use crate::text;

/// A page's words, without those that only repeat its address.
fn vocabulary<'a>(words: &'a str, url: &Url) -> HashSet<&'a str> {
    let address = text::words(url.as_str());
    let echoes: HashSet<&str> = address.split(' ').collect();
    words.split(' ').filter(|word| !echoes.contains(word) && word.chars().any(char::is_alphabetic)).collect()
}

/// What the spellings of one address share.
fn spelling(url: &Url) -> String {
    let path = pattern!(r"(?i)/((index|default)\.\w+)?$").replace(url.path(), "");
    let query = url.query_pairs().filter(|(name, _)| !pattern!("^(utm_.*|fbclid|gclid|ref)$").is_match(name));
    format!("{path}?{}", query.map(|(name, value)| format!("{name}={value}")).sorted().join("&"))
}

fn is_paginated(url: &Url) -> bool {
    pattern!(r"(?i)[?&/](page|paged|pg|p|start|offset|seite|pagina)[=/-]?\d+\b")
        .is_match(&url[Position::BeforePath..])
}

impl Site {
    pub(crate) fn pages(&self) -> impl Iterator<Item = (Id, &ParsedPage)> {
        self.all().filter_map(|(id, resource)| Some((id, resource.own_page()?)))
    }

    /// Marks soft 404s and traps. It is done again whenever more pages have come.
    pub(crate) fn find_shams(&mut self) {
        self.find_traps();
        let home = self.home();
        let missing = self
            .pages()
            .filter(|&(id, page)| id != home && self[id].sham.is_none() && self.is_soft_404(id, page));
        missing
            .map(|(id, _)| id)
            .collect_vec()
            .into_iter()
            .for_each(|id| self[id].sham = Some(Sham::Soft404));
    }

    fn is_soft_404(&self, id: Id, page: &ParsedPage) -> bool {
        let url = &self[id].url;
        let is_home = |words: &str| self[self.home()].page.as_ref().is_some_and(|home| home.words == words);
        let is_like = |(asked, ended, words): &(Url, Url, String)| {
            // An app answers every route with one shell, and a redirect may lead to a real page.
            if page.is_shell()
                || page.has_script && is_home(words)
                || asked != ended
                || words.len().abs_diff(page.words.len()) > 300
            {
                return false;
            }
            let (ours, theirs) = (vocabulary(&page.words, url), vocabulary(words, asked));
            let (probe, own) = (text::words(asked.as_str()), text::words(url.as_str()));
            let is_echo = |word: &&&str| probe.split(' ').chain(own.split(' ')).contains(**word);
            let differs = ours.symmetric_difference(&theirs).any(|word| !is_echo(&word));
            !differs && !theirs.is_empty() && spelling(url) != spelling(&self[self.home()].url)
        };
        let is_offered = || {
            self.resources
                .iter()
                .flat_map(|each| &each.mentions)
                .any(|each| each.to == id && matches!(each.way, Way::Link | Way::Listed))
        };
        let is_dead_end = self.answered_probes.iter().any(|(_, ended, _)| ended == url) && !is_offered();
        is_dead_end || page.says_not_found() || self.answered_probes.iter().any(is_like)
    }

    /// Draws the conclusions, once nothing more will be fetched.
    pub(crate) fn conclude(&mut self) {
        let listed =
            self.all().filter(|(_, each)| each.is_listed).map(|(id, _)| self.target(id)).collect_vec();
        listed.into_iter().for_each(|id| self[id].is_listed = true);
        let linked =
            self.all().filter(|(_, each)| each.is_linked).map(|(id, _)| self.target(id)).collect_vec();
        linked.into_iter().for_each(|id| self[id].is_linked = true);
        self.find_shams();
        self.find_copies();
        self.spread_hidden_links();
        self.forget_tools();
        self.apply_robots();
        self.is_partial |= self.resources.iter().any(|each| each.is_unchecked() && each.sham.is_none());
    }

    fn find_copies(&mut self) {
        let home = self.home();
        let mut originals: HashMap<(&str, &str), Vec<Id>> = HashMap::new();
        let mut copies = Vec::new();
        let pages = self.pages().filter(|(id, _)| self[*id].sham.is_none());
        let names_other = |id: Id, page: &ParsedPage| {
            let canonical = page.canonical.as_ref().and_then(|url| self.find(url));
            canonical
                .map(|other| self.target(other))
                .filter(|&other| other != id && self[other].own_page().is_some())
        };
        let rank = |&(id, page): &(Id, &ParsedPage)| {
            (!self[id].is_listed, id != home, names_other(id, page).is_some(), self[id].url.as_str().len())
        };
        for (id, page) in pages.sorted_by_cached_key(rank) {
            let (resource, twins) = (&self[id], originals.entry((&page.title, &page.words)).or_default());
            let targets = |id: Id| {
                self[id]
                    .mentions
                    .iter()
                    .filter(|each| each.trigger.is_none() && each.way != Way::Hint)
                    .map(|each| each.to)
            };
            // With scripts, the same markup may show something else at each address.
            let is_same = |&twin: &Id| {
                spelling(&self[twin].url) == spelling(&resource.url)
                    || resource.is_route && self[twin].url.path() == resource.url.path()
                    || !page.has_script && targets(twin).eq(targets(id))
            };
            let defers = names_other(id, page).is_some() && !page.is_shell() && !is_paginated(&resource.url);
            let defers = defers || page.forwards && page.own_words() < 50;
            if !resource.is_listed && id != home && defers
                || twins.iter().take(50).any(is_same) && !resource.is_listed
            {
                copies.push(id);
            } else {
                twins.push(id);
            }
        }
        copies.into_iter().for_each(|id| self[id].sham = Some(Sham::Copy));
    }

    /// What scripts load for an editor or a basket is no loss, but the pages that they lead to may be.
    fn forget_tools(&mut self) {
        for id in (0..self.resources.len()).filter(|&id| self.is_sidelined(id)).collect_vec() {
            self[id].mentions.retain(|each| each.trigger.is_none() || each.way != Way::Embed);
            self[id].visit.iter_mut().for_each(|visit| visit.posts.clear());
        }
    }

    /// A link that the browser found hidden is hidden wherever its template puts it.
    fn spread_hidden_links(&mut self) {
        let rendered =
            self.resources.iter().filter(|each| each.visit.is_some()).flat_map(|each| &each.mentions);
        let hidden: HashSet<_> =
            rendered.filter(|each| each.way == Way::HiddenLink).map(|each| Rc::as_ptr(&each.tag)).collect();
        for resource in self.resources.iter_mut().filter(|each| each.visit.is_none()) {
            let alike = resource
                .mentions
                .iter_mut()
                .filter(|each| each.way == Way::Link && hidden.contains(&Rc::as_ptr(&each.tag)));
            alike.for_each(|mention| mention.way = Way::HiddenLink);
        }
    }

    /// This holds under `--robots ignore` too, since archives will obey.
    fn apply_robots(&mut self) {
        let mut rules: HashMap<String, Robots> = HashMap::new();
        for resource in self.resources.iter_mut().filter(|each| each.entry.is_some()) {
            let url = &resource.url;
            let robots = rules
                .entry(url[..Position::BeforePath].to_owned())
                .or_insert_with(|| self.robots.rules(url, &self.agent));
            let forbidding = robots.objection(&url[Position::BeforePath..]);
            resource.forbidding = forbidding.map(|(line, pattern)| (line, pattern.to_owned()));
            resource.objection = match (forbidding, &resource.outcome) {
                (Some((line, pattern)), _) => {
                    Some(format!("line {line} of robots.txt says “Disallow: {}”", text::excerpt(pattern, 80)))
                }
                (None, Some(Outcome::Unreached(cause @ messor_model::Cause::RobotsUnreadable(_)))) => {
                    Some(cause.to_string())
                }
                _ => None,
            };
        }
    }
}
