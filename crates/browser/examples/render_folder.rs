//! Renders pages of a folder as if it were a site, and prints what each one brought and cost.
//!
//! `cargo run -p messor-browser --example render_folder -- FOLDER PAGE...`

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs, mem};

use messor_browser::{Answer, Browser, Network, Options, Request, Settings, find_chromium};
use url::Url;

struct Folder {
    root: PathBuf,
    ready: Vec<(u64, Answer)>,
}

impl Network for Folder {
    fn ask(&mut self, id: u64, request: &Request) {
        let path = request.url.path();
        let media_type = match path.rsplit('.').next() {
            Some("html") => "text/html",
            Some("css") => "text/css",
            Some("js") => "text/javascript",
            Some("svg") => "image/svg+xml",
            _ => "application/octet-stream",
        };
        let headers = vec![("Content-Type".into(), media_type.into())];
        let file = fs::read(self.root.join(path.trim_start_matches('/')));
        self.ready
            .push((id, file.map_or(Answer::Refused, |body| Answer::Response { status: 200, headers, body })));
    }

    fn answers(&mut self, _wait: Duration) -> Vec<(u64, Answer)> {
        mem::take(&mut self.ready)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = env::args().skip(1);
    let root = arguments.next().ok_or("usage: render_folder FOLDER PAGE...")?.into();
    let mut folder = Folder { root, ready: Vec::new() };
    let program = find_chromium(None).ok_or("no Chromium on PATH")?;
    let mut browser =
        Browser::launch(&Settings { program, user_agent: "messor".into(), scratch: env::temp_dir() })?;
    for page in arguments {
        let (started, cpu_before) = (Instant::now(), browser.cpu_time());
        let url = Url::parse("http://folder.test/")?.join(&page)?;
        let rendering = browser.render(&url, &Options::default(), &mut folder)?;
        rendering.found.iter().for_each(|found| println!("  {}", found.url));
        println!(
            "{page}: {:.2?} wall, {:.2?} CPU, {} actions, {} URLs, {:?} {:?}",
            started.elapsed(),
            browser.cpu_time() - cpu_before,
            rendering.actions,
            rendering.found.len(),
            rendering.ended,
            rendering.errors,
        );
    }
    Ok(())
}
