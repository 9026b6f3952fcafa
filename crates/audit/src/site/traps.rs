//! Finds the endless families of URLs, from where the harvest gave up.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use messor_judge::{family_name, without_session_ids};
use messor_model::Outcome;
use url::Url;

use super::{Id, Kind, Resource, Sham, Site};
use crate::page::Way;

/// A family that still goes on after a chain of this many links, when the requests are spent, may never end.
const LONG_CHAIN: usize = 100;
/// A path that has the same folder this often is fed by a faulty relative link.
const REPEATS: usize = 4;
/// Each step along a scripted chain costs a render, so it is given up early.
const SCRIPT_CHAIN: usize = 3;
const FEW_LETTERS: usize = 40;

pub(crate) struct Trap {
    pub(crate) family: String,
    pub(crate) members: Vec<Id>,
    /// A URL at which the audit gave up, and why.
    pub(crate) last: Id,
    pub(crate) reason: String,
}

/// The URL without its fragment, and without the parts that the harvester takes for a session id.
pub(super) fn without_session(url: &Url) -> Url {
    without_session_ids(url).parse().unwrap_or_else(|_| url.clone())
}

pub(super) fn has_session(url: &Url) -> bool {
    without_session_ids(url) != url[..url::Position::AfterQuery]
}

fn parameters(url: &Url) -> String {
    url.query_pairs().map(|(name, _)| name).sorted().dedup().join("&")
}

fn repeats(url: &Url) -> bool {
    let folders = url.path().split('/').filter(|name| name.chars().any(char::is_alphabetic));
    folders.counts().into_values().any(|count| count >= REPEATS)
}

fn hops(resource: &Resource) -> usize {
    let path = resource.entry.as_ref().map(|entry| entry.hop_path()).unwrap_or_default();
    path.split_once('+').map_or(path.len(), |(dropped, rest)| dropped.parse().unwrap_or(0) + rest.len())
}

impl Site {
    /// Why the audit takes this URL for the loose end of a trap.
    fn loose_end(&self, resource: &Resource) -> Option<String> {
        match &resource.outcome {
            _ if repeats(&resource.url) && (resource.is_ok() || resource.outcome.is_some()) => {
                Some("its path repeats itself, and grows with every link".into())
            }
            Some(Outcome::Trap(messor_model::Trap::Barren { run, .. })) => {
                Some(format!("{run} such pages in a row had brought nothing new"))
            }
            Some(Outcome::Trap(messor_model::Trap::Session { .. })) => {
                Some("each answer puts a new session id in its links".into())
            }
            Some(Outcome::Quota(_)) if hops(resource) > LONG_CHAIN => {
                Some(format!("it lies {} links from the home page, with no end in sight", hops(resource)))
            }
            None if self.script_chain(resource) >= SCRIPT_CHAIN => Some(format!(
                "a script had led on from {SCRIPT_CHAIN} such pages in a row that brought nothing new"
            )),
            _ => None,
        }
    }

    /// How many pages of its family led to it in a row, each by a script alone and with next to nothing to show.
    fn script_chain(&self, resource: &Resource) -> usize {
        let before = |page: &&Resource| {
            let source = &self[self.find(&page.entry.as_ref()?.via.parse().ok()?)?];
            let letters: usize = source
                .visit
                .as_ref()?
                .passages
                .iter()
                .map(|each| each.words.matches(char::is_alphabetic).count())
                .sum();
            let is_alike = |url: &Url| family_name(url, false) == family_name(&page.url, false);
            let mut scripted = source
                .mentions
                .iter()
                .filter(|each| each.trigger.is_some() && each.way == Way::Link)
                .map(|each| &self[each.to].url);
            let leads_only_on = scripted.clone().all(is_alike) && scripted.contains(&page.url);
            (page.is_barren && letters < FEW_LETTERS && is_alike(&source.url) && leads_only_on)
                .then_some(source)
        };
        std::iter::successors(Some(resource), before).take(SCRIPT_CHAIN + 1).count() - 1
    }

    pub(crate) fn find_traps(&mut self) {
        let mut families: BTreeMap<String, Vec<Id>> = BTreeMap::new();
        let is_candidate = |each: &Resource| {
            each.is_in_scope()
                && each.is_linked
                && !each.is_listed
                && matches!(each.sham, None | Some(Sham::Trap))
        };
        for (id, resource) in self.all().filter(|(id, each)| is_candidate(each) && *id != self.home()) {
            families.entry(family_name(&resource.url, false)).or_default().push(id);
        }
        self.traps.clear();
        for (family, ids) in families {
            let ends = ids.iter().filter_map(|&id| Some((id, self.loose_end(&self[id])?))).collect_vec();
            let Some((last, reason)) = ends.first().cloned() else { continue };
            let endless: HashSet<String> = ends.iter().map(|(id, _)| parameters(&self[*id].url)).collect();
            let is_alike = |id: &Id| endless.contains(&parameters(&self[*id].url));
            let is_fruitful =
                |id: &&Id| self[**id].kind == Kind::Html && self[**id].is_ok() && !self[**id].is_barren;
            // The first page of any family is new to it.
            let has_content = ids.iter().filter(|id| is_alike(id)).filter(is_fruitful).count() > 1;
            let is_member = |id: &Id| {
                let resource = &self[*id];
                let is_plain_page =
                    resource.url.query().is_none() && !family.contains(['#']) && !family.contains("**");
                repeats(&resource.url)
                    || resource.is_barren && (is_alike(id) || resource.url.query_pairs().count() > 1)
                    || is_alike(id)
                        && (resource.status.is_none()
                            || hops(resource) > LONG_CHAIN
                            || !has_content && !is_plain_page)
            };
            let members = ids.iter().copied().filter(is_member).collect_vec();
            members.iter().for_each(|&id| self[id].sham = Some(Sham::Trap));
            self.traps.push(Trap { family, members, last, reason });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn session_ids_are_taken_out_and_nothing_else() {
        let cases = [
            ("/a?PHPSESSID=1&x=2#top", "/a?x=2"),
            ("/a;jsessionid=9F?x=1&CFID=1&CFTOKEN=2", "/a?x=1"),
            ("/(S(lit3py55t21z5v55vlm25s55))/a", "/a"),
            ("/a;v=1?sid=12&x", "/a;v=1?sid=12&x"),
        ];
        let url = |path| Url::parse("http://a.test/").unwrap().join(path).unwrap();
        cases.into_iter().for_each(|(given, plain)| assert_eq!(without_session(&url(given)), url(plain)));
    }
}
