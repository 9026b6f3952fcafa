//! A generated site: a template with its noise, around sections whose real pages are known.

use std::rc::Rc;

use fastrand::Rng;

use crate::language::{Language, rng_for};
use crate::{sections, traps};

pub(crate) const ORIGIN: &str = "http://site.test";
pub(crate) const CDN: &str = "http://cdn.test";

#[derive(Clone)]
pub(crate) enum Reply {
    /// What stands in the template, and what is added to its head.
    Page(String, &'static str),
    File(&'static str, String),
    /// A page that sets a cookie.
    Changed(String),
    Redirect(String),
    Status(u16),
    Challenge,
    Silence,
}

/// A reply, and which real page or file it is.
pub(crate) type Served = Option<(Reply, Option<String>)>;

pub(crate) fn junk(main: String) -> Served {
    Some((Reply::Page(main, ""), None))
}

pub(crate) fn real(name: &str, main: String) -> Served {
    Some((Reply::Page(main, ""), Some(name.to_owned())))
}

pub(crate) fn link(url: &str, label: &str) -> String {
    format!("<a href=\"{}\">{label}</a> ", url.replace('&', "&amp;"))
}

/// Takes a path with its query, and chance that differs with each request.
type Server = Box<dyn Fn(&str, &mut Rng) -> Served>;

pub(crate) struct Section {
    pub(crate) about: String,
    pub(crate) entrance: String,
    pub(crate) real: Vec<String>,
    pub(crate) is_trap: bool,
    pub(crate) serve: Server,
}

pub(crate) struct Site {
    pub(crate) sections: Vec<Section>,
    pub(crate) about: String,
    language: Rc<Language>,
    menu: String,
    footer: String,
    noise: Vec<&'static str>,
    noise_is_on_top: bool,
    has_soft_404: bool,
    has_way_back: bool,
}

const NOISES: [&str; 7] = ["clock", "counter", "token", "teasers", "saying", "banner", "beacon"];

impl Site {
    pub(crate) fn generate(seed: u64) -> Self {
        let mut rng = rng_for(("site", seed));
        let language = Rc::new(Language::new(&mut rng));
        let mut sections: Vec<Section> = (0..rng.usize(1..4))
            .map(|n| sections::any(&language, &mut rng, &format!("part{}", ["a", "b", "c"][n])))
            .collect();
        if rng.u8(..4) == 0 {
            sections.push(sections::failing(&language, &mut rng, "closed"));
        }
        for name in ["extra", "more"].into_iter().take([0, 1, 1, 2][rng.usize(..4)]) {
            sections.push(traps::any(&language, &mut rng, name));
        }
        rng.shuffle(&mut sections);
        Self::around(language, sections, &mut rng)
    }

    pub(crate) fn around(language: Rc<Language>, sections: Vec<Section>, rng: &mut Rng) -> Self {
        let noise: Vec<&str> = NOISES.into_iter().filter(|_| rng.u8(..5) == 0).collect();
        let size = [0, 10, 60][rng.usize(..3)];
        let entrances =
            sections.iter().map(|section| link(&section.entrance, &language.phrase(&section.entrance, 2)));
        Self {
            menu: entrances.chain((0..size).map(|n| link("/", &language.phrase(("menu", n), 2)))).collect(),
            footer: language.words(rng, 3 + size * 2),
            about: format!("{}, template {size}, noise {noise:?}", language.name),
            noise_is_on_top: rng.bool(),
            has_soft_404: rng.u8(..4) == 0,
            has_way_back: rng.u8(..8) == 0,
            language,
            sections,
            noise,
        }
    }

    fn noise(&self, name: &str, visit: u32, rng: &mut Rng) -> String {
        let language = &self.language;
        let caption = language.phrase(name, 2);
        match name {
            "clock" => format!(
                "<p>{}</p>",
                language.figure(format!("{}:{:02}:{:02}", 9 + visit / 3600, visit / 60 % 60, visit % 60))
            ),
            "counter" => {
                format!("<p>{caption} <b>{}</b></p>", language.figure(48_211 + visit * 3 + rng.u32(..3)))
            }
            "token" => format!("<p>{caption}: {:x}</p>", rng.u64(..)),
            "teasers" => (0..3).map(|_| link("/", &language.phrase(("teaser", rng.u32(..500)), 4))).collect(),
            "saying" => format!("<h3>{caption}</h3><p>{}</p>", language.words(rng, 25)),
            "banner" => format!("<img src=/banners/{}.png>", rng.u32(..12)),
            _ => format!("<script>void {}</script>", rng.u32(..)),
        }
    }

    pub(crate) fn dress(&self, path: &str, main: &str, head: &str, visit: u32, rng: &mut Rng) -> String {
        let noise: String = self.noise.iter().map(|name| self.noise(name, visit, rng)).collect();
        let (top, bottom) = if self.noise_is_on_top { (&*noise, "") } else { ("", &*noise) };
        let back: String = url::form_urlencoded::byte_serialize(path.as_bytes()).collect();
        let login = (self.has_way_back && !path.starts_with("/login"))
            .then(|| link(&format!("/login?back={back}"), &self.language.term("log in")));
        format!(
            "<meta charset=utf-8><title>{}</title>{head}<link rel=stylesheet href=/site.css><nav>{}{}</nav>{top}\
             <main>{main}</main>{bottom}<footer>{}</footer>",
            self.language.phrase("name", 2),
            self.menu,
            login.unwrap_or_default(),
            self.footer,
        )
    }

    /// Also gives the section that answered.
    pub(crate) fn serve(&self, path: &str, rng: &mut Rng) -> (Option<usize>, Reply, Option<String>) {
        for (number, section) in self.sections.iter().enumerate() {
            if let Some((reply, real)) = (section.serve)(path, rng) {
                return (Some(number), reply, real);
            }
        }
        let reply = match path {
            "/" => Reply::Page(self.language.words(&mut rng_for("home"), 50), ""),
            "/site.css" => Reply::File("text/css", "p {}".into()),
            _ if path.starts_with("/banners/") => Reply::File("image/png", path.into()),
            _ if path.starts_with("/login?") => Reply::Page(self.language.phrase("password", 8), ""),
            _ if self.has_soft_404 && path != "/robots.txt" => Reply::Page(
                format!("<p>{} {path}</p>{}", self.language.phrase("sorry", 9), link("help/", "?")),
                "",
            ),
            _ => Reply::Status(404),
        };
        (None, reply, None)
    }
}
