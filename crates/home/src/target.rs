//! A row of the register.

use std::collections::BTreeMap;

use messor_model::{path_and_query, site_name};
use messor_seeds::{Line, Seed};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::cells;
use crate::frequency::Frequency;

const LONGEST_TEXT: usize = 32_767;
const LONGEST_NAME: usize = 100;

/// Each value is text, as in a curator's sheet. An empty one means the default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Target {
    pub url: String,
    pub title: String,
    pub depth: String,
    pub scope: String,
    pub quota: String,
    pub frequency: String,
    pub time: String,
    pub start: String,
    pub end: String,
    pub collection: String,
    pub curator: String,
    pub notes: String,
    pub active: bool,
    /// The sheet's other columns.
    pub other: BTreeMap<String, String>,
}

impl Default for Target {
    fn default() -> Self {
        let [url, title, depth, scope, quota, frequency, time, start, end, collection, curator, notes] =
            Default::default();
        Self {
            url,
            title,
            depth,
            scope,
            quota,
            frequency,
            time,
            start,
            end,
            collection,
            curator,
            notes,
            active: true,
            other: BTreeMap::new(),
        }
    }
}

/// What a seed is known by, under any scheme and with or without `www.`.
pub(crate) fn place_of(url: &Url) -> String {
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    format!("{}{port}{}", site_name(url), path_and_query(url))
}

fn complaint(field: &str, value: &str, problem: impl std::fmt::Display) -> String {
    format!("{field} {:?}: {problem}", value.chars().take(60).collect::<String>())
}

fn tidy(
    field: &str,
    value: &mut String,
    read: impl FnOnce(&str) -> Result<String, String>,
) -> Result<(), String> {
    *value = if cells::says_nothing(value) {
        String::new()
    } else {
        read(value).map_err(|problem| complaint(field, value, problem))?
    };
    Ok(())
}

fn folder_name(name: &str) -> Result<String, String> {
    let is_fit = !name.starts_with('.') && name.len() <= LONGEST_NAME && !name.contains(char::is_control);
    // A slash would make two folders of it.
    is_fit.then(|| name.replace(['/', '\\'], "-")).ok_or_else(|| {
        format!(
            "it names a folder, so it is one line of {LONGEST_NAME} bytes at most, and starts with no dot"
        )
    })
}

impl Target {
    pub(crate) fn of(seed: &Seed) -> Self {
        let limit = |limit: Option<u64>, none: u64| match limit {
            Some(limit) if limit == none => "unlimited".to_owned(),
            limit => limit.map(|limit| limit.to_string()).unwrap_or_default(),
        };
        Self {
            url: Line::Seed(Seed::new(seed.url.clone(), seed.bare)).to_string(),
            depth: limit(seed.depth.map(u64::from), Seed::UNLIMITED_DEPTH.into()),
            scope: seed.scope.map(|scope| scope.to_string()).unwrap_or_default(),
            quota: limit(seed.quota, Seed::UNLIMITED_QUOTA),
            ..Self::default()
        }
    }

    /// All but `active` and `other`, in the order of a sheet.
    pub(crate) fn texts(&mut self) -> [(&'static str, &mut String); 12] {
        [
            ("title", &mut self.title),
            ("url", &mut self.url),
            ("depth", &mut self.depth),
            ("scope", &mut self.scope),
            ("quota", &mut self.quota),
            ("frequency", &mut self.frequency),
            ("time", &mut self.time),
            ("start", &mut self.start),
            ("end", &mut self.end),
            ("collection", &mut self.collection),
            ("curator", &mut self.curator),
            ("notes", &mut self.notes),
        ]
    }

    pub(crate) fn seed(&self) -> Result<Seed, String> {
        let mut seed = match self.url.parse() {
            Ok(Line::Seed(seed)) => seed,
            Ok(_) => return Err("a target is a URL, and no + or - line".into()),
            Err(bad) => return Err(bad.to_string()),
        };
        for (name, value) in [("depth", &self.depth), ("scope", &self.scope), ("quota", &self.quota)] {
            messor_seeds::apply_setting(&mut seed, name, value).map_err(|bad| bad.to_string())?;
        }
        Ok(seed)
    }

    /// With each value in its one spelling.
    pub(crate) fn checked(mut self) -> Result<Self, String> {
        for (name, text) in self.texts() {
            *text = text.trim().replace("\r\n", "\n");
            if text.chars().count() > LONGEST_TEXT {
                return Err(format!("{name} may have {LONGEST_TEXT} characters at most"));
            }
        }
        self.other.retain(|_, value| !value.is_empty());
        let Self { url, depth, scope, quota, .. } = Self::of(&self.seed()?);
        (self.url, self.depth, self.scope, self.quota) = (url, depth, scope, quota);
        tidy("frequency", &mut self.frequency, |text| Ok(text.parse::<Frequency>()?.to_string()))?;
        self.frequency = self.frequency().to_string();
        tidy("time", &mut self.time, |text| Ok(cells::time(text)?.strftime("%H:%M").to_string()))?;
        tidy("start", &mut self.start, |text| Ok(cells::date(text)?.to_string()))?;
        tidy("end", &mut self.end, |text| Ok(cells::date(text)?.to_string()))?;
        tidy("collection", &mut self.collection, folder_name)?;
        match !self.end.is_empty() && self.end < self.start {
            true => Err(format!("it ends on {}, before it starts on {}", self.end, self.start)),
            false => Ok(self),
        }
    }

    pub(crate) fn frequency(&self) -> Frequency {
        self.frequency.parse().unwrap_or(Frequency::Once)
    }

    /// A collection has one harvest at a time, so by default a slow target shares none with a frequent one.
    pub fn folder(&self) -> String {
        match &*self.collection {
            "" if self.frequency.starts_with(|c: char| c.is_ascii_digit()) => {
                format!("every-{}", self.frequency.replace(' ', "-"))
            }
            "" => self.frequency.clone(),
            name => name.to_owned(),
        }
    }

    /// What a search looks through, with an international name in both spellings.
    pub(crate) fn words(&self) -> String {
        let spelled = messor_model::spelled(&self.url);
        let texts = [&self.url, &spelled, &self.title, &self.curator, &self.notes];
        texts
            .into_iter()
            .chain(self.other.values())
            .map(|text| text.to_lowercase())
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Each field that differs, with what it was and what it is.
    pub(crate) fn changes_from(&self, old: &Self) -> Vec<[String; 3]> {
        let fields = |target: &Self| {
            let mut all = target.other.clone();
            all.extend(target.clone().texts().map(|(name, text)| (name.to_owned(), std::mem::take(text))));
            all.insert("active".into(), if target.active { "yes" } else { "no" }.into());
            all
        };
        let (mut old, mut new) = (fields(old), fields(self));
        let names: std::collections::BTreeSet<String> = old.keys().chain(new.keys()).cloned().collect();
        let change = |name: String| {
            let (was, is) = (old.remove(&name).unwrap_or_default(), new.remove(&name).unwrap_or_default());
            (was != is).then_some([name, was, is])
        };
        names.into_iter().filter_map(change).collect()
    }
}
