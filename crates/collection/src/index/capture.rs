//! One line of a CDXJ index, from any tool.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use url::Url;

use crate::access::Subject;
use crate::stamp::Stamp;

#[derive(Clone, Debug)]
pub struct Capture {
    pub key: String,
    pub stamp: Stamp,
    pub offset: u64,
    pub length: u64,
    pub fields: Map<String, Value>,
}

/// A line's key, its time, and the rest.
fn split(line: &[u8]) -> Option<(&str, Stamp, &str)> {
    let (key, rest) = str::from_utf8(line).ok()?.split_once(' ')?;
    let (digits, json) = rest.split_once(' ')?;
    Some((key, Stamp::start_of(digits)?, json))
}

/// A line's key and the digits of its time, which costs far less than to parse it.
pub(super) fn key_and_time(line: &[u8]) -> (&[u8], &[u8]) {
    let mut words = line.splitn(3, |&byte| byte == b' ');
    (words.next().unwrap_or_default(), words.next().unwrap_or_default())
}

/// Browsers differ in which characters they escape.
pub fn is_same(one: &str, other: &str) -> bool {
    percent_decode_str(one).eq(percent_decode_str(other))
}

impl Capture {
    /// `None` for a line that locates no record, such as a header.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let (key, stamp, json) = split(line)?;
        let mut fields: Map<String, Value> = serde_json::from_str(json).ok()?;
        fields
            .values_mut()
            .filter(|value| value.is_number())
            .for_each(|value| *value = value.to_string().into());
        let number = |name| fields.get(name)?.as_str()?.parse().ok();
        Some(Self {
            key: key.to_owned(),
            stamp,
            offset: number("offset")?,
            length: number("length")?,
            fields,
        })
    }

    /// Empty if the line lacks it.
    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn url(&self) -> &str {
        self.field("url")
    }

    pub fn filename(&self) -> &str {
        self.field("filename")
    }

    pub fn status(&self) -> Option<u16> {
        self.field("status").parse().ok()
    }

    pub fn redirects(&self) -> bool {
        matches!(self.status(), Some(300..=303 | 305..400))
    }

    /// Without its algorithm, which some indexers leave out.
    pub fn digest(&self) -> &str {
        self.field("digest").rsplit(':').next().unwrap_or_default()
    }

    /// Whether it was made with a publisher's password or cookies.
    pub fn is_granted(&self) -> bool {
        self.field("access") == "granted"
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { key: &self.key, url: self.url(), stamp: self.stamp, is_granted: self.is_granted() }
    }

    pub fn is_revisit(&self) -> bool {
        self.field("mime") == "warc/revisit"
    }

    /// Whether it is of this page under either scheme, and not of another that shares its key.
    pub fn is_of(&self, url: &Url) -> bool {
        let parts: [fn(&Url) -> &str; 3] =
            [Url::path, |url| url.query().unwrap_or_default(), |url| url.host_str().unwrap_or_default()];
        self.url() == url.as_str()
            || Url::parse(self.url()).is_ok_and(|own| parts.iter().all(|part| is_same(part(&own), part(url))))
    }

    pub fn is_same_record(&self, other: &Self) -> bool {
        self.offset == other.offset && self.filename() == other.filename()
    }

    /// With its newline.
    pub fn line(&self) -> String {
        format!("{} {} {}\n", self.key, self.stamp, Value::Object(self.fields.clone()))
    }
}
