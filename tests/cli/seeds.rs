//! Seeds as people keep them.

use messor_testweb::{Certificate, Protocol, Reply, Web};

use crate::lab::Lab;

#[test]
fn an_untidy_list_is_crawled_and_its_bad_line_is_named() {
    let lab = Lab::new();
    lab.page("*/", "");
    let list = "\u{feff}# Towns\r\nhttp://a.test/  # the capital\r\n\r\nhttp://[oops/\r\nb.test/\r\ncâmara.test/\r\nhttp://a.test/\r\n";
    lab.write("seeds.txt", list);
    lab.crawl("--seeds seeds.txt http://c.test/").complains("seeds.txt, line 4");
    lab.assert_asked("a.test/ b.test/ c.test/ xn--cmara-3qa.test/");
    assert_eq!(lab.read(&lab.harvest_file("seeds.txt")).lines().count(), 4);
    assert!(lab.read(&lab.harvest_file("reports/bad-seed-lines.txt")).contains("line 4"));
}

#[test]
fn a_table_is_read_from_standard_input() {
    let lab = Lab::new();
    lab.page("*/", "");
    lab.write(
        "list.csv",
        "Our selection;;\nName;Website;Notes\nTown hall;http://a.test/;new\n\"Port; old\";b.test/;\n",
    );
    lab.crawl_after("exec <list.csv", "--seeds -").exits(0);
    lab.assert_asked("a.test/ b.test/");
}

#[test]
fn plus_and_minus_lines_change_the_scope_and_are_no_seeds() {
    let lab = Lab::new();
    lab.write(
        "seeds.txt",
        "http://a.test/\n+http://(test,b,\n+http://c.test/news/\n-http://a.test/private/\n",
    );
    lab.links("a.test/", "/open /private/x //sub.b.test/x //c.test/news/1 //c.test/sport/1");
    lab.crawl("--seeds seeds.txt");
    lab.assert_asked("a.test/ a.test/open sub.b.test/x c.test/news/1");
    lab.assert_outcome("a.test/private/x", "excluded");
}

#[test]
fn a_bare_name_is_tried_as_https_and_with_www() {
    for (is_tls, host) in [(true, "a.test"), (false, "www.a.test"), (true, "www.a.test")] {
        let lab = Lab::with(if is_tls {
            Web::start_tls(Certificate::Trusted, Protocol::Tls13)
        } else {
            Web::start()
        });
        lab.site(host, 1);
        let summary = lab.crawl(&format!("a.test/ --resolve {host}=127.0.0.1"));
        assert!(!summary.out.contains("failed") && !summary.out.contains("could not"), "{}", summary.out);
        lab.assert_whole(2);
        lab.messor("why out a.test/").exits(0).says(&format!("://{host}/\n  archived"));
    }
}

#[test]
fn failed_seeds_are_named_and_fail_the_job_only_if_all_do() {
    let lab = Lab::new();
    lab.page("up.test/", "");
    lab.route("broken.test/", Reply::status(500));
    let failing = "nameless.test/ http://missing.test/ http://broken.test/ \
                   --resolve up.test=127.0.0.1 --resolve missing.test=127.0.0.1 --resolve broken.test=127.0.0.1";
    lab.try_crawl(failing).exits(1).complains("no seed could be fetched");
    let summary = lab.crawl(&format!("http://up.test/ {failing}")).says("3 of 4 seeds failed");
    summary
        .says("nameless.test/: the host name does not exist")
        .says("missing.test/: stored with status 404");
    assert_eq!(lab.read(&lab.harvest_file("reports/seed-problems.csv")).lines().count(), 4);
}

#[test]
fn wrong_seeds_are_wrong_usage_and_leave_no_folder() {
    let lab = Lab::new();
    lab.write("empty.txt", "# nothing yet\n");
    for (arguments, complaint) in [
        ("", "no seeds"),
        ("--seeds empty.txt", "no seeds"),
        ("--seeds absent.txt", "absent.txt"),
        ("empty.txt", "--seeds empty.txt"),
        ("ftp://a.test/", "ftp"),
        ("http://a.test/ --continue", "no harvest to continue"),
    ] {
        lab.try_crawl(arguments).exits(2).complains(complaint);
        assert!(!lab.path("out").exists(), "{arguments}");
    }
}

#[test]
fn a_seeds_own_scope_and_depth_hold_also_where_it_moves() {
    let lab = Lab::new();
    for (place, next) in [("/", "/a/1"), ("/a/", "/"), ("/a/1", "/a/2"), ("/a/2", "/a/3")] {
        lab.links(&format!("*{place}"), next);
    }
    lab.redirect("old.test/", "http://new.test/");
    lab.redirect("page.test/", "http://target.test/");
    let rows = "URL;Scope;Depth\nhttp://whole.test/a/;site;\nhttp://deep.test/;;3\nhttp://old.test/;;0\nhttp://page.test/;page;";
    lab.write("sites.csv", rows);
    lab.crawl("--seeds sites.csv --max-hops 1");
    lab.assert_asked(
        "whole.test/a/ whole.test/ deep.test/ deep.test/a/1 deep.test/a/2 deep.test/a/3 old.test/ new.test/ page.test/ target.test/",
    );
    lab.crawl("--continue");
    lab.assert_outcome("new.test/a/1", "max-hops");
}

#[test]
fn one_list_mixes_pages_and_sites_and_keeps_its_other_columns() {
    let lab = Lab::new();
    ["a.test", "b.test", "c.test"].iter().for_each(|host| lab.site(host, 9));
    lab.links("a.test/p0", "http://c.test/p7");
    let list = "Title;URL;Scope;Quota;Curator\n=Hall;http://a.test/;site;5;Desk\nPool;http://b.test/;page;;\n;http://c.test/p1;page;;Desk";
    lab.write("list.csv", &lab.with_port(list));
    lab.write("job.toml", "[sites.\"c.test\"]\nscope = \"site\"\nexclude = \"/p[0-6]$\"\n[sites.\"a.test\"]\nbrowser = \"never\"");
    let plan = lab.crawl("--seeds list.csv --config job.toml --dry-run");
    plan.says("scope=site quota=5  # all under a.test/; 5 captures at most")
        .says("# this page alone")
        .says("# excluded by /p[0-6]$")
        .says("3 seeds");
    lab.write("below.txt", "http://a.test/bakery scope=below");
    lab.crawl("--seeds below.txt --max-time 60d --dry-run")
        .says("# all under a.test/bakery/")
        .says("\"60days\"");
    assert!(lab.web.log().is_empty() && !lab.path("out").exists());

    lab.crawl("--seeds list.csv --config job.toml");
    lab.assert_asked("a.test/ a.test/p0 a.test/p1 b.test/ c.test/p7");
    let kept =
        "seed,Title,Curator\nhttp://a.test/,'=Hall,Desk\nhttp://b.test/,Pool,\nhttp://c.test/p1,,Desk\n";
    assert_eq!(lab.read(&lab.harvest_file("seeds.csv")), kept);
    for place in ["a.test/", "a.test/robots.txt", "c.test/p7"] {
        assert_eq!(lab.logged(place)[10], "http://a.test/");
    }
    lab.messor("seeds out").says("scope=site quota=5");

    lab.write("more.csv", &lab.with_port("URL,Subject,Title\nhttp://b.test/p3,Sport,Match"));
    lab.crawl("--seeds more.csv --continue");
    assert!(
        lab.read(&lab.harvest_file("seeds.csv"))
            .ends_with("http://c.test/p1,,Desk,\nhttp://b.test/p3,Match,,Sport\n")
    );
}
