//! The robots.txt files that the harvest has read.

use std::collections::HashMap;

use messor_courtesy::Robots;
use url::Url;

use crate::relay::Response;

#[derive(Default)]
pub(crate) struct RobotsFiles {
    moves: HashMap<Url, Url>,
    texts: HashMap<Url, Vec<u8>>,
}

impl RobotsFiles {
    /// Where the rules for a URL are asked for.
    pub(crate) fn address(url: &Url) -> Url {
        url.join("/robots.txt").unwrap_or_else(|_| url.clone())
    }

    pub(crate) fn note(&mut self, response: Response) {
        if let Some(target) = response.redirect {
            self.moves.insert(response.url, target);
        } else if (200..300).contains(&response.status) {
            self.texts.insert(response.url, response.body);
        }
    }

    /// The file that holds the rules for a URL, and its text, which is empty if there is none.
    pub(crate) fn file(&self, url: &Url) -> (Url, &[u8]) {
        let address = Self::address(url);
        let mut chain = std::iter::successors(Some(&address), |at| self.moves.get(at)).take(10);
        let found = chain.find_map(|at| self.texts.get_key_value(at));
        found.map_or((address, &[]), |(at, text)| (at.clone(), text))
    }

    /// The rules for a crawler of this name on a URL's origin.
    pub(crate) fn rules(&self, url: &Url, agent: &str) -> Robots {
        Robots::parse(self.file(url).1, agent)
    }

    /// The sitemaps that a URL's origin names, as written.
    pub(crate) fn sitemaps(&self, url: &Url) -> Vec<String> {
        self.rules(url, "").sitemaps().to_vec()
    }
}
