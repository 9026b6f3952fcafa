//! Turns a document's references into addresses in the archive.

use url::{Position, Url};

#[derive(Clone)]
pub(crate) struct Links<'a> {
    /// What a URL follows in the archive, such as `/web/20240102030405mp_/`.
    prefix: &'a str,
    base: Url,
    /// How many folders a relative reference can climb before it would leave the site.
    depth: usize,
}

impl<'a> Links<'a> {
    pub(crate) fn new(prefix: &'a str, base: Url) -> Self {
        Self { prefix, depth: base.path().matches('/').count().saturating_sub(1), base }
    }

    pub(super) fn base(&self) -> &Url {
        &self.base
    }

    pub(super) fn rebased(&self, reference: &str) -> Self {
        self.base.join(reference).map_or_else(|_| self.clone(), |base| Self::new(self.prefix, base))
    }

    /// `None` for a reference that is right as it stands. A query keeps its spelling,
    /// since the browser encodes it in the document's character set.
    pub(crate) fn rewrite(&self, reference: &str) -> Option<String> {
        let reference = reference.trim_matches(|c| c <= ' ');
        let path = reference.split(['?', '#']).next().unwrap_or_default();
        let has_scheme = path.split('/').next().is_some_and(|first| first.contains(':'));
        let climbs = path.matches("..").count() > self.depth || path.contains("%2e") || path.contains("%2E");
        if !has_scheme && !climbs && !path.starts_with(['/', '\\']) || reference.starts_with("data:") {
            return None;
        }
        let url = self.base.join(reference).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let written = &reference[path.len()..];
        let rest = if written.starts_with('?') { written } else { &url[Position::AfterPath..] };
        let place = &url[Position::BeforeHost..Position::AfterPath];
        Some([self.prefix, url.scheme(), "://", place, rest].concat())
    }
}
