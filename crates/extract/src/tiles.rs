//! The tiles of zoomable pictures, from their Deep Zoom, Zoomify or IIIF descriptors; and those of maps and panoramas.

mod cubes;
mod maps;
pub(crate) mod objects;

pub(crate) use cubes::FACES;
pub use cubes::beside_cube_tile;
pub use maps::MapTile;
use url::Url;

use crate::reference::Use;
use crate::sink::Sink;
use crate::{Role, ascii};

/// For all the pictures of one document: those of 4 gigapixels, at 256 by 256.
const MOST_TILES: usize = 100_000;
const LONGEST_TILE: usize = 2048;
const ZOOMIFY_GROUP: usize = 256;

/// A size in pixels, none of whose sides is 0.
#[derive(Clone, Copy)]
pub(crate) struct Size(u64, u64);

impl Size {
    pub(crate) const ONE: Self = Self(1, 1);

    pub(crate) fn new(width: &str, height: &str) -> Option<Self> {
        let side = |text: &str| text.trim().parse::<u32>().ok().filter(|side| *side > 0).map(u64::from);
        Some(Self(side(width)?, side(height)?))
    }

    /// The column and row of each tile, row by row, where the picture is shrunk by `factor`.
    pub(crate) fn grid(self, tile: Self, factor: u64) -> impl Iterator<Item = (u64, u64)> {
        let count = |side: u64, tile: u64| side.div_ceil(factor).div_ceil(tile);
        let (columns, rows) = (count(self.0, tile.0), count(self.1, tile.1));
        (0..rows).flat_map(move |row| (0..columns).map(move |column| (column, row)))
    }
}

/// The coarsest come first, so that a quota leaves a whole picture.
pub(crate) fn add_all(mut tiles: impl Iterator<Item = String>, sink: &mut Sink) {
    let room = MOST_TILES - sink.collector.tiles;
    for tile in tiles.by_ref().take(room).take_while(|tile| tile.len() <= LONGEST_TILE) {
        sink.collector.tiles += 1;
        sink.unplaced().add(&tile, 0..0, Use::embed("tiles").of(Role::Tile));
    }
    sink.note_if(tiles.next().map(|_| "too-many-tiles"));
}

/// For a descriptor that is a file of its own. `folder` is empty unless it names one.
pub(crate) fn add_deep_zoom(size: Size, tile: Size, format: &str, folder: &str, sink: &mut Sink) {
    let (name, query) = (sink.base.url.path().rsplit('/').next().unwrap_or_default(), sink.base.url.query());
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let folder = if folder.is_empty() { format!("./{stem}_files/") } else { folder.to_owned() };
    // As OpenSeadragon does, for signed addresses.
    let query = query.map(|query| format!("?{query}")).unwrap_or_default();
    add_levels(size, tile, &folder, &format!("{format}{query}"), sink);
}

/// Deep Zoom's, which go down to a single pixel.
fn add_levels(size: Size, tile: Size, folder: &str, ending: &str, sink: &mut Sink) {
    let top = size.0.max(size.1).next_power_of_two().ilog2();
    let tiles = (0..=top).flat_map(|level| size.grid(tile, 1 << (top - level)).map(move |at| (level, at)));
    add_all(tiles.map(|(level, (x, y))| format!("{folder}{level}/{x}_{y}.{ending}")), sink);
}

/// Writers round the halved sides up or down, and only the number of tiles tells which.
pub(crate) fn add_zoomify(size: Size, tile: Size, count: Option<u64>, sink: &mut Sink) {
    let down = tiers(size, tile, |side| side / 2);
    let total = down
        .iter()
        .fold(0_u64, |sum, tier| sum.saturating_add(tier.0.div_ceil(tile.0) * tier.1.div_ceil(tile.1)));
    let tiers = if count == Some(total) { down } else { tiers(size, tile, |side| side.div_ceil(2)) };
    add_tiers(&tiers, tile, "", "jpg", sink);
}

/// Zoomify's, from the whole picture down to a single tile.
fn tiers(size: Size, tile: Size, halve: fn(u64) -> u64) -> Vec<Size> {
    let smaller = |size: &Size| {
        (size.0 > tile.0 || size.1 > tile.1).then(|| Size(halve(size.0).max(1), halve(size.1).max(1)))
    };
    std::iter::successors(Some(size), smaller).collect()
}

fn add_tiers(tiers: &[Size], tile: Size, folder: &str, format: &str, sink: &mut Sink) {
    let tiers = tiers.iter().rev().enumerate();
    let tiles = tiers.flat_map(|(tier, size)| size.grid(tile, 1).map(move |at| (tier, at))).enumerate();
    let name =
        |(n, (tier, (x, y)))| format!("{folder}TileGroup{}/{tier}-{x}-{y}.{format}", n / ZOOMIFY_GROUP);
    add_all(tiles.map(name), sink);
}

/// It spells URLs in the Image API's canonical way, which is the only one that a static server has.
struct Iiif<'a> {
    id: &'a str,
    size: Size,
    version: u8,
}

impl Iiif<'_> {
    fn url(&self, region: &str, Size(width, height): Size) -> String {
        let size = match (region == "full" && width == self.size.0, self.version) {
            (true, 3) => "max".to_owned(),
            (true, 2) => "full".to_owned(),
            (false, 3) => format!("{width},{height}"),
            _ => format!("{width},"),
        };
        let quality = if self.version == 1 { "native" } else { "default" };
        format!("{}/{region}/{size}/0/{quality}.jpg", self.id)
    }

    fn tiles(&self, tile: Size, factor: u64) -> impl Iterator<Item = String> {
        self.size.grid(tile, factor).map(move |(column, row)| {
            let (x, y) = (column * tile.0 * factor, row * tile.1 * factor);
            let (width, height) =
                ((tile.0 * factor).min(self.size.0 - x), (tile.1 * factor).min(self.size.1 - y));
            let is_all = (width, height) == (self.size.0, self.size.1);
            let region = if is_all { "full".to_owned() } else { format!("{x},{y},{width},{height}") };
            self.url(&region, Size(width.div_ceil(factor), height.div_ceil(factor)))
        })
    }
}

/// The descriptor that belongs to a tile, for viewers that were given its contents in their page.
pub fn descriptor_of(tile: &Url) -> Option<Url> {
    let path: Vec<&str> = tile.path().rsplit('/').take(3).collect();
    match path[..] {
        [_, group, _] if group.starts_with("TileGroup") => tile.join("../ImageProperties.xml").ok(),
        [name, level, folder] if name.contains('_') && level.parse::<u8>().is_ok() => {
            tile.join(&format!("../../{}.dzi", folder.strip_suffix("_files")?)).ok()
        }
        [name, "0", _] if ["default.", "native."].iter().any(|quality| ascii::starts_with(name, quality)) => {
            tile.join("../../../info.json").ok()
        }
        _ => None,
    }
}
