//! Sites that the public has suggested, and what the curator made of them.

use std::collections::BTreeMap;
use std::path::Path;

use messor_collection::Journal;
use messor_reports::Error;
use messor_seeds::{Line, Seed};
use serde::{Deserialize, Serialize};

pub(crate) const LONGEST_URL: usize = 500;
pub(crate) const LONGEST_NOTE: usize = 500;
/// All notes on one site together.
const LONGEST_NOTES: usize = 40 * LONGEST_NOTE;
const MOST_OPEN: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Decision {
    Open,
    Accepted,
    Rejected,
}

/// A line of `suggestions.jsonl`; of a URL's lines the last counts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Suggestion {
    url: String,
    note: String,
    time: String,
    decision: Decision,
    /// Its URL as people read it, and the curator who decided.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    shown: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    by: String,
}

pub(crate) struct Suggestions {
    journal: Journal,
    all: BTreeMap<String, Suggestion>,
}

/// The seed that somebody means, if it could be a public site.
pub(crate) fn seed_of(typed: &str) -> Result<Line, String> {
    if typed.len() > LONGEST_URL {
        return Err(format!("An address may have {LONGEST_URL} characters at most."));
    }
    match typed.trim().parse() {
        Ok(Line::Seed(seed))
            if seed.url.domain().is_some_and(|name| name.trim_matches('.').contains('.')) =>
        {
            Ok(Line::Seed(Seed::new(seed.url, seed.bare)))
        }
        _ => Err("That is not the address of a public site. Write one such as example.org.".into()),
    }
}

impl Suggestions {
    pub(crate) fn open(root: &Path) -> Result<Self, Error> {
        let mut journal = Journal::at(root.join("suggestions.jsonl"));
        let all = journal.read_on::<Suggestion>()?.into_iter().map(|line| (line.url.clone(), line)).collect();
        Ok(Self { journal, all })
    }

    fn record(&mut self, suggestion: Suggestion) -> Result<(), Error> {
        self.journal.append(&suggestion)?;
        self.all.insert(suggestion.url.clone(), suggestion);
        Ok(())
    }

    pub(crate) fn open_ones(&self) -> impl Iterator<Item = &Suggestion> {
        self.all.values().filter(|suggestion| suggestion.decision == Decision::Open)
    }

    /// The oldest that await a decision.
    pub(crate) fn oldest(&self, most: usize) -> Vec<Suggestion> {
        let mut open: Vec<&Suggestion> = self.open_ones().collect();
        open.sort_by_key(|suggestion| &suggestion.time);
        open.into_iter()
            .take(most)
            .map(|open| Suggestion { shown: messor_model::spelled(&open.url), ..open.clone() })
            .collect()
    }

    /// Tells whether there was room. A site's notes are kept together, and a new one has it looked at again.
    pub(crate) fn add(&mut self, seed: &Line, note: &str) -> Result<bool, Error> {
        let (url, note) = (seed.to_string(), note.trim().replace(char::is_control, " "));
        let (known, now) = (self.all.get(&url), format!("{:.3}", jiff::Timestamp::now()));
        let open = known.filter(|known| known.decision == Decision::Open);
        if known.is_some_and(|known| note.is_empty() || known.note.lines().any(|line| line == note)) {
            return Ok(true);
        }
        let note = format!("{}\n{note}", known.map_or("", |known| &known.note)).trim().to_owned();
        if note.len() > LONGEST_NOTES || open.is_none() && self.open_ones().count() >= MOST_OPEN {
            return Ok(false);
        }
        let time = open.map_or(now, |open| open.time.clone());
        self.record(Suggestion {
            url,
            note,
            time,
            decision: Decision::Open,
            shown: String::new(),
            by: String::new(),
        })
        .map(|()| true)
    }

    /// `accept` is given its notes.
    pub(crate) fn decide(
        &mut self,
        url: &str,
        decision: Decision,
        by: &str,
        accept: impl FnOnce(&str) -> Result<(), Error>,
    ) -> Result<Suggestion, Error> {
        let open =
            self.all.get(url).filter(|known| known.decision == Decision::Open && decision != Decision::Open);
        let open =
            open.ok_or_else(|| Error::Usage("accept or reject a suggestion that is still open".into()))?;
        let decided = Suggestion { decision, by: by.to_owned(), ..open.clone() };
        if decision == Decision::Accepted {
            accept(&decided.note)?;
        }
        self.record(decided.clone()).map(|()| decided)
    }
}
