//! Which URLs belong to the harvest. Scheme, port and a leading `www.` never matter.

use hashbrown::{HashMap, HashSet};
use messor_model::{
    Key, domain_name, is_listed, path_and_query, site_key, site_name, site_of_host, with_parents,
};
use regex::Regex;
use url::Url;

use crate::key_map::KeySet;

/// What a seed brings into scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breadth {
    Page,
    /// Its path, and what lies under that.
    Below,
    /// The seed's folder.
    Prefix,
    Site,
    Domain,
    /// `Domain`, but `Prefix` for a seed with a path.
    DomainOrPrefix,
}

/// What the first page in a folder is called.
const ENTRANCES: &str = "default frame frames frameset home index intro main start welcome";

/// What the redirect of a seed adds to the scope.
#[derive(Clone, Debug)]
pub(crate) enum Move {
    Site(String),
    /// A site and a path, with all that lies below it.
    Below(String, String),
    /// A site, for as long as it is not shown to be a platform.
    Guest(String),
}

impl Move {
    pub(crate) fn to(target: &Url) -> Self {
        let (folder, file) = target.path().rsplit_once('/').unwrap_or_default();
        let stem = file.split_once('.').map_or("", |(stem, _)| stem).to_ascii_lowercase();
        // At a root, such a page may well be a platform's.
        let is_entrance = !folder.is_empty() && is_listed(stem.trim_end_matches(char::is_numeric), ENTRANCES);
        let names_folder = file.is_empty()
            || target.query().is_none() && (is_entrance || matches!(&*stem, "index" | "default"));
        let site = site_name(target).to_owned();
        match (names_folder, folder) {
            (true, "") => Self::Site(site),
            (true, _) => Self::Below(site, folder.to_owned()),
            (false, _) => Self::Below(site, target.path().to_owned()),
        }
    }

    /// Whether it admits this path of its site.
    pub(crate) fn covers(&self, path: &str) -> bool {
        let Self::Below(_, top) = self else { return true };
        path.strip_prefix(top).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// Sites and path prefixes, held as hashes so that millions of seeds stay small.
#[derive(Debug, Default)]
struct Places {
    sites: KeySet,
    /// Names that count together with every name under them.
    trees: KeySet,
    /// The prefixes' lengths for each site or tree, so that a look-up tries only those.
    lengths: HashMap<(Key, bool), Vec<usize>>,
    prefixes: HashSet<(Key, bool, Key)>,
}

impl Places {
    fn add(&mut self, host: &str, tree: bool, path: &str) {
        let site = site_of_host(host);
        let is_www = host.trim_end_matches('.') != site;
        // What lies under `www.` is that one site and its like, not the whole domain.
        if tree && is_www {
            self.add_under(site_key(site), false, path);
            self.add_under(site_key(host.trim_end_matches('.')), true, path);
        } else {
            self.add_under(site_key(site), tree, path);
        }
    }

    fn add_under(&mut self, key: Key, tree: bool, path: &str) {
        if path == "/" {
            if tree { &mut self.trees } else { &mut self.sites }.insert(key, ());
        } else if self.prefixes.insert((key, tree, site_key(path))) {
            let lengths = self.lengths.entry((key, tree)).or_default();
            if !lengths.contains(&path.len()) {
                lengths.push(path.len());
            }
        }
    }

    fn has(&self, site: &str, path: &str) -> bool {
        let has_prefix = |key: Key, tree: bool| {
            let lengths = self.lengths.get(&(key, tree)).into_iter().flatten();
            let mut starts = lengths.filter_map(|&length| path.get(..length));
            starts.any(|start| self.prefixes.contains(&(key, tree, site_key(start))))
        };
        let key = site_key(site);
        self.sites.contains(key)
            || has_prefix(key, false)
            || with_parents(site).map(site_key).any(|key| self.trees.contains(key) || has_prefix(key, true))
    }
}

/// The harvest's scope.
#[derive(Debug)]
pub struct Scope {
    breadth: Breadth,
    included: Places,
    excluded: Places,
    /// Single paths, with any query.
    paths: HashSet<(Key, Key)>,
    include: Vec<Regex>,
    exclude: Vec<Regex>,
    /// Sites with a seed that is a single page where the others are not, or the other way round.
    unlike_the_rest: HashSet<Key>,
    guests: HashSet<Key>,
    /// By site name or `*.name`.
    exclude_by_site: HashMap<String, Vec<Regex>>,
}

impl Scope {
    /// A scope with no seeds yet. The patterns match anywhere in a URL, and exclusion wins.
    pub fn new(breadth: Breadth, include: Vec<Regex>, exclude: Vec<Regex>) -> Self {
        let (included, excluded) = Default::default();
        Self {
            breadth,
            included,
            excluded,
            paths: HashSet::new(),
            include,
            exclude,
            unlike_the_rest: HashSet::new(),
            guests: HashSet::new(),
            exclude_by_site: HashMap::new(),
        }
    }

    /// Widens the scope by what this seed brings.
    pub fn add_seed(&mut self, url: &Url) {
        self.add_seed_as(url, self.breadth);
    }

    /// For a seed with a scope of its own.
    pub fn add_seed_as(&mut self, url: &Url, breadth: Breadth) {
        let (site, path) = (site_name(url), url.path());
        if (breadth == Breadth::Page) != (self.breadth == Breadth::Page) {
            self.unlike_the_rest.insert(site_key(site));
        }
        let folder = &path[..=path.rfind('/').unwrap_or_default()];
        match breadth {
            Breadth::Page => {}
            Breadth::Below => {
                self.included.add(site, false, &format!("{}/", path.trim_end_matches('/')));
                self.paths.insert((site_key(site), site_key(path.trim_end_matches('/'))));
            }
            Breadth::Site => self.included.add(site, false, "/"),
            Breadth::Domain => self.included.add(domain_name(site), true, "/"),
            Breadth::DomainOrPrefix if path == "/" => self.included.add(domain_name(site), true, "/"),
            Breadth::Prefix | Breadth::DomainOrPrefix => {
                self.included.add(site, false, folder);
                self.paths.extend(
                    (folder != "/").then(|| (site_key(site), site_key(folder.trim_end_matches('/')))),
                );
            }
        }
    }

    /// Brings in a host's URLs that start with `path`, and those of all hosts under it if `subdomains`.
    pub fn include_prefix(&mut self, host: &str, subdomains: bool, path: &str) {
        self.included.add(host, subdomains, path);
    }

    /// The opposite of [`Self::include_prefix`].
    pub fn exclude_prefix(&mut self, host: &str, subdomains: bool, path: &str) {
        self.excluded.add(host, subdomains, path);
    }

    /// Excludes what matches, on one site or on all under a `*.name`.
    pub fn exclude_on(&mut self, site: &str, patterns: Vec<Regex>) {
        if !patterns.is_empty() {
            self.exclude_by_site.insert(site.to_owned(), patterns);
        }
    }

    pub(crate) fn contains(&self, url: &Url) -> bool {
        self.contains_by_right(url) || self.is_guest(site_name(url))
    }

    pub(crate) fn is_guest(&self, site: &str) -> bool {
        !self.guests.is_empty() && self.guests.contains(&site_key(site))
    }

    /// Whether a URL is in scope only since its site is a guest.
    pub(crate) fn has_as_guest(&self, url: &Url) -> bool {
        self.is_guest(site_name(url)) && !self.contains_by_right(url)
    }

    fn contains_by_right(&self, url: &Url) -> bool {
        let site = site_name(url);
        self.included.has(site, path_and_query(url))
            || !self.paths.is_empty() && self.paths.contains(&(site_key(site), site_key(url.path())))
            || self.include.iter().any(|pattern| pattern.is_match(url.as_str()))
    }

    /// The rule that excludes a URL.
    pub fn exclusion(&self, url: &Url) -> Option<&str> {
        let (site, tables) = (site_name(url), &self.exclude_by_site);
        let wider = with_parents(site)
            .filter(|_| !tables.is_empty())
            .filter_map(|name| tables.get(&format!("*.{name}")));
        let own = tables.get(site).into_iter().chain(wider).flatten();
        let pattern = self.exclude.iter().chain(own).find(|pattern| pattern.is_match(url.as_str()));
        let listed = || self.excluded.has(site_name(url), path_and_query(url));
        pattern.map(Regex::as_str).or_else(|| listed().then_some("a - line of the seed list"))
    }

    pub(crate) fn has_whole_site(&self, url: &Url) -> bool {
        self.has_all_of(site_name(url))
    }

    pub(crate) fn has_all_of(&self, site: &str) -> bool {
        self.included.has(site, "/")
    }

    /// Whether any URL of a site is covered, as far as that can be told without the URL.
    pub fn has_part_of(&self, site: &str) -> bool {
        let has_prefixes = |key, tree| self.included.lengths.contains_key(&(key, tree));
        self.included.has(site, "/")
            || self.is_guest(site)
            || has_prefixes(site_key(site), false)
            || with_parents(site).any(|name| has_prefixes(site_key(name), true))
    }

    /// Whether a site's seeds bring in nothing but themselves.
    pub(crate) fn has_only_pages_of(&self, site: &str) -> bool {
        match (self.breadth, self.unlike_the_rest.contains(&site_key(site))) {
            (Breadth::Page, is_unlike) => !is_unlike,
            (_, is_unlike) => is_unlike && !self.has_part_of(site),
        }
    }

    pub fn breadth(&self) -> Breadth {
        self.breadth
    }

    /// What a seed's redirect to `target` would add, if anything.
    pub(crate) fn move_to(&self, target: &Url) -> Option<Move> {
        if self.included.has(site_name(target), path_and_query(target)) {
            return None;
        }
        Some(Move::to(target))
    }

    pub(crate) fn apply(&mut self, moved: &Move) {
        match moved {
            Move::Site(site) => self.included.add(site, false, "/"),
            Move::Guest(site) => drop(self.guests.insert(site_key(site))),
            Move::Below(site, path) => {
                self.included.add(site, false, &format!("{path}/"));
                self.paths.insert((site_key(site), site_key(path)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(text: &str) -> Url {
        Url::parse(&format!("http://{text}")).unwrap()
    }

    fn check(scope: &Scope, inside: &str, outside: &str) {
        inside.split_whitespace().for_each(|text| assert!(scope.contains(&url(text)), "{text} is inside"));
        outside.split_whitespace().for_each(|text| assert!(!scope.contains(&url(text)), "{text} is outside"));
    }

    #[test]
    fn what_a_seed_brings() {
        let cases = [
            (Breadth::Page, "a.test/x", "", "a.test/x/y"),
            (Breadth::Below, "a.test/x", "a.test/x?p=2 a.test/x/y", "a.test/ a.test/xy"),
            (Breadth::Prefix, "a.test/x/y", "www.a.test:81/x/z a.test/x", "a.test/ a.test/xy b.a.test/x/"),
            (Breadth::Site, "www.a.test/x/y", "a.test/", "b.a.test/"),
            (Breadth::Domain, "b.a.co.uk/x/", "a.co.uk/ c.a.co.uk/", "b.co.uk/"),
            (Breadth::DomainOrPrefix, "a.test", "b.a.test/", "ba.test/"),
            (Breadth::DomainOrPrefix, "a.test/x/", "a.test/x/y", "a.test/ b.a.test/x/"),
        ];
        for (breadth, seed, inside, outside) in cases {
            let mut scope = Scope::new(breadth, vec![], vec![]);
            scope.add_seed(&url(seed));
            check(&scope, inside, outside);
        }
    }

    #[test]
    fn what_a_move_brings() {
        let cases = [
            ("p.test/bakery", "p.test/bakery?x p.test/bakery/a", "p.test/ p.test/bakery2"),
            ("p.test/bakery/index.html", "p.test/bakery/a", "p.test/a"),
            ("p.test/bakery/Main2.htm", "p.test/bakery/a", "p.test/a"),
            ("p.test/home.php", "p.test/home.php", "p.test/a"),
            ("p.test/index.php?shop=1", "p.test/index.php", "p.test/a"),
            ("p.test/", "p.test/a", "q.p.test/"),
        ];
        for (target, inside, outside) in cases {
            let mut scope = Scope::new(Breadth::Prefix, vec![], vec![]);
            scope.apply(&scope.move_to(&url(target)).unwrap());
            check(&scope, inside, outside);
        }
    }

    #[test]
    fn prefix_lines_cover_subdomains_only_when_they_say_so() {
        let mut scope = Scope::new(Breadth::Prefix, vec![], vec![]);
        scope.include_prefix("pt.test", true, "/");
        scope.exclude_prefix("a.pt.test", true, "/old");
        check(&scope, "pt.test b.a.pt.test", "notpt.test");
        assert!(scope.exclusion(&url("b.a.pt.test/older")).is_some());
        assert!(scope.exclusion(&url("b.pt.test/old")).is_none());
        scope.include_prefix("www.c.test", true, "/");
        check(&scope, "www.c.test c.test old.www.c.test", "blog.c.test");
    }
}
