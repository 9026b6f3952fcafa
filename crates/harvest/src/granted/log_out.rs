//! Knows a link that logs out, by its URL or by what it says.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::LazyLock;

use hashbrown::HashSet;
use percent_encoding::percent_decode_str;
use regex::bytes::Regex;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

/// In lower case, with nothing between their parts.
const WORDS: &str = "logout logoff signout signoff logmeout endsession abmelden abmeldung ausloggen deconnexion \
    déconnexion sedéconnecter deconnecter déconnecter sair terminarsessao terminarsessão encerrarsessao encerrarsessão salir \
    cerrarsesion cerrarsesión desconectar esci disconnetti uitloggen afmelden logud logaf loggut loggaut \
    kirjauduulos wyloguj wylogujsię odhlasit odhlásit odhlásitse odjava kijelentkezes kijelentkezés deconectare \
    çıkışyap oturumukapat выход выйти вийти αποσύνδεση ログアウト 登出 注销 退出登录 로그아웃 تسجيلالخروج התנתק";
/// An article about logging out has more to its name.
const MOST_PARTS: usize = 3;
const LONGEST_LABEL: usize = 600;
const MOST_KNOWN: usize = 1_000_000;

/// The links that only their words gave away. They are kept in a file, since a resumed harvest does not read their pages again.
#[derive(Default)]
pub(super) struct Known {
    hashes: HashSet<u64>,
    file: PathBuf,
}

impl Known {
    pub(super) fn read(file: PathBuf) -> io::Result<Self> {
        let text = if file.exists() { fs::read_to_string(&file)? } else { String::new() };
        Ok(Self { hashes: text.lines().filter_map(|line| line.parse().ok()).collect(), file })
    }

    pub(super) fn has(&self, url: &Url) -> bool {
        self.hashes.contains(&xxh3_64(url.as_str().as_bytes()))
    }

    pub(super) fn add(&mut self, url: &Url) -> io::Result<()> {
        let hash = xxh3_64(url.as_str().as_bytes());
        if self.hashes.len() >= MOST_KNOWN || !self.hashes.insert(hash) {
            return Ok(());
        }
        File::options().create(true).append(true).open(&self.file)?.write_all(format!("\n{hash}").as_bytes())
    }
}

fn says_it(text: &str) -> bool {
    let text = text.to_lowercase();
    let parts = Vec::from_iter(
        text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).take(MOST_PARTS + 1),
    );
    let runs = (1..=parts.len()).flat_map(|length| parts.windows(length)).map(<[&str]>::concat);
    // A short word may be part of any name.
    let is_word = |run: String| {
        WORDS.split(' ').any(|word| {
            word == run && (word.len() > 5 || run == parts.concat())
                || word == "logout" && run.ends_with(word)
        })
    };
    parts.len() <= MOST_PARTS && runs.into_iter().any(is_word)
}

pub(super) fn is_named_so(url: &Url) -> bool {
    // Its stylesheet or its picture logs nobody out.
    !messor_model::volatile::is_file(url.path())
        && url.path().split(['/', ';']).chain(url.query().unwrap_or_default().split(['&', '='])).any(|part| {
            let part = percent_decode_str(part).decode_utf8_lossy();
            part.split('/').any(says_it)
        })
}

/// `at` is where a link's address ends.
pub(super) fn is_labelled_so(page: &[u8], at: usize) -> bool {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"(?is-u)\A[^>]*>(.*?)</a",
            r"(?s-u)<[^>]*>|&nbsp;",
            r#"(?i-u)\s(?:alt|title|aria-label)\s*=\s*["']([^"']*)"#,
        ]
        .map(|pattern| Regex::new(pattern).expect("the patterns are valid"))
    });
    let [link, markup, label] = &*PATTERNS;
    let before = at.saturating_sub(LONGEST_LABEL);
    let start =
        page.get(before..at).and_then(|tag| memchr::memrchr(b'<', tag)).map_or(at, |start| before + start);
    let says = |text: &[u8]| says_it(&String::from_utf8_lossy(text));
    page.get(start..page.len().min(at + LONGEST_LABEL)).and_then(|rest| link.captures(rest)).is_some_and(
        |link| {
            says(&markup.replace_all(&link[1], b" "))
                || label.captures_iter(&link[0]).any(|label| says(&label[1]))
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_that_log_out_are_told_from_pages_about_it() {
        let is_so = |path: &str| is_named_so(&format!("http://a.test{path}").parse().unwrap());
        for path in [
            "/logout",
            "/users/sign_out",
            "/wp-login.php?action=logout",
            "/index.php?title=Special:UserLogout",
            "/sair",
        ] {
            assert!(is_so(path), "{path}");
        }
        for path in ["/how-to-log-out-of-it", "/logout.png", "/vai-sair", "/blog/outside", "/catalog-outlet"]
        {
            assert!(!is_so(path), "{path}");
        }
        let is_labelled = |page: &str| is_labelled_so(page.as_bytes(), page.find("/q").unwrap() + 2);
        for link in [
            "<a href=/q class=x><i></i> Se déconnecter</A>",
            "<a aria-label='Log out' href=/q></a>",
            "<a href=/q><img alt=\"Sair\"></a>",
        ] {
            assert!(is_labelled(link), "{link}");
        }
        assert!(!is_labelled("<i title='Log out'><a href=/q>News</a><a>Log out</a>"));
    }
}
