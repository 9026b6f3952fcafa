//! The layouts of the frontier's values.

use std::borrow::Cow;
use std::time::Duration;

use messor_courtesy::{Origin, Pace};
use messor_judge::Verdicts;
use messor_model::{Call, Cause, Method, Moment, stored_as};
use serde::{Deserialize, Serialize};

use crate::census::Census;
use crate::lane::Lanes;
use crate::site::{Alarm, Record};

stored_as!(Record => RecordV1);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Record")]
struct RecordV1 {
    name: String,
    epoch: u32,
    lanes: Lanes,
    inbox_read: u64,
    released: u64,
    reopened: u64,
    rejudges_traps: bool,
    steered: u32,
    failures_read: u64,
    queued: u64,
    #[serde(getter = "not_before")]
    not_before: Moment,
    alarm: Option<Alarm>,
    #[serde(getter = "response_time")]
    response_time: Duration,
    #[serde(getter = "refusals")]
    refusals: u8,
    blocks: u8,
    halted: Option<Box<Cause>>,
    in_scope: bool,
    block_noticed: bool,
    survey: u8,
    embedders: Vec<u32>,
    origins: Vec<Origin>,
    verdicts: Verdicts,
    census: Census,
}

fn not_before(site: &Record) -> Moment {
    site.pace.not_before()
}

fn response_time(site: &Record) -> Duration {
    site.pace.response_time()
}

fn refusals(site: &Record) -> u8 {
    site.pace.refusals()
}

impl From<RecordV1> for Record {
    fn from(stored: RecordV1) -> Self {
        Self {
            pace: Pace::resumed(stored.not_before, stored.response_time, stored.refusals),
            name: stored.name,
            epoch: stored.epoch,
            lanes: stored.lanes,
            inbox_read: stored.inbox_read,
            released: stored.released,
            reopened: stored.reopened,
            rejudges_traps: stored.rejudges_traps,
            steered: stored.steered,
            failures_read: stored.failures_read,
            queued: stored.queued,
            alarm: stored.alarm,
            blocks: stored.blocks,
            halted: stored.halted,
            in_scope: stored.in_scope,
            block_noticed: stored.block_noticed,
            survey: stored.survey,
            embedders: stored.embedders,
            origins: stored.origins,
            verdicts: stored.verdicts,
            census: stored.census,
        }
    }
}

/// An entry's call. The first two variants are packed like an `Option` of a POST, which is all that there was.
#[derive(Serialize, Deserialize)]
enum CallV1<'a> {
    Plain,
    Post { media_type: String, body: Vec<u8> },
    Any(Method, Cow<'a, [(String, String)]>, Cow<'a, [u8]>),
}

pub(crate) mod call {
    use serde::{Deserializer, Serializer};

    use super::{Call, CallV1, Deserialize, Serialize};

    pub(crate) fn serialize<S: Serializer>(call: &Option<Box<Call>>, out: S) -> Result<S::Ok, S::Error> {
        match call.as_deref() {
            None => CallV1::Plain.serialize(out),
            Some(Call { method, headers, body }) => {
                CallV1::Any(*method, headers.into(), body.into()).serialize(out)
            }
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(bytes: D) -> Result<Option<Box<Call>>, D::Error> {
        Ok(match CallV1::deserialize(bytes)? {
            CallV1::Plain => None,
            CallV1::Post { media_type, body } => Some(Box::new(Call::post(&media_type, body))),
            CallV1::Any(method, headers, body) => {
                Some(Box::new(Call { method, headers: headers.into_owned(), body: body.into_owned() }))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use messor_courtesy::{Prospect, Robots};
    use messor_model::{Key, Outcome, Quota, Role, Trap, Want, domain_key, site_key};

    use super::*;
    use crate::entry::{Entry, Rank};
    use crate::renders::{Candidate, SiteRenders, Ticket};

    #[test]
    fn the_layouts_are_those_of_the_golden_file() {
        messor_testweb::assert_layouts!(
            "stored-layouts.txt": Cause, Quota, Trap, Outcome, Want, Role, Method, CallV1, Rank, Prospect, crate::scope::Move, Entry,
            Record, Robots, Result<Robots, Cause>, crate::peers::Content, crate::Handover, crate::Incident, crate::Progress, crate::SeedFate,
            crate::Place, crate::ledger::Tally, crate::outcomes::TurnedAway, crate::referrals::Referral,
            crate::renders::StarvedCursor, Candidate, SiteRenders,
        );
    }

    #[test]
    fn the_keys_are_those_of_the_release() {
        let url = |text: &str| text.parse().unwrap();
        let post = Call::post("", b"page=2".to_vec());
        let keys = [
            site_key("news.example.org").0,
            domain_key("news.example.org").0,
            Key::of_partition(123_456).0,
            Ticket::of(&url("https://example.org/a?b=1#c"), None).key,
            Ticket::of(&url("https://example.org/a;jsessionid=1?b=1&PHPSESSID=2"), None).key,
            Ticket::of(&url("https://example.org/a?b=1"), Some(&post)).key,
        ];
        let (site, domain, url, post) =
            (7086519216386598363, 16058069214176319167, 10691676386622652123, 9510207426987827855);
        assert_eq!(keys, [site, domain, 577, url, url, post]);
    }
}
