//! The `messor` command: arguments in, one module per command.

mod commands;
mod log;
mod outlet;
mod progress;
mod reference;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use messor_job::{LogFormat, Settings};
use messor_reports::Error;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Pages and records are allocated on one thread and freed on another. Huge pages are off, because
/// clearing them again and again costs a tenth of a harvest's CPU time. Version 2 gives freed memory back
/// sooner than version 3, which takes a tenth off the peak.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An archival web harvester: it keeps every page that a reader can reach, and can say why any URL is missing
#[derive(Parser)]
#[command(name = "messor", version, max_term_width = 100)]
#[command(
    after_help = "Exit status: 0 done, although single URLs may have failed; 1 the job failed, no seed could be \
    fetched, verify found damage, or audit found something at or above --fail-on; 2 wrong usage or job file; 130 or 143 stopped by a signal, and resumable."
)]
enum Command {
    /// Harvest into a collection, or resume its unfinished harvest
    #[command(long_about = None, after_help = "Durations read like 0, 250ms, 10s, 2h; sizes like 500kB, 10MB, 1GiB. \
        Any limit can be none.\nExample: messor crawl https://example.org/ --out example")]
    Crawl(Box<Settings>),
    /// Show the progress and totals of the newest harvest, also while it runs
    Status {
        /// The collection's folder
        dir: PathBuf,
        /// An earlier harvest, by its name in harvests/ or the start of that, such as 2026-03
        #[arg(long, value_name = "NAME")]
        harvest: Option<String>,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Tell what became of a URL in the newest harvest, and which pages led to it
    Why {
        /// The folder of a collection or a home
        dir: PathBuf,
        /// The URL, or a bare host name with its path
        url: String,
        /// An earlier harvest, by its name in harvests/ or the start of that, such as 2026-03
        #[arg(long, value_name = "NAME")]
        harvest: Option<String>,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Make a home: a folder of collections that share defaults, courtesy and a register of targets
    Init {
        /// The home's folder, which need not exist yet
        home: PathBuf,
    },
    /// Import, list or export a home's targets
    Register {
        /// The home's folder
        home: PathBuf,
        #[command(subcommand)]
        action: commands::home::RegisterAction,
    },
    /// Harvest a home's targets when they are due, with its console, until stopped
    Run {
        /// The home's folder
        home: PathBuf,
        /// The console's address; a port alone means loopback [default: that in home.toml, or 8080 if it is free]
        #[arg(long, value_name = "ADDR", value_parser = commands::serve::listening_address)]
        console: Option<std::net::SocketAddr>,
    },
    /// Say who may use a home's console
    Users {
        /// The home's folder
        home: PathBuf,
        #[command(subcommand)]
        action: commands::home::UserAction,
    },
    /// Show a site's owner what an archive would lose, and how to fix it
    #[command(long_about = None, after_help = "Example: messor audit https://example.org/ --out audit")]
    Audit(Box<messor_audit::Settings>),
    /// Change a running or interrupted harvest, as the console does
    Steer {
        /// The folder of a collection or a home
        dir: PathBuf,
        /// With block: only show the queued URLs that it would drop
        #[arg(long, global = true)]
        preview: bool,
        #[command(flatten)]
        source: messor_harvest::Source,
        #[command(subcommand)]
        action: messor_harvest::Action,
    },
    /// Print every request that a site got, as CSV, for answering its webmaster
    Requests {
        /// The folder of a collection or a home
        dir: PathBuf,
        /// The site's host name
        site: String,
    },
    /// Have a cluster fetch again what a worker whose disk is gone had not uploaded
    Requeue {
        /// The collection's folder of any other worker
        dir: PathBuf,
        /// The lost worker's name, as status lists it
        worker: String,
    },
    /// Check structure and digests, and for a collection also its indexes, manifest and revisits
    Verify(commands::verify::Arguments),
    /// Erase a page, a folder or a site from the archive for good, and keep a record of that
    Erase(commands::erase::Arguments),
    /// Print a sorted CDXJ index of WARC, ARC and WACZ files from any tool
    Index {
        /// Plain or gzipped
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Print the seeds for the next harvest: each site in scope that answered in the last three full ones
    Seeds(commands::seeds::Arguments),
    /// Print the figures for an annual report, as ISO/TR 14873 has them, as CSV
    Stats(commands::stats::Arguments),
    /// Let a collection deduplicate against another archive's captures
    Prime {
        /// The collection's folder, which need not exist yet
        dir: PathBuf,
        /// That archive's CDX or CDXJ indexes, plain or gzipped
        #[arg(required = true, value_name = "INDEX")]
        indexes: Vec<PathBuf>,
    },
    /// Print a Heritrix 3 job as a job file, with comments on all that does not carry over
    Convert {
        /// Its crawler-beans.cxml
        file: PathBuf,
    },
    /// Replay a collection, a folder of WARC files or a WACZ file in a web browser
    Serve(commands::serve::Arguments),
    /// Replay pages in Chromium from the archive alone, and report what is missing
    Check(Box<commands::check::Arguments>),
    /// Find archived pages by their words, or index what is new
    Search(commands::search::Arguments),
    #[command(hide = true, name = messor_text::PDF_COMMAND)]
    ReadPdf,
    /// Package a collection as one WACZ file, as a BagIt bag, or as Parquet tables
    Export(commands::export::Arguments),
    /// Send the finished WARCs that are still outstanding to S3-compatible storage or a vault
    Upload(commands::upload::Arguments),
    /// Harvest small built-in sites on loopback, for a first look with no network
    Demo {
        /// Run a home here, with its console and replay, until stopped [default in a terminal: messor-demo-home]
        #[arg(long, value_name = "DIR")]
        home: Option<PathBuf>,
        /// Only harvest one site into this collection [default in a script: messor-demo]
        #[arg(long, value_name = "DIR", conflicts_with = "home")]
        out: Option<PathBuf>,
    },
    /// Print a script that completes messor's commands and options in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the help of all commands as Markdown
    #[command(hide = true)]
    Reference,
}

/// clap repeats a value that it refuses, and with it any password.
fn refuse(error: &clap::Error) -> ExitCode {
    let (text, hidden) = (error.to_string(), messor_seeds::without_secrets(&error.to_string()));
    if hidden == text || !error.use_stderr() {
        error.exit();
    }
    log::write_line(hidden.into_bytes());
    outlet::ERR.flush();
    ExitCode::from(2)
}

fn main() -> ExitCode {
    // Most panics cost one URL, and the thread goes on.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("messor {panic}\nThis is a bug; please report it.");
        if std::thread::current().name() == Some("main") {
            outlet::ERR.flush();
        }
    }));
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(error) => return refuse(&error),
    };
    // A job file that cannot be read is reported in a moment.
    let log_format = match &command {
        Command::Crawl(settings) => {
            settings.with_job_file().map_or(settings.log_format, |all| all.log_format)
        }
        _ => None,
    };
    let log_format = log_format.unwrap_or(LogFormat::Text);
    log::start(log_format);
    // Where raising it is refused, the present limit holds.
    let most_files = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: most_files, maximum: most_files });
    let result = match command {
        Command::Crawl(settings) => commands::crawl::run(&settings, log_format),
        Command::Status { dir, harvest, json } => messor_reports::status_of(&dir, harvest.as_deref())
            .and_then(|status| commands::answer(&status, json)),
        Command::Why { dir, url, harvest, json } => harvest
            .map_or_else(
                || messor_reports::why(&dir, &url),
                |name| messor_reports::why_in_harvest(&dir, &name, &url),
            )
            .and_then(|why| commands::answer(&why, json)),
        Command::Init { home } => commands::home::init(&home),
        Command::Register { home, action } => commands::home::register(&home, action),
        Command::Run { home, console } => commands::service::run(&home, console),
        Command::Users { home, action } => commands::home::users(&home, action),
        Command::Audit(settings) => commands::audit::run(&settings),
        Command::Steer { dir, preview, source, action } => {
            commands::steer::run(&dir, action, source, preview)
        }
        Command::Requests { dir, site } => commands::requests::run(&dir, &site),
        Command::Requeue { dir, worker } => {
            messor_harvest::requeue(&dir, &worker).map_err(Error::from).and_then(|urls| {
                commands::print(format_args!(
                    "URLs queued again: {urls}. Start the workers if they have ended.\n"
                ))
            })
        }
        Command::Verify(arguments) => commands::verify::run(&arguments),
        Command::Erase(arguments) => commands::erase::run(arguments),
        Command::Index { files } => commands::index::run(&files),
        Command::Seeds(arguments) => commands::seeds::run(&arguments),
        Command::Stats(arguments) => commands::stats::run(&arguments),
        Command::Prime { dir, indexes } => commands::prime::run(&dir, &indexes),
        Command::Convert { file } => commands::convert::run(&file),
        Command::Serve(arguments) => commands::serve::run(&arguments),
        Command::Check(arguments) => commands::check::run(&arguments),
        Command::Search(arguments) => commands::search::run(&arguments),
        Command::ReadPdf => commands::search::read_pdf(),
        Command::Export(arguments) => commands::export::run(&arguments),
        Command::Upload(arguments) => commands::upload::run(&arguments),
        Command::Demo { home, out } => commands::demo::run(home, out),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "messor", &mut script);
            commands::print(String::from_utf8_lossy(&script))
        }
        Command::Reference => commands::print(reference::markdown(Command::command())),
    };
    let status = result.unwrap_or_else(|error| {
        tracing::error!("{error}");
        ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
    });
    outlet::ERR.flush();
    status
}
