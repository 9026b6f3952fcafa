//! The entries of a seed list. Each displays as a normalised line that parses back to the same value.

use std::fmt;
use std::str::FromStr;

use crate::address;
use crate::error::BadLine;
use crate::prefix::{self, Prefix};
use crate::problem::Problem;
use crate::reach::{self, Setting};
use crate::seed::Seed;

/// One entry of a seed list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    /// Somewhere to start.
    Seed(Seed),
    /// A `+` line, which widens the scope.
    Include(Prefix),
    /// A `-` line, which narrows it.
    Exclude(Prefix),
}

impl Line {
    pub(crate) fn set(&mut self, setting: Setting, value: &str) -> Result<(), Problem> {
        match self {
            Self::Seed(seed) => setting.apply(value, seed),
            _ if reach::says_nothing(value) => Ok(()),
            _ => Err(Problem::SettingOfPrefix),
        }
    }
}

/// Parses exactly one entry, such as a command-line argument. It has no comment or note, so a space
/// in the path belongs to the URL, unless only settings such as `depth=2` follow it.
impl FromStr for Line {
    type Err = BadLine;

    fn from_str(text: &str) -> Result<Self, BadLine> {
        let text = address::visible(text);
        let (entry, settings) = reach::split_settings(address::unquoted(&text).unwrap_or(&text));
        let bad = |problem| BadLine::new(&text, problem);
        let mut line = parse(address::unquoted(entry).unwrap_or(entry)).map_err(bad)?;
        for (setting, value) in settings.split_whitespace().filter_map(Setting::in_word) {
            line.set(setting, value).map_err(bad)?;
        }
        Ok(line)
    }
}

pub(crate) fn parse(text: &str) -> Result<Line, Problem> {
    if text.len() > address::MAX_LENGTH {
        return Err(Problem::TooLong);
    }
    if !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(Problem::NotUtf8);
        }
        if text.contains(char::is_control) {
            return Err(Problem::Control);
        }
    }
    if address::has_torn_login(text) {
        return Err(Problem::TornLogin);
    }
    match text.split_at_checked(1) {
        Some(("+", rest)) => prefix::parse(rest).map(Line::Include),
        Some(("-", rest)) => prefix::parse_exclusion(rest).map(Line::Exclude),
        _ => address::parse(text).map(Line::Seed).map_err(|problem| {
            if prefix::is_surt(text) && prefix::parse(text).is_ok() { Problem::UnsignedSurt } else { problem }
        }),
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seed(Seed { url, bare, scope, depth, quota, .. }) => {
                f.write_str(if *bare { &url[url::Position::BeforeHost..] } else { url.as_str() })?;
                if let Some(scope) = scope {
                    write!(f, " scope={scope}")?;
                }
                match *quota {
                    Some(Seed::UNLIMITED_QUOTA) => f.write_str(" quota=unlimited")?,
                    Some(quota) => write!(f, " quota={quota}")?,
                    None => {}
                }
                match *depth {
                    Some(Seed::UNLIMITED_DEPTH) => f.write_str(" depth=unlimited"),
                    Some(depth) => write!(f, " depth={depth}"),
                    None => Ok(()),
                }
            }
            Self::Include(covered) => write!(f, "+{}", prefix::to_surt(covered)),
            Self::Exclude(covered) => write!(f, "-{}", prefix::to_surt(covered)),
        }
    }
}
