//! What an operator asks of a harvest: flags, job files, the preset and the defaults, all from one table of options.

mod browser;
mod error;
mod examined;
mod file;
mod job;
mod options;
mod secrets;
mod settings;
mod shared;
mod values;

pub use browser::Rendering;
pub use error::Error;
pub use examined::Terms;
pub use file::Listeners;
pub use job::{Job, given, value, values};
pub use secrets::{ImportedCookie, Password, Secrets};
pub use settings::{Browser, Forms, LogFormat, RobotsChoice, ScopeChoice, Settings, SiteSettings, Switch};
pub use values::{Listen, SitePattern, Size, Span, Text, USUAL_PREFIX, one_or_many};
