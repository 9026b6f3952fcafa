//! Where the database is: a URL, completed by libpq's `PG*` variables and password file.
//! No error or `Debug` output repeats the URL, which may hold a password.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use openssl::ssl::{SslConnector, SslFiletype, SslMethod, SslVerifyMode};
use openssl::x509::store::X509StoreBuilder;
use percent_encoding::percent_decode_str;
use postgres_openssl::MakeTlsConnector;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use crate::{Error, Result};

const TLS_OPTIONS: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];

#[derive(Clone)]
pub struct Address {
    pub(super) config: Config,
    pub(super) tls: MakeTlsConnector,
    public: String,
    /// Set when any connection to it is lost, since the error may reach its caller as mere text.
    pub(super) was_lost: Arc<AtomicBool>,
}

impl std::fmt::Debug for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.public)
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn name_of(pair: &str) -> &str {
    pair.split('=').next().unwrap_or_default()
}

fn joined(start: &str, pairs: &[&str], leaves_out: &[&str]) -> String {
    let kept: Vec<&str> = pairs.iter().copied().filter(|pair| !leaves_out.contains(&name_of(pair))).collect();
    if kept.is_empty() { start.to_owned() } else { format!("{start}?{}", kept.join("&")) }
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        let wrong = |problem: &dyn std::fmt::Display| Error::Address(format!("--cluster: {problem}"));
        let (scheme, rest) = url.trim().split_once("://").unwrap_or_default();
        if !matches!(scheme, "postgres" | "postgresql") {
            return Err(wrong(&"write a URL such as postgres://user@host/database"));
        }
        // Whatever lies before the last `@` of the URL's start is credentials, escaped or not.
        let query_start = rest
            .match_indices('?')
            .map(|(at, _)| at)
            .find(|&at| rest[at..].split('@').next().is_some_and(|part| part.contains('=')));
        let (start, query) = rest.split_at(query_start.unwrap_or(rest.len()));
        let (credentials, place) = start.rsplit_once('@').unwrap_or(("", start));
        let (user, password) =
            credentials.split_once(':').map_or((credentials, None), |(user, word)| (user, Some(word)));
        let start = format!("{scheme}://{user}{}{place}", if user.is_empty() { "" } else { "@" });
        let pairs: Vec<&str> =
            query.trim_start_matches('?').split('&').filter(|pair| !pair.is_empty()).collect();
        let (hosts, name) = place.split_once('/').unwrap_or((place, ""));
        let has = |name| pairs.iter().any(|pair| name_of(pair) == name);
        let hosts = match hosts {
            "" if has("host") || has("hostaddr") => String::new(),
            "" => with_ports(&variable("PGHOST").unwrap_or("localhost".into()).replace('/', "%2F")),
            hosts => with_ports(hosts),
        };
        let mut config: Config = joined(&format!("{scheme}://{hosts}/{name}"), &pairs, &TLS_OPTIONS)
            .replace('@', "%40")
            .parse()
            .map_err(|error| match super::database::describe(&error) {
                // What passes for an option's name may be a piece of the password.
                problem if problem.contains("unknown option") && (query.contains('@') || has("password")) => {
                    wrong(&"the URL has an unknown option, or a password whose ? or & is not percent-encoded")
                }
                problem => wrong(&problem),
            })?;
        if !user.is_empty() {
            config.user(percent_decode_str(user).decode_utf8_lossy());
        }
        if let Some(password) = password {
            config.password(percent_decode_str(password).collect::<Vec<u8>>());
        }
        complete(&mut config);
        let given = TLS_OPTIONS.map(|name| {
            let value = pairs.iter().rev().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
            let value = value.filter(|value| !value.is_empty())?;
            Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
        });
        // The URL beats the variables, also where it asks for no TLS and they name a root.
        let declines_tls = given[0].as_deref() == Some("disable");
        let options = std::array::from_fn(|index| {
            let inherited = || variable(&format!("PG{}", TLS_OPTIONS[index].to_uppercase()));
            given[index].clone().or_else(|| inherited().filter(|_| !declines_tls))
        });
        let tls = secure(&mut config, options).map_err(|problem| wrong(&problem))?;
        Ok(Self { config, tls, public: joined(&start, &pairs, &["password"]), was_lost: Arc::default() })
    }

    /// The URL without its password.
    pub fn public(&self) -> &str {
        &self.public
    }

    /// Whether a connection or a lease was lost since the last call.
    pub fn take_loss(&self) -> bool {
        self.was_lost.swap(false, Ordering::Relaxed)
    }

    pub fn lose(&self, how: impl Into<String>) -> Error {
        self.was_lost.store(true, Ordering::Relaxed);
        Error::Lost(how.into())
    }
}

/// The driver would give each host without a port 5432, whatever `PGPORT` says.
fn with_ports(hosts: &str) -> String {
    let port = variable("PGPORT").unwrap_or("5432".into());
    let has_port = |host: &str| host.rsplit(']').next().is_some_and(|end| end.contains(':'));
    let hosts =
        hosts.split(',').map(|host| if has_port(host) { host.to_owned() } else { format!("{host}:{port}") });
    hosts.collect::<Vec<_>>().join(",")
}

fn complete(config: &mut Config) {
    if let (None, Some(user)) = (config.get_user(), variable("PGUSER").or_else(|| variable("USER"))) {
        config.user(user);
    }
    if let (None, Some(name)) = (config.get_dbname(), variable("PGDATABASE")) {
        config.dbname(name);
    }
    if let (None, Some(options)) = (config.get_options(), variable("PGOPTIONS")) {
        config.options(options);
    }
    if config.get_application_name().is_none() {
        config.application_name(variable("PGAPPNAME").unwrap_or("messor".into()));
    }
    if config.get_password().is_none()
        && let Some(password) = variable("PGPASSWORD").or_else(|| password_from_file(config))
    {
        config.password(password);
    }
}

/// Lines of the file read `host:port:database:user:password`, with `*` for anything.
fn password_from_file(config: &Config) -> Option<String> {
    let path =
        variable("PGPASSFILE").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".pgpass")))?;
    let host = if let Some(Host::Tcp(name)) = config.get_hosts().first() { name } else { "localhost" };
    let (port, user) = (config.get_ports().first().unwrap_or(&5432).to_string(), config.get_user()?);
    let wanted = [host, &port, config.get_dbname().unwrap_or(user), user];
    std::fs::read_to_string(path).ok()?.lines().find_map(|line| {
        let line = line.replace("\\\\", "\u{1}").replace("\\:", "\u{2}");
        let mut fields = line.splitn(5, ':').map(|field| field.replace('\u{1}', "\\").replace('\u{2}', ":"));
        wanted
            .iter()
            .all(|wanted| fields.next().is_some_and(|field| field == "*" || field == *wanted))
            .then(|| fields.next())?
    })
}

/// What a connection demands of the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    NoTls,
    TlsIfOffered,
    Tls,
    TrustedChain,
    TrustedName,
}

/// As libpq, except that a named root is never passed over: libpq would still fall back to plain text.
fn demand(mode: Option<&str>, root: Option<&str>) -> std::result::Result<Demand, &'static str> {
    let asked = match mode {
        None if root == Some("system") => Demand::TrustedName,
        Some("disable") => Demand::NoTls,
        None | Some("allow" | "prefer") => Demand::TlsIfOffered,
        Some("require") => Demand::Tls,
        Some("verify-ca") => Demand::TrustedChain,
        Some("verify-full") => Demand::TrustedName,
        _ => return Err("sslmode is one of disable, allow, prefer, require, verify-ca and verify-full"),
    };
    match root {
        // Anybody can get a certificate that the system trusts, so only its name proves anything.
        Some("system") if asked < Demand::TrustedName => Err("sslrootcert=system needs sslmode=verify-full"),
        Some(_) if asked == Demand::NoTls => {
            Err("sslmode=disable contradicts sslrootcert; remove one of them")
        }
        Some(_) => Ok(asked.max(Demand::TrustedChain)),
        None => Ok(asked),
    }
}

fn secure(
    config: &mut Config,
    [mode, root, certificate, key]: [Option<String>; 4],
) -> std::result::Result<MakeTlsConnector, Box<dyn std::error::Error>> {
    let demand = demand(mode.as_deref(), root.as_deref())?;
    // PostgreSQL speaks no TLS on a Unix socket, so libpq asks for none there.
    let is_local = config.get_hostaddrs().is_empty()
        && !config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(_)));
    config.ssl_mode(match demand {
        _ if is_local => SslMode::Disable,
        Demand::NoTls => SslMode::Disable,
        Demand::TlsIfOffered => SslMode::Prefer,
        _ => SslMode::Require,
    });
    let verifies = demand >= Demand::TrustedChain;
    let mut builder = SslConnector::builder(SslMethod::tls_client())?;
    builder.set_verify(if verifies { SslVerifyMode::PEER } else { SslVerifyMode::NONE });
    if let Some(path) = root.filter(|path| path != "system") {
        builder.set_cert_store(X509StoreBuilder::new()?.build());
        builder.set_ca_file(&path).map_err(|_| format!("cannot read certificates from {path}"))?;
    }
    if let Some(path) = certificate {
        builder
            .set_certificate_chain_file(&path)
            .map_err(|_| format!("cannot read a certificate from {path}"))?;
        let path = key.unwrap_or(path);
        builder
            .set_private_key_file(&path, SslFiletype::PEM)
            .map_err(|_| format!("cannot read a key from {path}"))?;
    }
    let (mut connector, checks_name) =
        (MakeTlsConnector::new(builder.build()), demand == Demand::TrustedName);
    connector.set_callback(move |session, _| (session.set_verify_hostname(checks_name), Ok(())).1);
    Ok(connector)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_root_rules_out_plain_text_and_unverified_servers() {
        for mode in [None, Some("allow"), Some("prefer"), Some("require"), Some("verify-ca")] {
            assert_eq!(demand(mode, Some("root.pem")), Ok(Demand::TrustedChain), "{mode:?}");
            assert_eq!(demand(mode, Some("system")).ok(), mode.is_none().then_some(Demand::TrustedName));
        }
        assert_eq!(demand(Some("verify-full"), Some("root.pem")), Ok(Demand::TrustedName));
        assert!(demand(Some("disable"), Some("root.pem")).is_err());
        assert_eq!(demand(None, None), Ok(Demand::TlsIfOffered));

        let mode = |url| Address::parse(url).unwrap().config.get_ssl_mode();
        assert_eq!(mode("postgres://db.test/x?sslrootcert=system"), SslMode::Require);
        assert_eq!(mode("postgres://db.test/x?sslmode=disable&sslmode=require"), SslMode::Require);
        assert_eq!(mode("postgres:///x?host=/run/postgresql&sslrootcert=system"), SslMode::Disable);
    }

    #[test]
    fn no_password_is_ever_shown() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..12 {
            let signs: String =
                (0..4).map(|_| rng.choice(['@', ':', '/', '?', '#', '&', 'é']).unwrap()).collect();
            let password = format!("SECRET{signs}SECRET");
            let address =
                Address::parse(&format!("postgres://me:{password}@db.test:1/x?sslmode=require")).unwrap();
            assert_eq!(address.public(), "postgres://me@db.test:1/x?sslmode=require");
            assert_eq!(address.config.get_password(), Some(password.as_bytes()));
        }
        let address = Address::parse("postgresql://db.test/x?password=SE@CRET&user=me").unwrap();
        assert_eq!(address.public(), "postgresql://db.test/x?user=me");
        for url in [
            "mysql://me:SECRET@db",
            "postgres://me:SECRET@db:port/x",
            "postgres://me:SECRET@db?sslmode=x",
            "postgres://me:1?SECRET=x@db/x",
            "postgres://db/x?password=a&SECRET=b",
        ] {
            assert!(!Address::parse(url).unwrap_err().to_string().contains("SECRET"));
        }
    }
}
