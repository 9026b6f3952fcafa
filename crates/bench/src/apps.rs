//! The React and Vue apps in `apps/`: bundles them, and makes every URL that each one answers.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::Result;

/// Media types and bodies, by path and query.
pub(crate) type Site = BTreeMap<String, (&'static str, Vec<u8>)>;

pub(crate) struct App {
    /// Of its script, and the first label of its host.
    pub(crate) name: &'static str,
    /// The route that has a bundle of its own.
    lazy_route: &'static str,
    /// Each list's name, pages, and items to a page.
    lists: [(&'static str, usize, usize); 2],
}

pub(crate) const APPS: [App; 2] = [
    App { name: "library", lazy_route: "about", lists: [("books", 4, 5), ("authors", 3, 3)] },
    App { name: "museum", lazy_route: "visit", lists: [("objects", 5, 4), ("events", 3, 3)] },
];

/// Installs the locked packages, and gives the bundles of both apps.
pub(crate) fn bundle() -> Result<Site> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("apps");
    let assets = tempfile::tempdir()?;
    let build = format!("--outdir={}", assets.path().display());
    for arguments in [["ci", "--ignore-scripts", "--no-audit", "--no-fund"], ["run", "build", "--", &build]] {
        let run = Command::new("npm").args(arguments).current_dir(&folder).output();
        let run = run.map_err(|error| format!("cannot run npm in {}: {error}", folder.display()))?;
        if !run.status.success() {
            return Err(
                format!("npm {} failed: {}", arguments[0], String::from_utf8_lossy(&run.stderr)).into()
            );
        }
    }
    let mut bundles = Site::new();
    for file in fs::read_dir(assets.path())? {
        let file = file?;
        let path = format!("/assets/{}", file.file_name().display());
        bundles.insert(path, ("text/javascript", fs::read(file.path())?));
    }
    Ok(bundles)
}

impl App {
    /// Its routes, API answers and pictures, all of which a reader can reach. Every route is the same
    /// empty shell, and no item's address can be counted up to.
    pub(crate) fn site(&self) -> Site {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut words = |count: usize| {
            let word = |_| (0..rng.usize(3..9)).map(|_| rng.lowercase()).collect::<String>();
            (0..count).map(word).collect::<Vec<_>>().join(" ")
        };
        let answer = |value: Value| ("application/json", value.to_string().into_bytes());
        let mut site =
            Site::from(["/".to_owned(), format!("/{}", self.lazy_route)].map(|path| (path, self.shell())));
        for (kind, pages, per_page) in self.lists {
            site.insert(format!("/{kind}"), self.shell());
            for page in 1..=pages {
                let mut items = Vec::new();
                for title in (0..per_page).map(|_| words(2)).collect::<Vec<_>>() {
                    let slug = title.replace(' ', "-");
                    let picture = format!(
                        r#"<svg xmlns="http://www.w3.org/2000/svg"><text y="20">{title}</text></svg>"#
                    );
                    site.extend([
                        (format!("/{kind}/{slug}"), self.shell()),
                        (format!("/api/{kind}/{slug}"), answer(json!({"title": title, "text": words(60)}))),
                        (format!("/api/{kind}/{slug}/notes"), answer(json!({"text": words(20)}))),
                        (format!("/pictures/{slug}.svg"), ("image/svg+xml", picture.into_bytes())),
                    ]);
                    items.push(json!({"slug": slug, "title": title}));
                }
                site.insert(
                    format!("/api/{kind}?page={page}"),
                    answer(json!({"items": items, "pages": pages})),
                );
            }
        }
        site
    }

    fn shell(&self) -> (&'static str, Vec<u8>) {
        let name = self.name;
        let html = format!(
            "<!doctype html><meta charset=\"utf-8\"><title>{name}</title>\
             <script type=\"module\" src=\"/assets/{name}.js\"></script><div id=\"app\"></div>"
        );
        ("text/html", html.into_bytes())
    }
}
