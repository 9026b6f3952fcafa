//! The layouts of the values that this crate stores. See [`stored_as`].

use std::collections::VecDeque;

use messor_model::stored_as;
use serde::{Deserialize, Serialize};

use crate::provenance::Lineage;
use crate::templates::{Template, TemplateId, Templates};
use crate::traps::Verdicts;
use crate::traps::guesses::{Guesses, Score};

stored_as!(
    Score => ScoreV1,
    Guesses => GuessesV1,
    Verdicts => VerdictsV1,
    TemplateId => TemplateIdV1,
    Template => TemplateV1,
    Templates => TemplatesV1,
    Lineage => LineageV1,
);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Score")]
struct ScoreV1 {
    right: u32,
    failed: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Guesses")]
struct GuessesV1 {
    all: Score,
    kinds: Vec<(u32, Score)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Verdicts")]
struct VerdictsV1 {
    probed: Vec<u32>,
    soft_404: Vec<u32>,
    home: u32,
    guesses: Guesses,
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
#[serde(remote = "Lineage")]
struct LineageV1 {
    families: [u32; 2],
    barren: bool,
    out_of_soft_404: bool,
}
