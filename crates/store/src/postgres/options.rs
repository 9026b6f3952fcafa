//! A connection's options, from wherever libpq takes them: a URL or `keyword=value` pairs, a service file, and the
//! `PG*` variables. No error repeats what was typed, which may hold a password.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::Regex;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b',');
/// Each with its variable's name after `PG`.
const INHERITED: [(&str, &str); 19] = [
    ("host", "HOST"),
    ("hostaddr", "HOSTADDR"),
    ("port", "PORT"),
    ("dbname", "DATABASE"),
    ("user", "USER"),
    ("password", "PASSWORD"),
    ("passfile", "PASSFILE"),
    ("options", "OPTIONS"),
    ("application_name", "APPNAME"),
    ("connect_timeout", "CONNECT_TIMEOUT"),
    ("channel_binding", "CHANNELBINDING"),
    ("target_session_attrs", "TARGETSESSIONATTRS"),
    ("gssencmode", "GSSENCMODE"),
    ("sslmode", "SSLMODE"),
    ("sslrootcert", "SSLROOTCERT"),
    ("sslcert", "SSLCERT"),
    ("sslkey", "SSLKEY"),
    ("sslcrl", "SSLCRL"),
    ("ssl_min_protocol_version", "SSLMINPROTOCOLVERSION"),
];
const FILES: [&str; 5] = ["passfile", "sslcert", "sslcrl", "sslkey", "sslrootcert"];

/// The next `keyword = value`, where the value may be in quotes.
static PAIR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|[^\s'\\])(?:\\.|[^\s\\])*)|$)")
        .expect("it is fixed")
});
static BACKSLASH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\(.)").expect("it is fixed"));

#[derive(Default)]
pub(super) struct Options(pub(super) BTreeMap<String, String>);

pub(super) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub(super) fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

fn unescaped(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// So that commands find an option's file from any folder. `None` if it names none by a relative path.
fn with_absolute_path(pair: &str) -> Option<String> {
    let (name, value) =
        pair.split_once('=').filter(|(name, value)| FILES.contains(name) && *value != "system")?;
    let path = Some(PathBuf::from(unescaped(value))).filter(|path| path.is_relative())?;
    Some(format!("{name}={}", escaped(std::path::absolute(path).ok()?.to_str()?)))
}

fn with_query(start: &str, pairs: impl Iterator<Item = String>) -> String {
    let is_secret =
        |pair: &String| pair.split('=').next().is_some_and(|name| unescaped(name).ends_with("password"));
    let pairs = pairs.filter(|pair| !is_secret(pair)).map(|pair| with_absolute_path(&pair).unwrap_or(pair));
    let query = Vec::from_iter(pairs).join("&");
    if query.is_empty() { start.to_owned() } else { format!("{start}?{query}") }
}

impl Options {
    /// Also gives a URL that says the same without the password.
    pub(super) fn parse(text: &str) -> Result<(Self, String), &'static str> {
        match text.trim().split_once("://") {
            Some((scheme @ ("postgres" | "postgresql"), rest)) => Self::of_url(scheme, rest),
            _ => Self::of_pairs(text.trim()),
        }
    }

    fn set(&mut self, name: &str, value: String) {
        let (name, value) = match (name, &*value) {
            ("ssl", "true") | ("requiressl", "1") => ("sslmode", "require".into()),
            _ => (name, value),
        };
        if !value.is_empty() {
            self.0.insert(name.into(), value);
        }
    }

    fn of_url(scheme: &str, rest: &str) -> Result<(Self, String), &'static str> {
        // Whatever lies before the last `@` of the URL's start is credentials, escaped or not.
        let begins_query = |&at: &usize| rest[at..].split('@').next().is_some_and(|part| part.contains('='));
        let (start, query) =
            rest.split_at(rest.match_indices('?').map(|(at, _)| at).find(begins_query).unwrap_or(rest.len()));
        let (credentials, place) = start.rsplit_once('@').unwrap_or(("", start));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (servers, name) = place.trim_end_matches('?').split_once('/').unwrap_or((place, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) = servers
            .split(',')
            .map(|server| {
                server.rsplit_once(':').filter(|(_, port)| !port.contains(']')).unwrap_or((server, ""))
            })
            .map(|(host, port)| (host.trim_matches(['[', ']']), port))
            .unzip();
        let (mut options, hosts) = (Self::default(), hosts.join(","));
        let ports = if ports.concat().is_empty() { String::new() } else { ports.join(",") };
        for (name, value) in
            [("user", user), ("password", password), ("dbname", name), ("host", &hosts), ("port", &ports)]
        {
            options.set(name, unescaped(value));
        }
        let pairs = query.trim_start_matches('?').split('&').filter(|pair| !pair.is_empty());
        for pair in pairs.clone() {
            let (name, value) = pair.split_once('=').ok_or("an option in the URL has no =")?;
            options.set(&unescaped(name), unescaped(value));
        }
        let start = format!("{scheme}://{user}{}{place}", if user.is_empty() { "" } else { "@" });
        Ok((options, with_query(&start, pairs.map(str::to_owned))))
    }

    fn of_pairs(mut text: &str) -> Result<(Self, String), &'static str> {
        let mut options = Self::default();
        loop {
            let pair = PAIR.captures(text).ok_or(
                "write a URL such as postgres://user@host/database, or pairs such as \"host=db user=messor\"",
            )?;
            let value = pair.get(2).or(pair.get(3)).map_or("", |value| value.as_str());
            options.set(&pair[1], BACKSLASH.replace_all(value, "$1").into_owned());
            text = &text[pair[0].len()..];
            if text.is_empty() {
                let pairs = options.0.iter().map(|(name, value)| format!("{name}={}", escaped(value)));
                let url = with_query("postgres://", pairs);
                return Ok((options, url));
            }
        }
    }

    pub(super) fn take(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    /// Adds what is not given from the service's section, and then from the variables.
    pub(super) fn complete(&mut self) -> Result<(), String> {
        if let Some(service) = self.take("service").or_else(|| variable("PGSERVICE")) {
            for (name, value) in
                section(&service).ok_or(format!("no service file has a section [{service}]"))?
            {
                self.0.entry(name).or_insert(value);
            }
        }
        // What is given beats the variables, also where it asks for no TLS and they name a root.
        let declines_tls = self.0.get("sslmode").is_some_and(|mode| mode == "disable");
        for (name, ending) in
            INHERITED.into_iter().filter(|(name, _)| !(declines_tls && name.starts_with("ssl")))
        {
            if let Some(value) = variable(&format!("PG{ending}")) {
                self.0.entry(name.into()).or_insert(value);
            }
        }
        Ok(())
    }
}

fn section(service: &str) -> Option<Vec<(String, String)>> {
    let own = variable("PGSERVICEFILE")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".pg_service.conf")));
    let shared = PathBuf::from(variable("PGSYSCONFDIR").unwrap_or("/etc/postgresql-common".into()));
    own.into_iter().chain([shared.join("pg_service.conf")]).find_map(|path| {
        let text = std::fs::read_to_string(path).ok()?;
        let mut lines =
            text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.starts_with('#'));
        lines.find(|line| *line == format!("[{service}]"))?;
        let pairs = lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
        Some(pairs.map(|(name, value)| (name.trim().into(), value.trim().into())).collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_forms_say_the_same() {
        let read = |text| Options::parse(text).unwrap().0.0;
        for text in [
            "postgresql://me@db,[::1]/a b?port=1,2&ssl=true",
            "postgres://other:9/x?host=db,::1&port=1,2&user=me&dbname=a%20b&sslmode=require",
            " host = db,::1 port='1,2'\tuser=me dbname=a\\ b requiressl=1 options=",
        ] {
            assert_eq!(read(text), read("postgres://me@db:1,[::1]:2/a%20b?sslmode=require"), "{text}");
        }
        assert!(["", "db", "user='me", "mysql://db"].iter().all(|text| Options::parse(text).is_err()));
    }

    #[test]
    fn quoted_values_survive_and_so_does_their_url() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let value: String =
                (0..6).map(|_| rng.choice(Vec::from_iter("a '\\=&?@%é/:".chars())).unwrap()).collect();
            let quoted = value.replace('\\', r"\\").replace('\'', r"\'");
            let (mut options, url) = Options::parse(&format!("user='{quoted}' password='{quoted}'")).unwrap();
            assert_eq!(options.take("password"), Some(value));
            assert_eq!(Options::parse(&url).unwrap().0.0, options.0);
        }
    }
}
