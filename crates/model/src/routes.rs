//! Tells the fragments for which a page's scripts show other content from those that name a place in what is there.

use url::Url;

use crate::words::is_listed;

/// What browsers' own viewers read from a fragment, and what tells a counter where a reader came from.
const NO_STATE: &str = "xywh track nameddest viewrect pagemode toolbar navpanes xtor fbclid gclid";
const CAMPAIGNS: [&str; 4] = ["utm_", "mtm_", "pk_", "gsc."];
/// Their viewers read names that pages use too, such as `page`, `id` and `search`.
const VIEWED_FILES: &str = "pdf djvu epub doc docx xls xlsx ppt pptx txt csv svg png jpg jpeg gif webp \
    mp3 m4a wav flac ogg oga opus mp4 m4v mov ogv webm m3u8 mpd";

/// Whether a fragment reads as a place in a scripted app, and not as one in a text.
pub fn is_route(fragment: &str) -> bool {
    // Nearly all are plain anchors.
    if !fragment.starts_with('!') && !fragment.contains(['/', '=']) {
        return false;
    }
    // Browsers keep what follows from scripts.
    let fragment = fragment.split(":~:").next().unwrap_or_default();
    fragment.len() > 1 && fragment.starts_with(['/', '!'])
        || is_path(fragment)
        || fragment.trim_start_matches('?').split('&').any(is_state)
}

/// As Backbone's `works/12` is. An anchor such as `TCP/IP` or `sum/2` has a capital, or is a function with its arity.
fn is_path(fragment: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"/-".contains(&byte);
    fragment.split_once('/').is_some_and(|(first, rest)| {
        !first.is_empty()
            && (rest.len() > 1 || rest.starts_with(char::is_alphabetic))
            && fragment.bytes().all(is_plain)
    })
}

fn is_file(url: &Url) -> bool {
    url.path().rsplit_once('.').is_some_and(|(_, ending)| is_listed(ending, VIEWED_FILES))
}

/// The fragment, if it is a route and the URL may be a page's.
pub fn route_of(url: &Url) -> Option<&str> {
    url.fragment().filter(|fragment| is_route(fragment) && !is_file(url))
}

/// For a seed, whose fragment may be a route even if it is a plain name. Among links, nearly all such are anchors.
pub fn may_have_route(url: &Url) -> bool {
    let is_name = |name: &str| !matches!(name, "" | "/" | "!" | "top") && !name.contains('=');
    route_of(url).is_some() || url.fragment().is_some_and(is_name) && !is_file(url)
}

/// Whether it is a `name=value` for a script. Anchors have such signs too: `operator==`, `E_=_mc2`.
fn is_state(pair: &str) -> bool {
    let Some((name, value)) = pair.split_once('=') else { return false };
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && !name.ends_with(['_', '-'])
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.[]".contains(&byte));
    let is_time =
        name == "t" && value.trim_start_matches("npt:").starts_with(|c| matches!(c, '0'..='9' | ','));
    is_name
        && value.starts_with(|c| !matches!(c, '=' | '('))
        && !is_time
        && !is_listed(name, NO_STATE)
        && !CAMPAIGNS.iter().any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn state_is_a_route_and_a_place_is_none() {
        let routes = "#/a #!a #page=x #page=3 #id=3&tab=2 #?q=a #t=photos #t=10&v=7 a.php#f[a]=1 v1.2#id=3 \
            #works/12 #team/ann";
        let places = "# #/ #top #t=10 #t=,1:20 #t=npt:5 #xywh=1,2,3,4 #:~:text=a #top:~:text=a&text=b \
            a.pdf#page=3 a.PDF?v=1#search=a a.mp4#id=intro #nameddest=a #utm_source=a&utm_medium=b \
            #operator= #operator== #operator=(T) #E_=_mc2 #impl-Add<Output=T> #TCP/IP #sum/2";
        for (references, expected) in [(routes, true), (places, false)] {
            for reference in references.split(' ') {
                let url = Url::parse(&format!("http://a.test/{reference}")).unwrap();
                assert_eq!(route_of(&url).is_some(), expected, "{reference}");
            }
        }
    }
}
