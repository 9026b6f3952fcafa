//! The frontier and its store alone, in virtual time. Every URL is queued, ordered, completed and committed.
//!
//! Each page names three new pages, a menu of three known ones and, one time in ten, a page of another
//! site. Half-way the process's state is dropped as in a crash, and the harvest resumed.

use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use messor_frontier::{Answer, Breadth, Frontier, Limits, Next, Policy, Report, Scope};
use messor_model::{Discovery, Moment, Relation, Stage, Want};
use messor_store::{Batch, Store};
use url::Url;

use crate::Result;
use crate::process::{cpu_of, own_figure};

/// With robots.txt and the sitemap, a hundred URLs.
const PAGES: usize = 98;
/// As many captures as a quarter of a second brings at 4,000 a second.
const COMMIT_EVERY: u64 = 1000;

struct Harvest {
    frontier: Frontier<Store>,
    batches: SyncSender<Batch>,
    committed: Receiver<std::result::Result<(), messor_store::Error>>,
    writer: JoinHandle<()>,
    is_committing: bool,
    now: Moment,
}

fn page(site: usize, page: usize) -> Url {
    let slug = (page as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24;
    format!("https://www.site{site}.test/news/archive/{page}/story-{slug:010x}.html")
        .parse()
        .expect("it is a URL")
}

impl Harvest {
    fn open(path: &Path) -> Result<Self> {
        let (store, mut writer) = Store::open(path)?;
        let mut scope = Scope::new(Breadth::Site, Vec::new(), Vec::new());
        scope.include_prefix("test", true, "/");
        let limits = Limits { delay: Some(Duration::from_secs(10)), ignore_traps: true, ..Limits::default() };
        let frontier = Frontier::open(
            store,
            Policy {
                limits,
                connections: 1000,
                address_rate: 10,
                active_sites: 50_000,
                ..Policy::unlimited()
            },
            scope,
            Duration::ZERO,
        )?;
        let ((batches, queue), (results, committed)) = (sync_channel(1), sync_channel(1));
        let writer = std::thread::spawn(move || {
            queue.iter().for_each(|batch| drop(results.send(writer.commit(Some(batch), &[]))))
        });
        Ok(Self { now: frontier.progress().now, frontier, batches, committed, writer, is_committing: false })
    }

    /// As in a real harvest, work goes on during a commit until too much has piled up.
    fn commit(&mut self) -> Result<()> {
        if self.is_committing {
            let must_wait = self.frontier.shelf().uncommitted() > 32 << 20;
            let Some(result) =
                (if must_wait { self.committed.recv().ok() } else { self.committed.try_recv().ok() })
            else {
                return Ok(());
            };
            result?;
            self.frontier.shelf().committed();
        }
        self.frontier.flush(self.now);
        self.is_committing = true;
        Ok(self.batches.send(self.frontier.shelf().take_batch(false))?)
    }

    /// Completes one request, and tells whether there was any left.
    fn step(&mut self, sites: usize, pages: usize, rng: &mut fastrand::Rng) -> Result<bool> {
        let order = loop {
            match self.frontier.poll(self.now)? {
                Next::Fetch(order) => break order,
                Next::Resolve(order) => self.frontier.resolved(&order, vec![[127, 0, 0, 1].into()], false)?,
                Next::Again => {}
                Next::Wait(until) => self.now = until.ok_or("the scheduler waits for nothing")?,
                Next::Done => return Ok(false),
            }
        };
        let mut answer = Answer { status: 404, stored: true, bytes: 30_000, ..Answer::default() };
        if matches!(order.entry.want, Want::Seed | Want::Link) {
            let mut numbers = order
                .url
                .as_str()
                .split(|c: char| !c.is_ascii_digit())
                .filter_map(|digits| digits.parse::<usize>().ok());
            let (site, own) = numbers.next().zip(numbers.next()).ok_or("a page has no number")?;
            let near = [0, 1, 2, own * 3 + 1, own * 3 + 2, own * 3 + 3]
                .into_iter()
                .filter(|&next| next < pages)
                .map(|next| page(site, next));
            let far = (rng.usize(..10) == 0).then(|| page(rng.usize(..sites), rng.usize(..pages)));
            let link = |url| Discovery::new(url, Relation::Link);
            (answer.status, answer.found) = (200, near.chain(far).map(link).collect());
        }
        self.now = self.now + Duration::from_micros(250);
        self.frontier
            .complete(&order, Report { result: Ok(answer), ended: self.now, took: Duration::ZERO })?;
        if self.frontier.progress().captures.is_multiple_of(COMMIT_EVERY) {
            self.commit()?;
        }
        Ok(true)
    }

    fn crash(self) {
        drop((self.frontier, self.batches, self.committed));
        self.writer.join().expect("the writer does not panic");
    }
}

fn harvest(path: &Path, sites: usize, pages: usize) -> Result<bool> {
    let (total, written_before) = ((sites * (pages + 2)) as u64, own_figure("io", "write_bytes:")?);
    let (mut harvest, mut rng) = (Harvest::open(path)?, fastrand::Rng::with_seed(1));
    (0..sites).try_for_each(|site| harvest.frontier.add_seed(&page(site, 0), false))?;
    let (mut rates, mut cpu_rates, mut resumed_in) = (Vec::new(), Vec::new(), Duration::ZERO);
    for tenth in 1..=10 {
        if tenth == 6 {
            harvest.crash();
            let start = Instant::now();
            harvest = Harvest::open(path)?;
            harvest.step(sites, pages, &mut rng)?;
            resumed_in = start.elapsed();
        }
        let (start, before) = (Instant::now(), harvest.frontier.progress().captures);
        let cpu_before = cpu_of("self")?[0];
        while (tenth == 10 || harvest.frontier.progress().captures < total * tenth / 10)
            && harvest.step(sites, pages, &mut rng)?
        {}
        let done = (harvest.frontier.progress().captures - before) as f64;
        rates.push((done / start.elapsed().as_secs_f64()).round());
        cpu_rates.push((done / (cpu_of("self")?[0] - cpu_before)).round());
    }
    let captures = harvest.frontier.progress().count(Stage::Archived);
    harvest.crash();
    let written = (own_figure("io", "write_bytes:")? - written_before) / total as f64;
    let (peak_mb, kept) =
        (own_figure("status", "VmHWM:")? * 1024.0 / 1e6, std::fs::metadata(path)?.len() / total);
    println!(
        "  {captures} URLs on {sites} sites: {peak_mb:.0} MB, {written:.0} B written and {kept} B kept per URL, resumed in {resumed_in:.1?}"
    );
    println!("    URLs a second in each tenth: {rates:?}");
    println!("    and a CPU second: {cpu_rates:?}");
    Ok(captures == total
        && peak_mb < 1000.0
        && (1.0..1000.0).contains(&written)
        && rates[9] * 2.0 >= rates[0]
        && resumed_in.as_secs() < 10)
}

pub(crate) fn run(work: &Path, sites: usize, on_one_site: usize) -> Result<bool> {
    Ok(harvest(&work.join("one"), 1, on_one_site - 2)? & harvest(&work.join("many"), sites, PAGES)?)
}
