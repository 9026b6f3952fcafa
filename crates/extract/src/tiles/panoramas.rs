//! The faces and tiles of panoramas: krpano's from its settings, and Marzipano's from one another.

use url::Url;

use super::{Size, add_all};
use crate::ascii;
use crate::sink::Sink;
use crate::xml::{self, Element, Event};

const FACES: [&str; 6] = ["f", "b", "l", "r", "u", "d"];
const SURFACES: &str = "cube sphere cylinder flat left front right back up down";
/// What krpano's addresses may start with. These are mostly the folder of its settings.
const FOLDERS: [&str; 5] = ["%FIRSTXML%/", "%CURRENTXML%/", "%SWFPATH%/", "%VIEWER%/", "%HTMLPATH%/"];
const MOST_DIGITS: usize = 8;
/// Of Marzipano's levels. The next would have over 6,000 tiles.
const FINEST_LEVEL: u32 = 5;

/// What the elements around a surface say of its tiles.
#[derive(Default)]
struct Tiling {
    tile: Option<Size>,
    level: Option<Size>,
    first_index: u64,
}

pub(crate) fn scan_krpano(settings: &str, sink: &mut Sink) {
    let mut tiling = Tiling { first_index: 1, ..Tiling::default() };
    xml::read(settings, sink, |event, sink| {
        let Event::Open(element) = event else { return };
        let size = |width, height| Size::new(&element.text_of(width), &element.text_of(height));
        match element.name.local() {
            b"image" => {
                let first_index = element.text_of("baseindex").parse::<u8>().unwrap_or(1).into();
                tiling = Tiling { tile: size("tilesize", "tilesize"), level: None, first_index };
            }
            b"level" => {
                tiling.level = size("tiledimagewidth", "tiledimageheight");
                tiling.tile = size("tilesize", "tilesize").or(tiling.tile);
            }
            name if ascii::is_one_of(name, SURFACES) => add_surface(element, &tiling, sink),
            _ => {}
        }
    });
}

fn add_surface(surface: &Element, tiling: &Tiling, sink: &mut Sink) {
    let (address, sizes) = (surface.text_of("url"), surface.text_of("multires"));
    let pattern = FOLDERS.iter().find_map(|folder| address.strip_prefix(folder)).unwrap_or(&address);
    // The tiles' size, then each level's, as `512,1024,2048x1024`.
    let mut sizes = sizes.split(',').map(|size| {
        let mut sides = size.split('x');
        sides.next().and_then(|width| Size::new(width, sides.next().unwrap_or(width)))
    });
    let tile = sizes.next().flatten();
    let mut levels = Vec::from_iter(sizes.map_while(|level| level.zip(tile)));
    if levels.is_empty() {
        let is_level = surface.parent.local() == b"level";
        levels.push(tiling.level.zip(tiling.tile).filter(|_| is_level).unwrap_or((Size(1, 1), Size(1, 1))));
    }
    let faces = &FACES[..if pattern.contains("%s") { FACES.len() } else { 1 }];
    let places = levels.into_iter().zip(1..).flat_map(|((size, tile), level)| {
        faces.iter().flat_map(move |face| size.grid(tile, 1).map(move |at| (level, face, at)))
    });
    let first = tiling.first_index;
    let tiles = places.map_while(|(level, face, (x, y))| fill(pattern, face, [level, x + first, y + first]));
    if !pattern.is_empty() {
        add_all(tiles, sink);
    }
}

/// Each zero after a `%` adds a digit. `None` for an address with a variable.
fn fill(pattern: &str, face: &str, [level, column, row]: [u64; 3]) -> Option<String> {
    let mut pieces = pattern.split('%');
    let mut address = pieces.next()?.to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches('0');
        let width = (piece.len() - rest.len() + 1).min(MOST_DIGITS);
        let value = match rest.bytes().next()? {
            b's' => face.to_owned(),
            b'l' => format!("{level:0width$}"),
            b'h' | b'x' | b'u' | b'c' => format!("{column:0width$}"),
            b'v' | b'y' | b'r' => format!("{row:0width$}"),
            b'2' => "%2".to_owned(),
            _ => return None,
        };
        address.extend([&value, &rest[1..]]);
    }
    Some(address)
}

/// For a tile at `…/LEVEL/FACE/ROW/COLUMN.jpg`. A level's first leads to the rest of it and to the first of the next, and any other to that.
pub fn beside_cube_tile(tile: &Url) -> Option<Vec<Url>> {
    let mut path = tile.path().rsplit('/');
    let [file, row, face, level] = [path.next()?, path.next()?, path.next()?, path.next()?];
    let (column, ending) = file.split_once('.')?;
    let [column, row, level] = [column.parse::<u32>().ok()?, row.parse().ok()?, level.parse().ok()?];
    let side = (1..=FINEST_LEVEL).contains(&level).then(|| 1_u32 << (level - 1))?;
    if !FACES.contains(&face) || column.max(row) >= side {
        return None;
    }
    let mut places = vec![(1, FACES[0], 0), (level, FACES[0], 0)];
    if (face, row, column) == (FACES[0], 0, 0) {
        places.extend(FACES.iter().flat_map(|face| (0..side * side).map(move |at| (level, *face, at))));
        places.push((level + 1, face, 0));
    }
    let name = |(level, face, at): (u32, &str, u32)| {
        format!("../../../{level}/{face}/{}/{}.{ending}", at / side, at % side)
    };
    Some(places.into_iter().filter_map(|place| tile.join(&name(place)).ok()).collect())
}
