//! A home as a service: its register of targets, their timetable, the harvests that it starts, its alerts and its users.
//!
//! Nothing here reads the clock but the service's loop, so a timetable can be run in virtual time.

mod cells;
mod error;
mod frequency;
mod register;
mod service;
mod settings;
mod sheet;
mod target;
mod timetable;

pub use error::{Error, Result};
pub use register::{
    Alert, Change, Figures, Listed, Outcome, Register, Role, Run, Search, User, Verdict, Visit,
};
pub use service::{Service, folder_of};
pub use settings::{Settings, home_at, init};
pub use sheet::{Imported, export, import};
pub use target::Target;

/// Seconds since 1970.
pub type Time = i64;

pub fn now() -> Time {
    jiff::Timestamp::now().as_second()
}

fn iso(time: Time) -> String {
    jiff::Timestamp::from_second(time).unwrap_or_default().to_string()
}
