//! Tells a search that the site's server answers from one that runs in the page, and keeps the word that a
//! check has typed out of whatever a patch fetches.

use messor_browser::{Request, RequestKind};
use messor_model::Method;
use messor_model::volatile::{extension, is_file, is_one_of};
use percent_encoding::percent_decode_str;
use url::Url;

/// Arguments that ask for a search. Any other with the word, such as `h`, only marks it in a result.
const QUERY_NAMES: &str = "q s k query search term terms text keys keyword keywords searchword searchtext";
const STATIC_TYPES: &str = "html htm json txt xml wasm";

/// The word that was typed, in lower case.
pub(super) struct Word(pub(super) String);

fn is_static(url: &Url) -> bool {
    is_file(url.path()) || is_one_of(extension(url.path()), STATIC_TYPES)
}

impl Word {
    fn is_in(&self, text: &str) -> bool {
        percent_decode_str(text).decode_utf8_lossy().to_lowercase().contains(&self.0)
    }

    /// Whether a request that followed the typing puts a question to the server.
    pub(super) fn is_sent_by(&self, request: &Request, url: &Url) -> bool {
        let is_page = matches!(request.kind, RequestKind::Document | RequestKind::Frame);
        let name = percent_decode_str(url.path().rsplit('/').next().unwrap_or_default()).decode_utf8_lossy();
        request.method() == Method::Post
            || name == self.0
            || match url.query() {
                // A static page searches by itself, and a script may have wrapped the word up.
                Some(_) if is_page => !is_static(url),
                Some(query) => self.is_in(query) || request.kind == RequestKind::Data && !is_static(url),
                None => false,
            }
    }

    /// Whether a link among the results leads to the server's own list of them.
    pub(super) fn is_asked_by(&self, link: &Url) -> bool {
        let is_search = |name: &str| is_one_of(name, QUERY_NAMES) || link.path().contains("search");
        !is_static(link) && link.query_pairs().any(|(name, value)| self.is_in(&value) && is_search(&name))
    }

    /// The URL without the arguments that have the word.
    pub(super) fn taken_from(&self, url: &Url) -> Url {
        let Some(query) = url.query() else { return url.clone() };
        let kept: Vec<&str> = query.split('&').filter(|argument| !self.is_in(argument)).collect();
        let mut plain = url.clone();
        plain.set_query((!kept.is_empty()).then(|| kept.join("&")).as_deref());
        plain
    }
}

#[cfg(test)]
mod tests {
    use RequestKind::{Data, Document, Script};

    use super::*;

    fn url(path: &str) -> Url {
        format!("http://a.test/{path}").parse().unwrap()
    }

    #[test]
    fn only_a_question_to_the_server_is_a_live_search() {
        let word = Word("vinhão".into());
        for (kind, path, is_live) in [
            (Document, "find?q=vinh%C3%A3o", true),
            (Document, "search.html?q=vinhão", false),
            (Data, "api/find/vinhão", true),
            (Data, "suggest.json?term=Vinhão", true),
            (Data, "api?packed=dmluaA", true),
            (Data, "index.json?v=3", false),
            (Data, "vinhão/", false),
            (Script, "load.php?modules=search", false),
        ] {
            let request = Request { kind, ..Request::of_page(url(path)) };
            assert_eq!(word.is_sent_by(&request, &request.url), is_live, "{path}");
        }
    }

    #[test]
    fn a_result_is_known_and_fetched_without_the_word() {
        let word = Word("wine".into());
        assert!(word.is_asked_by(&url("index.php?search=wine&fulltext=1")));
        assert!(!word.is_asked_by(&url("cellar/?h=wine")) && !word.is_asked_by(&url("cellar.html?q=wine")));
        assert_eq!(word.taken_from(&url("wine/?h=wine+wines")), url("wine/"));
        assert_eq!(word.taken_from(&url("?id=7&h=Wine")), url("?id=7"));
    }
}
