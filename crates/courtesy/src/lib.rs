//! What a site is owed: its robots.txt, its pause, a back-off when it fails, a share of its address, and whatever
//! its owner has asked for. The caller passes the time in, and nothing here does I/O.

mod gates;
mod origin;
mod pace;
mod restraints;
mod robots;
mod stored;
mod turns;

pub use gates::Gates;
pub use origin::{Addresses, Origin, Prospect, Trouble};
pub use pace::{EarlierPauses, Pace, PauseRules, Retries, is_refusal};
pub use restraints::{Restraint, Restraints, SiteRestraints};
pub use robots::{Robots, Rule};
pub use turns::{Neighbours, Seat, Turn};
