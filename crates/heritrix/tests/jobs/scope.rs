//! Seeds and decide rules.

use crate::{Job, convert_files, document, job};

const SEEDS: &str =
    "<bean id='seeds' class='TextSeedModule' p:textSource='www.a.test&#10;http://b.a.test/x/'/>";
const SEED_FILE: &str = "<bean id='seeds' class='TextSeedModule' p:textSource-ref='list'/>
    <bean id='list' class='ConfigFile' p:path='seeds.txt'/>";

/// Each rule is a class without its `DecideRule`, and properties as `name='value'`.
fn sequence(rules: &[&str]) -> String {
    let bean = |rule: &&str| {
        let mut words = rule.split(' ');
        let class = words.next().unwrap();
        format!(
            "<bean class='{class}DecideRule'{}/>",
            words.map(|word| format!(" p:{word}")).collect::<String>()
        )
    };
    let rules: String = rules.iter().map(bean).collect();
    format!(
        "<bean id='scope' class='DecideRuleSequence'><property name='rules'><list>{rules}</list></property></bean>"
    )
}

fn scope(rules: &[&str]) -> Job {
    job(&(sequence(rules) + SEEDS))
}

#[test]
fn what_seeds_bring_in() {
    scope(&["SurtPrefixed"]).has("scope = 'prefix'\nmax-embed-hops = 0").lacks("max-hops");
    scope(&["OnHosts"]).has("scope = 'site'").lacks("suffix");
    scope(&["OnDomains"]).has("scope = 'site'\nsuffix = ['a.test', 'b.a.test']");
    scope(&["NASSurtPrefixed"]).has("scope = 'prefix'\nsuffix = ['a.test']");
    scope(&["SurtPrefixed seedsAsSurtPrefixes='false' surtsSource='+http://(pt,'"])
        .has("scope = 'page'\nsuffix = ['pt']");
    job(&(sequence(&["OnDomains"]) + SEED_FILE))
        .has("scope = 'domain'\nseeds = 'seeds.txt'")
        .notes(&["not found"]);
}

#[test]
fn lists_beside_the_job_are_found() {
    let reject = "SurtPrefixed decision='REJECT' seedsAsSurtPrefixes='false' surtsSourceFile='no.txt'";
    let xml = document(&(sequence(&["SurtPrefixed", reject]) + SEED_FILE));
    let prefixes = "\u{feff}# No\r\nhttp://a.test/x/y.html\r\n+http://(test,b,www,\r\n+http://(c.test\r\n";
    let job = convert_files(&[
        ("job.cxml", xml.as_bytes()),
        ("seeds.txt", b"a.test"),
        ("no.txt", prefixes.as_bytes()),
    ]);
    let job = job
        .unwrap()
        .has("urls = ['-http://(test,a,)/x/', '-http://(test,b,www,)/']")
        .notes(&["no.txt, line 4"]);
    let seeds = std::path::Path::new(job.keys["seeds"].as_str().unwrap());
    assert!(seeds.is_absolute() && seeds.ends_with("seeds.txt"));
}

#[test]
fn prefixes_that_end_within_a_name_are_pointed_out() {
    scope(&["SurtPrefixed surtsSource='+http://(test,a&#10;+http://(10.1.'"])
        .has("suffix = ['a.test']\nurls = ['www.a.test/', 'http://b.a.test/x/']")
        .notes(&["(test,a:", "longer labels"])
        .notes(&["(10.1.", "whole addresses"]);
}

#[test]
fn a_bad_seed_costs_only_its_line() {
    job("<bean id='seeds' class='TextSeedModule'><property name='textSource'><value>
        ftp://a.test/
        host.intranet9
        http://me:hush@b.test/</value></property></bean>")
    .has("urls = ['http://host.intranet9/', 'http://b.test/']")
    .notes(&["line 2: ftp://a.test/", "only http"])
    .notes(&["line 4: http://***@b.test/", "login"]);
}

#[test]
fn the_last_verdict_wins() {
    let (accept, reject) = ("MatchesRegex regex='a'", "MatchesRegex regex='r' decision='REJECT'");
    scope(&[accept, reject]).has("include = ['^(?:a)$']\nexclude = ['^(?:r)$']");
    scope(&[reject, accept]).lacks("exclude").notes(&["rules[0]", "no effect"]);
    scope(&[accept, reject, "Reject", "OnHosts"]).lacks("include").lacks("exclude");
    scope(&["OnHosts", reject, accept]).has("exclude = ['^(?:r)$']").notes(&["rules[2]", "overrule"]);
    scope(&["OnHosts", &format!("{reject} enabled='false'")]).lacks("exclude").notes(&["rules[1].regex = r"]);
    scope(&["Accept", reject]).has("include = ['^']\nexclude = ['^(?:r)$']");
}

#[test]
fn rules_that_reject_all_but_some() {
    scope(&["Accept", "NotOnHosts decision='REJECT'"]).has("scope = 'site'").lacks("include");
    scope(&["Accept", "NotMatchesRegex decision='REJECT' regex='(?!a)'"])
        .lacks("include")
        .notes(&["look-around"]);
    scope(&["OnHosts", "NotMatchesRegex decision='REJECT' regex='a+'"]).notes(&["scope is wider", "a+"]);
}

#[test]
fn presets_and_depths_become_patterns() {
    let job = scope(&[
        "OnHosts",
        "MatchesFilePattern decision='REJECT' usePreset='VIDEO'",
        "TooManyPathSegments maxPathDepth='2'",
    ]);
    let patterns = job.keys["exclude"].as_array().unwrap().iter().map(|pattern| pattern.as_str().unwrap());
    let exclude = regex::RegexSet::new(patterns).unwrap();
    for (path, is_excluded) in [("a.MPG", true), ("a.png", false), ("a/b/", true), ("a/b?c=/d/e", false)] {
        assert_eq!(exclude.is_match(&format!("http://a.test/{path}")), is_excluded, "{path}");
    }
}

#[test]
fn an_unknown_rule_is_listed_with_its_settings() {
    scope(&["OnHosts", "Scripted engineName='groovy'"])
        .notes(&["ScriptedDecideRule", "no such rule"])
        .notes(&["groovy"]);
}
