//! Losses that are planted on purpose, beside what the harvest says that it has missed.

use std::rc::Rc;

use fastrand::Rng;

use crate::harvest::{Harvest, Rules};
use crate::language::{Language, rng_for};
use crate::sections::{Plan, build};
use crate::site::{Reply, Section, Site, link, real};
use crate::{on_each, seeds};

/// A list with dead items here and there, which a quota cuts short.
fn cut_by_a_quota(language: &Rc<Language>, rng: &mut Rng) -> (Section, Option<u64>) {
    let (count, dead_share) = (rng.usize(150..500), rng.f64() * 0.9);
    let dead = (0..count).map(|_| rng.f64() < dead_share).collect();
    let (shape, death) = (["number", "slug", "script"][rng.usize(..3)], ["404", "empty"][rng.usize(..2)]);
    let plan = Plan { content: "prose", shape, layout: "index", death, dead };
    (build(language, rng, "list", &plan), Some(rng.u64(40..140)))
}

/// Views that the site marks as such, of which a few have something of their own.
fn hidden_among_views(language: &Rc<Language>, rng: &mut Rng) -> (Section, Option<u64>) {
    let (count, share, language) = (rng.usize(60..200), rng.f64() * 0.15, language.clone());
    let own: Vec<usize> = (0..count).filter(|_| rng.f64() < share).collect();
    let list: String = (0..count).map(|n| link(&format!("/item/{n}"), &language.phrase(n, 3))).collect();
    let section = Section {
        about: String::new(),
        entrance: "/items".into(),
        real: own.iter().map(|n| format!("/item/{n}?tab=notes")).collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            let Some(rest) = path.strip_prefix("/item/") else {
                return real(path, list.clone()).filter(|_| path == "/items");
            };
            let n: usize = rest.split('?').next()?.parse().ok()?;
            let text = |part: &str| format!("<p>{}</p>", language.words(&mut rng_for((n, part)), 60));
            let main =
                format!("{}<a rel=nofollow href=?tab=notes>{}</a>", text("item"), language.term("notes"));
            let marks = "<meta name=robots content=noindex>";
            match (rest.contains('?'), own.contains(&n)) {
                (false, _) => real(path, main),
                (true, false) => Some((Reply::Page(main, marks), None)),
                (true, true) => Some((Reply::Page(main + &text("notes"), marks), Some(path.to_owned()))),
            }
        }),
    };
    (section, None)
}

#[test]
fn the_interval_holds_a_planted_loss_nine_times_in_ten() {
    for plant in [cut_by_a_quota, hidden_among_views] {
        let results = on_each(seeds(0..60), |seed| {
            let rng = &mut rng_for(("planted", seed));
            let language = Rc::new(Language::new(rng));
            let (section, quota) = plant(&language, rng);
            let site = Site::around(language, vec![section], rng);
            let harvest = Harvest::of(&site, Rules { quota, ..Rules::default() });
            let lost =
                site.sections[0].real.iter().filter(|page| !harvest.got.contains(*page)).count() as u64;
            (seed, lost, harvest.missed(), site.about)
        });
        let with_loss: Vec<_> = results.iter().filter(|(_, lost, ..)| *lost > 0).collect();
        let missed =
            with_loss.iter().filter(|(_, lost, missed, _)| !(missed.low()..=missed.high()).contains(lost));
        let wrong = missed
            .inspect(|(seed, lost, missed, about)| println!("seed {seed}: {lost}, not {missed}: {about}"))
            .count();
        println!("{} of {} intervals hold", with_loss.len() - wrong, with_loss.len());
        assert!(with_loss.len() * 3 > results.len() && wrong * 10 <= with_loss.len());
    }
}
