//! `messor export`.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::{ArgGroup, Args};
use messor_collection::{Access, Archive, Collection, Home, Period, collections_in};
use messor_export::{
    Bagged, ExportOptions, Exported, Tabled, export_bag, export_parquet, export_part_as_bag, export_wacz,
};
use messor_model::Extent;
use messor_reports::Error;
use messor_text::{Kind, Selection};

use super::serve::{open, title};
use super::{complain, counted, print};

#[derive(Args)]
#[command(group = ArgGroup::new("format").required(true))]
pub(crate) struct Arguments {
    /// A collection, or a folder of WARC files from any tool; for --parquet also a home
    dir: PathBuf,
    /// Write this WACZ file
    #[arg(long, value_name = "FILE", group = "format")]
    wacz: Option<PathBuf>,
    /// Write a BagIt bag into this new folder: a whole collection with its settings, logs and reports, or what is chosen
    #[arg(long, value_name = "FOLDER", group = "format")]
    bagit: Option<PathBuf>,
    /// Write tables of captures, texts and links into this new folder
    #[arg(long, value_name = "FOLDER", group = "format")]
    parquet: Option<PathBuf>,
    /// Only this site, this folder with its final slash, or *.domain. Repeatable
    #[arg(long, value_name = "NAME")]
    site: Vec<Extent>,
    /// Only captures from this year, month or day on, in UTC
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// Only captures up to and with this one
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
    /// Only html, text, pdf, word, excel, powerpoint, image, audio, video or other. Repeatable
    #[arg(long = "type", value_name = "TYPE", value_parser = kind)]
    kind: Vec<Kind>,
    /// Only this harvest, as named in DIR/harvests, with the originals that its revisits need
    #[arg(long, value_name = "NAME")]
    harvest: Option<String>,
    /// The package's title [default: the folder's name]
    #[arg(long, value_name = "S")]
    title: Option<String>,
    /// Access rules, which say what to leave out [default: each access.toml that a WARC lies under]
    #[arg(long, value_name = "FILE")]
    access: Option<PathBuf>,
    /// Ignore the access rules, for a preservation copy that is not to be handed out
    #[arg(long, conflicts_with = "access")]
    complete: bool,
}

fn failure(error: messor_export::Error) -> Error {
    match error {
        messor_export::Error::Usage(problem) => Error::Usage(problem),
        other => Error::Failed(other.to_string()),
    }
}

pub(super) fn kind(text: &str) -> Result<Kind, &'static str> {
    Kind::named(text)
        .ok_or("the types are html, text, pdf, word, excel, powerpoint, image, audio, video and other")
}

pub(crate) fn run(arguments: &Arguments) -> super::Result {
    let Arguments { dir, wacz, bagit, parquet, harvest, complete, .. } = arguments;
    // A package has one set of rules, and a home has one for each collection.
    if Home::at(dir).is_some() && parquet.is_none() {
        return Err(Error::Usage(messor_collection::Error::IsHome(dir.clone()).to_string()));
    } else if let Some(wacz) = wacz.as_ref().filter(|wacz| !messor_collection::is_wacz(wacz)) {
        return Err(Error::Usage(format!("--wacz {}: the name must end in .wacz", wacz.display())));
    }
    let period = Period::parse(arguments.from.as_deref(), arguments.to.as_deref()).map_err(Error::Usage)?;
    let selection = &Selection { sites: arguments.site.clone(), period, kinds: arguments.kind.clone() };
    let title = &arguments.title.clone().unwrap_or_else(|| title(dir));
    let options = ExportOptions { harvest: harvest.as_deref(), title, selection };
    let archive = open(
        dir,
        if *complete { Access::unrestricted() } else { Access::open(dir, arguments.access.as_deref())? },
    )?;
    let (status, target) = match (wacz, bagit, parquet) {
        (Some(wacz), ..) => {
            (tell(&archive, export_wacz(&archive, &options, wacz).map_err(failure)?, wacz)?, wacz)
        }
        (_, Some(bag), _) if selection.is_all() && harvest.is_none() => {
            (write_bag(&archive, title, bag)?, bag)
        }
        (_, Some(bag), _) => {
            (tell(&archive, export_part_as_bag(&archive, &options, bag).map_err(failure)?, bag)?, bag)
        }
        (.., Some(folder)) => (write_tables(&archive, &options, folder)?, folder),
        _ => unreachable!("clap requires one of them"),
    };
    for root in collections_in(dir)? {
        if let Err(error) = Collection::at(&root).note_export(target) {
            complain(format_args!("warning: a later erasure will not know of this export: {error}"));
        }
    }
    Ok(status)
}

fn write_tables(archive: &Archive, options: &ExportOptions, folder: &Path) -> super::Result {
    let Tabled { captures, texts, links, unreadable } =
        export_parquet(archive, options, folder).map_err(failure)?;
    let rules = archive.view().access.rules().unwrap_or_default();
    let mut notes = String::from_iter(
        (unreadable > 0).then(|| format!(" The text of {} could not be read.", counted(unreadable, "file"))),
    );
    notes.extend((!rules.is_empty()).then_some(" What the access rules withhold is left out."));
    let [captures, texts, links] =
        [(captures, "capture"), (texts, "text"), (links, "link")].map(|(rows, noun)| counted(rows, noun));
    print(format_args!("Wrote {}: {captures}, {texts}, {links}.{notes}\n", folder.display()))
}

fn write_bag(archive: &Archive, title: &str, bag: &Path) -> super::Result {
    let index = archive.view().catalog().map_err(messor_collection::Error::from)?.index;
    if !index.rules().is_empty() || index.has_closed_grants().map_err(messor_collection::Error::from)? {
        return Err(Error::Usage(
            "a bag of a whole collection cannot obey the access rules; --complete makes a preservation copy, and \
             --site, --from, --to or --type a bag that obeys them"
                .into(),
        ));
    }
    let Bagged { files, bytes } = export_bag(&archive.root, title, bag).map_err(failure)?;
    print(format_args!(
        "Wrote {} ({}): {}.\n",
        bag.display(),
        ByteSize(bytes).display().si(),
        counted(files, "file")
    ))
}

fn tell(archive: &Archive, exported: Exported, target: &Path) -> super::Result {
    let Exported { captures, pages, originals, orphans, blocked, embargoed, damaged, bytes } = exported;
    if orphans > 0 {
        complain(format_args!(
            "warning: the collection lacks the originals of {}",
            counted(orphans, "revisit")
        ));
    }
    let originals = if originals == 0 {
        String::new()
    } else {
        format!(", {} from other harvests", counted(originals, "original"))
    };
    let (captures, pages, size) =
        (counted(captures, "capture"), counted(pages, "page"), ByteSize(bytes).display().si());
    let left_out =
        [(blocked, "blocked capture"), (embargoed, "embargoed capture"), (damaged, "unreadable record")];
    let left_out: Vec<_> = left_out
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(count, noun))
        .collect();
    let rules = archive.view().access.rules().unwrap_or_default();
    let rule_files: Vec<_> = rules.files().map(|path| path.display().to_string()).collect();
    let left_out = match left_out.join(", ") {
        list if list.is_empty() => list,
        list => format!(
            "Left out under {}: {list}. --complete makes a preservation copy.\n",
            if rule_files.is_empty() {
                "the rule that granted access is closed".into()
            } else {
                rule_files.join(" and ")
            }
        ),
    };
    print(format_args!("Wrote {} ({size}): {captures}, {pages}{originals}.\n{left_out}", target.display()))
}
