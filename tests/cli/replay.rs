//! `messor serve`, as HTTP clients see it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use messor_testweb::Reply;
use ureq::http::{Request, Response};

use crate::lab::{Lab, MESSOR, noise};

/// A running `messor serve`.
pub(crate) struct Replay {
    child: Child,
    pub(crate) origin: String,
}

impl Replay {
    pub(crate) fn start(lab: &Lab, arguments: &str) -> Self {
        Self::start_as(Command::new(MESSOR), lab, arguments)
    }

    pub(crate) fn start_as(mut command: Command, lab: &Lab, arguments: &str) -> Self {
        let listen = if arguments.contains("--listen") { "" } else { "--listen 0" };
        command.args(format!("serve {arguments} {listen}").split_whitespace()).current_dir(lab.path(""));
        let (mut child, mut line) = (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        Self { child, origin: line.split(" at ").nth(1).unwrap().trim_end_matches(['/', '\n']).to_owned() }
    }

    pub(crate) fn ask(&self, target: &str, headers: &[(&str, &str)]) -> Answer {
        let request = Request::get(format!("{}{target}", self.origin));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let client = ureq::config::Config::builder().http_status_as_error(false).max_redirects(0).proxy(None);
        let response = client.build().new_agent().run(request.body(()).unwrap()).unwrap();
        Answer(response.map(|mut body| body.read_to_vec().unwrap()))
    }

    pub(crate) fn get(&self, target: &str) -> Answer {
        self.ask(target, &[])
    }

    /// A figure from one of the server's files in `/proc`.
    pub(crate) fn figure(&self, file: &str, label: &str) -> u64 {
        let text = fs::read_to_string(format!("/proc/{}/{file}", self.child.id())).unwrap();
        text.split(label).nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    }

    #[track_caller]
    pub(crate) fn until(&self, target: &str, status: u16) {
        let began = Instant::now();
        while self.get(target).status() != status {
            assert!(began.elapsed() < Duration::from_secs(60), "{target} never gives {status}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

pub(crate) struct Answer(Response<Vec<u8>>);

impl Answer {
    pub(crate) fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.0.headers().get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(self.0.body()).into_owned()
    }

    #[track_caller]
    pub(crate) fn has(self, text: &str) -> Self {
        assert!(self.text().contains(text), "no {text:?} in:\n{}", self.text());
        self
    }
}

/// A plain WARC 1.0 file, as another tool might write it. Fields and heads are lines that end in `\n`.
#[derive(Default)]
pub(crate) struct Foreign(Vec<u8>);

impl Foreign {
    /// The record's date is 2 January of `year`.
    pub(crate) fn record(
        &mut self,
        kind: &str,
        year: u16,
        url: &str,
        fields: &str,
        block: &[u8],
    ) -> &mut Self {
        let header = format!(
            "WARC/1.0\nWARC-Type: {kind}\nWARC-Target-URI: <{url}>\nWARC-Date: {year}-01-02T00:00:00Z\n{fields}\
             Content-Length: {}\n\n",
            block.len()
        );
        self.0.extend([header.replace('\n', "\r\n").as_bytes(), block, b"\r\n\r\n"].concat());
        self
    }

    pub(crate) fn response(&mut self, year: u16, url: &str, head: &str, body: impl AsRef<[u8]>) -> &mut Self {
        let head = format!("HTTP/1.1 {head}\n").replace('\n', "\r\n");
        self.record("response", year, url, "", &[head.as_bytes(), body.as_ref()].concat())
    }

    pub(crate) fn revisit(&mut self, year: u16, url: &str, original: &str, payload: &str) -> &mut Self {
        let fields = format!(
            "WARC-Profile: http://netpreserve.org/warc/1.0/revisit/identical-payload-digest\n\
             WARC-Refers-To-Target-URI: {original}\nWARC-Payload-Digest: {}\n",
            messor_warc::Digest::of(payload.as_bytes())
        );
        self.record("revisit", year, url, &fields, b"")
    }

    /// `label` is the media type, and may go on with more headers.
    pub(crate) fn file(&mut self, year: u16, url: &str, label: &str, body: impl AsRef<[u8]>) -> &mut Self {
        self.response(year, url, &format!("200 OK\nContent-Type: {label}\n"), body)
    }

    pub(crate) fn save(&self, lab: &Lab, name: &str) {
        fs::create_dir_all(lab.path(name).parent().unwrap()).unwrap();
        fs::write(lab.path(name), &self.0).unwrap();
    }

    pub(crate) fn serve(&self, lab: &Lab) -> Replay {
        self.save(lab, "warcs/deep/a.warc");
        Replay::start(lab, "warcs")
    }
}

pub(crate) fn three_years() -> Foreign {
    let mut warc = Foreign::default();
    for year in [2010, 2015, 2020] {
        warc.file(year, "http://a.test/", "text/html", format!("<img src=/i>{year}"));
    }
    warc.file(2015, "http://a.test/private/x", "text/plain", "secret");
    warc.file(2015, "http://news.a.test/?q=\"><b>", "text/plain", "news");
    warc.response(2015, "http://ab.test/", "404 Not Found\n", "");
    warc
}

#[test]
fn the_nearest_capture_comes_with_its_memento_headers() {
    let lab = Lab::new();
    let replay = three_years().serve(&lab);
    let page =
        replay.get("/web/2016/https://www.a.test").has("src=\"/web/20150102000000mp_/http://a.test/i\">2015");
    assert_eq!(page.header("memento-datetime"), "Fri, 02 Jan 2015 00:00:00 GMT");
    assert!(page.header("link").starts_with("<http://a.test/>; rel=\"original\""));
    let policy = page.header("content-security-policy");
    assert!(
        policy.starts_with("default-src 'self'")
            && policy.contains("sandbox")
            && !policy.contains("same-origin")
    );
    assert_eq!(replay.get("/web/1999id_/http://a.test/").text(), "<img src=/i>2010");

    let gate = |date| replay.ask("/web/http://a.test/", &[("accept-datetime", date)]);
    let moved = gate("Sat, 01 Jan 2011 00:00:00 GMT");
    assert_eq!(moved.header("location"), format!("{}/web/20100102000000/http://a.test/", replay.origin));
    assert_eq!((moved.status(), moved.header("vary"), gate("soon").status()), (302, "accept-datetime", 400));
    let map = replay
        .get("/web/timemap/link/http://a.test/")
        .has("rel=\"last memento\"; datetime=\"Thu, 02 Jan 2020");
    assert_eq!(map.text().matches("memento\"").count(), 3);
}

#[test]
fn the_cdx_api_selects_and_orders() {
    let lab = Lab::new();
    let replay = three_years().serve(&lab);
    for (query, expected) in [
        ("a.test", "2010 2015 2020"),
        ("a.test&from=2011&to=2020", "2015 2020"),
        ("a.test&sort=reverse&limit=2", "2020 2015"),
        ("a.test&sort=closest&closest=2016", "2015 2020 2010"),
        ("a.test&closest=now&limit=1", "2020"),
        ("a.test&from=2015-01-02&to=2020-1-1", "2015"),
        ("a.test&from=2015-01-02T00:00:01Z", "2020"),
        ("a.test/*&closest=2019&limit=3", "2020 2015 2015"),
        ("a.test/*", "2010 2015 2020 2015"),
        ("a.test/private/&matchType=prefix", "2015"),
        ("*.a.test&filter=!mime:html", "2015 2015"),
        ("*.a.test&collapse=urlkey", "2010 2015 2015"),
        ("*.test&filter=~status:4", "2015"),
        ("b.test", ""),
    ] {
        let lines = replay.get(&format!("/cdx?output=text&fl=timestamp&url={query}")).text();
        assert_eq!(lines.lines().map(|line| &line[..4]).collect::<Vec<_>>().join(" "), expected, "{query}");
    }
    replay.get("/cdx?url=ab.test&output=json").has(r#""urlkey":"test,ab)/""#).has(r#""status":"404""#);
    assert_eq!(replay.get("/cdx?url=a.test&limit=many").has("limit").status(), 400);
}

#[test]
fn a_reader_can_browse_search_and_step_through_time() {
    let lab = Lab::new();
    let replay = three_years().serve(&lab);
    replay.get("/").has(">a.test<").has(">news.a.test<").has(">ab.test<");
    let found = replay.get("/?q=a.test").has("/private/x").has("news.a.test").text();
    assert!(!found.contains("ab.test") && !found.contains("<b>"), "{found}");
    replay.get("/web/*/a.test").has("3 captures").has("/web/20150102000000/http://a.test/");
    let tab = [("sec-fetch-dest", "document")];
    replay
        .ask("/web/2016/http://a.test/", &tab)
        .has("2 Jan 2015")
        .has("/web/20100102000000/http://a.test/\" rel=\"prev\"")
        .has("/web/20200102000000/http://a.test/\" rel=\"next\"")
        .has("<iframe src=\"http://http-a-test.messor-pages.localhost:");
    assert_eq!(replay.ask("/cdx?url=a.test", &[("host", "messor-pages.localhost")]).status(), 404);
    assert_eq!(replay.ask("/", &[("host", "rebound.test")]).has("--host").status(), 421);
}

#[test]
fn bodies_come_decoded_whole_or_in_ranges() {
    let lab = Lab::new();
    let film = noise("film", 700_000);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(b"a{b:url(/c)}").unwrap();
    let packed = packed.finish().unwrap();
    lab.links("a.test/", "/film /chunks /s.css");
    lab.route("a.test/film", Reply::bytes("video/mp4", &film));
    lab.route("a.test/chunks", Reply::bytes("video/mp4", &film).chunked(9999));
    lab.route(
        "a.test/s.css",
        Reply::bytes("text/css", &packed).header("Content-Encoding", "gzip").chunked(5),
    );
    lab.crawl("http://a.test/ --dedup off");
    let (replay, site) = (Replay::start(&lab, "out"), lab.with_port("http://a.test/"));

    replay.get(&format!("/web/2099/{site}s.css")).has(&format!("mp_/{site}c)"));
    let raw = replay.get(&format!("/web/2099id_/{site}s.css"));
    assert_eq!((raw.0.body(), raw.header("content-encoding")), (&packed, "gzip"));
    for name in ["film", "chunks"] {
        let target = format!("/web/2099/{site}{name}");
        assert!(*replay.get(&target).0.body() == film);
        for (asked, range) in [("0-9", 0..10), ("300000-", 300_000..700_000), ("-5", 699_995..700_000)] {
            let part = replay.ask(&target, &[("range", &format!("bytes={asked}"))]);
            let named = format!("bytes {}-{}/700000", range.start, range.end - 1);
            assert_eq!((part.status(), part.header("content-range")), (206, &*named));
            assert!(*part.0.body() == film[range]);
        }
        assert_eq!(replay.ask(&target, &[("range", "bytes=700000-")]).status(), 416);
    }
}

#[test]
fn a_running_harvest_is_served_and_explains_what_is_missing() {
    let lab = Lab::new();
    fs::create_dir(lab.path("out")).unwrap();
    let (replay, site) = (Replay::start(&lab, "out"), lab.with_port("http://a.test/"));
    lab.serve("a.test/robots.txt", "text/plain", "User-agent: *\nDisallow: /no");
    lab.links("a.test/", "/no /slow");
    let release = lab.hold("a.test/slow");
    let crawl = lab.start_crawl("http://a.test/");
    replay.until(&format!("/web/2099/{site}"), 200);
    assert!(lab.list("out/archive")[0].ends_with(".open"));
    drop(release);
    crawl.wait().exits(0);
    replay.until(&format!("/web/timemap/link/{site}slow"), 200);
    assert_eq!(replay.get(&format!("/cdx?url={site}")).text().lines().count(), 1);
    replay.get(&format!("/web/2099/{site}no")).has("robots.txt forbids").has(&format!(">{site}</a>"));
}

#[test]
fn damage_costs_only_its_own_record() {
    let lab = Lab::new();
    let mut warc = three_years();
    warc.0.extend(b"junk\r\n");
    let replay = warc.file(2020, "http://b.test/", "text/plain", "after").serve(&lab);
    replay.get("/web/2020/b.test").has("after");
    // The same name in another folder is another file.
    Foreign::default().file(2020, "http://c.test/", "text/plain", "twin").save(&lab, "warcs/a.warc");
    replay.until("/web/2020/c.test", 200);
    replay.get("/web/2020/b.test").has("after");
}

#[test]
fn a_seek_reads_a_large_film_only_once() {
    let (lab, film) = (Lab::new(), noise("film", 12_000_000));
    let replay = Foreign::default().file(2020, "http://a.test/film", "video/mp4", &film).serve(&lab);
    let read_for = |start: usize| {
        let before = replay.figure("io", "rchar:");
        let part =
            replay.ask("/web/2020/a.test/film", &[("range", &format!("bytes={start}-{}", start + 99))]);
        assert!(*part.0.body() == film[start..start + 100]);
        replay.figure("io", "rchar:") - before
    };
    read_for(5_000_000);
    for start in [11_000_000, 2_000_000, 11_999_900] {
        assert!(read_for(start) < 1_000_000);
    }
}

#[test]
fn a_whole_file_under_206_is_seekable_and_beats_a_part() {
    let lab = Lab::new();
    let replay = Foreign::default()
        .response(2010, "http://a.test/film", "206 Partial\nContent-Range: bytes 0-5/6\n", "abcdef")
        .response(2020, "http://a.test/film", "206 Partial\nContent-Range: bytes 2-3/6\n", "cd")
        .serve(&lab);
    let whole = replay.get("/web/2020/a.test/film").has("abcdef");
    assert_eq!((whole.status(), whole.header("content-range")), (200, ""));
    let part = replay.ask("/web/2020/a.test/film", &[("range", "bytes=4-")]);
    assert_eq!((part.header("content-range"), &*part.text()), ("bytes 4-5/6", "ef"));
}

#[test]
fn a_stream_offers_only_what_was_kept() {
    let (lab, mut warc) = (Lab::new(), Foreign::default());
    let (low, high) = (
        "#EXT-X-STREAM-INF:BANDWIDTH=1\r\nlow.m3u8\r\n",
        "#EXT-X-STREAM-INF:BANDWIDTH=2\r\n//cdn.test/high.m3u8\r\n",
    );
    let sound =
        |name| format!("#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID=\"a\",NAME=\"{name}\",URI=\"{name}.m3u8\"\r\n");
    let set = |kind, ids: &[&str]| {
        let renditions: String =
            ids.iter().map(|id| format!("<Representation id='{id}' bandwidth='1'/>")).collect();
        format!(
            "<AdaptationSet mimeType='{kind}'><SegmentTemplate media='$RepresentationID$-$Number$.m4s' duration='2'/>{renditions}</AdaptationSet>"
        )
    };
    let dash = |sets: String| {
        format!("<MPD type='static' mediaPresentationDuration='PT4S'><Period>{sets}</Period></MPD>")
    };
    warc.file(
        2020,
        "http://a.test/hls",
        "text/plain",
        format!("#EXTM3U\r\n{}{}{low}{high}", sound("en"), sound("da")),
    );
    warc.file(2020, "http://a.test/lost", "text/plain", format!("#EXTM3U\r\n{low}"));
    warc.file(
        2020,
        "http://a.test/dash",
        "application/dash+xml",
        dash(set("video", &["start", "all", "none"]) + &set("text", &["no"])),
    );
    for url in
        ["cdn.test/high.m3u8", "a.test/da.m3u8", "a.test/start-1.m4s", "a.test/all-1.m4s", "a.test/all-2.m4s"]
    {
        warc.file(2020, &format!("http://{url}"), "text/plain", "");
    }
    let replay = warc.serve(&lab);
    let offered = |name, purpose| {
        replay.ask(&format!("/web/2020mp_/http://a.test/{name}"), &[("sec-fetch-dest", purpose)])
    };
    assert_eq!(offered("hls", "empty").text(), format!("#EXTM3U\r\n{}{high}", sound("da")));
    offered("hls", "video").has("mp_/http://cdn.test/high.m3u8\r\n");
    offered("lost", "empty").has(low);
    assert_eq!(offered("dash", "empty").text(), dash(set("video", &["all"])));
}
