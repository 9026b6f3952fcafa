//! Knows a link that logs out, by its URL or by what it says.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::bytes::Regex;
use url::Url;

/// In lower case, with nothing between their parts.
const WORDS: &str = "logout logoff signout signoff logmeout endsession abmelden abmeldung ausloggen deconnexion \
    déconnexion sedéconnecter deconnecter déconnecter sair terminarsessao terminarsessão encerrarsessao encerrarsessão salir \
    cerrarsesion cerrarsesión desconectar esci disconnetti uitloggen afmelden logud logaf loggut loggaut \
    kirjauduulos wyloguj wylogujsię odhlasit odhlásit odhlásitse odjava kijelentkezes kijelentkezés deconectare \
    çıkışyap oturumukapat выход выйти вийти αποσύνδεση ログアウト 登出 注销 退出登录 로그아웃 تسجيلالخروج התנתק";
/// An article about logging out has more to its name.
const MOST_PARTS: usize = 3;
const LONGEST_LABEL: usize = 600;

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

/// `rest` is a page from the end of a link's address on.
pub(super) fn is_labelled_so(rest: &[u8]) -> bool {
    static LABEL: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"(?is-u)\A[^>]*>(.*?)</a", r"(?s-u)<[^>]*>|&nbsp;"]
            .map(|pattern| Regex::new(pattern).expect("the patterns are valid"))
    });
    let label = LABEL[0].captures(&rest[..rest.len().min(LONGEST_LABEL)]);
    label.is_some_and(|label| says_it(&String::from_utf8_lossy(&LABEL[1].replace_all(&label[1], b" "))))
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
        assert!(
            is_labelled_so("\" class=x><i></i> Se déconnecter</A>".as_bytes())
                && !is_labelled_so(b"\">News</a><a>Log out</a>")
        );
    }
}
