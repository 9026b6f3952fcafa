//! `/metrics`, in Prometheus's text format.

use messor_harvest::Snapshot;

pub(crate) fn text(now: &Snapshot) -> String {
    let metrics = [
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
    ];
    let lines = |(name, help, value): (&str, &str, Option<u64>)| {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        Some(format!("# HELP messor_{name} {help}\n# TYPE messor_{name} {kind}\nmessor_{name} {}\n", value?))
    };
    metrics.into_iter().filter_map(lines).collect()
}
