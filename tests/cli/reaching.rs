//! All that a reader reaches is kept, and what is not has a gap.

use messor_testweb::Reply;

use crate::browser::script;
use crate::lab::{Lab, links, noise, prose};

#[test]
fn the_pages_under_a_limit_have_what_their_scripts_load() {
    for limit in ["--max-per-site 30", "--max-bytes-per-domain 30kB"] {
        let lab = Lab::new();
        lab.page("a.test/", &links((0..200).map(|n| format!("/wiki/{n}"))));
        (0..200).for_each(|n| lab.page(&format!("a.test/wiki/{n}"), &script("fetch(at('library', 6 * 7))")));
        lab.serve("a.test/library/42", "text/javascript", "");
        lab.crawl(&format!("http://a.test/ --browser auto {limit}"));
        lab.assert_outcome("a.test/library/42", "archived");
        assert!(lab.status()["left_out"]["quota"].as_u64() > Some(100));
    }
}

#[test]
fn of_pages_that_need_much_only_the_last_is_cut_by_a_quota() {
    let lab = Lab::new();
    lab.page("a.test/", &links((0..50).map(|n| format!("/album/{n}"))));
    let code = "for (let n = 0; n < 45; n++) new Image().src = location.pathname.replace('album', 'photo') + '-' + n";
    (0..50).for_each(|n| lab.page(&format!("a.test/album/{n}"), &script(code)));
    lab.route_with("a.test/*", |asked| Reply::bytes("image/png", noise(&asked.path, 99)));
    lab.crawl("http://a.test/ --browser auto --max-per-site 200");
    let count = |folder| lab.asked().iter().filter(|place| place.contains(folder)).count();
    assert_eq!(count("/album/"), count("/photo/").div_ceil(45));
}

#[test]
fn a_page_that_the_time_limit_leaves_unrendered_is_a_gap() {
    let lab = Lab::new();
    lab.page("a.test/", &script("fetch(at('slow', 1))"));
    let _held = lab.hold("a.test/slow/1");
    lab.crawl("http://a.test/ --browser auto --max-time 3s");
    assert_eq!(lab.gap("browser")["urls"], "1");
}

#[test]
fn under_a_time_limit_a_new_template_goes_before_known_ones() {
    let lab = Lab::new();
    let paths = Vec::from_iter((0..12).map(|number| format!("/news/{number}")));
    lab.page("a.test/", &links(&paths));
    for path in &paths {
        let code = script("fetch(at('part', location.pathname.slice(6)))");
        let next = if path == "/news/11" { "/map" } else { "/" };
        lab.page(&format!("a.test{path}"), &(code + &links([next])));
    }
    lab.page("a.test/map", &script("fetch(at('tile', 1))"));
    lab.route_with("a.test/*", |asked| Reply::bytes("application/octet-stream", noise(&asked.path, 99)));
    lab.crawl("http://a.test/ --browser auto --max-time 1h");
    let log = lab.web.log();
    let later = log.iter().skip_while(|request| request.path != "/tile/1");
    assert!(later.filter(|request| request.path.starts_with("/part/")).count() > 6);
    assert_eq!(lab.read(&lab.harvest_file("crawl.log")).matches(" render:").count(), 13);
}

#[test]
fn a_viewer_is_found_in_the_frame_of_a_page_without_scripts() {
    let lab = Lab::new();
    lab.page("a.test/", "<iframe src=//viewer.test/v></iframe>");
    lab.page("viewer.test/v", &script("fetch(at('leaf', 1))"));
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(lab.requests("viewer.test/leaf/1").len(), 1);
}

#[test]
fn routes_in_the_fragments_of_seeds_and_links_are_rendered() {
    let lab = Lab::new();
    lab.page(
        "a.test/",
        &(links(["/app#/2"]) + &script("location.hash && fetch(at('table', location.hash.slice(2)))")),
    );
    lab.page("a.test/app", &script("location.hash && fetch(at('table', location.hash.slice(2)))"));
    lab.crawl("http://a.test/#/1 --browser auto");
    lab.assert_asked("a.test/ a.test/app a.test/table/1 a.test/table/2");
    lab.assert_outcome("a.test/", "archived");
}

#[test]
fn a_route_may_be_written_like_a_query() {
    let lab = Lab::new();
    let code =
        "(onhashchange = () => location.hash && fetch(at('table', location.hash.replace(/\\W/g, ''))))()";
    lab.page("a.test/", &(links(["/app#id=3&tab=2", "/app#t=10", "#page=own"]) + &script(code)));
    lab.page("a.test/app", &script(code));
    lab.crawl("http://a.test/#page=x --browser auto");
    lab.assert_asked("a.test/ a.test/app a.test/table/id3tab2 a.test/table/pageown a.test/table/pagex");
}

#[test]
fn a_place_in_a_file_is_not_rendered() {
    let lab = Lab::new();
    lab.links("a.test/", "/a.pdf#page=3 /download?id=7#page=3 /text#:~:text=a /text#top");
    lab.page("a.test/text", "");
    ["a.test/a.pdf", "a.test/download?id=7"]
        .iter()
        .for_each(|place| lab.serve(place, "application/pdf", "%PDF-"));
    lab.crawl("http://a.test/ --browser auto");
    lab.assert_outcome("a.test/download?id=7", "archived");
    assert!(!lab.read(&lab.harvest_file("crawl.log")).contains("render:"));
}

#[test]
fn a_map_is_kept_around_its_first_view() {
    let lab = Lab::new();
    lab.page("a.test/", &script("new Image().src = at('t', 10, 500, 300) + '.png'"));
    lab.route_with("a.test/*", |request| Reply::bytes("image/png", noise(&request.path, 99)));
    lab.route("a.test/robots.txt", Reply::status(404));
    lab.crawl("http://a.test/ --browser auto");
    for (tile, outcome) in [
        ("10/502/298", "archived"),
        ("12/2003/1200", "archived"),
        ("8/125/75", "archived"),
        ("10/503/300", "out-of-scope"),
    ] {
        lab.assert_outcome(&format!("a.test/t/{tile}.png"), outcome);
    }
    assert!(lab.gap("tiles")["urls"].parse::<u32>().unwrap() > 100 && lab.count("captures") < 150);
}

#[test]
fn a_map_that_draws_for_itself_is_kept_too() {
    let lab = Lab::new();
    lab.page("a.test/", &script("fetch(at('t', 10, 500, 300) + '.pbf'); fetch(at('api', 2, 1, 1))"));
    lab.route_with("a.test/*", |request| Reply::bytes("application/x-protobuf", noise(&request.path, 99)));
    lab.route("a.test/robots.txt", Reply::status(404));
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(
        ["t/10/501/300.pbf", "api/2/0/1"].map(|path| lab.requests(&format!("a.test/{path}")).len()),
        [1, 0]
    );
}

#[test]
fn xml_is_rendered_with_its_style_sheet() {
    let lab = Lab::new();
    lab.serve("a.test/", "text/xml", "<?xml-stylesheet type='text/xsl' href='/s/list.xsl'?><list id='7'/>");
    let sheet = "<x:stylesheet version='1.0' xmlns:x='http://www.w3.org/1999/XSL/Transform'><x:template match='list'>\
                 <html><body><a href='item{@id}'>Item</a></body></html></x:template></x:stylesheet>";
    lab.serve("a.test/s/list.xsl", "text/xsl", sheet);
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(lab.requests("a.test/item7").len(), 1);
}

#[test]
fn an_embeds_redirects_cost_no_hops() {
    let lab = Lab::new();
    lab.page("a.test/", "<audio src='http://b.test/0'></audio>");
    for step in 0..5 {
        lab.redirect(&format!("b.test/{step}"), &format!("/{}", step + 1));
    }
    lab.crawl("http://a.test/");
    assert_eq!(lab.requests("b.test/5").len(), 1);
}

#[test]
fn a_pictures_tiles_do_not_take_the_quota_of_the_pages() {
    let lab = Lab::new();
    lab.page(
        "a.test/",
        &format!("<script>view('/map.dzi'); fetch('/map.dzi')</script>{}", links(["/one", "/two"])),
    );
    lab.serve(
        "a.test/map.dzi",
        "text/xml",
        "<Image TileSize='256' Format='jpg'><Size Width='9000' Height='9000'/></Image>",
    );
    lab.route_with("a.test/*", |request| Reply::bytes("image/jpeg", prose(&request.path)));
    lab.crawl("http://a.test/ --max-per-site 20");
    ["a.test/two", "a.test/map_files/8/0_0.jpg"]
        .iter()
        .for_each(|place| lab.assert_outcome(place, "archived"));
    assert!(lab.gap("quota")["urls"].parse::<u32>().unwrap() > 1000);
}

#[test]
fn a_stream_behind_another_sites_player_is_whole() {
    let lab = Lab::new();
    lab.page("a.test/", "<iframe src=//player.test/v></iframe>");
    lab.page("player.test/v", "<video src=//cdn.test/all.m3u8></video>");
    lab.serve(
        "cdn.test/all.m3u8",
        "",
        "#EXTM3U\n#EXT-X-DEFINE:NAME=\"key\",VALUE=\"k 7\"\n#EXT-X-STREAM-INF:BANDWIDTH=1\nbest.m3u8",
    );
    lab.serve("cdn.test/best.m3u8", "", "#EXTM3U\n#EXT-X-DEFINE:IMPORT=\"key\"\n#EXTINF:4,\n{$key}/1.ts");
    lab.crawl("http://a.test/ --max-embed-hops 2");
    assert_eq!(lab.requests("cdn.test/k%207/1.ts").len(), 1);
}

#[test]
fn a_link_of_another_protocol_has_an_outcome_and_a_gap() {
    let lab = Lab::new();
    lab.links("a.test/", "ftp://ftp.a.test/tides.txt");
    lab.crawl("http://a.test/");
    lab.messor("why out ftp://ftp.a.test/tides.txt")
        .exits(0)
        .says("only http and https")
        .says("from http://a.test");
    assert_eq!(lab.gap("protocol")["urls"], "1");
}

#[test]
fn a_printed_url_is_tried_only_within_the_scope() {
    let lab = Lab::new();
    lab.page("a.test/", "See http://a.test/notes and http://b.test/picture.png");
    lab.crawl("http://a.test/");
    lab.assert_asked("a.test/ a.test/notes");
}

#[test]
fn several_tabs_share_the_sites() {
    let lab = Lab::new();
    let sites = ["a", "b", "c", "d"];
    sites.iter().for_each(|site| lab.page(&format!("{site}.test/"), &script("fetch(at('data', 6 * 7))")));
    lab.crawl(&format!(
        "{} --browser auto --tabs 3 --delay 300ms",
        sites.map(|site| format!("http://{site}.test/")).join(" ")
    ));
    sites.iter().for_each(|site| assert_eq!(lab.requests(&format!("{site}.test/data/42")).len(), 1));
}
