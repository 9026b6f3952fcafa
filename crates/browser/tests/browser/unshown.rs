//! What a page only shows to a reader with a mouse, far down, or at another moment.

use crate::site::{Site, assert_found, launch, missing, numbered};

#[test]
fn pictures_that_a_script_names_are_found_before_they_are_shown() {
    let code = "const hidden = add('<div hidden></div>');
        hidden.style.cssText = `background: url(/p/0); filter: url(#blur); mask: url(\"data:,<a fill='url(%23b)'>\")`;
        add('<p><img data-full=/p/1.jpg data-name=2.jpg></p>', hidden);
        add('<style>.unused { background: url(/icon) }</style>');
        add('<object><param name=movie value=/p/2.swf><param name=quality value=high></object>')";
    let rendering = Site::new("", code).render(&mut launch());
    assert_found(&rendering, "/p/0 /p/1.jpg /p/2.swf");
    assert_eq!(rendering.found.len(), 3, "{:?}", rendering.found);
}

#[test]
fn a_page_whose_script_follows_the_scrolling_is_not_skipped_through() {
    let code = "onscroll = () => fetch('/chapter/' + Math.floor(scrollY / 4000))";
    let rendering = Site::new("<div style=height:21000px></div>", code).render(&mut launch());
    assert_found(&rendering, &numbered("/chapter/", 5));
}

#[test]
fn a_page_finds_a_desk_with_a_mouse_and_a_network() {
    let code =
        "[navigator.onLine, outerWidth > 1000, matchMedia('(hover: hover) and (pointer: fine)').matches]
        .forEach((holds, at) => holds && fetch('/desk/' + at))";
    assert_found(&Site::new("", code).render(&mut launch()), &numbered("/desk/", 3));
}

#[test]
fn what_a_click_only_moves_is_waited_for() {
    let slides = "<div style=display:inline-block;width:300px;height:200px></div>".repeat(3);
    let body = format!(
        "<button id=next>Next</button><div id=pane style=width:300px;overflow:hidden;white-space:nowrap>{slides}</div>"
    );
    let mut browser = launch();
    for code in [
        "next.onclick = () => pane.scrollBy({ left: 300, behavior: 'smooth' });
        const seen = all => all.forEach(one => one.intersectionRatio > 0.5 && fetch('/slide/' + [...pane.children].indexOf(one.target)));
        for (const slide of pane.children) new IntersectionObserver(seen, { threshold: 0.6 }).observe(slide)",
        "next.onclick = () => pane.animate({ opacity: 0 }, 900).finished.then(() => n < 4 && fetch('/slide/' + (n++ - 1)))",
    ] {
        assert_eq!(missing(&Site::new(&body, code).render(&mut browser), &numbered("/slide/", 3)), [""; 0], "{code}");
    }
}

#[test]
fn time_passes_between_a_readers_steps() {
    let code = "let last = 0;
        const throttled = run => () => { if (Date.now() - last > 500) { last = Date.now(); run() } };
        onscroll = throttled(() => fetch('/chapter/' + Math.floor(scrollY / 1000)));
        add('<button>More</button>').onclick = throttled(() => show(n + 1))";
    let rendering = Site::new("<div style=height:4000px></div>", code).render(&mut launch());
    assert_found(&rendering, &(numbered("/chapter/", 4) + "/api/2 /api/3 /api/4"));
}

#[test]
fn each_step_of_a_story_passes_the_line_at_which_it_is_seen() {
    let steps =
        String::from_iter((0..12).map(|at| format!("<p id={at} style='height:60px;margin:290px 0'>Step")));
    let code =
        "const seen = all => all.forEach(one => one.isIntersecting && fetch('/step/' + one.target.id));
        const watch = new IntersectionObserver(seen, { rootMargin: '-70% 0px -29% 0px' });
        document.querySelectorAll('p').forEach(step => watch.observe(step))";
    let body = format!("<div style=height:900px></div>{steps}<div style=height:900px></div>");
    assert_found(&Site::new(&body, code).render(&mut launch()), &numbered("/step/", 12));
}
