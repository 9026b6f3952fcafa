//! The ways in which an entry can be wrong.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    NoAddress,
    EmptyCell,
    Email,
    Scheme(String),
    MistypedScheme,
    UnknownEnding,
    BadHost,
    Url(url::ParseError),
    Wildcard,
    NotUtf8,
    Control,
    TooLong,
    LooseSign,
    UnsignedSurt,
    BadSurt,
    SplitUrl,
    TornLogin,
    UnknownScope,
    UnknownDepth,
    SettingOfPrefix,
    UnheededColumns,
}
