//! `--only-new`, `--every`, `--retry-failed` and the next seeds.

use messor_testweb::Reply;

use crate::lab::{Lab, links};

fn feed(lab: &Lab, place: &str, stories: std::ops::Range<u32>) {
    let items: String =
        stories.map(|n| format!("<item><link>http://a.test/story/{n}</link></item>")).collect();
    lab.serve(place, "application/rss+xml", &format!("<rss><channel>{items}</channel></rss>"));
}

#[test]
fn only_new_fetches_what_a_json_feed_dates_as_changed() {
    let lab = Lab::new();
    let feed = |changed: &str| {
        let item = |n, date| serde_json::json!({"url": format!("/story/{n}"), "date_modified": date});
        let items = [item(0, "2020-01-01T00:00:00Z"), item(1, changed), item(2, "2020-01-01T00:00:00Z")];
        let feed = serde_json::json!({"version": "https://jsonfeed.org/version/1.1", "items": items});
        lab.serve("a.test/feed.json", "application/feed+json", &feed.to_string());
    };
    lab.page("a.test/", "<link rel=alternate type=application/feed+json href=/feed.json>");
    (0..3).for_each(|n| lab.page(&format!("a.test/story/{n}"), "A story"));
    feed("2020-01-01T00:00:00Z");
    lab.crawl("http://a.test/");
    feed("2020-02-02T00:00:00Z");
    lab.web.take_log();
    lab.crawl("http://a.test/ --only-new");
    lab.assert_asked("a.test/ a.test/feed.json a.test/story/1");
}

#[test]
fn only_new_reads_every_known_feed_and_fetches_its_news_with_their_embeds() {
    let lab = Lab::new();
    lab.site("a.test", 0);
    lab.page("a.test/", "<a href=/sport>Sport</a><img src=/logo.png>");
    lab.page("a.test/sport", "<link rel=alternate type=application/rss+xml href=/sport/feed>");
    feed(&lab, "a.test/sport/feed", 0..3);
    for name in ["logo", "0", "1", "2", "3"] {
        lab.serve(&format!("a.test/{name}.png"), "image/png", name);
    }
    (0..4).for_each(|n| {
        lab.page(&format!("a.test/story/{n}"), &format!("<a href=/sport>x</a><img src=/{n}.png>"))
    });
    lab.crawl("http://a.test/");
    feed(&lab, "a.test/sport/feed", 1..4);
    lab.web.take_log();
    lab.crawl("http://a.test/ --only-new");
    lab.assert_asked("a.test/ a.test/sport a.test/sport/feed a.test/story/3 a.test/3.png");
    let why = lab.why("a.test/story/0");
    assert!(why["outcome"] == "archived" && why["reason"].as_str().unwrap().contains("--only-new"), "{why}");
    lab.try_crawl("http://a.test/ --continue").exits(2).complains("begun with --only-new");
}

#[test]
fn only_new_fetches_what_a_sitemap_says_has_changed() {
    let lab = Lab::new();
    let list = |root: &str, entry: &str, dates: &[(&str, &str)]| {
        let entry = |(path, date): &(&str, &str)| {
            format!("<{entry}><loc>http://a.test/{path}</loc><lastmod>{date}</lastmod></{entry}>")
        };
        format!("<{root}>{}</{root}>", dates.iter().map(entry).collect::<String>())
    };
    let publish = |date| {
        let index = list("sitemapindex", "sitemap", &[("old.xml", "2001-01-01"), ("new.xml", date)]);
        lab.serve("a.test/sitemap.xml", "text/xml", &index);
        lab.serve(
            "a.test/new.xml",
            "text/xml",
            &list("urlset", "url", &[("same", "2020-01-01"), ("edited", date)]),
        );
    };
    lab.site("a.test", 0);
    lab.serve("a.test/old.xml", "text/xml", &list("urlset", "url", &[("ancient", "2001-01-01")]));
    publish("2020-01-01");
    lab.crawl("http://a.test/");
    publish("2020-06-01");
    lab.web.take_log();
    lab.crawl("http://a.test/ --only-new");
    lab.assert_asked("a.test/ a.test/new.xml a.test/edited");
    lab.web.take_log();
    lab.crawl("http://a.test/ --only-new");
    lab.assert_asked("a.test/");
}

#[test]
fn only_new_asks_again_for_what_failed_until_it_comes() {
    let lab = Lab::new();
    lab.links("a.test/", "/story/1");
    lab.page("a.test/story/1", "<img src=//cdn.test/photo.gif><img src=/early.gif><a href=/more>more</a>");
    lab.route("cdn.test/photo.gif", messor_testweb::Reply::status(500));
    lab.route("a.test/more", messor_testweb::Script::new().reset());
    lab.crawl("http://a.test/ --only-new --retries 0");
    lab.crawl("http://a.test/ --only-new --retries 0");
    ["cdn.test/photo.gif", "a.test/early.gif", "a.test/more"]
        .into_iter()
        .for_each(|place| lab.page(place, ""));
    std::fs::remove_dir_all(lab.path("out/state")).unwrap();
    lab.web.take_log();
    lab.crawl("http://a.test/ --only-new");
    lab.assert_asked("a.test/ cdn.test/photo.gif a.test/early.gif a.test/more");
    lab.web.take_log();
    lab.crawl("http://a.test/ --only-new");
    lab.assert_asked("a.test/ a.test/story/1");
}

#[test]
fn only_new_reads_again_the_pages_that_have_led_to_new_ones() {
    let lab = Lab::new();
    lab.site("a.test", 0);
    lab.links("a.test/", "/sport/ /a-story-of-some-length");
    lab.links("a.test/sport/", "/chess");
    lab.redirect("a.test/chess", "/sport/chess/");
    lab.links("a.test/sport/chess/", "/story/1");
    lab.links("a.test/story/1", "/short");
    lab.redirect("a.test/short", "/story/1");
    lab.crawl("http://a.test/ --only-new");
    lab.crawl("http://a.test/ --only-new");
    lab.links("a.test/sport/chess/", "/story/1 /story/2");
    lab.web.take_log();
    lab.crawl("http://a.test/ --only-new");
    lab.assert_asked("a.test/ a.test/sport/ a.test/sport/chess/ a.test/story/2");
}

#[test]
fn only_new_reads_a_section_that_has_brought_nothing_so_far() {
    let lab = Lab::new();
    lab.site("a.test", 0);
    lab.links("a.test/", "/sport/ /story/1");
    lab.links("a.test/sport/", "/story/1");
    lab.page("a.test/story/1", "");
    lab.crawl("http://a.test/");
    lab.links("a.test/sport/", "/story/1 /story/2");
    lab.web.take_log();
    lab.crawl("http://a.test/ --only-new");
    lab.assert_asked("a.test/ a.test/sport/ a.test/story/2");
}

#[test]
fn only_new_takes_over_what_a_quota_left_out() {
    let lab = Lab::new();
    lab.site("a.test", 0);
    lab.crawl("http://a.test/");
    lab.site("a.test", 6);
    lab.crawl("http://a.test/ --only-new --max-per-site 4");
    lab.links("a.test/", "");
    lab.crawl("http://a.test/ --only-new");
    (0..6).for_each(|n| drop(lab.record("response", &format!("a.test/p{n}"))));
}

#[test]
fn every_outlives_a_job_file_that_is_empty() {
    let lab = Lab::new();
    lab.page("a.test/", "");
    lab.write("job.toml", &lab.with_port("urls = ['http://a.test/']"));
    let programme = lab.start_crawl("--config job.toml --every 1s");
    programme.until("a harvest", || !lab.asked().is_empty());
    lab.write("job.toml", "");
    programme.until("the warning", || programme.has_said("names no seeds"));
    programme.until("the earlier seeds", || lab.requests("a.test/").len() >= 3);
}

#[test]
fn only_new_takes_over_what_the_last_harvest_left_queued() {
    let lab = Lab::new();
    lab.site("a.test", 0);
    lab.links("a.test/", "/story");
    lab.page("a.test/story", "<img src=/photo.gif>");
    let crawl = lab.crawl_up_to("a.test/photo.gif", "http://a.test/ --only-new");
    lab.messor("steer out finish").exits(0);
    crawl.wait().exits(0);
    lab.crawl("http://a.test/ --only-new");
    lab.record("response", "a.test/photo.gif");
}

#[test]
fn every_outlives_a_seed_list_that_is_empty_or_missing() {
    let lab = Lab::new();
    lab.page("*/", "");
    lab.write("seeds.txt", "http://a.test/");
    let programme = lab.start_crawl("--seeds seeds.txt --every 1s");
    programme.until("a harvest", || !lab.asked().is_empty());
    lab.write("seeds.txt", "");
    programme.until("the empty list", || programme.has_said("there are no seeds"));
    std::fs::remove_file(lab.path("seeds.txt")).unwrap();
    programme.until("the missing list", || programme.has_said("No such file"));
    programme.until("the earlier seeds", || lab.requests("a.test/").len() >= 3);
    lab.write("seeds.txt", "http://b.test/");
    programme.until("the new seeds", || !lab.requests("b.test/").is_empty());
}

#[test]
fn the_next_seeds_keep_a_path_that_only_an_earlier_harvest_had() {
    let lab = Lab::new();
    lab.site("a.test", 0);
    lab.crawl("http://a.test/arts/ http://a.test/sport/");
    lab.crawl("http://a.test/sport/");
    assert_eq!(lab.messor("seeds out").out, "http://a.test/arts/\nhttp://a.test/sport/\n");
}

#[test]
fn every_repeats_and_keeps_its_timetable_over_a_restart() {
    let lab = Lab::new();
    lab.site("a.test", 1);
    let programme = lab.start_crawl("http://a.test/ --every 1s");
    programme.until("a third harvest", || lab.requests("a.test/p0").len() >= 3);
    lab.try_crawl("http://a.test/").exits(1).complains("already running");
    programme.kill();
    let programme = lab.start_crawl("http://a.test/ --every 1h");
    programme.until("the wait", || programme.has_said("The next harvest starts at"));
    let (harvests, requests) = (lab.list("out/harvests"), lab.web.log().len());
    programme.signal("TERM").exits(143);
    let programme = lab.start_crawl("http://a.test/ --every 1h");
    programme.until("the wait", || programme.has_said("The next harvest starts at"));
    assert_eq!((lab.list("out/harvests"), lab.web.log().len()), (harvests, requests));
    lab.messor("verify out").exits(0);
    lab.try_crawl("http://a.test/ --every 0").exits(2).complains("1s or more");
}

#[test]
fn a_slip_in_the_job_file_does_not_end_a_programme() {
    let lab = Lab::new();
    lab.site("a.test", 1);
    lab.write("job.toml", "every = '1s'\nuser-agent = 'kept'");
    let programme = lab.start_crawl("http://a.test/ --config job.toml");
    programme.until("a harvest", || !lab.requests("a.test/p0").is_empty());
    lab.write("job.toml", "every = '1s'\nmax-hop = 3");
    programme.until("the warning", || programme.has_said("the earlier settings are kept"));
    lab.web.take_log();
    programme.until("another harvest", || !lab.requests("a.test/p0").is_empty());
    assert_eq!(lab.requests("a.test/p0")[0].header("user-agent"), Some("kept"));
    programme.kill();
}

#[test]
fn what_robots_txt_forbids_is_not_put_down_to_a_quota() {
    let lab = Lab::new();
    lab.serve("a.test/robots.txt", "text/plain", "User-agent: *\nDisallow: /no");
    lab.links("a.test/", "/no1 /1 /2 /3 /4 /no2");
    for arguments in ["http://a.test/ --max-per-site 4", "--retry-failed"] {
        lab.crawl(arguments);
        ["a.test/no1", "a.test/no2"].iter().for_each(|place| lab.assert_outcome(place, "robots"));
        lab.assert_outcome("a.test/4", "quota");
    }
}

#[test]
fn retry_failed_asks_for_the_failures_and_nothing_else() {
    let lab = Lab::new();
    lab.links("a.test/", "/fine /missing /broken /silent /misdirected");
    lab.route("a.test/misdirected", Reply::status(421));
    lab.page("a.test/fine", "");
    lab.route("a.test/broken", Reply::status(500));
    lab.route("a.test/silent", messor_testweb::Script::new().close());
    lab.route("b.test/", Reply::status(502));
    lab.crawl("http://a.test/ http://b.test/ --retries 0").says("1 of 2 seeds failed");
    lab.web.take_log();
    lab.crawl("--continue");
    lab.assert_asked("");
    lab.links("a.test/broken", "/beyond /fine");
    ["a.test/silent", "a.test/misdirected", "b.test/"].iter().for_each(|place| lab.page(place, ""));
    assert!(!lab.crawl("--retry-failed").out.contains("failed"));
    lab.assert_asked("a.test/broken a.test/beyond a.test/silent a.test/misdirected b.test/");
    lab.web.take_log();
    lab.crawl("--retry-failed");
    lab.assert_asked("");
}

#[test]
fn next_seeds_keep_the_scope_and_outlast_two_bad_harvests() {
    let lab = Lab::new();
    lab.page("a.pt.test/", &(links(["http://found.pt.test/deep"]) + "<img src=//cdn.test/i>"));
    lab.redirect("moved.pt.test/", "http://platform.test/bakery/");
    for place in ["found.pt.test/deep", "cdn.test/i", "platform.test/bakery/", "b.test/blog/"] {
        lab.page(place, "");
    }
    let job = "http://a.pt.test/ http://moved.pt.test/ http://b.test/blog/ --suffix pt.test --retries 0";
    lab.crawl(job);
    let all = "http://a.pt.test/\nhttp://b.test/blog/\nhttp://found.pt.test/\nhttp://platform.test/bakery/\n";
    assert_eq!(lab.messor("seeds out").exits(0).out, all);
    lab.route("b.test/blog/", Reply::status(500));
    for option in ["", "--only-new", ""] {
        lab.crawl(&format!("{job} {option}"));
        assert_eq!(lab.messor("seeds out").out, all);
    }
    lab.crawl(job);
    assert_eq!(lab.messor("seeds out").out, all.replace("http://b.test/blog/\n", ""));
}

#[test]
fn candidates_are_ranked_by_sites_and_not_by_links() {
    let lab = Lab::new();
    lab.links(
        "a.test/",
        "http://loud.test/1 http://loud.test/2 http://loud.test/3 http://wide.test/x http://b.test/",
    );
    ["b.test/", "c.test/"].iter().for_each(|place| lab.links(place, "http://wide.test/x"));
    lab.crawl("http://a.test/ http://b.test/ http://c.test/");
    let candidates = lab.messor("seeds out --candidates").exits(0).out;
    assert_eq!(
        candidates,
        "http://wide.test/ # linked from 3 sites\nhttp://loud.test/ # linked from 1 site\n"
    );
    lab.write("more.txt", &candidates);
    lab.page("wide.test/", "");
    lab.crawl("--continue --seeds more.txt");
    lab.assert_outcome("wide.test/", "archived");
}

#[test]
fn only_new_asks_again_for_a_refusal_and_its_remedy_harvests_again() {
    for only_new in [true, false] {
        let lab = Lab::new();
        lab.links("a.test/", "/story/1");
        lab.route("a.test/story/1", Reply::html("<h1>Zugriff verweigert</h1>"));
        lab.crawl("http://a.test/");
        let remedy = lab.gap("blocked")["remedy"].clone();
        lab.web.take_log();
        lab.crawl(if only_new {
            "http://a.test/ --only-new"
        } else {
            remedy.split_once("--out out ").unwrap().1
        });
        assert_eq!(lab.requests("a.test/story/1").len(), 1);
    }
}

#[test]
fn a_sitemap_that_is_declared_and_fails_is_a_gap() {
    let lab = Lab::new();
    lab.page("a.test/", "");
    lab.serve("a.test/robots.txt", "text/plain", "Sitemap: http://a.test/sitemap.xml");
    lab.route("a.test/sitemap.xml", Reply::status(500));
    lab.crawl("http://a.test/");
    assert_eq!(lab.gap("errors")["example"], "http://a.test/sitemap.xml");
}
