//! The console and the public's page, in Chromium and over plain HTTP.

use std::io::{Read, Write};
use std::net::TcpStream;

use messor_testweb::{Answer, Web};

use crate::lab::{Lab, Running};
use crate::steering::{let_run, requests_to};
use crate::tab::Tab;

const LISTEN: &str = "--console 127.0.0.1:0 --suggestions 127.0.0.1:0";
const TOKEN: &str = "correct-horse-battery";

/// The URL on the line that starts with `label`.
pub(crate) fn announced(crawl: &Running, label: &str) -> String {
    crawl.until(label, || crawl.has_said("Suggestions: "));
    crawl.said().lines().find_map(|line| line.strip_prefix(label)).unwrap().to_owned()
}

/// `head` is a request line without its version, and further lines. Gives the status and the whole answer.
pub(crate) fn ask(url: &str, head: &str, body: &str) -> (u16, String) {
    let address = url.split('/').nth(2).unwrap();
    let (line, rest) = head.split_once('\n').unwrap_or((head, "Accept: */*"));
    let host = if rest.contains("Host:") { String::new() } else { format!("Host: {address}\r\n") };
    let (mut stream, rest, length) =
        (TcpStream::connect(address).unwrap(), rest.replace('\n', "\r\n"), body.len());
    let request = format!(
        "{line} HTTP/1.1\r\n{host}{rest}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}"
    );
    stream.write_all(request.as_bytes()).unwrap();
    let mut answer = Vec::new();
    // A refused body may be answered with a reset after the response.
    let _ = stream.read_to_end(&mut answer);
    let answer = String::from_utf8(answer).unwrap();
    (answer[9..12].parse().unwrap(), answer)
}

pub(crate) fn suggest(public: &str, fields: &str) -> (u16, String) {
    ask(public, "POST /suggest\nContent-Type: application/x-www-form-urlencoded", fields)
}

#[test]
fn an_operator_steers_a_harvest_from_the_browser_and_it_all_survives_a_kill() {
    let lab = Lab::new();
    ["a.test", "rude.test", "added.test", "wished.test"].iter().for_each(|host| lab.site(host, 5000));
    let job = format!("http://a.test/ http://rude.test/ --delay 30ms {LISTEN}");
    let crawl = lab.start_crawl(&job);
    let mut tab = Tab::open(&announced(&crawl, "Suggestions: "));
    tab.enter("Its address", &lab.with_port("http://wished.test/"));
    tab.enter("Why it should", "<img src=x onerror=alert(1)>");
    tab.press("Suggest it");
    tab.sees("Thank you");

    tab.go(&announced(&crawl, "Console: "));
    tab.press("Pause all");
    tab.sees("paused: by the operator");
    crawl.until("a commit", || lab.status()["state"] == "paused");
    let at_the_pause = lab.web.log().len();
    tab.press("Sites");
    tab.press("rude.test");
    tab.press("Block…");
    tab.sees(&lab.with_port("http://rude.test/p"));
    tab.press("Block");
    tab.sees("Blocked rude.test");
    tab.press("Steer");
    tab.enter("One on each line", &lab.with_port("http://added.test/"));
    tab.press("Add seeds");
    tab.sees("Added the seed");
    crawl.kill();

    let crawl = lab.start_crawl(&job);
    tab.go(&announced(&crawl, "Console: "));
    tab.sees("paused: by the operator");
    assert_eq!(lab.web.log().len(), at_the_pause);
    let rude = requests_to(&lab, "rude.test");
    tab.press("Resume all");
    let_run(&lab, &crawl, "added.test");
    assert_eq!(requests_to(&lab, "wished.test"), 0);
    tab.press("Suggestions 1");
    tab.sees("<img src=x onerror=alert(1)>");
    tab.press("Accept");
    let_run(&lab, &crawl, "wished.test");
    crawl.kill();

    let crawl = lab.start_crawl(&job);
    ["a.test", "added.test", "wished.test"].iter().for_each(|host| let_run(&lab, &crawl, host));
    assert_eq!(requests_to(&lab, "rude.test"), rude);
    lab.messor("seeds out").exits(0).says("http://wished.test/");
    tab.go(&announced(&crawl, "Console: "));
    tab.press("Why");
    tab.enter("URL", &lab.with_port("http://rude.test/p4999"));
    tab.press("Explain");
    tab.sees("the operator's block");
    tab.press("Steer");
    tab.press("Finish now…");
    tab.press("Finish");
    crawl.wait().exits(0).says("finished by the operator");
}

#[test]
fn an_owners_block_is_lifted_only_after_a_warning_and_failing_sites_need_attention() {
    let lab = Lab::new();
    lab.site("a.test", 1);
    lab.route("broken.test/", messor_testweb::Reply::status(403));
    lab.write("token", TOKEN);
    let _release = lab.hold("a.test/p0");
    let crawl =
        lab.start_crawl(&format!("http://a.test/ http://broken.test/ {LISTEN} --console-token-file token"));
    let (console, key) = (announced(&crawl, "Console: "), format!("Authorization: Bearer {TOKEN}"));
    let attention = format!("GET /api/sites?attention=true\n{key}");
    crawl.until("attention", || {
        ask(&console, &attention, "").1.contains(r#""site":"broken.test","state":"errors""#)
    });

    lab.messor("steer out block a.test --owner").exits(0);
    let post = format!("POST /api/actions\nContent-Type: application/json\n{key}");
    let (status, answer) = ask(&console, &post, r#"{"action": "unblock", "site": "a.test"}"#);
    assert!(status == 400 && answer.contains("the owner asked"), "{answer}");
    let mut tab = Tab::open(&format!("{console}?token={TOKEN}"));
    tab.press("Steer");
    tab.enter("Which", "a.test");
    tab.press("Unblock");
    tab.sees("Its owner asked for this block on 2");
    assert!(!lab.read("out/owner-requests.jsonl").contains("unblock"));
    tab.press("Lift the owner's block");
    tab.sees("Unblocked a.test, which its owner had asked");
}

#[test]
fn the_console_refuses_strangers_and_bad_requests_and_changes_nothing() {
    let lab = Lab::new();
    lab.site("a.test", 1);
    lab.write("token", &format!("\u{feff}{TOKEN}\r\n"));
    let crawl = lab.crawl_up_to("a.test/p0", &format!("http://a.test/ {LISTEN} --console-token-file token"));
    let (console, key) = (announced(&crawl, "Console: "), format!("Authorization: Bearer {TOKEN}"));
    let post = format!("POST /api/actions\nContent-Type: application/json\n{key}");
    let pause = r#"{"action": "pause"}"#;
    for (head, body, status) in [
        ("GET /".to_owned(), "", 401),
        ("GET /?token=wrong".to_owned(), "", 401),
        ("GET /metrics".to_owned(), "", 401),
        (post.replace(TOKEN, "guess"), pause, 401),
        (format!("{post}\nHost: evil.test"), pause, 403),
        (format!("{post}\nOrigin: http://127.0.0.1:1"), pause, 403),
        (format!("{post}\nSec-Fetch-Site: same-site"), pause, 403),
        (post.replace("application/json", "text/plain"), pause, 415),
        (post.clone(), "{", 400),
        (post.clone(), r#"{"action": "pause", "sight": "a.test"}"#, 422),
        (post.clone(), r#"{"action": "block"}"#, 400),
        (post.clone(), r#"{"action": "continued"}"#, 400),
        (format!("GET /api/sites?sort=colour\n{key}"), "", 400),
        (format!("GET /api/site?site=b.test\n{key}"), "", 404),
        (format!("GET /api/why?url=::\n{key}"), "", 400),
    ] {
        assert_eq!(ask(&console, &head, body).0, status, "{head} {body}");
    }
    assert!(!lab.path(&lab.harvest_file("actions.jsonl")).exists() && !crawl.has_said(TOKEN));
    let get = |path: &str| ask(&console, &format!("GET {path}\n{key}"), "").1;
    crawl.until("the metrics", || get("/metrics").contains("\nmessor_queued_urls 1\n"));
    assert!(get("/api/sites?q=a.te").contains(r#""site":"a.test","state":"active""#));
    assert!(get("/requests?site=a.test").contains("compatible; messor/"));
    assert!(get("/requests.csv?site=a.test").contains("/robots.txt,404"));
    let public = announced(&crawl, "Suggestions: ");
    assert_eq!(ask(&public, &post, pause).0, 404);
}

#[test]
fn the_public_page_has_limits_and_opens_no_private_address() {
    let lab = Lab::new();
    lab.site("a.test", 1);
    lab.site("old.test", 0);
    lab.crawl("http://old.test/ http://a.test/");
    lab.write("token", TOKEN);
    let private = Web::start_on([127, 0, 0, 2].into());
    lab.dns.answer("inner.example", Answer::Addresses(vec![private.address().ip()]));
    lab.web.take_log();
    let crawl = lab.crawl_up_to("a.test/p0", &format!("http://a.test/ {LISTEN} --console-token-file token"));
    let public = announced(&crawl, "Suggestions: ");
    let look_up = |site: &str| ask(&public, &format!("GET /?site={site}"), "").1;
    assert!(look_up("www.old.test").contains(" UTC</li>") && !look_up("old.test").contains("under way"));
    assert!(look_up("a.test").contains("under way") && look_up("b.test").contains("has not been harvested"));
    assert!(!look_up("%22%3E%3Cb%3E").contains("<b>"));
    for fields in
        ["url=http://127.0.0.1/", "url=localhost", "url=javascript:alert(1)", "url=", "url=-a.test/x"]
    {
        assert_eq!(suggest(&public, fields).0, 400, "{fields}");
    }
    assert_eq!(suggest(&public, &format!("url=b.test&note={}", "x".repeat(9000))).0, 413);
    let inner = format!("http://inner.example:{}/", private.port());
    let statuses: Vec<u16> = (0..11).map(|_| suggest(&public, &format!("url={inner}")).0).collect();
    assert_eq!((statuses[9], statuses[10]), (200, 429));
    let accept =
        format!("POST /api/suggestions\nContent-Type: application/json\nAuthorization: Bearer {TOKEN}");
    let verdict = format!(r#"{{"url": "{inner}", "decision": "accepted"}}"#);
    assert_eq!(ask(&announced(&crawl, "Console: "), &accept, &verdict).0, 200);
    crawl.until("the refusal", || lab.why(&inner)["outcome"] == "address");
    assert_eq!(private.connections(), 0);
}

#[test]
fn a_curator_chooses_among_the_candidates_in_bulk() {
    let lab = Lab::new();
    crate::domains::firms_with_links_abroad(&lab);
    lab.site("slow.test", 5000);
    let crawl = lab.start_crawl(&format!(
        "http://a.test/ http://b.test/ http://slow.test/ --language da --delay 30ms {LISTEN}"
    ));
    crawl.until("the looks", || lab.messor("seeds out --candidates").out.matches("; language").count() == 2);
    let mut tab = Tab::open(&announced(&crawl, "Console: "));
    tab.press("Candidates");
    tab.sees("Klub <b>");
    tab.press("Select our languages");
    tab.press("Accept 1");
    tab.until("!document.body.innerText.includes('Klub')");
    tab.press("Select all");
    tab.press("Reject 2");
    tab.sees("None is waiting");
    crawl.until("the new seed", || lab.why("dansk.abroad.test/da/")["outcome"] == "archived");
    crawl.signal("INT");
    assert_eq!(lab.messor("seeds out --candidates").exits(0).out, "");
}
