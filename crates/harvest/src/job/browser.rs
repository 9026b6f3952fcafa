//! The job's settings for the browser.

use std::path::{Path, PathBuf};

use messor_browser::{Options, find_chromium};
use messor_frontier::BrowserPolicy;

use super::settings::{Browser, Settings};
use super::{Job, given, value};
use crate::error::{Error, Result};

/// How pages are rendered.
pub(crate) struct Rendering {
    pub(crate) settings: messor_browser::Settings,
    pub(crate) options: Options,
    /// The share of all cores, from 0 to 1.
    pub(crate) share: f64,
    pub(crate) only_new: bool,
}

/// The program to render with. Only `auto` goes on without one, and only if none was named.
pub(super) fn find(settings: &Settings) -> Result<Option<PathBuf>> {
    if settings.browser == Some(Browser::Never) {
        return Ok(None);
    }
    match (find_chromium(settings.chromium.as_deref()), &settings.chromium) {
        (None, Some(named)) => Err(Error::Usage(format!("--chromium {}: there is no such program", named.display()))),
        (None, None) if settings.browser == Some(Browser::Always) => Err(Error::Usage(
            "--browser always needs Chromium, and there is none on PATH; install it, or name it with --chromium".into(),
        )),
        (found, _) => Ok(found),
    }
}

impl Job {
    pub(crate) fn browser_policy(&self) -> BrowserPolicy {
        match (given(&self.settings.browser), &self.chromium) {
            (Browser::Never, _) | (_, None) => BrowserPolicy::Never,
            (Browser::Auto, _) => BrowserPolicy::Auto,
            (Browser::Always, _) => BrowserPolicy::Always,
        }
    }

    pub(crate) fn renders(&self) -> bool {
        self.browser_policy() != BrowserPolicy::Never
    }

    pub(crate) fn lacks_chromium(&self) -> bool {
        self.chromium.is_none() && self.settings.browser != Some(Browser::Never)
    }

    /// `None` if no page is rendered. `scratch` is a folder for Chromium's profile.
    pub(crate) fn rendering(&self, scratch: &Path) -> Option<Rendering> {
        let all = &self.settings;
        Some(Rendering {
            settings: messor_browser::Settings {
                program: self.chromium.clone()?,
                user_agent: self.user_agent(),
                scratch: scratch.to_owned(),
            },
            options: Options {
                time_budget: value(&all.page_time).0,
                action_budget: given(&all.page_actions),
                allow_script_posts: given(&all.allow_script_posts),
                allow_trackers: given(&all.allow_trackers),
                screenshot: given(&all.screenshots),
                text: given(&all.page_text),
                ..Options::default()
            },
            share: f64::from(given(&all.browser_share).get().min(100)) / 100.0,
            only_new: self.only_new(),
        })
    }
}
