//! Reads pages in Chromium from the archive alone, notes what each lacks, and compares it with its harvest.

mod difference;
mod fitness;
mod harvested;
mod network;
mod notes;
mod page;
mod report;
mod sample;
mod search;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{fs, io};

use itertools::Itertools;
use jiff::Timestamp;
use messor_browser::{Browser, Ended, Options, Rendering, Settings, find_chromium};
use messor_collection::{Archive, IoContext, Stamp, on_large_stack};
use url::{Position, Url};

use crate::site::{Manner, Reach, Site, TWIN, prefix};
use crate::{Error, Explain, SiteOptions};
use difference::Difference;
use network::Replaying;
use notes::{is_elsewhere, occasion};
pub use page::Remedy;
use page::{Checked, ScriptError};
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
            site: Site::new(
                SiteOptions {
                    title: String::new(),
                    explain,
                    main_url: Box::new(|_, _| None),
                    searcher: None,
                },
                Reach::default(),
            ),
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
                let (mut checked, usable) = self.check(&mut browser, at)?;
                if let Some(before) = self.pages[at].1.take() {
                    let gone =
                        before.missing.into_iter().map(|gap| gap.url).filter(|url| usable.contains(url));
                    let is_missing = |url: &String| checked.missing.iter().any(|gap| gap.url == *url);
                    checked.mended = before
                        .mended
                        .into_iter()
                        .chain(gone)
                        .filter(|url| !is_missing(url))
                        .unique()
                        .collect();
                }
                self.pages[at].1 = Some(checked);
            }
            Ok(())
        })?)
    }

    /// With the URLs that led to something that the page could use.
    fn check(&self, browser: &mut Browser, at: usize) -> io::Result<(Checked, BTreeSet<String>)> {
        let page @ Sample { url, stamp, title } = &self.pages[at].0;
        let address = format!("http://{TWIN}localhost{}{url}", prefix(*stamp, Manner::Bare));
        let address = Url::parse(&address).cannot("replay", url)?;
        let options = Options {
            action_budget: self.page_actions,
            tour: true,
            screenshot: true,
            text: true,
            clock: stamp.system_time(),
            ..Options::default()
        };
        let catalog = &self.archive.view().catalog()?;
        let mut network = Replaying::new(&self.site, catalog, page, &address);
        let rendering = browser.render(&address, &options, &mut network).map_err(io::Error::other)?;

        let [picture, text] = ["view", "text"].map(|kind| {
            let record = harvested::record(catalog, kind, page);
            record.inspect_err(|error| (self.archive.warn)(&error.to_string())).ok().flatten()
        });
        let (picture, text) =
            (picture.filter(|it| infer::image::is_png(it)), text.as_deref().map(String::from_utf8_lossy));
        let pictures = picture.as_deref().zip(rendering.screenshot.as_deref());
        let texts = text.as_deref().zip(rendering.text.as_deref());
        let save = |picture: &Option<Vec<u8>>, ending: &str| {
            let Some(picture) = picture else { return Ok(None) };
            let name = format!("screenshots/{:05}{ending}", at + 1);
            let path = self.folder.join(&name);
            fs::write(&path, picture).cannot("write", path.display()).map(|()| Some(name))
        };
        let checked = Checked {
            url: url.to_string(),
            captured: stamp.timestamp().to_string(),
            title: title.clone(),
            screenshot: save(&rendering.screenshot, ".png")?,
            screenshot_at_harvest: save(&picture, "-at-harvest.png")?,
            difference: Difference::between(pictures, texts, rendering.has_more_text),
            errors: errors_of(&rendering),
            ..network.notes.checked
        };
        Ok((checked, network.notes.usable))
    }

    fn checked(&self) -> impl Iterator<Item = &Checked> {
        self.pages.iter().filter_map(|(_, checked)| checked.as_ref())
    }

    /// What a harvest could fetch of all that is missing, each with the URL of a page that lacks it.
    pub fn remedies(&self) -> impl Iterator<Item = (&str, &Remedy)> {
        self.checked()
            .flat_map(|page| page.missing.iter().filter_map(|gap| Some((&*page.url, gap.remedy.as_ref()?))))
    }

    /// Writes the report of what has been checked so far, and gives it with the path of its page.
    pub fn report(&self) -> Result<(Report, PathBuf), Error> {
        let report = Report::new(self.checked().cloned().collect(), self.pages_in_archive);
        let path = report.save(&self.folder)?;
        Ok((report, path))
    }
}

/// The URL that an address in the archive stands for.
fn original(address: &Url) -> Option<Url> {
    address[Position::BeforePath..].strip_prefix("/web/")?.split_once('/')?.1.parse().ok()
}

fn errors_of(rendering: &Rendering) -> Vec<ScriptError> {
    let ending = match rendering.ended {
        Ended::Hung => Some("the page stopped answering"),
        Ended::Crashed => Some("the page crashed"),
        _ => None,
    };
    let error = |(at, message): (usize, &str)| {
        let act = rendering.acts.iter().rfind(|(_, first)| *first <= at).map(|(act, _)| act);
        ScriptError {
            message: message.into(),
            when: act.map(occasion),
            is_elsewhere: act.is_some_and(is_elsewhere),
        }
    };
    rendering.errors.iter().map(String::as_str).chain(ending).enumerate().map(error).collect()
}
