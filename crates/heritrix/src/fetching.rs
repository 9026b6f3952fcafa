//! The settings of fetching and writing, which hold for the whole job.

use url::Url;

use crate::job_file::{JobFile, duration, size};
use crate::processors::Processors;
use crate::spring::{Bean, Beans};

/// Waits double here, so five retries take about as long as Heritrix's usual 30 tries.
const MAX_RETRIES: i64 = 5;
const DEDUPLICATORS: [&str; 4] =
    ["DeDuplicator", "FetchHistoryProcessor", "ContentDigestHistoryLoader", "PersistLoadProcessor"];
const WRITERS: [&str; 4] =
    ["WARCWriterChainProcessor", "WARCWriterProcessor", "WARCProcessor", "ARCWriterProcessor"];

pub(crate) fn write(beans: &Beans, processors: &Processors, job: &mut JobFile) {
    let seconds = |seconds: i64| duration(seconds.saturating_mul(1000));
    let positive = |bean: Option<Bean>, name| bean?.number(name).filter(|&number| number > 0);

    let disposition = processors.running("DispositionProcessor");
    let crawl_delay = disposition.and_then(|bean| bean.number("respectCrawlDelayUpToSeconds"));
    job.optional(
        "max-crawl-delay",
        crawl_delay.map(seconds),
        "From disposition.respectCrawlDelayUpToSeconds.",
    );

    let time = positive(beans.the("crawlLimiter", "CrawlLimitEnforcer"), "maxTimeSeconds");
    job.optional("max-time", time.map(seconds), "From crawlLimiter.maxTimeSeconds.");

    let threads = positive(beans.the("crawlController", "CrawlController"), "maxToeThreads");
    let source = "From crawlController.maxToeThreads. Without this, a broad harvest goes much faster.";
    job.optional("connections", threads.map(|threads| threads.min(u32::MAX.into())), source);

    if let Some(frontier) = beans.the("frontier", "Frontier") {
        let retries = frontier.number("maxRetries").map(|tries| tries.clamp(1, MAX_RETRIES + 1) - 1);
        let source =
            "From frontier.maxRetries, which counts the first try too. At most 5, since waits double here.";
        job.optional("retries", retries, source);
        job.optional(
            "retry-delay",
            frontier.number("retryDelaySeconds").map(seconds),
            "From frontier.retryDelaySeconds.",
        );
    }
    if let Some(http) = processors.running("FetchHTTP").or_else(|| processors.running("FetchHTTP2")) {
        write_http(http, job);
    }
    let nofollow = processors.running("ExtractorHTML").and_then(|html| html.flag("obeyRelNofollow"));
    job.optional("obey-nofollow", nofollow, "From extractorHtml.obeyRelNofollow.");
    let browser = processors.running("BrowserProcessor").map(|_| "auto");
    job.optional(
        "browser",
        browser,
        "From BrowserProcessor. To render every page with scripts, make it always.",
    );

    let writers: Vec<Bean> = WRITERS.iter().filter_map(|class| processors.running(class)).collect();
    let file_size = positive(writers.first().copied(), "maxFileSizeBytes");
    job.optional("warc-size", file_size.map(size), "From the writer's maxFileSizeBytes.");
    let space = positive(beans.the("diskSpaceMonitor", "DiskSpaceMonitor"), "pauseThresholdMiB");
    let space = space.map(|mebibytes| size(mebibytes.saturating_mul(1 << 20)));
    job.optional("min-free-space", space, "From diskSpaceMonitor.pauseThresholdMiB.");

    if DEDUPLICATORS.iter().filter_map(|class| processors.running(class)).count() == 0 {
        job.explain("The job does not deduplicate. Without this, a known payload becomes a revisit record.");
        job.key("dedup", "off");
    } else {
        job.explain("The job deduplicates, as messor does by default. Its history is not carried over.");
    }
}

fn write_http(http: Bean, job: &mut JobFile) {
    for (key, name, unit) in [("timeout", "timeoutSeconds", 1000), ("silence", "soTimeoutMs", 1)] {
        let limit = http.get(name).and_then(|setting| match setting.parse::<i64>()? {
            ..=0 => setting.refuse("left out, since messor always has a deadline"),
            limit => Some(duration(limit.saturating_mul(unit))),
        });
        job.optional(key, limit, &format!("From fetchHttp.{name}."));
    }
    let strict = http.get("sslTrustLevel").and_then(|level| match level.text()? {
        "OPEN" => None,
        "NORMAL" | "STRICT" => Some(true),
        _ => level.refuse("left out; messor takes any certificate, or with strict-tls only sound ones"),
    });
    job.optional("strict-tls", strict, "From fetchHttp.sslTrustLevel.");
    job.optional("proxy", proxy(http), "From fetchHttp.httpProxyHost and httpProxyPort.");
}

fn proxy(http: Bean) -> Option<String> {
    let setting = http.get("httpProxyHost")?;
    let host = setting.text()?;
    let port = http.get("httpProxyPort").and_then(|port| port.parse::<u16>()).filter(|&port| port > 0);
    let url = port.and_then(|port| Url::parse(&format!("http://{host}:{port}")).ok());
    url.filter(|_| !host.contains(['/', '\\', '?', '#', '@']))
        .map(|url| url.origin().ascii_serialization())
        .or_else(|| setting.refuse("left out, since a proxy needs a host name and a port"))
}
