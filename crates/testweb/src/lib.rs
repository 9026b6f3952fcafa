//! Loopback sites and faults, for tests and benchmarks.
//!
//! Every server here runs on its own threads, listens and connects on loopback only, and stops when
//! it is dropped. Setting one up panics on failure, as a test would.
//!
//! ```
//! use messor_testweb::{Reply, Web};
//!
//! let web = Web::start();
//! web.route("a.test", "/", Reply::html("<a href=/old>"));
//! web.route("a.test", "/old", Reply::redirect("/new"));
//! web.route("a.test", "*", |request: &messor_testweb::Request| Reply::html(&request.path));
//! assert!(web.url("a.test", "/").starts_with("http://a.test:"));
//! assert!(web.paths("a.test").is_empty());
//! ```

mod dns;
mod layouts;
mod listener;
mod postgres;
mod proxy;
mod relay;
mod reply;
mod request;
mod script;
mod tls;
mod web;

pub use dns::{Answer, Dns};
pub use layouts::{LayoutTracer, assert_traced};
pub use postgres::Postgres;
pub use proxy::Proxy;
pub use relay::Relay;
pub use reply::{Reply, Respond};
pub use request::Request;
pub use script::Script;
pub use tls::{Certificate, Protocol, ca_pem};
pub use web::Web;

/// The entries that cover `name`, closest first: its own, each `*.suffix`, then `*`.
fn by_host<'a, T>(
    table: &'a std::collections::HashMap<String, T>,
    name: &'a str,
) -> impl Iterator<Item = &'a T> {
    let wildcards = name.match_indices('.').map(|(dot, _)| format!("*{}", &name[dot..]));
    std::iter::once(name.to_owned())
        .chain(wildcards)
        .chain(["*".to_owned()])
        .filter_map(|key| table.get(&key))
}
