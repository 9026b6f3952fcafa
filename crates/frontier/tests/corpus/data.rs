//! Interfaces that answer with JSON, page after page.

use std::rc::Rc;

use fastrand::Rng;

use crate::MOST_FOR_A_TRAP;
use crate::language::{Language, rng_for};
use crate::shapes::assert_whole_and_bounded;
use crate::site::{Reply, Section};

const FULL_PAGES: usize = 200;

#[test]
fn records_of_small_figures_are_kept_and_empty_answers_with_an_id_end() {
    let make = |_: Rc<Language>, rng: &mut Rng| {
        let comma = rng.choice([",", ",\n  "]).unwrap();
        Section {
            about: "records, and then empty answers".into(),
            entrance: "/api/records?page=0".into(),
            real: (0..FULL_PAGES).map(|page| format!("/api/records?page={page}")).collect(),
            is_trap: true,
            serve: Box::new(move |path, _| {
                let page: usize = path.strip_prefix("/api/records?page=")?.parse().ok()?;
                let record = |id: usize| format!(r#"{{"id":{id}{comma}"level":{}}}"#, rng_for(id).u8(1..10));
                let ids = (page * 5..page * 5 + 5).filter(|_| page < FULL_PAGES);
                let (records, id) = (Vec::from_iter(ids.map(record)).join(comma), rng_for(path).u128(..));
                let next = format!(r#""next":"/api/records?page={}""#, page + 1);
                let json = format!(r#"{{"records":[{records}]{comma}"request":"{id:x}"{comma}{next}}}"#);
                Some((Reply::File("application/json", json), (page < FULL_PAGES).then(|| path.to_owned())))
            }),
        }
    };
    assert_whole_and_bounded(make, 0..6, |_| MOST_FOR_A_TRAP);
}
