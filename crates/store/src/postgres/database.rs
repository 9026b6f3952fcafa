//! One connection, on which no call waits for ever.

use std::sync::LazyLock;
use std::sync::atomic::Ordering;
use std::time::Duration;

use hashbrown::HashMap;
use tokio::runtime::Runtime;
use tokio::task::AbortHandle;
use tokio_postgres::config::SslMode;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Config, Row, Statement};

use super::Address;
use crate::{Error, Result};

/// Each makes the tables of its version from those of the one before.
const VERSIONS: [&str; 3] =
    [include_str!("version_1.sql"), include_str!("version_2.sql"), include_str!("version_3.sql")];
const PATIENCE: Duration = Duration::from_secs(60);
/// For work on whole tables.
pub(super) const LONG_PATIENCE: Duration = Duration::from_secs(24 * 3600);
/// A worker that freezes while it begins or reopens a harvest must not hold up the others for long.
const SESSION: &str = "SET idle_in_transaction_session_timeout = '30s'";

/// Moves all connections' bytes, while their callers block.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("database").enable_all().build().expect("a thread can be started")
});

pub(super) type Values<'a> = [&'a (dyn ToSql + Sync)];

pub struct Database {
    pub(super) address: Address,
    client: Client,
    connection: AbortHandle,
    statements: HashMap<&'static str, Statement>,
    pub(super) patience: Duration,
    /// Whether the tables are known to have the column `payload`, which they then keep.
    pub(super) has_payloads: bool,
}

pub(super) fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(said), _) => said.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

fn wait<T>(
    patience: Duration,
    call: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
) -> Result<T> {
    match RUNTIME.block_on(async { tokio::time::timeout(patience, call).await }) {
        Ok(Ok(answer)) => Ok(answer),
        Err(_) => Err(Error::Lost("the database does not answer".into())),
        Ok(Err(error)) => {
            // Connection faults, shutdowns, too many connections, deadlocks, a standby that is not promoted yet.
            let passing = ["08", "57", "53300", "40", "25006", "25P03"];
            let may_pass =
                error.code().is_none_or(|code| passing.iter().any(|class| code.code().starts_with(class)));
            Err(if may_pass { Error::Lost(describe(&error)) } else { Error::Refused(describe(&error)) })
        }
    }
}

/// As in libpq, TLS that is only preferred gives way where the server's rules admit the role without it.
fn enter(server: &Config, address: &Address) -> Result<(Client, impl Future<Output: Send> + Send + use<>)> {
    let connect = |server: &Config| wait(address.patience, server.connect(address.tls.clone()));
    connect(server).or_else(|error| match &error {
        Error::Refused(said) if server.get_ssl_mode() == SslMode::Prefer && said.contains("pg_hba.conf") => {
            connect(server.clone().ssl_mode(SslMode::Disable))
        }
        _ => Err(error),
    })
}

impl Database {
    pub fn connect(address: &Address) -> Result<Self> {
        let (first, count) = (address.preferred.load(Ordering::Relaxed), address.servers.len());
        let (mut number, mut refusal) = (first, None);
        let (client, connection) = loop {
            let next = (number + 1) % count;
            match enter(&address.servers[number], address) {
                Ok(connected) => break connected,
                // What a server has said tells more than that the next one is away.
                Err(error) if next == first => return Err(address.note(refusal.unwrap_or(error))),
                Err(error @ Error::Refused(_)) => refusal = Some(error),
                Err(_) => {}
            }
            number = next;
        };
        address.preferred.store(number, Ordering::Relaxed);
        let connection = RUNTIME.spawn(connection).abort_handle();
        let database = Self {
            address: address.clone(),
            client,
            connection,
            statements: HashMap::new(),
            patience: PATIENCE,
            has_payloads: false,
        };
        database.script(SESSION).map(|()| database)
    }

    fn wait<T>(
        &self,
        call: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        wait(self.patience, call).map_err(|error| self.address.note(error))
    }

    pub(super) fn script(&self, statements: &str) -> Result<()> {
        self.wait(self.client.batch_execute(statements))
    }

    pub(super) fn query(&mut self, text: &'static str, values: &Values) -> Result<Vec<Row>> {
        if !self.statements.contains_key(text) {
            let statement = self.wait(self.client.prepare(text))?;
            self.statements.insert(text, statement);
        }
        self.wait(self.client.query(&self.statements[text], values))
    }

    pub(super) fn row(&mut self, text: &'static str, values: &Values) -> Result<Row> {
        self.query(text, values)?.pop().ok_or_else(|| crate::damaged("a row is missing from the database"))
    }

    pub(super) fn in_transaction<T, E: From<Error>>(
        &mut self,
        work: impl FnOnce(&mut Self) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        self.script("BEGIN")?;
        let result = work(self);
        let ended = self.script(if result.is_ok() { "COMMIT" } else { "ROLLBACK" });
        result.and_then(|answer| Ok(ended.map(|()| answer)?))
    }

    /// Does `work` in a transaction, while no other worker does such work. Creates or upgrades the schema.
    pub fn exclusively<T, E: From<Error>>(
        &mut self,
        work: impl FnOnce(&mut Self) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        self.in_transaction(|database| {
            database.script("SELECT pg_advisory_xact_lock(hashtext('messor'))")?;
            database.prepare_schema()?;
            work(database)
        })
    }

    fn prepare_schema(&mut self) -> Result<()> {
        let has_schema =
            "SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'messor' AND tablename = 'version')";
        let version = if self.row(has_schema, &[])?.get(0) { self.version()? } else { 0 };
        if version < VERSIONS.len() {
            let upgrade = VERSIONS[version..].concat() + include_str!("functions.sql");
            wait(LONG_PATIENCE, self.client.batch_execute(&upgrade))
                .map_err(|error| self.address.note(error))?;
        }
        Ok(())
    }

    /// Fails for one that is newer than this program.
    pub(super) fn version(&mut self) -> Result<usize> {
        let number = self.row("SELECT number FROM messor.version", &[])?.get::<_, i32>(0).cast_unsigned();
        Some(number as usize)
            .filter(|known| (1..=VERSIONS.len()).contains(known))
            .ok_or(Error::Version(number))
    }
}

impl Drop for Database {
    /// A connection that awaits an answer would otherwise stay open.
    fn drop(&mut self) {
        if self.address.was_lost.load(Ordering::Relaxed) {
            self.connection.abort();
        }
    }
}
