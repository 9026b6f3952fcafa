//! Reads job files, and lays settings over one another.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use messor_seeds::without_secrets;

use crate::error::{Error, Result};
use crate::options::Kept;
use crate::settings::Settings;
use crate::values::SitePattern;

/// A job file is typed by hand; anything larger is some other file.
const MAX_SIZE: u64 = 16 << 20;

/// The settings for the console.
#[derive(Clone, Debug)]
pub struct Listeners {
    pub collection: PathBuf,
    pub console: SocketAddr,
    pub token_file: Option<PathBuf>,
    pub host_names: Vec<String>,
    pub suggestions: Option<SocketAddr>,
}

impl Settings {
    /// `None` if no console is asked for.
    pub fn listeners(&self) -> Result<Option<Listeners>> {
        let all = self.with_job_file()?;
        let Some(console) = &all.console else {
            let lacking =
                Error::Needs { option: "--suggestions", needed: "--console, where they are accepted" };
            return all.suggestions.map_or(Ok(None), |_| Err(lacking));
        };
        Ok(Some(Listeners {
            collection: all.out()?.to_owned(),
            console: console.0.0,
            token_file: all.console_token_file,
            host_names: all.console_host,
            suggestions: all.suggestions.map(|address| address.0.0),
        }))
    }

    /// Reads a job file. Paths in it are relative to its folder.
    pub fn read(path: &Path) -> Result<Self> {
        let wrong = |problem: String| Error::JobFile { path: path.to_owned(), problem };
        if std::fs::metadata(path).is_ok_and(|file| file.len() > MAX_SIZE) {
            return Err(wrong("a job file may have 16 MiB at most".into()));
        }
        let bytes = std::fs::read(path).map_err(|error| wrong(error.to_string()))?;
        let mut settings =
            Self::parse(&encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
                .map_err(wrong)?;
        let is_url = |seeds: &Path| seeds.to_string_lossy().contains("://");
        let urls = settings.seeds.extract_if(.., |seeds| is_url(seeds));
        settings.urls.extend(urls.map(|url| url.to_string_lossy().into_owned()));
        let paths = settings.seeds.iter_mut().filter(|seeds| *seeds != Path::new("-"));
        // A program's bare name is looked up on PATH.
        let paths =
            paths.chain(settings.chromium.as_mut().filter(|program| program.components().count() > 1));
        for relative in paths
            .chain(&mut settings.out)
            .chain(&mut settings.state_dir)
            .chain(&mut settings.ca_file)
            .chain(&mut settings.secrets)
            .chain(&mut settings.cookies)
            .chain(&mut settings.console_token_file)
        {
            *relative = path.with_file_name("").join(&relative);
        }
        Ok(settings)
    }

    /// These flags over the job file that they name.
    pub fn with_job_file(&self) -> Result<Self> {
        self.config.as_ref().map_or_else(|| Ok(self.clone()), |path| Ok(self.over(&Self::read(path)?)))
    }

    /// Reads a `defaults.toml`, which need not exist. It can name no seeds, and nothing else that is one command's.
    pub fn read_defaults(path: &Path) -> Result<Self> {
        if !path.exists() && !path.is_symlink() {
            return Ok(Self::default());
        }
        let settings = Self::read(path)?;
        let own = toml::Table::try_from(settings.clone().keep(|kept| kept == Kept::Command))?;
        let is_given = |value: &toml::Value| value.as_array().is_none_or(|list| !list.is_empty());
        let seeds = (!settings.urls.is_empty() || !settings.seeds.is_empty()).then_some("seeds");
        match own.iter().find(|(_, value)| is_given(value)).map(|(key, _)| key.as_str()).or(seeds) {
            Some(key) => Err(Error::JobFile {
                path: path.to_owned(),
                problem: format!("`{key}` belongs to one command, and can be no default"),
            }),
            None => Ok(settings),
        }
    }

    pub fn out(&self) -> Result<&Path> {
        self.out.as_deref().ok_or(Error::NoCollection)
    }

    pub fn upload_location(&self) -> Option<messor_bucket::Location> {
        self.upload.clone()?.0.0
    }

    /// Whether the last harvest is to go on although it is finished.
    pub fn reopens(&self) -> bool {
        self.r#continue == Some(true) || self.retry_failed == Some(true)
    }

    pub fn parse(text: &str) -> std::result::Result<Self, String> {
        let place = |at: usize| {
            let number = text.as_bytes()[..at].iter().filter(|&&byte| byte == b'\n').count();
            let line: String = without_secrets(text.lines().nth(number).unwrap_or_default())
                .trim()
                .chars()
                .take(120)
                .collect();
            format!("line {}: `{}`", number + 1, line.replace(char::is_control, " "))
        };
        let mut settings: Self = toml::from_str(text).map_err(|error| {
            let place = place(error.span().map_or(0, |span| span.start));
            let advice = advice_on_line(&place, error.message()).map(str::to_owned);
            format!("{place}: {}", advice.unwrap_or_else(|| without_secrets(&with_advice(error.message()))))
        })?;
        for (name, site) in std::mem::take(&mut settings.sites) {
            let starts_table = |&at: &usize| text[..at].trim_end_matches(['"', '\'', ' ']).ends_with('.');
            let mentions = || text.match_indices(&name).map(|(at, _)| at);
            let at = || place(mentions().find(starts_table).or(mentions().next()).unwrap_or_default());
            let SitePattern(pattern) = name.parse().map_err(|problem| format!("{}: {problem}", at()))?;
            if settings.sites.insert(pattern.clone(), site).is_some() {
                return Err(format!("{}: there are two tables for the site {pattern}", at()));
            }
        }
        Ok(settings)
    }
}

/// Replaces the name of a Rust integer type in serde's "expected u8".
fn in_plain_words(message: &str) -> String {
    let (start, expected) = message.rsplit_once("expected ").unwrap_or_default();
    match expected {
        "u8" => format!("{start}expected a whole number from 0 to 255, without quotes"),
        "u16" | "u32" | "u64" | "usize" => format!("{start}expected a whole number, without quotes"),
        _ => message.to_owned(),
    }
}

/// For the slips that TOML's own message would only obscure.
fn advice_on_line(line: &str, message: &str) -> Option<&'static str> {
    let is_unquoted_site =
        line.contains("`[sites.") && line.matches('.').count() > 1 && !line.contains(['"', '\'']);
    Some(match message {
        _ if is_unquoted_site => "a site's name needs quotes, as in [sites.\"example.pt\"]",
        _ if line.contains(['\u{a0}', '“', '”', '‘', '’']) && !message.starts_with("unknown") => {
            "it has a no-break space or curly quotes; type plain ones"
        }
        _ if message.contains("escape") => "text with a backslash needs single quotes, as in '\\.iso$'",
        "wanted string or table" => {
            "this takes a word in quotes, such as \"on\" or \"off\"; messor crawl --help lists them"
        }
        _ => return None,
    })
}

/// Replaces serde's list of all keys or values by the nearest one.
fn with_advice(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let (kind, wrong) = match (message.split(" `").next(), quoted.next()) {
        (Some("unknown field"), Some(wrong)) => ("key", wrong),
        (Some("unknown variant"), Some(wrong)) => ("value", wrong),
        _ => return in_plain_words(message).replace(char::is_control, " "),
    };
    let known: Vec<&str> = quoted.collect();
    let likeness =
        |name: &&str| (strsim::jaro_winkler(&wrong.to_lowercase().replace('_', "-"), name) * 1e6) as u32;
    let nearest = known.iter().copied().max_by_key(likeness).unwrap_or_default();
    let all = if known.len() <= 8 { format!(" (there are: {})", known.join(", ")) } else { String::new() };
    format!("there is no {kind} {wrong:?}; the nearest is {nearest:?}{all}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_named_with_its_line_and_a_way_out() {
        let cases = [
            ("delay = \"1s\"\nmax-hosp = 3", "line 2", "\"max-hops\""),
            ("max_per_site = 3", "line 1", "\"max-per-site\""),
            ("\n\nrobots = \"ignor\"", "line 3", "\"ignore\""),
            ("delay = 10", "line 1", "10s"),
            ("exclude = [\n'a',\n'(',\n]", "line 3", "unclosed"),
            ("[sites.\"a.test\"]\ndelai = \"1s\"", "line 2", "\"delay\""),
            ("\n[sites.\"http://a.test/\"]", "line 2", "example.pt"),
            ("max-embed-hops = \"0\"", "line 1", "a whole number"),
            ("max-per-site = 0", "line 1", "at least 1"),
            ("urls = ['http://a.test:81/']\n[sites.\"a.test:81\"]", "line 2", "example.pt"),
            ("[sites.a.test]\ndelay = '1s'", "line 1", "needs quotes"),
            ("traps = false", "line 1", "\"off\""),
            ("exclude = [\"\\.iso$\"]", "line 1", "single quotes"),
            ("exclude = '*.pdf'", "line 1", "regular expression"),
            ("delay =\u{a0}\"1s\"", "line 1", "no-break space"),
        ];
        for (text, line, advice) in cases {
            let message = Settings::parse(text).unwrap_err();
            assert!(message.starts_with(line) && message.contains(advice), "{message}");
        }
    }

    #[test]
    fn upper_settings_win_and_lists_are_joined() {
        let upper = Settings::parse("retries = 1\nsuffix = 'pt'").unwrap();
        let merged =
            upper.over(&Settings::parse("retries = 2\nper-address = 5\nsuffix = ['br', 'pt']").unwrap());
        assert_eq!((merged.retries, merged.per_address), (Some(1), Some(5)));
        assert_eq!(merged.suffix.iter().map(|suffix| suffix.0.to_string()).collect::<Vec<_>>(), ["pt", "br"]);
    }
}
