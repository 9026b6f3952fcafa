//! What stands before a site: gates, forms, and seeds that forward.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use messor_testweb::{Reply, Request};

use crate::browser::script;
use crate::lab::{Lab, links, prose, words};

/// Every page is `gate` until the cookie `adult=1` comes.
fn behind(gate: String) -> Lab {
    let lab = Lab::new();
    lab.sitemap("a.test/sitemap.xml", ["http://a.test/listed"]);
    lab.route("a.test/robots.txt", Reply::status(404));
    lab.route_with("a.test/*", move |request| match request.path.strip_prefix("/enter?adult=") {
        Some(answer) => Reply::redirect("/").header("Set-Cookie", format!("adult={answer}; Path=/")),
        None if request.header("cookie") == Some("adult=1") => {
            Reply::html(prose(&request.path) + &links(["/beers"]))
        }
        None => Reply::html(&gate),
    });
    lab
}

fn cookies_of(lab: &Lab, place: &str) -> Vec<String> {
    lab.requests(place)
        .iter()
        .map(|request| request.header("cookie").unwrap_or_default().to_owned())
        .collect()
}

#[test]
fn an_age_gate_is_passed_for_the_whole_site_and_kept_as_it_was() {
    let code = "for (const b of document.querySelectorAll('button')) b.onclick = () => { document.cookie = 'adult=' + b.value; location.reload() }";
    for buttons in [
        "<button value=0>Nie</button><button value=1>Tak</button>",
        "<button value=1>はい</button><button value=0>いいえ</button>",
    ] {
        let lab = behind(format!("{buttons}{}", script(code)));
        lab.crawl("http://a.test/ --browser auto");
        assert_eq!(cookies_of(&lab, "a.test/"), ["", "adult=1"]);
        for place in ["a.test/beers", "a.test/listed"] {
            assert_eq!(cookies_of(&lab, place), ["adult=1"], "{place}");
        }
    }
}

#[test]
fn a_gate_of_links_is_passed_without_a_browser() {
    let lab = behind("<a href=/enter?adult=1>Oui</a> <a href=/enter?adult=0>Non</a>".into());
    lab.crawl("http://a.test/");
    assert_eq!(cookies_of(&lab, "a.test/beers"), ["adult=1"]);
}

#[test]
fn a_link_may_return_by_a_refresh_or_a_script_and_may_follow_a_long_warning() {
    for back in ["<meta http-equiv=refresh content='0; url=/'>", "<script>location = '/'</script>"] {
        let lab = behind("<a href=/in>Oui</a>".into());
        lab.route("a.test/in", Reply::html(back).header("Set-Cookie", "adult=1; Path=/"));
        lab.crawl("http://a.test/");
        assert_eq!(cookies_of(&lab, "a.test/beers"), ["adult=1"], "{back}");
    }
    let lab = behind(words("warning", 400) + "<a href=/enter?adult=1>Oui</a>");
    lab.crawl("http://a.test/");
    assert_eq!(cookies_of(&lab, "a.test/beers"), ["adult=1"]);
}

#[test]
fn a_gate_whose_server_sets_the_cookie() {
    let lab = behind(format!(
        "<button id=b>Sí</button>{}",
        script("b.onclick = () => fetch(at('ok', 1)).then(() => location.reload())")
    ));
    lab.route("a.test/ok/1", Reply::text("").header("Set-Cookie", "adult=1; Path=/; HttpOnly"));
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(cookies_of(&lab, "a.test/beers"), ["adult=1"]);
}

const STORIES: usize = 30;

/// Each story redirects to a page of `host`, where `control` may lead to `/ok`, which sets the cookie and returns.
fn walled(host: &'static str, control: &str) -> Lab {
    let lab = Lab::new();
    lab.page("a.test/", &links((0..STORIES).map(|n| format!("/story/{n}"))));
    let wall = lab.with_port(&(words("partners", 400) + control));
    let elsewhere = lab.with_port(&format!("http://{host}/privacy"));
    let answer = move |request: &Request| match request.path.split_once("?to=") {
        Some(("/privacy", back)) => Reply::html(wall.replace("BACK", back)),
        Some(("/ok", back)) => Reply::redirect(back).header("Set-Cookie", "id=k1; Path=/"),
        Some((_, back)) => Reply::redirect(back).header("Set-Cookie", "seen=k1; Path=/"),
        None if !request.path.starts_with("/story/") => Reply::status(404),
        None if request.header("cookie").is_some_and(|all| all.contains("id=k1")) => {
            Reply::html(prose(&request.path))
        }
        None => Reply::redirect(format!("{elsewhere}?to={}", request.path)),
    };
    lab.route_with("a.test/*", answer.clone());
    lab.route_with("b.test/*", answer);
    lab
}

#[test]
fn pages_that_were_redirected_to_a_gate_are_fetched_once_it_is_open() {
    let button =
        script("") + "<button onclick=\"location = 'http://a.test/'.concat('ok?to', '=BACK')\">Ja</button>";
    for control in [&button, "<a href=http://a.test/ok?to=BACK>Ja</a>"] {
        for host in ["a.test", "b.test"] {
            let lab = walled(host, control);
            lab.crawl("http://a.test/ --browser auto");
            for story in 0..STORIES {
                let cookies = cookies_of(&lab, &format!("a.test/story/{story}"));
                assert!(cookies == ["id=k1"] || cookies == ["", "id=k1"], "{host}, {control}: {cookies:?}");
            }
        }
    }
}

#[test]
fn a_gate_may_keep_the_answer_on_its_own_host_or_in_a_session_and_return_to_the_home_page() {
    for gate in ["a.test/age", "consent.a.test/age?id=7", "b.test/age?to=BACK"] {
        let (lab, is_open) = (Lab::new(), Arc::new(AtomicBool::new(false)));
        lab.page("a.test/", &(prose("home") + &links((0..STORIES).map(|n| format!("/story/{n}")))));
        let [home, elsewhere] = ["a.test/", gate].map(|place| lab.with_port(&format!("http://{place}")));
        let answer = move |request: &Request| match request.path.split('?').next().unwrap() {
            "/age" => Reply::html("<a href=/yes>Ja</a>"),
            "/yes" => {
                is_open.store(true, Ordering::Relaxed);
                Reply::redirect(&home)
            }
            path if !path.starts_with("/story/") => Reply::status(404),
            path if is_open.load(Ordering::Relaxed) => Reply::html(prose(path)),
            path => Reply::redirect(elsewhere.replace("BACK", path)),
        };
        for host in ["a.test", "consent.a.test", "b.test"] {
            lab.route_with(&format!("{host}/*"), answer.clone());
        }
        lab.crawl("http://a.test/");
        let has_come = |story: &usize| {
            let place = format!("a.test/story/{story}");
            lab.log().iter().any(|line| line[1] == "200" && line[3].ends_with(&place))
        };
        assert_eq!((0..STORIES).filter(has_come).count(), STORIES, "{gate}");
    }
}

#[test]
fn a_login_that_asks_for_a_name_first_is_a_gap_and_is_not_worked() {
    let lab = Lab::new();
    lab.links("a.test/", "/story");
    lab.redirect("a.test/story", "http://b.test/authorize?to=/story");
    let first_step =
        "<input type=email><button onclick=\"fetch(at('name', 1))\">Next</button><a href=/other>Other</a>";
    lab.page("b.test/authorize?to=/story", &(script("") + first_step));
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(lab.gap("login")["urls"], "1");
    assert!(lab.requests("b.test/name/1").is_empty() && lab.requests("b.test/other").is_empty());
}

#[test]
fn a_list_that_a_redirect_leads_to_has_its_buttons_only_sampled() {
    let lab = Lab::new();
    lab.links("a.test/", "/sale");
    lab.redirect("a.test/sale", "/list?from=/sale");
    let buttons = (0..40).map(|n| format!("<a rel=nofollow href='/cart?add={n}&back=/sale'>Buy</a>"));
    lab.page("a.test/list?from=/sale", &(prose("list") + &String::from_iter(buttons)));
    lab.route_with("a.test/*", |request| match request.path.strip_prefix("/cart?add=") {
        Some(item) => Reply::redirect("/list?from=/sale").header("Set-Cookie", format!("cart={item}")),
        None => Reply::status(404),
    });
    lab.crawl("http://a.test/");
    assert!((1..=8).contains(&lab.asked().iter().filter(|place| place.contains("/cart?")).count()));
}

#[test]
fn a_gate_before_each_page_is_passed_for_each_and_its_cart_link_only_sampled() {
    let lab = walled("a.test", "<a href=/ok?to=BACK>Ja</a> <a rel=nofollow href='/cart/add?to=BACK'>Buy</a>");
    // The answer holds for one page, so that each has its own copy of the gate.
    lab.route_with("a.test/ok", |request| {
        let back = request.path.split_once("?to=").unwrap().1;
        Reply::redirect(back).header("Set-Cookie", format!("id=k1; Path={back}"))
    });
    lab.crawl("http://a.test/");
    let count = |part: &str| lab.asked().iter().filter(|place| place.contains(part)).count();
    assert_eq!(count("/ok?"), STORIES);
    assert!((1..=8).contains(&count("/cart/")));
}

#[test]
fn a_warning_within_a_full_template_is_passed_for_each_page_that_had_it() {
    let (lab, is_open) = (Lab::new(), Arc::new(AtomicBool::new(false)));
    let menu = links((0..10).map(|n| format!("/story/{n}")));
    lab.page("a.test/", &(prose("home") + &menu));
    lab.route_with("a.test/*", move |request| match request.path.split_once("?agree=") {
        Some((story, _)) => (is_open.store(true, Ordering::Relaxed), Reply::redirect(story)).1,
        None if !request.path.starts_with("/story/") => Reply::status(404),
        None if is_open.load(Ordering::Relaxed) => Reply::html(prose(&request.path) + &menu),
        None => Reply::html(format!("<p>Only for adults. <a href=?agree=1>Go on</a>{menu}")),
    });
    lab.crawl("http://a.test/");
    assert_eq!(Vec::from_iter((0..10).map(|n| lab.requests(&format!("a.test/story/{n}")).len())), [2; 10]);
}

#[test]
fn an_answer_that_opens_nothing_has_few_pages_asked_for_again() {
    let lab = walled("a.test", "<input type=password> <a href=/seen?to=BACK>OK</a>");
    lab.crawl("http://a.test/");
    let again = (0..STORIES).filter(|story| lab.requests(&format!("a.test/story/{story}")).len() > 1);
    assert!(again.count() < STORIES / 3);
}

/// Two buttons, whose values are `en` and `de`, that run `code` and reload.
fn offer(labels: [&str; 2], code: &str) -> String {
    let [first, second] = labels;
    let code = format!(
        "for (const b of document.querySelectorAll('button')) b.onclick = async () => {{ {code}; location.reload() }}"
    );
    format!("<button value=de>{first}</button><button value=en>{second}</button>{}", script(&code))
}

#[test]
fn a_banner_of_languages_changes_no_other_page() {
    let (named, flags) = (["Auf Deutsch weiter", "Continue in English"], ["🇩🇪", "🇬🇧"]);
    for (labels, code) in [
        (named, "document.cookie = 'edition=' + (b.value == 'de' ? 1 : 2); document.cookie = 'seen=1'"),
        (named, "await fetch(at('prefer', b.value))"),
        (flags, "document.cookie = 'edition=' + b.value"),
        (flags, "document.cookie = 'shopRegion=1'"),
    ] {
        let lab = Lab::new();
        let banner = format!("<div style='position: fixed'>{}</div>", offer(labels, code));
        // Found only once the banner has been worked.
        let later = "<p onclick=\"this.innerHTML = `<a href=${at('later', 1)}>on</a>`\">more</p>";
        lab.page("a.test/", &format!("{banner}{later}"));
        for language in ["de", "en"] {
            let answer = Reply::text("").header("Set-Cookie", format!("edition={language}; Path=/"));
            lab.route(&format!("a.test/prefer/{language}"), answer);
        }
        lab.crawl("http://a.test/ --browser auto");
        for place in ["a.test/", "a.test/later/1"] {
            assert_eq!(cookies_of(&lab, place), [""], "{place} after {code}");
        }
    }
}

#[test]
fn a_consent_is_kept_without_the_language_that_is_stored_with_it() {
    let lab = Lab::new();
    let buttons = offer(["A", "B"], "document.cookie = 'ok=1'; document.cookie = 'site_lang=' + b.value");
    lab.page("a.test/", &format!("<dialog open>{buttons}</dialog>"));
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(cookies_of(&lab, "a.test/"), ["", "ok=1"]);
}

#[test]
fn a_choice_of_language_is_a_gate_where_the_page_has_nothing_else() {
    let lab = Lab::new();
    let question = offer(["Deutsch", "English"], "document.cookie = 'lang=' + b.value");
    lab.route_with("a.test/", move |request| match request.header("cookie") {
        Some(_) => Reply::html(prose("inside") + &links(["/inside"])),
        None => Reply::html(&question),
    });
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(cookies_of(&lab, "a.test/inside"), ["lang=de"]);
}

#[test]
fn a_gate_of_any_other_shape_is_passed() {
    let pass = "{ document.cookie = 'adult=1'; location.reload() }";
    let ticked = format!("tick.onchange = () => go.disabled = false; go.onclick = () => {pass}");
    for gate in [
        format!(
            "<label><input type=checkbox id=tick>18+</label><button id=go disabled>OK</button>{}",
            script(&ticked)
        ),
        script(&format!("setTimeout(() => {pass}, 500)")),
        script(&format!("if (confirm('18?')) {pass}")),
        format!("<a href=# onclick=\"if (confirm('Har du fyllt 18?')) {pass}\">In</a>"),
        format!("<p>{}</p><button onclick=\"{pass}\">OK</button>", words("warning", 400)),
        format!(
            "<img src=/door usemap=#m width=99 height=99><map name=m><area shape=default href=\"javascript:{pass}\"></map>"
        ),
    ] {
        let lab = behind(gate.clone());
        lab.crawl("http://a.test/ --browser auto");
        assert_eq!(cookies_of(&lab, "a.test/beers"), ["adult=1"], "{gate}");
    }
}

#[test]
fn a_box_that_asks_for_a_human_is_not_ticked() {
    let code = "go.onclick = () => { if (tick.checked) { document.cookie = 'adult=1'; location.reload() } }";
    let lab = behind(format!(
        "<label><input type=checkbox id=tick>I am no robot</label><button id=go>OK</button>{}",
        script(code)
    ));
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!(cookies_of(&lab, "a.test/"), [""]);
}

#[test]
fn a_scripted_gate_with_a_field_or_a_form_is_a_gap() {
    for gate in
        ["<input name=born><button>OK</button>", "<form onsubmit='return pass()'><button>Ja</button></form>"]
    {
        let lab = behind(format!("{gate}{}", script("")));
        lab.crawl("http://a.test/ --browser auto");
        assert_eq!(lab.gap("gate")["urls"], "1");
    }
}

#[test]
fn a_gate_that_takes_a_form_is_a_gap() {
    let lab = behind("<form method=post><input name=born><button>Entrar</button></form>".into());
    lab.crawl("http://a.test/");
    assert!(lab.web.log().iter().all(|request| request.method == "GET"));
    assert_eq!(lab.gap("gate")["urls"], "2");
}

#[test]
fn what_only_a_form_leads_to_is_a_gap_until_it_is_wanted() {
    let lab = Lab::new();
    lab.page("a.test/", "<form action=/w><select name=d><option>north<option>south<option>east</select></form><a href=/other>o</a>");
    lab.links("a.test/other", "/w?d=east");
    ["north", "south", "east"].iter().for_each(|name| lab.page(&format!("a.test/w?d={name}"), ""));
    lab.crawl("http://a.test/");
    lab.assert_asked("a.test/ a.test/other a.test/w?d=east");
    lab.assert_outcome("a.test/w?d=north", "form");
    let gap = lab.gap("form");
    assert_eq!(gap["urls"], "2");
    lab.crawl(&gap["remedy"][gap["remedy"].find("--continue").unwrap()..]);
    lab.assert_outcome("a.test/w?d=north", "archived");
    assert!(!lab.read(&lab.harvest_file("reports/gaps.csv")).contains(",form,"));
}

#[test]
fn a_pager_that_is_a_posted_form_is_worked_only_if_that_is_allowed() {
    for (option, expected) in [("--allow-paging-posts", vec!["page=2", "page=3", "page=4"]), ("", vec![])] {
        let lab = Lab::new();
        lab.route_with("a.test/", |asked| {
            let page = String::from_utf8_lossy(&asked.body)
                .strip_prefix("page=")
                .map_or(1, |page| page.parse().unwrap());
            let form = |field| {
                format!("<form method=post><input type=hidden {field}><input type=submit value=OK></form>")
            };
            let pager = if page < 4 { form(format!("name=page value={}", page + 1)) } else { String::new() };
            Reply::html(links([format!("/item/{page}")]) + &pager + &form("name=like value=7".into()))
        });
        lab.crawl(&format!("http://a.test/ --browser auto {option}"));
        let posts = lab.web.log().into_iter().filter(|asked| asked.method == "POST");
        assert_eq!(Vec::from_iter(posts.map(|asked| String::from_utf8(asked.body).unwrap())), expected);
        assert_eq!(lab.requests("a.test/item/4").len(), expected.len() / 3);
    }
}

#[test]
fn a_seed_is_followed_where_it_forwards_and_not_where_a_button_leads() {
    for (stub, is_followed) in [
        ("<meta http-equiv=refresh content='5; url=//new.test/start/'>".to_owned(), true),
        ("<noscript><meta http-equiv=refresh content='0; url=//new.test/start/'></noscript>".into(), false),
        (
            script("confirm('18?') || location.replace(at('', 'new.test:' + location.port, 'start', ''))"),
            false,
        ),
        ("<frameset><frame src=//new.test/start/></frameset>".into(), true),
        ("<frameset rows=100%,*><frame src=//new.test/start/><frame src=blank.html></frameset>".into(), true),
        ("<frameset rows=80%,*><frame src=//new.test/start/><frame src=menu.html></frameset>".into(), false),
        (script("location.replace(at('', 'new.test:' + location.port, 'start', ''))"), true),
        (
            links(["//new.test/start/"]) + &script("setTimeout(() => location = document.links[0], 5000)"),
            true,
        ),
        ("<button onclick=\"location = '//new.test/start/'\">Leave</button>".into(), false),
    ] {
        let lab = Lab::new();
        lab.serve("a.test/", "text/html", &stub);
        lab.links("new.test/start/", "news");
        lab.crawl("http://a.test/ --browser auto");
        assert_eq!(lab.requests("new.test/start/news").len(), usize::from(is_followed), "{stub}");
    }
}

#[test]
fn a_page_that_many_links_lead_to_with_a_cookie_is_not_fetched_again_for_each() {
    let lab = Lab::new();
    let courses = Vec::from_iter(
        (0..3).map(|list| Vec::from_iter((0..5).map(|course| format!("/course/{list}{course}")))),
    );
    lab.links("a.test/", "/login /list/0 /list/1 /list/2");
    lab.page("a.test/login", "Members only");
    for (list, courses) in courses.iter().enumerate() {
        lab.page(&format!("a.test/list/{list}"), &links(courses));
        for course in courses {
            let to_login = Reply::status(302).header("Location", "/login");
            lab.route(&format!("a.test{course}"), to_login.header("Set-Cookie", format!("session={list}")));
        }
    }
    lab.crawl("http://a.test/ --traps off");
    assert_eq!(lab.requests("a.test/login").len(), 1 + 8);
}

#[test]
fn a_login_box_beside_a_short_page_is_no_wall() {
    let (lab, form) = (Lab::new(), "<form method=post><input type=password name=p></form>");
    let places = Vec::from_iter((0..10).flat_map(|n| [format!("/open/{n}"), format!("/closed/{n}")]));
    let titles = String::from_iter(places.iter().map(|place| format!("<p>{}", words(place, 3))));
    lab.page("a.test/", &format!("{form}{titles}{}", links(&places)));
    for place in &places {
        let text = if place.contains("open") { words(place, 3) } else { "Members only".to_owned() };
        lab.serve(&format!("a.test{place}"), "text/html", &format!("{form}<p>{text}"));
    }
    lab.crawl("http://a.test/");
    let gap = lab.gap("login");
    assert!(gap["urls"] == "9" && gap["example"].contains("/closed/"), "{gap:?}");
}

#[test]
fn a_filter_on_a_full_page_is_no_gate() {
    let button = "<button onclick=\"document.cookie = 'instock=1'; location.reload()\">In stock</button>";
    let order = "<button onclick=\"confirm('18 bottles?') && fetch(at('order', 1))\">Order</button>";
    let lab = Lab::new();
    lab.page(
        "a.test/",
        &format!("{}{button}{order}{}{}", words("wines", 300), links(["/a", "/b", "/c"]), script("")),
    );
    lab.route("a.test/a", Reply::redirect("/").header("Set-Cookie", "red=1; Path=/"));
    lab.route(
        "a.test/b",
        Reply::html("<script>location = '/'</script>").header("Set-Cookie", "dry=yes; Path=/"),
    );
    lab.links("a.test/c", "/d");
    lab.crawl("http://a.test/ --browser auto");
    assert_eq!([cookies_of(&lab, "a.test/"), cookies_of(&lab, "a.test/d")], [[""], [""]]);
    assert!(lab.requests("a.test/order/1").is_empty());
}

#[test]
fn only_new_answers_a_gate_anew() {
    let lab = behind("<a href=/enter?adult=1>Oui</a>".into());
    lab.route("a.test/sitemap.xml", Reply::status(404));
    lab.crawl("http://a.test/");
    lab.route_with("a.test/", |request| match request.header("cookie") {
        Some("adult=1") => Reply::html(prose("news") + &links(["/ciders"])),
        _ => Reply::html("<a href=/enter?adult=1>Oui</a>"),
    });
    lab.crawl("http://a.test/ --only-new");
    assert_eq!(cookies_of(&lab, "a.test/ciders"), ["adult=1"]);
}

#[test]
fn a_yes_outlasts_its_cookie_and_an_answer_that_the_site_forgets_is_a_gap() {
    for forgets in [false, true] {
        let (lab, has_forgotten) = (Lab::new(), AtomicBool::new(false));
        lab.route("a.test/robots.txt", Reply::status(404));
        lab.route("a.test/sitemap.xml", Reply::status(404));
        lab.route("a.test/age", Reply::html("<a href=/enter>Oui</a>"));
        lab.route("a.test/enter", Reply::redirect("/").header("Set-Cookie", "adult=1; Max-Age=2"));
        lab.route_with("a.test/*", move |request| {
            let is_known = request.header("cookie").is_some() && !has_forgotten.load(Ordering::Relaxed);
            has_forgotten.store(forgets && request.path.ends_with(['1', '2', '3', '4']), Ordering::Relaxed);
            let page = prose(&request.path) + &links(["/1", "/2", "/3", "/4"]);
            if is_known { Reply::html(page) } else { Reply::redirect("/age") }
        });
        lab.crawl("http://a.test/ --delay 600ms");
        match forgets {
            true => assert_eq!(lab.gap("gate")["urls"], "3"),
            false => assert_eq!(cookies_of(&lab, "a.test/4"), ["adult=1"]),
        }
    }
}
