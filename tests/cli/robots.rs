//! robots.txt by RFC 9309, and the three policies.

use messor_testweb::{Reply, Web};

use crate::lab::{Lab, links};

fn rules(lab: &Lab, place: &str, text: &str) {
    lab.serve(place, "text/plain", text);
}

#[test]
fn the_three_policies() {
    for (policy, asked) in [
        ("obey", "a.test/"),
        ("embeds", "a.test/ a.test/x/logo.png cdn.test/x/lib.js"),
        ("ignore", "a.test/ a.test/x/logo.png cdn.test/x/lib.js a.test/x/page"),
    ] {
        let lab = Lab::new();
        rules(&lab, "*/robots.txt", "User-agent: *\nDisallow: /x/");
        lab.page(
            "a.test/",
            "<a href=/x/page>a</a><img src=/x/logo.png><script src=//cdn.test/x/lib.js></script>",
        );
        lab.crawl(&format!("http://a.test/ --robots {policy}"));
        lab.assert_asked(asked);
        assert_eq!(lab.web.paths("a.test")[0], "/robots.txt");
    }
}

#[test]
fn a_url_that_is_both_link_and_embed_is_an_embed_to_the_embeds_policy() {
    let lab = Lab::new();
    rules(&lab, "a.test/robots.txt", "User-agent: *\nDisallow: /photos/");
    lab.links("a.test/", "/photos/1.jpg /album");
    lab.page("a.test/album", "<img src=/photos/1.jpg>");
    lab.crawl("http://a.test/ --robots embeds");
    lab.assert_asked("a.test/ a.test/album a.test/photos/1.jpg");
}

#[test]
fn the_agents_own_group_and_the_longest_rule_win() {
    let text = "User-agent: *\nDisallow: /\n\nUser-agent: Messor\nDisallow: /a\nAllow: /a/open\nDisallow: /*.pdf$\n\n\
                User-agent: bnp_bot\nDisallow: /b";
    for (option, asked) in [
        ("", "a.test/ a.test/a/open a.test/b a.test/c.pdf?v=1"),
        ("--robots-agent bnp_bot", "a.test/ a.test/a/open a.test/a/shut a.test/c.pdf a.test/c.pdf?v=1"),
    ] {
        let lab = Lab::new();
        rules(&lab, "a.test/robots.txt", text);
        lab.links("a.test/", "/a/open /a/shut /b /c.pdf /c.pdf?v=1");
        lab.crawl(&format!("http://a.test/ {option}"));
        lab.assert_asked(asked);
    }
}

#[test]
fn each_origin_has_its_own_rules() {
    let (lab, other_port) = (Lab::new(), Web::start());
    rules(&lab, "a.test/robots.txt", "User-agent: *\nDisallow: /x");
    other_port.route("a.test", "/robots.txt", Reply::text("User-agent: *\nDisallow: /y"));
    let [x, y] = ["/x", "/y"].map(|path| other_port.url("a.test", path));
    lab.page("a.test/", &links(["/x", "/y", "http://www.a.test/x", &x, &y]));
    lab.crawl("http://a.test/");
    lab.assert_asked("a.test/ a.test/y www.a.test/x");
    assert!(
        other_port.paths("a.test").contains(&"/x".into())
            && !other_port.paths("a.test").contains(&"/y".into())
    );
}

#[test]
fn five_redirects_across_hosts_are_followed_and_bind_the_first_host() {
    let lab = Lab::new();
    lab.redirect("a.test/robots.txt", "http://h1.test/r");
    (1..5).for_each(|n| lab.redirect(&format!("h{n}.test/r"), &format!("http://h{}.test/r", n + 1)));
    rules(&lab, "h5.test/r", "User-agent: *\nDisallow: /shut");
    lab.page("a.test/", "<a href=/open>a</a><a href=/shut>b</a><img src=//h5.test/shut.png>");
    lab.crawl("http://a.test/");
    lab.assert_outcome("a.test/shut", "robots");
    lab.assert_outcome("a.test/open", "archived");
    lab.assert_outcome("h5.test/shut.png", "archived");
}

#[test]
fn sites_whose_rules_redirect_to_each_other_are_harvested() {
    let lab = Lab::new();
    lab.redirect("a.test/robots.txt", "http://b.test/robots.txt");
    lab.redirect("b.test/robots.txt", "http://a.test/robots.txt");
    lab.page("*/", "");
    lab.crawl("http://a.test/ http://b.test/");
    lab.assert_whole(2);
}

#[test]
fn rules_that_redirect_to_the_home_page_do_not_cost_it_its_links() {
    let lab = Lab::new();
    lab.site("a.test", 2);
    lab.redirect("a.test/robots.txt", "/");
    lab.crawl("http://a.test/");
    lab.assert_whole(3);
}

#[test]
fn a_client_error_allows_everything() {
    for status in [401, 403, 404, 410] {
        let lab = Lab::new();
        lab.site("a.test", 1);
        lab.route("a.test/robots.txt", Reply::text("User-agent: *\nDisallow: /").with_status(status));
        lab.crawl("http://a.test/");
        lab.assert_asked("a.test/ a.test/p0");
    }
}

#[test]
fn a_server_error_forbids_everything_until_it_passes() {
    let lab = Lab::new();
    lab.page("*/", "");
    lab.route("down.test/robots.txt", Reply::status(500));
    lab.in_turn("back.test/robots.txt", [Reply::status(503), Reply::status(500), Reply::status(404)]);
    lab.crawl("http://down.test/ http://back.test/").says("robots.txt answers 500");
    lab.assert_asked("back.test/");
    lab.assert_outcome("down.test/", "robots");
    lab.crawl("http://down.test/ --robots ignore");
    lab.assert_outcome("down.test/", "archived");
}

#[test]
fn a_rule_after_500_kib_is_obeyed_whatever_the_size_limit() {
    let lab = Lab::new();
    let filler = "# nothing to see here\n".repeat(500 * 1024 / 22 - 5);
    rules(&lab, "a.test/robots.txt", &format!("User-agent: *\n{filler}Disallow: /x\n"));
    lab.links("a.test/", "/x");
    lab.crawl("http://a.test/ --max-size 10kB");
    lab.assert_asked("a.test/");
}

#[test]
fn a_forbidden_seed_fails_the_harvest_and_can_be_continued() {
    let lab = Lab::new();
    lab.site("a.test", 2);
    rules(&lab, "a.test/robots.txt", "User-agent: *\nDisallow: /");
    lab.try_crawl("http://a.test/").exits(1).says("forbidden by line 2 of robots.txt");
    assert_eq!(lab.web.paths("a.test"), ["/robots.txt"]);
    assert!(!lab.crawl("--continue --robots ignore").out.contains("failed"));
    lab.assert_whole(3);
}

#[test]
fn nofollow_counts_only_when_asked_for() {
    for (option, more) in [("", "a.test/marked a.test/m1 a.test/h1"), ("--obey-nofollow", "")] {
        let lab = Lab::new();
        lab.page("a.test/", "<a rel=nofollow href=/marked>a</a><a href=/meta>b</a><a href=/header>c</a>");
        lab.page("a.test/meta", "<meta name=robots content=nofollow><a href=/m1>a</a><img src=/m.png>");
        lab.route("a.test/header", Reply::html(links(["/h1"])).header("X-Robots-Tag", "nofollow"));
        lab.crawl(&format!("http://a.test/ {option}"));
        lab.assert_asked(&format!("a.test/ a.test/meta a.test/header a.test/m.png {more}"));
    }
}
