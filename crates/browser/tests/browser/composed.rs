//! Generated pages of widgets within widgets, all of whose addresses are known.
//!
//! `COMPOSED_SEEDS=500..700` takes other pages.

use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::site::{Site, launch, missing, page};

const KINDS: [&str; 10] =
    ["tabs", "menu", "pager", "numbers", "more", "folds", "accordion", "preview", "dialog", "detail"];
/// Of the innermost widget, so that the default budget of actions is enough.
const MOST_CHOICES: u32 = 64;

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("COMPOSED_SEEDS") else { return usual };
    let (start, end) = range.split_once("..").expect("COMPOSED_SEEDS is a range");
    start.parse().unwrap()..end.parse().unwrap()
}

/// What `composed.js` builds a page from, and the paths that a reader can make it ask for.
fn plan(seed: u64) -> (Value, String) {
    let mut rng = Rng::with_seed(seed);
    let depth = rng.choice([1, 2, 2, 2, 2, 3, 3, 3]).unwrap();
    let (mut levels, mut paths, mut all) = (Vec::new(), vec!["/data/".to_owned()], String::new());
    for level in 1..=depth {
        let room = MOST_CHOICES / paths.len() as u32 / 2u32.pow(depth - level);
        let count = rng.u32(2..=room.clamp(2, 18 / depth - 2));
        let dash = if level == 1 { "" } else { "-" };
        paths = paths.iter().flat_map(|path| (0..count).map(move |at| format!("{path}{dash}{at}"))).collect();
        let loads = rng.choice(&["text", "picture", "", ""][..if level == depth { 2 } else { 4 }]).unwrap();
        all.extend(paths.iter().filter(|_| !loads.is_empty()).map(|path| format!("{path} ")));
        levels.push(json!({
            "kind": rng.choice(KINDS),
            "count": count,
            "loads": loads,
            "labels": rng.choice(["own", "own", "shared", "numbered", "coded"]),
            "tag": rng.choice(["button", "button", "div"]),
            // A pager that neither loads nor names its page would show a reader nothing.
            "titled": rng.bool() || loads.is_empty(),
            "keeps": rng.u8(..4) == 0,
            "barIsLast": rng.bool(),
            "marksEnds": rng.bool(),
            "hasPlainButtons": rng.u8(..4) == 0,
        }));
    }
    let furniture = ["menu", "theme", "clock", "teaser", "ids"].into_iter().filter(|_| rng.u8(..3) == 0);
    let furniture = Vec::from_iter(furniture);
    (json!({"levels": levels, "furniture": furniture, "framed": rng.u8(..8) == 0}), all)
}

fn site(plan: &Value) -> Site {
    let code = format!("const plan = {plan};\n{}", include_str!("composed.js"));
    match plan["framed"] == true {
        true => {
            Site::new("<iframe src=/inner width=700 height=500></iframe>", "").with("/inner", page("", &code))
        }
        false => Site::new("", &code),
    }
}

fn outline(plan: &Value) -> String {
    let level = |level: &Value| {
        let traits = level.as_object().unwrap().iter().filter(|(_, value)| **value == true);
        let traits = String::from_iter(traits.map(|(name, _)| format!(" {name}")));
        format!("{} {} {} {}{traits} > ", level["count"], level["kind"], level["labels"], level["loads"])
    };
    let levels = String::from_iter(plan["levels"].as_array().unwrap().iter().map(level));
    format!("{levels}{}{}", plan["furniture"], if plan["framed"] == true { " framed" } else { "" })
        .replace('"', "")
}

#[test]
fn all_that_nested_widgets_lead_to_is_found() {
    let (mut wanted, mut lost, mut actions) = (0, 0, 0);
    for seed in seeds(0..12) {
        let (plan, paths) = plan(seed);
        let rendering = site(&plan).render(&mut launch());
        let (count, missed) = (paths.split_whitespace().count(), missing(&rendering, &paths));
        let (ended, outline) = (rendering.ended, outline(&plan));
        println!(
            "{seed}: lost {} of {count} in {} actions, {ended:?}{}: {outline}",
            missed.len(),
            rendering.actions,
            if rendering.has_more_to_try { " with a gap" } else { "" }
        );
        (wanted, lost, actions) = (wanted + count, lost + missed.len(), actions + rendering.actions);
    }
    println!("lost {lost} of {wanted} in {actions} actions");
    assert_eq!(lost, 0);
}
