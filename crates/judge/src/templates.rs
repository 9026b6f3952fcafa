//! Decides which of a site's pages are worth the browser, from what their templates have brought so far.
//! The pages that are passed over are sampled at random, ever more thinly, and one gain there brings them back.

use std::collections::VecDeque;

use messor_model::volatile::is_cache_buster;
use url::Url;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::features::mix;

/// Pages tried of a new template; one, if its scripts have already proved idle elsewhere on the site.
/// If they have done so this often, and its folder has proved idle too, it waits for its first recheck.
const SAMPLES: u32 = 3;
/// A template that has paid is given two more pages without gain for each time, up to this many.
pub(crate) const LONGEST_PATIENCE: u32 = 40;
/// One of a site's first 8 passed-over pages is rendered, one of the next 64, and so on. Each template has a
/// sample of its own, which starts thinner and thins more slowly, so that a late one is not lost among the others.
const BLOCKS: [Blocks; 2] = [Blocks { first: 8, growth: 8 }, Blocks { first: 128, growth: 2 }];
/// A site is cold after this many renders, while at most one in so many has gained. There, only new scripts
/// are tried at once, and only once.
const COLD: u32 = 8;
/// After so many new templates in a row without gain, only one in `NEWCOMERS_SAMPLED` is tried.
const IDLE_NEWCOMERS: u32 = 24;
const NEWCOMERS_SAMPLED: u32 = 8;
const MAX_TEMPLATES: usize = 128;
const MAX_SHAPES: usize = 256;

/// Pages with the same scripts and controls, in the same top folder and at the same depth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TemplateId {
    pub(crate) scripts: u32,
    pub(crate) place: u32,
}

impl TemplateId {
    pub fn new(scripts: u64, url: &Url) -> Self {
        let path = url.path().trim_matches('/');
        let top = path.split_once('/').map_or("", |(top, _)| top);
        let top: String = top.chars().filter(|c| !c.is_ascii_digit()).collect();
        let depth = path.matches('/').count().min(3) as u64;
        Self { scripts: scripts as u32, place: xxh3_64_with_seed(top.as_bytes(), depth) as u32 }
    }

    pub fn key(self) -> u64 {
        u64::from(self.scripts) << 32 | u64::from(self.place)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Template {
    pub(crate) id: TemplateId,
    pub(crate) rendered: u32,
    pub(crate) gains: u32,
    /// Renders since the last gain, and pages passed over since then.
    pub(crate) idle: u32,
    pub(crate) skipped: u32,
    /// Where in the site's stream the first of those pages lies.
    pub(crate) first_skipped: u64,
}

#[derive(Debug, Default)]
pub struct Templates {
    /// The one used last comes first.
    pub(crate) known: VecDeque<Template>,
    pub(crate) idle_newcomers: u32,
    pub(crate) rendered: u32,
    pub(crate) gains: u32,
    /// What the browser has lately found, in forms that cache-busting does not change.
    pub(crate) shapes: VecDeque<u32>,
}

/// A site's pages that were not rendered.
#[derive(Clone, Debug, Default)]
pub struct PassedOver {
    pub pages: u64,
    /// Those of them that were rendered after all.
    pub sampled: u64,
    /// Where in the site's stream the first lies, and its URL.
    pub first: (u64, String),
    /// Those that a sample drew and the browser gained from.
    pub gains: u32,
}

/// Ever longer runs of pages, of each of which one is sampled.
struct Blocks {
    first: u64,
    growth: u64,
}

impl Blocks {
    /// Whether the page with this number is the one that chance has picked of its block.
    fn draws(&self, number: u64, chance: u32) -> bool {
        let block = (number * (self.growth - 1) / self.first + 1).ilog(self.growth);
        let length = self.first * self.growth.pow(block);
        let start = (length - self.first) / (self.growth - 1);
        number == start + mix(block.into(), chance.into()) % length
    }
}

impl Templates {
    fn get(&mut self, id: TemplateId) -> &mut Template {
        let held =
            self.known.iter().position(|template| template.id == id).and_then(|at| self.known.remove(at));
        self.known.truncate(MAX_TEMPLATES - 1);
        self.known.push_front(held.unwrap_or(Template { id, ..Template::default() }));
        &mut self.known[0]
    }

    /// How often the chosen templates were rendered, if none of them ever gained.
    fn idle_renders(&self, is_chosen: impl Fn(TemplateId) -> bool) -> u32 {
        let mut chosen = self.known.iter().filter(|template| is_chosen(template.id));
        chosen
            .try_fold(0, |sum, template| (template.gains == 0).then_some(sum + template.rendered))
            .unwrap_or(0)
    }

    /// Whether a template's next page is rendered, as one of its first or since it has paid.
    pub fn wants(&mut self, id: TemplateId) -> bool {
        let scripts_idle = self.idle_renders(|other| other != id && other.scripts == id.scripts);
        let place_idle = self.idle_renders(|other| other != id && other.place == id.place);
        let is_cold = self.rendered >= COLD * self.gains.max(1);
        let mut samples = match (scripts_idle, place_idle) {
            (0, _) if !is_cold => SAMPLES,
            (SAMPLES.., _) if is_cold || place_idle > 0 => 0,
            _ => 1,
        };
        if self.known.iter().all(|template| template.id != id) {
            self.idle_newcomers += 1;
        }
        if self.idle_newcomers > IDLE_NEWCOMERS && !self.idle_newcomers.is_multiple_of(NEWCOMERS_SAMPLED) {
            samples = 0;
        }
        let template = self.get(id);
        let patience =
            if template.gains == 0 { samples } else { (SAMPLES + 2 * template.gains).min(LONGEST_PATIENCE) };
        template.idle < patience
    }

    /// Counts the page at this offset as passed over, and tells whether a sample draws it.
    pub fn draws(&mut self, id: TemplateId, offset: u64, url: &str, passed: &mut PassedOver) -> bool {
        let template = self.get(id);
        if template.skipped == 0 {
            template.first_skipped = offset;
        }
        if passed.pages == 0 {
            passed.first = (offset, url.to_owned());
        }
        let numbers = [passed.pages, template.skipped.into()];
        (template.skipped, passed.pages) = (template.skipped + 1, passed.pages + 1);
        let chance = xxh3_64(passed.first.1.as_bytes()) as u32;
        let chances = [chance, chance ^ id.scripts ^ id.place];
        let is_drawn = (0..2).any(|at| BLOCKS[at].draws(numbers[at], chances[at]));
        passed.sampled += u64::from(is_drawn);
        is_drawn
    }

    /// Notes a render. If it revives a template, gives the offset from which its pages were passed over.
    pub fn note(&mut self, id: TemplateId, gained: bool, passed: &mut PassedOver) -> Option<u64> {
        (self.rendered, self.gains) = (self.rendered + 1, self.gains + u32::from(gained));
        if gained {
            self.idle_newcomers = 0;
        }
        let template = self.get(id);
        (template.rendered, template.idle) = (template.rendered + 1, template.idle + 1);
        if !gained {
            return None;
        }
        (template.gains, template.idle) = (template.gains + 1, 0);
        let skipped = std::mem::take(&mut template.skipped);
        if skipped == 0 {
            return None;
        }
        // Its gains lie far apart, so it is given the longest patience.
        template.gains = template.gains.max(LONGEST_PATIENCE / 2);
        passed.pages = passed.pages.saturating_sub(skipped.into());
        (passed.sampled, passed.gains) = (passed.sampled.saturating_sub(1), passed.gains + 1);
        Some(template.first_skipped)
    }

    /// The renders that speak for the pages which were passed over: all that gained nothing, and the samples.
    pub fn sample_size(&self, passed: &PassedOver) -> u32 {
        self.rendered - self.gains + passed.gains
    }

    /// The chance of gain from the site's next page, in thousandths.
    pub fn promise(&self) -> u16 {
        (1000 * u64::from(self.gains + 1) / u64::from(self.rendered + 2)) as u16
    }

    /// Whether a URL that only the browser found is more than a beacon or a known one in disguise.
    /// `body` is the size and hash of its response, if the page loaded it.
    pub fn is_gain(&mut self, url: &Url, body: Option<(usize, u64)>) -> bool {
        let is_beacon =
            body.is_some_and(|(size, _)| size == 0 || size <= 64 && url.query().is_some() && is_image(url));
        let steady = steady_part(url);
        let by_address = xxh3_64(steady.as_str().as_bytes());
        let by_content = body.map(|(_, hash)| xxh3_64_with_seed(url.path().as_bytes(), hash));
        let mut is_new = !is_beacon;
        for shape in [Some(by_address), by_content].into_iter().flatten().map(|shape| shape as u32) {
            if self.shapes.contains(&shape) {
                is_new = false;
            } else {
                self.shapes.truncate(MAX_SHAPES - 1);
                self.shapes.push_front(shape);
            }
        }
        is_new
    }
}

fn is_image(url: &Url) -> bool {
    url.path().ends_with(".gif") || url.path().ends_with(".png")
}

/// A URL without the parameters that only defeat caches: timestamps and random numbers.
pub fn steady_part(url: &Url) -> Url {
    let kept: Vec<&str> =
        url.query().unwrap_or_default().split('&').filter(|pair| !is_cache_buster(pair)).collect();
    let mut steady = url.clone();
    steady.set_query(Some(kept.join("&").as_str()).filter(|query| !query.is_empty()));
    steady
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(path: &str) -> Url {
        format!("http://a.test{path}").parse().unwrap()
    }

    /// The pages rendered of a thousand, given which of them would bring something.
    fn rendered(site: &str, pays: impl Fn(u64) -> bool) -> (Vec<u64>, Option<u64>) {
        let (mut templates, id) = (Templates::default(), TemplateId::new(7, &url("/news/1")));
        let (mut pages, mut revived, mut passed) = (Vec::new(), None, PassedOver::default());
        for page in 0..1000 {
            if templates.wants(id) || templates.draws(id, page, site, &mut passed) {
                pages.push(page);
                revived = revived.or(templates.note(id, pays(page), &mut passed));
            }
        }
        (pages, revived)
    }

    #[test]
    fn a_template_is_rendered_while_it_pays_and_sampled_when_it_does_not() {
        let (idle, revived) = rendered("a", |_| false);
        assert!(
            idle.starts_with(&[0, 1, 2]) && (8..=11).contains(&idle.len()) && revived.is_none(),
            "{idle:?}"
        );
        assert_ne!(idle, rendered("b", |_| false).0);
        assert_eq!(rendered("a", |page| page % 4 == 0).0.len(), 1000);
        let (pages, revived) = rendered("a", |page| page >= 20);
        assert!(pages.len() > 860 && revived == Some(3), "{}", pages.len());
    }

    #[test]
    fn every_folder_and_every_set_of_scripts_is_tried_but_not_every_pair() {
        let mut templates = Templates::default();
        let mut passed = PassedOver::default();
        for (scripts, path, expected) in
            [(1, "/a/1", 3), (1, "/b/1", 1), (2, "/b/1", 3), (2, "/a/1", 0), (2, "/c/1", 1)]
        {
            let id = TemplateId::new(scripts, &url(path));
            let mut rendered = 0;
            while templates.wants(id) {
                templates.note(id, false, &mut passed);
                rendered += 1;
            }
            assert_eq!(rendered, expected, "{scripts} {path}");
        }
    }

    #[test]
    fn beacons_and_cache_busting_are_no_gain() {
        let mut templates = Templates::default();
        let cases = [
            ("/api/items?page=1&_=1766000000123", Some((900, 1)), true),
            ("/api/items?page=1&_=1766000000999", Some((900, 2)), false),
            ("/api/items?page=2", Some((900, 3)), true),
            ("/api/items?token=xyz", Some((900, 3)), false),
            ("/hit?page=/a", Some((0, 4)), false),
            ("/pixel.gif?page=/a", Some((43, 5)), false),
            ("/item?id=1766000001", None, true),
            ("/item?id=1766000002", None, true),
        ];
        for (path, body, is_gain) in cases {
            assert_eq!(templates.is_gain(&url(path), body), is_gain, "{path}");
        }
    }
}
