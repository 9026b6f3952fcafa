//! The tiles of a panorama's cube, from one another, as Marzipano names them.

use url::Url;

pub(crate) const FACES: [&str; 6] = ["f", "b", "l", "r", "u", "d"];
/// The next would have over 6,000 tiles.
const FINEST_LEVEL: u32 = 5;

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
