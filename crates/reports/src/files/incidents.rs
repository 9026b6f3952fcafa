//! Turns a harvest's incidents into its CSV reports, and into the examples that its summary names.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use messor_collection::{Context, Disk, Harvest};
use messor_frontier::{Incident, Shelf, read_incidents};
use messor_harvest::Taken;
use messor_model::{as_text, domain_name, site_name};

use crate::error::Result;

const EXAMPLES: usize = 8;

/// How often something happened, with the first few cases.
#[derive(Debug, Default)]
pub(crate) struct Cases {
    pub(crate) count: u64,
    pub(crate) first: Vec<String>,
}

impl Cases {
    pub(crate) fn add(&mut self, case: impl FnOnce() -> String) {
        self.count += 1;
        self.first.extend((self.first.len() < EXAMPLES).then(case));
    }
}

#[derive(Debug, Default)]
pub(crate) struct Digest {
    pub(crate) failed_seeds: Cases,
    pub(crate) moves: Cases,
    pub(crate) at_quota: Cases,
    pub(crate) quotas: BTreeSet<String>,
    pub(crate) given_up: Cases,
    pub(crate) blocked: Cases,
    pub(crate) traps: TrapRows,
    /// By domain, the first URL that was turned away since that has too many sites.
    pub(crate) crowded: BTreeMap<String, url::Url>,
    /// What the operator and sites' owners changed, oldest first.
    pub(crate) actions: Vec<Taken>,
}

/// Rows of the traps report by site, family and decision: an example, the evidence, and the URLs dropped.
type TrapRows = BTreeMap<(String, String, &'static str), (String, String, u64)>;

/// Writes a report, taking its rows from the incidents as they stream by.
fn write_report<const N: usize>(
    shelf: &mut impl Shelf,
    (disk, harvest, name): (&Disk, &Harvest, &str),
    columns: [&str; N],
    mut row_of: impl FnMut(u64, Incident) -> Option<[String; N]>,
) -> Result<()> {
    Ok(disk.replace(&harvest.reports().join(name), |file| {
        let mut rows = csv::Writer::from_writer(file);
        let (mut written, mut number) = (rows.write_record(columns), 0);
        let read = read_incidents(shelf, |incident| {
            number += 1;
            if let Some(row) = row_of(number, incident).filter(|_| written.is_ok()) {
                written = rows.write_record(row.map(|cell| as_text(&cell)));
            }
        });
        read.map_err(io::Error::other)?;
        written?;
        rows.flush()
    })?)
}

pub(crate) fn write(shelf: &mut impl Shelf, harvest: &Harvest, disk: &Disk) -> Result<Digest> {
    std::fs::create_dir_all(harvest.reports()).cannot("create", &harvest.reports())?;
    // Continuing a harvest judges again whatever was never requested, and notes it anew if it still holds.
    // So does steering for the sites that it frees.
    let (mut number, mut continued, mut retried, mut traps) = (0, 0, 0, TrapRows::new());
    let (mut freed, mut crowded) = (BTreeMap::new(), BTreeMap::new());
    read_incidents(shelf, |incident| {
        number += 1;
        if let Incident::Continued(what) = incident {
            (continued, retried) = (number, if what.failures { number } else { retried });
        }
        if let Incident::Freed { site, .. } = &incident {
            freed.insert(site.clone(), number);
        }
        if let Incident::TooManySites { url } = &incident
            && let Ok(url) = url::Url::parse(url)
        {
            crowded.insert(domain_name(site_name(&url)).to_owned(), url);
        }
        note_trap(&mut traps, incident);
    })?;
    let holds = |number: u64, site: &str| number > continued && freed.get(site).is_none_or(|at| number > *at);
    let site_of = |url: &str| url.parse().map(|url| site_name(&url).to_owned()).unwrap_or_default();
    let mut digest = Digest::default();
    let Digest { failed_seeds, moves, at_quota, quotas, given_up, blocked, .. } = &mut digest;
    write_report(
        shelf,
        (disk, harvest, "seed-problems.csv"),
        ["url", "event", "detail"],
        |number, incident| match incident {
            Incident::SeedFailed { url, outcome }
                if holds(number, &site_of(&url))
                    || outcome.was_requested() && (number > retried || !outcome.is_worth_retrying()) =>
            {
                failed_seeds.add(|| format!("{url}: {outcome}"));
                Some([url, "failed".into(), outcome.to_string()])
            }
            Incident::Moved { from, to, admitted } => {
                moves.add(|| format!("{from} moved to {to}, which admits {admitted}"));
                Some([from, "moved".into(), format!("to {to}, which admits {admitted}")])
            }
            _ => None,
        },
    )?;
    write_report(
        shelf,
        (disk, harvest, "site-problems.csv"),
        ["site", "event", "detail"],
        |number, incident| match incident {
            Incident::QuotaReached { site, quota } if holds(number, &site) => {
                at_quota.add(|| site.clone());
                quotas.extend((quotas.len() < EXAMPLES).then(|| quota.to_string()));
                Some([site, "quota".into(), quota.to_string()])
            }
            Incident::GaveUp { origin, cause } if number > continued => {
                given_up.add(|| format!("{origin}: {cause}"));
                Some([origin, "given up".into(), cause.to_string()])
            }
            Incident::Blocked { site, kind } => {
                blocked.add(|| format!("{site} ({kind})"));
                Some([site, "blocked".into(), kind])
            }
            _ => None,
        },
    )?;
    disk.replace(&harvest.reports().join("traps.csv"), |file| {
        let mut rows = csv::Writer::from_writer(file);
        rows.write_record(["site", "family", "decision", "urls dropped", "example", "evidence"])?;
        for ((site, family, decision), (example, evidence, dropped)) in &traps {
            rows.write_record(
                [site, family, *decision, &dropped.to_string(), example, evidence].map(as_text),
            )?;
        }
        rows.flush()
    })?;
    Ok(Digest { traps, crowded, ..digest })
}

fn note_trap(rows: &mut TrapRows, incident: Incident) {
    let (key, url, evidence, dropped) = match incident {
        Incident::Continued(what) if what.traps => {
            return rows.retain(|(_, _, decision), _| *decision != "dropped");
        }
        Incident::Freed { site, traps: true } => {
            return rows.retain(|(of, _, decision), _| *of != site || *decision != "dropped");
        }
        Incident::Revived { site, family } => {
            let key = (site, family, "dropped");
            if rows.get_mut(&key).is_some_and(|(.., dropped)| std::mem::replace(dropped, *dropped - 1) == 1) {
                rows.remove(&key);
            }
            return;
        }
        Incident::Dropped { site, url, trap } => {
            ((site, trap.family().to_owned(), "dropped"), url, trap.to_string(), 1)
        }
        Incident::PutBack { site, url, family, swelling } => {
            let evidence = if swelling {
                "its pages name ever more of their kind"
            } else {
                "its last pages brought nothing new"
            };
            ((site, family, "put back"), url, evidence.to_owned(), 0)
        }
        Incident::Soft404 { site, url } => (
            (site, String::new(), "soft 404"),
            url,
            "the site answers this made-up URL with a page".to_owned(),
            0,
        ),
        _ => return,
    };
    rows.entry(key).or_insert((url, evidence, 0)).2 += dropped;
}
