//! Finds out whether the server treats crawlers worse than browsers. Only here are other agents' names borrowed.

use itertools::Itertools;
use messor_model::{Cause, Outcome};

use super::Survey;
use super::trials::Trial;
use crate::site::{Id, Resource};
use crate::text::{self, counted};

const BROWSER: &str =
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";
const HERITRIX: &str = "Mozilla/5.0 (compatible; heritrix/3.4.0 +https://heritrix.readthedocs.io/)";
/// URLs that were refused to us, and pages that were not, which are asked for under other names.
const REFUSED_SAMPLE: usize = 4;
const PAGE_SAMPLE: usize = 4;

/// How a crawler fared, if that is worse than the browser did.
fn shortfall(crawler: &Trial, browser: &Trial) -> Option<String> {
    let browser = browser.as_ref().ok().filter(|reply| reply.is_ok())?;
    let reply = match crawler {
        Ok(reply) => reply,
        Err(Outcome::Failed { cause, .. }) => return Some(format!("no answer ({cause})")),
        Err(_) => return None,
    };
    let [few, many] = [reply, browser].map(|each| each.words.as_deref().map_or(0, text::count));
    match reply.block {
        Some(kind) => Some(format!("a block page ({kind})")),
        None if !reply.is_ok() => Some(format!("status {}", reply.status)),
        None if few * 2 < many && many - few >= 20 => {
            Some(format!("{} instead of {many}", counted(few, "word")))
        }
        None => None,
    }
}

/// How likely it is that only crawlers get this answer, from 0 down; `None` if it is no refusal.
fn suspicion(resource: &Resource) -> Option<u8> {
    match (resource.status, &resource.outcome) {
        _ if resource.block.is_some() => Some(0),
        (Some(404 | 410), _) => Some(2),
        (Some(400..), _) | (None, Some(Outcome::Failed { cause: Cause::Lost(_) | Cause::Timeout, .. })) => {
            Some(1)
        }
        _ => None,
    }
}

impl Survey {
    fn try_one(&mut self, id: Id, agent: Option<&'static str>) -> Trial {
        self.try_all(vec![self.site[id].url.clone()], agent).swap_remove(0)
    }

    pub(super) fn compare_agents(&mut self) {
        self.compare_refusals();
        let site = &self.site;
        let pages = || site.pages().filter(|(id, _)| site[*id].is_linked && site[*id].sham.is_none());
        // A stub for crawlers is short, and often lies behind a redirect.
        let thinnest = pages().min_by_key(|(_, page)| page.words.len()).map(|(id, _)| id);
        let thinnest = thinnest.map(|thin| {
            site.all()
                .find(|(_, each)| each.is_linked && each.redirect() == Some(thin))
                .map_or(thin, |(id, _)| id)
        });
        let home = site.seed.filter(|_| site[site.home()].is_ok());
        let others = || pages().map(|(id, _)| id).filter(|&id| id != site.home());
        let sections = others().unique_by(|&id| site[id].url.path()[1..].split_once('/').map(|(top, _)| top));
        let others = sections.chain(others());
        for id in home.into_iter().chain(thinnest).chain(others).unique().take(PAGE_SAMPLE).collect_vec() {
            let browser = self.try_one(id, Some(BROWSER));
            for (agent, name) in [(None, "messor"), (Some(HERITRIX), "Heritrix")] {
                // Asking twice tells a rule from a passing fault.
                let mut worse = || shortfall(&self.try_one(id, agent), &browser);
                if let Some(fate) = worse().and_then(|_| worse()) {
                    self.site[id].discrimination =
                        Some(format!("a browser gets the page, and {name} gets {fate}"));
                    break;
                }
            }
        }
    }

    fn compare_refusals(&mut self) {
        let site = &self.site;
        let is_wanted = |each: &Resource| each.is_in_scope() && (each.is_linked || each.is_plainly_embedded);
        let refused = site
            .all()
            .filter(|(_, each)| is_wanted(each))
            .filter_map(|(id, each)| Some((suspicion(each)?, id)));
        let refused = refused.sorted().map(|(_, id)| id).collect_vec();
        let likeness = |each: &Resource| {
            (each.status, each.block, each.url.path().split('/').rev().nth(1).map(str::to_owned))
        };
        for id in
            refused.iter().copied().unique_by(|&id| likeness(&site[id])).take(REFUSED_SAMPLE).collect_vec()
        {
            let browser = self.try_one(id, Some(BROWSER));
            if !browser.as_ref().is_ok_and(|reply| reply.is_ok()) {
                continue;
            }
            let Some(fate) = shortfall(&self.try_one(id, None), &browser) else { continue };
            let (sample, is_dead_link) = (likeness(&self.site[id]), suspicion(&self.site[id]) == Some(2));
            for &other in &refused {
                if other == id {
                    self.site[id].discrimination = Some(format!("a browser gets it, and messor gets {fate}"));
                } else if !is_dead_link && likeness(&self.site[other]) == sample {
                    self.site[other].discrimination = Some(format!("messor gets {fate} here too"));
                }
            }
        }
    }
}
