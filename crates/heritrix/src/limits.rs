//! The settings that a site can have of its own: courtesy, hops and quotas.

use toml::Value;

use crate::job_file::{JobFile, duration, size};
use crate::processors::Processors;
use crate::spring::{Bean, Beans, Overlay, Setting};

/// The beans that those settings come from.
pub(crate) struct Limiters<'a> {
    metadata: Option<Bean<'a>>,
    frontier: Option<Bean<'a>>,
    disposition: Option<Bean<'a>>,
    preconditions: Option<Bean<'a>>,
    http: Option<Bean<'a>>,
    pub(crate) preselector: Option<Bean<'a>>,
    quotas: Vec<Bean<'a>>,
    hop_rules: Vec<Bean<'a>>,
}

/// A value for each of [`KEYS`], where `None` is no limit.
pub(crate) struct Limits([Option<Value>; 6]);

const KEYS: [(&str, &str); 6] = [
    (
        "delay",
        "From disposition.minDelayMs, which is 3000 unless set. A fixed pause ignores delayFactor and\n\
        maxDelayMs; auto is 5 times the last response's time, within 1s to 30s.",
    ),
    ("robots", "From metadata.robotsPolicyName. Only obey-nofollow makes messor heed a page's nofollow."),
    ("max-hops", "From TooManyHopsDecideRule.maxHops. Here only links count, not embeds and redirects."),
    (
        "max-per-site",
        "The lowest of the quotas on URLs and frontier.queueTotalBudget. Here it counts a site's\n\
        captures of any status, with its embeds on other sites, also where the job counted by domain.",
    ),
    ("max-bytes-per-domain", "The lowest of the quotas on bytes. Here all hosts of a domain share it."),
    ("max-size", "From fetchHttp.maxLengthBytes."),
];

impl<'a> Limiters<'a> {
    pub(crate) fn of(beans: &'a Beans, processors: &Processors<'a>, hop_rules: Vec<Bean<'a>>) -> Self {
        let first = |class| processors.chained(class).first().copied();
        // Where URLs cost nothing, a queue's budget is never spent.
        let has_costs = beans.of_class("ZeroCostAssignmentPolicy").next().is_none();
        Self {
            metadata: beans.the("metadata", "CrawlMetadata"),
            frontier: beans.the("frontier", "Frontier").filter(|_| has_costs),
            disposition: first("DispositionProcessor"),
            preconditions: first("PreconditionEnforcer"),
            http: first("FetchHTTP").or_else(|| first("FetchHTTP2")),
            preselector: first("Preselector"),
            quotas: processors.chained("QuotaEnforcer"),
            hop_rules,
        }
    }

    /// What holds where these sheets apply.
    pub(crate) fn limits(&self, sheets: &[&Overlay]) -> Limits {
        let get = |bean: Option<Bean<'a>>, name| bean?.under(sheets).get(name);
        let quotas = enabled(&self.quotas, sheets);
        let lowest = |kinds: [&str; 2]| {
            let names = ["server", "host", "group"]
                .iter()
                .flat_map(|unit| kinds.map(|kind| format!("{unit}Max{kind}")));
            let limits = names.flat_map(|name| quotas.iter().filter_map(move |quota| quota.number(&name)));
            limits.filter(|&limit| limit >= 0).min()
        };
        let budget =
            get(self.frontier, "queueTotalBudget").and_then(Setting::parse).filter(|&budget| budget >= 0);
        let retired =
            get(self.disposition, "forceRetire").and_then(Setting::flag).filter(|&retire| retire).map(|_| 0);
        let captures =
            [lowest(["FetchSuccesses", "FetchResponses"]), budget, retired].into_iter().flatten().min();
        let hops =
            enabled(&self.hop_rules, sheets).into_iter().map(|rule| rule.number("maxHops").unwrap_or(20));
        let length = get(self.http, "maxLengthBytes").and_then(Setting::parse).filter(|&length| length > 0);
        let only_noted = get(self.preconditions, "calculateRobotsOnly").and_then(Setting::flag) == Some(true);
        let obeys =
            get(self.metadata, "robotsPolicyName").and_then(obeys_robots).unwrap_or(true) && !only_noted;
        Limits([
            self.disposition.map(|bean| delay(bean.under(sheets))),
            Some(if obeys { "obey" } else { "ignore" }.into()),
            hops.min().map(|hops| hops.clamp(0, u16::MAX.into()).into()),
            // There is no quota of 0, and robots.txt uses up a quota of 1.
            captures.map(|captures| captures.max(1).into()),
            lowest(["SuccessKb", "AllKb"]).map(|kibibytes| size(kibibytes.saturating_mul(1024))),
            length.map(size),
        ])
    }
}

fn enabled<'a>(beans: &[Bean<'a>], sheets: &'a [&'a Overlay<'a>]) -> Vec<Bean<'a>> {
    beans.iter().map(|bean| bean.under(sheets)).filter(|bean| bean.is_enabled()).collect()
}

fn obeys_robots(policy: Setting) -> Option<bool> {
    match policy.text()? {
        "obey" | "classic" | "robotsTxtOnly" => Some(true),
        "ignore" => Some(false),
        _ => policy.refuse("messor has no such policy, and obeys robots.txt"),
    }
}

/// Heritrix waits a multiple of the response's time, raised to a minimum and then cut to a maximum.
fn delay(disposition: Bean) -> Value {
    let (factor, longest) = (disposition.get("delayFactor"), disposition.get("maxDelayMs"));
    let times: f64 = factor.and_then(Setting::parse).unwrap_or(5.0);
    let most: i64 = longest.and_then(Setting::parse).unwrap_or(30_000);
    let least = disposition.number("minDelayMs").unwrap_or(3000);
    if (times, least, most) == (5.0, 1000, 30_000) {
        return "auto".into();
    }
    if times > 0.0 && most > least {
        for setting in factor.into_iter().chain(longest) {
            setting.remark("left out; the pause is fixed at minDelayMs");
        }
    }
    duration(least.min(most))
}

impl Limits {
    pub(crate) fn write(&self, job: &mut JobFile) {
        for ((key, source), value) in KEYS.iter().zip(&self.0) {
            job.optional(key, value.clone(), source);
        }
    }

    /// The keys of a site's table in a job that has the limits `general`.
    pub(crate) fn beyond(self, general: &Self) -> Vec<(&'static str, Value)> {
        let rows = KEYS.iter().zip(self.0).zip(&general.0).filter(|((_, own), general)| own != *general);
        rows.map(|(((key, _), own), _)| (*key, own.unwrap_or("none".into()))).collect()
    }
}
