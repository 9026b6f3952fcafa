//! `messor serve`, and what `check` and `export` share with it.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use messor_collection::{Access, Archive, Stamp};
use messor_replay::{Absence, Explain, Listen, Server, SiteOptions};
use messor_reports::{Aliases, Error};

use super::{complain, print};

/// How long a reader waits while older harvests are asked about a missing page.
const SEARCH_TIME: Duration = Duration::from_secs(2);

const BESIDE_CONSOLE: u16 = 8081;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A home, a collection, also while it is harvested, a folder of WARC, ARC and WACZ files from any tool, or one WACZ file
    dir: PathBuf,
    /// The address and port to serve on; a port alone means loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = listening_address)]
    listen: SocketAddr,
    /// Access rules: an embargo, and what is blocked, closed or opened [default: each access.toml that a WARC lies under]
    #[arg(long, value_name = "FILE")]
    access: Option<PathBuf>,
    /// A name under which readers reach this server; messor-pages.NAME must lead here too, unless
    /// --pages-port is given. Repeatable
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    host: Vec<String>,
    /// Every name below messor-pages.NAME leads here too, so each archived site gets an origin, and storage,
    /// of its own
    #[arg(long, requires = "host", conflicts_with = "pages_port")]
    wildcard: bool,
    /// A second port, which gives archived pages an origin of their own [default: any free one, for
    /// readers who come by an IP address]
    #[arg(long, value_name = "PORT")]
    pages_port: Option<u16>,
    /// A proxy in front of this server, whose X-Forwarded-For says if a reader is in a reading room. Repeatable
    #[arg(long, value_name = "IP")]
    trusted_proxy: Vec<IpAddr>,
}

pub(crate) fn listening_address(text: &str) -> Result<SocketAddr, String> {
    let text = text.trim();
    if let Ok(port) = text.trim_start_matches(':').parse() {
        return Ok(SocketAddr::from(([127, 0, 0, 1], port)));
    }
    let address = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    address.ok_or_else(|| "an address reads like 127.0.0.1:8080".into())
}

fn host_name(text: &str) -> Result<String, String> {
    let is_name =
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte));
    is_name
        .then(|| text.to_owned())
        .ok_or_else(|| "a name reads like archive.example.org, with no scheme or port".into())
}

pub(super) fn failure(error: messor_replay::Error) -> Error {
    match error {
        messor_replay::Error::Usage(problem) => Error::Usage(problem),
        other => Error::Failed(other.to_string()),
    }
}

pub(super) fn warn(problem: &str) {
    complain(format_args!("warning: {}", problem.replace(char::is_control, " ")));
}

pub(super) fn open(dir: &Path, access: Access) -> Result<Archive, Error> {
    Ok(Archive::open(dir, access, warn)?)
}

pub(super) fn title(dir: &Path) -> String {
    dir.canonicalize()
        .ok()
        .and_then(|dir| Some(dir.file_name()?.display().to_string()))
        .unwrap_or("Archive".into())
}

/// A folder of other tools' files has no harvest to ask.
pub(super) fn explainer(dir: &Path) -> Explain {
    let dir = dir.to_owned();
    Box::new(move |url| {
        let why = messor_reports::why_in_any(&dir, url, SEARCH_TIME).ok()?;
        Some(Absence {
            reason: format!("{}: {}", why.outcome, why.reason),
            outcome: why.outcome,
            via: why.via,
            harvest: why.harvest,
        })
    })
}

fn site_options(dir: &Path) -> SiteOptions {
    let aliases = Aliases::of(dir);
    let main_url = Box::new(move |url: &_, stamp: Stamp| aliases.main_url(url, stamp.timestamp()));
    SiteOptions {
        title: title(dir),
        explain: explainer(dir),
        main_url,
        searcher: Some(messor_search::Searcher::of(dir)),
    }
}

/// Replays on loopback for as long as the program runs, and gives the URL.
pub(super) fn in_background(dir: &Path) -> Result<String, Error> {
    let bind = |port: u16| {
        Server::bind(Listen {
            address: ([127, 0, 0, 1], port).into(),
            hosts: Vec::new(),
            pages_port: None,
            has_wildcard: false,
            proxies: Vec::new(),
        })
    };
    let (server, dir) = (bind(BESIDE_CONSOLE).or_else(|_| bind(0)).map_err(failure)?, dir.to_owned());
    let url = format!("http://{}/", server.address());
    // Harvests must go on whatever is wrong with replay.
    std::thread::spawn(move || {
        let serve =
            || server.run(open(&dir, Access::open(&dir, None)?)?, site_options(&dir)).map_err(failure);
        let Err(error) = serve();
        warn(&format!("there is no replay: {error}"));
    });
    Ok(url)
}

pub(crate) fn run(arguments: &Arguments) -> super::Result {
    let Arguments { dir, listen, access, host, wildcard, pages_port, trusted_proxy } = arguments;
    let access = Access::open(dir, access.as_deref())?;
    let listen = Listen {
        address: *listen,
        hosts: host.clone(),
        pages_port: *pages_port,
        has_wildcard: *wildcard,
        proxies: trusted_proxy.clone(),
    };
    let server = Server::bind(listen).map_err(failure)?;
    let archive = open(dir, access)?;
    if archive.is_empty() {
        warn(&format!("{} holds no WARC file yet", dir.display()));
    }
    if !messor_replay::plays_flash() {
        warn("this build plays no Flash; build messor where npm is installed");
    }
    let who = if pages_port.is_some() { "" } else { " who come by an IP address" };
    let pages =
        server.pages_port().map(|port| format!("Readers{who} must be able to reach port {port} too.\n"));
    print(format_args!(
        "Serving {} at http://{}/\n{}",
        dir.display(),
        server.address(),
        pages.unwrap_or_default()
    ))?;
    let options = site_options(dir);
    match server.run(archive, options).map_err(failure)? {}
}
