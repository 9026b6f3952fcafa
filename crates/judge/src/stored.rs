//! The layouts of the values that this crate stores. See [`stored_as`].

use std::collections::{BTreeMap, VecDeque};

use messor_model::stored_as;
use serde::{Deserialize, Serialize};

use crate::families::{Families, Family};
use crate::hooks::Hooks;
use crate::kind::{Class, Kind, Last};
use crate::kinds::Kinds;
use crate::labels::Labels;
use crate::noise::{Noise, Specimen, Stretch};
use crate::novelty::{Known, Series};
use crate::provenance::Lineage;
use crate::sessions::Sessions;
use crate::signs::{Habits, Sign};
use crate::site::Judge;
use crate::soft_404::Soft404s;
use crate::templates::{PassedOver, Template, TemplateId, Templates};

stored_as!(
    Judge => JudgeV1,
    Kinds => KindsV1,
    Kind => KindV1,
    Last => LastV1,
    Sign => SignV1,
    Class => ClassV1,
    Families => FamiliesV1,
    Family => FamilyV1,
    Noise => NoiseV1,
    Stretch => StretchV1,
    Labels => LabelsV1,
    Sessions => SessionsV1,
    Habits => HabitsV1,
    Soft404s => VerdictsV1,
    TemplateId => TemplateIdV1,
    Template => TemplateV1,
    Templates => TemplatesV1,
    PassedOver => PassedOverV1,
    Hooks => HooksV1,
    Lineage => LineageV1,
);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Judge")]
struct JudgeV1 {
    kinds: Kinds,
    families: Families,
    labels: Labels,
    sessions: Sessions,
    habits: Habits,
    witness: String,
    is_down: bool,
    #[serde(skip)]
    known: Known,
    known_stored: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Kinds")]
struct KindsV1 {
    all: Vec<Kind>,
    #[serde(skip)]
    waiting: usize,
    draws: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Kind")]
struct KindV1 {
    id: u32,
    class: Class,
    family: u32,
    label: u32,
    group: u32,
    parameters: u8,
    is_from_view: bool,
    is_filter: bool,
    is_chain: bool,
    detours: u8,
    names_vary: bool,
    may_fill: bool,
    promise: u8,
    fetched: u32,
    real: u32,
    clear: u32,
    sample: (u32, u32),
    heaviest: u32,
    run: u32,
    has_sparse_pages: bool,
    doubt: u32,
    repeats: u32,
    offspring: u32,
    late_samples: u8,
    is_suspect: bool,
    was_announced: bool,
    is_blocked: bool,
    is_given_up: bool,
    left_out: u32,
    first_left_out: u64,
    last: Last,
    #[serde(skip)]
    waiting: VecDeque<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Last")]
struct LastV1 {
    name: u32,
    family: u32,
    sign: Sign,
    is_dead: bool,
    is_redirected: bool,
    is_unique: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Sign")]
enum SignV1 {
    None,
    Hint,
    View,
    Action,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Class")]
enum ClassV1 {
    Content,
    Control,
    Guess,
    SessionCopy,
    OutOfSoft404,
    Failing,
    Reordered,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Families")]
struct FamiliesV1(Vec<Family>);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Family")]
struct FamilyV1 {
    id: u32,
    noise: Noise,
    trust: u32,
    looks: u8,
    compared: u32,
    most_shown: u32,
    borrows: bool,
    is_sound: bool,
    #[serde(skip)]
    last_thin: Vec<u32>,
    prints: VecDeque<u32>,
    variety: u8,
    dated_variety: u8,
    dated_wordings: u8,
    barren_items: u8,
    is_generated: bool,
    dated_lead: i16,
    far_months: u8,
    far_figures: u8,
    #[serde(skip)]
    series: Series,
    #[serde(skip)]
    specimen: Option<Box<Specimen>>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Noise")]
struct NoiseV1 {
    captions: Vec<u32>,
    stretches: Vec<Stretch>,
    embeds: Vec<u32>,
    unseen: u32,
    opaque: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Stretch")]
struct StretchV1 {
    before: u32,
    after: u32,
    runs: u32,
    has_words: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Labels")]
struct LabelsV1 {
    repeated: Vec<u32>,
    #[serde(skip)]
    counts: hashbrown::HashMap<u32, u8>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Sessions")]
struct SessionsV1(Vec<(u32, u32)>);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Habits")]
struct HabitsV1 {
    sets_cookies: bool,
    is_unindexed: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct ScoreV1 {
    right: u32,
    failed: u32,
}

/// Read and dropped: guesses are a class of kinds.
#[derive(Default, Serialize, Deserialize)]
struct GuessesV1 {
    all: ScoreV1,
    kinds: Vec<(u32, ScoreV1)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Soft404s")]
struct VerdictsV1 {
    probed: Vec<u32>,
    #[serde(rename = "soft_404")]
    likenesses: Vec<u32>,
    home: u32,
    #[serde(getter = "no_guesses")]
    guesses: GuessesV1,
}

fn no_guesses(_: &Soft404s) -> GuessesV1 {
    GuessesV1::default()
}

impl From<VerdictsV1> for Soft404s {
    fn from(VerdictsV1 { probed, likenesses, home, .. }: VerdictsV1) -> Self {
        Self { probed, likenesses, home, recent: VecDeque::new() }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TemplateId")]
struct TemplateIdV1 {
    scripts: u32,
    place: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Template")]
struct TemplateV1 {
    id: TemplateId,
    rendered: u32,
    gains: u32,
    idle: u32,
    skipped: u32,
    first_skipped: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Templates")]
struct TemplatesV1 {
    known: VecDeque<Template>,
    idle_newcomers: u32,
    rendered: u32,
    gains: u32,
    shapes: VecDeque<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PassedOver")]
struct PassedOverV1 {
    pages: u64,
    sampled: u64,
    first: (u64, String),
    gains: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Hooks")]
struct HooksV1 {
    patience: BTreeMap<u32, u32>,
    pages: u32,
    trials: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Lineage")]
struct LineageV1 {
    sources: [u32; 2],
    from_barren: bool,
    #[serde(getter = "link_of")]
    link: LinkV1,
}

/// The first two variants are packed like a `bool`, which is all that state version 2 has here.
#[derive(Serialize, Deserialize)]
pub enum LinkV1 {
    Plain,
    OutOfSoft404,
    Described { kind: u32, label: u32, thin_pages: u8, narrowings: u8, detours: u8, flags: u8 },
}

/// In the order of their bits.
fn flags_of(link: &mut Lineage) -> [&mut bool; 8] {
    [
        &mut link.from_view,
        &mut link.out_of_soft_404,
        &mut link.from_unchecked,
        &mut link.is_sidelined,
        &mut link.is_bred,
        &mut link.is_listed,
        &mut link.has_released_key,
        &mut link.is_neighbour,
    ]
}

fn link_of(link: &Lineage) -> LinkV1 {
    let Lineage { kind, label, thin_pages, narrowings, detours, .. } = *link;
    let flags = flags_of(&mut { *link }).into_iter().rev().fold(0, |bits, flag| bits << 1 | u8::from(*flag));
    LinkV1::Described { kind, label, thin_pages, narrowings, detours, flags }
}

impl From<LineageV1> for Lineage {
    fn from(LineageV1 { sources, from_barren, link }: LineageV1) -> Self {
        let base = Self { sources, from_barren, ..Self::default() };
        let LinkV1::Described { kind, label, thin_pages, narrowings, detours, flags } = link else {
            let out_of_soft_404 = matches!(link, LinkV1::OutOfSoft404);
            return Self { out_of_soft_404, thin_pages: from_barren.into(), has_released_key: true, ..base };
        };
        let mut lineage = Self { kind, label, thin_pages, narrowings, detours, ..base };
        flags_of(&mut lineage).into_iter().enumerate().for_each(|(bit, flag)| *flag = flags >> bit & 1 != 0);
        lineage
    }
}
