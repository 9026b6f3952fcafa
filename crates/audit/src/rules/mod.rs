//! The rules. Each reads the site's graph and adds cases to the findings.

mod access;
mod content;
mod embeds;
mod feeds;
mod forms;
mod links;
mod markup;
mod robots;
mod scripts;
mod sitemaps;

use std::collections::HashSet;

use itertools::Itertools;

use crate::change::Change;
use crate::findings::{Advice, Findings};
use crate::page::ParsedPage;
use crate::rule::{Rule, Severity};
use crate::site::{Id, Mention, Notation, Reach, Resource, Sham, Site, domain};
use crate::text::{escaped, excerpt};

static DOMAIN: Advice = Advice {
    rule: Rule::DomainRetention,
    title: "Keep the domain after the site closes",
    loss: "Whoever registers a lapsed domain inherits every link to it, and their pages get mixed with yours in the archives.",
    fix: "Go on renewing the domain, and redirect it to the site's successor or to its archived copy. Ask an archive for a last harvest before you switch the site off.",
};

/// A site as the rules see it.
struct Subject<'a> {
    site: &'a Site,
    reach: &'a Reach,
    /// The pages that scripts fill as they load.
    filled: HashSet<Id>,
    /// The sitemap to which entries can be added.
    list: Option<(Id, Notation)>,
}

pub(crate) fn apply(site: &Site, reach: &Reach, findings: &mut Findings) {
    let list = reach.sitemaps.iter().find_map(|&id| Some((id, site[id].notation?)));
    let mut subject = Subject { site, reach, filled: HashSet::new(), list };
    subject.filled = subject.pages().map(|(id, _)| id).filter(|&id| subject.is_filled_at_load(id)).collect();
    access::check(&subject, findings);
    robots::check(&subject, findings);
    if site[site.home()].is_ok() {
        let rules = [sitemaps::check, feeds::check, embeds::check, forms::check, links::check, markup::check];
        rules.into_iter().for_each(|check| check(&subject, findings));
        let explained = content::check(&subject, findings);
        scripts::check(&subject, &explained, findings);
    }
    let evidence =
        format!("The site's archived copies will be filed under {}.", domain(&site[site.home()].url));
    findings.add(DOMAIN.case(Severity::Info, evidence).on(site.home()));
}

impl Subject<'_> {
    /// The real pages that a reader can reach, the nearest first.
    fn pages(&self) -> impl Iterator<Item = (Id, &ParsedPage)> {
        let real = self.reach.order.iter().filter(|&&id| self.site[id].sham.is_none());
        real.filter_map(|&id| Some((id, self.site[id].own_page()?)))
    }

    /// What the pages and files that a reader gets mention, each with its source and where it ends.
    fn mentions(&self) -> impl Iterator<Item = (Id, &Mention, Id)> {
        let is_source =
            |&(_, each): &(Id, &Resource)| each.is_ok() && each.is_read() && each.sham != Some(Sham::Trap);
        let sources = self.reach.order.iter().map(|&id| (id, &self.site[id])).filter(is_source);
        sources.flat_map(move |(id, each)| {
            each.mentions.iter().map(move |mention| (id, mention, self.site.target(mention.to)))
        })
    }

    /// Whether it is something of its own that a reader gets, as far as is known.
    fn is_real(&self, id: Id) -> bool {
        let resource = &self.site[id];
        resource.sham.is_none()
            && (resource.is_ok() && resource.objection.is_none() || resource.is_unchecked())
    }

    fn name(&self, id: Id) -> String {
        excerpt(self.site.name(id), 120)
    }

    /// `/news (line 12)`
    fn place(&self, id: Id, line: u32) -> String {
        if line == 0 { self.name(id) } else { format!("{} (line {line})", self.name(id)) }
    }

    /// `/news (lines 12, 40)`, with every line that names the same in the same way.
    fn places(&self, id: Id, mention: &Mention) -> String {
        let repeats = &self.site[id].repeats;
        let same = repeats[repeats.partition_point(|each| each.0 < mention.to)..].iter();
        let same = same.take_while(|each| each.0 == mention.to).filter(|each| each.1 == mention.way);
        let lines = [mention.line].into_iter().chain(same.map(|each| each.2)).sorted().dedup().collect_vec();
        match lines.len() > 1 && mention.line > 0 {
            true => format!("{} (lines {})", self.name(id), lines.iter().join(", ")),
            false => self.place(id, mention.line),
        }
    }

    /// Adds markup to a page. `markup` is given the address of `to` for an attribute.
    fn add_markup(&self, page: Id, to: Id, markup: impl FnOnce(&str) -> String) -> Change {
        let (from, url) = (&self.site[page].url, &self.site[to].url);
        let address = if from.origin() == url.origin() { self.site.name(to) } else { url.as_str() };
        Change::add(from, markup(&escaped(address)))
    }

    /// Adds a link. `label` is the text of the one that a script has.
    fn add_link(&self, page: Id, to: Id, label: &str) -> Change {
        let title = self.site[to].page.as_ref().map(|page| excerpt(&page.title, 200)).unwrap_or_default();
        let label = [label, &title].into_iter().find(|text| !text.is_empty() && !text.ends_with('…'));
        let label = escaped(label.unwrap_or(self.site.name(to)));
        self.add_markup(page, to, |address| format!("<a href=\"{address}\">{label}</a>"))
    }

    /// Adds an entry to the site's sitemap, if it has one that can be read.
    fn add_entry(&self, id: Id) -> Option<Change> {
        self.list
            .map(|(list, notation)| Change::add(&self.site[list].url, notation.entry(&self.site[id].url)))
    }

    /// Tells crawlers of a file that a page's scripts load.
    fn announce(&self, page: Id, file: Id) -> Change {
        let may_be_listed = self.site[file].url.origin() == self.site.folder().origin();
        self.add_entry(file).filter(|_| may_be_listed).unwrap_or_else(|| {
            self.add_markup(page, file, |address| format!("<link rel=\"prefetch\" href=\"{address}\">"))
        })
    }

    /// An error, unless a page that was not fetched may offer a plain way after all.
    fn loss_severity(&self) -> Severity {
        if self.site.is_partial { Severity::Warning } else { Severity::Error }
    }
}
