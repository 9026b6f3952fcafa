//! Replays pages in Chromium from the archive alone, and notes what each lacks.

mod fitness;
mod network;
mod report;
mod sample;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::{fs, io};

use itertools::Itertools;
use jiff::Timestamp;
use messor_browser::{Browser, Ended, Options, Settings, find_chromium};
use messor_collection::{Archive, IoContext, Stamp, on_large_stack};
use url::Url;

use crate::site::{Manner, Reach, Site, TWIN, prefix};
use crate::{Error, Explain, SiteOptions};
use network::Replaying;
use report::Checked;
pub use report::Report;
use sample::Sample;

/// What to check, and how.
pub struct CheckOptions {
    /// Pages of each template; `None` for all.
    pub per_template: Option<usize>,
    /// Only pages whose URL starts like this.
    pub prefix: Option<String>,
    /// Clicks and scroll steps on one page.
    pub page_actions: u32,
    /// The program, if it is not to be found on `PATH`.
    pub chromium: Option<PathBuf>,
    /// The report's folder; by default a new one in the collection's `checks/`.
    pub report: Option<PathBuf>,
}

/// A check under way.
pub struct Checker {
    archive: Archive,
    site: Site,
    settings: Settings,
    page_actions: u32,
    folder: PathBuf,
    pages: Vec<(Sample, Option<Checked>)>,
    pages_in_archive: usize,
}

impl Checker {
    /// Chooses the pages.
    pub fn new(archive: Archive, options: &CheckOptions, explain: Explain) -> Result<Self, Error> {
        let program = find_chromium(options.chromium.as_deref()).ok_or_else(|| {
            Error::Usage(match &options.chromium {
                Some(named) => format!("--chromium {}: there is no such program", named.display()),
                None => "a check needs Chromium, and there is none on PATH; install it, or name it with --chromium".into(),
            })
        })?;
        let lines = sample::lines_under(options.prefix.as_deref())?;
        let (chosen, pages_in_archive) = on_large_stack(|| sample::choose(&archive, lines, options))?;
        if chosen.is_empty() {
            let under = options.prefix.as_ref().map(|prefix| format!(" under {prefix}")).unwrap_or_default();
            return Err(
                io::Error::other(format!("{} holds no HTML page{under}", archive.root.display())).into()
            );
        }
        let own_folder = || archive.check_folder(Stamp::at(Timestamp::now()));
        let folder = options.report.clone().unwrap_or_else(own_folder);
        let advice = format_args!("{} (--report names another folder)", folder.display());
        fs::create_dir_all(folder.join("screenshots")).cannot("create", advice)?;
        let user_agent =
            concat!("Mozilla/5.0 (compatible; messor/", env!("CARGO_PKG_VERSION"), ")").to_owned();
        Ok(Self {
            site: Site::new(SiteOptions { title: String::new(), explain }, Reach::default()),
            settings: Settings { program, user_agent, scratch: std::env::temp_dir() },
            page_actions: options.page_actions,
            pages: chosen.into_iter().map(|sample| (sample, None)).collect(),
            archive,
            folder,
            pages_in_archive,
        })
    }

    /// Checks the pages that have not been checked, or that lacked something. `proceed` is told before
    /// each how many are done and how many there are, and may end the round.
    pub fn run(&mut self, proceed: &(dyn Fn(usize, usize) -> bool + Sync)) -> Result<(), Error> {
        self.archive.refresh()?;
        let is_due =
            |at: &usize| self.pages[*at].1.as_ref().is_none_or(|checked| !checked.missing.is_empty());
        let due: Vec<usize> = (0..self.pages.len()).filter(is_due).collect();
        Ok(on_large_stack(|| {
            let mut browser = Browser::launch(&self.settings).map_err(io::Error::other)?;
            for (_, &at) in due.iter().enumerate().take_while(|(done, _)| proceed(*done, due.len())) {
                let mut checked = self.check(&mut browser, at)?;
                if let Some(before) = self.pages[at].1.take() {
                    let gone = before
                        .missing
                        .into_iter()
                        .map(|gap| gap.url)
                        .filter(|url| checked.usable.contains(url));
                    let is_missing = |url: &String| checked.missing.iter().any(|gap| gap.url == *url);
                    checked.mended = before
                        .mended
                        .into_iter()
                        .chain(gone)
                        .filter(|url| !is_missing(url))
                        .unique()
                        .collect();
                }
                checked.usable.clear();
                self.pages[at].1 = Some(checked);
            }
            Ok(())
        })?)
    }

    fn check(&self, browser: &mut Browser, at: usize) -> io::Result<Checked> {
        let Sample { url, stamp, title } = &self.pages[at].0;
        let address = format!("http://{TWIN}localhost{}{url}", prefix(*stamp, Manner::Bare));
        let address = Url::parse(&address).cannot("replay", url)?;
        let mut checked = Checked {
            url: url.to_string(),
            captured: stamp.timestamp().to_string(),
            title: title.clone(),
            ..Checked::default()
        };
        let options = Options {
            action_budget: self.page_actions,
            allow_script_posts: true,
            screenshot: true,
            clock: stamp.system_time(),
            ..Options::default()
        };
        let catalog = &self.archive.view().catalog()?;
        let mut network = Replaying {
            site: &self.site,
            catalog,
            address: &address,
            checked: &mut checked,
            ready: Vec::new(),
            followed: HashSet::new(),
        };
        let rendering = browser.render(&address, &options, &mut network).map_err(io::Error::other)?;
        checked.errors = rendering.errors;
        checked.errors.extend(match rendering.ended {
            Ended::Hung => Some("the page stopped answering".into()),
            Ended::Crashed => Some("the page crashed".into()),
            _ => None,
        });
        if let Some(picture) = rendering.screenshot {
            let name = checked.screenshot.insert(format!("screenshots/{:05}.png", at + 1));
            let path = self.folder.join(name);
            fs::write(&path, picture).cannot("write", path.display())?;
        }
        Ok(checked)
    }

    fn checked(&self) -> impl Iterator<Item = &Checked> {
        self.pages.iter().filter_map(|(_, checked)| checked.as_ref())
    }

    /// The missing URLs that a harvest could fetch.
    pub fn gaps(&self) -> BTreeSet<String> {
        self.checked()
            .flat_map(|page| &page.missing)
            .filter(|gap| gap.can_be_fetched)
            .map(|gap| gap.url.clone())
            .collect()
    }

    /// Writes the report of what has been checked so far, and gives it with the path of its page.
    pub fn report(&self) -> Result<(Report, PathBuf), Error> {
        let report = Report::new(self.checked().cloned().collect(), self.pages_in_archive);
        let path = report.save(&self.folder)?;
        Ok((report, path))
    }
}
