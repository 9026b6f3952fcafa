use messor_extract::tiles::{MapTile, descriptor_of};

use crate::{Response, of_type, url};

#[test]
fn deep_zoom_in_both_forms() {
    let coarse: String = (0..=8).map(|level| format!("E:/m/a_files/{level}/0_0.png ")).collect();
    let wanted = coarse + "E:/m/a_files/9/0_0.png E:/m/a_files/9/1_0.png";
    Response { path: "/m/a.dzi", ..of_type("application/octet-stream") }.check(&[
        ("<Image TileSize='256' Format='png'><Size Width='300' Height='200'/></Image>", &wanted),
        (
            r#"{"Image": {"TileSize": "256", "Format": "png", "Size": {"Width": 300, "Height": "200"}}}"#,
            &wanted,
        ),
        ("<Image TileSize='0' Format='png'><Size Width='300' Height='200'/></Image>", ""),
    ]);
}

#[test]
fn zoomify_rounds_as_its_count_of_tiles_says() {
    let tiles = |count: u32| {
        of_type("text/xml")
            .urls(format!("<IMAGE_PROPERTIES WIDTH='513' HEIGHT='9' NUMTILES='{count}' TILESIZE='256'/>"))
    };
    let named =
        |names: &str| names.split(' ').map(|name| format!("E:/d/TileGroup0/{name}.jpg")).collect::<Vec<_>>();
    assert_eq!(tiles(4), named("0-0-0 1-0-0 1-1-0 1-2-0").join(" "));
    assert_eq!(tiles(6), named("0-0-0 1-0-0 1-1-0 2-0-0 2-1-0 2-2-0").join(" "));
    let large = of_type("text/xml").urls("<IMAGE_PROPERTIES WIDTH='4096' HEIGHT='4096' TILESIZE='256'/>");
    assert!(large.contains("TileGroup0/4-10-10.jpg E:/d/TileGroup1/4-11-10.jpg"));
}

#[test]
fn iiif_in_the_canonical_spelling_of_its_version() {
    let tiles = |version: u8| {
        let info = format!(
            r#"{{"@context": "http://iiif.io/api/image/{version}/context.json", "@id": "/i", "width": 601, "height": 301,
                "tiles": [{{"width": 512, "scaleFactors": [1, 2]}}]}}"#
        );
        of_type("application/json").urls(info).replace("/0/default.jpg", "").replace("E:/i/", "")
    };
    assert_eq!(tiles(2), "full/301, 0,0,512,301/512, 512,0,89,301/89,");
    assert_eq!(tiles(3), "full/301,151 0,0,512,301/512,301 512,0,89,301/89,301");
    let manifest =
        r#"{"@context": "http://iiif.io/api/presentation/3/context.json", "service": [{"id": "/i"}]}"#;
    assert_eq!(of_type("application/json").urls(manifest), "G:/i/info.json");
}

#[test]
fn a_vast_picture_gives_only_so_many_tiles() {
    let vast = "<Image TileSize='1' Format='png'><Size Width='4000000000' Height='4000000000'/></Image>";
    let extracted = of_type("text/xml").extract(vast);
    assert_eq!((extracted.links.len(), &extracted.notes[..]), (100_000, &["too-many-tiles"][..]));
}

#[test]
fn a_tile_tells_of_its_descriptor_or_its_neighbours() {
    for (tile, descriptor) in [
        ("/m/a_files/9/1_0.png", Some("/m/a.dzi")),
        ("/m/TileGroup1/4-0-0.jpg", Some("/m/ImageProperties.xml")),
        ("/i/full/301,/0/default.jpg", Some("/i/info.json")),
        ("/photos/9/1_0.png", None),
    ] {
        assert_eq!(descriptor_of(&url(tile)), descriptor.map(url));
    }
    let corner = url("/t/1/0/0@2x.png?k=1");
    let near: Vec<_> = MapTile::of(&corner).unwrap().neighbours().collect();
    let places = ["0/0/0", "1/1/0", "1/0/1", "1/1/1", "2/0/0", "2/1/0", "2/0/1", "2/1/1"];
    assert_eq!(near, places.map(|place| url(&format!("/t/{place}@2x.png?k=1"))));
    assert!(MapTile::of(&url("/2024/05/12.png")).is_none());
}
