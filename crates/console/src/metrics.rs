//! `/metrics`, in Prometheus's text format.

use messor_harvest::Snapshot;

pub(crate) const HEADERS: [(axum::http::HeaderName, &str); 1] =
    [(axum::http::header::CONTENT_TYPE, "text/plain; version=0.0.4")];

pub(crate) fn text(now: &Snapshot) -> String {
    lines(&[
        ("captures_total", "Captures stored in this harvest.", Some(now.captures)),
        ("received_bytes_total", "Bytes received for them.", Some(now.bytes)),
        ("rendered_pages_total", "Pages that went through the browser.", Some(now.rendered)),
        ("failed_urls", "URLs that have failed for good.", Some(now.failed)),
        ("queued_urls", "URLs that await their turn.", Some(now.queued)),
        ("sites", "Sites met.", Some(now.sites)),
        ("busy_sites", "Sites in memory that have URLs queued.", Some(now.busy_sites as u64)),
        ("paused", "1 while the harvest is paused.", Some(now.paused.is_some().into())),
        ("run_time_seconds", "How long this harvest has run.", Some(now.run_time.as_secs())),
        ("disk_free_bytes", "Free space on the collection's disk.", now.disk_free),
    ])
}

fn heading(name: &str, help: &str) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    format!("# HELP messor_{name} {help}\n# TYPE messor_{name} {kind}\n")
}

/// Each has its name, its help and its value.
pub(crate) fn lines(metrics: &[(&str, &str, Option<u64>)]) -> String {
    metrics
        .iter()
        .filter_map(|&(name, help, value)| Some(format!("{}messor_{name} {}\n", heading(name, help), value?)))
        .collect()
}

pub(crate) fn by_collection<'a>(
    name: &str,
    help: &str,
    values: impl Iterator<Item = (&'a str, u64)>,
) -> String {
    values.fold(heading(name, help), |text, (collection, value)| {
        let label = collection.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        text + &format!("messor_{name}{{collection=\"{label}\"}} {value}\n")
    })
}
