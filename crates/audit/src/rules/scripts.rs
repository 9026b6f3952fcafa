//! Pages, media and files whose URL only a script knows, and text that follows the clock.

use std::collections::HashSet;

use itertools::Itertools;

use super::Subject;
use crate::findings::{Advice, Findings};
use crate::page::Way;
use crate::rule::Rule;
use crate::rule::Severity::{Info, Warning};
use crate::site::{Id, Kind, Mention, Resource, Trigger};
use crate::text::excerpt;

static CLICKED: Advice = Advice {
    rule: Rule::ScriptOnlyLink,
    title: "Pages are reached only by a script",
    loss: "A crawler does not click or run scripts, so it misses these pages and all that they lead to.",
    fix: "Give each page an ordinary link, in place of the control or beside it; your script can still take over the click. If the control turns the pages of a list, it is enough to give each of those an address and link to that.",
};
static CLICKED_BUT_LISTED: Advice = Advice {
    rule: Rule::ScriptOnlyLink,
    title: "Only a script and the sitemap lead to some pages",
    loss: "The pages are archived, since a sitemap or feed lists them. The way to them may not work in the archive.",
    fix: CLICKED.fix,
};
static CLICKED_BUT_UNWANTED: Advice =
    Advice { title: "Only a script leads to some pages marked noindex", ..CLICKED };
static MEDIA: Advice = Advice {
    rule: Rule::HiddenMedia,
    title: "Audio or video is reachable only by a script",
    loss: "The archive gets the player but not the recording.",
    fix: "Name each file in the markup, or add a plain link to download it.",
};
static PICTURES: Advice = Advice {
    rule: Rule::ScriptOnlyContent,
    title: "Pictures and frames are added by a script",
    loss: "A crawler never learns their addresses, so the archived page has gaps.",
    fix: "Put them in the markup. To load them late, use loading=\"lazy\" instead of a script.",
};
static FILES: Advice = Advice {
    rule: Rule::ScriptOnlyContent,
    title: "Scripts load further files",
    loss: "The pages' text is kept, but what these files add will not work in the archive.",
    fix: "If they matter, name them in the sitemap or in the markup.",
};
static DATE: Advice = Advice {
    rule: Rule::ClientSideDate,
    title: "Text follows the reader's clock",
    loss: "The archived page may show the day on which it is read, not the day on which it was published.",
    fix: "Write the date into the page on the server.",
};

static YEAR: Advice = Advice {
    title: "A year follows the reader's clock",
    loss: "Little: a copyright line or the like shows the year in which the archived page is read.",
    ..DATE
};

/// `explained` is the data that brings content, which has findings of its own.
pub(super) fn check(subject: &Subject, explained: &HashSet<Id>, findings: &mut Findings) {
    let (site, reach) = (subject.site, subject.reach);
    let mut files = Vec::new();
    for (page, mention, to) in
        subject.mentions().filter(|&(_, mention, to)| mention.trigger.is_some() && subject.is_real(to))
    {
        if mention.way == Way::Link {
            if !reach.linked[to] && site[to].is_in_scope() && !subject.comes_with_content(page, mention) {
                link(subject, findings, page, mention, to);
            }
        } else if !reach.named[to] && !explained.contains(&to) {
            files.push((page, mention, to, part(&site[to], mention, site.is_off_site(&site[to].url))));
        }
    }
    // A file that plays several parts is reported for the weightiest.
    let parts = files.iter().map(|&(.., to, part)| (to, part)).into_grouping_map().min();
    for (page, mention, to, part) in files.into_iter().filter(|(.., to, part)| parts[to] == *part) {
        file(subject, findings, page, mention, to, part);
    }
    dates(subject, findings);
}

fn link(subject: &Subject, findings: &mut Findings, page: Id, mention: &Mention, to: Id) {
    let site = subject.site;
    let (control, evidence) = match &mention.trigger {
        Some(Trigger::Click(control)) => (control, format!("a click on {} leads to", control.description())),
        _ if mention.tag.name.is_empty() => (&mention.tag, "a script sends the reader on to".into()),
        _ => (&mention.tag, "a script writes the link to".into()),
    };
    let line = if mention.tag == *control { mention.line } else { control.line };
    let evidence =
        format!("On {}, {evidence} {}. No plain link does.", subject.place(page, line), subject.name(to));
    let case = match subject.reach.named[to] {
        true => CLICKED_BUT_LISTED.case(Info, evidence),
        false if site.is_sidelined(to) => CLICKED_BUT_UNWANTED.case(Info, evidence),
        false => CLICKED.case(subject.loss_severity(), evidence),
    };
    let case = case.once_for(&control.shape).on(page).about([to]).quoting(control, line);
    findings.add(case.save(to, subject.add_link(page, to, &mention.tag.label)));
}

/// What a file is to its page, the weightiest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Audio,
    Video,
    Picture,
    Frame,
    Other,
}

fn part(file: &Resource, mention: &Mention, is_off_site: bool) -> Part {
    let is_media = file.kind == Kind::Media || mention.way == Way::Media && file.kind != Kind::Html;
    let is_sound = mention.tag.name == "audio"
        || pattern!(r"\.(mp3|m4a|oga|ogg|opus|wav|flac)$").is_match(file.url.path());
    match () {
        () if is_media && is_sound => Part::Audio,
        () if is_media => Part::Video,
        () if is_off_site => Part::Other,
        () if file.kind == Kind::Image && mention.tag.name == "img" && !file.is_icon => Part::Picture,
        () if mention.way == Way::Frame => Part::Frame,
        () => Part::Other,
    }
}

fn file(subject: &Subject, findings: &mut Findings, page: Id, mention: &Mention, to: Id, part: Part) {
    let markup = |start: &str, end: &str| {
        subject.add_markup(page, to, |address| format!("<{start} src=\"{address}\"{end}>"))
    };
    let (advice, severity, change) = match part {
        Part::Audio => (&MEDIA, subject.loss_severity(), markup("audio controls", "></audio")),
        Part::Video => (&MEDIA, subject.loss_severity(), markup("video controls", "></video")),
        Part::Picture => (&PICTURES, Warning, markup("img", " loading=\"lazy\" alt=\"\"")),
        Part::Frame => (&PICTURES, Warning, markup("iframe", " loading=\"lazy\"></iframe")),
        Part::Other => (&FILES, Info, subject.announce(page, to)),
    };
    let evidence = format!("On {}, only a script names {}.", subject.name(page), subject.name(to));
    findings.add(advice.case(severity, evidence).on(page).about([to]).at_mention(mention).save(to, change));
}

fn dates(subject: &Subject, findings: &mut Findings) {
    for (id, _) in subject.pages() {
        let Some(texts) = subject.site[id].visit.as_ref().and_then(|visit| visit.dated.as_ref()) else {
            continue;
        };
        let [today, later] = texts.each_ref().map(|texts| excerpt(&texts.iter().take(3).join(" … "), 100));
        let without_years =
            |texts: &[String]| pattern!(r"\b20[0-9]{2}\b").replace_all(&texts.concat(), "").into_owned();
        let is_only_the_year = without_years(&texts[0]) == without_years(&texts[1]);
        let [today, later] = [today, later]
            .map(|text| if text.is_empty() { "nothing".to_owned() } else { format!("“{text}”") });
        let evidence = format!(
            "{} shows {today} today, and {later} in its place with the clock set a year ahead.",
            subject.name(id)
        );
        let (advice, severity) = if is_only_the_year { (&YEAR, Info) } else { (&DATE, Warning) };
        findings.add(advice.case(severity, evidence).once_for(today).on(id));
    }
}
