//! What can be wrong with a line or with a whole list. Text from the list is shown short, escaped and
//! without passwords.

use std::fmt;

use crate::problem::Problem;

/// A line or row without a usable entry, or a part of one that is not heeded. It displays
/// as its text and what is wrong with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadLine {
    text: String,
    problem: Problem,
    sheet: Option<String>,
    keeps_entry: bool,
}

impl BadLine {
    pub(crate) fn new(text: &str, problem: Problem) -> Self {
        Self { text: quoted(text), problem, sheet: None, keeps_entry: false }
    }

    /// For a value beside an entry that is delivered all the same.
    pub(crate) fn beside_entry(value: &str, problem: Problem) -> Self {
        Self { keeps_entry: true, ..Self::new(value, problem) }
    }

    pub(crate) fn unheeded_columns(names: &[String]) -> Self {
        let text = names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
        Self { text, problem: Problem::UnheededColumns, sheet: None, keeps_entry: true }
    }

    /// Whether an entry is lost, and not only a setting or a column.
    pub fn loses_entry(&self) -> bool {
        !self.keeps_entry
    }

    /// Whether it only says that a harvest does not heed some columns.
    pub fn is_about_columns(&self) -> bool {
        self.problem == Problem::UnheededColumns
    }

    pub(crate) fn in_sheet(self, sheet: Option<String>) -> Self {
        Self { sheet, ..self }
    }
}

/// At most 100 characters, in quotes, with nothing that a terminal would act on.
pub(crate) fn quoted(text: &str) -> String {
    let text = crate::without_secrets(text);
    match text.char_indices().nth(100) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

impl fmt::Display for BadLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        if let Some(sheet) = &self.sheet {
            write!(f, " in sheet {}", quoted(sheet))?;
        }
        let advice = match &self.problem {
            Problem::Scheme(scheme) => {
                return write!(f, ": only http and https are harvested, not {scheme}:");
            }
            Problem::Url(error) => return write!(f, ": not a valid URL ({error})"),
            Problem::NoAddress => "not a URL or a host name",
            Problem::EmptyCell => "the URL column is empty",
            Problem::Email => "an e-mail address, not a URL",
            Problem::MistypedScheme => "the start looks like a typo for http:// or https://",
            Problem::UnknownEnding => "no known top-level domain; if this is a host, put http:// in front",
            Problem::BadHost => "not a valid host name",
            Problem::Wildcard => {
                "a seed cannot hold *; to bring subdomains into scope, start the line with +"
            }
            Problem::NotUtf8 => "holds bytes that are not UTF-8; save the list as UTF-8",
            Problem::Control => "holds a control character",
            Problem::TooLong => "longer than 16 KiB",
            Problem::LooseSign => "remove the sign for a seed, or the space after it for a scope prefix",
            Problem::UnsignedSurt => "a SURT prefix needs + or - in front",
            Problem::BadSurt => "not a SURT prefix such as +http://(org,example,",
            Problem::SplitUrl => "more cells than the header has; if the URL holds the separator, quote it",
            Problem::TornLogin => "cannot tell the password from the host; remove the login",
            Problem::UnknownScope => "the scope is not page, prefix, site, domain or domain-or-prefix",
            Problem::UnknownDepth => "the depth is not a whole number or \"unlimited\"",
            Problem::UnknownQuota => "the quota is not a number of captures above 0, or \"unlimited\"",
            Problem::NoOrigin => "a relative name in a zone file that has no $ORIGIN line before it",
            Problem::NoRecord => "not a record of a zone file",
            Problem::Directive => "only $ORIGIN and $TTL are read; give an included file its own --seeds",
            Problem::Hashtag => {
                "left out as a comment; put a space after the # if it is one, and ' before it if not"
            }
            Problem::SettingOfPrefix => "a + or - line has no scope, depth or quota",
            Problem::UnheededColumns => {
                return f.write_str(
                    ": not heeded, and every row is harvested; only the URL, Scope, Depth and Quota columns of a \
                     table steer it",
                );
            }
        };
        write!(f, ": {advice}")?;
        if self.keeps_entry { f.write_str("; the line is taken without it") } else { Ok(()) }
    }
}

impl std::error::Error for BadLine {}

/// Why a list cannot be read at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// Binary data, or UTF-16 without a byte order mark.
    NotText,
    /// A ZIP or Office file that is no readable workbook.
    Workbook(String),
    /// A workbook in which no sheet has a column of URLs.
    NoUrlColumn,
    /// Two columns are equally like URLs, and no header settles it.
    AmbiguousColumns {
        /// The sheet, in a workbook.
        sheet: Option<String>,
        /// Their numbers, counted from 1.
        columns: [usize; 2],
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotText => f.write_str("neither text nor a workbook; unpack it, or save it as UTF-8 text"),
            Self::Workbook(cause) => write!(f, "not a readable xlsx, ods or xls workbook: {}", quoted(cause)),
            Self::NoUrlColumn => f.write_str("no sheet has a column of URLs or host names"),
            Self::AmbiguousColumns { sheet, columns: [first, second] } => {
                write!(f, "columns {first} and {second} ")?;
                if let Some(sheet) = sheet {
                    write!(f, "of sheet {} ", quoted(sheet))?;
                }
                f.write_str("both hold URLs; name the one to crawl \"seed\" in a header row")
            }
        }
    }
}

impl std::error::Error for Error {}
