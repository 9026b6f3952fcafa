//! A request as a value. Most are a plain GET of a URL; a [`Call`] is what any other has beside its URL.
//!
//! The browser, the queue, the seen set, the transport, the record and replay's look-up all use this one type.
//! It never holds a cookie or a credential: those are added last, by the transport.

use std::fmt::{self, Display};

/// Headers that the browser or the transport sets, that carry credentials, or that would ask for less than
/// the whole resource.
const NOT_A_SCRIPTS: &str = "accept-charset accept-encoding authorization cache-control \
    connection content-length cookie dnt expect forwarded host keep-alive origin pragma priority purpose range \
    referer save-data te transfer-encoding upgrade upgrade-insecure-requests user-agent via x-real-ip";
/// The last two would have a server take a GET for a DELETE.
const NOT_A_SCRIPTS_STARTS: [&str; 6] =
    ["sec-", "proxy-", "if-", "x-forwarded-", "x-http-method", "x-method"];

/// What a server answers that misses a cookie, or dislikes a referer.
pub const REFUSALS: [u16; 3] = [400, 401, 403];

const LONGEST_CHOICE: usize = 16;
const MOST_DIGITS_OF_A_CHOICE: usize = 4;

/// The methods that messor sends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Method {
    #[default]
    Get,
    Post,
    Head,
}

impl Method {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Get, Self::Post, Self::Head].into_iter().find(|method| method.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Head => "HEAD",
        }
    }
}

impl Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What sets a script's request apart from a plain GET of its URL.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Call {
    pub method: Method,
    /// Those that the script chose, in lower case and sorted.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Call {
    /// The most bytes of body and headers that can be queued. ASP.NET's pagers send the whole page's state.
    pub const MAX_SIZE: usize = 128 << 10;

    /// From all that a browser would send. `None` if that comes to a plain GET.
    pub fn new<'a>(
        method: Method,
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
        body: Vec<u8>,
    ) -> Option<Self> {
        let matters = |(name, value): &(String, String)| match name.as_str() {
            "accept" => value != "*/*",
            // A browser's own is a weighted list.
            "accept-language" => !value.contains(";q="),
            "content-type" => !value.is_empty(),
            name => {
                !NOT_A_SCRIPTS.split_ascii_whitespace().any(|other| other == name)
                    && !NOT_A_SCRIPTS_STARTS.iter().any(|start| name.starts_with(start))
            }
        };
        let owned = headers.into_iter().map(|(name, value)| (name.to_ascii_lowercase(), value.to_owned()));
        let mut headers: Vec<_> = owned.filter(matters).collect();
        headers.sort();
        (method != Method::Get || !headers.is_empty()).then_some(Self { method, headers, body })
    }

    pub fn post(media_type: &str, body: Vec<u8>) -> Self {
        Self::new(Method::Post, [("content-type", media_type)], body).unwrap_or_default()
    }

    /// A script's GET with no header of its own, where that must be told from a reader's.
    pub fn of_any_type() -> Self {
        Self { headers: vec![("accept".into(), "*/*".into())], ..Self::default() }
    }

    pub fn method_of(call: Option<&Self>) -> Method {
        call.map_or(Method::Get, |call| call.method)
    }

    pub fn header(&self, wanted: &str) -> Option<&str> {
        self.headers.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
    }

    pub fn size(&self) -> usize {
        self.body.len() + self.headers.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>()
    }

    /// What tells the calls to one URL apart. A header's value counts only if it could be a choice, such as a
    /// language or a page's number, and not a token or a time that differs at each visit.
    pub fn distinction(&self) -> Vec<u8> {
        if self.method == Method::Post {
            // A browser draws the boundary of a `FormData` by chance.
            let boundary = self.header("content-type").and_then(|label| label.split_once("boundary="));
            return match boundary.zip(str::from_utf8(&self.body).ok()) {
                Some(((_, boundary), body)) => body.replace(boundary, "").into_bytes(),
                None => self.body.clone(),
            };
        }
        let mut text = format!("\0\n{}", self.method);
        for (name, value) in &self.headers {
            let digits = value.bytes().filter(u8::is_ascii_digit).count();
            let is_choice =
                name == "accept" || value.len() <= LONGEST_CHOICE && digits <= MOST_DIGITS_OF_A_CHOICE;
            text.extend(["\n", name, ":", if is_choice { value } else { "" }]);
        }
        text.into_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_script_chose_makes_a_call() {
        let call = |headers: &[(&str, &str)]| Call::new(Method::Get, headers.iter().copied(), Vec::new());
        let unwanted = ["Cookie", "Authorization", "Sec-Ch-Ua", "If-None-Match", "X-HTTP-Method-Override"];
        assert_eq!(call(&unwanted.map(|name| (name, "1"))), None);
        assert_eq!(call(&[("Accept", "*/*")]), None);
        let distinction = |headers| call(headers).unwrap().distinction();
        assert_eq!(
            distinction(&[("X-Token", "1767000001"), ("B", "")]),
            distinction(&[("b", ""), ("x-token", "1767000002")])
        );
        assert_ne!(distinction(&[("X-Lang", "en")]), distinction(&[("X-Lang", "pt")]));
        assert_ne!(distinction(&[("Accept", "a/b")]), distinction(&[("Accept", "c/d")]));
    }
}
