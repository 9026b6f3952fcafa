//! Turns a response into mentions.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use messor_extract::{COUNTER, Extracted, Found, Options, Role};
use messor_frontier::Entry;
use messor_model::{Outcome, Want};
use url::Url;

use super::{Id, Kind, Mention, Sham, Site, Trigger, sitemaps, traps};
use crate::page::{ParsedPage, Tag, Way};
use crate::relay::Response;

const BEACON_SIZE: usize = 100;

impl Kind {
    /// Going by the file's name alone.
    pub(crate) fn by_name(url: &Url) -> Self {
        let extension = url.path().rsplit_once('.').map_or("", |(_, extension)| extension);
        let kinds = [
            (Self::Media, "aac flac flv m3u8 m4a m4v mov mp3 mp4 mpd oga ogg ogv opus wav webm"),
            (Self::Image, "avif gif ico jpeg jpg png svg webp"),
            (Self::Font, "eot otf ttf woff woff2"),
            (Self::Style, "css"),
            (Self::Script, "js mjs"),
            (Self::Document, "csv doc docx epub odp ods odt pdf ppt pptx rtf txt xls xlsx zip"),
        ];
        let has = |names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(extension));
        kinds.into_iter().find(|(_, names)| has(names)).map_or(Self::Other, |(kind, _)| kind)
    }

    fn of(response: &Response, extracted: &Extracted) -> Self {
        let media_type = response.header("content-type");
        let start = || String::from_utf8_lossy(&response.body[..response.body.len().min(2000)]);
        let kinds = [
            (Self::Media, "audio/ video/ mpegurl dash+xml"),
            (Self::Image, "image/"),
            (Self::Font, "font"),
            (Self::Style, "text/css"),
            (Self::Script, "script"),
            (Self::Document, "pdf officedocument opendocument msword"),
        ];
        match kinds.into_iter().find(|(_, parts)| parts.split(' ').any(|part| media_type.contains(part))) {
            _ if extracted.page.is_some() => Self::Html,
            _ if extracted.listing && pattern!(r"<(rss|feed|rdf:RDF)\b|jsonfeed").is_match(&start()) => {
                Self::Feed
            }
            _ if extracted.listing => Self::Sitemap,
            Some((kind, _)) => kind,
            None => Self::by_name(&response.url),
        }
    }
}

impl Site {
    pub(crate) fn leave_out(&mut self, entry: Box<Entry>, outcome: Outcome) {
        let Some(url) = Url::parse(&entry.url).ok().filter(|_| !matches!(outcome, Outcome::Respelled(_)))
        else {
            return;
        };
        let id = self.id(&url);
        if entry.want == Want::Seed {
            self.seed.get_or_insert(id);
        }
        (self[id].entry, self[id].outcome) = (Some(entry), Some(outcome));
    }

    pub(crate) fn read(&mut self, entry: Box<Entry>, response: &Response) -> Id {
        let id = self.id(&response.url);
        if entry.want == Want::Seed {
            self.seed.get_or_insert(id);
            self[id].is_linked = true;
        }
        let role = match entry.role {
            _ if entry.want == Want::Sitemap => Role::Sitemap,
            role if role.is_code() => role,
            _ => Role::Any,
        };
        let page = Url::parse(entry.page()).ok().filter(|_| entry.want == Want::Embed);
        let options = Options { robots_agent: self.agent.clone(), ..Options::default() };
        let mut extracted = response.extract(role, page.as_ref(), &options);
        let resource = &mut self[id];
        (resource.status, resource.block, resource.outcome) = (Some(response.status), response.block, None);
        (resource.kind, resource.entry) = (Kind::of(response, &extracted), Some(entry));
        resource.is_noindex = extracted.noindex;
        resource.behind_forms = std::mem::take(&mut extracted.behind_forms);
        resource.behind_forms.dedup_by(|url, first| url.path() == first.path());
        resource.behind_forms.shrink_to_fit();
        resource.mentions.clear();
        resource.repeats.clear();
        if let Some(url) = &response.redirect {
            self.mention_plainly(id, url, Way::Redirect, "redirect");
        }
        let resource = &mut self[id];
        if !resource.is_ok() || resource.kind == Kind::Html && !resource.is_in_scope() {
            return id;
        }
        let is_dot = resource.kind == Kind::Image
            && response.body.len() < BEACON_SIZE
            && response.url.query().is_some();
        if is_dot || response.body.is_empty() && role == Role::Any && resource.kind != Kind::Media {
            resource.sham = Some(Sham::Beacon);
        }
        if role == Role::Sitemap && resource.kind != Kind::Html {
            resource.kind = if resource.kind == Kind::Feed { Kind::Feed } else { Kind::Sitemap };
            let checked = sitemaps::check(response, &extracted.notes);
            (resource.faults, resource.notation) = (checked.faults, checked.notation);
            for (url, date) in checked.dates {
                let listed = self.id(&url);
                self[listed].changed = Some(date);
            }
        }
        match extracted.page.take() {
            Some(seen) => self.read_page(id, response, seen, &extracted.links),
            None => extracted.links.iter().for_each(|found| self.read_in_file(id, found)),
        }
        id
    }

    fn mention_plainly(&mut self, from: Id, url: &Url, way: Way, context: &str) {
        let to = self.id(url);
        self.mention(from, Mention { to, way, tag: Tag::of_context(context), line: 0, trigger: None });
    }

    /// A player's settings name the file although no click of ours may start it.
    fn mention_if_media(&mut self, from: Id, found: &Found) {
        if Kind::by_name(&found.url) == Kind::Media {
            let (to, tag) = (self.id(&found.url), Tag::of_context("player settings"));
            self.mention(from, Mention { to, way: Way::Media, tag, line: 0, trigger: Some(Trigger::Load) });
        }
    }

    fn read_in_file(&mut self, id: Id, found: &Found) {
        use messor_extract::Kind::{Embed, Guess, Link, Listed, Redirect, Sitemap};
        let way = match (self[id].kind, found.kind) {
            (_, Redirect) => return,
            (Kind::Script | Kind::Other, Guess) => return self.mention_if_media(id, found),
            (_, Guess) => return,
            // Crawlers do pick the plain names of further scripts out of a script.
            (Kind::Script, _) if found.role.is_code() => Way::Hint,
            (Kind::Script, _) => return self.mention_if_media(id, found),
            (_, Listed) => {
                let listed = self.id(&found.url);
                self[listed].is_listed = true;
                Way::Listed
            }
            (_, Sitemap) => Way::Part,
            (Kind::Feed, Link) => Way::Listed,
            (Kind::Style | Kind::Image | Kind::Media, Embed) => Way::Embed,
            (Kind::Sitemap, Embed) => {
                let listed = self.id(&found.url);
                self[listed].is_listed = true;
                Way::Hint
            }
            (_, Embed | Link) => Way::Hint,
        };
        self.mention_plainly(id, &found.url, way, found.context);
    }

    fn read_page(&mut self, id: Id, response: &Response, seen: messor_extract::PageSummary, finds: &[Found]) {
        let (page, references) = ParsedPage::read(response, seen);
        let (mut known, mut plain) = (HashSet::new(), HashSet::new());
        let session_link =
            references.iter().find(|each| each.way == Way::Link && traps::has_session(&each.url));
        self.session_links.extend(session_link.map(|reference| (id, reference.url.clone())));
        for reference in references {
            let to = self.id(&reference.url);
            if known.insert((to, reference.way, reference.is_scripted)) {
                let trigger = reference.is_scripted.then(|| Trigger::Click(reference.tag.clone()));
                self.mention(
                    id,
                    Mention { to, way: reference.way, tag: reference.tag, line: reference.line, trigger },
                );
                plain.insert(to);
            } else {
                self[id].repeats.push((to, reference.way, reference.line));
            }
        }
        self[id].repeats.sort_by_key(|&(to, ..)| to);
        // The harvester's extractor knows many more places for a URL than the elements above.
        let scripts = script_spans(&response.body);
        for found in finds.iter().filter(|found| found.kind != messor_extract::Kind::Redirect) {
            if self.find(&found.url).is_some_and(|to| plain.contains(&to)) {
                continue;
            }
            let before = scripts.partition_point(|script| script.start < found.span.start);
            let is_in_script =
                scripts[..before].last().is_some_and(|script| script.contains(&found.span.start));
            let is_embed = found.kind == messor_extract::Kind::Embed;
            let way = match found.context {
                _ if found.role == Role::Script && is_in_script => Way::Hint,
                context
                    if is_in_script
                        || context.starts_with("js/")
                        || found.kind == messor_extract::Kind::Guess =>
                {
                    self.mention_if_media(id, found);
                    continue;
                }
                "*/@data-src" | "*/@lazy-src" if Kind::by_name(&found.url) == Kind::Media => {
                    self.mention_if_media(id, found);
                    continue;
                }
                "option/@value" => {
                    let (to, tag) = (self.id(&found.url), Tag::of_context("a drop-down menu"));
                    let trigger = Some(Trigger::Click(tag.clone()));
                    self.mention(id, Mention { to, way: Way::Link, tag, line: 0, trigger });
                    continue;
                }
                "a/@href" | "meta/@refresh" | "meta/@idle-refresh" | "Refresh:" => Way::Link,
                "meta/@content" | "link/@href" | "Link:" | "img/@src" | COUNTER | "iframe/@src"
                    if !page.is_cut =>
                {
                    Way::Hint
                }
                "*/@data-src" | "*/@lazy-src" if Kind::by_name(&found.url) != Kind::Image => Way::Hint,
                _ if is_embed => Way::Embed,
                _ => Way::Hint,
            };
            self.mention_plainly(id, &found.url, way, found.context);
        }
        self[id].page = Some(Box::new(page));
    }
}

fn script_spans(html: &[u8]) -> Vec<Range<usize>> {
    static SCRIPT: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        regex::bytes::Regex::new(r"(?is-u)<script\b.*?(</script|$)").expect("the pattern is valid")
    });
    SCRIPT.find_iter(html).map(|script| script.range()).collect()
}
