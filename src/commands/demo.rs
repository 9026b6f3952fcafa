//! `messor demo`: a small site on loopback with one of each thing that a harvest meets, and a crawl of it or a
//! home that keeps it.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};

use clap::Parser;
use messor_job::LogFormat;
use messor_reports::{Error, State};

use crate::Command;

const HOST: &str = "museum.test";
const HOME: &str = r#"<p>Welcome to the harbour museum. <img src="/ship.svg" alt="A ship">
<p><a href="/collection">Our collection</a> <a href="/old-news">News</a> <a href="/events?month=0">Events</a>
<a href="/staff/">Staff only</a> <a href="https://partner.test/">A partner</a>"#;

fn page(title: &str, body: &str) -> (&'static str, String, String) {
    let html = format!(
        "<!doctype html><title>{title}</title><link rel=stylesheet href=/style.css><h1>{title}</h1>{body}"
    );
    file("text/html; charset=utf-8", &html)
}

fn file(media_type: &str, body: &str) -> (&'static str, String, String) {
    ("200 OK", format!("Content-Type: {media_type}"), body.to_owned())
}

/// The status, a header and the body.
fn route(path: &str, origin: &str) -> (&'static str, String, String) {
    if let Some(month) = path.strip_prefix("/events?month=").and_then(|month| month.parse::<i32>().ok()) {
        let (month, link) = (i64::from(month), |month, text| format!("<a href='?month={month}'>{text}</a> "));
        return page(
            "Events",
            &format!("<p>Nothing is planned. {}{}", link(month - 1, "Earlier"), link(month + 1, "Later")),
        );
    }
    match path {
        "/" => page("Harbour museum", HOME),
        "/collection" => {
            page("Our collection", "<p>Anchors, charts and lanterns.<script>fetch('/objects.json')</script>")
        }
        "/tides" => page(
            "Tides",
            &format!(
                "<p>The water is {}.",
                if messor_home::now() / 60 % 2 == 0 { "rising" } else { "falling" }
            ),
        ),
        "/news" => page("News", "<p>The lighthouse has reopened."),
        "/history" => page("History", "<p>No page links here, but the sitemap does."),
        "/old-news" => ("301 Moved Permanently", "Location: /news".into(), String::new()),
        "/objects.json" => file("application/json", r#"[{"name": "Schooner", "image": "/ship.svg"}]"#),
        "/style.css" => file("text/css", "body { font-family: serif; margin: 3em }"),
        "/ship.svg" => file(
            "image/svg+xml",
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="60" height="50"><path d="M0 35h60L48 50H12zM30 0v30H8z"/></svg>"#,
        ),
        "/robots.txt" => file("text/plain", "User-agent: *\nDisallow: /staff/\n"),
        "/sitemap.xml" => {
            file("application/xml", &format!("<urlset><url><loc>{origin}/history</loc></url></urlset>"))
        }
        _ => ("404 Not Found", "Content-Type: text/plain".into(), "Not found".into()),
    }
}

fn answer(mut stream: &TcpStream, origin: &str) -> io::Result<()> {
    let head: Vec<String> =
        BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let (status, header, body) =
        route(head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default(), origin);
    let length = body.len();
    stream.write_all(
        format!(
            "HTTP/1.1 {status}\r\n{header}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}"
        )
        .as_bytes(),
    )
}

/// Gives the site's origin.
fn start_site() -> Result<String, Error> {
    let listening =
        TcpListener::bind("127.0.0.1:0").and_then(|listener| Ok((listener.local_addr()?.port(), listener)));
    let (port, listener) =
        listening.map_err(|error| Error::Failed(format!("cannot listen on loopback: {error}")))?;
    let origin = format!("http://{HOST}:{port}");
    let served = origin.clone();
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(answer(&stream, &served)))
    });
    Ok(origin)
}

pub(crate) fn run(home: Option<PathBuf>, out: Option<PathBuf>) -> super::Result {
    match home.or_else(|| (out.is_none() && io::stdout().is_terminal()).then(|| "messor-demo-home".into())) {
        Some(home) => run_home(&home),
        None => harvest(&out.unwrap_or("messor-demo".into())),
    }
}

fn run_home(root: &Path) -> super::Result {
    const MARK: &str = "# Written by `messor demo`.\n";
    let defaults = root.join(messor_collection::DEFAULTS);
    let is_its_own = std::fs::read_to_string(&defaults).is_ok_and(|text| text.starts_with(MARK));
    if !is_its_own && std::fs::read_dir(root).is_ok_and(|mut files| files.next().is_some()) {
        return Err(Error::Usage(format!("{} is in use; choose another --home", root.display())));
    }
    messor_home::init(root)?;
    let text = format!("{MARK}resolve = [\"*.test=127.0.0.1\"]\ndelay = \"200ms\"\nbrowser = \"never\"\n");
    std::fs::write(&defaults, text).map_err(|source| Error::File {
        action: "write",
        path: defaults,
        source,
    })?;
    let (home, origin) = (messor_home::home_at(root)?, start_site()?);
    let register = messor_home::Register::open(&home, &messor_home::Settings::of(&home)?)?;
    // The site has another port each time, so the ids keep its targets.
    let sheet = format!(
        "messor id,Title,URL,Frequency,Depth,Notes\n1,Harbour museum,{origin}/,weekly,,Its calendar has no end\n\
         2,Tide table,{origin}/tides,1min,0,\n3,Closed exhibition,{origin}/exhibition,daily,,It is gone and raises an alert\n"
    );
    messor_home::import(&register, sheet.as_bytes(), "the demo", messor_home::now())?;
    super::complain(
        "A small museum's site is being served on loopback. Open the console, and stop with Ctrl-C.",
    );
    super::service::run(root, None)
}

fn harvest(out: &Path) -> super::Result {
    if messor_reports::status(out).is_ok_and(|status| status.state != State::Finished) {
        return Err(Error::Usage(format!(
            "{} has an unfinished harvest; remove it, or choose another --out",
            out.display()
        )));
    }
    let origin = start_site()?;
    let options =
        format!("messor crawl {origin}/ --resolve {HOST}=127.0.0.1 --delay 20ms --browser never --out");
    super::complain(format_args!(
        "A small museum's site is being served on loopback. Running:\n  {options} {}\n",
        out.display()
    ));
    let Command::Crawl(settings) =
        Command::parse_from(options.split(' ').map(OsStr::new).chain([out.as_os_str()]))
    else {
        unreachable!("the command is crawl")
    };
    let status = super::crawl::run(&settings, LogFormat::Text)?;
    let out = out.display();
    super::print(format_args!(
        "\nTry these:\n  messor status {out}\n  messor why {out} {origin}/history\n  messor why {out} {origin}/staff/\n  messor verify {out}\nFor a home with its console and replay: messor demo --home messor-demo-home\n"
    ))?;
    Ok(status)
}
