//! A harvest's reports. They are read off its state site by site, so their memory does not grow with it.

mod change;
mod domains;
mod gaps;
mod heritrix;
mod incidents;
mod page;
mod sites;
mod sorted;

use std::cmp::Ordering;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};

use messor_collection::{Collection, Context, Disk, Harvest};
use messor_frontier::{Account, Policy, Progress, Shelf};
use messor_harvest::RunState;
use messor_model::{Key, as_text, site_key};

use crate::error::{Error, Result};
pub(crate) use domains::Kinds;
pub(crate) use gaps::Completeness;
pub(crate) use incidents::{Cases, Digest, write as write_incidents};

/// Each site's `Account`, in the order of their keys. Later harvests and `messor seeds` read it.
pub(crate) const SITES: &str = "sites.jsonl";
/// Rows that the HTML report shows of a list; the CSV files have all.
const ROWS: usize = 25;

/// What the reports are about.
pub(crate) struct Subject<'a> {
    pub(crate) collection: &'a Collection,
    pub(crate) harvest: &'a Harvest,
    pub(crate) disk: &'a Disk,
    pub(crate) policy: &'a Policy,
    pub(crate) progress: &'a Progress,
    pub(crate) run_state: &'a RunState,
    pub(crate) digest: &'a Digest,
    /// Given whether any site gave errors.
    pub(crate) headline: &'a dyn Fn(bool) -> String,
}

/// Writes the reports of a finished harvest. Gives the sites that gave errors, what is missing, and the kinds of domain.
pub(crate) fn write(shelf: &mut impl Shelf, subject: &Subject) -> Result<(Cases, Completeness, Kinds)> {
    let survey = sites::write(shelf, subject)?;
    heritrix::write_totals(subject, &survey)?;
    let change = change::write(subject)?;
    page::write(subject, &survey, change.as_ref())?;
    let mut failing = Cases::default();
    survey.failing.rows().for_each(|site| failing.add(|| format!("{}: {}", site.site, site.detail)));
    Ok((Cases { count: survey.failing.count, ..failing }, survey.completeness, survey.kinds))
}

pub(crate) fn accounts_of(harvest: &Harvest) -> Result<impl Iterator<Item = Result<(Key, Account)>> + use<>> {
    let path = harvest.folder.join(SITES);
    let lines = BufReader::new(File::open(&path).cannot("read", &path)?).lines().zip(1_u64..);
    Ok(lines.map(move |(line, number)| {
        let account: Account = serde_json::from_str(&line.cannot("read", &path)?)
            .map_err(|error| Error::Failed(format!("{}, line {number}: {error}", path.display())))?;
        Ok((site_key(&account.site), account))
    }))
}

/// Searches a finished harvest's accounts by halving.
pub fn find_account(harvest: &Harvest, site: &str) -> Result<Option<Account>> {
    let path = harvest.folder.join(SITES);
    let search = || {
        let mut file = BufReader::new(File::open(&path)?);
        let (mut low, mut high, mut line) = (0, file.get_ref().metadata()?.len(), String::new());
        while low < high {
            let middle = low.midpoint(high);
            let mut start = file.seek(SeekFrom::Start(middle.saturating_sub(1)))?;
            start += if middle > 0 { file.skip_until(b'\n')? as u64 } else { 0 };
            line.clear();
            file.read_line(&mut line)?;
            let account = (start < high).then(|| serde_json::from_str::<Account>(&line)).transpose()?;
            match account.as_ref().map(|account| site_key(&account.site).cmp(&site_key(site))) {
                Some(Ordering::Equal) => return Ok(account),
                Some(Ordering::Less) => low = start + line.len() as u64,
                _ => high = middle,
            }
        }
        std::io::Result::Ok(None)
    };
    if path.exists() { Ok(search().cannot("read", &path)?) } else { Ok(None) }
}

/// The rows of a list that weigh most, and how many it has in all.
#[derive(Debug)]
pub(crate) struct Leaders<T> {
    pub(crate) count: u64,
    rows: Vec<(u64, T)>,
}

impl<T> Default for Leaders<T> {
    fn default() -> Self {
        Self { count: 0, rows: Vec::new() }
    }
}

impl<T> Leaders<T> {
    fn add(&mut self, weight: u64, row: impl FnOnce() -> T) {
        self.count += 1;
        let at = self.rows.partition_point(|(other, _)| *other >= weight);
        if at < ROWS {
            self.rows.insert(at, (weight, row()));
            self.rows.truncate(ROWS);
        }
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &T> {
        self.rows.iter().map(|(_, row)| row)
    }

    fn more(&self) -> u64 {
        self.count - self.rows.len() as u64
    }
}
