//! Links that are dead, and links that only a crawler sees.

use messor_browser::is_tracker;

use super::Subject;
use crate::findings::{Advice, Findings};
use crate::page::Way;
use crate::rule::Rule;
use crate::rule::Severity::{Info, Warning};
use crate::site::{Kind, Resource, Sham};
use crate::text;

static DEAD_LINK: Advice = Advice {
    rule: Rule::BrokenLink,
    title: "Links are dead",
    loss: "They stay dead in the archive, where nobody can mend them.",
    fix: "Correct or remove each link. If its page has moved, redirect the old address to the new.",
};
static DEAD_EXTERNAL: Advice = Advice {
    title: "Links to other sites are dead",
    fix: "Link to the page's new address, or to an archived copy of it.",
    ..DEAD_LINK
};
static DEAD_EMBED: Advice = Advice {
    rule: Rule::BrokenLink,
    title: "Files that pages need are missing",
    loss: "The pages are archived with the same gaps that readers see now.",
    fix: "Restore each file, or correct or remove the reference to it.",
};
static DEAD_SPARE: Advice = Advice {
    title: "Style rules or scripts name missing files",
    loss: "Probably nothing: no explored page uses the rule, or the script may expect the refusal.",
    ..DEAD_EMBED
};
static HIDDEN: Advice = Advice {
    rule: Rule::HiddenLink,
    title: "Invisible links lead to pages that no reader sees",
    loss: "A crawler follows them, so drafts and leftovers are archived for good, at the cost of real pages.",
    fix: "Remove the link. If the page is meant to be read, show the link or list the page in the sitemap.",
};
static UNUSED: Advice = Advice {
    title: "<link> tags lead to pages that no reader sees",
    fix: "Remove the tag. If the page is meant to be read, add a visible link or list the page in the sitemap.",
    ..HIDDEN
};

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    dead(subject, findings);
    hidden(subject, findings);
}

fn dead(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    for (page, mention, to) in subject
        .mentions()
        .filter(|(_, each, _)| matches!(each.way, Way::Link | Way::Feed) || each.way.embeds())
    {
        let (resource, embeds) = (&site[to], mention.way.embeds());
        let fate = match resource.death() {
            _ if site.end_of(mention.to).is_none() => "redirects in a circle".to_owned(),
            Some(fate) => fate,
            None if embeds
                && resource.status == Some(403)
                && resource.discrimination.is_none()
                && resource.block.is_none()
                && mention.way != Way::Data =>
            {
                "answers with status 403".to_owned()
            }
            None if embeds
                && (matches!(&*mention.tag.name, "img" | "script")
                    || mention.tag.markup.contains("stylesheet")
                    || mention.tag.name == "link" && Kind::by_name(&resource.url) == Kind::Style)
                && resource.is_ok()
                && resource.kind == Kind::Html =>
            {
                "answers with a web page".to_owned()
            }
            None => continue,
        };
        // A URL that was only read out of a script may never be asked for.
        let is_guess = mention.trigger.is_some() && !resource.is_loaded && mention.tag.name.is_empty();
        // Silence from another domain may be the fault of our own network.
        let is_unasked =
            site.is_off_site(&resource.url) && resource.status.is_none() && !site.checks_other_sites;
        if is_guess || is_unasked || is_tracker(&resource.url) || site.is_off_site(&site[page].url) {
            continue;
        }
        // A style sheet's rule may apply to no page, and a script may expect a refusal.
        let is_idle = site[page].kind == Kind::Style && site.has_browser && !resource.is_loaded
            || mention.way == Way::Data;
        let advice = match () {
            () if is_idle => &DEAD_SPARE,
            () if embeds => &DEAD_EMBED,
            () if site.is_off_site(&resource.url) => &DEAD_EXTERNAL,
            () => &DEAD_LINK,
        };
        let by = if mention.trigger.is_some() && mention.line == 0 { "by a script on" } else { "in" };
        let (name, places) = (subject.name(mention.to), subject.places(page, mention));
        let evidence = format!("{name} {fate}. It is named {by} {places}.");
        findings.add(
            advice
                .case(if is_idle { Info } else { Warning }, evidence)
                .on(page)
                .about([mention.to])
                .at_mention(mention),
        );
    }
}

/// Whether `target` only repeats the page, as a version for printing does.
fn is_other_form(page: &Resource, target: &Resource) -> bool {
    let (Some(page), Some(target)) = (&page.page, &target.page) else { return false };
    text::count(&target.words) >= 20 && text::is_among(&target.words, &text::traces(&page.words).collect())
}

fn hidden(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    for (page, mention, to) in subject.mentions() {
        let advice = match mention.way {
            Way::HiddenLink => &HIDDEN,
            Way::LinkTag | Way::PagingTag => &UNUSED,
            _ => continue,
        };
        let target = &site[to];
        let is_content =
            target.kind == Kind::Html || target.kind == Kind::Document && mention.way == Way::HiddenLink;
        if subject.reach.reader[to]
            || !is_content
            || !target.is_ok()
            || !target.is_in_scope()
            || target.sham.is_some_and(|sham| sham != Sham::Trap)
        {
            continue;
        }
        let how = site[mention.to].obstacle.as_ref().map(|how| format!(" ({how})")).unwrap_or_default();
        let evidence = format!(
            "{} leads to {} without showing it{how}.",
            subject.places(page, mention),
            subject.name(to)
        );
        // On a page that was not fetched there may be a visible link.
        let is_harmless = site.is_sidelined(to) || site.is_partial || is_other_form(&site[page], target);
        let severity = if is_harmless { Info } else { Warning };
        findings.add(advice.case(severity, evidence).on(page).about([to]).at_mention(mention));
    }
}
