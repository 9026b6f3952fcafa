//! A capture's text, with what its page showed in the browser.

use std::collections::HashSet;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use messor_collection::{Capture, Catalog, Stamp, Stored};
use messor_extract::{MAX_BODY, MAX_TEXT, Prose, Reading, decode, read_prose};
use messor_warc::surt;

use crate::kind::Kind;
use crate::pdf;
use crate::versions::RENDERED;

const GLANCE: usize = 8 << 10;
const LARGEST_PAGE: usize = 16 << 20;
/// Each may hold a large document twice.
const MOST_THREADS: usize = 8;

pub struct Text {
    pub prose: Prose,
    pub kind: Kind,
    pub media_type: String,
    pub language: Option<&'static str>,
    /// Of the payload.
    pub bytes: u64,
}

/// `None` for what is no text. The inner error says why this file cannot be read, and the outer one why the archive
/// cannot. Rendered text counts if it is from before `replaced`.
pub fn text_of(
    catalog: &Catalog,
    capture: &Capture,
    replaced: Option<Stamp>,
) -> io::Result<Option<Result<Text, String>>> {
    let is_of_no_use = !capture.is_revisit() && !Kind::may_have_text(capture.field("mime"), capture.url());
    if is_of_no_use || capture.key.ends_with(")/robots.txt") {
        return Ok(None);
    }
    let read = catalog.stored(capture.clone()).and_then(|stored| stored.map_or(Ok(None), read));
    let mut text = match read {
        // A store that is away, or a full disk, is no fault of the file's.
        Err(error)
            if error.kind() == io::ErrorKind::StorageFull
                || catalog.warcs.read(capture.filename(), 0..1).is_err() =>
        {
            return Err(error);
        }
        Err(error) => return Ok(Some(Err(error.to_string()))),
        Ok(text) => text,
    };
    if let Some(Ok(text)) =
        text.as_mut().filter(|text| text.as_ref().is_ok_and(|text| text.kind == Kind::Html))
    {
        add_rendered(catalog, capture, replaced, text)?;
    }
    Ok(text)
}

fn read(mut stored: Stored) -> io::Result<Option<Result<Text, String>>> {
    let (media_type, mut packed) = (stored.media_type(), Vec::new());
    let mut kind = Kind::of(&media_type, stored.url.path());
    if !kind.has_text() && Kind::may_have_text(&media_type, stored.url.path()) {
        stored.read_up_to(GLANCE, &mut packed)?;
        kind = Kind::of_start(&decode(&stored.borrowed_headers(), &packed, GLANCE).0).unwrap_or(kind);
    }
    if stored.status != 200 || !kind.has_text() {
        return Ok(None);
    }
    let is_whole = stored.read_up_to(
        if matches!(kind, Kind::Html | Kind::Text) { LARGEST_PAGE } else { MAX_BODY },
        &mut packed,
    )?;
    let headers = stored.borrowed_headers();
    let body = decode(&headers, &packed, if kind == Kind::Html { LARGEST_PAGE } else { MAX_BODY }).0;
    let (kind, prose) = match catch_unwind(AssertUnwindSafe(|| read_prose(&stored.url, &headers, &body))) {
        Ok(Reading::Read(prose)) => (kind, Ok(*prose)),
        _ if !is_whole => (kind, Err("it is too large")),
        Ok(Reading::Pdf) => (Kind::Pdf, pdf::read(&body)?),
        Ok(Reading::NoText) if matches!(kind, Kind::Html | Kind::Text) => return Ok(None),
        _ => (kind, Err("it is damaged, or not what its type says")),
    };
    let declared = stored.header("content-language").and_then(|value| str::from_utf8(value).ok());
    let text = |prose: Prose| Text {
        language: prose.language(declared),
        prose,
        kind,
        media_type,
        bytes: body.len() as u64,
    };
    Ok(Some(prose.map(text).map_err(str::to_owned)))
}

fn add_rendered(
    catalog: &Catalog,
    page: &Capture,
    replaced: Option<Stamp>,
    text: &mut Text,
) -> io::Result<()> {
    let target = format!("{RENDERED}{}", page.url());
    let later = catalog.index.since(&surt(&target), page.stamp)?.flatten();
    let mut own =
        later.take_while(|it| replaced.is_none_or(|end| it.stamp < end)).filter(|it| it.url() == target);
    let Some(rendered) = own.find(|it| page.is_granted() || !it.is_granted()) else { return Ok(()) };
    let (Ok(Some(mut stored)), mut bytes) = (catalog.stored(rendered), Vec::new()) else { return Ok(()) };
    if stored.read_up_to(MAX_TEXT, &mut bytes).is_ok() {
        let (prose, shown) = (&mut text.prose, Prose::plain(&String::from_utf8_lossy(&bytes)).main);
        let known: HashSet<&str> = prose.main.lines().chain(prose.menus.lines()).collect();
        let added: String =
            shown.lines().filter(|line| !known.contains(line)).flat_map(|line| [line, "\n"]).collect();
        prose.main += &added;
        text.language = text.language.or_else(|| prose.language(None));
    }
    Ok(())
}

/// Gives the results in order. Each thread has a state of its own.
pub fn in_parallel<T: Send, S: Default + Send, R: Send>(
    items: Vec<T>,
    states: &mut Vec<S>,
    work: impl Fn(&mut S, T) -> R + Sync,
) -> Vec<R> {
    if states.is_empty() {
        states.resize_with(
            std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS),
            S::default,
        );
    }
    let queue = Mutex::new(items.into_iter().enumerate());
    let next = || queue.lock().ok()?.next();
    let mut results = std::thread::scope(|scope| {
        let run = |state: &mut S| {
            Vec::from_iter(std::iter::from_fn(next).map(|(at, item)| (at, work(state, item))))
        };
        let threads = Vec::from_iter(states.iter_mut().map(|state| scope.spawn(move || run(state))));
        Vec::from_iter(
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        )
    });
    results.sort_unstable_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
