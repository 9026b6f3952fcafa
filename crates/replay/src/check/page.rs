//! What a check found of one page. The fields are those of `report.json`.

use serde::Serialize;

use super::difference::Difference;

/// From this many percent, a page does not look or read as it did.
const NOTABLE_DIFFERENCE: u8 = 20;

/// What a patch can fetch to close a gap.
#[derive(Clone, Debug)]
pub struct Remedy {
    /// It has nothing that the check typed.
    pub url: String,
    /// Whether a reader goes there, as to a search result.
    pub is_link: bool,
    /// Whether it has a capture, which is of no use.
    pub is_spoilt: bool,
}

#[derive(Clone, Serialize)]
pub(super) struct Gap {
    pub(super) url: String,
    pub(super) method: String,
    pub(super) reason: String,
    /// What the reader was doing, if more than loading, scrolling and clicking.
    pub(super) when: Option<String>,
    /// Whether the reader had gone on to another page.
    #[serde(skip)]
    pub(super) is_elsewhere: bool,
    #[serde(skip)]
    pub(super) remedy: Option<Remedy>,
}

#[derive(Clone, Serialize)]
#[serde(into = "String")]
pub(super) struct ScriptError {
    pub(super) message: String,
    pub(super) when: Option<String>,
    pub(super) is_elsewhere: bool,
}

impl From<ScriptError> for String {
    fn from(ScriptError { message, when, .. }: ScriptError) -> Self {
        when.map(|when| format!("{message} ({when})")).unwrap_or(message)
    }
}

#[derive(Clone, Default, Serialize)]
pub(super) struct Checked {
    pub(super) url: String,
    pub(super) captured: String,
    pub(super) title: String,
    /// Relative to the report, as is the next.
    pub(super) screenshot: Option<String>,
    pub(super) screenshot_at_harvest: Option<String>,
    pub(super) difference: Option<Difference>,
    /// What the reader did beyond scrolling and clicking.
    pub(super) steps: Vec<String>,
    pub(super) requests: usize,
    pub(super) served: usize,
    pub(super) missing: Vec<Gap>,
    pub(super) errors: Vec<ScriptError>,
    /// What was missing before a patch.
    pub(super) mended: Vec<String>,
    /// What the live page lacked too, or what is left out on purpose.
    pub(super) remarks: Vec<Gap>,
}

impl Checked {
    pub(super) fn faults(&self) -> usize {
        self.missing.len() + self.errors.len()
    }

    pub(super) fn percent_different(&self) -> u8 {
        self.difference.as_ref().map_or(0, Difference::percent)
    }

    /// A page that a patch has mended should differ from what the harvest saw.
    pub(super) fn differs(&self) -> bool {
        self.percent_different() >= NOTABLE_DIFFERENCE && self.mended.is_empty()
    }

    pub(super) fn is_sound(&self) -> bool {
        self.faults() == 0 && !self.differs()
    }
}
