//! The settings of a harvest whose examiner drives the browser itself.

use crate::error::Result;
use crate::job::{Job, value};
use crate::settings::{Browser, Settings};

/// What an audit has to know of its harvest's settings.
pub struct Terms {
    pub user_agent: String,
    pub robots_agent: String,
    pub max_per_site: Option<u64>,
    pub needs_browser: bool,
    pub refuses_browser: bool,
    /// `None` if there is no Chromium, or none is wanted.
    pub browser: Option<(messor_browser::Settings, messor_browser::Options)>,
}

impl Settings {
    /// Splits these settings into those of a harvest without a browser, and the examiner's.
    pub fn for_examiner(self) -> Result<(Self, Terms)> {
        let job = Job::new(&self, None, &[])?;
        let terms = Terms {
            user_agent: job.user_agent(),
            robots_agent: job.robots_agent(),
            max_per_site: value(&job.settings.max_per_site).0.map(Into::into),
            needs_browser: self.browser == Some(Browser::Always),
            refuses_browser: self.browser == Some(Browser::Never),
            browser: job.rendering(&std::env::temp_dir()).map(|wanted| (wanted.settings, wanted.options)),
        };
        Ok((Self { browser: Some(Browser::Never), ..self }, terms))
    }
}
