//! Feeds, by which archives notice new pages between full harvests.

use std::collections::HashSet;

use itertools::Itertools;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::Subject;
use crate::change::Change;
use crate::findings::{Advice, Findings};
use crate::page::Way;
use crate::rule::Rule;
use crate::rule::Severity::{Info, Warning};
use crate::site::Kind;
use crate::text::escaped;

/// A site is often updated if, within so many days, its pages bear so many different dates.
const BUSY: [(i32, usize); 2] = [(60, 4), (366, 10)];

static MISSING: Advice = Advice {
    rule: Rule::FeedMissing,
    title: "There is no feed",
    loss: "Archives follow feeds to collect new pages quickly. Without one, a page that changes or goes between two harvests is never seen.",
    fix: "If you publish news, offer an RSS or Atom feed, name it in each page's <head> with its own address, and list it in the sitemap.",
};
static UNLISTED: Advice = Advice {
    rule: Rule::FeedNotInSitemap,
    title: "The sitemap does not list the feed",
    loss: "Little: a crawler that starts from the sitemap finds the feed later than it could.",
    fix: "Add the feed to the sitemap.",
};

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    // An empty feed, or one that was not fetched, is known only by how it is announced.
    let announced =
        subject.mentions().filter(|(_, mention, to)| mention.way == Way::Feed && site[*to].death().is_none());
    let announced = announced.map(|(_, _, to)| to).filter(|&id| site[id].kind != Kind::Html);
    let fetched = site.all().filter(|(_, each)| each.kind == Kind::Feed && each.is_ok()).map(|(id, _)| id);
    let feeds = announced.chain(fetched).unique().collect_vec();
    if feeds.is_empty() {
        return findings.add(missing(subject));
    }
    let is_listed = |id: &_| site[*id].is_listed || subject.reach.sitemaps.contains(id);
    if subject.knows_sitemap()
        && !feeds.iter().any(is_listed)
        && let Some(&feed) = feeds.iter().find(|&&id| site[id].is_ok() && site[id].is_in_scope())
    {
        let case = UNLISTED.case(Info, format!("{} is not listed.", subject.name(feed)));
        findings.add(case.about([feed]).change(subject.add_entry(feed)));
    }
}

fn missing(subject: &Subject) -> crate::findings::Case {
    let site = subject.site;
    let mut dates: HashSet<Date> = HashSet::new();
    for (id, page) in subject.pages() {
        let in_url = pattern!(r"/(20[0-9]{2})[/-]([0-9]{2})[/-]([0-9]{2})\b").captures(site[id].url.path());
        dates.extend(
            in_url
                .and_then(|parts| format!("{}-{}-{}", &parts[1], &parts[2], &parts[3]).parse::<Date>().ok()),
        );
        dates.extend(site[id].changed.as_ref().and_then(|date| date.get(..10)?.parse::<Date>().ok()));
        dates.extend(&page.dates);
    }
    let today = Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
    let within = |days| dates.iter().filter(|&&date| (0..=days).contains(&(today - date).get_days())).count();
    let case = match BUSY.into_iter().find(|&(days, many)| within(days) >= many) {
        Some((days, _)) => MISSING.case(
            Warning,
            format!(
                "No page names a feed, yet pages bear {} different dates from the last {days} days.",
                within(days)
            ),
        ),
        None => MISSING.case(Info, "No page names a feed."),
    };
    let address = escaped(site.folder().path());
    let link = format!(r#"<link rel="alternate" type="application/rss+xml" href="{address}feed.xml">"#);
    case.on(site.home()).change([Change::add(&site[site.home()].url, link)])
}
