//! An owner makes the changes of a report as they are written, and audits again.

use std::collections::{BTreeSet, HashMap};

use messor_testweb::Reply;
use serde_json::Value;

use crate::audit::{Report, XMLNS, document, script};
use crate::lab::{Lab, links, prose, sorted};

const PLAIN: &str = "--browser never";
const PICTURE: &str = "<svg xmlns='http://www.w3.org/2000/svg' width='300' height='200'/>";

/// A site whose files can be edited.
struct Owner {
    lab: Lab,
    /// By URL: the media type and the text.
    files: HashMap<String, (&'static str, String)>,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn count(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

impl Owner {
    fn new() -> Self {
        Self { lab: Lab::new(), files: HashMap::new() }
    }

    /// `place` is a path of a.test, or a host and a path.
    fn put(&mut self, place: &str, media_type: &'static str, body: &str) {
        let place = if place.starts_with('/') { format!("a.test{place}") } else { place.to_owned() };
        self.lab.serve(&place, media_type, body);
        self.files.insert(format!("http://{place}"), (media_type, body.to_owned()));
    }

    fn page(&mut self, path: &str, markup: &str) {
        self.put(path, "text/html", &document(path, &format!("<p>{}</p>\n{markup}", prose(path))));
    }

    /// A robots.txt that begins with these lines, and a sitemap of these paths.
    fn announce(&mut self, robots: &str, paths: &str) {
        let entry = |path| format!("<url><loc>http://a.test{path}</loc></url>");
        let entries: String = paths.split(' ').map(entry).collect();
        self.put("/sitemap.xml", "application/xml", &format!("<urlset {XMLNS}>{entries}</urlset>"));
        self.put("/robots.txt", "text/plain", &format!("{robots}\nSitemap: http://a.test/sitemap.xml"));
    }

    /// Audits, and checks what must hold of any report.
    fn audit(&self, options: &str) -> Report {
        let before = self.lab.web.log().len();
        let report = self.lab.audit(options);
        let (json, findings) = (&report.0, report.findings());
        let titles: BTreeSet<_> = findings.iter().map(|finding| text(&finding["title"])).collect();
        assert_eq!(titles.len(), findings.len(), "a title is repeated: {json:#}");

        let urls = |value| list(value).iter().map(|url| text(url).to_owned());
        let shares = findings.iter().map(|finding| &finding["lost_urls"]).chain([&json["lost_otherwise"]]);
        assert_eq!(sorted(shares.flat_map(urls).collect()), sorted(urls(&json["lost"]).collect()));
        let lost: usize = findings.iter().map(|finding| count(&finding["lost"])).sum();
        let gap = count(&json["reachable"]) - count(&json["crawlable"]);
        assert!(lost == gap || options.contains("--ignore"), "{lost} of {gap} are explained: {json:#}");
        let coverage = &json["coverage"];
        let left_out: usize = coverage["pages_left_out"].as_object().unwrap().values().map(count).sum();
        assert_eq!(count(&coverage["pages_counted"]) + left_out, count(&coverage["pages"]));
        assert_eq!(count(&coverage["requests"]), self.lab.web.log().len() - before);

        for case in findings.iter().flat_map(|finding| list(&finding["cases"])) {
            let Some(element) = case["element"].as_str() else { continue };
            let source = &self.files[text(&case["page"])].1;
            let rest: String = source.split_inclusive('\n').skip(count(&case["line"]) - 1).collect();
            assert!(rest.find(element).is_some_and(|at| !rest[..at].contains('\n')), "{case:#} in {source}");
        }
        report
    }

    /// Makes the changes of these rules, from the bottom of each file up.
    fn apply(&mut self, report: &Report, rules: &str) {
        let is_chosen = |finding: &&Value| rules.split(' ').any(|rule| finding["rule"] == rule);
        let html = self.lab.read("report/report.html");
        let html =
            html.replace("&#60;", "<").replace("&#62;", ">").replace("&#34;", "\"").replace("&#38;", "&");
        let mut changes = Vec::new();
        for finding in report.findings().iter().filter(is_chosen) {
            for change in list(&finding["changes"]) {
                let written = text(&change["text"]);
                assert!(html.contains(written), "report.html lacks {written}");
                assert!(change["action"] == "delete" || text(&finding["fix"]).contains(written));
                changes.push(change);
            }
        }
        assert!(!changes.is_empty(), "nothing to change: {:#}", report.0);
        changes.sort_by_key(|change| std::cmp::Reverse(change["line"].as_u64()));
        for change in changes {
            let (url, new) = (text(&change["url"]), text(&change["text"]));
            let (media_type, old) = self.files.get(url).cloned().unwrap_or(("text/plain", String::new()));
            let mut lines: Vec<String> = old.lines().map(str::to_owned).collect();
            match text(&change["action"]) {
                "insert" => lines.insert(count(&change["line"]) - 1, new.into()),
                "delete" => assert_eq!(lines.remove(count(&change["line"]) - 1), new),
                _ if old.contains("</urlset>") => {
                    lines = vec![old.replace("</urlset>", &format!("{new}</urlset>"))]
                }
                _ => lines.push(new.into()),
            }
            self.put(&url["http://".len()..], media_type, &lines.join("\n"));
        }
    }

    /// Applies a report's changes for these rules, and sees their findings gone.
    #[track_caller]
    fn mend(&mut self, report: &Report, rules: &str, options: &str) -> Report {
        self.apply(report, rules);
        let after = self.audit(options);
        for rule in rules.split(' ') {
            assert!(report.findings().iter().any(|finding| finding["rule"] == rule), "there was no {rule}");
            let left = after.findings().iter().find(|finding| finding["rule"] == rule);
            assert!(left.is_none(), "{:#}", left.unwrap());
        }
        assert_eq!(after.0["crawlable"], after.0["reachable"], "{}", after.0["lost"]);
        after
    }
}

#[test]
fn the_allow_lines_admit_every_file_that_pages_need_and_no_page() {
    for options in [PLAIN, "", "--browser never --robots embeds"] {
        let mut owner = Owner::new();
        let photos: Vec<String> = (0..30).map(|n| format!("/uploads/{}/{n}.svg", n % 3)).collect();
        let others =
            ["/logo.svg?version=12", "/thumb?id=1", "/thumb?id=2", "/a*b.svg", "static.a.test/x.svg"];
        let mut markup = links(["/assets/notes", "/thumb?id=admin"]);
        for place in photos.iter().map(String::as_str).chain(others) {
            owner.put(place, "image/svg+xml", PICTURE);
            markup += &format!("<img src='{}{place}'>", if place.starts_with('/') { "" } else { "http://" });
        }
        markup += "<link rel=stylesheet href=/assets/css/site.css><script src=/assets/app.js></script>";
        owner.page("/", &markup);
        owner.put(
            "/assets/css/site.css",
            "text/css",
            "@import 'more.css'; p { background: url(../i/p.svg) }",
        );
        owner.put("/assets/css/more.css", "text/css", "@font-face { src: url(/assets/f.woff2) }");
        owner.put("/assets/app.js", "text/javascript", "import('/assets/part.js')");
        owner.put("/assets/part.js", "text/javascript", "1");
        owner.put("/assets/f.woff2", "font/woff2", "font");
        owner.put("/assets/i/p.svg", "image/svg+xml", PICTURE);
        owner.put("static.a.test/robots.txt", "text/plain", "User-agent: *\nDisallow: /");
        let rules = ["/assets/", "/uploads/", "/*.svg?version=", "/thumb", "/a%2A"]
            .map(|each| format!("\nDisallow: {each}"));
        owner.announce(&format!("User-agent: *{}\n\nUser-agent: bad\nDisallow: /", rules.concat()), "/");

        let report = owner.audit(options);
        assert_eq!(list(&report.finding("error", "blocked-resource", &photos[0])["changes"]).len(), 1);
        let is_guessed = owner.lab.read("report/report.html").contains("could not read them");
        assert_eq!(is_guessed, !options.contains("embeds"));
        owner.mend(&report, "blocked-resource", options);
        assert!(!owner.lab.requests("a.test/assets/f.woff2").is_empty());
        assert!(
            ["/assets/notes", "/thumb?id=admin"]
                .iter()
                .all(|path| owner.lab.requests(&format!("a.test{path}")).is_empty())
        );
    }
}

#[test]
fn a_forbidden_file_that_only_a_script_names_is_admitted_and_announced() {
    let mut owner = Owner::new();
    owner.page("/", "<script src=/js/app.js></script>");
    owner.put("/js/app.js", "text/javascript", "fetch(['', 'data', 6 * 7].join(String.fromCharCode(47)))");
    owner.put("/data/42", "application/json", "[]");
    owner.announce("User-agent: *\nDisallow: /js/\nDisallow: /data/", "/");
    let report = owner.audit("--robots embeds");
    assert_eq!(owner.mend(&report, "blocked-resource", "").0["crawlable"], 3);
}

#[test]
fn a_closed_site_and_its_archives_are_let_in() {
    let cases = [
        ("User-agent: *\nDisallow: /*\nDisallow: /private", "blocked-resource"),
        (
            "User-agent: *\nDisallow: /private\nUser-agent: messor\nDisallow: /\nDisallow: /private",
            "blocked-resource",
        ),
        (
            "User-agent: bad\nUser-agent: ia_archiver\nDisallow: /\nUser-agent: heritrix\nDisallow: /*.svg\n\
             User-agent: *\nDisallow: /private",
            "crawler-blocked",
        ),
        ("User-agent: *\nDisallow: /\nUser-agent: messor\nDisallow: /private", "crawler-blocked"),
    ];
    for (robots, rule) in cases {
        let mut owner = Owner::new();
        owner.page("/", &(links(["/private"]) + "<img src=/i.svg>"));
        owner.put("/i.svg", "image/svg+xml", PICTURE);
        owner.announce(robots, "/");
        let report = owner.audit(PLAIN);
        owner.mend(&report, rule, PLAIN).assert_alarms("");
        assert!(owner.lab.requests("a.test/private").is_empty(), "{robots}");
        owner.audit("--browser never --robots-agent heritrix").assert_alarms("");
    }
}

#[test]
fn sitemaps_are_completed_in_their_own_notation() {
    for (media_type, part) in
        [("text/plain", "http://a.test/"), ("text/xml", &format!("<urlset {XMLNS}></urlset>"))]
    {
        let mut owner = Owner::new();
        let paths: Vec<String> = (0..9).map(|n| format!("/p?n={n}&view=all")).collect();
        paths.iter().for_each(|path| owner.page(path, ""));
        let feed = "<link rel=alternate type=application/rss+xml href=/feed>";
        owner.page("/", &(links(&paths) + &links(["/paper.pdf"]) + feed));
        owner.put("/paper.pdf", "application/pdf", "%PDF-1.4");
        owner.put("/feed", "application/rss+xml", "<rss><channel><link>http://a.test/</link><item><link>http://a.test/</link></item></channel></rss>");
        let index =
            format!("<sitemapindex {XMLNS}><sitemap><loc>http://a.test/part</loc></sitemap></sitemapindex>");
        owner.put("/sitemap.xml", "text/xml", &index);
        owner.put("/part", media_type, part);
        owner.put(
            "/robots.txt",
            "text/plain",
            "Sitemap: http://a.test/old.xml\nSitemap: http://a.test/older.xml",
        );
        let report = owner.audit(PLAIN);
        let rules = "sitemap-incomplete sitemap-broken sitemap-not-in-robots feed-not-in-sitemap";
        owner.mend(&report, rules, PLAIN).assert_alarms("");
    }
}

#[test]
fn a_missing_sitemap_is_one_finding_and_is_let_through_robots_txt() {
    for robots in [
        "Sitemap: http://a.test/sitemap.xml\nUser-agent: *\nDisallow: /*.xml$",
        "Sitemap: http://a.test/sitemap.xml",
    ] {
        let mut owner = Owner::new();
        owner.page("/", "");
        owner.put("/robots.txt", "text/plain", robots);
        let report = owner.audit(PLAIN);
        report.assert_alarms("sitemap-missing");
        if robots.contains("Disallow") {
            owner.apply(&report, "sitemap-missing");
        }
        owner.put("/sitemap.xml", "text/xml", &owner.lab.read("report/sitemap.xml"));
        owner.audit(PLAIN).assert_alarms("");
    }
}

#[test]
fn a_trap_is_forbidden_unless_it_leads_to_content() {
    for has_event in [false, true] {
        let mut owner = Owner::new();
        owner.page("/", &links(["/cal?m=0", "/deep/", "/calm"]));
        ["/calm", "/event"].iter().for_each(|path| owner.page(path, ""));
        owner.announce("User-agent: *\nDisallow: /admin", "/ /calm");
        owner.lab.route_with("a.test/*", move |request| match request.path.strip_prefix("/cal?m=") {
            Some(month) => {
                let next = format!("?m={}", month.parse::<i32>().unwrap() + 1);
                let event = if has_event { "<link rel=next href=/event><a href=/event></a>" } else { "" };
                Reply::html(document("Events", &format!("No events. {}{event}", links([next]))))
            }
            None if request.path.starts_with("/deep/") && request.path.ends_with('/') => {
                Reply::html(document("Deep", &format!("Down {}", links(["more/"]))))
            }
            None => Reply::status(404),
        });
        let report = owner.lab.audit(PLAIN);
        owner.apply(&report, "crawler-trap");
        let after = owner.lab.audit(PLAIN);
        let traps = after.findings().iter().filter(|finding| finding["rule"] == "crawler-trap");
        let traps: Vec<_> = traps.map(|finding| text(&finding["title"])).collect();
        assert_eq!(traps, ["Links go on without end: /cal"][..usize::from(has_event)]);
        assert_eq!(after.0["reachable"], report.0["reachable"]);
    }
}

/// Pages with several kinds of loss, some of them behind others.
fn scripted_site() -> Owner {
    let mut owner = Owner::new();
    owner.page("/", &links(["/pager", "/scroll", "/menu", "/media"]));
    owner.announce("", "/ /pager /scroll /menu /media");
    let load = |n| {
        format!(
            "fetch(at('api', {n})).then(r => r.json()).then(items => list.innerHTML =
             items.map(([id, teaser]) => `<p><a href=${{at('item', id)}}>${{id}}</a> ${{teaser}}`).join(''))"
        )
    };
    let pager =
        format!("next.className += ' ready'; next.dataset.page = 2; next.onclick = () => {}", load(1));
    owner.page(
        "/pager",
        &format!(
            "<div id=list></div>\n<A class='pager'\n  href=# id=next>Older &raquo;</A>{}",
            script(&pager)
        ),
    );
    let scroll = format!("new IntersectionObserver(e => e[0].isIntersecting && {}).observe(list)", load(2));
    owner.page("/scroll", &format!("<p style=height:3000px></p><div id=list>.</div>{}", script(&scroll)));
    for (list, ids) in [(1, [1, 2]), (2, [2, 3])] {
        let items = ids.map(|id| (id, prose(&format!("/item/{id}"))));
        owner.put(&format!("/api/{list}"), "application/json", &serde_json::json!(items).to_string());
    }
    (1..=3).for_each(|id| owner.page(&format!("/item/{id}"), &links(["/shared"])));
    let made = "const made = document.createElement('button'); made.append('Third');
        made.onclick = () => location.assign(at('m', 3)); document.body.append(made)";
    let rows = "<div class=row onclick=\"location.href = '/m/1'\">First</div>
        <span onclick=\"location.href = '/m/2?a=1&amp;b=2'\"><b>Second</b></span>";
    owner.page("/menu", &format!("{rows}{}", script(made)));
    ["/shared", "/m/1", "/m/2?a=1&b=2", "/m/3"].iter().for_each(|path| owner.page(path, ""));
    let media = "for (const n of [1, 2]) {
            document.body.append(Object.assign(new Image(), { src: at('photo', n) }));
            document.body.append(Object.assign(new Audio(), { src: at('a', n + '.mp3') }));
        }
        const lazy = document.querySelector('.lazy'); lazy.src = at('photo', lazy.dataset.n); lazy.className = 'shown';
        document.body.append(Object.assign(document.createElement('script'), { src: '//static.a.test:' + location.port + at('late') }))";
    owner.page("/media", &format!("<img class=lazy data-n=3>{}", script(media)));
    (1..=3).for_each(|n| owner.put(&format!("/photo/{n}"), "image/svg+xml", PICTURE));
    (1..=2).for_each(|n| owner.put(&format!("/a/{n}.mp3"), "audio/mpeg", "sound"));
    owner.put("static.a.test/late", "text/javascript", "1");
    owner
}

#[test]
fn the_written_markup_gives_a_crawler_all_that_scripts_hid() {
    let mut owner = scripted_site();
    let report = owner.audit("");
    let element = |severity, rule, path: &str| {
        let cases = list(&report.finding(severity, rule, path)["cases"]);
        cases.iter().find(|case| text(&case["evidence"]).contains(path)).unwrap()["element"].clone()
    };
    assert_eq!(
        element("error", "script-only-link", "/item/1"),
        "<A class='pager'\n  href=# id=next>Older &raquo;</A>"
    );
    assert_eq!(element("warning", "script-only-content", "/photo/3"), "<img class=lazy data-n=3>");
    assert_eq!(element("warning", "script-only-content", "/photo/1"), Value::Null);
    assert_eq!(element("error", "script-only-link", "/m/3"), Value::Null);
    report.tells("error", "script-only-link", "/m/3", "“Third”, which seems to be made by a script");
    report.spares("script-only-content", "/item/1");
    owner
        .mend(&report, "script-only-link script-only-content hidden-media sitemap-incomplete", "")
        .assert_alarms("");
}

#[test]
fn what_is_ignored_has_no_change_and_stays_in_the_sum() {
    let report = scripted_site().audit("--ignore-rule hidden-media --ignore-url /item/3");
    let lost = list(&report.0["lost_otherwise"]).iter().map(|url| text(url).to_owned()).collect();
    assert_eq!(sorted(lost), ["/a/1.mp3", "/a/2.mp3", "/item/3"].map(|path| format!("http://a.test{path}")));
    assert!(report.findings().iter().all(|finding| !text(&finding["fix"]).contains("/item/3")));
}

#[test]
fn every_place_of_a_fault_is_named() {
    let mut owner = Owner::new();
    let paths: Vec<String> = (0..8).map(|n| format!("/p{n}")).collect();
    owner.page("/", &links(&paths));
    for path in &paths {
        owner.page(
            path,
            &format!(
                "<a href=/gone>a</a>\n<a href='{path}/gone?a&amp;b'><i>b</i></a>\n<a href=/gone#c>c</a>"
            ),
        );
    }
    owner.lab.in_turn("a.test/p0", [Reply::status(503), Reply::html(&owner.files["http://a.test/p0"].1)]);
    let report = owner.audit(PLAIN);
    let dead = report.finding("warning", "broken-link", "/gone");
    assert_eq!(list(&dead["cases"]).len(), 16);
    assert!(text(&dead["evidence"]).ends_with("And 11 more cases."), "{dead:#}");
    let html = owner.lab.read("report/report.html");
    assert!(html.contains("9 URLs in 8 pages") && html.contains("11 more cases"));
    assert!(paths.iter().all(|path| html.contains(&format!("{path} (lines 4, 6)"))));
}

#[test]
fn noindex_is_read_under_the_given_name() {
    let mut owner = Owner::new();
    owner.page("/", &links(["/ours", "/theirs"]));
    owner.page("/ours", "<meta name=librarybot content=noindex>");
    owner.page("/theirs", "<meta name=messor content=noindex>");
    owner.announce("", "/");
    let report = owner.audit("--browser never --robots-agent librarybot");
    report.finding("warning", "sitemap-incomplete", "/theirs");
    report.spares("sitemap-incomplete", "/ours");
}
