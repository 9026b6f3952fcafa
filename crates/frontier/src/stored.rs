//! The layouts of the frontier's values.

use std::borrow::Cow;
use std::time::Duration;

use messor_courtesy::{Origin, Pace, Robots};
use messor_judge::domains::{Conduct, Crowd, Portrait};
use messor_judge::{Hooks, Judge, Lineage, PassedOver, Soft404s, TemplateId, Templates};
use messor_model::{
    Call, Cause, Key, Method, Moment, Outcome, Quota, Role, Stage, Trap, Want, or_default, stored_as,
};
use serde::{Deserialize, Serialize};

use crate::census::{Amount, Answers, Census, SeedFate};
use crate::entry::{Entry, Manner, Rank};
use crate::gaps::{Gap, Gaps, Reason};
use crate::lane::{Cursor, Lane, Lanes};
use crate::ledger::{Charge, Tally};
use crate::outcomes::TurnedAway;
use crate::peers::Content;
use crate::progress::{Incident, Progress, Reopening};
use crate::referrals::Referral;
use crate::renders::places::{Place, Ticket};
use crate::renders::starved::StarvedCursor;
use crate::renders::{Candidate, SiteRenders};
use crate::scope::Move;
use crate::site::{Alarm, Record, RobotsFetch};
use crate::votes::Vote;

stored_as!(
    Record => RecordV1,
    Entry => EntryV1,
    Rank => RankV1,
    Cursor => CursorV1,
    Lanes => LanesV1,
    Alarm => AlarmV1,
    RobotsFetch => RobotsFetchV1,
    Amount => AmountV1,
    Census => CensusV1,
    Answers => AnswersV1,
    SeedFate => SeedFateV1,
    Tally => TallyV1,
    Charge => ChargeV1,
    TurnedAway => TurnedAwayV1,
    Referral => ReferralV1,
    Move => MoveV1,
    Reopening => ReopeningV1,
    Progress => ProgressV1,
    Incident => IncidentV1,
    Ticket => TicketV1,
    Place => PlaceV1,
    StarvedCursor => StarvedCursorV1,
    Candidate => CandidateV1,
    SiteRenders => SiteRendersV1,
    Content => ContentV1,
    Gaps => GapsV1,
    Gap => GapV1,
    Reason => ReasonV1,
    Vote => VoteV1,
);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Entry")]
struct EntryV1 {
    url: String,
    via: String,
    want: Want,
    role: Role,
    tries: u8,
    how: String,
    #[serde(with = "call")]
    call: Option<Box<Call>>,
    page: String,
    payer: String,
    hops: String,
    hops_dropped: u32,
    links: u16,
    since_link: u8,
    outside: u8,
    redirects: Vec<u64>,
    #[serde(with = "manner")]
    manner: Manner,
    spellings: u8,
    rank: Rank,
    lineage: Lineage,
    not_before: Moment,
    partial: bool,
    standby: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rank")]
enum RankV1 {
    Urgent,
    Sure,
    Guessed,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Cursor")]
struct CursorV1 {
    read: u64,
    written: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Lanes")]
struct LanesV1 {
    cursors: [Cursor; Lane::COUNT],
    #[serde(skip)]
    ahead: Vec<(Lane, u64, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Alarm")]
struct AlarmV1 {
    at: Moment,
    parked: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RobotsFetch")]
struct RobotsFetchV1 {
    entry: Entry,
    owners: Vec<(Key, String)>,
    refresh: bool,
    last_try: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Amount")]
struct AmountV1 {
    urls: u64,
    bytes: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Census")]
struct CensusV1 {
    captures: [Amount; 3],
    stages: [u32; Stage::ALL.len()],
    home: Option<Box<str>>,
    is_whole: bool,
    quota: Option<Quota>,
    moved_to: Option<Box<str>>,
    #[serde(deserialize_with = "or_default")]
    answers: Answers,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Answers")]
struct AnswersV1 {
    successes: u32,
    missing: u32,
    errors: u32,
    last_error: u16,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SeedFate")]
struct SeedFateV1 {
    url: String,
    outcome: Outcome,
    redirect: Option<String>,
    is_listed: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Tally")]
struct TallyV1 {
    count: u64,
    bytes: u64,
    has_page: bool,
    noticed: Option<u32>,
    #[serde(skip)]
    under_way: u32,
    #[serde(skip)]
    good_until: Moment,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Charge")]
struct ChargeV1 {
    count: i64,
    bytes: i64,
    has_page: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TurnedAway")]
struct TurnedAwayV1 {
    key: [u8; 8],
    outcome: Outcome,
    entry: Entry,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Referral")]
struct ReferralV1 {
    from: [u8; 4],
    origin: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Vote")]
struct VoteV1 {
    domain: [u8; 8],
    voter: [u8; 8],
    voters_domain: [u8; 4],
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Move")]
enum MoveV1 {
    Site(String),
    Below(String, String),
    Guest(String),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Reopening")]
struct ReopeningV1 {
    traps: bool,
    failures: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Progress")]
struct ProgressV1 {
    now: Moment,
    downtime: Duration,
    captures: u64,
    revisits: u64,
    truncated: u64,
    error_captures: u64,
    soft_404s: u64,
    bytes: u64,
    sites: u64,
    rendered: u64,
    found_by_browser: u64,
    successes: u64,
    posted: i64,
    stages: [i64; Stage::ALL.len()],
    epoch: u32,
    retry_epoch: u32,
    trap_epoch: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Incident")]
enum IncidentV1 {
    Continued(Reopening),
    SeedFailed { url: String, outcome: Outcome },
    Moved { from: String, to: String, admitted: String },
    QuotaReached { site: String, quota: Quota },
    GaveUp { origin: String, cause: Cause },
    Blocked { site: String, kind: String },
    Dropped { site: String, url: String, trap: Trap },
    PutBack { site: String, url: String, family: String, swelling: bool },
    Soft404 { site: String, url: String },
    Freed { site: String, traps: bool },
    Revived { site: String, family: String },
    TooManySites { url: String },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Ticket")]
struct TicketV1 {
    site: Key,
    key: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Place")]
struct PlaceV1 {
    worker: u32,
    serial: u32,
    offset: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "StarvedCursor")]
struct StarvedCursorV1 {
    read: u64,
    released: u64,
    written: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Candidate")]
struct CandidateV1 {
    entry: Entry,
    template: TemplateId,
    date: i64,
    embeds: Vec<Ticket>,
    #[serde(deserialize_with = "or_default")]
    hooks: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SiteRenders")]
struct SiteRendersV1 {
    read: u64,
    templates: Templates,
    #[serde(deserialize_with = "or_default")]
    passed: PassedOver,
    #[serde(deserialize_with = "or_default")]
    hooks: Hooks,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Gaps")]
struct GapsV1(Vec<Gap>);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Gap")]
struct GapV1 {
    reason: Reason,
    id: u32,
    urls: u64,
    sampled: u32,
    real: u32,
    example: String,
    shared: u32,
    trap: Option<Trap>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Reason")]
enum ReasonV1 {
    Trap,
    Quota,
    HopLimit,
    Robots,
    Blocked,
    Login,
    Errors,
    Unfinished,
    Browser,
    Form,
    Gate,
    Protocol,
    Tiles,
    Domain,
    PageBudget,
    Action,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Content")]
enum ContentV1 {
    Entry(Entry),
    Again(Entry, u64),
    Charge(Key, Charge),
    RobotsFetch(RobotsFetch),
    Rules(Key, String, std::result::Result<Robots, Cause>),
    Move(Move),
    Crowd(Key, Crowd),
    Conduct(Key, Conduct),
}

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
    #[serde(rename = "verdicts")]
    soft_404s: Soft404s,
    census: Census,
    #[serde(deserialize_with = "or_default")]
    judge: Judge,
    #[serde(deserialize_with = "or_default")]
    gaps: Gaps,
    #[serde(deserialize_with = "or_default")]
    portrait: Portrait,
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
            soft_404s: stored.soft_404s,
            judge: stored.judge,
            gaps: stored.gaps,
            portrait: stored.portrait,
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

/// One byte, of which version 2 has only the lowest bit.
mod manner {
    use messor_model::ReferrerPolicy;
    use serde::{Deserializer, Serializer};

    use super::{Deserialize, Manner};

    pub(super) fn serialize<S: Serializer>(manner: &Manner, out: S) -> Result<S::Ok, S::Error> {
        let Manner { cookie_set, referrer, is_by_form, is_apart, is_from_bare_page, is_view } = *manner;
        let flags = [cookie_set, is_by_form, is_apart, is_from_bare_page, is_view].into_iter().rev();
        out.serialize_u8(flags.fold(referrer as u8, |bits, flag| bits << 1 | u8::from(flag)))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(bytes: D) -> Result<Manner, D::Error> {
        let bits = u8::deserialize(bytes)?;
        let [cookie_set, is_by_form, is_apart, is_from_bare_page, is_view] =
            [0, 1, 2, 3, 4].map(|at| bits >> at & 1 == 1);
        let referrer = ReferrerPolicy::ALL[usize::from(bits >> 5)];
        Ok(Manner { cookie_set, referrer, is_by_form, is_apart, is_from_bare_page, is_view })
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
            "stored-layouts.txt": messor_judge::layouts::Class, messor_judge::layouts::Sign, messor_judge::layouts::LinkV1, messor_judge::domains::Trial, Reason, Cause, Quota, messor_model::DomainKind, Trap, Outcome, Want, Role, Method, CallV1, Rank, Prospect, crate::scope::Move, Entry,
            Record, Robots, Result<Robots, Cause>, crate::peers::Content, crate::Handover, crate::Incident, crate::Progress, crate::SeedFate,
            crate::Place, crate::ledger::Tally, crate::outcomes::TurnedAway, crate::referrals::Referral,
            crate::renders::StarvedCursor, Candidate, SiteRenders, Crowd, Conduct, Vote,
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
        // The release told POSTs apart by their whole bodies.
        let call = Call::post("multipart/form-data; boundary=page", b"page=2".to_vec());
        let mut queued = Entry { call: Some(Box::new(call)), ..Entry::default() };
        queued.lineage.has_released_key = true;
        assert_eq!(queued.key(&"https://example.org/a?b=1".parse().unwrap()), post);
    }
}
