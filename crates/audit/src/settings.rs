//! The options of `audit`. The doc comments are the help text.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, ValueEnum};
use messor_reports::Error;
use regex::Regex;

use crate::Result;
use crate::rule::{Rule, Severity};

/// The options that are taken over from `crawl`.
const SHARED: &str = "scope include exclude browser chromium page-time page-actions delay max-crawl-delay \
    per-address address-rate robots contact user-agent robots-agent max-hops max-per-site max-size max-time \
    connections timeout silence retries retry-delay resolve allow-network dns-server proxy strict-tls ca-file";

/// Somebody is waiting for an audit, so it is bounded where a harvest is not, and less patient.
const DEFAULTS: [(&str, &str); 7] = [
    ("max-per-site", "5000"),
    ("max-size", "10MB"),
    ("page-time", "15s"),
    ("page-actions", "150"),
    ("timeout", "2m"),
    ("retries", "1"),
    ("retry-delay", "2s"),
];

const REWORDED: [(&str, &str); 4] = [
    ("browser", "auto goes on without Chromium if there is none, and always does not [default: auto]"),
    ("max-per-site", "Requests of the plain crawl; as many again may follow what the browser finds"),
    ("max-size", "No more is read of any file but a sitemap"),
    ("max-time", "Stop after this long, and report what was seen [default: none]"),
];

#[derive(Clone, Copy, Debug, ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Never,
}

/// What a site's owner asks for.
#[derive(Debug, Args)]
pub struct Settings {
    /// The site's home page. Its folder is audited
    pub(crate) url: String,
    /// The folder for report.html, report.json and sitemap.xml
    #[arg(long, value_name = "DIR")]
    pub(crate) out: PathBuf,
    /// Exit with status 1 if there is a finding of this severity or a worse one
    #[arg(long, value_name = "SEVERITY", default_value = "never")]
    fail_on: FailOn,
    /// Leave out the findings of these rules. Repeatable
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub(crate) ignore_rule: Vec<Rule>,
    /// Leave out findings about pages and files whose URL this matches anywhere. Repeatable
    #[arg(long, value_name = "REGEX")]
    pub(crate) ignore_url: Vec<Regex>,
    /// The most pages to explore in Chromium. A larger site is sampled by template
    #[arg(long, value_name = "N", default_value_t = 60)]
    pub(crate) page_budget: usize,
    /// Ask once for each link that leads out of the audited site, to find the dead ones
    #[arg(long)]
    pub(crate) check_external_links: bool,
    #[command(flatten)]
    fetching: Fetching,
}

impl Settings {
    /// The least severity that fails the audit.
    pub(crate) fn failing(&self) -> Option<Severity> {
        match self.fail_on {
            FailOn::Error => Some(Severity::Error),
            FailOn::Warning => Some(Severity::Warning),
            FailOn::Never => None,
        }
    }

    pub(crate) fn harvest(&self, collection: &Path) -> Result<messor_job::Settings> {
        let own = [word("dedup", "off"), word("min-free-space", "0"), word("out", collection)];
        let seed = ["--".into(), self.url.clone().into()];
        crawl_options()
            .no_binary_name(true)
            .try_get_matches_from(self.fetching.0.iter().cloned().chain(own).chain(seed))
            .and_then(|matches| messor_job::Settings::from_arg_matches(&matches))
            .map_err(|error| Error::Usage(error.to_string()))
    }
}

/// The shared options, as words for `crawl`.
#[derive(Debug)]
struct Fetching(Vec<OsString>);

fn word(option: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut word = OsString::from(format!("--{option}="));
    word.push(value);
    word
}

fn crawl_options() -> Command {
    messor_job::Settings::augment_args(Command::new("crawl"))
}

fn shared_options() -> Vec<(String, Arg)> {
    let all = crawl_options();
    let named =
        all.get_arguments().filter_map(|option| Some((option.get_long()?.to_owned(), option.clone())));
    named.filter(|(name, _)| SHARED.split(' ').any(|shared| shared == name)).collect()
}

fn look_up(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
}

impl Args for Fetching {
    fn augment_args(command: Command) -> Command {
        command.args(shared_options().into_iter().map(|(name, option)| {
            let usual = option.get_help().map(ToString::to_string).unwrap_or_default();
            let help = look_up(&REWORDED, &name).unwrap_or(&usual);
            match look_up(&DEFAULTS, &name) {
                Some(value) => option
                    .help(help.split(" [default").next().unwrap_or(help).to_owned())
                    .default_value(value),
                None => option.help(help.to_owned()),
            }
            .display_order(None)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Fetching {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let mut words = Vec::new();
        for (name, option) in shared_options() {
            let is_switch = option.get_num_args().is_some_and(|count| !count.takes_values());
            let values = matches.get_raw(option.get_id().as_str()).into_iter().flatten();
            words.extend(
                values.map(|value| if is_switch { format!("--{name}").into() } else { word(&name, value) }),
            );
        }
        Ok(Self(words))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> std::result::Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
