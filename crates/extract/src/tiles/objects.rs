//! Descriptors of zoomable pictures that are objects: a JSON file, or a part of a viewer's settings.

use serde_json::Value;

use super::{Iiif, Size, add_all, add_deep_zoom, add_levels, add_tiers, tiers};
use crate::sink::Sink;

const LARGEST_FILE: usize = 64 << 10;
/// A tree of values takes many times the size of its text.
const LARGEST_SETTINGS: usize = 2 << 20;
/// The levels of arrays and objects that a descriptor needs, as in IIIF's `tiles[0].scaleFactors`.
pub(crate) const DEPTH: u8 = 4;
const IIIF_CONTEXTS: [(&str, u8); 4] =
    [("api/image/3", 3), ("api/image/2", 2), ("api/image/1", 1), ("image-api/1.1", 1)];
const ZOOMIFY_TILE: Size = Size(256, 256);

/// A quick test of an object's keys, which every descriptor passes.
pub(crate) fn may_be_descriptor(has: impl Fn(&str) -> bool) -> bool {
    has("TileSize") || has("tilesUrl") || has("@context") && has("width")
}

/// Deep Zoom's JSON form, or an IIIF image's `info.json`. `None` if the file is neither.
pub(crate) fn scan_file(json: &str, sink: &mut Sink) -> Option<()> {
    let info = parse(json, LARGEST_FILE)?;
    let image = &info["Image"];
    let Some((size, tile, format)) = deep_zoom(image) else { return add_iiif(&info, sink) };
    add_deep_zoom(size, tile, format, image["Url"].as_str().unwrap_or_default(), sink);
    Some(())
}

/// The descriptors at any depth of some JSON.
pub(crate) fn scan_within(json: &str, sink: &mut Sink) {
    // Each image of a IIIF manifest has a descriptor of its own, which is fetched.
    let Some(all) = parse(json, LARGEST_SETTINGS).filter(|_| !json.contains("api/presentation")) else {
        return;
    };
    let mut pending = vec![&all];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items.iter().rev()),
            Value::Object(fields) if add_inline(value, sink).is_none() => {
                pending.extend(fields.values().rev())
            }
            _ => {}
        }
    }
}

/// One of OpenSeadragon's `tileSources`. With no file of its own to lie beside, it has to name its tiles' folder.
pub(crate) fn add_inline(source: &Value, sink: &mut Sink) -> Option<()> {
    let Some(folder) = source["Url"].as_str().or(source["tilesUrl"].as_str()) else {
        return add_iiif(source, sink);
    };
    let (tile, format) = (square(&source["tileSize"]), source["fileFormat"].as_str());
    if let Some((size, tile, format)) = deep_zoom(source) {
        add_levels(size, tile, folder, format, sink);
    } else if source["type"] == "zoomifytileservice" {
        let tile = tile.unwrap_or(ZOOMIFY_TILE);
        // OpenSeadragon rounds down, whatever the writer did.
        let tiers = tiers(size(&source["width"], &source["height"])?, tile, |side| side / 2);
        add_tiers(&tiers, tile, folder, format.unwrap_or("jpg"), sink);
    } else {
        // The options of a `DziTileSource`.
        add_levels(size(&source["width"], &source["height"])?, tile?, folder, format?, sink);
    }
    sink.never_guess(folder);
    Some(())
}

fn parse(json: &str, most: usize) -> Option<Value> {
    // Linked data has IIIF's keys too, and is far more common.
    let has = |key: &str| json.contains(key) && (key != "@context" || json.contains("iiif"));
    let is_likely = json.len() < most && may_be_descriptor(has);
    serde_json::from_str(is_likely.then_some(json)?).ok()
}

/// The size, the tiles' size and their format.
fn deep_zoom(image: &Value) -> Option<(Size, Size, &str)> {
    let whole = size(&image["Size"]["Width"], &image["Size"]["Height"])?;
    Some((whole, square(&image["TileSize"])?, image["Format"].as_str()?))
}

fn add_iiif(info: &Value, sink: &mut Sink) -> Option<()> {
    let (id, whole) = (info["id"].as_str().or(info["@id"].as_str())?, size(&info["width"], &info["height"])?);
    let context = info["@context"].to_string();
    let (_, version) = IIIF_CONTEXTS.into_iter().find(|(name, _)| context.contains(name))?;
    let picture = Iiif { id: id.trim_end_matches('/'), size: whole, version };
    let sizes = info["sizes"].as_array().into_iter().flatten();
    let uncut = sizes.filter_map(|each| Some(picture.url("full", size(&each["width"], &each["height"])?)));
    let mut layers: Vec<(u64, Size)> = Vec::new();
    // Version 1 has one size of tiles, beside its other fields.
    let own = info.get("tile_width").map(|width| (width, &info["tile_height"], &info["scale_factors"]));
    let listed = info["tiles"].as_array().into_iter().flatten();
    for (width, height, factors) in
        listed.map(|it| (&it["width"], &it["height"], &it["scaleFactors"])).chain(own)
    {
        let tile = size(width, if height.is_null() { width } else { height })?;
        let factors = factors.as_array()?.iter().filter_map(|factor| text(factor).parse().ok());
        layers.extend(factors.filter(|factor| (1..1 << 31).contains(factor)).map(|factor| (factor, tile)));
    }
    layers.sort_by_key(|(factor, _)| std::cmp::Reverse(*factor));
    let tiles = layers.into_iter().flat_map(|(factor, tile)| picture.tiles(tile, factor));
    add_all(uncut.chain(tiles), sink);
    Some(())
}

fn size(width: &Value, height: &Value) -> Option<Size> {
    Size::new(&text(width), &text(height))
}

fn square(side: &Value) -> Option<Size> {
    size(side, side)
}

/// Numbers are written both bare and in quotes.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
