//! A web on loopback, a folder to work in, and the binary.
//!
//! Tests write URLs without a port. Wherever `.test/` occurs in a command, a page or a file, the web's
//! port is put in, and it is taken out again of all that comes back. Every crawl asks the lab's own name
//! server, so no test can reach another machine.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use messor_testweb::{Dns, Reply, Request, Script, Web};
use messor_warc::{Fields, Reader};
use serde_json::Value;
use tempfile::TempDir;

pub(crate) const MESSOR: &str = env!("CARGO_BIN_EXE_messor");
/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);
/// Given to every crawl that does not name the option itself.
const USUAL: [(&str, &str); 6] = [
    ("--browser", "never"),
    ("--out", "out"),
    ("--resolve", "*.test=127.0.0.1"),
    ("--delay", "0"),
    ("--retry-delay", "20ms"),
    ("--min-free-space", "0"),
];

pub(crate) struct Lab {
    pub(crate) web: Web,
    pub(crate) dns: Dns,
    dir: TempDir,
}

impl Lab {
    pub(crate) fn new() -> Self {
        Self::with(Web::start())
    }

    pub(crate) fn with(web: Web) -> Self {
        Self { web, dns: Dns::start(), dir: tempfile::tempdir().unwrap() }
    }

    pub(crate) fn with_port(&self, text: &str) -> String {
        text.replace(".test/", &format!(".test:{}/", self.web.port()))
    }

    fn without_port(&self, text: &str) -> String {
        text.replace(&format!(".test:{}", self.web.port()), ".test")
    }

    /// `place` is a host and a path, such as `a.test/news`; the path `/*` stands for all others.
    pub(crate) fn route(&self, place: &str, reply: impl messor_testweb::Respond) {
        let (host, path) = split(place);
        self.web.route(host, if path == "/*" { "*" } else { path }, reply);
    }

    pub(crate) fn route_with(&self, place: &str, reply: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        self.route(place, reply);
    }

    /// Keeps a 404 for `place` back until the result is dropped.
    pub(crate) fn hold(&self, place: &str) -> mpsc::Sender<()> {
        let (release, held) = mpsc::channel();
        let held = Mutex::new(held);
        self.route_with(place, move |_| (held.lock().unwrap().recv(), Reply::status(404)).1);
        release
    }

    pub(crate) fn in_turn(&self, place: &str, replies: impl IntoIterator<Item = Reply>) {
        let (host, path) = split(place);
        self.web.route_in_turn(host, path, replies);
    }

    pub(crate) fn serve(&self, place: &str, media_type: &str, body: &str) {
        self.route(place, Reply::bytes(media_type, self.with_port(body)));
    }

    /// A page with this markup and a text of its own.
    pub(crate) fn page(&self, place: &str, markup: &str) {
        self.serve(place, "text/html", &format!("{markup}<p>{}", prose(place)));
    }

    /// A page that links to these URLs.
    pub(crate) fn links(&self, place: &str, urls: &str) {
        self.page(place, &links(urls.split_whitespace()));
    }

    /// A home page that links to `/p0`, `/p1` and so on. Any other path is a page too.
    pub(crate) fn site(&self, host: &str, pages: usize) {
        self.page(&format!("{host}/"), &links((0..pages).map(|n| format!("/p{n}"))));
        self.route_with(&format!("{host}/*"), |request| match request.path.as_str() {
            "/robots.txt" | "/sitemap.xml" => Reply::status(404),
            path => Reply::html(prose(path)),
        });
    }

    pub(crate) fn redirect(&self, place: &str, to: &str) {
        self.route(place, Reply::redirect(self.with_port(to)));
    }

    pub(crate) fn sitemap(&self, place: &str, urls: impl IntoIterator<Item = impl AsRef<str>>) {
        let urls: String =
            urls.into_iter().map(|url| format!("<url><loc>{}</loc></url>", url.as_ref())).collect();
        self.serve(place, "application/xml", &format!("<urlset>{urls}</urlset>"));
    }

    /// The requests so far, as host and path, without robots.txt and the usual sitemap.
    pub(crate) fn asked(&self) -> Vec<String> {
        self.web.log().iter().map(place_of).filter(|place| !is_routine(place)).collect()
    }

    pub(crate) fn requests(&self, place: &str) -> Vec<Request> {
        self.web.log().into_iter().filter(|request| place_of(request) == place).collect()
    }

    /// Exactly these were requested, in any order.
    #[track_caller]
    pub(crate) fn assert_asked(&self, places: &str) {
        assert_eq!(sorted(self.asked()), sorted(places.split_whitespace().map(str::to_owned).collect()));
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), self.with_port(text)).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        self.without_port(
            &fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}")),
        )
    }

    /// The paths in a folder, sorted, and relative to the lab.
    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        sorted(entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display())).collect())
    }

    /// The files below a folder that have this text, gzipped or not.
    pub(crate) fn holders(&self, folder: &str, text: &str) -> Vec<String> {
        let holds = |name: &String| {
            let (mut bytes, mut unpacked) = (fs::read(self.path(name)).unwrap(), Vec::new());
            let _ = flate2::read::MultiGzDecoder::new(&bytes[..]).read_to_end(&mut unpacked);
            bytes.append(&mut unpacked);
            bytes.windows(text.len()).any(|part| part == text.as_bytes())
        };
        let (folders, files): (Vec<_>, Vec<_>) =
            self.list(folder).into_iter().partition(|name| self.path(name).is_dir());
        files
            .into_iter()
            .filter(holds)
            .chain(folders.iter().flat_map(|name| self.holders(name, text)))
            .collect()
    }

    /// The path of a file of the newest harvest.
    pub(crate) fn harvest_file(&self, name: &str) -> String {
        format!("{}/{name}", self.list("out/harvests").last().unwrap())
    }

    /// Starts a program in the lab's folder. Arguments are split at white space.
    pub(crate) fn start(&self, mut command: Command, arguments: &str) -> Running<'_> {
        let [out, err] = [(); 2].map(|()| tempfile::NamedTempFile::new_in(self.dir.path()).unwrap());
        command.args(self.with_port(arguments).split_whitespace()).current_dir(self.dir.path());
        command.stdin(Stdio::null()).stdout(out.reopen().unwrap()).stderr(err.reopen().unwrap());
        Running { lab: self, child: command.spawn().unwrap(), out, err }
    }

    pub(crate) fn messor(&self, arguments: &str) -> Ran {
        self.start(Command::new(MESSOR), arguments).wait()
    }

    pub(crate) fn crawl_arguments(&self, arguments: &str) -> String {
        let is_given = |option: &str| arguments.split_whitespace().any(|word| word == option);
        let usual = USUAL.iter().filter(|(option, _)| !is_given(option));
        let usual: String = usual.map(|(option, value)| format!(" {option} {value}")).collect();
        format!("crawl {arguments}{usual} --dns-server {}", self.dns.address())
    }

    pub(crate) fn start_crawl(&self, arguments: &str) -> Running<'_> {
        self.start(Command::new(MESSOR), &self.crawl_arguments(arguments))
    }

    /// Runs a crawl from a shell, after a command such as `ulimit -n 100`.
    pub(crate) fn crawl_after(&self, setup: &str, arguments: &str) -> Ran {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{setup} && exec \"$0\" \"$@\""), MESSOR]);
        self.start(shell, &self.crawl_arguments(arguments)).wait()
    }

    pub(crate) fn try_crawl(&self, arguments: &str) -> Ran {
        self.start_crawl(arguments).wait()
    }

    #[track_caller]
    pub(crate) fn crawl(&self, arguments: &str) -> Ran {
        self.try_crawl(arguments).exits(0)
    }

    /// Starts a crawl, and returns once it is stuck on `place` with all that went before committed.
    /// From then on, `place` is a page.
    pub(crate) fn crawl_up_to(&self, place: &str, arguments: &str) -> Running<'_> {
        self.route(place, Script::new());
        let crawl = self.start_crawl(arguments);
        crawl.until(place, || !self.requests(place).is_empty());
        let mut answered: Vec<String> = sorted(self.web.log().iter().map(place_of).collect());
        answered.dedup();
        crawl.until("a commit", || self.count("captures") + 1 >= answered.len() as u64);
        self.page(place, "");
        crawl
    }

    /// `Null` while there is no harvest.
    pub(crate) fn status(&self) -> Value {
        serde_json::from_str(&self.messor("status out --json").out).unwrap_or_default()
    }

    pub(crate) fn count(&self, field: &str) -> u64 {
        self.status()[field].as_u64().unwrap_or_default()
    }

    /// A place with no scheme is asked for as http.
    #[track_caller]
    pub(crate) fn why(&self, place: &str) -> Value {
        let scheme = if place.contains("://") { "" } else { "http://" };
        serde_json::from_str(&self.messor(&format!("why out {scheme}{place} --json")).exits(0).out).unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_outcome(&self, place: &str, outcome: &str) {
        let why = self.why(place);
        assert_eq!(why["outcome"], outcome, "{why}");
    }

    /// The lines of crawl.log, in columns.
    pub(crate) fn log(&self) -> Vec<Vec<String>> {
        let log = self.read(&self.harvest_file("crawl.log"));
        log.lines().map(|line| line.split_whitespace().map(str::to_owned).collect()).collect()
    }

    /// The one line of crawl.log for a place.
    #[track_caller]
    pub(crate) fn logged(&self, place: &str) -> Vec<String> {
        let mut lines = self.log();
        lines.retain(|line| without_scheme(&line[3]) == place);
        assert_eq!(lines.len(), 1, "{place}: {lines:?}");
        lines.remove(0)
    }

    pub(crate) fn records_of(&self, warc: &Path) -> Vec<Record> {
        let (mut reader, mut records) = (Reader::new(File::open(warc).unwrap()), Vec::new());
        while let Some(mut record) = reader.next_record().unwrap() {
            if record.is_harvest_file() {
                continue;
            }
            let mut block = Vec::new();
            record.read_to_end(&mut block).unwrap();
            let place = self.without_port(without_scheme(record.target().unwrap_or_default()));
            records.push(Record {
                kind: record.kind().to_owned(),
                place,
                fields: record.fields().clone(),
                block,
            });
        }
        records
    }

    pub(crate) fn records(&self) -> Vec<Record> {
        self.list("out/archive").iter().flat_map(|warc| self.records_of(&self.path(warc))).collect()
    }

    /// The one record of this kind for a place.
    #[track_caller]
    pub(crate) fn record(&self, kind: &str, place: &str) -> Record {
        let mut records = self.records();
        records.retain(|record| record.kind == kind && record.place == place);
        assert_eq!(records.len(), 1, "{kind} records of {place}");
        records.remove(0)
    }

    /// The places of all response and revisit records.
    pub(crate) fn stored(&self) -> Vec<String> {
        self.records()
            .into_iter()
            .filter(|record| matches!(&*record.kind, "response" | "revisit"))
            .map(|record| record.place)
            .collect()
    }

    /// The largest gap of a kind, by column.
    #[track_caller]
    pub(crate) fn gap(&self, kind: &str) -> HashMap<String, String> {
        let report = self.read(&self.harvest_file("reports/gaps.csv"));
        let mut rows =
            csv::Reader::from_reader(report.as_bytes()).into_deserialize::<HashMap<String, String>>();
        rows.find_map(|row| row.ok().filter(|row| row["kind"] == kind)).unwrap_or_else(|| panic!("{report}"))
    }

    /// The collection is sound and finished, and holds this many pages, each once.
    #[track_caller]
    pub(crate) fn assert_whole(&self, pages: usize) {
        self.messor("verify out").exits(0).says("all sound");
        assert!(self.list("out/archive").iter().all(|name| name.ends_with(".warc.gz")));
        let (stored, status) = (sorted(self.stored()), self.status());
        assert_eq!(stored.windows(2).find(|pair| pair[0] == pair[1]), None, "stored twice");
        assert_eq!(stored.iter().filter(|place| !is_routine(place)).count(), pages, "{status}");
        assert_eq!((&status["state"], &status["captures"]), (&"finished".into(), &stored.len().into()));
    }
}

pub(crate) struct Record {
    pub(crate) kind: String,
    pub(crate) place: String,
    pub(crate) fields: Fields,
    pub(crate) block: Vec<u8>,
}

impl Record {
    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.block).into_owned()
    }
}

/// A process, which is killed when this is dropped.
pub(crate) struct Running<'a> {
    lab: &'a Lab,
    child: Child,
    out: tempfile::NamedTempFile,
    err: tempfile::NamedTempFile,
}

impl Running<'_> {
    fn output(&self, file: &tempfile::NamedTempFile) -> String {
        self.lab.without_port(&fs::read_to_string(file).unwrap())
    }

    pub(crate) fn said(&self) -> String {
        self.output(&self.err)
    }

    pub(crate) fn has_said(&self, text: &str) -> bool {
        self.said().contains(text)
    }

    #[track_caller]
    pub(crate) fn until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        let began = Instant::now();
        while !holds() {
            assert!(
                began.elapsed() < PATIENCE,
                "no {what}:\n{}{}",
                self.output(&self.out),
                self.output(&self.err)
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    pub(crate) fn signal(self, name: &str) -> Ran {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.wait()
    }

    pub(crate) fn kill(self) {
        assert_eq!(self.signal("KILL").code, None, "it had ended by itself");
    }

    pub(crate) fn wait(mut self) -> Ran {
        let began = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                return Ran { code: status.code(), out: self.output(&self.out), err: self.output(&self.err) };
            }
            assert!(began.elapsed() < PATIENCE, "it does not end:\n{}", self.output(&self.err));
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

pub(crate) struct Ran {
    code: Option<i32>,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text), "no {text:?} in:\n{}", self.out);
        self
    }

    #[track_caller]
    pub(crate) fn complains(self, text: &str) -> Self {
        assert!(self.err.contains(text), "no {text:?} in:\n{}", self.err);
        self
    }
}

fn split(place: &str) -> (&str, &str) {
    place.split_at(place.find('/').unwrap())
}

fn place_of(request: &Request) -> String {
    format!("{}{}", request.host, request.path)
}

fn without_scheme(url: &str) -> &str {
    url.split_once("://").map_or(url, |(_, rest)| rest)
}

fn is_routine(place: &str) -> bool {
    matches!(split(place).1, "/robots.txt" | "/sitemap.xml")
}

pub(crate) fn sorted(mut list: Vec<String>) -> Vec<String> {
    list.sort();
    list
}

pub(crate) fn links(urls: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    urls.into_iter().map(|url| format!("<a href=\"{}\">more</a> ", url.as_ref())).collect()
}

fn generator(subject: &str) -> fastrand::Rng {
    fastrand::Rng::with_seed(
        subject.bytes().fold(7, |seed: u64, byte| seed.wrapping_mul(131) ^ u64::from(byte)),
    )
}

/// Words from a language of 4,096, always the same for one subject.
pub(crate) fn words(subject: &str, count: usize) -> String {
    let syllables =
        ["ba", "ce", "di", "fo", "gu", "la", "me", "ni", "po", "ru", "sa", "te", "vi", "xo", "zu", "ar"];
    let mut rng = generator(subject);
    let words: Vec<String> =
        (0..count).map(|_| (0..3).map(|_| syllables[rng.usize(..16)]).collect()).collect();
    words.join(" ")
}

pub(crate) fn prose(subject: &str) -> String {
    words(subject, 40)
}

/// Bytes that do not compress.
pub(crate) fn noise(subject: &str, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    generator(subject).fill(&mut bytes);
    bytes
}

/// The shortest time between two of these requests. A server sees no less than the crawler's pause.
pub(crate) fn shortest_gap(requests: impl IntoIterator<Item = Request>) -> Duration {
    let times: Vec<Instant> = requests.into_iter().map(|request| request.at).collect();
    times.windows(2).map(|pair| pair[1] - pair[0]).min().expect("two requests")
}

pub(crate) fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}
