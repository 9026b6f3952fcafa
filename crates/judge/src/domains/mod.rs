//! Kinds of domain: parked names, aliases, farms and foreign platforms.
//!
//! Each page gives a [`Glimpse`], and a site's first ones make its [`Portrait`]. What several sites know together is
//! [`Evidence`] under a key: a [`Crowd`] under the print of a home page, and a [`Conduct`] under a domain. So no two
//! sites are compared unless a key has brought them together.

mod conduct;
mod crowd;
mod glimpse;
mod names;
mod portrait;
mod stored;
mod trial;

pub use conduct::{Conduct, Ties};
pub use crowd::Crowd;
pub use glimpse::{Glimpse, is_file};
pub use names::{are_related, made_up_host, made_up_page};
pub use portrait::{Likeness, Links, Portrait};
pub use trial::Trial;

/// What any site may add to, in any order and from any worker.
pub trait Evidence: Clone + Default {
    fn add(&mut self, news: &Self);
}
