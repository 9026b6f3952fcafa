//! `messor run`.

use std::net::SocketAddr;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use messor_console::HomeConsole;
use messor_home::{Service, Settings, home_at};

use super::complain;

pub(crate) fn run(root: &Path, address: Option<SocketAddr>) -> super::Result {
    let home = home_at(root)?;
    let (settings, signal) = (Settings::of(&home)?, super::crawl::watch_signals()?);
    let service = Service::new(&home, &settings)?;
    let replay = settings
        .replay_url
        .as_ref()
        .map_or_else(|| super::serve::in_background(root), |url| Ok(url.to_string()))?;
    let console = HomeConsole::start(&home, &settings, address, &replay)?;
    complain(format_args!("Replay: {replay}"));
    console.addresses().iter().for_each(complain);
    service.run(|| signal.load(Ordering::Relaxed) != 0, |problem| console.note_round(problem))?;
    complain("Stopped. Unfinished harvests go on at the next start.");
    Ok(ExitCode::SUCCESS)
}
