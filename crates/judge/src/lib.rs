//! Judges what a URL or a response is worth: traps, session ids, soft 404s, block pages, guesses, and which pages
//! the browser should see. It keeps what it has learnt of a site in values that the caller holds, and does no I/O.

mod blocks;
mod features;
mod provenance;
mod session_ids;
mod stored;
mod templates;
mod traps;

pub use blocks::recognise_block_page;
pub use features::Features;
pub use provenance::{Lineage, Provenance};
pub use session_ids::{seen_key, without_session_ids};
pub use templates::{TemplateId, Templates, steady_part};
pub use traps::{Guesses, Judgement, Traps, Verdicts, family_name};
