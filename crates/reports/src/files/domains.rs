//! `domains.csv`: each domain in scope with its kind, gathered from its sites by a sort on disk.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use messor_frontier::{Account, Amount};
use messor_model::{DomainKind, domain_name};
use messor_warc::LineSorter;
use serde::{Deserialize, Serialize};

use super::Leaders;
use super::sorted::csv_line;

const COLUMNS: &str = "domain,kind,evidence,sites,captures,bytes,urls left out,language";

/// A site's part of its domain's row, or the whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) domain: String,
    pub(crate) kind: DomainKind,
    pub(crate) evidence: String,
    sites: u64,
    pub(crate) total: Amount,
    pub(crate) left_out: u64,
    language: String,
}

#[derive(Debug, Default)]
pub(crate) struct Kinds {
    /// The domains of each kind, and their captures.
    pub(crate) totals: BTreeMap<DomainKind, (u64, u64)>,
    /// Those that were only sampled, by how much was left out: the costliest mistakes, if they are any.
    pub(crate) sampled: Leaders<Row>,
}

pub(super) struct Domains {
    sites: LineSorter,
    scratch: PathBuf,
}

impl Domains {
    pub(super) fn new(scratch: &Path) -> Self {
        Self { sites: LineSorter::new(scratch), scratch: scratch.to_owned() }
    }

    pub(super) fn add(&mut self, account: &Account) -> io::Result<()> {
        if !account.in_scope {
            return Ok(());
        }
        let (domain, total) = (domain_name(&account.site), account.total());
        let is_own =
            domain == account.site || account.evidence.is_empty() || account.kind == DomainKind::Farm;
        let row = Row {
            domain: domain.to_owned(),
            kind: account.kind,
            evidence: if is_own {
                account.evidence.clone()
            } else {
                format!("{}: {}", account.site, account.evidence)
            },
            sites: 1,
            total,
            left_out: if account.kind.is_sampled() { account.trapped } else { 0 },
            language: account.language.clone(),
        };
        // A domain's first line is that of its largest site of the kind that decides.
        let line = format!(
            "{domain} {} {:016x} {}\t{}\n",
            account.kind as u8,
            !total.urls,
            account.site,
            serde_json::to_string(&row)?
        );
        self.sites.push(line.as_bytes())
    }

    pub(super) fn finish(self, out: &mut impl Write) -> io::Result<Kinds> {
        let (mut kinds, mut file) = (Kinds::default(), tempfile::tempfile_in(&self.scratch)?);
        let mut sorted = BufWriter::new(&mut file);
        self.sites.finish(&mut sorted)?;
        sorted.into_inner().map_err(|error| error.into_error())?.rewind()?;
        writeln!(out, "{COLUMNS}")?;
        let mut open: Option<Row> = None;
        for line in BufReader::new(file).lines() {
            let site: Row = serde_json::from_str(line?.split_once('\t').unwrap_or_default().1)?;
            match open.as_mut().filter(|row| row.domain == site.domain) {
                Some(row) => {
                    row.total.add(site.total);
                    (row.sites, row.left_out) = (row.sites + 1, row.left_out + site.left_out);
                }
                None => open.replace(site).into_iter().try_for_each(|row| kinds.write(row, out))?,
            }
        }
        open.into_iter().try_for_each(|row| kinds.write(row, out))?;
        Ok(kinds)
    }
}

impl Kinds {
    fn write(&mut self, row: Row, out: &mut impl Write) -> io::Result<()> {
        let numbers =
            [row.sites, row.total.urls, row.total.bytes, row.left_out].map(|number| number.to_string());
        let texts = [&row.domain, row.kind.name(), &row.evidence];
        out.write_all(&csv_line(
            texts.into_iter().chain(numbers.iter().map(String::as_str)).chain([&*row.language]),
        )?)?;
        let (domains, captures) = self.totals.entry(row.kind).or_default();
        (*domains, *captures) = (*domains + 1, *captures + row.total.urls);
        if row.kind.is_sampled() {
            self.sampled.add(row.left_out, || row);
        }
        Ok(())
    }
}
