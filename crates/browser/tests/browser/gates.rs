//! Consent dialogs and age gates.

use crate::site::{Site, assert_found, launch, missing, page};

/// Enough for a page not to be bare.
fn article() -> String {
    format!("<p>{}", "word ".repeat(300))
}

#[test]
fn the_answer_that_brings_most_is_found_in_any_order() {
    for (order, then) in [("0 1 2", "start()"), ("2 0 1", "start()"), ("1 2 0", "location.reload()")] {
        let buttons: String = order
            .split(' ')
            .map(|level| {
                format!("<button class=b{level}x value={level}>{}</button>", "ж".repeat(level.len()))
            })
            .collect();
        let body = format!("{}<div id=ask style='position: fixed; top: 0'>{buttons}</div>", article());
        let code = format!(
            "const start = () => {{ ask.remove(); if (localStorage.level > 1) add('<button onclick=show(2)>play</button>') }};
            for (const b of ask.children) b.onclick = () => {{ localStorage.level = b.value; {then}; b.value > 1 && show(1) }};
            if (localStorage.level) start()"
        );
        assert_found(&Site::new(&body, &code).render(&mut launch()), "/api/1 /item/14");
    }
}

#[test]
fn an_answer_may_take_one_click_to_choose_and_one_to_save() {
    let buttons =
        "<button type=button class=yes id=yes>Ja</button><button type=button class=no id=no>Nej</button>";
    let form = format!("<form id=choice>{buttons}<input type=checkbox id=films><button>Gem</button></form>");
    let body = format!("{}<div id=ask role=dialog style='position: fixed; top: 0'>{form}</div>", article());
    let code = "yes.onclick = () => { films.checked = true }; no.onclick = () => { films.checked = false };
        choice.onsubmit = (event) => {
          event.preventDefault(); document.cookie = 'ok=' + films.checked; films.checked && show(1); ask.remove()
        }";
    assert_found(&Site::new(&body, code).render(&mut launch()), "/api/1");
}

#[test]
fn a_page_is_scrolled_once_its_dialog_unlocks_it() {
    let body = format!(
        "{}<dialog open id=ask><button id=ok>Ok</button></dialog><p style='margin-top: 5000px' id=end>.",
        article()
    );
    let code = "document.body.style.position = 'fixed'; onscroll = () => scrollY > 3000 && n == 1 && show(2);
        ok.onclick = () => { document.cookie = 'ok=1'; ask.remove(); document.body.style.position = '' }";
    assert_found(&Site::new(&body, code).render(&mut launch()), "/item/14");
}

#[test]
fn another_domains_frame_is_worked_unless_it_is_a_login_or_a_challenge() {
    let frames =
        ["viewer", "captcha/box", "account"].map(|name| format!("<iframe src=//other.test/{name}></iframe>"));
    let button = |name: &str| format!("<button onclick=\"fetch('/{name}')\">go</button>");
    let mut site = Site::new(&format!("{}<div class=h-captcha>{}</div>", frames.concat(), button("own")), "")
        .with("//other.test/viewer", page(&button("leaf"), ""))
        .with("//other.test/captcha/box", page(&button("solved"), ""))
        .with("//other.test/account", page(&(button("entered") + "<input type=password>"), ""));
    let wanted = "//other.test/leaf //other.test/solved //other.test/entered /own";
    assert_eq!(
        missing(&site.render(&mut launch()), wanted),
        ["//other.test/solved", "//other.test/entered", "/own"]
    );
}

/// The dialog covers an article, and `ask` is its id.
fn assert_passed(dialog: &str, code: &str) {
    let body = format!("{}<div id=ask style='position: fixed; inset: 0'>{dialog}</div>", article());
    let mut site = Site::new(&body, code);
    assert_eq!(missing(&site.render(&mut launch()), "/api/1"), [""; 0], "{dialog}");
    assert!(site.log.iter().all(|request| request.call.is_none()), "{dialog}");
}

#[test]
fn a_gates_boxes_are_ticked_also_behind_its_settings() {
    assert_passed(
        "<p id=one>Cookies? <button id=no>Nej</button><button class=more id=more>Mere</button></p>\
         <p id=two hidden><input type=checkbox id=films><button class=save id=save>Gem</button></p>",
        "more.onclick = () => { one.hidden = true; two.hidden = false };
        no.onclick = save.onclick = () => { localStorage.ok = films.checked; location.reload() };
        if (localStorage.ok) ask.remove(); if (localStorage.ok == 'true') show(1)",
    );
    assert_passed(
        "<input type=checkbox onchange='enter.disabled = !checked'>Over 18<button id=enter disabled>Ind</button>",
        "enter.onclick = () => show(1)",
    );
}

#[test]
fn the_boxes_of_an_offer_or_a_newsletter_are_left_alone() {
    for (question, label) in [("Our offer", "The print edition"), ("Cookies?", "Our newsletter")] {
        let dialog = format!(
            "{question}<p><label><input type=checkbox id=box>{label}</label><button id=save>Gem</button>"
        );
        let body = format!("{}<div style='position: fixed; inset: 0'>{dialog}</div>", article());
        let rendering = Site::new(&body, "save.onclick = () => show(1 + box.checked)").render(&mut launch());
        assert_eq!(missing(&rendering, "/api/1 /api/2"), ["/api/2"], "{question}");
    }
}

#[test]
fn a_gate_may_wait_for_its_record_or_keep_its_answer_out_of_sight() {
    let button = "<button id=yes>Ja</button>";
    assert_passed(
        button,
        "yes.onclick = () => fetch('/consent', { method: 'POST' }).then(r => r.json()).then(() => show(1))",
    );
    assert_passed(
        button,
        "yes.onclick = () => { window.name = 'yes'; location.reload() }; if (window.name) show(1)",
    );
    assert_passed(
        "<form id=enter><button>Ja</button></form>",
        "enter.onsubmit = (event) => { event.preventDefault(); show(1) }",
    );
}

#[test]
fn the_switch_in_an_embeds_placeholder_is_ticked_and_no_other_lone_box() {
    let lone = |class: &str, n: u32| {
        format!("<div><div><p class={class}><input type=checkbox onchange=show({n})></div></div>")
    };
    let rendering = Site::new(&(lone("embed-notice", 1) + &lone("notify", 2)), "").render(&mut launch());
    assert_eq!(missing(&rendering, "/api/1 /api/2"), ["/api/2"]);
}

#[test]
fn another_domains_viewer_is_read_to_its_end_however_it_turns_its_pages() {
    let frame = "<iframe src=//other.test/0></iframe>";
    let book = "<form hidden><input type=password></form><button onclick=\"n < 120 && add(`<img src=/leaf/${++n}>`)\">›</button>";
    let mut site = Site::new(frame, "").with("//other.test/0", page(book, ""));
    assert_found(&site.render(&mut launch()), "//other.test/leaf/120");
    let leaf = |n: u32| page(&format!("<button onclick=\"location = {}\">›</button>", n + 1), "");
    let mut site =
        (0..4).fold(Site::new(frame, ""), |site, n| site.with(&format!("//other.test/{n}"), leaf(n)));
    assert_found(&site.render(&mut launch()), "//other.test/4");
}
