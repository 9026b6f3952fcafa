//! Reads `--secrets` and `--cookies`. No message quotes either file.

use std::collections::BTreeMap;
use std::path::Path;

use messor_model::Secret;
use toml::de::{DeTable, DeValue};
use url::Url;

use crate::error::{Error, Result};
use crate::values::SitePattern;

const MAX_SIZE: u64 = 16 << 20;
const HTTP_ONLY: &str = "#HttpOnly_";
const TABLE: &str =
    "write [sites.\"example.org\"], and under it user = \"…\" and password = \"…\", all in quotes";

/// A line's number, and what is wrong with it.
type Parsed<T> = std::result::Result<T, (usize, &'static str)>;

#[derive(Clone, Debug)]
pub struct Password {
    pub user: Secret<String>,
    pub password: Secret<String>,
    /// Whether it may go without TLS, or to a server with a faulty certificate.
    pub plain_http: bool,
}

#[derive(Clone, Debug)]
pub struct ImportedCookie {
    /// One that could have set it.
    pub url: Url,
    pub set_cookie: Secret<String>,
    /// In seconds since 1970.
    pub expires: Option<i64>,
}

#[derive(Clone, Debug, Default)]
pub struct Secrets {
    /// By site, or by `*.name`.
    pub passwords: BTreeMap<String, Password>,
    pub cookies: Vec<ImportedCookie>,
}

impl Secrets {
    pub(crate) fn read(passwords: Option<&Path>, cookies: Option<&Path>) -> Result<Self> {
        Ok(Self { passwords: read(passwords, parse_passwords)?, cookies: read(cookies, parse_cookies)? })
    }
}

fn read<T: Default>(path: Option<&Path>, parse: fn(&str) -> Parsed<T>) -> Result<T> {
    let Some(path) = path else { return Ok(T::default()) };
    let wrong = |problem: String| Error::JobFile { path: path.to_owned(), problem };
    if std::fs::metadata(path).is_ok_and(|file| file.len() > MAX_SIZE) {
        return Err(wrong("it may have 16 MiB at most".into()));
    }
    let bytes = std::fs::read(path).map_err(|error| wrong(error.to_string()))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    // A letter that was misread would make a wrong password, and a few of those can lock an account.
    let misread =
        text.lines().position(|line| line.contains('\u{fffd}') && !line.trim_start().starts_with('#'));
    let parsed =
        misread.map_or_else(|| parse(&text), |at| Err((at + 1, "this is not UTF-8; save the file as UTF-8")));
    parsed.map_err(|(line, problem)| wrong(format!("line {line}: {problem}")))
}

fn parse_passwords(text: &str) -> Parsed<BTreeMap<String, Password>> {
    let at = |offset: usize, problem| {
        (text.as_bytes()[..offset].iter().filter(|byte| **byte == b'\n').count() + 1, problem)
    };
    let syntax =
        "this is not TOML; a value needs plain quotes, single ones if it has a backslash or a double quote";
    let file = DeTable::parse(text).map_err(|error| at(error.span().map_or(0, |span| span.start), syntax))?;
    let mut passwords = BTreeMap::new();
    for (key, sites) in file.get_ref() {
        let sites = sites.get_ref().as_table().filter(|_| key.get_ref() == "sites");
        for (name, table) in sites.ok_or_else(|| at(key.span().start, TABLE))? {
            let wrong = |problem| at(name.span().start, problem);
            let table = table.get_ref().as_table().ok_or_else(|| wrong(TABLE))?;
            let (mut user, mut password, mut plain_http) = (None, None, false);
            for (key, value) in table {
                match (&**key.get_ref(), value.get_ref()) {
                    ("user", DeValue::String(text)) => user = Some(Secret::new(text.to_string())),
                    ("password", DeValue::String(text)) => password = Some(Secret::new(text.to_string())),
                    ("plain-http", DeValue::Boolean(choice)) => plain_http = *choice,
                    ("plain-http", _) => {
                        return Err(at(key.span().start, "write true or false, without quotes"));
                    }
                    _ => return Err(at(key.span().start, TABLE)),
                }
            }
            let SitePattern(site) = name
                .get_ref()
                .parse()
                .map_err(|_| wrong("a site reads like example.org or *.example.org"))?;
            let (user, password) = user.zip(password).ok_or_else(|| wrong(TABLE))?;
            if passwords.insert(site, Password { user, password, plain_http }).is_some() {
                return Err(wrong("there are two tables for this site"));
            }
        }
    }
    if passwords.is_empty() { Err((1, TABLE)) } else { Ok(passwords) }
}

fn parse_cookies(text: &str) -> Parsed<Vec<ImportedCookie>> {
    const FORMAT: &str = "this is no cookie of a Netscape cookie file, which has seven fields parted by tabs";
    let lines = text.lines().map(str::trim).zip(1..);
    let lines =
        lines.filter(|(line, _)| !line.is_empty() && (!line.starts_with('#') || line.starts_with(HTTP_ONLY)));
    let cookies: Vec<_> =
        lines.map(|(line, number)| parse_cookie(line).ok_or((number, FORMAT))).collect::<Parsed<_>>()?;
    if cookies.is_empty() { Err((1, "the file has no cookies")) } else { Ok(cookies) }
}

fn parse_cookie(line: &str) -> Option<ImportedCookie> {
    let (http_only, line) = line.strip_prefix(HTTP_ONLY).map_or(("", line), |rest| ("; HttpOnly", rest));
    // Copying from a terminal or a mail turns tabs into spaces.
    let fields = if line.contains('\t') {
        Vec::from_iter(line.split('\t'))
    } else {
        line.split_whitespace().collect()
    };
    let ([host, is_wide, path, is_secure, expires, name], value) = fields.split_first_chunk()?;
    let flag = |text: &str| text.trim().to_ascii_lowercase().parse::<bool>().ok();
    let (value, mut url) =
        (value.join(" "), Url::parse(&format!("https://{}", host.trim().trim_start_matches('.'))).ok()?);
    url.set_port(None).ok()?;
    let domain = if flag(is_wide)? { format!("; Domain={}", url.host_str()?) } else { String::new() };
    let secure = if flag(is_secure)? { "; Secure" } else { "" };
    let expires = if expires.trim().is_empty() { 0.0 } else { expires.trim().parse::<f64>().ok()? };
    let set_cookie = Secret::new(format!("{name}={value}; Path={path}{domain}{secure}{http_only}"));
    Some(ImportedCookie { url, set_cookie, expires: (expires > 0.0).then_some(expires as i64) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cookies_are_read_as_add_ons_and_editors_leave_them() {
        for line in ["#HttpOnly_.a.test\tTRUE\t/\tFALSE\t0\tk\tv", "#HttpOnly_.a.test  true / false -1 k v "]
        {
            let [cookie] = &parse_cookies(&format!("# Netscape\n\n{line}\n")).unwrap()[..] else { panic!() };
            assert_eq!(cookie.set_cookie.expose(), "k=v; Path=/; Domain=a.test; HttpOnly");
        }
        assert_eq!(parse_cookie("a.test\tFALSE\t/\tTRUE\t17.5\tempty").unwrap().expires, Some(17));
        assert_eq!(parse_cookies("\n[{\"name\": \"k\"}]").unwrap_err().0, 2);
    }

    #[test]
    fn any_mistake_is_placed_by_its_line() {
        let good = "[sites.\"www.a.test\"]\nuser = 'u'\npassword = 'p'\n";
        assert!(!parse_passwords(good).unwrap()["a.test"].plain_http);
        for (from, to, line) in
            [("'p'", "7", 3), ("'p'", "p", 3), ("user", "name", 2), ("\"", "", 1), ("sites", "site", 1)]
        {
            assert_eq!(parse_passwords(&good.replace(from, to)).unwrap_err().0, line, "{to}");
        }
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut text: Vec<char> = format!("{good}a.test\tTRUE\t/\tFALSE\t0\tk\té").chars().collect();
            (0..rng.usize(..4)).for_each(|_| text.swap(rng.usize(..40), rng.usize(..70)));
            let text = String::from_iter(text);
            let lines = [parse_passwords(&text).err(), parse_cookies(&text).err()].into_iter().flatten();
            assert!(lines.map(|(line, _)| line).all(|line| (1..=4).contains(&line)), "{text}");
        }
    }
}
