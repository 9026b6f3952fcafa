//! A national harvest: kinds of domain, what changed since the last, and the candidates abroad.

use std::collections::HashMap;

use messor_testweb::{Answer, Postgres, Reply};

use crate::lab::{Lab, links, noise, prose, words};
use crate::replay::Replay;

const JOB: &str = "--seeds registry.txt --suffix test --domain-kinds on --delay 5ms";
const PARKED: usize = 12;
const DANISH: &str = "Biblioteket holder åbent hver lørdag, og børnene kan låne så mange bøger, som de har lyst til. \
                      Vi glæder os til at se jer alle sammen igen efter sommerferien.";

fn park(lab: &Lab, host: &str) {
    let page = |host: &str| {
        format!(
            "<h1>{host}</h1><p>Cette adresse est à vendre. Faites une offre.{}",
            links((0..7).map(|n| format!("/ad{n}")))
        )
    };
    lab.route(&format!("{host}/"), Reply::html(page(host)));
    lab.route(&format!("{host}/*"), Reply::html(page(host)));
}

/// A firm, a town with an alias, parked names and a farm.
fn country() -> Lab {
    let lab = Lab::new();
    lab.site("firm.test", 9);
    ["town.test", "town-old.test"].iter().for_each(|host| lab.site(host, 40));
    let home = Reply::html(prose("town") + &links((0..40).map(|n| format!("/p{n}"))));
    ["town.test/", "town-old.test/"].iter().for_each(|place| lab.route(place, home.clone()));
    let parked = (0..PARKED).map(|n| format!("name-{}.test", words(&n.to_string(), 1))).collect::<Vec<_>>();
    parked.iter().for_each(|host| park(&lab, host));
    let port = lab.web.port();
    for host in ["farm.test/*", "*.farm.test/*"] {
        lab.route_with(host, move |request| {
            let subject = format!("{}{}", request.host, request.path);
            let name = |n: usize| words(&format!("{subject}{n}"), 2).replace(' ', "-");
            let hosts = (0..2).map(|n| format!("http://{}.farm.test:{port}/", name(n)));
            Reply::html(prose(&subject) + &links((2..5).map(|n| format!("/{}", name(n))).chain(hosts)))
        });
    }
    let names =
        ["firm.test", "town.test", "town-old.test", "farm.test"].map(String::from).into_iter().chain(parked);
    lab.write("registry.txt", &names.map(|name| format!("http://{name}:{port}/\n")).collect::<String>());
    lab
}

fn rows(text: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).into_deserialize().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_kinds(report: &str) {
    let domains = rows(report);
    for row in &domains {
        let (kind, most) = match &*row["domain"] {
            "firm.test" | "town.test" => ("ordinary", 43),
            "town-old.test" => ("alias", 43),
            "farm.test" => ("farm", 400),
            _ => ("for-sale", 10),
        };
        assert!(row["kind"] == kind && row["captures"].parse::<u32>().unwrap() <= most, "{report}");
        assert_eq!(row["evidence"].is_empty(), kind == "ordinary");
    }
    assert_eq!(domains.len(), 4 + PARKED);
}

#[test]
fn junk_is_sampled_reported_and_can_be_overruled() {
    let lab = country();
    lab.crawl(JOB).says("12 for-sale");
    assert_kinds(&lab.read(&lab.harvest_file("reports/domains.csv")));
    assert!(lab.asked().iter().filter(|place| place.contains("/ad")).count() < PARKED * 5);
    assert!(lab.why("town-old.test/p39")["reason"].as_str().unwrap().contains("the same as on town.test"));
    let seeds = lab.messor("seeds out").exits(0).out;
    assert_eq!((seeds.matches("farm.test").count(), seeds.matches("name-").count()), (1, PARKED), "{seeds}");

    let (replay, page) =
        (Replay::start(&lab, "out"), |host| lab.with_port(&format!("/web/2099id_/http://{host}/p39")));
    assert!(
        replay
            .get(&page("town-old.test"))
            .header("location")
            .ends_with(&lab.with_port("id_/http://town.test/p39"))
    );
    assert_eq!(replay.get(&page("town-old.test").replace("p39", "none")).status(), 404);
    lab.write("closed.toml", "block = [\"town-old.test/\"]");
    assert_eq!(Replay::start(&lab, "out --access closed.toml").get(&page("town-old.test")).status(), 451);

    let remedy = lab.gap("alias")["remedy"].clone();
    lab.crawl(&remedy.split_once("out out ").unwrap().1.replace('\'', ""));
    lab.assert_outcome("town-old.test/p39", "archived");
    let report = lab.read(&lab.harvest_file("reports/domains.csv"));
    let row = rows(&report).into_iter().find(|row| row["domain"] == "town-old.test").unwrap();
    assert!(row["kind"] == "ordinary" && row["evidence"].contains("overruled the kind alias"), "{report}");
}

#[test]
fn no_domain_is_judged_unless_that_is_asked_for() {
    let lab = country();
    lab.crawl("--seeds registry.txt --max-per-site 50");
    lab.assert_outcome("town-old.test/p39", "archived");
    assert_eq!(lab.asked().iter().filter(|place| place.contains("/ad")).count(), PARKED * 7);
}

#[test]
fn a_cluster_tells_the_same_kinds() {
    let (lab, database) = (country(), Postgres::start("fsync = off"));
    let job = JOB.replace("5ms", "150ms");
    let workers = ["out", "b"]
        .map(|out| lab.start_crawl(&format!("{job} --out {out} --lease 3s --cluster {}", database.url())));
    workers.into_iter().for_each(|worker| drop(worker.wait().exits(0)));
    assert_kinds(&lab.read(&lab.harvest_file("reports/domains.csv")));
}

#[test]
fn the_worst_changes_come_first() {
    let lab = country();
    let others = [("sold.test", 5), ("shut.test", 30), ("less.test", 20)];
    others.iter().for_each(|(host, pages)| lab.site(host, *pages));
    let job = format!("{JOB} http://sold.test/ http://shut.test/ http://less.test/");
    lab.crawl(&job);
    park(&lab, "sold.test");
    lab.route("shut.test/", Reply::html("Adgang nægtet").with_status(403));
    lab.links("less.test/", "http://new.test/");
    lab.site("new.test", 50);
    lab.crawl(&job);
    let changes = rows(&lab.read(&lab.harvest_file("reports/changes.csv")));
    let changes: Vec<_> = changes.iter().map(|row| format!("{} {}", row["site"], row["change"])).collect();
    assert_eq!(changes, ["shut.test blocking", "less.test shrunk", "sold.test parked", "new.test new"]);
}

#[test]
fn a_wall_that_answers_200_is_a_gap_and_a_change() {
    let pages = Vec::from_iter((0..20).map(|n| format!("http://a.test/p{n}")));
    for (wall, kind) in [
        ("<title>アクセスが拒否されました</title><p>しばらくしてからお試しください。", "blocked"),
        ("<h1>Έλεγχος</h1><p>Επιβεβαιώστε ότι δεν είστε ρομπότ.", "blocked"),
        ("<p>Zaloguj się<form method=post><input name=u><input type=password name=p></form>", "login"),
    ] {
        let lab = Lab::new();
        lab.sitemap("a.test/sitemap.xml", &pages);
        lab.route("a.test/robots.txt", Reply::status(404));
        lab.route_with("a.test/*", |request| Reply::html(prose(&request.path)));
        lab.crawl("http://a.test/");
        lab.serve("a.test/*", "text/html; charset=utf-8", wall);
        lab.crawl("http://a.test/");
        assert_eq!(lab.gap(kind)["urls"], "21", "{wall}");
        assert_eq!(rows(&lab.read(&lab.harvest_file("reports/changes.csv")))[0]["change"], "blocking");
    }
}

#[test]
fn a_section_that_goes_behind_a_wall_is_counted_and_explained() {
    for (reply, kind) in [
        (Reply::redirect("/enter"), "login"),
        (Reply::html("<title>Zugriff verweigert</title>"), "blocked"),
        (Reply::status(451), "blocked"),
    ] {
        let lab = Lab::new();
        ["a.test/robots.txt", "a.test/sitemap.xml"]
            .iter()
            .for_each(|place| lab.route(place, Reply::status(404)));
        lab.page("a.test/", &(prose("home") + &links((0..20).map(|n| format!("/news/{n}")))));
        lab.serve("a.test/enter", "text/html", "<form method=post><input type=password name=p></form>");
        lab.route_with("a.test/*", |request| Reply::html(prose(&request.path)));
        lab.crawl("http://a.test/");
        lab.route("a.test/*", reply);
        lab.crawl("http://a.test/");
        let gap = lab.gap(kind);
        assert_eq!(gap["urls"], "20");
        assert_eq!(rows(&lab.read(&lab.harvest_file("reports/changes.csv")))[0]["change"], "blocking");
        if lab.why("a.test/news/9")["status"] != 451 {
            assert!(lab.why("a.test/news/9")["reason"].as_str().unwrap().contains("a wall stands"));
            assert!(gap["remedy"].contains("harvest again"));
        }
    }
}

#[test]
fn an_owners_page_among_a_templates_dead_links_is_found() {
    let lab = Lab::new();
    let hosts = Vec::from_iter((0..20).map(|n| format!("name-{}.test", words(&n.to_string(), 1))));
    for host in &hosts {
        let menu = links(["/om", "/butik", "/kontakt", "/blog", "/faq"].map(String::from));
        lab.route(&format!("{host}/"), Reply::html(format!("<h1>{host}</h1><p>Under opbygning.{menu}")));
    }
    let blog = format!("{}/blog", hosts[17]);
    lab.page(&blog, &prose("blog"));
    lab.write(
        "registry.txt",
        &lab.with_port(&hosts.iter().map(|host| format!("http://{host}/\n")).collect::<String>()),
    );
    lab.crawl(JOB);
    lab.assert_outcome(&blog, "archived");
}

#[test]
fn an_article_about_walls_and_a_page_to_log_in_are_none() {
    let lab = Lab::new();
    lab.links("a.test/", "/story /login");
    lab.page("a.test/story", &format!("<h1>Acceso denegado</h1>{}", crate::lab::words("wall", 400)));
    lab.serve("a.test/login", "text/html", "<p>Entrar<form method=post><input type=password name=p></form>");
    lab.crawl("http://a.test/");
    assert_eq!(rows(&lab.read(&lab.harvest_file("reports/gaps.csv"))), []);
}

#[test]
fn a_registrys_list_never_gives_its_registrars() {
    let lab = Lab::new();
    lab.write(
        "names.csv",
        "name,tld,registrar_url\nbakery,test,https://one.test/\nschool,test,https://two.test/\n",
    );
    lab.try_crawl("--seeds names.csv --dry-run").exits(2);
}

#[test]
fn a_block_needs_no_known_words() {
    let lab = Lab::new();
    for (place, first) in
        [("a.test/", links((0..30).map(|n| format!("/p{n}")))), ("a.test/p0", prose("first"))]
    {
        lab.in_turn(place, [Reply::html(first), Reply::html("Spærret").with_status(403)]);
    }
    lab.route("a.test/*", Reply::html("Spærret").with_status(403));
    lab.crawl("http://a.test/").says("behind a block");
    assert!(lab.gap("blocked")["urls"] == "29" && lab.asked().len() < 16);

    // A closed folder is no block of the site.
    let lab = Lab::new();
    lab.links("a.test/", &((0..12).map(|n| format!("/members/{n} ")).collect::<String>() + "/open"));
    lab.page("a.test/open", "");
    lab.route("a.test/*", Reply::html("Nej").with_status(403));
    lab.crawl("http://a.test/");
    lab.assert_outcome("a.test/open", "archived");
}

/// Two firms that link to three sites abroad, of which one is dead and one is in Danish.
pub(crate) fn firms_with_links_abroad(lab: &Lab) {
    lab.links("a.test/", "http://dansk.abroad.test/om http://big.abroad.test/ http://gone.example/");
    lab.links("b.test/", "http://big.abroad.test/x");
    lab.redirect("dansk.abroad.test/", "/da/");
    lab.serve(
        "dansk.abroad.test/da/",
        "text/html; charset=utf-8",
        &format!("<html lang=en><title>Klub <b></title><p>{DANISH}"),
    );
    lab.serve(
        "big.abroad.test/",
        "text/html",
        "<html lang=da><p>All that you need, with news from the whole world.",
    );
    lab.dns.answer("gone.example", Answer::NxDomain);
}

#[test]
fn candidates_in_the_nations_language_come_first_and_choices_are_remembered() {
    let lab = Lab::new();
    firms_with_links_abroad(&lab);
    assert!(!lab.crawl("http://a.test/ http://b.test/ --language DA-dk").out.contains("gone.example"));
    lab.assert_asked("a.test/ b.test/ dansk.abroad.test/ dansk.abroad.test/da/ big.abroad.test/");
    assert!(lab.stored().iter().all(|place| !place.contains("abroad") || place.ends_with("robots.txt")));
    let lines = lab.messor("seeds out --candidates").exits(0).out;
    let lines: Vec<&str> = lines.lines().collect();
    assert!(
        lines[0].contains("dansk.abroad.test") && lines[0].ends_with("(a.test); language da; \"Klub <b>\""),
        "{lines:?}"
    );
    assert!(
        lines[1].contains("2 sites in 2 domains (a.test, b.test); language en")
            && lines[2].contains("gone.example")
    );

    lab.messor("seeds out --accept http://dansk.abroad.test/").exits(0);
    lab.messor("seeds out --reject big.abroad.test gone.example").says("Rejected 2 sites");
    lab.crawl("http://a.test/ http://b.test/");
    assert_eq!(lab.messor("seeds out --candidates").exits(0).out, "");
    lab.messor("seeds out").says("http://dansk.abroad.test");
    lab.try_crawl("http://a.test/ --language Danish").exits(2).complains("ISO 639");
}

#[test]
fn sites_that_only_look_like_junk_lose_nothing() {
    let lab = Lab::new();
    let mut real: Vec<String> = Vec::new();
    let mut seeds =
        vec!["town.test".to_owned(), "town-old.test".into(), "portal.test".into(), "blogs.test".into()];
    // Two albums from one program, with other pictures.
    for host in ["album.test", "other-album.test"] {
        lab.route(&format!("{host}/"), Reply::html(links((0..40).map(|n| format!("/p{n}")))));
        for n in 0..40 {
            lab.route(&format!("{host}/p{n}"), Reply::html(format!("<img src=/{n}.jpg>")));
            lab.route(
                &format!("{host}/{n}.jpg"),
                Reply::bytes("image/jpeg", noise(&format!("{host}{n}"), 500)),
            );
            real.push(format!("{host}/{n}.jpg"));
        }
        seeds.push(host.into());
    }
    // An alias has what its main site lacks or forbids.
    for host in ["town.test", "town-old.test"] {
        lab.site(host, 60);
        lab.route(
            &format!("{host}/"),
            Reply::html(prose("town") + &links((0..60).map(|n| format!("/p{n}")))),
        );
    }
    lab.serve("town.test/robots.txt", "text/plain", "User-agent: *\nDisallow: /p55");
    lab.links("town-old.test/archive/", "/archive/1990");
    // One owner has filled one page of a template, and another has a blog behind a placeholder.
    for n in 0..30 {
        let host = format!("club-{n}.test");
        lab.route(
            &format!("{host}/"),
            Reply::html(format!(
                "<h1>{host}</h1><p>Welcome to our new home on the web.{}",
                links(["/about", "/contact", "/news"])
            )),
        );
        ["about", "contact", "news"]
            .iter()
            .for_each(|page| lab.route(&format!("{host}/{page}"), Reply::html(prose(page))));
        seeds.push(host);
    }
    lab.links("club-28.test/news", "/news/match");
    lab.links("club-29.test/blog/", "/blog/first");
    lab.links(
        "portal.test/",
        "http://town-old.test/archive/ http://club-29.test/dead http://club-29.test/blog/",
    );
    real.extend(
        [
            "town-old.test/p55",
            "town-old.test/archive/1990",
            "club-28.test/news/match",
            "club-29.test/blog/first",
        ]
        .map(String::from),
    );
    // Blogs that know only one another, on a host that offers any free name.
    let port = lab.web.port();
    lab.links("blogs.test/", "http://b0.blogs.test/");
    lab.route_with("*.blogs.test/", move |request| {
        let mut rng = fastrand::Rng::with_seed(xxhash_rust::xxh3::xxh3_64(request.host.as_bytes()));
        let own = request.host[1..].split('.').next().unwrap().parse::<usize>().ok().filter(|n| *n < 100);
        let others = [own.map_or(0, |n| (n + 1) % 100), rng.usize(..100), rng.usize(..100)];
        let text = own.map_or("<p>This name is free. Or read these:".into(), |_| prose(&request.host));
        Reply::html(text + &links(others.map(|n| format!("http://b{n}.blogs.test:{port}/"))))
    });
    real.extend((0..100).map(|n| format!("b{n}.blogs.test/")));

    lab.write(
        "registry.txt",
        &lab.with_port(&seeds.iter().map(|host| format!("http://{host}/\n")).collect::<String>()),
    );
    lab.crawl(JOB);
    let asked = lab.asked();
    real.retain(|place| !asked.contains(place));
    assert_eq!(real, [""; 0]);
    lab.assert_outcome("town-old.test/p59", "trap");
}

#[test]
fn a_page_on_a_platform_admits_no_more_as_a_seed() {
    let lab = Lab::new();
    lab.route(
        "baker.test/",
        Reply::status(302).header("Location", lab.with_port("http://social.abroad.test/baker")),
    );
    lab.links("social.abroad.test/baker", "/baker/bread /stranger");
    lab.crawl("http://baker.test/ --scope domain-or-prefix --domain-kinds on");
    let seeds = lab.messor("seeds out").says("http://baker.test/\n").says("/baker scope=below").out;
    lab.write("next.txt", &lab.with_port(&seeds));
    lab.crawl("--seeds next.txt --scope domain-or-prefix --domain-kinds on");
    assert_eq!(
        [
            lab.requests("social.abroad.test/baker/bread").len(),
            lab.requests("social.abroad.test/stranger").len()
        ],
        [2, 0]
    );
}
