//! The operator's console, and the public's page for suggesting sites.
//!
//! The console never touches the running loop. It is shown what the terminal is shown, reads the state as
//! of the last commit, and steers by adding to the harvest's record, as the commands do.

mod api;
mod door;
mod guard;
mod home;
mod listener;
mod metrics;
mod pages;
mod public;
mod reply;
mod sites;
mod suggestions;
mod watch;
mod webmaster;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use messor_frontier::Account;
use messor_harvest::Snapshot;
use messor_job::Listeners;
use messor_reports::Error;
use parking_lot::Mutex;

use guard::Guard;
pub use home::HomeConsole;
use listener::Servers;
use sites::Sites;
use suggestions::Suggestions;
use watch::Watch;
pub use webmaster::{RequestTotals, write_requests};

/// What the handlers share.
struct Shared {
    root: PathBuf,
    watch: Mutex<Watch>,
    sites: Sites,
    suggestions: Mutex<Suggestions>,
}

impl Shared {
    fn at(root: &Path) -> Result<Arc<Self>, Error> {
        let suggestions = Mutex::new(Suggestions::open(root)?);
        Ok(Arc::new(Self {
            root: root.to_owned(),
            watch: Mutex::default(),
            sites: Sites::default(),
            suggestions,
        }))
    }

    fn show(&self, snapshot: &Snapshot) {
        if self.watch.lock().note(snapshot) {
            self.sites.forget();
        }
    }
}

/// The servers, which stop when this is dropped.
pub struct Console {
    shared: Arc<Shared>,
    addresses: Vec<String>,
    _servers: Servers,
}

impl Console {
    pub fn start(listeners: &Listeners) -> Result<Self, Error> {
        let (servers, shared) = (Servers::new()?, Shared::at(&listeners.collection)?);
        let (socket, address) = servers.bind(listeners.console, "--console")?;
        let guard = Guard::new(listeners, address)?;
        let mut addresses = vec![format!("Console: {}", guard.entrance())];
        servers.serve(socket, guard.around(api::routes().merge(pages::routes(pages::OF_A_HARVEST)), &shared));
        if let Some(address) = listeners.suggestions {
            let (socket, address) = servers.bind(address, "--suggestions")?;
            addresses.push(format!("Suggestions: http://{address}/"));
            servers.serve(socket, public::routes(&shared));
        }
        Ok(Self { shared, addresses, _servers: servers })
    }

    /// A line for the operator about each listener.
    pub fn addresses(&self) -> &[String] {
        &self.addresses
    }

    pub fn show(&self, snapshot: &Snapshot) {
        self.shared.show(snapshot);
    }

    /// False until somebody has asked for the table of sites, which takes memory.
    pub fn wants_accounts(&self) -> bool {
        self.shared.sites.is_wanted()
    }

    pub fn note_accounts(&self, accounts: Vec<Account>) {
        self.shared.sites.note(accounts);
    }
}
