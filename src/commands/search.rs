//! `messor search`.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use messor_collection::Access;
use messor_model::{count, size, spelled};
use messor_reports::Error;
use messor_search::{Hit, Indexer, Progress, Query, Results, Searcher};
use serde_json::{Map, Value, json};

use super::serve::{open, warn};
use super::{complain, print};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A home, a collection, or a folder of WARC files from any tool
    dir: PathBuf,
    /// Words, "a phrase", and -words to leave out; put those in quotes, as 'owl -barn'
    #[arg(required_unless_present_any = ["update", "rebuild", "site", "kind", "language", "collection"])]
    words: Vec<String>,
    /// Index what is new
    #[arg(long)]
    update: bool,
    /// Throw the index away, and make it anew
    #[arg(long)]
    rebuild: bool,
    /// Keep the index in this collection of Apache Solr, such as http://localhost:8983/solr/archive; none is the
    /// embedded index [default: where it is]
    #[arg(long, value_name = "URL")]
    solr: Option<String>,
    /// Only this site with its subdomains, or this folder. Repeatable
    #[arg(long, value_name = "NAME")]
    site: Vec<String>,
    /// Only captures from this year, month or day on
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// Only captures up to and with this one
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
    /// html, text, pdf, word, excel or powerpoint; image finds pictures by their captions. Repeatable
    #[arg(long = "type", value_name = "TYPE", value_parser = super::export::kind)]
    kind: Vec<messor_text::Kind>,
    /// Only pages in this language, such as da. Repeatable
    #[arg(long, value_name = "CODE")]
    language: Vec<String>,
    /// Only this collection of a home. Repeatable
    #[arg(long, value_name = "NAME")]
    collection: Vec<String>,
    /// How many results to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// How many to pass over
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
    /// Access rules [default: each access.toml that a WARC lies under]
    #[arg(long, value_name = "FILE")]
    access: Option<PathBuf>,
    /// Print one JSON object, with the facets and the hits in each year
    #[arg(long)]
    json: bool,
}

pub(super) fn failure(error: messor_search::Error) -> Error {
    match error {
        messor_search::Error::Collection(error) => error.into(),
        messor_search::Error::Usage(_) | messor_search::Error::NoIndex(_) => Error::Usage(error.to_string()),
        other => Error::Failed(other.to_string()),
    }
}

fn update(Arguments { dir, solr, rebuild, .. }: &Arguments) -> Result<String, Error> {
    let indexer = Indexer::open(dir, solr.as_deref(), *rebuild, warn).map_err(failure)?;
    let style =
        ProgressStyle::with_template("{bar:30} {percent}% {msg}, {eta} left").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style);
    crate::log::set_bar(Some(bar.clone()));
    let show = |progress: &Progress| {
        if bar.length() != Some(progress.total) || progress.passed > bar.position() + progress.total / 2000 {
            bar.set_length(progress.total);
            bar.set_position(progress.passed);
            bar.set_message(count(progress.pages, "page"));
        }
    };
    let done = indexer.update(show);
    bar.finish_and_clear();
    let Progress { pages, pictures, bytes, unreadable, open, .. } = done.map_err(|error| match error {
        messor_search::Error::Solr { .. } => {
            Error::Failed(format!("{error}\nNothing is lost; the same command goes on from there."))
        }
        other => failure(other),
    })?;
    let mut text =
        format!("Indexed {} ({}) and {}.", count(pages, "page"), size(bytes), count(pictures, "picture"));
    text.extend((unreadable > 0).then(|| format!(" {} could not be read.", count(unreadable, "file"))));
    text.extend(
        (open > 0).then(|| format!(" Left for later, while still written: {}.", count(open, "WARC"))),
    );
    Ok(text)
}

fn as_json(Results { total, hits, facets, years, .. }: &Results) -> Value {
    let hit = |Hit { capture, title, snippet, kind, language, collection, source, versions, .. }: &Hit| {
        json!({
            "url": capture.url(), "captured": capture.stamp.to_string(), "title": title, "snippet": snippet.text(), "type": kind,
            "language": language, "collection": collection, "page": Some(source).filter(|source| !source.is_empty()),
            "versions": Vec::from_iter(versions.iter().map(ToString::to_string)),
        })
    };
    let facets = Map::from_iter(facets.iter().map(|(facet, values)| (facet.name().into(), json!(values))));
    json!({ "total": total, "results": Vec::from_iter(hits.iter().map(hit)), "facets": facets, "years": years })
}

fn as_text(results: &Results, noun: &str) -> String {
    let mut text = String::new();
    for (word, other) in &results.respelled {
        let _ = writeln!(text, "No {noun} has \"{word}\". These have \"{other}\".\n");
    }
    for Hit { capture, title, snippet, versions, source, .. } in &results.hits {
        let versions =
            if versions.len() > 1 { format!(", {} versions", versions.len()) } else { String::new() };
        let about = format!("{:.10}{versions}  {title}", capture.stamp.timestamp().to_string());
        let [url, about, words] = [
            spelled(capture.url()),
            about,
            if source.is_empty() { snippet.text() } else { format!("on {source}") },
        ]
        .map(|line| line.replace(char::is_control, " "));
        let _ = writeln!(text, "{url}\n  {}\n  {words}\n", about.trim_end());
    }
    let shown = if results.total > results.hits.len() as u64 {
        format!("; {} shown", results.hits.len())
    } else {
        String::new()
    };
    format!("{text}Found {}{shown}.\n", count(results.total, noun))
}

pub(crate) fn run(arguments: &Arguments) -> super::Result {
    let Arguments { dir, words, site, from, to, kind, language, collection, .. } = arguments;
    messor_collection::Period::parse(from.as_deref(), to.as_deref()).map_err(Error::Usage)?;
    let mut query = Query::parse(&words.join(" "));
    let kinds = Vec::from_iter(kind.iter().map(|kind| kind.name().to_owned()));
    let filters = [
        ("site", &site[..]),
        ("from", from.as_slice()),
        ("to", to.as_slice()),
        ("type", &kinds),
        ("lang", language),
        ("collection", collection),
    ];
    for (name, values) in filters {
        for value in values {
            query.filter(name, value);
        }
    }
    match (arguments.update || arguments.rebuild).then(|| update(arguments)).transpose()? {
        Some(summary) if words.is_empty() && query.is_empty() => return print(summary + "\n"),
        summary => summary.into_iter().for_each(complain),
    }
    let catalog = open(dir, Access::open(dir, arguments.access.as_deref())?)?
        .view()
        .catalog()
        .map_err(messor_collection::Error::from)?;
    let searcher = Searcher::of(dir);
    arguments.solr.iter().try_for_each(|url| searcher.check_engine(url)).map_err(failure)?;
    // A program gets what it asked for, or nothing.
    let search = if arguments.json { Searcher::search } else { Searcher::search_leniently };
    let results = search(&searcher, &catalog, &query, arguments.offset, arguments.limit).map_err(failure)?;
    let noun = if query.is_for_pictures() { "picture" } else { "page" };
    print(if arguments.json { format!("{}\n", as_json(&results)) } else { as_text(&results, noun) })
}

pub(crate) fn read_pdf() -> super::Result {
    Ok(ExitCode::from(u8::from(messor_text::read_pdf_as_child().is_err())))
}
