//! The words that all parts of messor share, as types.

mod acts;
mod answers;
mod chunks;
mod domain_kind;
mod extent;
mod headers;
mod hook;
mod keys;
mod media_type;
mod moment;
mod names;
mod outcome;
mod paging;
mod referrer;
mod relation;
mod request;
mod routes;
mod secret;
mod stored;
pub mod volatile;
mod wording;
mod words;

pub use acts::{
    acts_in, deletes_by_id, is_program, may_name_an_act, names_a_command, names_a_deletion, names_an_act,
};
pub use answers::{assent_of, names_a_choice, names_a_consent, names_an_age, stores_a_choice};
pub use chunks::Chunks;
pub use domain_kind::DomainKind;
pub use extent::Extent;
pub use headers::{Headers, declared_type, header_value, header_values};
pub use hook::{Hook, Sought};
pub use keys::{Key, PARTITIONS, SHARDS, domain_key, site_key, url_key};
pub use media_type::essence;
pub use moment::Moment;
pub use names::{
    LONGEST_URL, domain_name, origin_name, path_and_query, site_matches, site_name, site_of_host,
    with_parents,
};
pub use outcome::{Cause, Outcome, Quota, Stage, Trap};
pub use paging::{Submission, UnsentPost, names_a_read};
pub use referrer::ReferrerPolicy;
pub use relation::{Discovery, Relation, Role, Want};
pub use request::{Call, Method, REFUSALS};
pub use routes::{is_route, may_have_route, route_of};
pub use secret::Secret;
pub use stored::or_default;
pub use wording::{as_text, count, duration, grouped, seconds, size, spelled};
pub use words::{is_listed, words_in};
