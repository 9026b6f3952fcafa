//! Which requests a page may make. Decisions only: no I/O.

use std::collections::HashMap;
use std::time::UNIX_EPOCH;

use messor_model::Method;
use messor_model::volatile::is_now_or_random;
use url::Url;

use crate::acts::Acts;
use crate::cursors::Cursors;
use crate::posts::Purpose;
use crate::{Options, Reason, Request, RequestKind};

const MAX_REQUESTS: usize = 3000;
/// Requests that differ only in a timestamp or a random number.
const MAX_POLLS: u32 = 3;

/// Each stands for its subdomains too.
const TRACKER_HOSTS: &str = "2mdn.net 2o7.net adform.net adnxs.com ads-twitter.com adsafeprotected.com \
    adservice.google.com adsrvr.org amazon-adsystem.com analytics.google.com analytics.tiktok.com \
    api.amplitude.com api.mixpanel.com api.segment.io bat.bing.com casalemedia.com cdn.amplitude.com \
    cdn.mxpnl.com cdn.segment.com chartbeat.net clarity.ms cloudflareinsights.com criteo.net demdex.net \
    doubleclick.net google-analytics.com googleadservices.com googlesyndication.com googletagmanager.com \
    googletagservices.com hit.gemius.pl hm.baidu.com hs-analytics.net matomo.cloud mc.yandex.ru moatads.com \
    nr-data.net omtrdc.net openx.net pixel.wp.com px.ads.linkedin.com quantserve.com rubiconproject.com \
    scorecardresearch.com script.hotjar.com siteimproveanalytics.com siteimproveanalytics.io snap.licdn.com \
    static.hotjar.com stats.wp.com cdn.taboola.com widgets.outbrain.com ads.pubmatic.com xiti.com";

/// Endings of the paths at which self-hosted services count visits.
const TRACKER_PATHS: [&str; 8] = [
    "/matomo.php",
    "/piwik.php",
    "/__utm.gif",
    "/g/collect",
    "/j/collect",
    "/cdn-cgi/rum",
    "/_vercel/insights/view",
    "/fbevents.js",
];

pub(crate) struct Admission {
    /// On a tour, since no request reaches a site.
    pub(crate) admits_all: bool,
    allow_posts: bool,
    allow_paging: bool,
    pub(crate) allow_acts: bool,
    allow_trackers: bool,
    /// The page's clock, in seconds.
    epoch: u64,
    admitted: usize,
    /// By the address without what varies: how often it was asked for, and how at first.
    polls: HashMap<String, (u32, Url)>,
    pub(crate) cursors: Cursors,
    pub(crate) acts: Acts,
}

impl Admission {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            admits_all: options.tour,
            allow_posts: options.allow_script_posts,
            allow_paging: options.allow_paging_posts,
            allow_acts: options.allow_acts,
            allow_trackers: options.allow_trackers,
            epoch: options.clock.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
            admitted: 0,
            polls: HashMap::new(),
            cursors: Cursors::default(),
            acts: Acts::default(),
        }
    }

    /// Judges a request that the page has not made before. `purpose` is that of a POST.
    pub(crate) fn admit(&mut self, request: &Request, purpose: Purpose) -> Result<(), Reason> {
        if self.admits_all {
            return Ok(());
        }
        if request.kind != RequestKind::Document && self.shuns(&request.url) {
            return Err(Reason::Tracker);
        }
        match (request.method(), request.kind) {
            (Method::Get, RequestKind::Data)
                if request.prompted && !self.allow_acts && !self.acts.admits(&request.url) =>
            {
                return Err(Reason::Act);
            }
            (Method::Get, RequestKind::Data) if !self.cursors.admits(&request.url) => {
                return Err(Reason::LongPoll);
            }
            (Method::Get | Method::Head, _) => {}
            (_, RequestKind::Document | RequestKind::Frame) => return Err(Reason::Form),
            (Method::Post, RequestKind::Data) if self.allow_posts && !request.prompted => {}
            (Method::Post, RequestKind::Data) if self.allow_paging && purpose == Purpose::Paging => {}
            _ => return Err(Reason::Method),
        }
        if self.is_spent() {
            return Err(Reason::TooMany);
        }
        if request.call.as_ref().is_none_or(|call| call.body.is_empty()) {
            let steady = self.without_cache_busters(&request.url);
            let (polls, _) = self.polls.entry(steady).or_insert_with(|| (0, request.url.clone()));
            *polls += 1;
            if *polls > MAX_POLLS {
                return Err(Reason::Polling);
            }
        }
        self.admitted += 1;
        Ok(())
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.admitted == MAX_REQUESTS
    }

    pub(crate) fn shuns(&self, url: &Url) -> bool {
        !self.allow_trackers && is_tracker(url)
    }

    /// The earlier request from which one differs only by a timestamp, a random number or a count of requests.
    pub(crate) fn repeated_by(&self, url: &Url) -> Option<&Url> {
        self.polls.get(&self.without_cache_busters(url)).map(|(_, first)| first).filter(|first| *first != url)
    }

    fn without_cache_busters(&self, url: &Url) -> String {
        let pairs = url.query().unwrap_or_default().split('&');
        // DataTables numbers its requests. Elsewhere, a draw may be a lottery's.
        let is_of_table = pairs.clone().any(|pair| pair.starts_with("start="));
        let parts = pairs
            .filter(|pair| !(pair.starts_with("sEcho=") || is_of_table && pair.starts_with("draw=")))
            .flat_map(|pair| pair.split('='))
            .filter(|part| !is_now_or_random(part, self.epoch));
        parts.fold(url[..url::Position::AfterPath].to_owned(), |kept, part| kept + "&" + part)
    }
}

/// Whether the URL belongs to a known analytics or advert service.
pub fn is_tracker(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let under =
        |domain: &str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    TRACKER_HOSTS.split(' ').any(under)
        || TRACKER_PATHS.iter().any(|ending| url.path().ends_with(ending))
        || under("facebook.com") && matches!(url.path(), "/tr" | "/tr/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trackers_are_known_by_whole_labels_and_path_endings() {
        for (url, expected) in [
            ("https://www.google-analytics.com/analytics.js", true),
            ("https://doubleclick.net/", true),
            ("https://www.facebook.com/tr/?id=1", true),
            ("https://lib.test/stats/matomo.php?idsite=1", true),
            ("https://notdoubleclick.net/", false),
            ("https://www.facebook.com/travel", false),
            ("https://lib.test/g/collections", false),
            ("https://lib.test/?about=doubleclick.net", false),
        ] {
            assert_eq!(is_tracker(&Url::parse(url).unwrap()), expected, "{url}");
        }
    }

    #[test]
    fn a_page_gets_only_so_many_requests() {
        let mut admission = Admission::new(&Options::default());
        let mut admit = |number: usize| {
            admission.admit(
                &Request::of_page(Url::parse(&format!("https://lib.test/?page={number}")).unwrap()),
                Purpose::Unknown,
            )
        };
        assert_eq!((0..MAX_REQUESTS).try_for_each(&mut admit), Ok(()));
        assert_eq!(admit(MAX_REQUESTS), Err(Reason::TooMany));
    }
}
