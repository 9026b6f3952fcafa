//! The rules. Each reads the site's graph and adds cases to the findings.

mod access;
mod content;
mod embeds;
mod feeds;
mod forms;
mod links;
mod markup;
mod scripts;
mod sitemaps;

use std::collections::HashSet;

use crate::findings::{Advice, Findings};
use crate::page::ParsedPage;
use crate::rule::{Rule, Severity};
use crate::site::{Id, Mention, Reach, Resource, Sham, Site, domain};
use crate::text::excerpt;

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
}

pub(crate) fn apply(site: &Site, reach: &Reach, findings: &mut Findings) {
    let mut subject = Subject { site, reach, filled: HashSet::new() };
    subject.filled = subject.pages().map(|(id, _)| id).filter(|&id| subject.is_filled_at_load(id)).collect();
    access::check(&subject, findings);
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
    /// The real pages that a reader can reach.
    fn pages(&self) -> impl Iterator<Item = (Id, &ParsedPage)> {
        self.site.pages().filter(|(id, _)| self.reach.reader[*id] && self.site[*id].sham.is_none())
    }

    /// What the pages and files that a reader gets mention, each with its source and where it ends.
    fn mentions(&self) -> impl Iterator<Item = (Id, &Mention, Id)> {
        let is_source = move |&(id, each): &(Id, &Resource)| {
            self.reach.reader[id] && each.is_ok() && each.is_read() && each.sham != Some(Sham::Trap)
        };
        let sources = self.site.all().filter(is_source);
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

    /// An error, unless a page that was not fetched may offer a plain way after all.
    fn loss_severity(&self) -> Severity {
        if self.site.is_partial { Severity::Warning } else { Severity::Error }
    }
}
