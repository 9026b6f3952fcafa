//! The layouts of what is known of sites' kinds.

use messor_model::{Key, stored_as};
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::crowd::Member;
use super::{Conduct, Crowd, Portrait, Ties, Trial};

stored_as!(
    Conduct => ConductV1,
    Crowd => CrowdV1,
    Member => MemberV1,
    Portrait => PortraitV1,
    Ties => TiesV1,
    Trial => TrialV1,
);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Conduct")]
struct ConductV1 {
    address: u32,
    captures: u64,
    hosts: u32,
    second_hand: u32,
    generators: u32,
    sound: u32,
    offspring: u32,
    is_host_tried: bool,
    made_up_hosts: Vec<u32>,
    notice: Vec<u32>,
    usual: Vec<u32>,
    farm: Option<Ties>,
    turned_away: i64,
    arrivals: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Ties")]
struct TiesV1 {
    votes: u32,
    accomplices: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Crowd")]
struct CrowdV1 {
    homes: u32,
    named_homes: u32,
    main: Option<Member>,
    link_shapes: u32,
    sampled: u32,
    pages: Vec<(u32, u32)>,
    real: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Member")]
struct MemberV1 {
    claim: u8,
    length: u8,
    site: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Portrait")]
struct PortraitV1 {
    pages: u32,
    prints: ThinVec<(u32, u32)>,
    embeds: ThinVec<(u32, u32)>,
    files: ThinVec<(u32, u32)>,
    home_print: u64,
    home_template: u64,
    link_count: u32,
    link_shapes: u32,
    shows_host: bool,
    canonical: Option<Box<str>>,
    sample: u32,
    other_pages: ThinVec<u32>,
    has_content: bool,
    is_pioneer: bool,
    has_told_sample: bool,
    has_told_content: bool,
    trial: Trial,
    notice: ThinVec<u32>,
    streak: u8,
    sprawl: u8,
    last_others: (u32, u32),
    has_begun: bool,
    is_seeded: bool,
    has_told_conduct: bool,
    has_told_generating: bool,
    address: u32,
    named_by: Option<Key>,
    is_made_up: bool,
    is_guest: bool,
    has_lodger: bool,
    leads_to_guest: bool,
    leads_abroad: bool,
    waits: u8,
    language: String,
    language_lead: u32,
    is_looked_at: bool,
    title: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Trial")]
enum TrialV1 {
    Untried,
    AwaitsFirst,
    AwaitsSecond((u32, u32)),
    AwaitsFirstAgain((u32, u32)),
    AwaitsLikeness(i8),
    Sound,
    Generates,
}
