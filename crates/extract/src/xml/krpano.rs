//! The faces and tiles of the panoramas in krpano's settings.

use super::{Element, Event, read};
use crate::ascii;
use crate::sink::Sink;
use crate::tiles::{FACES, Size, add_all};

const SURFACES: &str = "cube sphere cylinder flat left front right back up down";
/// What krpano's addresses may start with. These are mostly the folder of its settings.
const FOLDERS: [&str; 5] = ["%FIRSTXML%/", "%CURRENTXML%/", "%SWFPATH%/", "%VIEWER%/", "%HTMLPATH%/"];
const MOST_DIGITS: usize = 8;

/// What the elements around a surface say of its tiles.
#[derive(Default)]
struct Tiling {
    tile: Option<Size>,
    level: Option<Size>,
    first_index: u64,
}

pub(super) fn scan(settings: &str, sink: &mut Sink) {
    let mut tiling = Tiling { first_index: 1, ..Tiling::default() };
    read(settings, sink, |event, sink| {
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
        levels.push(tiling.level.zip(tiling.tile).filter(|_| is_level).unwrap_or((Size::ONE, Size::ONE)));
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
