//! What the pages of one site teach for the next: its menu, how its gates are passed, and whether screens matter.
//!
//! A control belongs to the menu if it stands among a page's navigation, and led to the same route from
//! several pages. One that has ever led elsewhere, as "next" does, is always clicked.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use url::Url;

use crate::acts::Acts;
use crate::traces::Stored;

const AGREEING_PAGES: u32 = 3;
const MAX_CONTROLS: usize = 50_000;

struct Exit {
    /// `None` once it has varied.
    route: Option<u32>,
    pages: u32,
    last_page: u64,
}

#[derive(Default)]
pub(crate) struct Habits {
    /// The names of the controls that have passed its gates best.
    pub(crate) answers: Vec<u32>,
    /// What those have stored, the latest last.
    pub(crate) passes: Vec<Stored>,
    /// Pages in a row that asked for nothing new on other screens.
    pub(crate) idle_screens: u32,
    /// Pages that were visited again for their cache.
    pub(crate) second_visits: u32,
    pub(crate) acts: Acts,
}

#[derive(Default)]
pub(crate) struct Memory {
    /// By a hash of the origin, and the control's key.
    exits: HashMap<(u64, u32), Exit>,
    habits: HashMap<u64, Habits>,
    hasher: RandomState,
}

impl Memory {
    pub(crate) fn habits(&mut self, page: &Url) -> &mut Habits {
        if self.habits.len() >= MAX_CONTROLS {
            self.habits.clear();
        }
        self.habits.entry(self.hasher.hash_one(page.origin())).or_default()
    }

    fn name(&self, page: &Url, control: u32) -> (u64, u32) {
        (self.hasher.hash_one(page.origin()), control)
    }

    pub(crate) fn is_in_menu(&self, page: &Url, control: u32) -> bool {
        let exit = self.exits.get(&self.name(page, control));
        exit.is_some_and(|exit| exit.route.is_some() && exit.pages >= AGREEING_PAGES)
    }

    /// `route` is a hash of the route that the page was on after the click.
    pub(crate) fn note_exit(&mut self, page: &Url, control: u32, route: u32) {
        if self.exits.len() >= MAX_CONTROLS {
            self.exits.clear();
        }
        let (name, page) = (self.name(page, control), self.hasher.hash_one(page));
        let exit = self.exits.entry(name).or_insert(Exit { route: Some(route), pages: 1, last_page: page });
        exit.route = exit.route.filter(|&known| known == route);
        exit.pages += u32::from(std::mem::replace(&mut exit.last_page, page) != page);
    }
}
