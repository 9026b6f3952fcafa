//! The job's settings for the browser.

use std::path::Path;

use messor_browser::Options;

use crate::job::{Job, given, value};
use crate::settings::Browser;

/// How pages are rendered.
pub struct Rendering {
    pub settings: messor_browser::Settings,
    pub options: Options,
    /// The share of all cores, from 0 to 1.
    pub share: f64,
    pub tabs: usize,
    pub only_new: bool,
}

impl Job {
    pub fn renders(&self) -> bool {
        self.chromium.is_some()
    }

    pub fn lacks_chromium(&self) -> bool {
        self.chromium.is_none() && self.settings.browser != Some(Browser::Never)
    }

    /// `None` if no page is rendered. `scratch` is a folder for Chromium's profile.
    pub fn rendering(&self, scratch: &Path) -> Option<Rendering> {
        let all = &self.settings;
        Some(Rendering {
            settings: messor_browser::Settings {
                program: self.chromium.clone()?,
                user_agent: without_contact(&self.user_agent()),
                scratch: scratch.to_owned(),
            },
            options: Options {
                time_budget: value(&all.page_time).0,
                action_budget: given(&all.page_actions),
                allow_script_posts: given(&all.allow_script_posts),
                allow_paging_posts: given(&all.allow_paging_posts),
                allow_trackers: given(&all.allow_trackers),
                screenshot: given(&all.screenshots),
                text: given(&all.page_text),
                ..Options::default()
            },
            share: f64::from(given(&all.browser_share).get().min(100)) / 100.0,
            tabs: all.tabs.map_or_else(messor_browser::usual_tabs, |tabs| tabs.get().into()),
            only_new: self.only_new(),
        })
    }
}

/// Consent dialogs hide when they find a word such as `crawl` in it, and the content behind them with it.
fn without_contact(agent: &str) -> String {
    let Some((name, contact)) = agent.split_once(" +") else { return agent.to_owned() };
    [name, contact.find([')', ' ']).map_or("", |end| &contact[end..])].concat()
}
