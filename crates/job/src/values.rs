//! The values that options take. Each reads the same on the command line and in a job file, and is
//! written back in a form that reads as the same value.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;
use std::time::Duration;

use ipnet::IpNet;
use messor_bucket::Location;
use serde::de::{self, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Gives any value with a text form a place in a job file, where a whole number may go without quotes.
#[derive(Clone, Debug)]
pub struct Text<T>(pub T);

impl<T: FromStr<Err: Display>> FromStr for Text<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.trim().parse().map(Self).map_err(|error: T::Err| plainly(&error.to_string()))
    }
}

/// Rewords the errors of other crates that say least to an operator.
fn plainly(error: &str) -> String {
    error.replace("number would be zero for non-zero type", "it must be at least 1").replace(
        "repetition operator missing expression",
        "this is a regular expression, not a file pattern: write \\.pdf$ for *.pdf",
    )
}

impl<T: Display> Serialize for Text<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = self.0.to_string();
        match text.parse::<i64>() {
            Ok(number) if number.to_string() == text => serializer.serialize_i64(number),
            _ => serializer.serialize_str(&text),
        }
    }
}

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Text<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Scalar<T>(PhantomData<T>);

        impl<T: FromStr<Err: Display>> Visitor<'_> for Scalar<T> {
            type Value = Text<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "text in quotes or a whole number")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Text<T>, E> {
                text.parse().map_err(E::custom)
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Text<T>, E> {
                self.visit_str(&number.to_string())
            }
        }

        deserializer.deserialize_any(Scalar(PhantomData))
    }
}

/// Lets a repeatable option have one value without the brackets.
pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    struct List<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            write!(f, "text in quotes, or a list of them in brackets")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
            Ok(vec![T::deserialize(text.into_deserializer())?])
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(items))
        }
    }

    deserializer.deserialize_any(List(PhantomData))
}

/// Declares a wrapper with its reading and its writing.
macro_rules! value {
    ($(#[$doc:meta])* $name:ident($inner:ty), |$text:ident| $read:expr, |$value:ident| $write:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name(pub $inner);

        impl FromStr for $name {
            type Err = String;

            fn from_str($text: &str) -> Result<Self, String> {
                $read.map(Self)
            }
        }

        impl Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                let $value = &self.0;
                write!(f, "{}", $write)
            }
        }
    };
}

const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

value!(
    Span(Duration),
    |text| humantime::parse_duration(text)
        .ok()
        .filter(|span| *span <= LONGEST)
        .ok_or_else(|| format!("{text:?} is not a duration such as 0, 250ms, 10s, 5m or 2h")),
    |span| messor_model::duration(*span)
);

value!(
    /// `None` follows the site's response time.
    Delay(Option<Duration>),
    |text| if text == "auto" { Ok(None) } else { text.parse().map(|Span(span)| Some(span)) },
    |delay| delay.map_or("auto".to_owned(), |span| Span(span).to_string())
);

value!(
    Size(u64),
    |text| text
        .parse()
        .map(|size: bytesize::ByteSize| size.0)
        .map_err(|_| format!("{text:?} is not a size such as 500kB, 10MB or 1GiB")),
    |size| [(1_000_000_000, "GB"), (1_000_000, "MB"), (1000, "kB")]
        .into_iter()
        .find(|(unit, _)| *size > 0 && size.is_multiple_of(*unit))
        .map_or(size.to_string(), |(unit, name)| format!("{}{name}", size / unit))
);

value!(
    Network(IpNet),
    |text| text
        .parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| format!("{text:?} is not a range such as 10.1.0.0/16")),
    |network| network
);

value!(
    DnsServer(SocketAddr),
    |text| text
        .parse()
        .or_else(|_| text.parse().map(|ip| SocketAddr::new(ip, 53)))
        .map_err(|_| format!("{text:?} is not an IP address, with or without a port")),
    |address| address
);

value!(
    /// An address to listen on. A port alone is on loopback.
    Listen(SocketAddr),
    |text| text
        .parse()
        .or_else(|_| text.trim_start_matches("localhost").trim_start_matches(':').parse().map(|port| ([127, 0, 0, 1], port).into()))
        .map_err(|_| format!("{text:?} is not an address such as 127.0.0.1:8080")),
    |address| address
);

value!(
    Suffix(String),
    |text| host_name(text.trim_start_matches(['*', '.']))
        .ok_or_else(|| format!("{text:?} is not a suffix such as pt or gov.uk")),
    |suffix| suffix
);

value!(
    /// A language's ISO 639 code.
    Language(String),
    |text| messor_extract::language_code(text)
        .map(str::to_owned)
        .ok_or_else(|| format!("{text:?} is not a language's ISO 639 code, such as da or pt")),
    |code| code
);

value!(
    /// A site's name, or `*.name`.
    SitePattern(String),
    |text| {
        let (star, name) = text.strip_prefix("*.").map_or(("", text), |name| ("*.", name));
        let url = host_name(name).and_then(|host| url::Url::parse(&format!("http://{host}/")).ok());
        url.map(|url| format!("{star}{}", messor_model::site_name(&url)))
            .ok_or_else(|| format!("{text:?} is not a site such as example.pt or *.example.pt"))
    },
    |pattern| pattern
);

value!(
    /// Text that goes into a request header.
    HeaderText(String),
    |text| (!text.is_empty() && text.bytes().all(|byte| matches!(byte, b' '..=b'~')))
        .then(|| text.to_owned())
        .ok_or_else(|| format!("{text:?} goes into a header, so it must be one line of ASCII")),
    |text| text
);

value!(
    Contact(String),
    |text| url::Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https" | "mailto") && url.password().is_none())
        .map(|url| if text.bytes().all(|byte| byte.is_ascii_graphic()) {
            text.to_owned()
        } else {
            url.into()
        })
        .ok_or_else(|| format!("{text:?} is not an http, https or mailto URL")),
    |url| url
);

value!(
    RobotsToken(String),
    |text| (!text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte)))
        .then(|| text.to_owned())
        .ok_or_else(|| format!("{text:?} is not a product token, which has only letters, _ and -")),
    |token| token
);

fn host_name(text: &str) -> Option<String> {
    let host = url::Host::parse(text.trim_end_matches('.')).ok()?.to_string();
    (!host.contains([',', ';', '*'])).then_some(host)
}

pub const USUAL_PREFIX: &str = "messor";

/// The start of files' names.
#[derive(Clone, Debug)]
pub struct FilePrefix(pub String);

impl FromStr for FilePrefix {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let text = text.trim().trim_end_matches('-');
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
            && text.starts_with(|first: char| first.is_ascii_alphanumeric());
        match is_plain && text.len() <= 100 && !text.contains(".warc") {
            true => Ok(Self(text.into())),
            false => Err(
                "write up to 100 letters, digits and - _ . such as LIB-broad, without a folder or an ending",
            ),
        }
    }
}

impl Display for FilePrefix {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A field of `warcinfo`.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub value: String,
}

impl FromStr for Field {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let (name, value) =
            text.split_once('=').map(|(name, value)| (name.trim(), value.trim())).unwrap_or_default();
        let own = ["software", "format", "conformsTo", "robots", "robots-by-site", "http-header-user-agent"];
        if name.is_empty()
            || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
            || value.contains(char::is_control)
        {
            Err("write one line such as operator=Deposit office")
        } else if own.iter().any(|own| own.eq_ignore_ascii_case(name)) {
            Err("that field is messor's own, and says how the harvest was made")
        } else {
            Ok(Self { name: name.into(), value: value.into() })
        }
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}

/// `none` takes back what a job file or the resumed harvest says.
#[derive(Clone, Debug)]
pub struct Destination(pub Option<Location>);

impl FromStr for Destination {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        (text != "none").then(|| text.parse()).transpose().map(Self)
    }
}

impl Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Some(location) => location.fmt(f),
            None => write!(f, "none"),
        }
    }
}

/// A limit, or `none`.
#[derive(Clone, Debug)]
pub struct Limit<T>(pub Option<T>);

impl<T: FromStr<Err: Display>> FromStr for Limit<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "none" {
            return Ok(Self(None));
        }
        text.parse()
            .map(|limit| Self(Some(limit)))
            .map_err(|error: T::Err| format!("{error} (for no limit, write none)"))
    }
}

impl<T: Display> Display for Limit<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Some(limit) => limit.fmt(f),
            None => write!(f, "none"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_and_sizes_read_back_as_written() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..500 {
            let number = rng.u64(..5000) * 10_u64.pow(rng.u32(..8));
            assert_eq!(Size(number).to_string().parse::<Size>().unwrap().0, number);
            let span = Duration::from_millis(number / 1000);
            assert_eq!(Span(span).to_string().parse::<Span>().unwrap().0, span);
        }
    }

    #[test]
    fn values_as_people_type_them() {
        assert_eq!("1.5s".parse::<Span>().unwrap().0, Duration::from_millis(1500));
        assert_eq!("0".parse::<Span>().unwrap().0, Duration::ZERO);
        assert!("10".parse::<Span>().unwrap_err().contains("10s"));
        assert_eq!("1 GiB".parse::<Size>().unwrap().0, 1 << 30);
        assert_eq!("*.РФ".parse::<Suffix>().unwrap().0, "xn--p1ai");
        assert!("pt,br".parse::<Suffix>().is_err());
        assert_eq!("WWW.Example.pt".parse::<SitePattern>().unwrap().0, "example.pt");
        assert!("a\r\nX: y".parse::<HeaderText>().is_err());
    }
}
