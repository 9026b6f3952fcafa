//! What to fetch, when, and what became of every URL.
//!
//! Nothing here touches a clock, a socket or a file. The caller passes the time in, carries out the
//! [`Order`]s that [`Frontier::poll`] gives, and lends a [`Shelf`] for whatever must outlast memory.

mod census;
mod entry;
mod explain;
mod gates;
mod lane;
mod ledger;
mod moment;
mod names;
mod order;
mod origin;
mod outcome;
mod policy;
mod progress;
mod referrals;
mod renders;
mod robots;
mod roster;
mod schedule;
mod scope;
mod seed_index;
mod seen;
mod shelf;
mod site;
mod territory;
mod traps;

pub use census::{Account, Amount, Condition, Novelty, SeedFate, read_account, read_accounts};
pub use entry::{Entry, Post, Role, Want};
pub use explain::{Explanation, explain, read_queue};
pub use moment::Moment;
pub use names::{domain_name, seen_key, site_key, site_name};
pub use order::{Answer, Discovery, Fault, Keep, Next, Order, Relation, Remarks, Report};
pub use outcome::{Cause, Outcome, Quota, Stage, Trap};
pub use policy::{BrowserPolicy, Limits, Policy, RobotsPolicy};
pub use progress::{Notice, Progress, read_notices};
pub use referrals::read_referrals;
pub use renders::{Place, Ticket, Visit};
pub use robots::Robots;
pub use schedule::{Frontier, Letter, Reopening, Sighting, Steering, Supply, site_matches};
pub use scope::{Breadth, Scope};
pub use shelf::{Key, MemoryShelf, Shelf, ShelfError, append_record, is_read_on_arrival, scan};
pub use territory::{SHARDS, Territory};
pub use traps::{Substance, family_name};
