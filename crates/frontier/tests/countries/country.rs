//! A generated country: groups of domains, each with its own server.

use std::rc::Rc;

use fastrand::Rng;
use messor_model::{DomainKind, domain_name, site_name};
use url::Url;

use crate::language::{Language, rng_for};
use crate::{junk, real};

pub(crate) enum Reply {
    /// Its markup, and which real page it is.
    Page(String, Option<String>),
    File(String),
    Redirect(String),
    Missing,
}

/// Takes a site, a path with its query, and chance that differs with each request.
type Server = Box<dyn Fn(&str, &str, &mut Rng) -> Reply>;

pub(crate) struct Group {
    pub(crate) about: String,
    pub(crate) kind: DomainKind,
    /// Those that are judged. All that end in the country's suffix are seeds.
    pub(crate) domains: Vec<String>,
    /// What all of its further domains start with.
    pub(crate) prefix: Option<String>,
    pub(crate) addresses: Vec<u8>,
    pub(crate) real: Vec<String>,
    pub(crate) serve: Server,
}

impl Group {
    pub(crate) fn new(
        about: String,
        kind: DomainKind,
        domains: Vec<String>,
        serve: impl Fn(&str, &str, &mut Rng) -> Reply + 'static,
    ) -> Self {
        let address = rng_for(&domains).u8(..);
        Self {
            about,
            kind,
            domains,
            prefix: None,
            addresses: vec![address],
            real: Vec::new(),
            serve: Box::new(serve),
        }
    }

    pub(crate) fn has(&self, domain: &str) -> bool {
        self.domains.iter().any(|own| own == domain)
            || self.prefix.as_ref().is_some_and(|prefix| domain.starts_with(prefix))
    }
}

/// What all groups draw on.
pub(crate) struct Land {
    pub(crate) rng: Rng,
    pub(crate) language: Rc<Language>,
    pub(crate) suffix: &'static str,
    /// Small real sites, which any other may link to.
    pub(crate) firms: Rc<Vec<String>>,
}

impl Land {
    pub(crate) fn label(&mut self) -> String {
        let length = self.rng.usize(6..13);
        let dash = self.rng.usize(2..2 * length);
        (0..length).map(|at| if at == dash && at + 1 < length { '-' } else { self.rng.lowercase() }).collect()
    }

    pub(crate) fn names(&mut self, count: usize) -> Vec<String> {
        (0..count).map(|_| format!("{}.{}", self.label(), self.suffix)).collect()
    }

    pub(crate) fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.rng.usize(..among.len())]
    }
}

pub(crate) fn links(language: &Language, urls: impl IntoIterator<Item = String>) -> String {
    let link = |url: String| {
        format!(
            "<li><a href=\"{url}\">{}</a>",
            language.phrase(url.rsplit(['/', '.']).collect::<Vec<_>>(), 2)
        )
    };
    urls.into_iter().map(link).collect()
}

/// The number of the page that a path names, of so many.
pub(crate) fn page_number(path: &str, pages: usize) -> Option<usize> {
    if path == "/" {
        Some(0)
    } else {
        path.strip_prefix("/p/")?.parse().ok().filter(|n| (1..pages).contains(n))
    }
}

pub(crate) fn path_of(page: usize) -> String {
    if page == 0 { "/".into() } else { format!("/p/{page}") }
}

pub(crate) struct Country {
    pub(crate) suffix: &'static str,
    pub(crate) groups: Vec<Group>,
}

impl Country {
    pub(crate) fn generate(seed: u64) -> Self {
        let mut rng = rng_for(("country", seed));
        let (language, suffix) = (Rc::new(Language::new(&mut rng)), ["test", "invalid"][rng.usize(..2)]);
        let mut land = Land { rng, language, suffix, firms: Rc::default() };
        land.firms = Rc::new(land.names(150));
        let mut groups: Vec<Group> =
            [junk::parked, junk::parked, junk::farm, junk::farm, junk::aliases, junk::aliases, junk::dealer]
                .map(|make| make(&mut land))
                .into();
        let spam = land.rng.bool().then(|| groups[2].domains[0].clone());
        groups.push(real::firms(&mut land, spam));
        let others = [
            real::chain,
            real::listings,
            real::newspapers,
            real::platform,
            real::platform,
            real::abroad,
            real::apps,
        ];
        groups.extend(others.map(|make| make(&mut land)));
        Self { suffix, groups }
    }

    pub(crate) fn seeds(&self) -> impl Iterator<Item = Url> {
        let national = self
            .groups
            .iter()
            .flat_map(|group| &group.domains)
            .filter(|domain| domain.ends_with(self.suffix));
        let redirecting = self
            .groups
            .iter()
            .filter(|group| group.kind == DomainKind::Platform)
            .flat_map(|group| &group.prefix);
        let redirecting = redirecting
            .flat_map(move |prefix| (0..junk::EXPIRED).map(move |n| format!("{prefix}{n}.{}", self.suffix)));
        national.cloned().chain(redirecting).map(|domain| format!("http://{domain}/").parse().unwrap())
    }

    pub(crate) fn group_of(&self, url: &Url) -> Option<&Group> {
        self.groups.iter().find(|group| group.has(domain_name(site_name(url))))
    }
}
