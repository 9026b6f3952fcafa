//! Real sites, most of which look like junk in one way.

use messor_model::DomainKind::Ordinary;
use messor_model::domain_name;

use crate::country::{Group, Land, Reply, links, page_number, path_of};
use crate::language::{Language, rng_for};

fn all_pages(sites: &[String], pages: impl Fn(&str) -> usize) -> Vec<String> {
    sites
        .iter()
        .flat_map(|site| (0..pages(site)).map(move |page| format!("{site}{}", path_of(page))))
        .collect()
}

/// A page of a tree or of a flat site, with a text of its own.
pub(crate) fn page(language: &Language, site: &str, page: usize, pages: usize, is_tree: bool) -> String {
    let own = if is_tree { page * 3 + 1..pages.min(page * 3 + 4) } else { 0..pages };
    let text = language.words(&mut rng_for((site, page)), 30);
    format!("<h1>{}</h1><p>{text}</p>{}", language.phrase(site, 2), links(language, own.map(path_of)))
}

/// They share a builder's words, and link to one another. One has a guest book with a link to `spam`.
pub(crate) fn firms(land: &mut Land, spam: Option<String>) -> Group {
    let (language, firms) = (land.language.clone(), land.firms.clone());
    let size = |site: &str| [1, 1, 3, 8, 20, 45, 160][rng_for(site).usize(..7)];
    let group = Group::new("firms".into(), Ordinary, firms.to_vec(), move |site, path, _| {
        let Some(n) = page_number(path, size(site)) else { return Reply::Missing };
        let is_tree = size(site) > 40 || rng_for((site, "tree")).bool();
        let others = [firms[rng_for((site, n)).usize(..firms.len())].clone()].into_iter();
        let others =
            others.chain(spam.clone().filter(|_| site == firms[0])).map(|other| format!("http://{other}/"));
        let footer = language.phrase("builder", 20) + &links(&language, others);
        Reply::Page(page(&language, site, n, size(site), is_tree) + &footer, Some(format!("{site}{path}")))
    });
    Group { real: all_pages(&land.firms, size), addresses: (1..20).collect(), ..group }
}

/// Shops with one home page, and the same pages but for a few.
pub(crate) fn chain(land: &mut Land) -> Group {
    let (count, pages, shows_name) = (land.rng.usize(6..40), land.rng.usize(2..14), land.rng.bool());
    let (language, shops, own) = (land.language.clone(), land.names(count), land.rng.usize(1..pages));
    let only_a_number = land.rng.bool();
    let about = format!("chain of {count} with page {own} of {pages} their own");
    let group = Group::new(about, Ordinary, shops.clone(), move |site, path, _| {
        let Some(n) = page_number(path, pages) else { return Reply::Missing };
        let text = match n == own {
            true if only_a_number => {
                format!("{} {}", language.phrase("call", 5), rng_for(site).u32(10_000_000..))
            }
            true => language.phrase(site, 12),
            false => language.phrase(("chain", n), 15),
        };
        let html = format!(
            "<h1>{}</h1><p>{text}</p>{}",
            if shows_name { site } else { "" },
            links(&language, (0..pages).map(path_of))
        );
        Reply::Page(html, (n == own).then(|| format!("{site}{path}")))
    });
    Group { real: shops.iter().map(|shop| format!("{shop}{}", path_of(own))).collect(), ..group }
}

/// A server's own listing of folders. Most are empty.
pub(crate) fn listings(land: &mut Land) -> Group {
    let sites = land.names(30);
    let full: Vec<String> = sites.iter().step_by(6).cloned().collect();
    let real = full.iter().flat_map(|site| (0..5).map(move |n| format!("{site}/d{n}/scan.jpg"))).collect();
    let group = Group::new("listings".into(), Ordinary, sites, move |site, path, _| {
        let entries: Vec<String> = match (full.iter().any(|own| own == site), path) {
            (true, "/") => (0..5).map(|n| format!("d{n}/")).collect(),
            (true, _) if path.ends_with("/scan.jpg") => return Reply::File(format!("{site}{path}")),
            (true, _) if path.len() == 4 && path.ends_with('/') => vec!["scan.jpg".into()],
            (false, "/") => vec!["cgi-bin/".into()],
            _ => return Reply::Missing,
        };
        let rows: String = entries.iter().map(|name| format!("<a href={name}>{name}</a>")).collect();
        Reply::Page(
            format!(
                "<h1>Index of {path}</h1>Name Last modified Size {rows}<address>Server at {site}</address>"
            ),
            None,
        )
    });
    // The empty ones are as good as parked.
    Group { real, kind: messor_model::DomainKind::Unknown, ..group }
}

/// Large sites of one owner that nobody else links to. A missing page offers others.
pub(crate) fn newspapers(land: &mut Land) -> Group {
    let (language, papers, missing) =
        (land.language.clone(), land.names(4), land.pick(&["404", "soft", "teasers"]));
    let (sisters, pages) = (papers.clone(), 400);
    let group = Group::new(
        format!("newspapers with {missing}"),
        Ordinary,
        papers.clone(),
        move |site, path, chance| {
            let sister = |n: usize| format!("http://{}{}", sisters[n % 4], path_of(n % pages));
            match page_number(path, pages) {
                Some(n) => {
                    let also = links(&language, [sister(rng_for((site, n)).usize(..))]);
                    Reply::Page(page(&language, site, n, pages, true) + &also, Some(format!("{site}{path}")))
                }
                None if missing == "404" || path == "/robots.txt" => Reply::Missing,
                None => {
                    let teasers = (0..3)
                        .filter(|_| missing == "teasers")
                        .map(|_| sister(chance.usize(..)))
                        .chain(["/".into()]);
                    Reply::Page(
                        format!(
                            "<p>{} {path}</p>{}",
                            language.phrase("sorry", 12),
                            links(&language, teasers)
                        ),
                        None,
                    )
                }
            }
        },
    );
    Group { real: all_pages(&papers, |_| pages), ..group }
}

/// Small blogs on one address, which a catalogue lists or which are known only from one another.
pub(crate) fn platform(land: &mut Land) -> Group {
    let (language, domain, count) =
        (land.language.clone(), land.names(1).remove(0), land.rng.usize(150..400));
    let (reach, unknown) =
        (land.pick(&["catalogue", "blogrolls"]), land.pick(&["404", "redirect", "portal", "free name"]));
    let blogs: Vec<String> = (0..count).map(|n| format!("b{n}.{domain}")).collect();
    let size = |site: &str| [1, 2, 3, 12][rng_for(site).usize(..4)];
    let about = format!("platform of {count} by {reach} with {unknown}");
    let group = Group::new(about, Ordinary, vec![domain], move |site, path, chance| {
        let home = |n: usize| format!("http://b{n}.{}/", domain_name(site));
        let number = site
            .split('.')
            .next()
            .and_then(|label| label.strip_prefix('b')?.parse().ok())
            .filter(|n: &usize| *n < count);
        match (number, page_number(path, size(site))) {
            _ if site == domain_name(site) && path == "/" => {
                let listed = if reach == "catalogue" { count } else { 1 };
                Reply::Page(language.phrase(site, 30) + &links(&language, (0..listed).map(home)), None)
            }
            (Some(blog), Some(n)) => {
                let friends =
                    (blog * 2 + 1..count.min(blog * 2 + 3)).chain([rng_for((site, n)).usize(..count)]);
                Reply::Page(
                    page(&language, site, n, size(site), true) + &links(&language, friends.map(home)),
                    Some(format!("{site}{path}")),
                )
            }
            (None, Some(0)) if unknown == "redirect" => {
                Reply::Redirect(format!("http://{}/", domain_name(site)))
            }
            (None, Some(0)) if unknown == "portal" => Reply::Page(
                language.words(chance, 20) + &links(&language, (0..5).map(|_| home(chance.usize(..count)))),
                None,
            ),
            (None, Some(0)) if unknown == "free name" => Reply::Page(
                format!("<p>{site} {}</p>{}", language.phrase("free", 9), links(&language, [home(0)])),
                None,
            ),
            _ => Reply::Missing,
        }
    });
    Group { real: all_pages(&blogs, size), ..group }
}

/// Firms whose names redirect to a foreign domain: one with their name, and one without.
pub(crate) fn abroad(land: &mut Land) -> Group {
    let (language, old) = (land.language.clone(), land.names(2));
    let new = vec![old[0].replace(land.suffix, "example"), land.label() + ".example"];
    let (domains, real) = ([&old[..], &new].concat(), all_pages(&new, |_| 120));
    let group = Group::new("firms abroad".into(), Ordinary, domains, move |site, path, _| {
        match (old.iter().position(|own| own == site), page_number(path, 120)) {
            (Some(at), _) => Reply::Redirect(format!("http://{}{path}", new[at])),
            (_, Some(n)) => Reply::Page(page(&language, site, n, 120, true), Some(format!("{site}{path}"))),
            _ => Reply::Missing,
        }
    });
    Group { real, ..group }
}

/// One program's shell, whose script shows each customer's own content.
pub(crate) fn apps(land: &mut Land) -> Group {
    let language = land.language.clone();
    Group::new("apps".into(), Ordinary, land.names(12), move |_, path, _| match path {
        "/" => Reply::Page(
            format!("<script src=/app.js></script><noscript>{}</noscript>", language.phrase("enable", 8)),
            None,
        ),
        _ => Reply::Missing,
    })
}
