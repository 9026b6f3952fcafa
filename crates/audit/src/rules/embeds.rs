//! What pages take from other domains, and what they embed that no crawler can read.

use messor_browser::is_tracker;
use url::Url;

use super::Subject;
use crate::findings::{Advice, Findings};
use crate::page::Way;
use crate::rule::Rule;
use crate::rule::Severity::{Info, Warning};
use crate::site::{Id, Kind, domain};

/// Each service, with its hosts and the start of their paths. The first match decides.
const SERVICES: [(&str, &str); 24] = [
    ("YouTube", "youtube.com/ youtube-nocookie.com/ youtu.be/"),
    ("Vimeo", "vimeo.com/"),
    ("Dailymotion", "dailymotion.com/"),
    ("Twitch", "twitch.tv/"),
    ("Wistia", "wistia.com/ wistia.net/"),
    ("SoundCloud", "soundcloud.com/"),
    ("Spotify", "spotify.com/"),
    ("Bandcamp", "bandcamp.com/"),
    ("Apple Podcasts", "podcasts.apple.com/"),
    ("Google Maps", "google.com/maps maps.google.com/ maps.googleapis.com/"),
    ("Google Docs", "docs.google.com/ drive.google.com/"),
    ("Google Calendar", "calendar.google.com/"),
    ("OpenStreetMap", "openstreetmap.org/export"),
    ("X (Twitter)", "twitter.com/ x.com/"),
    ("Facebook", "facebook.com/ connect.facebook.net/"),
    ("Instagram", "instagram.com/"),
    ("TikTok", "tiktok.com/"),
    ("Flickr", "embedr.flickr.com/"),
    ("Issuu", "issuu.com/"),
    ("SlideShare", "slideshare.net/"),
    ("Scribd", "scribd.com/"),
    ("Disqus", "disqus.com/"),
    ("Tableau", "public.tableau.com/"),
    ("Sketchfab", "sketchfab.com/"),
];
/// These guard forms and hold no content.
const CAPTCHAS: &str =
    "google.com/recaptcha gstatic.com/recaptcha recaptcha.net/ hcaptcha.com/ challenges.cloudflare.com/";
/// A page with fewer words than this is mostly what it draws.
const FEW_WORDS: usize = 150;

static OFF_SITE: Advice = Advice {
    rule: Rule::OffSiteResource,
    title: "Files come from another domain",
    loss: "An archive that is limited to your domain, or is turned away by the other, shows the pages without these files.",
    fix: "Copy the files to your own site and refer to them there.",
};
static THIRD_PARTY: Advice = Advice {
    rule: Rule::ThirdPartyEmbed,
    title: "Another service's content is embedded",
    loss: "Players, maps and widgets seldom work in an archive, so the page keeps an empty box.",
    fix: "Keep a copy on your own site, such as the video file, a picture or a transcript, and link to it beside the embed.",
};
static PLUG_IN: Advice = Advice {
    rule: Rule::CompiledContent,
    title: "Content needs a plug-in",
    loss: "Browsers no longer run it, and crawlers cannot follow the links inside it.",
    fix: "Offer the same text, pictures and links as ordinary HTML.",
};
static DRAWN: Advice = Advice {
    rule: Rule::CompiledContent,
    title: "Content is drawn by a program",
    loss: "A crawler cannot read text or links in a canvas, a 3D scene or WebAssembly, nor tell which files they will load.",
    fix: "If it holds text or links, repeat them as ordinary HTML, and list the files that it loads in the sitemap.",
};

fn is_among(url: &Url, places: &str) -> bool {
    let host = url.host_str().unwrap_or_default();
    places.split(' ').filter_map(|place| place.split_once('/')).any(|(name, path)| {
        host.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            && url.path()[1..].starts_with(path)
    })
}

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    foreign(subject, findings);
    compiled(subject, findings);
}

fn foreign(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    for (page, mention, to) in subject.mentions().filter(|(_, mention, _)| mention.way.embeds()) {
        let (resource, url) = (&site[to], &site[to].url);
        if !site.is_off_site(url) || is_tracker(url) || is_among(url, CAPTCHAS) || resource.sham.is_some() {
            continue;
        }
        let kind = if resource.is_ok() { resource.kind } else { Kind::by_name(url) };
        let service = SERVICES.iter().find(|(_, places)| is_among(url, places)).map(|(name, _)| *name);
        let is_player = (mention.way == Way::Frame || service.is_some()) && kind != Kind::Image;
        let evidence = format!("{} loads {}.", subject.places(page, mention), subject.name(to));
        let case = match is_player {
            true => THIRD_PARTY.case(Warning, evidence).subject(service.unwrap_or(domain(url))),
            // `blocked-resource` gives the same advice.
            false if resource.objection.is_some() => continue,
            // What another domain's style sheet brings goes with that style sheet.
            false if site.is_off_site(&site[page].url) => {
                OFF_SITE.case(Warning, evidence).subject(domain(&site[page].url))
            }
            false => OFF_SITE.case(Warning, evidence).subject(domain(url)),
        };
        findings.add(case.on(page).about([to]).at_mention(mention));
    }
}

fn compiled(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    let weight = |id: Id| {
        if site[id].page.as_ref().is_some_and(|page| page.own_words() < FEW_WORDS) { Warning } else { Info }
    };
    for (page, mention, to) in subject.mentions().filter(|(_, mention, _)| mention.way != Way::Link) {
        let evidence = || format!("{} loads {}.", subject.places(page, mention), subject.name(to));
        let case = match site[to]
            .url
            .path()
            .rsplit_once('.')
            .map(|(_, extension)| extension.to_ascii_lowercase())
            .as_deref()
        {
            Some("swf" | "xap" | "dcr" | "unity3d") => PLUG_IN.case(Warning, evidence()),
            Some("jar" | "class") if mention.way.embeds() => PLUG_IN.case(Warning, evidence()),
            Some("wasm" | "glb" | "gltf") if mention.way.embeds() => DRAWN.case(weight(page), evidence()),
            _ => continue,
        };
        findings.add(case.on(page).about([to]).at_mention(mention));
    }
    for (id, page) in subject.pages() {
        let evidence = |name: &str| format!("{} has a <{name}> element.", subject.name(id));
        for tag in &page.compiled {
            let case = match tag.name.as_str() {
                "object" | "embed" | "applet" => PLUG_IN.case(Warning, evidence(&tag.name)),
                "canvas" => DRAWN.case(Info, evidence(&tag.name)),
                _ => DRAWN.case(weight(id), evidence(&tag.name)),
            };
            findings.add(case.on(id).at(tag));
        }
        for (tag, share) in site[id].visit.iter().flat_map(|visit| &visit.canvases) {
            let evidence = match tag.markup.is_empty() {
                true => format!("A script adds a <canvas> element to {}.", subject.name(id)),
                false => evidence("canvas"),
            };
            findings.add(DRAWN.case(if *share > 0.25 { weight(id) } else { Info }, evidence).on(id).at(tag));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn services_are_known_by_whole_labels() {
        let service = |url: &str| {
            SERVICES.iter().find(|(_, places)| is_among(&url.parse().unwrap(), places)).map(|each| each.0)
        };
        assert_eq!(service("https://www.youtube-nocookie.com/embed/x"), Some("YouTube"));
        assert_eq!(service("https://www.google.com/maps/embed?pb=1"), Some("Google Maps"));
        assert_eq!(service("https://www.google.com/search"), None);
        assert_eq!(service("https://box.com/"), None);
    }
}
