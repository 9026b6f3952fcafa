//! Named fields as WARC and HTTP headers hold them, and an ARC header line in the same terms.

use jiff::Timestamp;

use crate::surt::has_scheme;

/// Marks a capture that was made with a publisher's password or cookies.
pub const GRANTED_FIELD: &str = "Messor-Granted-Access";
/// What the targets of the records with a harvest's settings, seeds, log and reports start with.
pub const HARVEST_FILES: &str = "metadata://messor/";

/// A header's fields, in order. Names match in any case; bytes that are not UTF-8 are read as Latin-1.
#[derive(Clone, Debug, Default)]
pub struct Fields(Vec<Field>);

#[derive(Clone, Debug)]
struct Field {
    name: String,
    value: String,
    is_latin1: bool,
}

impl Fields {
    /// The first value of `name`.
    pub fn get(&self, name: &str) -> Option<&str> {
        messor_model::header_value(self.iter(), name)
    }

    /// `WARC-Date`. One that stops short, as at the month, means the start of that period.
    pub fn date(&self) -> Option<Timestamp> {
        let date = self.get("WARC-Date")?;
        date.parse().ok().or_else(|| {
            let rest = "0000-01-01T00:00:00Z".get(date.len()..).filter(|_| date.len() >= 4)?;
            format!("{date}{rest}").parse().ok()
        })
    }

    /// Every name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|field| (field.name.as_str(), field.value.as_str()))
    }

    /// Every name, and its value as the bytes that it was read from.
    pub fn to_raw(&self) -> Vec<(String, Vec<u8>)> {
        let bytes = |field: &Field| {
            let latin1 = field.value.chars().map(|c| u8::try_from(c).ok().filter(|_| field.is_latin1));
            latin1.collect::<Option<_>>().unwrap_or_else(|| field.value.clone().into_bytes())
        };
        self.0.iter().map(|field| (field.name.clone(), bytes(field))).collect()
    }

    /// Adds a field, or the continuation of a folded one. Any other line is ignored, and gives false.
    pub(crate) fn push_line(&mut self, line: &[u8]) -> bool {
        if let ([b' ' | b'\t', ..], Some(Field { value, .. })) = (line, self.0.last_mut()) {
            if !value.is_empty() {
                value.push(' ');
            }
            value.push_str(&text(line));
        } else if let Some(colon) = memchr::memchr(b':', line)
            && is_token(line[..colon].trim_ascii())
        {
            let is_latin1 = str::from_utf8(line).is_err();
            self.0.push(Field { name: text(&line[..colon]), value: text(&line[colon + 1..]), is_latin1 });
        } else {
            return false;
        }
        true
    }

    /// Version 1 is `URL address date type length`; version 2 has five more words before the length.
    /// Old crawlers left spaces in URLs and types, so the line is anchored at its date.
    pub(crate) fn from_arc_line(line: &[u8]) -> Option<Self> {
        let line = text(line);
        if !has_scheme(&line) {
            return None;
        }
        let is_number = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
        let (rest, length) = line.rsplit_once(' ').filter(|(_, length)| is_number(length))?;
        let words: Vec<&str> = rest.split(' ').collect();
        let at = (2..words.len()).find(|&at| (12..=17).contains(&words[at].len()) && is_number(words[at]))?;
        let url = words[..at - 1].join(" ");
        let date = format!("{:0<14}", words[at]);
        let (day, time) = (&date[..8], &date[8..14]);
        let date = format!(
            "{}-{}-{}T{}:{}:{}Z",
            &day[..4],
            &day[4..6],
            &day[6..],
            &time[..2],
            &time[2..4],
            &time[4..]
        );
        let (kind, subject) = match url.strip_prefix("filedesc://") {
            Some(name) => ("warcinfo", ("WARC-Filename", name)),
            None => ("response", ("WARC-Target-URI", url.as_str())),
        };
        let fields = [
            ("WARC-Type", kind),
            subject,
            ("WARC-IP-Address", words[at - 1]),
            ("WARC-Date", &date),
            ("Content-Type", words.get(at + 1).copied().unwrap_or_default()),
            ("Content-Length", length),
        ];
        let field = |(name, value): (&str, &str)| Field {
            name: name.to_owned(),
            value: value.to_owned(),
            is_latin1: false,
        };
        Some(Self(fields.map(field).into()))
    }
}

fn is_token(name: &[u8]) -> bool {
    !name.is_empty()
        && name.iter().all(|byte| byte.is_ascii_graphic() && !br#"()<>@,;\"/[]?={}"#.contains(byte))
}

/// Latin-1 is the historical character set of header fields, and keeps every byte.
fn text(bytes: &[u8]) -> String {
    let bytes = bytes.trim_ascii();
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), str::to_owned)
}
