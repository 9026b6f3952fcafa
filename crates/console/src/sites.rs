//! The table of sites. It is read from the state once, and then kept fresh by the loop.

use std::cmp::Ordering;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use hashbrown::HashMap;
use messor_frontier::{Account, Condition, Gap, Reason};
use messor_judge::Estimate;
use messor_reports::{Error, Missed, each_account};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize, Serializer};

const MOST_ROWS: usize = 500;
/// Other workers' sites are read again so seldom that it takes this share of the time.
const REREADING_SHARE: u32 = 50;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Row {
    state: Condition,
    detail: Box<str>,
    pub(crate) answered: bool,
    #[serde(skip)]
    in_scope: bool,
    captures: u32,
    bytes: u64,
    queued: u32,
    failed: u32,
    trapped: u32,
    #[serde(serialize_with = "as_missed")]
    missed: Estimate,
    quota_used: u32,
    quota: Option<std::num::NonZeroU32>,
    pause_ms: u32,
}

fn as_missed<S: Serializer>(estimate: &Estimate, out: S) -> Result<S::Ok, S::Error> {
    Missed::from(*estimate).serialize(out)
}

impl Row {
    pub(crate) fn of(account: Account) -> (Box<str>, Self) {
        let (small, total) = (|number: u64| u32::try_from(number).unwrap_or(u32::MAX), account.total());
        // What is queued is not missed yet.
        let gaps = account.gaps.iter().filter(|gap| gap.reason != Reason::Unfinished);
        let row = Self {
            missed: gaps.map(Gap::missed).sum(),
            state: account.condition,
            detail: account.detail.into(),
            answered: account.answered,
            in_scope: account.in_scope,
            captures: small(total.urls),
            bytes: total.bytes,
            queued: small(account.queued),
            failed: small(account.failed),
            trapped: small(account.trapped),
            quota_used: small(account.charged),
            quota: account.quota.and_then(|quota| small(quota).try_into().ok()),
            pause_ms: small(account.pause_ms),
        };
        (account.site.into(), row)
    }

    /// 0 if the operator need not look; otherwise higher for what matters more.
    fn urgency(&self) -> u64 {
        match self.state {
            Condition::Blocked => 6,
            Condition::Errors if self.in_scope => 5,
            Condition::BackingOff | Condition::Unreachable if self.answered => 4,
            Condition::Quota => 3,
            // Many names of a broad harvest are dead, and must not bury the others.
            Condition::BackingOff | Condition::Unreachable | Condition::Robots
                if self.in_scope && !self.answered && self.trapped == 0 =>
            {
                1
            }
            _ => 2 * u64::from(self.trapped > 0),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Column {
    Site,
    State,
    #[default]
    Captures,
    Bytes,
    Queued,
    Failed,
    QuotaUsed,
    PauseMs,
    Urgency,
}

/// The parameters of `/api/sites`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Search {
    q: String,
    state: Option<Condition>,
    attention: bool,
    sort: Column,
    ascending: bool,
    offset: usize,
    limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Named {
    site: Box<str>,
    #[serde(flatten)]
    row: Row,
    /// Its name as people read it.
    shown: String,
}

impl Named {
    pub(crate) fn new(site: Box<str>, row: Row) -> Self {
        Self { shown: messor_model::spelled(&site), site, row }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Found {
    total: usize,
    sites: Vec<Named>,
    /// In all of the harvest, and the site that has missed most.
    missed: Missed,
    most_missed: Option<Box<str>>,
    /// So that a client can ask the less often, the more it costs.
    took_ms: u64,
}

#[derive(Default)]
struct Table {
    rows: HashMap<Box<str>, Row>,
    /// When the state is to be read again, once it has been read.
    next_reading: Option<Instant>,
}

#[derive(Default)]
pub(crate) struct Sites {
    is_wanted: AtomicBool,
    /// What the loop has told since the last search. It never waits for a search.
    news: Mutex<HashMap<Box<str>, Row>>,
    is_outdated: AtomicBool,
    table: Mutex<Table>,
}

impl Sites {
    pub(crate) fn is_wanted(&self) -> bool {
        self.is_wanted.load(Relaxed)
    }

    pub(crate) fn note(&self, accounts: Vec<Account>) {
        self.news.lock().extend(accounts.into_iter().map(Row::of));
    }

    pub(crate) fn forget(&self) {
        self.is_outdated.store(true, Relaxed);
        self.news.lock().clear();
    }

    fn with_rows<T>(
        &self,
        root: &Path,
        is_shared: bool,
        look: impl FnOnce(&HashMap<Box<str>, Row>) -> T,
    ) -> Result<T, Error> {
        let mut table = self.table.lock();
        if self.is_outdated.swap(false, Relaxed) {
            *table = Table::default();
        }
        if !self.is_wanted.swap(true, Relaxed) {
            // A commit that is under way was not told to us, and is not in the state yet.
            std::thread::sleep(std::time::Duration::from_millis(300));
        }
        let start = Instant::now();
        if table.next_reading.is_none_or(|next| is_shared && start >= next) {
            each_account(root, |account| table.rows.extend([Row::of(account)]))?;
            table.next_reading = Some(start + start.elapsed() * REREADING_SHARE);
        }
        let news = std::mem::take(&mut *self.news.lock());
        table.rows.extend(news);
        Ok(look(&table.rows))
    }

    pub(crate) fn row(&self, root: &Path, is_shared: bool, site: &str) -> Result<Option<Row>, Error> {
        self.with_rows(root, is_shared, |rows| rows.get(site).cloned())
    }

    pub(crate) fn search(&self, root: &Path, is_shared: bool, search: &Search) -> Result<Found, Error> {
        let limit = search.limit.unwrap_or(50);
        if limit > MOST_ROWS {
            return Err(Error::Usage(format!("limit may be {MOST_ROWS} at most")));
        }
        self.with_rows(root, is_shared, |rows| search.among(rows, limit))
    }
}

impl Search {
    fn weight(&self, row: &Row) -> u64 {
        match self.sort {
            Column::Site => 0,
            Column::State => row.state as u64,
            Column::Captures => row.captures.into(),
            Column::Bytes => row.bytes,
            Column::Queued => row.queued.into(),
            Column::Failed => row.failed.into(),
            Column::QuotaUsed => {
                row.quota.map_or(0, |quota| u64::from(row.quota_used) * 10_000 / u64::from(quota.get()))
            }
            Column::PauseMs => row.pause_ms.into(),
            Column::Urgency => row.urgency() << 32 | u64::from(row.captures),
        }
    }

    fn among(&self, rows: &HashMap<Box<str>, Row>, limit: usize) -> Found {
        let start = Instant::now();
        // People paste URLs.
        let typed = self.q.trim().to_lowercase();
        let spelled = typed.clone();
        let part = if typed.contains('/') || typed.starts_with("www.") || !typed.is_ascii() {
            messor_harvest::site_named(&typed).unwrap_or(typed)
        } else {
            typed
        };
        let fits = |site: &str, row: &Row| {
            self.state.is_none_or(|state| state == row.state)
                && (!self.attention || row.urgency() > 0)
                && (part.is_empty()
                    || site.contains(&part)
                    || site.contains("xn--") && messor_model::spelled(site).contains(&spelled))
        };
        let mut found: Vec<(u64, &str, &Row)> = rows
            .iter()
            .filter(|(site, row)| fits(site, row))
            .map(|(site, row)| (self.weight(row), &**site, row))
            .collect();
        let is_by_name = matches!(self.sort, Column::Site);
        let order = |a: &(u64, &str, &Row), b: &(u64, &str, &Row)| -> Ordering {
            let order = if is_by_name { a.1.cmp(b.1) } else { a.0.cmp(&b.0) };
            // Comparing names of a million ties would take longer than all else.
            if self.ascending { order } else { order.reverse() }.then(a.1.as_ptr().cmp(&b.1.as_ptr()))
        };
        let (total, end) = (found.len(), self.offset.saturating_add(limit));
        if end < total {
            found.select_nth_unstable_by(end, order);
            found.truncate(end);
        }
        let skipped = self.offset.min(found.len());
        if skipped < found.len() {
            found.select_nth_unstable_by(skipped, order);
        }
        found[skipped..].sort_unstable_by(order);
        let sites = found[skipped..].iter().map(|&(_, site, row)| Named::new(site.into(), row.clone()));
        let missed = rows.values().map(|row| row.missed).sum::<Estimate>().into();
        let worst = rows
            .iter()
            .filter(|(_, row)| row.missed.high() > 0)
            .max_by_key(|(_, row)| (row.missed.likely(), row.missed.high()));
        Found {
            total,
            sites: sites.collect(),
            missed,
            most_missed: worst.map(|(site, _)| site.clone()),
            took_ms: start.elapsed().as_millis() as u64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_of_a_search_join_up_to_the_whole_in_order() {
        let account =
            |n: u64| Account { site: format!("s{n}.test"), queued: n * 7 % 13, ..Account::default() };
        let rows: HashMap<_, _> = (0..95).map(account).map(Row::of).collect();
        let page =
            |offset| Search { sort: Column::Queued, offset, ..Search::default() }.among(&rows, 10).sites;
        let all: Vec<Named> = (0..110).step_by(10).flat_map(page).collect();
        assert!(all.is_sorted_by(|a, b| a.row.queued >= b.row.queued));
        assert_eq!(
            (all.len(), all.iter().map(|named| &named.site).collect::<hashbrown::HashSet<_>>().len()),
            (95, 95)
        );
        assert_eq!(
            Search { q: "http://WWW.s94.test/x".into(), ..Search::default() }.among(&rows, 10).total,
            1
        );
    }
}
