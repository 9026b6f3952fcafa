//! An application's site, which is built and read once, and then served from its folder.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use super::reading::Reading;
use super::{files, scripts};
use crate::server::{Manner, Server};
use crate::{Result, applications};

/// The one that is a program on the server. The others are files.
const WIKI: &str = "mediawiki";
const WIKI_SECONDS: usize = 2 * 3600;

pub(super) struct Site {
    pub(super) origin: String,
    pub(super) name: String,
    folder: PathBuf,
    _files: Option<Server>,
    _program: Option<applications::Site>,
}

impl Site {
    pub(super) fn start(folder: &Path, name: &str) -> Result<Self> {
        // Generators write the port into the pages, so a site keeps it. It also marks a finished build.
        let port_file = folder.join("port");
        let is_built = port_file.exists();
        let port = if is_built { fs::read_to_string(&port_file)?.trim().parse()? } else { free_port()? };
        if !is_built && folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
        let origin = format!("http://{name}.test:{port}");
        let (mut server, mut program) = (None, None);
        if name == WIKI {
            program = Some(applications::Site::start_on(port, folder, name, WIKI_SECONDS)?);
        } else {
            server = Some(Server::start_on(port, Manner::default(), files::content(folder.join("site")))?);
            if !is_built {
                scripts::node(&["build.js", name, &folder.to_string_lossy(), &origin])?;
            }
        }
        fs::write(port_file, port.to_string())?;
        Ok(Self {
            origin,
            name: name.to_owned(),
            folder: folder.to_owned(),
            _files: server,
            _program: program,
        })
    }

    /// What the reader did on the live site.
    pub(super) fn reading(&self) -> Result<Reading> {
        let file = self.folder.join("reading.json");
        if !file.exists() {
            let read = || scripts::node(&["read.js", &self.name, &self.origin]);
            // A new wiki's first visit changes the versions in its scripts' URLs, so no harvest could hold those.
            if self.name == WIKI {
                read()?;
            }
            let text = read()?;
            serde_json::from_str::<Reading>(&text)?.check_all_was_done()?;
            fs::write(&file, text)?;
        }
        Ok(serde_json::from_slice(&fs::read(file)?)?)
    }

    /// Options of `messor crawl`. A wiki has far more URLs than a harvest should take.
    pub(super) fn limits(&self) -> &'static [&'static str] {
        if self.name == WIKI { &["--max-per-site", "400"] } else { &[] }
    }
}

/// Below the range that Linux hands out by itself, so that it is likely to be free next time too.
fn free_port() -> Result<u16> {
    let mut ports = (0..100).map(|_| fastrand::u16(20_000..30_000));
    Ok(ports.find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()).ok_or("no port is free")?)
}
