use super::*;

const ID: &str = "0123456789abcdef0123456789abcdef";

#[track_caller]
fn assert_blocks(entry: &str, blocked: &str, open: &str) {
    let rules = RuleSet::parse(&format!("block = ['{}']", entry.replace("ID", ID))).unwrap();
    for (urls, expected) in [(blocked, true), (open, false)] {
        for url in urls.replace("ID", ID).split_whitespace() {
            let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
            assert_eq!(rules.blocks(&url), expected, "{entry}: {url}");
            let start = rules.blocked_start(&surt(&url));
            assert!(start.is_none_or(|start| expected && format!("{} ", surt(&url)).starts_with(&start)));
        }
    }
}

#[test]
fn a_block_covers_every_spelling_and_no_neighbour() {
    assert_blocks(
        " https://a.test/private/ ",
        "a.test/private https://WWW.a.test:8443/x/../Private/%61 a.test/private/?x \
         urn:view:https://a.test/private/a thumbnail:http://a.test/private/",
        "a.test/private-view a.test/ a.test/x?http://a.test/private/",
    );
    for domain in ["*.b.test", ".b.test", "https://*.b.test/*"] {
        assert_blocks(domain, "b.test/ b.test:81/ x.y.b.test:81/z", "bb.test/");
    }
    assert_blocks("c.test", "c.test/x", "x.c.test/");
    assert_blocks("//d.test/draft*", "d.test/drafts", "d.test/");
    assert_blocks("e.test:81/", "e.test:81/x", "e.test/");
    assert_blocks("e.test:443/x#top", "https://e.test/x", "e.test/y");
    assert_blocks("http://intranet/água/", "intranet/%C3%A1gua/1", "intranet/");
    assert_blocks("localhost:8080/web/2024mp_/http://f.test/x", "f.test/x", "f.test/y");
}

#[test]
fn further_arguments_do_not_get_past_a_block() {
    assert_blocks(
        "a.test/story?id=7",
        "a.test/story?id=7&z=1 a.test/story?a=1&id=7 a.test/story/?b=1;Id=%37 a.test/story?id=70 \
         a.test/story?osCsid=ID&id=7 a.test/story;jsessionid=9F.n1?id=7 urn:text:http://a.test/story?a&id=7",
        "a.test/story a.test/story?id=8 a.test/story?grid=7 a.test/story2?id=7",
    );
    assert_blocks("a.test/?t=a+b&p=1&", "a.test/?p=1&s=2&t=a%20b", "a.test/?p=10&t=a+b a.test/?p=1");
    assert_blocks("a.test/s?utm_source=x&id=7&sid=ID", "a.test/s?id=7", "a.test/s?id=70");
    assert_blocks("a.test/logo.png?v=2", "a.test/logo.png?v=1 a.test/logo.png", "a.test/logo.png2");
}

#[test]
fn a_session_id_does_not_get_past_a_block() {
    assert_blocks(
        "a.test/private/",
        "a.test/(S(lit3py55t21z5v55vlm25s55))/private/a a.test/(X(1)S(abc)F(d-_e))/private \
         a.test/(lit3py55t21z5v55vlm25s55)/private/a a.test/private;jsessionid=1 a.test/private;own=1/a \
         a.test/;jsessionid=1/private/a a.test/ID/private/a a.test/sid=ID/private/a",
        "a.test/(old)/private/a a.test/annual-report-2024-final/private/ a.test/ID/public",
    );
    assert_blocks("a.test/(S(abc))/x.aspx;jsessionid=1", "a.test/x.aspx a.test/(S(d))/x.aspx", "a.test/y");
    assert_blocks("a.test/files/ID/", "a.test/files/ID/a a.test/9ID/files/ID/a", "a.test/files/9ID");
}

#[test]
fn a_block_that_would_match_nothing_is_refused_with_its_line() {
    let entries = r"|/private/|private/|2024/|./private|*|*/private/|a.test/*/x|*.a.test/x|*.a.test:81|test,a)/x
        |http://(test,a,|^https?://a.test/|a\.test/x|a.test/x$|a.test/x, b.test/y|http:/a.test/x
        |https//a.test/x|mailto:me@a.test|file:///private/|?id=7";
    for entry in entries.split('|').map(str::trim) {
        let message = RuleSet::parse(&format!("block = [\n'a.test',\n'{entry}',\n]")).err();
        assert!(message.is_some_and(|it| it.starts_with(&format!("line 3: {entry:?}"))), "{entry}");
    }
    assert!(RuleSet::parse("\n\nblocked = []").unwrap_err().starts_with("line 3: unknown field"));
}

#[test]
fn an_embargo_is_read_one_way_or_refused() {
    for (words, expected) in [
        ("90 seconds", Span::new().seconds(90)),
        ("6 Months", Span::new().months(6)),
        ("6min", Span::new().minutes(6)),
        ("30d", Span::new().days(30)),
        ("1 year, 2 weeks", Span::new().years(1).weeks(2)),
    ] {
        assert_eq!(period(words).unwrap(), expected.fieldwise(), "{words}");
    }
    for words in ["6m", "6M", "1y 6 m", "6 ms", "6", "", "soon", "1.000 days", "1 year ago", "-1 day"] {
        let message = RuleSet::parse(&format!("\nembargo = '{words}'")).unwrap_err();
        assert!(message.starts_with(&format!("line 2: {words:?}")), "{message}");
    }
}
