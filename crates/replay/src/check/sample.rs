//! Chooses the pages to check: the latest capture of each URL, and of those a few for each template.

use std::collections::HashMap;
use std::io;

use messor_collection::{Archive, END, Stamp, starting_with};
use messor_warc::surt;
use url::Url;

use super::CheckOptions;
use crate::Error;
use crate::typed_url::typed_url;

#[derive(Clone)]
pub(super) struct Sample {
    pub(super) url: Url,
    pub(super) stamp: Stamp,
    pub(super) title: String,
}

/// The range of index lines that `prefix` stands for.
pub(super) fn lines_under(prefix: Option<&str>) -> Result<std::ops::Range<String>, Error> {
    let Some(prefix) = prefix else { return Ok(String::new()..END.to_owned()) };
    let url = typed_url(prefix)
        .ok_or_else(|| Error::Usage(format!("--prefix {prefix:?} is not the start of a URL")))?;
    Ok(starting_with(&surt(url.as_str())))
}

/// The chosen pages, and how many there are in all.
pub(super) fn choose(
    archive: &Archive,
    lines: std::ops::Range<String>,
    options: &CheckOptions,
) -> io::Result<(Vec<Sample>, usize)> {
    let catalog = archive.view().catalog()?;
    let (mut chosen, mut total, mut last_key) = (Vec::new(), 0, String::new());
    let mut templates: HashMap<_, usize> = HashMap::new();
    let mut captures = catalog.index.forward(lines)?.peekable();
    let mut latest = None;
    while let Some(capture) = captures.next().transpose()? {
        last_key.clone_from(&capture.key);
        let may_be_page = matches!(capture.status(), None | Some(200 | 304));
        latest = may_be_page.then_some(capture).or(latest);
        if captures.peek().is_some_and(|next| next.as_ref().is_ok_and(|next| next.key == last_key)) {
            continue;
        }
        let read = |capture| {
            let Some(mut stored) = catalog.page(&capture)? else { return Ok(None) };
            io::Result::Ok(Some((
                stored.describe(options.per_template.is_none())?,
                stored.url,
                capture.stamp,
            )))
        };
        let (page, url, stamp) = match latest.take().map(read) {
            Some(Ok(Some(page))) => page,
            Some(Err(error)) => {
                (archive.warn)(&error.to_string());
                continue;
            }
            _ => continue,
        };
        total += 1;
        let is_wanted = options.per_template.is_none_or(|wanted| {
            let folder =
                url.path()[1..].split_once('/').filter(|(_, rest)| !rest.is_empty()).unwrap_or_default().0;
            let folder = folder.replace(|c: char| c.is_ascii_digit(), "");
            let met = templates.entry((url.origin(), folder, page.template)).or_default();
            *met += 1;
            *met <= wanted
        });
        if is_wanted {
            chosen.push(Sample { url, stamp, title: page.title });
        }
    }
    Ok((chosen, total))
}
