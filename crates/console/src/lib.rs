//! The operator's console, and the public's page for suggesting sites.
//!
//! The console never touches the running loop. It is shown what the terminal is shown, reads the state as
//! of the last commit, and steers by adding to the harvest's record, as the commands do.

mod api;
mod guard;
mod listener;
mod metrics;
mod pages;
mod public;
mod reply;
mod sites;
mod suggestions;
mod watch;
mod webmaster;

use std::path::PathBuf;
use std::sync::Arc;

use messor_frontier::Account;
use messor_harvest::Snapshot;
use messor_job::Listeners;
use messor_reports::Error;
use parking_lot::Mutex;
use tokio::runtime::Runtime;

use guard::Guard;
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

/// The servers, which stop when this is dropped.
pub struct Console {
    shared: Arc<Shared>,
    addresses: Vec<String>,
    runtime: Option<Runtime>,
}

impl Console {
    pub fn start(listeners: &Listeners) -> Result<Self, Error> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime =
            builder.worker_threads(1).max_blocking_threads(8).thread_name("console").enable_all().build();
        let runtime = runtime.map_err(|error| Error::Failed(format!("cannot start the console: {error}")))?;
        let root = listeners.collection.clone();
        let suggestions = Mutex::new(Suggestions::open(&root)?);
        let shared = Arc::new(Shared { root, watch: Mutex::default(), sites: Sites::default(), suggestions });
        let (socket, address) = listener::bind(&runtime, listeners.console, "--console")?;
        let guard = Guard::new(listeners, address)?;
        let mut addresses = vec![format!("Console: {}", guard.entrance())];
        runtime.spawn(listener::serve(socket, guard.around(api::routes().merge(pages::routes()), &shared)));
        if let Some(address) = listeners.suggestions {
            let (socket, address) = listener::bind(&runtime, address, "--suggestions")?;
            addresses.push(format!("Suggestions: http://{address}/"));
            runtime.spawn(listener::serve(socket, public::routes(&shared)));
        }
        Ok(Self { shared, addresses, runtime: Some(runtime) })
    }

    /// A line for the operator about each listener.
    pub fn addresses(&self) -> &[String] {
        &self.addresses
    }

    pub fn show(&self, snapshot: &Snapshot) {
        if self.shared.watch.lock().note(snapshot) {
            self.shared.sites.forget();
        }
    }

    /// False until somebody has asked for the table of sites, which takes memory.
    pub fn wants_accounts(&self) -> bool {
        self.shared.sites.is_wanted()
    }

    pub fn note_accounts(&self, accounts: Vec<Account>) {
        self.shared.sites.note(accounts);
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
