//! Reads the fields that a request sends, however they are encoded, to tell what it is for.

use messor_model::{Call, Submission};
use serde_json::Value;
use url::{Position, Url};

/// What a request is for, as far as its names show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It asks for a further page.
    Paging,
    /// It fetches something else.
    Reading,
    /// It may change something.
    Acting,
    Unknown,
}

/// `is_at_pager` is whether the last click was on a number or an arrow.
pub(crate) fn purpose_of(url: &Url, call: &Call, page: Option<&Url>, is_at_pager: bool) -> Purpose {
    let fields = fields(url, call);
    let fields = Vec::from_iter(fields.iter().map(|(name, value)| (name.as_str(), value.as_str())));
    let returns = page.is_some_and(|page| page[..Position::AfterPath] == url[..Position::AfterPath]);
    match (Submission { path: url.path(), fields: &fields, is_at_pager, returns }) {
        sent if sent.asks_for_a_page() => Purpose::Paging,
        sent if sent.only_reads() => Purpose::Reading,
        sent if sent.may_act() => Purpose::Acting,
        _ => Purpose::Unknown,
    }
}

/// Those of the URL and of the body.
fn fields(url: &Url, call: &Call) -> Vec<(String, String)> {
    let mut fields: Vec<(String, String)> = url.query_pairs().into_owned().collect();
    let Ok(json) = serde_json::from_slice::<Value>(&call.body) else {
        let parts = call.header("content-type").filter(|label| label.starts_with("multipart/"));
        let parts = parts.and_then(|label| messor_warc::multipart_query(label, &call.body));
        let query = parts.as_ref().map_or(&call.body[..], String::as_bytes);
        fields.extend(url::form_urlencoded::parse(query).into_owned());
        return fields;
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
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    fn purpose(call: &Call) -> Purpose {
        purpose_of(&"http://a.test/ajax".parse().unwrap(), call, None, false)
    }

    #[test]
    fn json_is_read_as_fields_at_any_depth() {
        for (body, expected) in [
            (r#"{"pageNumber": 2, "size": 20}"#, Purpose::Paging),
            (
                r#"{"query": "query { news(after: $c) { id } }", "variables": {"cursor": "YQ"}}"#,
                Purpose::Paging,
            ),
            (r#"{"query": "query { news { id } }"}"#, Purpose::Reading),
            (r#"{"query": "mutation { like(id: 3) }"}"#, Purpose::Unknown),
            (r#"{"book": 3, "page": 12}"#, Purpose::Unknown),
        ] {
            assert_eq!(purpose(&Call::post("", body.into())), expected, "{body}");
        }
    }

    #[test]
    fn form_data_is_read_as_fields_whatever_its_boundary() {
        let call = |boundary: &str, action: &str| {
            let head = "Content-Disposition: form-data; name=\"action\"";
            let body = format!("--{boundary}\r\n{head}\r\n\r\n{action}\r\n--{boundary}--\r\n");
            Call::post(&format!("multipart/form-data; boundary={boundary}"), body.into())
        };
        assert_eq!(
            ["load_more", "like"].map(|action| purpose(&call("--Xy", action))),
            [Purpose::Paging, Purpose::Acting]
        );
        assert_eq!(call("--Xy", "like").distinction(), call("--Qz", "like").distinction());
    }
}
