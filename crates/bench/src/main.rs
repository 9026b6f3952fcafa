//! The benchmarks. Each prints its figures, and fails if one misses its target. Linux only.

mod applications;
mod apps;
mod browser;
mod cluster;
mod console;
mod country;
mod crawls;
mod erasure;
mod frontier;
mod home;
mod pages;
mod process;
mod readers;
mod repeat;
mod replay;
mod rivals;
mod search;
mod server;
mod soak;
mod tabs;
mod tls;

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Parser, ValueEnum};

use crate::applications::Application;

/// The same allocator as messor's, for the workload that runs the frontier in this process.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Workload {
    /// 50 million URLs through the frontier and its store, with no network
    Frontier,
    /// Debian's documentation sites, beside wget and spider
    Real,
    /// 5,000 sites at a 2 s pause
    Broad,
    /// 30,000 sites at a 10 s pause
    Wide,
    /// A million seeds for 30 s
    Million,
    /// A million seeds to the end, a third of them parked
    Country,
    /// HTTPS, DNS, latency and closed connections
    Web,
    /// A repeat and an only-new harvest of the Python docs, beside the first
    Repeat,
    /// A harvest beside a history of 50 million captures
    History,
    /// 100,000 sites with the console open, beside the same without
    Console,
    /// 1, 2 and 4 workers on one PostgreSQL
    Cluster,
    /// 200 kills at random moments
    Soak,
    /// 200 kills of a home's service and of its harvests
    Service,
    /// A home's console with 100,000 targets
    Register,
    /// A broad harvest in a home, beside the same outside one
    Shared,
    /// `--browser auto` beside `always`, on documentation, a React app and a Vue app
    Browser,
    /// `serve` beside pywb, look-ups in 10 million captures, and `export` through `wacz validate`
    Replay,
    /// Start-up, look-up and export in collections of 1,000 and 10,000 harvests
    Harvests,
    /// DokuWiki, WordPress, MediaWiki and cgit: how soon the current pages are in, and what is wasted
    Applications,
    /// Ten site generators, viewers and consent dialogs: how much of a reader's visit is held, and replays
    Readers,
    /// `--tabs 4` beside `--tabs 1`, on 200 scripted sites at a 1 s pause
    Tabs,
    /// Indexing the documentation sites, and finding their own index terms, beside SQLite's FTS5
    Ranking,
    /// Indexing and searching a million pages, and exporting them as Parquet
    Search,
    /// Erasing one page from 10 GB
    Erasure,
}

/// Measures the `messor` that lies beside this program
#[derive(Parser)]
struct Arguments {
    /// All of them, if none is named
    workloads: Vec<Workload>,
    /// Shrinks the workloads, for a quick look
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// Limits `applications` and `readers` to this one. Repeatable
    #[arg(long = "application", value_name = "NAME", value_parser = application_names())]
    applications: Vec<String>,
    #[command(flatten)]
    readers: readers::Options,
}

fn application_names() -> PossibleValuesParser {
    let programs = Application::value_variants().iter().filter_map(Application::to_possible_value);
    let others = readers::APPLICATIONS.into_iter().filter(|name| Application::from_str(name, false).is_err());
    PossibleValuesParser::new(programs.chain(others.map(Into::into)))
}

/// Those of a workload's applications that are named, or all if none is.
fn chosen<T: Copy>(all: &[T], names: &[String], name: fn(T) -> String) -> Result<Vec<T>> {
    let chosen: Vec<T> =
        all.iter().copied().filter(|&one| names.is_empty() || names.contains(&name(one))).collect();
    if chosen.is_empty() {
        return Err(format!("this workload does not have {}", names.join(" or ")).into());
    }
    Ok(chosen)
}

fn main() -> Result<ExitCode> {
    let Arguments { mut workloads, scale, applications, readers } = Arguments::parse();
    if workloads.is_empty() {
        workloads = Workload::value_variants().to_vec();
    }
    process::raise_file_limit()?;
    let scaled = |size: usize| ((size as f64 * scale) as usize).max(1);
    let mut all_passed = true;
    for workload in workloads {
        println!("{workload:?}");
        let scratch = tempfile::tempdir()?;
        let work = scratch.path();
        let passed = match workload {
            Workload::Frontier => frontier::run(work, scaled(500_000), scaled(5_000_000))?,
            Workload::Real => rivals::run(work)?,
            Workload::Broad => crawls::broad(work, scaled(5000), 2)?,
            Workload::Wide => crawls::broad(work, scaled(30_000), 10)?,
            Workload::Country => country::run(work, scaled(1_000_000))?,
            Workload::Million => crawls::million(work, scaled(1_000_000))?,
            Workload::Web => crawls::web(work, scaled(3000))?,
            Workload::Repeat => repeat::shares(work)?,
            Workload::History => repeat::history(work, scaled(50_000_000))?,
            Workload::Console => console::run(work, scaled(100_000))?,
            Workload::Cluster => cluster::run(work, scaled(2400))?,
            Workload::Soak => soak::run(work, scaled(200))?,
            Workload::Service => home::kills(work, scaled(200))?,
            Workload::Register => home::console(work, scaled(100_000))?,
            Workload::Shared => home::shared(work, scaled(1500))?,
            Workload::Browser => browser::run(work, scale)?,
            Workload::Replay => replay::run(work, scale)?,
            Workload::Harvests => replay::harvests::run(work, scaled(1000), scaled(10_000))?,
            Workload::Applications => {
                let chosen = chosen(Application::value_variants(), &applications, Application::name)?;
                applications::run(work, &chosen, scaled(300))?
            }
            Workload::Readers => {
                readers::run(work, &chosen(&readers::APPLICATIONS, &applications, str::to_owned)?, &readers)?
            }
            Workload::Tabs => tabs::run(work, scaled(200))?,
            Workload::Ranking => search::ranking::run(work, scaled(200))?,
            Workload::Search => search::million::run(work, scaled(1_000_000))?,
            Workload::Erasure => erasure::run(work, scaled(10_000))?,
        };
        println!("  {}", if passed { "passed" } else { "FAILED" });
        all_passed &= passed;
    }
    Ok(ExitCode::from(u8::from(!all_passed)))
}
