//! Where the database is: one or more servers, and how to reach each. No error or `Debug` output repeats a password.

use std::error::Error as Problem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use postgres_openssl::MakeTlsConnector;
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;

use super::options::{Options, escaped, variable};
use crate::{Error, Result};

const CONNECTING: Duration = Duration::from_secs(10);
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];
/// They change nothing here.
const IDLE_OPTIONS: [&str; 6] =
    ["client_encoding", "gsslib", "krbsrvname", "requiressl", "sslcompression", "sslsni"];

#[derive(Clone)]
pub struct Address {
    pub(super) servers: Vec<Config>,
    /// The one that answered last, so that only one connection waits for a server that hangs.
    pub(super) preferred: Arc<AtomicUsize>,
    /// For each server.
    pub(super) patience: Duration,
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

impl Address {
    /// Takes what `psql` does: a URL, or `keyword=value` pairs.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text).map_err(|problem| {
            let problem =
                problem.downcast_ref().map_or_else(|| problem.to_string(), super::database::describe);
            // What passes for an option's name may be a piece of the password.
            let may_tell =
                text.contains("password") || text.split_once('?').is_some_and(|(_, rest)| rest.contains('@'));
            Error::Address(match problem.contains("unknown option") && may_tell {
                true => {
                    "--cluster: an option is unknown, or a password's ? or & is not percent-encoded".into()
                }
                false => format!("--cluster: {problem}"),
            })
        })
    }

    fn read(text: &str) -> std::result::Result<Self, Box<dyn Problem>> {
        let (mut options, public) = Options::parse(text)?;
        options.complete()?;
        let (tls, mode) = super::tls::connector(&mut options)?;
        let seconds =
            options.take("connect_timeout").map(|seconds| seconds.trim().parse::<i32>()).transpose();
        let seconds =
            seconds.map_err(|_| "connect_timeout is a number of seconds")?.filter(|seconds| *seconds > 0);
        let patience = seconds.map_or(CONNECTING, |seconds| Duration::from_secs(seconds.max(2) as u64));
        let servers = servers(options, mode)?;
        Ok(Self { servers, preferred: Arc::default(), patience, tls, public, was_lost: Arc::default() })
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
        self.note(Error::Lost(how.into()))
    }

    pub(super) fn note(&self, error: Error) -> Error {
        self.was_lost.fetch_or(matches!(error, Error::Lost(_)), Ordering::Relaxed);
        error
    }
}

fn servers(mut options: Options, mode: SslMode) -> std::result::Result<Vec<Config>, Box<dyn Problem>> {
    let [hosts, ips, ports] = ["host", "hostaddr", "port"].map(|name| {
        options
            .take(name)
            .map_or(Vec::new(), |list| list.split(',').map(|item| item.trim().to_owned()).collect())
    });
    let passwords =
        options.take("passfile").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".pgpass")));
    let common = common(options)?;
    let count = hosts.len().max(ips.len()).max(1);
    if ![0, 1, count].contains(&ports.len())
        || [&hosts, &ips].iter().any(|list| ![0, count].contains(&list.len()))
    {
        return Err("the lists of hosts, addresses and ports differ in length".into());
    }
    let mut servers = Vec::new();
    for number in 0..count {
        let [host, ip, port] = [&hosts, &ips, &ports].map(|list| {
            list.get(number).or(list.first()).map(String::as_str).filter(|item| !item.is_empty())
        });
        let port: u16 = port.unwrap_or("5432").parse().map_err(|_| "a port is not a number")?;
        let socket = SOCKET_FOLDERS
            .into_iter()
            .find(|folder| Path::new(folder).join(format!(".s.PGSQL.{port}")).exists());
        // Without a host libpq takes the socket, whose authentication may refuse whom loopback admits.
        for place in host.or(ip).map_or(socket.into_iter().chain(["localhost"]).collect(), |host| vec![host])
        {
            let (mut server, is_socket) = (common.clone(), place.starts_with('/') && ip.is_none());
            // PostgreSQL speaks no TLS on a Unix socket, so libpq asks for none there.
            server.host(place).port(port).ssl_mode(if is_socket { SslMode::Disable } else { mode });
            if let Some(ip) = ip {
                server.hostaddr(ip.parse().map_err(|_| "hostaddr is not an IP address")?);
            }
            let names = [place, if is_socket { "localhost" } else { place }];
            let filed = names.iter().find_map(|name| password_in(passwords.as_ref()?, name, &server));
            if let (None, Some(password)) = (server.get_password(), filed) {
                server.password(password);
            }
            servers.push(server);
        }
    }
    Ok(servers)
}

/// What holds for all servers.
fn common(mut options: Options) -> std::result::Result<Config, Box<dyn Problem>> {
    if options.take("gssencmode").is_some_and(|mode| mode == "require") {
        return Err("messor does not speak GSSAPI; use TLS".into());
    }
    let name = options.take("fallback_application_name").unwrap_or("messor".into());
    options.0.entry("application_name".into()).or_insert(name);
    if let Some(user) = options.take("user").or_else(|| variable("USER")) {
        options.0.insert("user".into(), user);
    }
    let kept = options.0.iter().filter(|(name, _)| !IDLE_OPTIONS.contains(&name.as_str()));
    let in_the_drivers_words = |(name, value): (&String, &String)| match (&**name, &**value) {
        ("keepalives_count", _) => format!("keepalives_retries={}", escaped(value)),
        // A harvest has to write.
        ("target_session_attrs", "primary" | "prefer-standby") => "target_session_attrs=read-write".into(),
        _ => format!("{}={}", escaped(name), escaped(value)),
    };
    Ok(format!("postgres://?{}", Vec::from_iter(kept.map(in_the_drivers_words)).join("&")).parse()?)
}

/// Lines of the file read `host:port:database:user:password`, with `*` for anything.
fn password_in(file: &Path, host: &str, server: &Config) -> Option<String> {
    let (port, user) = (server.get_ports().first()?.to_string(), server.get_user()?);
    let wanted = [host, &port, server.get_dbname().unwrap_or(user), user];
    std::fs::read_to_string(file).ok()?.lines().find_map(|line| {
        let line = line.replace("\\\\", "\u{1}").replace("\\:", "\u{2}");
        let mut fields = line.splitn(5, ':').map(|field| field.replace('\u{1}', "\\").replace('\u{2}', ":"));
        wanted
            .iter()
            .all(|wanted| fields.next().is_some_and(|field| field == "*" || field == *wanted))
            .then(|| fields.next())?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_server_has_its_own_port_password_and_tls() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "b.test:2:*:me:second\nlocalhost:*:*:*:local").unwrap();
        let text = "host=a.test,b.test,/run port=1,2, user=me sslrootcert=system keepalives_count=3 gssencmode=disable";
        let servers = Address::parse(&format!("{text} passfile={}", file.path().display())).unwrap().servers;
        assert_eq!(
            Vec::from_iter(servers.iter().map(|it| (
                it.get_ports()[0],
                it.get_password(),
                it.get_ssl_mode()
            ))),
            [
                (1, None, SslMode::Require),
                (2, Some(&b"second"[..]), SslMode::Require),
                (5432, Some(b"local"), SslMode::Disable)
            ]
        );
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
            assert_eq!(address.servers[0].get_password(), Some(password.as_bytes()));
        }
        let address = Address::parse("postgresql://db.test/x?password=SE@CRET&user=me").unwrap();
        assert_eq!(address.public(), "postgresql://db.test/x?user=me");
        for url in [
            "mysql://me:SECRET@db",
            "postgres://me:SECRET@db:port/x",
            "postgres://me:SECRET@db?sslmode=x",
            "postgres://me:1?SECRET=x@db/x",
            "postgres://db/x?password=a&SECRET=b",
            "host=db password=a SECRET=b",
        ] {
            assert!(!Address::parse(url).unwrap_err().to_string().contains("SECRET"));
        }
    }
}
