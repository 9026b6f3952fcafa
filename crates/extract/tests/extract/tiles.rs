use messor_extract::tiles::{MapTile, beside_cube_tile, descriptor_of};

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
fn deep_zoom_in_a_script() {
    for (script, last) in [
        (
            r#"a({"Image": {"TileSize": 256, "Format": "png", "Size": {"Width": 300, "Height": 200}}});"#,
            "/m/a_files/9/1_0.png",
        ),
        (
            r#"view('<Image TileSize="256" Format="png" Url="/b/"><Size Width="300" Height="200"/></Image>')"#,
            "/b/9/1_0.png",
        ),
    ] {
        let found = Response { path: "/m/a.js", ..of_type("text/javascript") }.urls(script);
        assert!(found.ends_with(last), "{found}");
    }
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
    let old = r#"{"@context": "http://library.stanford.edu/iiif/image-api/1.1/context.json", "@id": "/i",
        "width": 601, "height": 301, "tile_width": 512, "tile_height": 512, "scale_factors": [1, 2]}"#;
    let tiles = of_type("application/json").urls(old).replace("/0/native.jpg", "").replace("E:/i/", "");
    assert_eq!(tiles, "full/301, 0,0,512,301/512, 512,0,89,301/89,");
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

/// What a page with a query gives for `markup`, apart from guesses.
fn tiles_in(markup: &str) -> String {
    let all = Response { path: "/d/doc?id=7", ..of_type("text/html") }.urls(markup);
    all.split(' ').filter_map(|entry| entry.strip_prefix("E:")).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_descriptor_in_a_page_is_read_as_a_script_and_as_json() {
    let deep_zoom = "/d/m/0/0_0.png /d/m/1/0_0.png /d/m/2/0_0.png /d/m/2/1_0.png";
    for (source, wanted) in [
        (
            r#"{"Image": {"Url": "m/", "Format": "png", "Overlap": "1", "TileSize": "2", "Size": {"Width": 3, "Height": "2"}}}"#,
            deep_zoom,
        ),
        (r#"{"tilesUrl": "m/", "fileFormat": "png", "tileSize": 2, "width": 3, "height": 2}"#, deep_zoom),
        (
            r#"{"type": "zoomifytileservice", "tilesUrl": "/z/", "width": 513, "height": 9}"#,
            "/z/TileGroup0/0-0-0.jpg /z/TileGroup0/1-0-0.jpg /z/TileGroup0/1-1-0.jpg /z/TileGroup0/1-2-0.jpg",
        ),
        (
            r#"{"@context": "http://iiif.io/api/image/2/context.json", "@id": "/i", "width": 600, "height": 300,
                "tiles": [{"width": 512, "scaleFactors": [2]}]}"#,
            "/i/full/300,/0/default.jpg",
        ),
        (r#"{"Image": {"Format": "png", "TileSize": 2, "Size": {"Width": 3, "Height": 2}}}"#, ""),
    ] {
        let settings = format!(r#"{{"id": "viewer", "tileSources": [{source}]}}"#);
        for markup in [
            format!("<script>OpenSeadragon({settings})</script>"),
            format!("<script>viewer.open({source})</script>"),
            format!("<script>OpenSeadragon(JSON.parse(`{settings}`))</script>"),
            format!("<script type=application/json>{settings}</script>"),
            format!("<div data-viewer='{settings}'></div>"),
        ] {
            assert_eq!(tiles_in(&markup), wanted, "{markup}");
        }
    }
}

#[test]
fn a_descriptor_in_a_script_has_its_constants_folded() {
    let script = |root: &str| {
        format!(
            "const root = {root}, Size = {{ Width: 2, Height: 1 }};
            show({{ Image: {{ Url: root + 'a_files/', Format: 'jpg', TileSize: 254, Size }} }})"
        )
    };
    Response { path: "/js/view.js", page: Some("/p/"), ..of_type("text/javascript") }.check(&[
        (&script("'m/'"), "E:/p/m/a_files/0/0_0.jpg E:/p/m/a_files/1/0_0.jpg"),
        (&script("ask()"), ""),
    ]);
}

#[test]
fn the_pictures_of_a_document_share_the_limit() {
    let vast = "{Url: 'm/', Format: 'png', TileSize: 1, Size: {Width: 4e9, Height: 4e9}},";
    let extracted = of_type("text/javascript").extract(format!("show([{}])", vast.repeat(2000)));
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

#[test]
fn a_maps_tiles_may_have_their_place_in_their_name_or_their_query() {
    for form in [
        "/t/Z_X_Y.jpg",
        "/t/tile-Z-X-Y@2x.png?v=3",
        "/t.php?y=Y&layer=7&x=X&z=Z",
        "/wmts?TILEMATRIX=EPSG%3A3857%3A{Z}&TileRow={Y}&TileCol={X}",
    ] {
        let at = |place: [u32; 3]| {
            let marks = if form.contains('{') { ["{Z}", "{X}", "{Y}"] } else { ["Z", "X", "Y"] };
            url(&(0..3).fold(form.to_owned(), |form, at| form.replace(marks[at], &place[at].to_string())))
        };
        let near: Vec<_> = MapTile::of(&at([9, 99, 7])).unwrap().neighbours().collect();
        assert_eq!([&near[0], &near[8], &near[12]], [&at([8, 49, 3]), &at([9, 100, 8]), &at([10, 199, 15])]);
    }
    for other in
        ["/12-05-24.jpg", "/photo-3-1-2.jpg", "/3-1-2-4.jpg", "/TileGroup0/3-1-2.jpg", "/crop?x=1&y=2"]
    {
        assert!(MapTile::of(&url(other)).is_none(), "{other}");
    }
}

#[test]
fn a_panoramas_faces_and_tiles_come_from_its_settings() {
    let level =
        "<level tiledimagewidth='600' tiledimageheight='9'><front url='%FIRSTXML%/%v_%u.jpg'/></level>";
    for (image, wanted) in [
        (
            "<image><cube url='%s.jpg'/>".into(),
            "E:/d/f.jpg E:/d/b.jpg E:/d/l.jpg E:/d/r.jpg E:/d/u.jpg E:/d/d.jpg",
        ),
        (
            "<image><flat url='%l/%0h.jpg' multires='512,512x9,513x9'/>".into(),
            "E:/d/1/01.jpg E:/d/2/01.jpg E:/d/2/02.jpg",
        ),
        (format!("<image tilesize='512' baseindex='0'>{level}"), "E:/d/0_0.jpg E:/d/0_1.jpg"),
        ("<image><cube url='%$folder%/%s.jpg'/>".into(), ""),
    ] {
        assert_eq!(of_type("text/xml").urls(format!("<krpano>{image}</image></krpano>")), wanted);
    }
}

#[test]
fn a_cubes_first_tile_leads_to_its_level_and_the_next() {
    let beside = |path: &str| beside_cube_tile(&url(path)).unwrap_or_default();
    assert_eq!(beside("/t/2/u/1/0.jpg"), ["/t/1/f/0/0.jpg", "/t/2/f/0/0.jpg"].map(url));
    let level = beside("/t/2/f/0/0.jpg");
    assert!(
        ["/t/2/d/1/1.jpg", "/t/2/f/1/0.jpg", "/t/3/f/0/0.jpg"].iter().all(|path| level.contains(&url(path)))
    );
    assert_eq!([beside("/t/2/f/2/0.jpg"), beside("/t/2/x/0/0.jpg")], [[], []]);
}

#[test]
fn a_set_of_3d_tiles_names_its_files_from_its_own_folder() {
    let set = r#"{"asset": {}, "geometricError": 1, "root": {"content": {"uri": "1/a.b3dm"}, "children": [{"content": {"url": "b.json"}}]}}"#;
    Response { page: Some("/"), ..of_type("application/json") }.check(&[(set, "E:/d/1/a.b3dm E:/d/b.json")]);
}
