//! Identity, courtesy, quotas and sheets.

use crate::{LIBRARY, convert, job, library_with};

#[test]
fn a_whole_job() {
    let expected = r#"
        contact = "https://library.test/crawl"
        user-agent = "Mozilla/5.0 (compatible; Shelver/2 +https://library.test/crawl)"
        robots-agent = "Shelver"
        urls = ["http://a.test/news/", "-http://(test,a,)/news/private", "-http://(test,wide,closed,"]
        scope = "prefix"
        suffix = ["wide.test"]
        exclude = ['^(?:.*\.iso)$']
        max-embed-hops = 2
        delay = "250ms"
        robots = "obey"
        max-hops = 5
        max-per-site = 900
        max-bytes-per-domain = "2MiB"
        max-size = "5MB"
        retries = 5
        timeout = "90s"
        dedup = "off"
        sites."*.wide.test" = { delay = "2s", max-per-site = 100 }
        sites."in.wide.test" = { delay = "0", robots = "ignore", max-per-site = 100, max-bytes-per-domain = "none" }
    "#;
    let job = convert(LIBRARY).unwrap();
    assert_eq!(job.keys, expected.parse().unwrap());
    job.notes(&["line 18: metadata.operator = Web archive"])
        .notes(&["line 47:", r".*/(\w+)/\1/.*", "backreferences"])
        .notes(&["line 89:", "http://(test,a,)/news/", "not by path"]);
}

#[test]
fn single_settings() {
    let cases = [
        ("disposition.minDelayMs=1000", "delay = 'auto'"),
        ("disposition.maxDelayMs=100", "delay = '100ms'"),
        ("disposition.respectCrawlDelayUpToSeconds=3600", "max-crawl-delay = '1h'"),
        ("frontier.maxRetries=3\nfrontier.retryDelaySeconds=300", "retries = 2\nretry-delay = '5m'"),
        ("frontier.queueTotalBudget=50", "max-per-site = 50"),
        ("quotas.serverMaxFetchResponses=0", "max-per-site = 1"),
        ("metadata.robotsPolicyName : ignore  ", "robots = 'ignore'"),
        (
            "fetchHttp.httpProxyHost=proxy.test\nfetchHttp.httpProxyPort=3128",
            "proxy = 'http://proxy.test:3128'",
        ),
        (
            "fetchHttp.sslTrustLevel=STRICT\nfetchHttp.soTimeoutMs=1500",
            "strict-tls = true\nsilence = '1500ms'",
        ),
        ("metadata.userAgentTemplate=heritrix/@VERSION@ +@OPERATOR_CONTACT_URL@", "robots-agent = 'messor'"),
    ];
    for (overrides, keys) in cases {
        library_with(overrides).has(keys);
    }
}

#[test]
fn unusable_values_are_named_and_left_out() {
    let cases = [
        ("fetchHttp.timeoutSeconds=0", "timeout", "deadline"),
        ("fetchHttp.maxLengthBytes=lots", "max-size", "not a number"),
        ("fetchHttp.httpProxyHost=proxy.test", "proxy", "a port"),
        ("metadata.operatorContactUrl=ENTER_AN_URL", "contact", "not an http"),
        ("metadata.userAgentTemplate=Câmara", "user-agent", "ASCII"),
        ("quotas.groupMaxAllKb=%{MAX_BYTES}", "max-bytes-per-domain", "placeholder"),
        ("fetchHttp.maxFetchKBSec=50", "bandwidth", "does not limit"),
    ];
    for (line, key, why) in cases {
        library_with(line).lacks(key).notes(&["line 11:", &line.replace('=', " = "), why]);
    }
}

#[test]
fn a_processor_counts_only_if_it_is_enabled_and_in_a_chain() {
    let with = |members: &str, enabled: bool| {
        job(&format!(
            "<bean id='q' class='QuotaEnforcer' p:hostMaxFetchResponses='7' p:enabled='{enabled}'/>
             <bean id='d' class='is.hi.bok.deduplicator.DeDuplicator' p:enabled='{enabled}'/>
             <bean class='FetchChain'><property name='processors'><list>{members}</list></property></bean>"
        ))
    };
    with("<ref bean='q'/><ref bean='d'/>", true).has("max-per-site = 7").lacks("dedup");
    with("<ref bean='q'/><ref bean='d'/>", false).lacks("max-per-site").has("dedup = 'off'");
    with("", true).lacks("max-per-site").notes(&["QuotaEnforcer", "no processor chain"]);
}

#[test]
fn logins_are_listed_but_not_shown() {
    let job = job("<bean id='paper' class='HtmlFormCredential' p:domain='a.test'>
        <property name='formItems'><map><entry key='pin' value='hush1'/></map></property></bean>
        <bean id='queue' class='AMQPUrlReceiver' p:amqpUri='amqp://me:hush2@b.test/' p:password='hush3'/>");
    assert!(!job.text.contains("hush"), "{}", job.text);
    job.notes(&["paper", "does not log in"]).notes(&["paper.formItems[pin]"]).notes(&["AMQPUrlReceiver"]);
}
