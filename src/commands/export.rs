//! `messor export`.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::Args;
use messor_collection::{Access, Collection, Home};
use messor_export::{Bagged, ExportOptions, Exported, export_bag, export_wacz};
use messor_reports::Error;

use super::serve::{open, title};
use super::{complain, counted, print};

#[derive(Args)]
pub(crate) struct Arguments {
    /// A collection, or a folder of WARC files from any tool
    dir: PathBuf,
    /// Write this WACZ file
    #[arg(long, value_name = "FILE", required_unless_present = "bagit")]
    wacz: Option<PathBuf>,
    /// Write a collection, with its settings, logs and reports, as a BagIt bag into this new folder
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["wacz", "harvest", "access"])]
    bagit: Option<PathBuf>,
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

pub(crate) fn run(arguments: &Arguments) -> super::Result {
    let Arguments { dir, wacz, bagit, complete, .. } = arguments;
    // A package has one set of rules, and a home has one for each collection.
    if Home::at(dir).is_some() {
        return Err(Error::Usage(messor_collection::Error::IsHome(dir.clone()).to_string()));
    }
    let title = arguments.title.clone().unwrap_or_else(|| title(dir));
    let access =
        if *complete { Access::unrestricted() } else { Access::open(dir, arguments.access.as_deref())? };
    let (status, target) = match (wacz, bagit) {
        (Some(wacz), _) => (write_wacz(arguments, &title, access, wacz)?, wacz),
        (_, Some(bag)) => (write_bag(dir, &title, access, bag)?, bag),
        _ => unreachable!("clap requires one of them"),
    };
    if let Err(error) = Collection::at(dir).note_export(target) {
        complain(format_args!("warning: a later erasure will not know of this export: {error}"));
    }
    Ok(status)
}

fn write_bag(dir: &Path, title: &str, access: Access, bag: &Path) -> super::Result {
    let index = open(dir, access)?.view().catalog().map_err(messor_collection::Error::from)?.index;
    if !index.rules().is_empty() || index.has_closed_grants().map_err(messor_collection::Error::from)? {
        return Err(Error::Usage("a bag holds whole files, so it cannot obey the access rules; --complete makes a preservation copy".into()));
    }
    let Bagged { files, bytes } = export_bag(dir, title, bag).map_err(failure)?;
    print(format_args!(
        "Wrote {} ({}): {}.\n",
        bag.display(),
        ByteSize(bytes).display().si(),
        counted(files, "file")
    ))
}

fn write_wacz(arguments: &Arguments, title: &str, access: Access, wacz: &Path) -> super::Result {
    let Arguments { dir, harvest, .. } = arguments;
    if wacz.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("wacz")) {
        return Err(Error::Usage(format!("--wacz {}: the name must end in .wacz", wacz.display())));
    }
    let options = ExportOptions { harvest: harvest.as_deref(), title };
    let archive = open(dir, access)?;
    let Exported { captures, pages, originals, orphans, blocked, embargoed, damaged, bytes } =
        export_wacz(&archive, &options, wacz).map_err(failure)?;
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
    print(format_args!("Wrote {} ({size}): {captures}, {pages}{originals}.\n{left_out}", wacz.display()))
}
