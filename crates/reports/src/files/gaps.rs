//! `gaps.csv`, and the estimate of what a harvest has missed.

use std::io;
use std::path::Path;

use messor_collection::Harvest;
use messor_frontier::{Account, Gap, Progress, Reason};
use messor_judge::Estimate;
use messor_model::Stage;

use super::{Leaders, as_text};
use crate::gaps::{GapRow, gaps_of};

pub(super) const COLUMNS: &str =
    "site,kind,urls,sampled,real,example,remedy,missed,missed low,missed high,evidence";

#[derive(Debug, Default)]
pub(crate) struct Completeness {
    pub(crate) missed: Estimate,
    /// By how much may be missing in them.
    pub(crate) largest: Leaders<GapRow>,
    over_quota: u64,
}

fn csv_line(row: &GapRow) -> io::Result<Vec<u8>> {
    let GapRow { site, kind, urls, sampled, real, example, remedy, missed, evidence } = row;
    let mut line = csv::WriterBuilder::new().has_headers(false).buffer_capacity(512).from_writer(Vec::new());
    line.serialize((
        as_text(site),
        kind,
        urls,
        sampled,
        real,
        as_text(example),
        remedy,
        missed,
        as_text(evidence),
    ))?;
    line.into_inner().map_err(|error| error.into_error())
}

impl Completeness {
    /// Gives each of the site's lines to `write`, with its weight.
    pub(super) fn add(
        &mut self,
        account: &Account,
        root: &Path,
        harvest: &Harvest,
        mut write: impl FnMut(u64, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        self.missed = self.missed + account.missed();
        self.over_quota += account.over_quota;
        for row in gaps_of(account, root, harvest) {
            let weight = row.missed.likely.min(u32::MAX.into()) << 32 | row.missed.high.min(u32::MAX.into());
            write(weight, &csv_line(&row)?)?;
            self.largest.add(weight, || row);
        }
        Ok(())
    }

    /// Stands for the sites that were never taken up, since their domains had too many.
    pub(super) fn sites_turned_away(&self, progress: &Progress) -> Account {
        let urls = progress.count(Stage::Quota).saturating_sub(self.over_quota);
        let gaps = Vec::from_iter((urls > 0).then(|| Gap::new(Reason::Quota, urls)));
        Account { site: "*".into(), gaps, ..Account::default() }
    }
}
