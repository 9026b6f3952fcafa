//! A home's console. It reads and writes the register, and never touches the service's loop.

mod collections;
mod overview;
mod sign_in;
mod targets;
mod users;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use messor_collection::Home;
use messor_home::{Register, Settings};
use messor_reports::Error;
use parking_lot::Mutex;

use crate::door::Door;
use crate::listener::Servers;
use crate::reply::{Reply, apart, no_such_page};
use crate::{Shared, api, guard, pages, public};

/// Where the console is looked for first, if no address is set.
const USUAL_PORT: u16 = 8080;

struct Desk {
    home: Home,
    settings: Settings,
    shared: Arc<Shared>,
    /// Connections that are not in use.
    registers: Mutex<Vec<Register>>,
    collections: collections::Consoles,
    statuses: overview::Statuses,
    entrance: sign_in::Entrance,
    replay: String,
    /// When the service last went round, and what went wrong then.
    pulse: Mutex<(Instant, Option<String>)>,
}

type With = axum::extract::State<Arc<Desk>>;

impl Desk {
    async fn ask<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self, &Register) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        let desk = self.clone();
        apart(move || {
            let spare = desk.registers.lock().pop();
            let register = spare.map_or_else(|| Register::open(&desk.home, &desk.settings), Ok)?;
            let done = work(&desk, &register);
            desk.registers.lock().push(register);
            done
        })
        .await
    }
}

/// The servers, which stop when this is dropped.
pub struct HomeConsole {
    desk: Arc<Desk>,
    addresses: Vec<String>,
    _servers: Servers,
}

impl HomeConsole {
    /// `replay` is the URL under which the home is replayed.
    pub fn start(
        home: &Home,
        settings: &Settings,
        address: Option<SocketAddr>,
        replay: &str,
    ) -> Result<Self, Error> {
        let (servers, loopback) = (Servers::new()?, |port: u16| SocketAddr::from(([127, 0, 0, 1], port)));
        let (socket, address) = match address.or(settings.console()) {
            Some(address) => servers.bind(address, "console")?,
            None => servers
                .bind(loopback(USUAL_PORT), "console")
                .or_else(|_| servers.bind(loopback(0), "console"))?,
        };
        let register = Register::open(home, settings)?;
        let entrance =
            sign_in::Entrance::new(Door { address, host_names: settings.console_host.clone() }, &register)?;
        let mut addresses = vec![format!("Console: {}", entrance.address())];
        let desk = Arc::new(Desk {
            shared: Shared::at(&home.root)?,
            home: home.clone(),
            settings: settings.clone(),
            registers: Mutex::new(vec![register]),
            collections: Default::default(),
            statuses: Default::default(),
            entrance,
            replay: format!("{}/", replay.trim_end_matches('/')),
            pulse: Mutex::new((Instant::now(), None)),
        });
        let of_any_folder = api::of_any_folder()
            .merge(pages::routes(include_str!("../../assets/home.html")))
            .with_state(desk.shared.clone());
        let routes = [
            overview::routes(),
            targets::routes(),
            users::routes(),
            collections::routes(),
            sign_in::routes(),
        ]
        .into_iter()
        .fold(Router::new(), Router::merge)
        .merge(of_any_folder)
        .fallback(no_such_page)
        .layer(DefaultBodyLimit::max(guard::LARGEST_BODY))
        .layer(from_fn_with_state(desk.clone(), sign_in::check))
        .route("/health", get(overview::health));
        servers.serve(socket, routes.with_state(desk.clone()));
        if let Some(address) = settings.suggestions() {
            let (socket, address) = servers.bind(address, "suggestions")?;
            addresses.push(format!("Suggestions: http://{address}/"));
            servers.serve(socket, public::routes(&desk.shared));
        }
        Ok(Self { desk, addresses, _servers: servers })
    }

    /// A line for the operator about each listener.
    pub fn addresses(&self) -> &[String] {
        &self.addresses
    }

    pub fn note_round(&self, problem: Option<String>) {
        *self.desk.pulse.lock() = (Instant::now(), problem);
    }
}
