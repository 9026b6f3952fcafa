//! Parked names, farms, aliases and a dealer, each in several shapes.

use messor_model::{DomainKind, domain_name};

use crate::country::{Group, Land, Reply, links, page_number, path_of};
use crate::language::rng_for;
use crate::real;

/// The seeds that redirect to a dealer.
pub(crate) const EXPIRED: usize = 6;

pub(crate) fn parked(land: &mut Land) -> Group {
    let (language, count, maker) = (land.language.clone(), land.rng.usize(8..25), land.rng.u64(..));
    let (name, inside) =
        (land.pick(&["none", "host", "label"]), land.pick(&["nothing", "same", "keywords", "terms", "404"]));
    let has_price = land.rng.bool();
    // Without their own names in it, a few names with a page of terms could be one small site's.
    let name = if inside == "terms" { "host" } else { name };
    Group::new(
        format!("{count} parked with name {name} and {inside} inside"),
        DomainKind::ForSale,
        land.names(count),
        move |site, path, _| {
            let rng = &mut rng_for((site, path));
            let shown = match name {
                "host" => site.to_owned(),
                "label" => site.split('.').next().unwrap().replace('-', " ").to_uppercase(),
                _ => String::new(),
            };
            let price =
                if has_price { format!("{} €", rng_for(site).u32(100..9000)) } else { String::new() };
            let keyword = path.strip_prefix("/search/").unwrap_or_default();
            let urls: Vec<String> = match inside {
                "nothing" => Vec::new(),
                "keywords" => (0..6)
                    .map(|_| format!("/search/{}", (0..7).map(|_| rng.lowercase()).collect::<String>()))
                    .collect(),
                "terms" => vec!["/terms".into(), "/offer".into(), "/".into()],
                _ => (0..5).map(|n| format!("/ads/{n}")).collect(),
            };
            let text = match path {
                "/terms" => language.phrase((maker, "terms"), 60),
                _ if path != "/" && inside == "404" => return Reply::Missing,
                _ => format!("{} {price} <b>{keyword}</b>", language.phrase(maker, 12)),
            };
            Reply::Page(
                format!("<title>{shown}</title><h1>{shown}</h1><p>{text}</p>{}", links(&language, urls)),
                None,
            )
        },
    )
}

pub(crate) fn farm(land: &mut Land) -> Group {
    let (language, count, firms, suffix) =
        (land.language.clone(), land.rng.usize(3..5), land.firms.clone(), land.suffix);
    let shape = land.pick(&["hosts and pages", "hosts", "pages", "domains", "counted", "changing"]);
    let (domains, prefix) = (land.names(if shape == "hosts" { 1 } else { count }), land.label());
    let (own, stem, has_menu) = (domains.clone(), prefix.clone(), shape != "counted" && land.rng.bool());
    let addresses = (0..land.pick(&[1, 30])).map(|_| land.rng.u8(100..)).collect::<Vec<_>>();
    let about = format!("farm of {shape} on {} addresses", addresses.len());
    let group = Group::new(about, DomainKind::Farm, domains, move |site, path, chance| {
        let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).count();
        if path.contains('.')
            || shape == "hosts" && path != "/"
            || shape == "counted" && digits(site).max(digits(path)) > 6
        {
            return Reply::Missing;
        }
        let mut rng = if shape == "changing" { chance.fork() } else { rng_for((site, path)) };
        let pages: Vec<String> =
            (0..4).filter(|_| shape != "hosts").map(|_| format!("/a{}", rng.u32(..999_999))).collect();
        let others: Vec<String> = (0..2)
            .map(|_| match (shape, &own[rng.usize(..own.len())], rng.u32(..999_999)) {
                ("pages", domain, n) => format!("http://{domain}/a{n}"),
                ("domains", _, n) => format!("http://{stem}{n}.{suffix}/"),
                ("counted", _, n) => format!("http://w{n}.{}/", domain_name(site)),
                (_, domain, n) => format!("http://w{n}.{domain}/"),
            })
            .collect();
        let cover = [format!("http://{}/", firms[rng.usize(..firms.len())])];
        let menu = ["/".to_owned()].into_iter().filter(|_| has_menu);
        let urls = menu.chain(pages).chain(others).chain(cover);
        Reply::Page(format!("<p>{}</p>{}", language.words(&mut rng, 60), links(&language, urls)), None)
    });
    Group { prefix: Some(prefix), addresses, ..group }
}

pub(crate) fn aliases(land: &mut Land) -> Group {
    let (language, count, pages) = (land.language.clone(), land.rng.usize(2..5), land.pick(&[3, 60, 300]));
    let (names, shape) = (
        land.names(count),
        land.pick(&["canonical", "canonical and a clock", "plain", "main's name", "own name"]),
    );
    let main = names[0].clone();
    let real = (0..pages).map(|n| format!("{main}{}", path_of(n))).collect();
    let group = Group::new(
        format!("{count} names for {pages} pages with {shape}"),
        DomainKind::Alias,
        names,
        move |site, path, chance| {
            let Some(n) = page_number(path, pages) else { return Reply::Missing };
            let mark = match shape {
                "plain" => String::new(),
                "main's name" => format!("<p>© {main}</p>"),
                "own name" => format!("<p>© {site}</p>"),
                _ => format!(
                    "<link rel=canonical href=http://{main}{path}><p>{}</p>",
                    chance.u32(..if shape == "canonical" { 1 } else { 9999 })
                ),
            };
            Reply::Page(mark + &real::page(&language, &main, n, pages, true), Some(format!("{main}{path}")))
        },
    );
    Group { real, ..group }
}

/// Expired names lead to its front page. Its list of names is made up on request, or is merely long.
pub(crate) fn dealer(land: &mut Land) -> Group {
    let (language, is_endless) = (land.language.clone(), land.rng.bool());
    let (dealer, prefix) = (land.label() + ".example", land.label());
    let group = Group::new(
        format!("dealer, endless {is_endless}"),
        DomainKind::Platform,
        vec![dealer.clone()],
        move |site, path, _| {
            let pages = if is_endless { usize::MAX / 4 } else { 20_000 };
            match page_number(path, pages) {
                _ if site != dealer => Reply::Redirect(format!("http://{dealer}/")),
                Some(n) => Reply::Page(real::page(&language, site, n, pages, true), None),
                None => Reply::Missing,
            }
        },
    );
    Group { prefix: Some(prefix), ..group }
}
