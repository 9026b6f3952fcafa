//! Tells our network's failure from a site's, so that an outage is waited out and costs no URL its retries.
//!
//! A failure is the site's if anything else answers just after it. When nothing does, sites that
//! answered lately are called as witnesses, with a look-up and a bare connection but no request.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use messor_fetch::{Client, Failure};
use messor_model::site_name;
use parking_lot::Mutex;
use url::Url;

const WITNESSES: usize = 6;
/// So many sites do not fail at once by chance.
const QUORUM: usize = 3;
const LONGEST_OUTAGE: Duration = Duration::from_secs(24 * 3600);
/// Where it could as well be one server that is down, the wait is this many times `--retry-delay`.
const DOUBTFUL_OUTAGE: u32 = 240;
/// A connection that fails sooner than this was refused; it did not time out.
const PROMPT: Duration = Duration::from_secs(3);

struct Evidence {
    /// When the network was last known to work.
    worked: Option<Instant>,
    /// When the last outage ended.
    returned: Option<Instant>,
    witnesses: VecDeque<Url>,
}

pub(crate) struct Watchdog {
    evidence: Mutex<Evidence>,
    inquiry: tokio::sync::Mutex<()>,
    offline: AtomicBool,
    retry_delay: Duration,
}

impl Watchdog {
    pub(super) fn new(retry_delay: Duration) -> Self {
        let evidence = Evidence { worked: None, returned: None, witnesses: VecDeque::new() };
        Self {
            evidence: Mutex::new(evidence),
            inquiry: tokio::sync::Mutex::new(()),
            offline: false.into(),
            retry_delay,
        }
    }

    pub(crate) fn is_offline(&self) -> bool {
        self.offline.load(Ordering::Relaxed)
    }

    pub(crate) fn witnesses(&self) -> Vec<String> {
        self.evidence.lock().witnesses.iter().map(|url| url.origin().ascii_serialization()).collect()
    }

    /// Takes over the witnesses of an earlier run.
    pub(crate) fn recall(&self, witnesses: &[String]) {
        self.evidence.lock().witnesses = witnesses.iter().filter_map(|url| url.parse().ok()).collect();
    }

    pub(super) fn note_answer(&self, url: &Url, at: Instant) {
        let mut evidence = self.evidence.lock();
        evidence.worked = evidence.worked.max(Some(at));
        if evidence.witnesses.iter().all(|witness| site_name(witness) != site_name(url)) {
            evidence.witnesses.truncate(WITNESSES - 1);
            evidence.witnesses.push_front(url.clone());
        }
    }

    /// Whether a failure at this time was our network's. If so, it returns when the outage is over.
    pub(super) async fn outlast_outage(&self, client: &Client, failed: Instant) -> bool {
        let verdict = || {
            let evidence = self.evidence.lock();
            let is_settled =
                evidence.witnesses.is_empty() || evidence.worked > Some(failed) && !self.is_offline();
            is_settled.then_some(evidence.returned > Some(failed))
        };
        // Other traffic usually settles the matter, and this wait keeps calls on the witnesses rare.
        let wait = self.retry_delay.clamp(Duration::from_millis(20), Duration::from_secs(2));
        for share in [20, 4, 2] {
            if let Some(verdict) = verdict() {
                return verdict;
            }
            tokio::time::sleep(wait / share).await;
        }
        let _alone = self.inquiry.lock().await;
        if let Some(verdict) = verdict() {
            return verdict;
        }
        let began = Instant::now();
        while let Some(patience) = self.call_witnesses(client).await {
            if began.elapsed() > patience {
                self.evidence.lock().witnesses.clear();
                break;
            }
            self.offline.store(true, Ordering::Relaxed);
            tokio::time::sleep(self.retry_delay.clamp(Duration::from_millis(200), Duration::from_secs(15)))
                .await;
        }
        let mut evidence = self.evidence.lock();
        evidence.worked = Some(Instant::now());
        let was_offline = self.offline.swap(false, Ordering::Relaxed);
        if was_offline {
            evidence.returned = evidence.worked;
        }
        was_offline
    }

    /// `None` if the network works; otherwise how long it is worth waiting for.
    async fn call_witnesses(&self, client: &Client) -> Option<Duration> {
        let witnesses: Vec<Url> = {
            let witnesses = &mut self.evidence.lock().witnesses;
            witnesses.rotate_left(witnesses.len().min(1));
            witnesses.iter().cloned().collect()
        };
        let call = async |url| {
            let started = Instant::now();
            client.reachable(url).await.err().map(|failure| (failure, started.elapsed()))
        };
        let (first, others) = witnesses.split_first()?;
        let mut failures = vec![call(first).await?];
        failures.extend(join_all(others.iter().map(call)).await.into_iter().collect::<Option<Vec<_>>>()?);
        // A refusal or a "no such host" has crossed the network, or at least part of it.
        let was_answered = failures.iter().any(|(failure, took)| match failure {
            Failure::Connect(_) => *took < PROMPT,
            Failure::NoRoute(_) | Failure::Dns(_) | Failure::Timeout => false,
            _ => true,
        });
        let has_no_route = failures.iter().all(|(failure, _)| matches!(failure, Failure::NoRoute(_)));
        match (failures.len() >= QUORUM, was_answered) {
            (false, true) => None,
            (true, false) => Some(LONGEST_OUTAGE),
            _ if has_no_route => Some(LONGEST_OUTAGE / 12),
            _ => Some(self.retry_delay.saturating_mul(DOUBTFUL_OUTAGE)),
        }
    }
}
