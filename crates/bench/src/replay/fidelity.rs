//! The same pages from both servers in Chromium: how many requests are served, and how many scripts fail.

use std::collections::BTreeSet;
use std::time::Duration;

use messor_browser::{Answer, Browser, Network, Options, Request, RequestKind, Settings, find_chromium};
use url::{Position, Url};

use super::Capture;
use super::servers::Replayer;
use crate::Result;

const DOCUMENTATION_PAGES: f64 = 40.0;
const APP_PAGES: f64 = 20.0;
const SEARCH: &str = "search.html?q=colorsys";

#[derive(Default)]
struct Tally {
    requests: usize,
    served: usize,
    errors: usize,
    pages_with_errors: usize,
    messages: BTreeSet<String>,
}

/// Passes the browser's requests to one server, and refuses all others.
struct Relay<'a> {
    server: &'a Replayer,
    client: ureq::Agent,
    page: Url,
    tally: &'a mut Tally,
    ready: Vec<(u64, Answer)>,
}

impl Relay<'_> {
    fn relay(&self, request: &Request) -> Result<Answer> {
        let purpose = match request.kind {
            RequestKind::Document | RequestKind::Frame => "iframe",
            RequestKind::Script => "script",
            RequestKind::Style => "style",
            _ => "empty",
        };
        let address =
            format!("http://127.0.0.1:{}{}", self.server.port, &request.url[Position::BeforePath..]);
        let asked = self
            .client
            .get(address)
            .header("host", self.page.authority())
            .header("referer", self.page.as_str());
        let mut response = asked.header("sec-fetch-dest", purpose).call()?;
        // Without the policy, a request that escapes rewriting comes here and is counted.
        let kept = response.headers().iter().filter(|(name, _)| *name != "content-security-policy");
        let headers = kept
            .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
            .collect();
        Ok(Answer::Response {
            status: response.status().as_u16(),
            headers,
            body: response.body_mut().read_to_vec()?,
        })
    }
}

impl Network for Relay<'_> {
    fn ask(&mut self, id: u64, request: &Request) {
        let answer = (request.url.origin() == self.page.origin()).then(|| self.relay(request).ok()).flatten();
        let status = if let Some(Answer::Response { status, .. }) = answer { status } else { 0 };
        let is_the_servers_own =
            ["/_messor/", "/static/"].iter().any(|start| request.url.path().starts_with(start));
        if !is_the_servers_own && !(300..400).contains(&status) {
            self.tally.requests += 1;
            self.tally.served += usize::from((200..300).contains(&status));
        }
        self.ready.push((id, answer.unwrap_or(Answer::Refused)));
    }

    fn answers(&mut self, _wait: Duration) -> Vec<(u64, Answer)> {
        std::mem::take(&mut self.ready)
    }
}

/// messor sends a page on to its site's own origin.
fn own_address(server: &Replayer, target: &str) -> Result<Url> {
    let address = server.address(target);
    let shared = Url::parse(&address.replacen("127.0.0.1", "messor-pages.localhost", 1))?;
    let asked = server.client().get(address).header("host", shared.authority());
    let answer = asked.header("sec-fetch-dest", "iframe").call()?;
    match answer.headers().get("location") {
        Some(moved) => Ok(shared.join(moved.to_str()?)?),
        None => Ok(shared),
    }
}

/// Whether messor serves every request, with no script error.
pub(super) fn compare(ours: &Replayer, theirs: &Replayer, captures: &[Capture], scale: f64) -> Result<bool> {
    let program = find_chromium(None).ok_or("Chromium is not installed")?;
    let mut browser = Browser::launch(&Settings {
        program,
        user_agent: "Mozilla/5.0".into(),
        scratch: std::env::temp_dir(),
    })?;
    let target = |capture: &Capture| format!("/web/{}mp_/{}", capture.stamp, capture.url);
    let pages = |in_documentation: bool, count: f64| -> Vec<String> {
        let pages =
            captures.iter().filter(|page| page.is_page && page.url.contains("//s0.") == in_documentation);
        pages.take((count * scale).ceil() as usize).map(target).collect()
    };
    let search = captures
        .iter()
        .find(|page| page.url.ends_with("/search.html"))
        .ok_or("no search page was captured")?;
    let groups = [
        ("Python documentation", pages(true, DOCUMENTATION_PAGES)),
        ("its search", vec![target(search).replace("search.html", SEARCH)]),
        ("React and Vue apps", pages(false, APP_PAGES)),
    ];
    let mut passed = true;
    for (group, targets) in groups {
        for server in [ours, theirs] {
            let mut tally = Tally::default();
            for target in &targets {
                let page = own_address(server, target)?;
                let mut relay = Relay {
                    server,
                    client: server.client(),
                    page: page.clone(),
                    tally: &mut tally,
                    ready: Vec::new(),
                };
                let errors = browser
                    .render(&page, &Options { action_budget: 0, ..Options::default() }, &mut relay)?
                    .errors;
                tally.pages_with_errors += usize::from(!errors.is_empty());
                tally.errors += errors.len();
                tally.messages.extend(errors);
            }
            let Tally { requests, served, errors, pages_with_errors, messages } = tally;
            println!(
                "  {group}, {}: {served} of {requests} requests served; {errors} script errors on {pages_with_errors} of {} pages",
                server.name,
                targets.len()
            );
            messages.iter().take(3).for_each(|message| println!("    {message}"));
            passed &= server.name != ours.name || served == requests && errors == 0;
        }
    }
    Ok(passed)
}
