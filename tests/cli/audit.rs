//! `messor audit`: its output, options and limits. The rules have files of their own.

use std::process::Command;

use messor_testweb::Reply;
use serde_json::Value;

use crate::lab::{Lab, MESSOR, Ran, links, ms, prose, shortest_gap};

pub(crate) const XMLNS: &str = "xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\"";

/// Code for a page, in which `at('a', 1)` is `/a/1`: a URL that no extractor can see.
pub(crate) fn script(code: &str) -> String {
    format!("<script>const at = (...p) => [, ...p].join(String.fromCharCode(47)); {code}</script>")
}

pub(crate) fn document(title: &str, body: &str) -> String {
    format!("<!doctype html>\n<title>{title}</title>\n{body}")
}

impl Lab {
    /// A valid page of a.test with a text of its own.
    pub(crate) fn article(&self, path: &str, markup: &str) {
        let body = format!("<p>{}</p>\n{markup}", prose(path));
        self.serve(&format!("a.test{path}"), "text/html", &document(path, &body));
    }

    /// A sitemap of these paths, named in a robots.txt that also has these rules.
    pub(crate) fn announce(&self, paths: &str, rules: &str) {
        let entries: String = paths
            .split_whitespace()
            .map(|path| format!("<url><loc>http://a.test{path}</loc></url>"))
            .collect();
        self.serve("a.test/sitemap.xml", "application/xml", &format!("<urlset {XMLNS}>{entries}</urlset>"));
        self.serve(
            "a.test/robots.txt",
            "text/plain",
            &format!("User-agent: *\n{rules}\nSitemap: http://a.test/sitemap.xml"),
        );
    }

    fn audit_arguments(&self, arguments: &str) -> String {
        let delay = if arguments.contains("--delay") { "" } else { "--delay 0" };
        let dns = self.dns.address();
        format!(
            "audit {arguments} {delay} --out report --retry-delay 20ms --resolve *.test=127.0.0.1 --dns-server {dns}"
        )
    }

    fn try_audit(&self, arguments: &str) -> Ran {
        self.messor(&self.audit_arguments(arguments))
    }

    #[track_caller]
    pub(crate) fn audit(&self, options: &str) -> Report {
        self.try_audit(&format!("http://a.test/ {options}")).exits(0);
        self.report()
    }

    pub(crate) fn report(&self) -> Report {
        Report(serde_json::from_str(&self.read("report/report.json")).unwrap())
    }

    fn written_sitemap(&self) -> Vec<String> {
        let sitemap = self.read("report/sitemap.xml");
        sitemap
            .split("<loc>http://a.test")
            .skip(1)
            .map(|rest| rest.split('<').next().unwrap().to_owned())
            .collect()
    }
}

pub(crate) struct Report(pub(crate) Value);

impl Report {
    pub(crate) fn findings(&self) -> &[Value] {
        self.0["findings"].as_array().unwrap()
    }

    fn digest(&self) -> String {
        let line = |each: &Value| {
            format!("{} {} {} {}\n", each["severity"], each["rule"], each["urls"], each["evidence"])
        };
        self.findings().iter().map(line).collect()
    }

    fn about<'a>(&'a self, rule: &str, place: &str) -> Vec<&'a Value> {
        let url =
            if place.starts_with('/') { format!("http://a.test{place}") } else { format!("http://{place}") };
        let names = |finding: &&Value| finding["urls"].as_array().unwrap().iter().any(|each| *each == *url);
        self.findings().iter().filter(|finding| finding["rule"] == rule).filter(names).collect()
    }

    /// The worst finding of a rule that names a path of a.test, or another host's.
    #[track_caller]
    pub(crate) fn finding(&self, severity: &str, rule: &str, place: &str) -> &Value {
        let found =
            self.about(rule, place).first().copied().filter(|finding| finding["severity"] == severity);
        found.unwrap_or_else(|| panic!("no {severity} {rule} about {place} in:\n{}", self.digest()))
    }

    /// As `finding`, and its evidence, element or fix has this text.
    #[track_caller]
    pub(crate) fn tells(&self, severity: &str, rule: &str, place: &str, text: &str) {
        let finding = self.finding(severity, rule, place);
        let has_text = |field: &&str| finding[field].as_str().is_some_and(|value| value.contains(text));
        assert!(["title", "evidence", "element", "fix"].iter().any(has_text), "no {text:?} in {finding:#}");
    }

    #[track_caller]
    pub(crate) fn spares(&self, rule: &str, places: &str) {
        for place in places.split_whitespace() {
            assert!(self.about(rule, place).is_empty(), "{rule} about {place} in:\n{}", self.digest());
        }
    }

    /// Exactly these rules have errors or warnings.
    #[track_caller]
    pub(crate) fn assert_alarms(&self, rules: &str) {
        let alarms = self.findings().iter().filter(|finding| finding["severity"] != "info");
        let found: std::collections::BTreeSet<&str> =
            alarms.map(|finding| finding["rule"].as_str().unwrap()).collect();
        assert_eq!(found, rules.split_whitespace().collect(), "\n{}", self.digest());
    }
}

#[test]
fn deploying_the_written_sitemap_lets_a_plain_crawl_reach_what_was_lost() {
    let lab = Lab::new();
    let button =
        format!("<a href=# id=go>Next</a>{}", script("go.onclick = () => location.assign(at('p', 42))"));
    lab.article(
        "/",
        &format!(
            "{}{button}<a href=/draft hidden>draft</a>",
            links(["/index.html", "/private", "/a?x=1&amp;y=2"])
        ),
    );
    lab.serve("a.test/index.html", "text/html", &document("/", "<link rel=canonical href=/>"));
    lab.article("/p/42", &links(["/behind", "/paper.pdf"]));
    lab.article("/private", "<meta name=robots content=noindex>");
    lab.serve("a.test/paper.pdf", "application/pdf", "%PDF-1.4");
    ["/behind", "/draft", "/a?x=1&y=2"].iter().for_each(|path| lab.article(path, ""));
    lab.crawl("http://a.test/ --out before");
    assert!(lab.requests("a.test/p/42").is_empty());

    let ran = lab.try_audit("http://a.test/ --fail-on error").exits(1);
    assert!(ran.out.starts_with("A plain crawler gets 3 of the 6 pages and files"), "{}", ran.out);
    ran.says("Sitemap: http://a.test/sitemap.xml");
    assert_eq!(lab.report().0["findings"][0]["lost"], 3);
    assert_eq!(lab.written_sitemap(), ["/", "/a?x=1&amp;y=2", "/behind", "/p/42", "/paper.pdf"]);
    assert_eq!(lab.read("report/report.html").matches("src=\"data:image/jpeg;base64,/9j/").count(), 2);

    lab.announce("", "");
    lab.serve("a.test/sitemap.xml", "application/xml", &lab.read("report/sitemap.xml"));
    lab.crawl("http://a.test/ --browser never");
    ["a.test/p/42", "a.test/behind", "a.test/paper.pdf"]
        .iter()
        .for_each(|place| lab.assert_outcome(place, "archived"));
    lab.try_audit("http://a.test/ --fail-on error").exits(0).says("gets 6 of the 6");
    lab.report().finding("info", "script-only-link", "/p/42");
    lab.report().assert_alarms("hidden-link");
}

#[test]
fn findings_can_be_ignored_and_can_fail_a_build() {
    let lab = Lab::new();
    lab.article("/", &links(["/gone", "/old/gone"]));
    lab.announce("/", "");
    let audit = |options: &str| lab.try_audit(&format!("http://a.test/ --browser never {options}"));
    audit("--fail-on error").exits(0).says("client-side-date did not run");
    audit("--fail-on warning --ignore-url /old/").exits(1);
    lab.report().spares("broken-link", "/old/gone");
    audit("--fail-on warning --ignore-url gone$").exits(0);
    audit("--fail-on warning --ignore-rule soft-404,broken-link").exits(0).says("Ignored on request");
    audit("--ignore-rule broken").exits(2).complains("broken-link");
    lab.try_audit("http://a.test/ --chromium /bin/false").exits(0).says("could not be used");
    lab.try_audit("http://a.test/ --chromium /bin/false --browser always").exits(1).complains("cannot start");
    audit("--ignore-url (").exits(2).complains("unclosed");
}

#[test]
fn a_site_that_cannot_be_fetched_gets_an_error_and_no_report() {
    let lab = Lab::new();
    lab.try_audit("http://a.test/").exits(1).complains("status 404");
    lab.try_audit("http://nowhere.example/").exits(1).complains("does not exist");
    lab.try_audit("ftp://a.test/").exits(2);
    assert_eq!(lab.list("report"), [""; 0]);
}

#[test]
fn every_request_keeps_the_pause_and_few_borrow_a_name() {
    let lab = Lab::new();
    lab.article(
        "/",
        &format!("{}{}", links(["/a", "/secret/b"]), script("fetch(at('data', 1)); fetch(at('secret', 2))")),
    );
    lab.article("/a", "");
    lab.announce("/ /a", "Disallow: /secret");
    lab.audit("--delay 100ms --contact http://library.test/about");
    let log = lab.web.log();
    assert!(shortest_gap(log.clone()) >= ms(100));
    assert!(log.iter().all(|request| request.method == "GET" && !request.path.starts_with("/secret")));
    assert_eq!(lab.requests("a.test/data/1").len(), 1);
    let borrowed =
        log.iter().filter(|request| !request.header("user-agent").unwrap().contains("+http://library.test"));
    assert_eq!(borrowed.count(), 4);
}

#[test]
fn a_large_site_is_sampled_by_template_and_its_limits_are_stated() {
    let lab = Lab::new();
    let paths: Vec<String> = (0..40).map(|n| format!("/news/{n}")).collect();
    lab.article("/", &(links(&paths[..20]) + &links(["/odd"]) + &links(&paths[20..])));
    paths.iter().for_each(|path| lab.article(path, &script("")));
    lab.article(
        "/odd",
        &format!("<button id=go>Go</button>{}", script("go.onclick = () => location.assign(at('p', 1))")),
    );
    lab.article("/p/1", "");
    let report = lab.audit("--page-budget 3 --max-per-site 30");
    report.finding("warning", "script-only-link", "/p/1");
    assert_eq!(report.0["coverage"]["pages_rendered"], 3);
    assert_eq!(
        (&report.0["coverage"]["partial"], &report.0["sitemap"]["partial"]),
        (&true.into(), &true.into())
    );
    assert!(lab.requests("a.test/news/39").is_empty() && lab.written_sitemap().contains(&"/news/39".into()));
    assert!(lab.read("report/sitemap.xml").contains("Partial"));
}

#[test]
fn an_audit_that_is_stopped_reports_what_it_saw() {
    let lab = Lab::new();
    lab.article("/", &links(["/gone", "/stuck"]));
    let _held = lab.hold("a.test/stuck");
    let audit = lab.start(Command::new(MESSOR), &lab.audit_arguments("http://a.test/"));
    audit.until("request", || !lab.requests("a.test/stuck").is_empty());
    audit.signal("INT").exits(130).says("stopped before it had finished");
    lab.report().finding("warning", "broken-link", "/gone");
}

#[test]
fn text_from_the_site_stays_text() {
    let lab = Lab::new();
    let sly = "&lt;/code>&lt;script>alert(1)&lt;/script>\u{1b}[2J";
    lab.route(
        "a.test/",
        Reply::html(format!(
            "<a href='/gone?\"><img>' title='{sly}'>{sly}</a>\n</b><script>alert(2)</script>"
        )),
    );
    let ran = lab.try_audit("http://a.test/ --browser never").exits(0);
    let html = lab.read("report/report.html");
    assert!(html.contains("alert(1)") && html.contains("alert(2)"));
    assert!(!html.contains("<script") && !html.contains("<img") && !(html + &ran.out).contains('\u{1b}'));
}
