//! Content that is on a page only once scripts have run, and on no plain page either.

use std::collections::HashSet;

use itertools::Itertools;

use super::Subject;
use crate::findings::{Advice, Findings};
use crate::page::{ParsedPage, Way};
use crate::rule::Rule;
use crate::rule::Severity::{Info, Warning};
use crate::site::{Id, Kind, Mention, Passage, Trigger};
use crate::text::{self, counted};

/// Fewer fetched words are a counter or a status, and so many are the page's features.
const SOME_WORDS: usize = 3;
const MANY_WORDS: usize = 20;
/// With no fetch to show for them, fewer words are a script's own buttons and notices.
const WRITTEN_WORDS: usize = 40;

static EMPTY: Advice = Advice {
    rule: Rule::ScriptOnlyContent,
    title: "Pages are empty without scripts",
    loss: "The archive stores a blank page. It cannot be searched, and shows nothing once a script or its data is missing.",
    fix: "Have the server send each page with its text and links already in the HTML. Most frameworks call this server-side rendering or prerendering.",
};
static FETCHED: Advice = Advice {
    rule: Rule::ScriptOnlyContent,
    title: "Content is brought in by a script",
    loss: "A crawler stores the page as it first arrives, without this content and the pages that it links to.",
    fix: "Put the content in the page's HTML. If it comes in parts, give each part an address and link to it; your script can still load it in place. Until then, any changes below lead a crawler to what the script brings.",
};
static WRITTEN: Advice = Advice {
    title: "Some text is added by a script",
    loss: "A crawler stores the page as it first arrives, so this text cannot be searched and may not show.",
    ..FETCHED
};
static FETCHED_BUT_LISTED: Advice = Advice {
    rule: Rule::ScriptOnlyContent,
    title: "Lists are filled by a script",
    loss: "The pages in them are archived, since a sitemap or feed has them. The lists themselves may be empty in the archive.",
    fix: FETCHED.fix,
};

impl Subject<'_> {
    fn passages(&self, page: Id) -> &[Passage] {
        self.site[page].visit.as_ref().map_or(&[], |visit| &visit.passages)
    }

    /// What the page's scripts fetch to read.
    fn data(&self, page: Id) -> impl Iterator<Item = &Mention> {
        self.site[page]
            .mentions
            .iter()
            .filter(|each| each.way == Way::Data && self.is_real(self.site.target(each.to)))
    }

    fn is_empty(&self, page: Id) -> bool {
        let is_shell = self.site[page].page.as_deref().is_some_and(ParsedPage::is_shell);
        let added: usize = self
            .passages(page)
            .iter()
            .filter(|each| !is_notice(each))
            .map(|each| text::count(&each.words))
            .sum();
        let has_media = |each: &Mention| {
            each.trigger.is_none() && (matches!(each.way, Way::Frame | Way::Media) || each.tag.name == "img")
        };
        is_shell && added >= if self.site[page].mentions.iter().any(has_media) { WRITTEN_WORDS } else { 10 }
    }

    pub(super) fn is_filled_at_load(&self, page: Id) -> bool {
        self.is_empty(page) || self.data(page).any(|data| data.trigger == Some(Trigger::Load))
    }

    /// Whether a script-made link is part of content that this rule reports, with no control of its own to blame.
    pub(super) fn comes_with_content(&self, page: Id, link: &Mention) -> bool {
        match link.trigger {
            Some(Trigger::Scroll) => true,
            Some(Trigger::Load) => !link.tag.name.is_empty() && self.filled.contains(&page),
            _ => false,
        }
    }

    /// The links that came with content, and that no plain page has.
    fn content_links(&self, page: Id) -> impl Iterator<Item = (&Mention, Id)> {
        let links =
            self.site[page].mentions.iter().filter(|each| each.way == Way::Link && each.trigger.is_some());
        let links = links.filter(move |each| self.comes_with_content(page, each));
        links
            .map(|each| (each, self.site.target(each.to)))
            .filter(|&(_, to)| !self.reach.linked[to] && self.is_real(to) && self.site[to].is_in_scope())
            .unique_by(|&(_, to)| to)
    }
}

fn is_notice(passage: &Passage) -> bool {
    pattern!("cookie|consent").is_match(&passage.words)
}

/// A figure counts for a third of a word.
fn weight<'a>(passages: impl Iterator<Item = &'a &'a Passage>) -> usize {
    let words = passages.flat_map(|passage| passage.words.split_terminator(' '));
    words.map(|word| if word.chars().any(char::is_alphabetic) { 3 } else { 1 }).sum::<usize>() / 3
}

/// Gives the data that its findings account for.
pub(super) fn check(subject: &Subject, findings: &mut Findings) -> HashSet<Id> {
    let site = subject.site;
    let passages = || subject.pages().flat_map(|(id, _)| subject.passages(id));
    let sought: HashSet<u64> = passages().flat_map(|passage| text::phrases(&passage.words)).collect();
    let written_on = |is_wanted: &[bool]| -> HashSet<u64> {
        let pages = site.pages().filter(|(id, _)| is_wanted[*id] && !sought.is_empty());
        pages.flat_map(|(_, page)| text::traces(&page.words)).filter(|trace| sought.contains(trace)).collect()
    };
    let (kept, behind_clicks) = (written_on(&subject.reach.named), written_on(&subject.reach.lost));
    // A click's teasers are lost with the pages that they repeat, and `script-only-link` reports those.
    let is_teaser = |passage: &Passage| {
        matches!(passage.trigger, Trigger::Click(_)) && text::is_among(&passage.words, &behind_clicks)
    };
    // What scripts write on most pages is the site's furniture.
    let visits = subject.pages().filter(|(id, _)| site[*id].visit.is_some()).count();
    let repeats = passages().map(|passage| &passage.words).counts();
    let is_furniture =
        |passage: &Passage| passage.source.is_none() && repeats[&passage.words] > (visits / 2).max(2);

    let mut explained = HashSet::new();
    for (id, page) in subject.pages() {
        let lost = subject.passages(id).iter().filter(|each| {
            !is_notice(each) && !is_furniture(each) && !is_teaser(each) && !text::is_among(&each.words, &kept)
        });
        let is_empty = subject.is_empty(id);
        let lost = lost
            .filter(|each| each.source.is_none_or(|source| !subject.reach.named[source]) || is_empty)
            .collect_vec();
        let resources = report(subject, findings, id, page, &lost);
        explained.extend(resources);
    }
    explained
}

fn report(
    subject: &Subject,
    findings: &mut Findings,
    id: Id,
    page: &ParsedPage,
    lost: &[&Passage],
) -> Vec<Id> {
    let (site, name) = (subject.site, subject.name(id));
    if !site.has_browser {
        let offers_something = |each: &Mention| {
            matches!(each.way, Way::Link | Way::Frame | Way::Media) || each.tag.name == "img"
        };
        if page.is_shell()
            && page.own_words() < SOME_WORDS
            && page.compiled.is_empty()
            && !site[id].mentions.iter().any(offers_something)
        {
            findings.add(
                EMPTY
                    .case(Warning, format!("{name} has scripts, but no text or links in its markup."))
                    .on(id),
            );
        }
        return Vec::new();
    }
    let links = subject.content_links(id).collect_vec();
    let lost_links =
        links.iter().filter(|&&(_, to)| !subject.reach.named[to] && !site.is_sidelined(to)).collect_vec();
    let lost = if site.is_sidelined(id) { &[] } else { lost };
    let (words, fetched) = (weight(lost.iter()), weight(lost.iter().filter(|each| each.source.is_some())));
    let scrolled = weight(lost.iter().filter(|each| each.trigger == Trigger::Scroll));
    let is_empty = subject.is_empty(id) && (words >= SOME_WORDS || !lost_links.is_empty());
    let is_written = words >= WRITTEN_WORDS && words * 2 >= page.own_words() || scrolled >= MANY_WORDS;
    let loses_text = is_empty || fetched >= SOME_WORDS || is_written;
    if !loses_text && links.is_empty() {
        return Vec::new();
    }
    let data = subject
        .data(id)
        .map(|each| site.target(each.to))
        .filter(|&data| !subject.reach.named[data] && site[data].kind != Kind::Media)
        .unique()
        .collect_vec();
    let sample = lost
        .iter()
        .filter(|_| loses_text)
        .max_by_key(|each| (each.source.is_some(), each.words.len().min(60), each.trigger == Trigger::Load));
    let trigger =
        lost_links.first().and_then(|(link, _)| link.trigger.as_ref()).or(sample.map(|each| &each.trigger));
    let trigger = trigger.or(links.first().and_then(|(link, _)| link.trigger.as_ref()));

    let text =
        sample.map(|sample| format!("{} (such as “{}”)", counted(words.max(1), "word"), sample.excerpt));
    let gains = text
        .into_iter()
        .chain((!links.is_empty()).then(|| format!("links to {}", counted(links.len(), "page"))))
        .join(" and ");
    let source = sample.and_then(|each| each.source).or(data.first().copied());
    let origin = source
        .filter(|_| fetched * 2 >= words || !loses_text)
        .map(|data| format!(" from {}", subject.name(data)))
        .unwrap_or_default();
    let actor = match trigger {
        Some(Trigger::Scroll) => "scrolling brings".into(),
        Some(Trigger::Click(control)) => format!("a click on {} brings", control.description()),
        _ => "a script adds".into(),
    };
    let evidence = format!("On {name}, {actor} {gains}{origin}.");
    let is_grave = !lost_links.is_empty() || !data.is_empty() && (is_empty || fetched >= MANY_WORDS);
    let severity = if is_grave { subject.loss_severity() } else { Warning };
    let family = source.map(|data| messor_judge::family_name(&site[data].url, false)).unwrap_or_default();
    let mut case = match () {
        () if is_empty => EMPTY.case(severity, evidence),
        () if is_grave => FETCHED.case(severity, evidence).once_for(family),
        () if loses_text => WRITTEN.case(severity, evidence).once_for(family),
        () => FETCHED_BUT_LISTED.case(Info, evidence),
    };
    if let Some(Trigger::Click(control)) = trigger {
        case = case.at(control);
    }
    // An empty page is the same shell at every address, so there is nowhere to write anything.
    if !is_empty {
        case = links
            .iter()
            .fold(case, |case, &(link, to)| case.save(to, subject.add_link(id, to, &link.tag.label)));
        case = data.iter().fold(case, |case, &file| case.save(file, subject.announce(id, file)));
    }
    findings.add(case.on(id).about(data.iter().copied().chain(links.iter().map(|&(_, to)| to))));
    data
}
