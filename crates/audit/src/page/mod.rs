//! What a page's markup says, before any script has run.

mod dom;
mod errors;
mod forms;
mod references;
mod source;
mod tag;

use std::rc::Rc;

use jiff::civil::Date;
use url::Url;

use crate::relay::Response;
use crate::text;
use dom::{Dom, Node};
pub(crate) use errors::MarkupError;
pub(crate) use forms::{Form, Purpose};
pub(crate) use references::Reference;
pub(crate) use references::Way;
pub(crate) use source::Source;
pub(crate) use tag::Tag;

const MAX_DATES: usize = 100;

#[derive(Default)]
pub(crate) struct ParsedPage {
    pub(crate) title: String,
    pub(crate) heading: String,
    /// The body's words, and how many of them are in `<noscript>`.
    pub(crate) words: String,
    pub(crate) fallback_words: usize,
    pub(crate) has_script: bool,
    pub(crate) template: u64,
    /// It sends the reader on by a `<meta>` refresh.
    pub(crate) forwards: bool,
    pub(crate) canonical: Option<Url>,
    pub(crate) dates: Vec<Date>,
    pub(crate) forms: Vec<Form>,
    /// Plug-ins, canvases and 3D scenes.
    pub(crate) compiled: Vec<Rc<Tag>>,
    pub(crate) errors: Vec<MarkupError>,
    /// Whether only its start was parsed.
    pub(crate) is_cut: bool,
}

/// What holds for a node because of the elements around it.
#[derive(Clone, Copy, Default)]
struct Setting {
    is_code: bool,
    is_fallback: bool,
    is_template: bool,
    is_menu: bool,
    /// Hidden, with no sign of a way to open it.
    is_concealed: bool,
}

impl Setting {
    fn inside(self, node: &Node, has_script: bool) -> Self {
        let name = node.name();
        if name.is_empty() {
            return self;
        }
        let is_menu = self.is_menu || name == "nav" || node.get("role").is_some_and(|role| role != "main");
        let is_hidden = node.get("hidden").is_some_and(|value| value != "until-found")
            || node.get("style").is_some_and(|style| {
                pattern!(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden").is_match(style)
            });
        // A script needs a name to find it by. Only a browser can tell whether one does.
        let may_open = has_script && (name != "a" || node.get("id").or(node.get("class")).is_some())
            || is_menu && name != "a";
        Self {
            is_code: self.is_code || matches!(name, "head" | "script" | "style" | "iframe"),
            is_fallback: self.is_fallback || name == "noscript",
            is_template: self.is_template || name == "template",
            is_menu,
            is_concealed: self.is_concealed || is_hidden && !may_open,
        }
    }
}

impl ParsedPage {
    pub(crate) fn read(response: &Response, seen: messor_extract::PageSummary) -> (Self, Vec<Reference>) {
        let html = messor_extract::page_source(&response.url, &response.raw_headers(), &response.body);
        let dom = Dom::parse(&html);
        let declared =
            dom.nodes.iter().filter(|node| node.name() == "base").find_map(|node| node.get("href"));
        let base =
            declared.and_then(|href| response.url.join(href).ok()).unwrap_or_else(|| response.url.clone());
        let messor_extract::PageSummary { title, has_script, template, .. } = seen;
        let is_cut = dom.is_cut || response.is_cut;
        let mut page = Self { title, has_script, template, is_cut, ..Self::default() };
        if !is_cut && !response.header("content-type").contains("xhtml") {
            page.errors = errors::explain(&dom);
        }
        let (mut settings, mut references) = (vec![Setting::default(); dom.nodes.len()], Vec::new());
        let mut room = messor_extract::url_allowance(html.len());
        for (at, node) in dom.within(0) {
            let (references_before, forms_before) = (references.len(), page.forms.len());
            let setting = settings[node.parent].inside(node, has_script);
            settings[at] = setting;
            if !node.name().is_empty() {
                references::collect(&dom, at, setting, &base, &mut references);
                if !setting.is_template {
                    page.note_element(&dom, at, &base);
                }
            } else if !setting.is_code {
                let before = page.words.len();
                text::push_words(&mut page.words, &node.text);
                page.fallback_words +=
                    if setting.is_fallback { text::count(&page.words[before..]) } else { 0 };
            }
            let urls = references[references_before..].iter().map(|reference| &reference.url);
            let urls = urls.chain(page.forms[forms_before..].iter().map(|form| &form.action));
            room = room.saturating_sub(urls.map(|url| url.as_str().len()).sum());
            if room == 0 {
                page.is_cut = true;
                break;
            }
        }
        (page, references)
    }

    fn note_element(&mut self, dom: &Dom, at: usize, base: &Url) {
        let node = &dom.nodes[at];
        let date = match node.name() {
            "time" => node.get("datetime"),
            "meta" if node.keyword("property") == "article:published_time" => node.get("content"),
            _ => None,
        };
        if self.dates.len() < MAX_DATES {
            self.dates.extend(date.and_then(|date| date.get(..10)?.parse::<Date>().ok()));
        }
        match node.name() {
            "h1" if self.heading.is_empty() => self.heading = dom.label(at),
            "link" if node.keyword("rel") == "canonical" => {
                self.canonical = node.get("href").and_then(|href| base.join(href).ok());
            }
            "meta" if node.keyword("http-equiv") == "refresh" => {
                self.forwards = node.keyword("content").contains("url")
            }
            "form" => self.forms.extend(Form::read(dom, at, base)),
            "canvas" | "applet" | "model-viewer" | "a-scene" | "x3d" => {
                self.compiled.push(Tag::of_node(dom, at).into())
            }
            "object" | "embed"
                if pattern!("flash|director|java|silverlight|unity").is_match(&node.keyword("type")) =>
            {
                self.compiled.push(Tag::of_node(dom, at).into());
            }
            _ => {}
        }
    }

    /// The words that a reader with scripts gets from the markup.
    pub(crate) fn own_words(&self) -> usize {
        text::count(&self.words) - self.fallback_words
    }

    /// Whether it offers a reader without scripts no more than a request to turn them on.
    pub(crate) fn is_shell(&self) -> bool {
        self.has_script && self.own_words() < 10 && self.fallback_words < 25
    }

    pub(crate) fn says_not_found(&self) -> bool {
        let phrase = pattern!(
            r"(?i)^(oops\W*|sorry\W*)?((error )?404( error)?\W*)?(404|((the |this |that )?(page|file|article|item|product|document|post) (was )?)?(not found|(could ?n.t|could not|can ?n.t|can.t) be found|(does ?n.t|does not) exist( yet)?))\W*($|[|–—·-] )"
        );
        text::count(&self.words) < 300 && (phrase.is_match(&self.title) || phrase.is_match(&self.heading))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_base_cannot_multiply_a_page() {
        let html = format!("<base href=/{}/>{}", "a".repeat(8000), "<a href=1>x</a>".repeat(6000));
        let response = Response {
            url: "http://a.test/".parse().unwrap(),
            status: 200,
            headers: Vec::new(),
            body: html.into(),
            is_cut: false,
            block: None,
            redirect: None,
        };
        let (page, references) = ParsedPage::read(&response, Default::default());
        assert!(page.is_cut && (2000..3000).contains(&references.len()));
    }
}
