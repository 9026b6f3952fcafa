//! Erases a page, a folder or a site from collections, for good.
//!
//! The order is recorded first, so no harvest fetches it again. Then all is done that needs the captures to be still
//! there, and they go last. So whatever is left to do after a crash, the same order finds it.

mod aim;
mod copies;
mod error;
mod survey;
mod traces;

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use itertools::Itertools;
use messor_collection::{
    Access, Archive, BAG_MARK, Catalog, Collection, Context, Disk, Erasures, Event, Home, Order, Removal,
    Stamp, finish_removal, is_wacz, names_in, remove_records,
};
use messor_harvest::{in_cluster, share_erasures};
use messor_search::{Indexer, indexed_folders_around};
use messor_warc::Fields;

use aim::Aim;
pub use error::Error;
use error::Result;
use survey::Survey;
pub use survey::{Findings, Tally};

const INDEXING_WAIT: Duration = Duration::from_secs(30);

/// What an erasure has done, or would do.
#[derive(Debug, Default)]
pub struct Erasure {
    pub findings: Findings,
    /// The WARCs, checks and tails that change.
    pub files: Vec<PathBuf>,
    pub revisits_made_whole: u64,
    /// Copies that messor knows of and cannot change.
    pub out_of_reach: Vec<String>,
    /// What is left to do, and why.
    pub unfinished: Vec<String>,
}

/// Collections whose revisits may refer to one another's WARCs.
struct Group {
    root: PathBuf,
    collections: Vec<Collection>,
}

fn groups_in(root: &Path) -> Result<Vec<Group>> {
    let alone = |root: PathBuf| Group { collections: vec![Collection::at(&root)], root };
    if [root.join(BAG_MARK), root.join("..").join(BAG_MARK)].iter().any(|mark| mark.exists()) {
        let advice = "erase in its collection, and export it anew";
        return Err(Error::Usage(format!(
            "{} is a bag, which any change would break; {advice}",
            root.display()
        )));
    } else if let Some(home) = Home::at(root) {
        return Ok(home.with_trials()?.into_iter().map(alone).collect());
    } else if Collection::at(root).is_harvested() {
        return Ok(vec![alone(root.to_owned())]);
    }
    let inside = names_in(root)?.into_iter().map(|name| Collection::at(&root.join(name)));
    match inside.filter(Collection::is_harvested).collect_vec() {
        collections if collections.is_empty() => {
            Err(messor_collection::Error::NoHarvest(root.to_owned()).into())
        }
        collections => Ok(vec![Group { root: root.to_owned(), collections }]),
    }
}

/// Lists what [`erase`] would do, and changes nothing.
pub fn preview(root: &Path, order: &Order) -> Result<Erasure> {
    let (aim, mut erasure) = (Aim::of(order)?, Erasure::default());
    for group in groups_in(root)? {
        group.survey(&aim, &mut erasure)?;
        erasure.unfinished.extend(group.check_all_workers_are_here().err().map(|error| error.to_string()));
    }
    erasure.note_home_around(root);
    Ok(erasure)
}

/// `root` is a collection, a home, or a folder with the collections of a cluster's workers.
pub fn erase(root: &Path, order: &Order, disk: &Disk) -> Result<Erasure> {
    let (aim, groups, mut erasure) = (Aim::of(order)?, groups_in(root)?, Erasure::default());
    let only_one = File::open(root).cannot("open", root)?;
    only_one
        .try_lock()
        .map_err(|_| Error::Refused(format!("another erasure is under way in {}", root.display())))?;
    if Home::at(root).is_some() {
        Erasures::of(root).note(disk, Event::Ordered(order.clone()))?;
    }
    for group in groups {
        if let Err(error) = group.erase(order, &aim, disk, &mut erasure) {
            erasure.unfinished.push(error.to_string());
        }
    }
    erasure.note_home_around(root);
    Ok(erasure)
}

fn tell_cluster(collection: &Collection, disk: &Disk) -> Result<()> {
    let cluster = collection.newest()?.as_ref().map(in_cluster).transpose()?.flatten();
    Ok(cluster.map_or(Ok(()), |(mut database, _)| share_erasures(&mut database, collection, disk))?)
}

/// A home updates its index after each harvest, which is worth a short wait.
fn open_indexer(folder: &Path) -> Result<Indexer> {
    let began = Instant::now();
    loop {
        match Indexer::open(folder, None, false, |_| {}) {
            Err(messor_search::Error::Busy(_)) if began.elapsed() < INDEXING_WAIT => {
                std::thread::sleep(INDEXING_WAIT / 200)
            }
            opened => return Ok(opened?),
        }
    }
}

impl Erasure {
    fn note_home_around(&mut self, root: &Path) {
        let home = Home::of(root)
            .map(|home| format!("the other collections of {}; name that folder", home.root.display()));
        self.out_of_reach.extend(home);
    }
}

impl Group {
    fn catalog(&self) -> Result<Catalog> {
        Ok(Archive::open(&self.root, Access::unrestricted(), |_| {})?.view().catalog()?)
    }

    fn survey(&self, aim: &Aim, erasure: &mut Erasure) -> Result<(Catalog, Survey)> {
        let catalog = self.catalog()?;
        let has_checks = self.collections.iter().any(|collection| collection.root.join("checks").is_dir());
        let survey = Survey::of(&catalog, aim, has_checks, &mut erasure.findings)?;
        erasure.revisits_made_whole += survey.dependents.values().map(|all| all.len() as u64).sum::<u64>();
        for name in survey.warcs() {
            match catalog.warcs.get(name).map(|warc| &warc.path) {
                Some(path)
                    if path.metadata().is_ok_and(|file| file.nlink() > 1)
                        && survey.holders.contains(name) =>
                {
                    erasure.files.push(path.clone());
                    erasure.out_of_reach.push(format!("the other hard links to {}", path.display()));
                }
                Some(path) => erasure.files.push(path.clone()),
                None => erasure
                    .unfinished
                    .push(format!("{name} holds some of it, and is not in {}", self.root.display())),
            }
        }
        for collection in &self.collections {
            erasure.files.extend(traces::checks(collection, aim, &survey)?);
            erasure.files.extend(traces::tails(collection, aim)?.into_keys());
            let inside = names_in(&collection.root)?.into_iter().map(|name| collection.root.join(name));
            let inside =
                inside.filter(|path| is_wacz(path)).filter_map(|path| std::path::absolute(path).ok());
            let exports =
                collection.exports()?.into_iter().chain(inside.map(|path| path.display().to_string()));
            erasure.out_of_reach.extend(exports.unique().map(|path| format!("the export {path}")));
        }
        Ok((catalog, survey))
    }

    fn erase(&self, order: &Order, aim: &Aim, disk: &Disk, erasure: &mut Erasure) -> Result<()> {
        let claims =
            self.collections.iter().map(|collection| Collection::claim(&collection.root, None, disk, None));
        let locks = match claims.collect::<std::result::Result<Vec<_>, _>>() {
            Err(messor_collection::Error::Locked(root)) => {
                // A harvest follows its home's record, so it fetches no more of it.
                let is_bound = Home::of(&root).map(|home| Erasures::of(&home.root).events()).transpose()?;
                let is_bound = is_bound.is_some_and(|events| events.contains(&Event::Ordered(order.clone())));
                if is_bound
                    && Survey::of(&self.catalog()?, aim, false, &mut Findings::default())?.holders.is_empty()
                {
                    return Ok(());
                }
                return Err(Error::Refused(format!(
                    "{} is being harvested; stop that, and resume it afterwards",
                    root.display()
                )));
            }
            locks => locks?,
        };
        for (collection, _) in &locks {
            finish_removal(disk, collection)?;
            if !collection.unfinished_warcs()?.is_empty()
                || collection.warcs()?.iter().any(|name| name.ends_with(".open"))
            {
                let root = collection.root.display();
                return Err(Error::Refused(format!(
                    "{root} has a harvest that crashed; resume it, and stop it with Ctrl-C"
                )));
            }
        }
        self.check_all_workers_are_here()?;
        let (catalog, survey) = self.survey(aim, erasure)?;
        let owner_of = |name: &str| {
            let path = &catalog.warcs.get(name)?.path;
            self.collections.iter().find(|collection| path.parent() == Some(&collection.archive()))
        };
        let foreign = survey.warcs().into_iter().filter(|name| owner_of(name).is_none());
        let foreign = foreign.filter_map(|name| catalog.warcs.get(name));
        erasure
            .unfinished
            .extend(foreign.map(|warc| format!("{} is no WARC of a harvest", warc.path.display())));
        for collection in &self.collections {
            Erasures::of(&collection.root).note(disk, Event::Ordered(order.clone()))?;
            if let Err(error) = tell_cluster(collection, disk) {
                erasure.unfinished.push(format!("its cluster's other workers may fetch it again: {error}"));
            }
            for check in traces::checks(collection, aim, &survey)? {
                traces::remove_check(disk, &check)?;
            }
            for (path, kept) in traces::tails(collection, aim)? {
                traces::cut_tail(disk, &path, &kept)?;
            }
            let is_own = |name: &&String| owner_of(name).is_some_and(|owner| owner.root == collection.root);
            traces::forget(disk, collection, aim, &survey.holders.iter().filter(is_own).collect_vec())?;
        }
        let mut indexers = Vec::new();
        for folder in
            self.collections.iter().flat_map(|collection| indexed_folders_around(&collection.root)).unique()
        {
            let mut indexer = open_indexer(&folder)?;
            if !survey.keys.is_empty() {
                indexer.forget(&survey.keys)?;
                let remains = |url| {
                    format!(
                        "the deleted documents of {url}, until Solr merges them away; update?optimize=true does so"
                    )
                };
                erasure.out_of_reach.extend(indexer.solr().map(remains));
            }
            indexers.push(indexer);
        }
        let none = BTreeMap::new();
        let is_screenshot = |fields: &Fields| {
            fields.get("WARC-Target-URI").is_some_and(|target| survey.is_screenshot(target))
                && fields.date().is_some_and(|date| aim.period.contains(Stamp::at(date)))
        };
        for warc in survey.dependents.keys().chain(&survey.depicting).unique() {
            let revisits = (&catalog, survey.dependents.get(warc).unwrap_or(&none));
            let removal = Removal { warc, is_unwanted: &is_screenshot, revisits };
            owner_of(warc).map(|owner| remove_records(disk, owner, &removal)).transpose()?;
        }
        let is_taken = |fields: &Fields| aim.takes_record(fields);
        let mut failures = Vec::new();
        for warc in &survey.holders {
            let Some(owner) = owner_of(warc) else { continue };
            let was_away = !owner.archive().join(warc).exists();
            remove_records(
                disk,
                owner,
                &Removal { warc, is_unwanted: &is_taken, revisits: (&catalog, &none) },
            )?;
            // At once, so that files from the store do not fill the disk.
            if was_away && failures.is_empty() {
                copies::replace_outdated(disk, owner, |failure| failures.push(failure))?;
            }
        }
        for collection in &self.collections {
            copies::replace_outdated(disk, collection, |failure| erasure.unfinished.push(failure))?;
        }
        Ok(indexers.into_iter().try_for_each(|indexer| indexer.finish().map(drop))?)
    }

    /// Any worker of any harvest may hold what is to go, or revisits that need it.
    fn check_all_workers_are_here(&self) -> Result<()> {
        let harvests: Vec<_> =
            self.collections.iter().map(Collection::harvests).flatten_ok().try_collect()?;
        for harvest in harvests.iter().rev().unique_by(|harvest| &harvest.cluster) {
            let Some((mut database, _)) = in_cluster(harvest)? else { continue };
            let workers = database.all_workers().map_err(messor_harvest::Error::from)?;
            if let Some(absent) =
                workers.iter().find(|worker| harvests.iter().all(|here| here.tag != worker.tag))
            {
                return Err(Error::Refused(format!(
                    "the worker at {} may hold it too, or revisits that need it; name a folder that has the collections \
                     of all workers, or links to them. If that worker is gone for good, remove harvests/*/{} in each",
                    absent.place,
                    messor_collection::CLUSTER
                )));
            }
        }
        Ok(())
    }
}
