//! The comments on all that was not carried over.

use std::sync::LazyLock;

use messor_seeds::without_secrets;
use regex::Regex;

use crate::job_file::comment;
use crate::spring::{Bean, Beans, Place, Setting};

/// Settings whose loss changes what is harvested: the name, the value that does nothing, and what to know.
const MISSED: [(&str, &str, &str); 11] = [
    ("maxBytesDownload", "0", "messor has no limit on a whole harvest's bytes; see max-bytes-per-domain"),
    ("maxDocumentsDownload", "0", "messor has no limit on a whole harvest's URLs; see max-per-site"),
    ("maxTotalBytesToWrite", "0", "messor has no limit on a whole harvest's bytes; see min-free-space"),
    ("maxPerHostBandwidthUsageKbSec", "0", "messor does not limit bandwidth; see delay"),
    ("maxFetchKBSec", "0", "messor does not limit bandwidth; see delay"),
    ("alsoCheckVia", "false", "messor follows no link out of the scope"),
    ("allowByRegex", "", "the scope is wider, since messor cannot reject all URLs but some"),
    ("blockAll", "false", "only a sheet for SURT prefixes can block"),
    ("seedsRedirectNewSeeds", "true", "in messor a seed that redirects always brings in its target"),
    ("socksProxyHost", "", "messor connects directly, or through an HTTP proxy"),
    ("rescheduleDelaySeconds", "-1", "messor repeats whole harvests; see --every"),
];

/// Classes that only make up Heritrix's machinery, which messor has built in.
static MACHINERY: LazyLock<Regex> = LazyLock::new(|| {
    let classes = "CandidateScoper|FrontierPreparer|CandidatesProcessor|FetchDNS|\
        Extractor(HTTP|HTML|CSS|JS|XML|RobotsTxt|Sitemap)|.*UriUniqFilter|CheckpointService|StatisticsTracker|\
        CrawlerLoggerModule|SheetOverlaysManager|BdbModule|.*CookieStore|.*ServerCache|ConfigPathConfigurer|\
        UnitCostAssignmentPolicy|CredentialStore";
    Regex::new(&format!("^({classes})$")).expect("it is valid")
});

pub(crate) fn opening(beans: &Beans) -> String {
    let mut text = comment("Converted from a Heritrix job. Read the comments at the end, then run:")
        + &comment("messor crawl --config THIS_FILE --out DIR");
    let metadata = beans.the("metadata", "CrawlMetadata");
    for name in ["jobName", "description"] {
        let value = metadata.and_then(|metadata| metadata.get(name)?.text());
        text.extend(value.map(|value| comment(&format!("{name}: {}", without_secrets(value)))));
    }
    text
}

/// To be called last, when all that can be read has been.
pub(crate) fn closing(beans: &Beans) -> String {
    let mut unused: Vec<(Place, String)> = Vec::new();
    for bean in beans.all() {
        if bean.is_unclaimed() && bean.class().ends_with("Credential") {
            bean.remark("left out, since messor does not log in");
        }
        if bean.is_unclaimed() && !MACHINERY.is_match(bean.class()) {
            unused.push((bean.place().clone(), bean.to_string()));
        }
    }
    for setting in beans.all().flat_map(Bean::settings).filter(|setting| setting.is_left_over()) {
        match consequence(setting) {
            Some(consequence) => setting.remark(format_args!("left out; {consequence}")),
            None if setting.name == "enabled" && setting.raw() == Some("true") => {}
            None => unused.push((setting.place().clone(), setting.to_string())),
        }
    }
    unused.sort();
    section("CHECK THESE: they were left out, or work differently here.", beans.take_remarks())
        + &section("NOT CARRIED OVER: messor has no such setting, or it had no effect in this job.", unused)
}

fn consequence(setting: Setting) -> Option<&'static str> {
    let (name, value) = (setting.name.rsplit('.').next()?, setting.raw()?.trim());
    MISSED
        .iter()
        .find(|(missed, idle, _)| name == *missed && !value.eq_ignore_ascii_case(idle))
        .map(|row| row.2)
}

fn section(title: &str, entries: impl IntoIterator<Item = (Place, String)>) -> String {
    let line = |(place, text): (Place, String)| comment(&format!("{place}: {text}"));
    let lines: String = entries.into_iter().map(line).collect();
    if lines.is_empty() { lines } else { format!("\n{}{lines}", comment(title)) }
}
