//! What to fetch, when, and what became of every URL.
//!
//! Nothing here touches a clock, a socket or a file. The caller passes the time in, carries out the
//! [`Order`]s that [`Frontier::poll`] gives, and lends a [`Shelf`] for whatever must outlast memory.

mod account;
mod census;
mod dossiers;
mod entry;
mod evidence;
mod explain;
mod gaps;
mod key_map;
mod lane;
mod ledger;
mod legacy;
mod order;
mod outcomes;
mod peers;
mod policy;
mod progress;
mod recent;
mod referrals;
mod renders;
mod residents;
mod roster;
mod schedule;
mod scope;
mod seed_index;
mod seen;
mod shelf;
mod site;
mod stored;
mod territory;
mod timetable;
mod votes;

pub use account::{Account, Condition, read_account, read_accounts, read_pauses, read_turned_away};
pub use census::{Amount, Novelty, SeedFate};
pub use entry::{Entry, Manner};
pub use explain::{Explanation, explain, read_queue};
pub use gaps::{Gap, Reason};
pub use legacy::Legacy;
pub use order::{Answer, Fault, Keep, Next, Order, Remarks, Report};
pub use peers::Handover;
pub use policy::{BrowserPolicy, Changes, Limits, Policy, RobotsPolicy, Steering, Veto};
pub use progress::{Incident, Progress, Reopening, read_incidents};
pub use referrals::{Referred, read_referrals};
pub use renders::{Place, Ticket, Visit};
pub use schedule::{Asking, Frontier, Lack, Sighting, Supply, pending_lacks};
pub use scope::{Breadth, Scope};
pub use shelf::{MemoryShelf, Shelf, ShelfError, append_record, is_read_on_arrival, scan};
pub use territory::Territory;
