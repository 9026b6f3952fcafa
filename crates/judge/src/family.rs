//! Groups a site's URLs into families. A URL's looks choose its company, never its fate.
//!
//! Families are coarse, so that combinations of filters or a growing path cannot found a new one with
//! each page. But whatever is counted through, such as `?page=` or `/page/2`, is a family of its own:
//! a listing repeats the text of its items, and would look barren beside them.

use messor_model::is_program;
use url::{Position, Url};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Path segments that are told apart; longer paths share a family, as do those that count nothing or repeat a segment.
const DEEPEST: usize = 4;
fn is_number(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_digit() || b"-_.".contains(&byte))
}

pub(crate) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// The names of a query's parameters that hold a number.
fn counters_in(query: &str) -> impl Iterator<Item = &str> {
    let pairs = query.split(['&', ';']).map(|pair| pair.split_once('=').unwrap_or(("", pair)));
    pairs.filter(|(_, value)| is_number(value)).map(|(counter, _)| counter)
}

/// A pattern such as `/news/page/#` or `/index.php?month=#`, in which `#` holds digits and `*` anything.
pub fn name(url: &Url, embed: bool) -> String {
    let path = url.path().trim_matches('/');
    let is_extension = |text: &str| {
        text.len() <= 5 && !is_number(text) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    let (path, extension) =
        path.rsplit_once('.').filter(|(_, tail)| is_extension(tail)).unwrap_or((path, ""));
    let segments: Vec<&str> = path.split('/').take(DEEPEST + 1).collect();
    let is_script = url.query().is_some();
    let repeats = |at: usize| !has_digit(segments[at]) && segments[..at].contains(&segments[at]);
    let is_loop = (1..segments.len()).any(repeats);
    let is_deep = segments.len() > DEEPEST || segments.len() > 2 && (!has_digit(path) || is_loop);
    let is_counted = url.query().is_some_and(|query| counters_in(query).next().is_some());
    // Each program makes pages of its own sort.
    let program =
        path.rsplit('/').next().filter(|last| is_counted && is_program(extension) && !has_digit(last));
    let mut name = String::from(if embed { "embedded " } else { "" });
    for (at, segment) in segments.iter().enumerate() {
        name.push('/');
        let next = segments.get(at + 1);
        let (letters, rest) =
            segment.split_at(segment.find(|c: char| c.is_ascii_digit()).unwrap_or(segment.len()));
        if at == 1 && is_deep {
            // What a number counts is named before it, as in `/en/agenda/day/2026/3/1`.
            let counted = segments.windows(2).skip(1).find(|pair| has_digit(pair[0]) || has_digit(pair[1]));
            let counted = counted.filter(|pair| !has_digit(pair[0]) && is_number(pair[1]) && !is_loop);
            name.extend(counted.into_iter().flat_map(|pair| [pair[0], "/"]).chain(["**"]));
            name.extend(program.into_iter().flat_map(|program| ["/", program]));
            break;
        } else if has_digit(segment) {
            let counted = is_number(rest) && letters.len() <= 8;
            name.extend([if counted { letters } else { "*" }, "#"]);
        } else if at == 0 && (next.is_some() || is_script)
            || next.map_or(program.is_some(), |next| is_number(next))
        {
            name.push_str(segment);
        } else {
            name.push('*');
        }
    }
    if !extension.is_empty() {
        name.extend([".", extension]);
    }
    let mut counters = counters_in(url.query().unwrap_or_default());
    match (counters.next(), counters.next()) {
        (Some(counter), None) => name.extend(["?", counter, "=#"]),
        (Some(_), Some(_)) => name.push_str("?*=#&*=#"),
        _ => {}
    }
    name
}

/// The names in a URL's query, sorted and each once.
pub(crate) fn parameters(url: &Url) -> Vec<&str> {
    let pairs = url.query().unwrap_or_default().split(['&', ';']).filter(|pair| !pair.is_empty());
    let mut names: Vec<&str> = pairs.map(|pair| pair.split_once('=').map_or("", |(name, _)| name)).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Of a URL with several pairs: its hash with them in any order, and in its own.
pub(crate) fn orders(url: &Url) -> Option<[u32; 2]> {
    let query = url.query().filter(|query| query.contains('&'))?;
    let path = xxh3_64(url[..Position::AfterPath].as_bytes());
    let pairs = query.split('&').map(|pair| xxh3_64_with_seed(pair.as_bytes(), path));
    Some(
        [pairs.fold(0, u64::wrapping_add), xxh3_64_with_seed(query.as_bytes(), path)].map(|hash| hash as u32),
    )
}

/// The first folder of a URL's path; empty if it has none.
pub(crate) fn top_folder(url: &Url) -> &str {
    url.path()[1..].split_once('/').map_or("", |(top, _)| top)
}

/// The last segment of a URL's path.
pub(crate) fn last_name(url: &Url) -> &str {
    url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// What a failure speaks for, such as `/shop/#/`: the URL's folder, or a script that lies in none.
pub(crate) fn folder(url: &Url) -> String {
    let folders = url.path().trim_end_matches('/').rsplit_once('/').map_or("", |(folders, _)| folders);
    if folders.is_empty() && url.query().is_some() {
        return url.path().to_owned();
    }
    folders.split('/').flat_map(|name| [if has_digit(name) { "#" } else { name }, "/"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names() {
        let cases = [
            ("/", "/*"),
            ("/about?do=edit", "/about"),
            ("/doku.php?id=a&do=edit", "/doku.php"),
            ("/t/?m=-3", "/t?m=#"),
            ("/shop/?colour=3&size=2", "/shop?*=#&*=#"),
            ("/news/page/2/", "/news/page/#"),
            ("/news/2020/a-story", "/news/#/*"),
            ("/page12.html", "/page#.html"),
            ("/a/b/b/", "/a/**"),
            ("/2020/01/01", "/#/#/#"),
            ("/en/agenda/day/2026/3/1", "/en/day/**"),
            ("/a/b/a/7/x/y", "/a/**"),
            ("/forum/topic.php?t=7", "/forum/topic.php?t=#"),
            ("/cgi-bin/opac/detail.pl?n=7", "/cgi-bin/**/detail.pl?n=#"),
            ("/repo/tree/index.php?h=main", "/repo/**.php"),
            ("/a1b2c3/x", "/*#/*"),
            ("/a/b/a/b/a/b/x.pdf", "/a/**.pdf"),
        ];
        for (path, family) in cases {
            assert_eq!(name(&Url::parse("http://a.test").unwrap().join(path).unwrap(), false), family);
        }
    }
}
