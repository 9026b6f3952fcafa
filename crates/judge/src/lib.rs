//! Judges what a URL or a response is worth: traps, session ids, soft 404s, block pages, guesses, kinds of domain,
//! and which pages the browser should see. It keeps what it has learnt of a site in values that the caller holds, and does no I/O.

mod blocks;
pub mod domains;
mod estimate;
mod expiry;
mod families;
mod family;
mod features;
mod hooks;
mod id_set;
mod kind;
mod kinds;
mod labels;
mod noise;
mod novelty;
mod provenance;
mod reading;
mod refusals;
mod session_ids;
mod sessions;
mod signs;
mod site;
mod soft_404;
mod steady;
mod stored;
mod switches;
mod templates;
mod way_back;

pub use blocks::recognise_block_page;
pub use estimate::Estimate;
pub use expiry::expires_soon;
pub use family::name as family_name;
pub use features::{Features, Marks, made_up_name};
pub use hooks::Hooks;
pub use kinds::{Draw, Turn};
pub use provenance::{Backing, Lineage, Provenance};
pub use reading::{has_few_links, is_bare, take_discoveries};
pub use refusals::is_refusal;
pub use session_ids::{released_key, seen_key, without_session_ids};
pub use signs::names_a_login;
pub use site::{Failure, Hearing, Judge, Lesson, Response, Revival, Sample};
pub use soft_404::Soft404s;
pub use switches::{Switch, is_switch};
pub use templates::{PassedOver, TemplateId, Templates, steady_part};
pub use way_back::carries_way_back;

/// The enums within stored values, which a test of the layouts must name.
#[doc(hidden)]
pub mod layouts {
    pub use crate::kind::Class;
    pub use crate::signs::Sign;
    pub use crate::stored::LinkV1;
}
