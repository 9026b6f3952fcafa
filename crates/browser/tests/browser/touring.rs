//! What only a check may do.

use std::time::Duration;

use messor_browser::{Answer, Links, Network, Options, Request, RequestKind};
use url::Url;

use crate::site::{Site, launch, page, url};

/// Follows the first link.
struct Eager(Site);

impl Network for Eager {
    fn ask(&mut self, id: u64, request: &Request) {
        self.0.ask(id, request);
    }

    fn choose(&mut self, _kind: Links, links: &[Url]) -> Option<usize> {
        (!links.is_empty()).then_some(0)
    }

    fn answers(&mut self, wait: Duration) -> Vec<(u64, Answer)> {
        self.0.answers(wait)
    }
}

fn tour(site: Site) -> Site {
    let mut eager = Eager(site);
    launch().render(&url("/"), &Options { tour: true, ..Options::default() }, &mut eager).unwrap();
    eager.0
}

#[test]
fn only_a_tour_passes_on_a_blocking_post_after_a_click_and_other_methods() {
    let code = "go.onclick = () => {
      const request = new XMLHttpRequest();
      request.open('POST', '/script', false);
      request.send('x'.repeat(2e6));
      fetch('/then/' + request.status, { method: 'DELETE' });
    }";
    let mut site = tour(Site::new("<button id=go>Go</button>", code));
    assert_eq!(site.request("/script").unwrap().call.as_ref().unwrap().body.len(), 2_000_000);
    assert_eq!(site.request("/then/200").unwrap().method_name(), "DELETE");
    site.render(&mut launch());
    assert_eq!(site.log.len(), 1, "{:?}", site.log);
}

#[test]
fn only_a_tour_searches() {
    let markup = "<h1>Old maps</h1><form action=/find><input type=search name=q></form>";
    let mut site = tour(Site::new(markup, ""));
    assert_eq!(site.request("/find?q=maps").unwrap().kind, RequestKind::Document);
    site.render(&mut launch());
    assert_eq!(site.log.len(), 1, "{:?}", site.log);
}

#[test]
fn a_page_that_a_script_has_fetched_is_asked_for_again_when_it_is_opened() {
    let site = tour(Site::new("<a href=/next>Next</a>", "fetch('/next')").with("/next", page("", "")));
    let kinds = site.log.iter().filter(|request| request.url == url("/next")).map(|request| request.kind);
    assert_eq!(Vec::from_iter(kinds), [RequestKind::Data, RequestKind::Document]);
}
