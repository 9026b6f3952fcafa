//! The layouts of the values that this crate stores. See [`stored_as`].

use std::time::Duration;

use messor_model::{Cause, Moment, stored_as};
use serde::{Deserialize, Serialize};

use crate::origin::{Addresses, Origin, Prospect, Trouble};
use crate::robots::{Index, Robots, Rule};

stored_as!(
    Prospect => ProspectV1,
    Trouble => TroubleV1,
    Origin => OriginV1,
    Robots => RobotsV1,
    Rule => RuleV1,
);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Prospect")]
enum ProspectV1 {
    Retry(Moment),
    Parked(Moment),
    GivenUp,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Trouble")]
struct TroubleV1 {
    cause: Cause,
    prospect: Prospect,
    failures: u8,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Origin")]
struct OriginV1 {
    name: String,
    robots_read: Option<Moment>,
    sitemaps_queued: bool,
    trouble: Option<Box<Trouble>>,
    has_stalled: bool,
    strikes: u8,
    times_parked: u8,
    on_last_chance: bool,
    #[serde(skip)]
    robots: Robots,
    #[serde(skip)]
    asking: bool,
    #[serde(skip)]
    addresses: Option<Addresses>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Robots")]
struct RobotsV1 {
    rules: Vec<Rule>,
    crawl_delay: Option<Duration>,
    sitemaps: Vec<String>,
    #[serde(skip)]
    index: Index,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rule")]
struct RuleV1 {
    pattern: Box<str>,
    line: u32,
    allow: bool,
}
