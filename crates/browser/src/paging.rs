//! Tells a POST that asks for a further page from one that could change something, by its programmers' words.
//! One that is not plainly a pager's is refused.

use messor_model::{Call, is_listed, may_name_an_act, words_in};
use serde_json::Value;
use url::Url;

const PAGE_NUMBERS: &str = "page paged pageno pagenum pagenumber pageindex pagenr currentpage p";
const OFFSETS: &str = "offset start skip from";
const CURSORS: &str = "cursor after pagetoken nextpagetoken continuation";
/// Fields that only shape a list.
const SHAPES: &str = "size pagesize perpage limit count rows first sort sortby order orderby dir lang locale category cat \
    tag type year q search filter nonce token csrf csrftoken";
/// Fields that name what a server is to do, and words in such names.
const OPERATIONS: &str = "action act op do cmd task method operationname";
const STEPS: &str = "more loadmore next pager paging paginate pagination infinite";
const READS: &str = "load list get fetch search query filter results";
/// Beside those that name an act in a GET too.
const CHANGES: &str = "create mutation remove request save send set update";
/// Words in the names of ASP.NET's controls.
const CONTROLS: &str = "lnk btn lb lbtn link button ctl hl ibtn img page prev previous last go to load show";
/// A larger one is a time.
const LARGEST_OFFSET: u32 = 1_000_000;

/// Without digits, which tell a form's controls apart.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_ascii_digit()).flat_map(words_in)
}

pub(crate) fn names_a_read(text: &str) -> bool {
    has_any(text, READS)
}

fn names_a_change(text: &str) -> bool {
    words(text).any(|word| is_listed(word, CHANGES) || may_name_an_act(word))
}

fn has_any(text: &str, list: &str) -> bool {
    words(text).any(|word| is_listed(word, list))
}

/// Those of the URL and of the body, with only the letters of their names.
fn fields(url: &Url, call: &Call) -> Vec<(String, String)> {
    let mut fields: Vec<(String, String)> = url.query_pairs().into_owned().collect();
    let Ok(json) = serde_json::from_slice::<Value>(&call.body) else {
        let parts = call.header("content-type").filter(|label| label.starts_with("multipart/"));
        let parts = parts.and_then(|label| messor_warc::multipart_query(label, &call.body));
        let query = parts.as_ref().map_or(&call.body[..], String::as_bytes);
        fields.extend(url::form_urlencoded::parse(query).into_owned());
        return fields.into_iter().map(|(name, value)| (words(&name).collect(), value)).collect();
    };
    let mut open = vec![(String::new(), json)];
    while let Some((name, value)) = open.pop() {
        match value {
            Value::Object(members) => open.extend(members),
            Value::Array(items) => open.extend(items.into_iter().map(|item| (name.clone(), item))),
            Value::String(text) => fields.push((name, text)),
            other => fields.push((name, other.to_string())),
        }
    }
    fields.into_iter().map(|(name, value)| (words(&name).collect(), value)).collect()
}

/// ASP.NET sends the whole form, whichever control was worked.
fn is_a_pagers_event(target: &str, argument: &str, is_at_pager: bool) -> bool {
    let own = target.rsplit(['$', ':']).next().unwrap_or_default();
    let is_plain = words(own).all(|word| is_listed(word, STEPS) || is_listed(word, CONTROLS));
    argument.starts_with("Page$")
        || is_plain && (has_any(own, "next more page") || has_any(target, "pager paging"))
        || is_at_pager && argument.is_empty() && !names_a_change(target) && !has_any(target, "rating submit")
}

pub(crate) fn asks_for_a_page(url: &Url, call: &Call, is_at_pager: bool) -> bool {
    let fields = fields(url, call);
    let value_of =
        |names| fields.iter().find(|(name, _)| is_listed(name, names)).map(|(_, value)| value.as_str());
    if let Some(target) = value_of("eventtarget") {
        return is_a_pagers_event(target, value_of("eventargument").unwrap_or_default(), is_at_pager);
    }
    let number_of = |names| value_of(names).and_then(|value| value.parse::<u32>().ok()).unwrap_or_default();
    let goes_on = number_of(PAGE_NUMBERS) > 1
        || (1..LARGEST_OFFSET).contains(&number_of(OFFSETS))
        || value_of(CURSORS).is_some_and(|cursor| !matches!(cursor, "" | "null"));
    if let Some(graphql) = value_of("query").filter(|query| query.contains('{')) {
        return goes_on && !has_any(graphql, "mutation");
    }
    let mut path = url.path().trim_end_matches('/').rsplit('/');
    let operation = value_of(OPERATIONS).or(path.next()).unwrap_or_default();
    let is_about_one_thing = path.next().is_some_and(|id| id.parse::<u64>().is_ok());
    let only_shapes = fields
        .iter()
        .all(|(name, _)| [PAGE_NUMBERS, OFFSETS, CURSORS, SHAPES].iter().any(|list| is_listed(name, list)));
    !names_a_change(operation)
        && (has_any(operation, STEPS)
            || goes_on && (names_a_read(operation) || only_shapes && !is_about_one_thing))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pagers_post_is_taken_for_one() {
        for (body, expected) in [
            ("action=load_more&cat=4", true),
            ("action=list&paged=3&order=DESC", true),
            (r#"{"pageNumber": 2, "size": 20}"#, true),
            ("__EVENTTARGET=grid&__EVENTARGUMENT=Page%242&email=", true),
            ("__EVENTTARGET=grid&__EVENTARGUMENT=Delete%242&page=2", false),
            (r#"{"query": "query { news(after: $c) { id } }", "variables": {"cursor": "YQ"}}"#, true),
            ("__EVENTTARGET=top%24lnkNext&__EVENTARGUMENT=", true),
            ("__EVENTTARGET=top%24lnkRecommendPage&__EVENTARGUMENT=", false),
            ("op=comprar&prod=5&page=2", false),
            ("action=follow&user=4&next=/", false),
            (r#"{"book": 3, "page": 12}"#, false),
            ("action=like&page=12", false),
            ("do=addToCart&from=3", false),
            ("page=/about", false),
            ("id=7", false),
        ] {
            let (url, call) = ("http://a.test/ajax".parse().unwrap(), Call::post("", body.into()));
            assert_eq!(asks_for_a_page(&url, &call, false), expected, "{body}");
        }
    }

    #[test]
    fn form_data_is_read_as_fields_whatever_its_boundary() {
        let call = |boundary: &str, action: &str| {
            let head = "Content-Disposition: form-data; name=\"action\"";
            let body = format!("--{boundary}\r\n{head}\r\n\r\n{action}\r\n--{boundary}--\r\n");
            Call::post(&format!("multipart/form-data; boundary={boundary}"), body.into())
        };
        let url = "http://a.test/ajax".parse().unwrap();
        assert_eq!(
            ["load_more", "like"].map(|action| asks_for_a_page(&url, &call("--Xy", action), false)),
            [true, false]
        );
        assert_eq!(call("--Xy", "like").distinction(), call("--Qz", "like").distinction());
    }

    #[test]
    fn a_postback_from_a_number_or_an_arrow_is_a_pagers_unless_it_names_a_change() {
        for (target, expected) in
            [("main$lbSonraki", true), ("main$lnkAddToCart", false), ("rating$ctl03", false)]
        {
            let call = Call::post("", format!("__EVENTTARGET={target}&__EVENTARGUMENT=").into());
            let url = "http://a.test/".parse().unwrap();
            assert_eq!(
                [false, true].map(|at| asks_for_a_page(&url, &call, at)),
                [false, expected],
                "{target}"
            );
        }
    }
}
