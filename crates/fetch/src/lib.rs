//! One HTTP exchange at a time: DNS, the address guard, TLS, HTTP and the exact bytes.
//!
//! Redirects, retries and courtesy belong to the caller. What a server does wrong is data: before a
//! response head it is a [`Failure`], and after one it is an [`Exchange`] marked as truncated.

mod client;
mod config;
mod connection;
mod cookie_date;
mod cookies;
mod dns;
mod failure;
mod guard;
mod http;
mod http2;
mod live;
mod pool;
mod receive;
mod recording;
mod tcp;
mod tls;
mod versions;

pub use client::{Addresses, Client, Exchange};
pub use config::{Config, Proxy, Resolve, SetupError};
pub use connection::Tls;
pub use cookie_date::by_servers_clock;
pub use cookies::CookieJar;
pub use failure::Failure;
#[doc(hidden)]
pub use http::check_framing;
pub use http::{Credentials, Head, Request, Truncation};
pub use recording::Recording;
pub use versions::Version;
