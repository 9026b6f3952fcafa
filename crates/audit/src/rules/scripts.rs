//! Pages, media and files whose URL only a script knows, and text that follows the clock.

use std::collections::HashSet;

use itertools::Itertools;

use super::Subject;
use crate::findings::{Advice, Findings};
use crate::page::Way;
use crate::rule::Rule;
use crate::rule::Severity::{Info, Warning};
use crate::site::{Id, Kind, Mention, Trigger};
use crate::text::{escaped, excerpt};

static CLICKED: Advice = Advice {
    rule: Rule::ScriptOnlyLink,
    title: "Pages are reached only by a script",
    loss: "A crawler does not click or run scripts, so it misses these pages and all that they lead to.",
    fix: "Use an ordinary link with a real address. Your script can still take over the click.",
};
static CLICKED_BUT_LISTED: Advice = Advice {
    rule: Rule::ScriptOnlyLink,
    title: "Only a script and the sitemap lead to some pages",
    loss: "The pages are archived, since a sitemap or feed lists them. The way to them may not work in the archive.",
    fix: CLICKED.fix,
};
static MEDIA: Advice = Advice {
    rule: Rule::HiddenMedia,
    title: "Audio or video is reachable only by a script",
    loss: "The archive gets the player but not the recording.",
    fix: "Name the file in the markup, or add a plain link to download it.",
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
    fix: "If they matter, list them in the sitemap. The sitemap.xml that this audit wrote has those on your own site.",
};
static DATE: Advice = Advice {
    rule: Rule::ClientSideDate,
    title: "Text follows the reader's clock",
    loss: "The archived page may show the day on which it is read, not the day on which it was published.",
    fix: "Write the date into the page on the server.",
};

/// `explained` is the data that brings content, which has findings of its own.
pub(super) fn check(subject: &Subject, explained: &HashSet<Id>, findings: &mut Findings) {
    let (site, reach) = (subject.site, subject.reach);
    for (page, mention, to) in
        subject.mentions().filter(|&(_, mention, to)| mention.trigger.is_some() && subject.is_real(to))
    {
        if mention.way == Way::Link {
            if !reach.linked[to] && site[to].is_in_scope() && !subject.comes_with_content(page, mention) {
                link(subject, findings, page, mention, to);
            }
        } else if !reach.named[to] && (!explained.contains(&to) || site[to].kind == Kind::Media) {
            file(subject, findings, page, mention, to);
        }
    }
    dates(subject, findings);
}

fn link(subject: &Subject, findings: &mut Findings, page: Id, mention: &Mention, to: Id) {
    let site = subject.site;
    let (control, evidence) = match &mention.trigger {
        Some(Trigger::Click(control)) => (control, "a click leads to"),
        _ if mention.tag.name.is_empty() => (&mention.tag, "a script sends the reader on to"),
        _ => (&mention.tag, "a script writes the link to"),
    };
    let evidence = format!(
        "On {}, {evidence} {}. No plain link does.",
        subject.place(page, mention.line),
        subject.name(to)
    );
    let case = match subject.reach.named[to] {
        true => CLICKED_BUT_LISTED.case(Info, evidence),
        false => CLICKED.case(if site.is_sidelined(to) { Info } else { subject.loss_severity() }, evidence),
    };
    // A pager brings links to items; what it lacks is an address for the list's next page.
    let is_pager = mention.tag != *control;
    let address = if is_pager { "?page=2" } else { site.name(to) };
    let label = if control.label.is_empty() { "…" } else { &control.label };
    let remedy = format!("<a href=\"{}\">{}</a>", escaped(address), escaped(label));
    findings.add(case.group(&control.shape).on(page).about([to]).at(control).write(remedy));
}

fn file(subject: &Subject, findings: &mut Findings, page: Id, mention: &Mention, to: Id) {
    let site = subject.site;
    let (kind, address) = (site[to].kind, escaped(site.name(to)));
    let evidence = format!("On {}, only a script names {}.", subject.name(page), subject.name(to));

    let case = if kind == Kind::Media || mention.way == Way::Media && kind != Kind::Html {
        let element = if mention.tag.name == "audio"
            || pattern!(r"\.(mp3|m4a|oga|ogg|opus|wav|flac)$").is_match(site[to].url.path())
        {
            "audio"
        } else {
            "video"
        };
        MEDIA
            .case(subject.loss_severity(), evidence)
            .write(format!("<{element} controls src=\"{address}\"></{element}>"))
    } else if site.is_off_site(&site[to].url) {
        FILES.case(Info, evidence)
    } else if kind == Kind::Image && mention.tag.name == "img" && !site[to].is_icon {
        PICTURES.case(Warning, evidence).write(format!("<img src=\"{address}\" loading=\"lazy\" alt=\"…\">"))
    } else if mention.way == Way::Frame {
        PICTURES
            .case(Warning, evidence)
            .write(format!("<iframe src=\"{address}\" loading=\"lazy\"></iframe>"))
    } else {
        FILES.case(Info, evidence)
    };
    findings.add(case.on(page).about([to]).at(&mention.tag));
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
        findings.add(
            DATE.case(if is_only_the_year { Info } else { Warning }, evidence)
                .group(is_only_the_year)
                .once_for(today)
                .on(id),
        );
    }
}
