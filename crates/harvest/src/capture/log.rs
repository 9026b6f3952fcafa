//! Lines of `crawl.log`, in Heritrix's columns and codes.

use std::io::Write;
use std::time::Duration;

use jiff::Timestamp;
use messor_browser::Rendering;
use messor_fetch::Truncation;
use messor_frontier::{Entry, Order};
use messor_model::{Cause, Method, Outcome, Quota, Trap, Want};
use messor_warc::Digest;

use crate::exchange::Fetched;

/// All of a line that does not come from the URL's entry.
#[derive(Debug, Default)]
pub(crate) struct LogLine {
    pub(crate) status: i32,
    size: Option<u64>,
    pub(crate) media_type: Option<String>,
    fetch: Option<(Timestamp, Duration)>,
    digest: Option<Digest>,
    pub(crate) notes: Vec<String>,
}

impl LogLine {
    pub(super) fn of_exchange(order: &Order, fetched: &Fetched, digest: Digest) -> Self {
        let exchange = &fetched.exchange;
        let mut notes = Vec::new();
        notes.extend((order.entry.tries > 0).then(|| format!("{}t", u16::from(order.entry.tries) + 1)));
        notes.extend(exchange.truncated.map(|truncation| match truncation {
            Truncation::Length => "lenTrunc".to_owned(),
            Truncation::Time => "timeTrunc".to_owned(),
            other => format!("truncated:{}", other.as_str()),
        }));
        notes.extend(
            exchange.tls.iter().flat_map(|tls| &tls.fault).map(|fault| format!("certificate:{fault}")),
        );
        Self {
            status: exchange.head.status.into(),
            size: Some(exchange.response.payload_len()),
            media_type: super::media_type(&exchange.head).or_else(|| {
                Some(fetched.unchanged_since()?.last.media_type.clone()).filter(|name| !name.is_empty())
            }),
            fetch: Some((fetched.date, fetched.took)),
            digest: Some(digest),
            notes,
        }
    }

    pub(crate) fn write(mut self, entry: &Entry, out: &mut Vec<u8>) {
        let wanted_as = match entry.want {
            Want::Guess => Some("guess"),
            Want::Sitemap => Some("isSitemap"),
            want => want.is_probe().then_some("probe"),
        };
        self.notes.extend(wanted_as.map(str::to_owned));
        self.notes.extend((!entry.how.is_empty()).then(|| format!("browser:{}", entry.how)));
        self.notes.extend((entry.method() != Method::Get).then(|| entry.method().to_string()));
        let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
        let size = or_dash(self.size.map(|size| size.to_string()));
        let fetch = self
            .fetch
            .map(|(start, took)| format!("{}+{}", start.strftime("%Y%m%d%H%M%S%3f"), took.as_millis()));
        // Writing to memory cannot fail.
        let _ = write!(out, "{:.3} {:>5} {size:>10}", Timestamp::now(), self.status);
        let columns = [
            &entry.url,
            &entry.hop_path(),
            &entry.via,
            self.media_type.as_deref().unwrap_or("no-type"),
            "#000",
            &or_dash(fetch),
            &or_dash(self.digest.map(|digest| digest.to_string())),
            entry.seed(),
            &self.notes.join(","),
        ];
        for column in columns {
            out.push(b' ');
            let text = if column.is_empty() { "-" } else { column };
            out.extend(text.bytes().map(|byte| if byte.is_ascii_graphic() { byte } else { b'_' }));
        }
        out.push(b'\n');
    }
}

/// The line for a page's turn in the browser. Like Heritrix's lines for DNS, it has status 1 and a scheme of its own.
pub(crate) fn visit_line(page: &Entry, rendering: &Rendering, renders: u32, cpu: Duration) -> Vec<u8> {
    let notes = [
        format!("ended:{:?}", rendering.ended),
        format!("actions:{}", rendering.actions),
        format!("renders:{renders}"),
        format!("cpuMs:{}", cpu.as_millis()),
        format!("scriptErrors:{}", rendering.errors.len()),
    ];
    let mut line = Vec::new();
    LogLine { status: 1, notes: notes.into(), ..LogLine::default() }
        .write(&page.aside(format!("render:{}", page.url)), &mut line);
    line
}

/// The line for a request that brought no response.
pub(crate) fn failure_line(cause: &Cause) -> LogLine {
    let (status, class) = match cause {
        Cause::NoSuchHost => (-1, "NoSuchHost"),
        Cause::Dns(_) => (-1, "Dns"),
        Cause::Connect(_) => (-2, "Connect"),
        Cause::Certificate(_) => (-2, "Certificate"),
        Cause::Lost(_) => (-3, "Lost"),
        Cause::Timeout => (-4, "Timeout"),
        Cause::Address(_) => (-5002, "Address"),
        Cause::RobotsUnreadable(_) => (-61, "RobotsUnreadable"),
        Cause::KeptFailing => (-8, "KeptFailing"),
        Cause::AskedToWait => (-8, "AskedToWait"),
        Cause::Blocked(_) => (-5002, "Blocked"),
        Cause::FolderBlocked => (-5002, "FolderBlocked"),
        Cause::FolderFails => (-8, "FolderFails"),
        Cause::Withheld => (-5001, "Withheld"),
        Cause::Internal => (-5, "Internal"),
        Cause::RedirectChain => (-4002, "RedirectChain"),
    };
    LogLine { status, notes: vec![format!("err={class}")], ..LogLine::default() }
}

/// Heritrix's code for an outcome.
pub fn code_of(outcome: &Outcome) -> i32 {
    match outcome {
        Outcome::Archived { status, .. } => (*status).into(),
        Outcome::Queued => 0,
        _ => left_out_line(outcome).status,
    }
}

/// The line for a URL that ended without a capture.
pub(crate) fn left_out_line(outcome: &Outcome) -> LogLine {
    let (status, note) = match outcome {
        Outcome::Failed { cause, tries } => {
            let mut line = failure_line(cause);
            line.notes.extend((*tries > 1).then(|| format!("{tries}t")));
            return line;
        }
        Outcome::NotSent(reason) => {
            return LogLine {
                status: -5002,
                notes: vec![format!("refused:{}", reason.replace(": ", ":").replace(' ', "-"))],
                ..LogLine::default()
            };
        }
        Outcome::Unreached(cause) => return failure_line(cause),
        Outcome::Respelled(_) => (-2, "respelled"),
        Outcome::Robots { .. } => (-9998, ""),
        Outcome::MaxHops(_) => (-4001, ""),
        Outcome::Quota(Quota::CapturesPerSite(_)) => (-5003, "Q:max-per-site"),
        Outcome::Quota(Quota::BytesPerDomain(_)) => (-5003, "Q:max-bytes-per-domain"),
        Outcome::Quota(Quota::SitesPerDomain(_)) => (-5003, "Q:max-sites-per-domain"),
        Outcome::Trap(Trap::Barren { .. }) => (-4000, "trap:barren"),
        Outcome::Trap(Trap::View { .. }) => (-4000, "trap:view"),
        Outcome::Trap(Trap::Soft404) => (-4000, "trap:soft404"),
        Outcome::Trap(Trap::FailedGuesses(_)) => (-4000, "trap:guesses"),
        Outcome::Trap(Trap::Session { .. }) => (-4000, "trap:session"),
        Outcome::Trap(Trap::Domain { kind, .. }) => {
            return LogLine {
                status: -4000,
                notes: vec![format!("domain:{}", kind.name())],
                ..LogLine::default()
            };
        }
        Outcome::Excluded { .. } => (-5001, ""),
        Outcome::Erased => (-5001, "erased"),
        Outcome::LogOut => (-5001, "logOut"),
        Outcome::Form => (-5002, "form"),
        Outcome::TooLong(_) => (-7, ""),
        _ => (-5000, ""),
    };
    LogLine {
        status,
        notes: Vec::from_iter((!note.is_empty()).then(|| note.to_owned())),
        ..LogLine::default()
    }
}
