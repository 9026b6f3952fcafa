//! Sections that work at first, and then fail for good.

use std::cell::Cell;
use std::rc::Rc;

use fastrand::Rng;

use crate::language::{Language, rng_for};
use crate::shapes::assert_whole_and_bounded;
use crate::site::{Reply, Section, junk, link, real};

const ITEMS: usize = 150;

fn closing(language: Rc<Language>, rng: &mut Rng) -> Section {
    let (status, served) = (rng.choice([403, 503, 0]).unwrap(), Cell::new(0));
    let open = |n: usize| format!("/news/open/{n}");
    Section {
        about: format!("a folder that answers {status} after ten pages, before a healthy one"),
        entrance: "/news".into(),
        real: (0..40).map(open).collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            let text = || format!("<p>{}</p>", language.words(&mut rng_for(path), 50));
            match path.strip_prefix("/news")? {
                "" => {
                    let paid = (0..ITEMS).map(|n| link(&format!("/news/paid/{n}"), &language.phrase(n, 3)));
                    junk(String::from_iter(paid) + &link("/news/more?from=1", &language.term("more")))
                }
                "/more?from=1" => {
                    junk((0..40).map(|n| link(&open(n), &language.phrase((n, 0), 3))).collect())
                }
                rest if rest.starts_with("/open/") => real(path, text()),
                rest if !rest.starts_with("/paid/") => None,
                _ if served.replace(served.get() + 1) < 10 => junk(text()),
                _ => Some((if status == 0 { Reply::Silence } else { Reply::Status(status) }, None)),
            }
        }),
    }
}

#[test]
fn the_last_page_that_worked_does_not_take_the_site_with_it() {
    assert_whole_and_bounded(closing, 0..12, |_| 2 * ITEMS);
}
