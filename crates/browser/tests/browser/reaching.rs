//! Controls and pictures that take more than a click or a scroll.

use messor_browser::Options;
use messor_model::Method;

use crate::site::{Site, assert_found, launch, missing, numbered, response};

#[test]
fn drop_downs_are_worked_unless_they_belong_to_a_form_to_fill_in() {
    let years: String = (0..30).map(|year| format!("<option>{year}")).collect();
    let body = format!(
        "<select name=year><option value=''>Year{years}</select><form><input><select name=land><option>1<option>2</select></form>"
    );
    let code =
        "document.addEventListener('change', ({target}) => location = `/${target.name}/${target.value}`)";
    let wanted = numbered("/year/", 30) + "/land/2";
    assert_eq!(missing(&Site::new(&body, code).render(&mut launch()), &wanted), ["/land/2"]);
}

#[test]
fn pictures_that_need_a_stay_in_view() {
    let body = "<div class=slot style='height: 300px; margin-bottom: 900px'></div>".repeat(12);
    let slots = "const slots = [...document.querySelectorAll('.slot')], load = slot => new Image().src = '/p/' + slots.indexOf(slot);";
    let observed = |options: &str, is_seen: &str, stay: u32| {
        format!(
            "const watch = new IntersectionObserver(all => all.forEach(one => {is_seen}
                ? one.target.timer = setTimeout(load, {stay}, one.target) : clearTimeout(one.target.timer)), {options});
            slots.forEach(slot => watch.observe(slot))"
        )
    };
    let rested = "let timer; const look = () => slots.filter(s => Math.abs(s.getBoundingClientRect().top - 400) < 700).forEach(load);
        look(); onscroll = () => { clearTimeout(timer); timer = setTimeout(look, 1500) }";
    let mut browser = launch();
    for code in [
        observed("{}", "one.isIntersecting", 2000),
        observed("{}", "one.isIntersecting", 5000),
        observed("{threshold: 1}", "one.intersectionRatio == 1", 300),
        observed("{trackVisibility: true, delay: 100}", "one.isVisible", 300),
        rested.into(),
    ] {
        let rendering = Site::new(&body, &format!("{slots}{code}")).render(&mut browser);
        assert_eq!(missing(&rendering, &numbered("/p/", 12)), [""; 0], "{code}");
    }
}

#[test]
fn a_picture_is_asked_for_at_the_sizes_of_other_screens() {
    let code = "new Image().src = '/w' + [640, 1280, 1920, 3840].find(w => w >= innerWidth * Math.min(2, devicePixelRatio) - 200)";
    assert_found(&Site::new("", code).render(&mut launch()), "/w640 /w1280 /w1920 /w3840");
}

#[test]
fn only_a_pagers_post_is_sent_and_only_when_allowed() {
    let form = |page: u32| {
        let link = |to: &str| format!("<a href=\"javascript:go('{to}')\">{to}</a>");
        let links = link(&format!("Page${}", page + 1)) + &link("Delete$1");
        format!(
            "<form method=post action=/grid><input type=hidden name=__EVENTTARGET><input type=hidden name=__EVENTARGUMENT>{links}</form>"
        )
    };
    let code = "function go(to) { const [form] = document.forms; form.__EVENTTARGET.value = 'g'; form.__EVENTARGUMENT.value = to; form.submit() }";
    let mut site = Site::new(&form(1), code).with("/grid", response(200, &[], &form(2)));
    let mut posts = |options: &Options| {
        site.render_with(&mut launch(), options);
        let calls = site
            .log
            .iter()
            .filter(|request| request.method() == Method::Post)
            .flat_map(|request| &request.call);
        calls.map(|call| String::from_utf8_lossy(&call.body).into_owned()).collect::<Vec<_>>()
    };
    assert_eq!(posts(&Options::default()), [""; 0]);
    let wanted = [2, 3].map(|page| format!("__EVENTTARGET=g&__EVENTARGUMENT=Page%24{page}"));
    assert_eq!(posts(&Options { allow_paging_posts: true, ..Options::default() }), wanted);
}
