//! The tiles of web maps, whose addresses have a level of zoom, a column and a row.

use std::ops::Range;

use url::{Position, Url};

use super::descriptor_of;
use crate::ascii;

/// What queries call the three numbers. The last of each is WMTS's.
const NAMES: [&str; 3] = ["z zoom tilematrix", "x col tilecol", "y row tilerow"];

/// A tile at `…/ZOOM/X/Y.png`, `…/tile_ZOOM_X_Y.png` or `?z=ZOOM&x=X&y=Y`.
#[derive(Clone, Copy)]
pub struct MapTile<'a> {
    url: &'a Url,
    /// The numbers as they stand in that, and their values.
    written: [&'a str; 3],
    place: [i64; 3],
}

fn leading_digits(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
}

fn in_folders(url: &Url) -> Option<[&str; 3]> {
    let mut path = url.path().rsplit('/');
    let [y, x, zoom] = [path.next()?, path.next()?, path.next()?];
    Some([zoom, x, leading_digits(y)])
}

fn in_name(url: &Url) -> Option<[&str; 3]> {
    let stem = url.path().rsplit('/').next()?.split(['.', '@']).next()?;
    let mut parts = stem.split(['_', '-']).skip_while(|part| ascii::is_one_of(part, "tile map"));
    let numbers = [parts.next()?, parts.next()?, parts.next()?];
    // Zoomify's are named so too, and a date has zeros.
    let is_padded = |number: &&str| number.len() > 1 && number.starts_with('0');
    (parts.next().is_none() && !numbers.iter().any(is_padded) && descriptor_of(url).is_none())
        .then_some(numbers)
}

fn in_query(url: &Url) -> Option<[&str; 3]> {
    let pairs = url.query()?.split('&').filter_map(|pair| pair.split_once('='));
    let value = |names: &str| Some(pairs.clone().find(|(name, _)| ascii::is_one_of(name, names))?.1);
    // A level may follow the name of its grid, as in `EPSG:3857:12`.
    let zoom = value(NAMES[0])?.rsplit(':').next()?.rsplit("%3A").next()?;
    Some([zoom, value(NAMES[1])?, value(NAMES[2])?])
}

impl<'a> MapTile<'a> {
    pub fn of(url: &'a Url) -> Option<Self> {
        [in_folders, in_name, in_query].into_iter().find_map(|form| {
            let written = form(url)?;
            let [zoom, x, y] = written.map(|text| text.parse::<u32>().ok().map(i64::from));
            Some(Self { url, written, place: [zoom?, x?, y?] }).filter(|tile| tile.is_on_the_map())
        })
    }

    /// Whether its level is one of the first five, which have 341 tiles in all.
    pub fn is_of_an_overview(self) -> bool {
        self.place[0] <= 4
    }

    /// The address of its level's first tile.
    pub fn level(self) -> String {
        self.address([self.place[0], 0, 0])
    }

    /// A date is not.
    fn is_on_the_map(self) -> bool {
        let [zoom, x, y] = self.place;
        (0..=24).contains(&zoom) && [x, y].iter().all(|at| (0..1 << zoom).contains(at))
    }

    fn address(self, place: [i64; 3]) -> String {
        let whole = &self.url[..Position::AfterQuery];
        let mut numbers: [(Range<usize>, i64); 3] =
            std::array::from_fn(|at| (ascii::span_of(self.written[at], whole), place[at]));
        numbers.sort_by_key(|(span, _)| span.start);
        let mut address = whole.to_owned();
        for (span, number) in numbers.into_iter().rev() {
            address.replace_range(span, &number.to_string());
        }
        address
    }

    /// The tiles that one step of panning or zooming brings.
    pub fn neighbours(self) -> impl Iterator<Item = Url> {
        let [zoom, x, y] = self.place;
        let beside = (0..9).filter(|at| *at != 4).map(move |at| [zoom, x + at % 3 - 1, y + at / 3 - 1]);
        let finer = (0..4).map(move |at| [zoom + 1, 2 * x + at % 2, 2 * y + at / 2]);
        let places = [[zoom - 1, x / 2, y / 2]].into_iter().chain(beside).chain(finer);
        let places = places.filter(move |&place| Self { place, ..self }.is_on_the_map());
        places.filter_map(move |place| self.address(place).parse().ok())
    }
}
