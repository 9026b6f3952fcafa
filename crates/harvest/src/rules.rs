//! A job as the frontier's rules.

use messor_courtesy::Retries;
use messor_frontier::{Breadth, BrowserPolicy, Limits, Policy, RobotsPolicy, Scope};
use messor_job::{
    Browser, Forms, Job, RobotsChoice, ScopeChoice, SiteSettings, Switch, Text, given, value, values,
};
use regex::Regex;

fn browser_policy(job: &Job, choice: Browser) -> BrowserPolicy {
    match (choice, job.renders()) {
        (Browser::Never, _) | (_, false) => BrowserPolicy::Never,
        (Browser::Auto, _) => BrowserPolicy::Auto,
        (Browser::Always, _) => BrowserPolicy::Always,
    }
}

/// Whether every page is rendered for its picture or its text.
pub(crate) fn depicts_all(job: &Job) -> bool {
    job.renders() && (given(&job.settings().screenshots) || given(&job.settings().page_text))
}

fn breadth(choice: ScopeChoice) -> Breadth {
    match choice {
        ScopeChoice::Page => Breadth::Page,
        ScopeChoice::Prefix => Breadth::Prefix,
        ScopeChoice::Site => Breadth::Site,
        ScopeChoice::Domain => Breadth::Domain,
        ScopeChoice::DomainOrPrefix => Breadth::DomainOrPrefix,
    }
}

/// The scope before any seed is added.
pub(crate) fn scope(job: &Job) -> Scope {
    let breadth = breadth(given(&job.settings().scope));
    let mut scope =
        Scope::new(breadth, values::<Regex>(&job.settings().include), values(&job.settings().exclude));
    job.settings().suffix.iter().for_each(|suffix| scope.include_prefix(&suffix.0.0, true, "/"));
    job.settings().sites.iter().for_each(|(site, table)| scope.exclude_on(site, values(&table.exclude)));
    scope
}

pub(crate) fn policy(job: &Job) -> Policy {
    let all = job.settings();
    Policy {
        limits: limits(job, &SiteSettings::default()),
        overrides: all.sites.iter().map(|(name, site)| (name.clone(), limits(job, site))).collect(),
        shared_host_delay: value(&all.shared_host_delay).0,
        max_crawl_delay: value(&all.max_crawl_delay).0,
        connections: job.connections(),
        per_address: given(&all.per_address),
        address_rate: given(&all.address_rate),
        max_embed_hops: given(&all.max_embed_hops),
        max_sites_per_domain: value(&all.max_sites_per_domain).0,
        retries: Retries { count: given(&all.retries), first_wait: job.retry_delay() },
        obey_nofollow: given(&all.obey_nofollow),
        follows_forms: given(&all.forms) == Forms::Navigation,
        not_a_trap: values(&all.not_a_trap),
        judges_domains: given(&all.domain_kinds) == Switch::On,
        languages: all.language.iter().map(|code| code.0.0.clone()).collect(),
        active_sites: given(&all.active_sites).get() as usize,
        browser: browser_policy(job, given(&all.browser)),
        depicts_all: depicts_all(job),
        ..Policy::unlimited()
    }
}

fn limits(job: &Job, site: &SiteSettings) -> Limits {
    fn own<T: Clone>(site: &Option<Text<T>>, all: &Option<Text<T>>) -> T {
        value(if site.is_some() { site } else { all })
    }
    let all = job.settings();
    Limits {
        delay: own(&site.delay, &all.delay).0,
        max_hops: own(&site.max_hops, &all.max_hops).0,
        has_own_max_hops: site.max_hops.is_some(),
        max_per_site: own(&site.max_per_site, &all.max_per_site).0.map(Into::into),
        has_own_max_per_site: site.max_per_site.is_some(),
        breadth: site.scope.map(breadth),
        browser: site.browser.map(|choice| browser_policy(job, choice)),
        max_bytes_per_domain: own(&site.max_bytes_per_domain, &all.max_bytes_per_domain).0.map(|size| size.0),
        max_size: own(&site.max_size, &all.max_size).0.map(|size| size.0),
        robots: match given(&site.robots.or(all.robots)) {
            RobotsChoice::Obey => RobotsPolicy::Obey,
            RobotsChoice::Embeds => RobotsPolicy::Embeds,
            RobotsChoice::Ignore => RobotsPolicy::Ignore,
        },
        ignore_traps: site.traps.or(all.traps) == Some(Switch::Off),
        ..Limits::default()
    }
}
