//! Finds text that follows the browser's clock, by loading a page again under a later one.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use messor_browser::{Browser, Error, Options, Rendering};

use super::Survey;
use super::browsing::Requests;
use crate::site::{Id, Resource, Trigger};

/// This changes the year, month, day, weekday and hour.
const LATER: Duration = Duration::from_secs((402 * 24 + 7) * 3600);
/// Most libraries read the clock, so a template is trusted after this many pages that did not change.
const STEADY_PAGES: u32 = 2;

fn texts_at_load(rendering: &Rendering) -> &[String] {
    rendering.steps.first().map_or(&[], |step| &step.survey.texts)
}

fn missing_from(texts: &[String], others: &[String]) -> Vec<String> {
    let others: HashSet<&String> = others.iter().collect();
    texts.iter().filter(|text| !others.contains(text)).cloned().collect()
}

/// What has proved not to depend on the clock.
#[derive(Default)]
pub(super) struct Clocks {
    templates: HashMap<u64, u32>,
    passages: HashSet<String>,
}

fn template(page: &Resource) -> u64 {
    page.page.as_ref().map_or(0, |page| page.template)
}

fn written_at_load(page: &Resource) -> impl Iterator<Item = &String> {
    let passages = page.visit.iter().flat_map(|visit| &visit.passages);
    passages.filter(|each| each.trigger == Trigger::Load).map(|each| &each.words)
}

impl Clocks {
    pub(super) fn are_in_doubt(&self, page: &Resource, rendering: &Rendering) -> bool {
        let is_trusted = self.templates.get(&template(page)).is_some_and(|&steady| steady >= STEADY_PAGES)
            && written_at_load(page).all(|words| self.passages.contains(words));
        !is_trusted && rendering.steps.first().is_some_and(|step| step.survey.reads_clock)
    }

    pub(super) fn learn(&mut self, page: &Resource, has_changed: bool) {
        if !has_changed {
            *self.templates.entry(template(page)).or_default() += 1;
            self.passages.extend(written_at_load(page).cloned());
        }
    }
}

impl Survey {
    /// Gives the texts that go under a later clock, and those that come.
    pub(super) fn compare_clocks(
        &mut self,
        browser: &mut Browser,
        page: Id,
        options: &Options,
        first: &Rendering,
        requests: &Requests,
    ) -> Result<Option<[Vec<String>; 2]>, Error> {
        let mut load = |clock| {
            let options = Options { clock, action_budget: 0, ..options.clone() };
            self.render(browser, page, &options, Some(requests))
                .map(|(rendering, _)| texts_at_load(&rendering).to_vec())
        };
        let (today, later) = (texts_at_load(first), load(options.clock + LATER)?);
        if later.is_empty() || today == later {
            return Ok(None);
        }
        // What differs under the same clock too is not the clock's doing.
        let again = load(options.clock)?;
        let unsteady = missing_from(today, &again);
        let gone = missing_from(&missing_from(today, &later), &unsteady);
        let come = if unsteady.is_empty() || !gone.is_empty() {
            missing_from(&missing_from(&later, today), &again)
        } else {
            Vec::new()
        };
        Ok((!gone.is_empty() || !come.is_empty()).then_some([gone, come]))
    }
}
