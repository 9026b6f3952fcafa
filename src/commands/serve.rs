//! `messor serve`, and what `check` and `export` share with it.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use clap::Args;
use messor_harvest::Error;
use messor_replay::{Absence, Archive, Explain, Server, SiteOptions};

use super::{complain, print};

#[derive(Args)]
pub(crate) struct Arguments {
    /// A collection, also while it is harvested, or a folder of WARC and ARC files from any tool
    dir: PathBuf,
    /// The address and port to serve on; a port alone means loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = listening_address)]
    listen: SocketAddr,
    /// Access rules: an embargo and blocked URL prefixes [default: DIR/access.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    access: Option<PathBuf>,
    /// A public name of this server; messor-pages.NAME must lead here too. Repeatable
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    host: Vec<String>,
}

fn listening_address(text: &str) -> Result<SocketAddr, String> {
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

fn warn(problem: &str) {
    complain(format_args!("warning: {}", problem.replace(char::is_control, " ")));
}

pub(super) fn open(dir: &Path) -> Result<Archive, Error> {
    Archive::open(dir, warn).map_err(failure)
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
        let why = messor_harvest::why(&dir, url.as_str()).ok()?;
        Some(Absence {
            reason: format!("{}: {}", why.outcome, why.reason),
            via: why.via,
            harvest: why.harvest,
        })
    })
}

pub(crate) fn run(arguments: &Arguments) -> super::Result {
    let Arguments { dir, listen, access, host } = arguments;
    if let Some(path) = access.as_ref().filter(|path| !path.is_file()) {
        return Err(Error::Usage(format!("--access {}: there is no such file", path.display())));
    }
    let access = Some(access.clone().unwrap_or_else(|| dir.join("access.toml")));
    let options = SiteOptions { access, hosts: host.clone(), title: title(dir), explain: explainer(dir) };
    let server = Server::bind(*listen, options, warn).map_err(failure)?;
    let archive = open(dir)?;
    if archive.is_empty() {
        warn(&format!("{} holds no WARC file yet", dir.display()));
    }
    print(format_args!("Serving {} at http://{}/\n", dir.display(), server.address().map_err(failure)?))?;
    match server.run(archive).map_err(failure)? {}
}
