//! Each row of these tables is a way in which people write seeds.

use messor_seeds::{Error, Line, Prefix, read, without_secrets};
use proptest::{prelude::*, test_runner::RngSeed};
use rust_xlsxwriter::{Url, Workbook};

/// `number=line` for an entry, and `number!` for a bad line.
fn summary(bytes: impl AsRef<[u8]>) -> Result<String, Error> {
    let mut found = Vec::new();
    read(bytes.as_ref(), |number, line| {
        found.push(line.map_or(format!("{number}!"), |line| format!("{number}={line}")));
    })?;
    Ok(found.join(" "))
}

fn assert_lists(cases: &[(&str, &str)]) {
    let read = cases.iter().map(|(list, expected)| (list, summary(list), expected));
    let wrong: Vec<_> = read.filter(|(_, found, expected)| found.as_deref() != Ok(expected)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn lines_are_normalised() {
    let cases = [
        ("HTTP://A.TEST:80", "http://a.test/"),
        ("https://user:secret@a.test/x?y#top", "https://a.test/x?y"),
        ("https://a.test/#works", "https://a.test/#works"),
        ("https://a.test/a.pdf#works", "https://a.test/a.pdf"),
        ("http://intranet/a b,", "http://intranet/a%20b,"),
        ("<http://a.test/>", "http://a.test/"),
        ("\u{a0}a.\u{200b}test\u{feff}", "a.test/"),
        ("Câmara.test:8080/é", "xn--cmara-3qa.test:8080/%C3%A9"),
        ("example.co.za", "example.co.za/"),
        ("пример.рф", "xn--e1afmkfd.xn--p1ai/"),
        ("//a.test/x", "a.test/x"),
        ("localhost:8080", "localhost:8080/"),
        ("192.0.2.1:81", "192.0.2.1:81/"),
        ("[::1]:81/x", "[::1]:81/x"),
        ("2001:db8::1", "[2001:db8::1]/"),
    ];
    for (text, normal) in cases {
        assert_eq!(text.parse::<Line>().map(|line| line.to_string()).as_deref(), Ok(normal), "{text}");
    }
}

#[test]
fn prefixes_mean_what_they_mean_to_heritrix() {
    let cases = [
        ("http://(test,a,", "a.test", true, "/"),
        ("https://(Test,A,www,)/X/y", "www.a.test", false, "/X/y"),
        ("(test,a,:8080)", "a.test", false, "/"),
        ("http://(pt,", "pt", true, "/"),
        ("http://(192.0.2.1)/a", "192.0.2.1", false, "/a"),
        ("http://a.test/x/page.html", "a.test", false, "/x/"),
        ("http://a.test/", "a.test", false, "/"),
        ("http://a.test", "a.test", true, "/"),
        ("a.test", "a.test", true, "/"),
        (".pt", "pt", true, "/"),
        ("*.a.test/é/", "a.test", true, "/%C3%A9/"),
    ];
    for (text, host, subdomains, path) in cases {
        let prefix = Prefix { host: host.to_owned(), subdomains, path: path.to_owned() };
        assert_eq!(format!("+{text}").parse(), Ok(Line::Include(prefix.clone())));
        assert_eq!(format!("-{text}").parse(), Ok(Line::Exclude(prefix)));
    }
}

#[test]
fn an_exclusion_without_its_last_slash_does_not_grow_to_the_folder_above() {
    assert_lists(&[
        ("-http://a.test/private", "1=-http://(test,a,)/private"),
        ("-a.test/docs/private", "1=-http://(test,a,)/docs/private"),
        ("-a.test/login.php", "1=-http://(test,a,)/login.php"),
        ("-a.test/x/index.php?edit", "1=-http://(test,a,)/x/index.php?edit"),
        ("+a.test/docs/public", "1=+http://(test,a,)/docs/"),
    ]);
}

#[test]
fn a_bad_line_says_what_is_wrong() {
    let cases = [
        ("ftp://a.test/", "not ftp:"),
        ("mailto:x@a.test", "not mailto:"),
        ("htp://a.test/", "typo"),
        ("http//a.test/", "typo"),
        ("http://https://a.test/", "typo"),
        ("ana@a.test", "e-mail"),
        ("J.Silva", "top-level domain"),
        ("report.pdf", "top-level domain"),
        ("3.14", "not a URL"),
        ("01.02.2024", "not a URL"),
        ("10:30", "not a URL"),
        ("http://a.test:99999/", "port"),
        ("http://a..test/", "host name"),
        ("*.a.test", "subdomains"),
        ("http://(test,a,", "+ or -"),
        ("+http://(", "SURT"),
        ("- a.test", "sign"),
        ("a\x1b[2J.test", "\\u{1b}"),
        (&"x".repeat(20_000), "16 KiB"),
    ];
    for (text, advice) in cases {
        let message = text.parse::<Line>().unwrap_err().to_string();
        assert!(message.contains(advice) && message.len() < 200, "{message}");
    }
}

#[test]
fn plain_lists() {
    assert_lists(&[
        ("", ""),
        ("\u{feff}a.test\r\n\r\nb.test\rc.test", "1=a.test/ 3=b.test/ 4=c.test/"),
        ("# one, \"two\n  a.test/x#y # note, b.test\n#c.test", "2=a.test/x#y"),
        ("a.test the library, Lisbon\nb.test/x\tmoved to c.test", "1=a.test/ 2=b.test/x"),
        (
            "\"a.test\",\n'b.test/it's'\n<c.test> note\n“d.test”",
            "1=a.test/ 2=b.test/it's 3=c.test/ 4=d.test/",
        ),
        ("My sites\n\nURL\na.test\nnonsense\nb.test", "4=a.test/ 5! 6=b.test/"),
        ("htp://a.test\nb.test", "1! 2=b.test/"),
        ("not a url\nnor this", "1! 2!"),
        ("Name,URL\n", ""),
        ("```\na.test\nb\0.test\n-----\n```", "2=a.test/ 3!"),
        (
            "http://a.test/0,15,x.html\nhttp://b.test/1,2,y.html",
            "1=http://a.test/0,15,x.html 2=http://b.test/1,2,y.html",
        ),
        ("url\nhttp://a.test/;id=1\nhttp://b.test/x;y", "2=http://a.test/;id=1 3=http://b.test/x;y"),
        ("http://a.test/?q=a,b.test", "1=http://a.test/?q=a,b.test"),
        (
            "+http://(test,a,\n-http://(test,a,www,)/x\nb.test",
            "1=+http://(test,a, 2=-http://(test,a,www,)/x 3=b.test/",
        ),
        ("1. a.test\n* b.test\n\tc.test", "1=a.test/ 2=b.test/ 3=c.test/"),
        ("Town hall http://a.test/\nLibrary: www.b.test", "1=http://a.test/ 2=www.b.test/"),
        ("a.test b.test\nc.test", "1=a.test/ 1=b.test/ 2=c.test/"),
        ("a.test/Annual report.pdf", "1=a.test/Annual%20report.pdf"),
        ("a.test\nhttp://www,b.test/\nc.test,Name", "1=a.test/ 2! 3=c.test/"),
    ]);
}

#[test]
fn tables() {
    assert_lists(&[
        ("Name;URL;Note\n\"A; B\";a.test;x\n;;\nB;b.test/x,y;\n", "2=a.test/ 4=b.test/x,y"),
        ("Election sites 2026,\n,\nTitle,Url\nA,a.test\nB,\nC,none", "4=a.test/ 5! 6!"),
        ("Source:,http://s.test/\nName,URL\nA,a.test", "3=a.test/"),
        ("sep=;\r\nA;a.test\r\n", "2=a.test/"),
        ("A\ta.test\nB\tb.test", "1=a.test/ 2=b.test/"),
        ("http://a.test/,Hall\nhttp://b.test/x,Library", "1=http://a.test/ 2=http://b.test/x"),
        ("http://a.test/;Lisbon, PT\nhttp://b.test/;Porto, PT", "1=http://a.test/ 2=http://b.test/"),
        ("J.Silva,x@a.test,1.5,01.02.2024,a.test\nM.Costa,y@b.test,2.5,1.2.24,b.test", "1=a.test/ 2=b.test/"),
        ("Nimi,Osoite\nA,\nB,b.test", "2! 3=b.test/"),
        ("Archived URL,Website\nhttp://w.test/1,a.test", "2=a.test/"),
        ("#,Name,URL\n#1,\"two\nlines\",a.test\n# B,x,b.test\n3,C,c.test", "2=a.test/ 5=c.test/"),
        ("Name,URL\n\"open,a.test\n\"B\",b.test\nName,URL\nC,c.test", "2=a.test/ 3=b.test/ 5=c.test/"),
        ("Name,URL\nA,a.test/x,y\nB,+http://(test,b,", "2=a.test/x,y 3=+http://(test,b,"),
        ("URL,Name\na.test/x,y,A\nb.test,B", "2! 3=b.test/"),
        ("| Name | URL |\n|---|---|\n| A | a.test |", "3=a.test/"),
    ]);
}

#[test]
fn rival_columns_are_an_error() {
    let columns = Err(Error::AmbiguousColumns { sheet: None, columns: [2, 3] });
    assert_eq!(summary("Name,Then,Now\nA,http://a.test/,http://b.test/"), columns);
    assert_eq!(summary("Name,Then,Seed\nA,http://a.test/,http://b.test/").unwrap(), "2=http://b.test/");
}

#[test]
fn encodings() {
    let utf16: Vec<u8> = "\u{feff}é.test\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(summary(&utf16).unwrap(), "1=xn--9ca.test/");
    assert_eq!(summary(&utf16[2..]), Err(Error::NotText));
    assert_eq!(summary(b"Name;URL\nC\xe2mara;a.test\nB;b.test/\xe9").unwrap(), "2=a.test/ 3!");
}

#[test]
fn workbooks() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "About this list").unwrap();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 0, "Sites").unwrap().write_row(2, 1, ["Name", "URL"]).unwrap();
    sheet.write_row(3, 1, ["A", "a.test"]).unwrap().write_row(5, 1, [1.5, 2.5]).unwrap();
    sheet.write(1_000_000, 16_000, "stray").unwrap();
    workbook.add_worksheet().write(1, 0, Url::new("http://b.test/").set_text("Library")).unwrap();
    let bytes = workbook.save_to_buffer().unwrap();
    assert_eq!(summary(&bytes).unwrap(), "4=a.test/ 6! 2=http://b.test/");

    assert!(matches!(summary(&bytes[..bytes.len() / 2]), Err(Error::Workbook(_))));
    assert_eq!(summary(Workbook::new().save_to_buffer().unwrap()), Err(Error::NoUrlColumn));
}

/// All that is reported about a list.
fn reports(list: &str) -> Vec<String> {
    let mut found = Vec::new();
    read(list.as_bytes(), |number, line| found.extend(line.err().map(|bad| format!("{number}: {bad}"))))
        .unwrap();
    found
}

#[test]
fn rows_and_lines_set_their_own_scope_and_depth() {
    assert_lists(&[
        (
            "Title;URL;Scope;Depth\nA;a.test;Whole site;2\nB;b.test/x;;0\nC;c.test;n/a;",
            "2=a.test/ scope=site depth=2 3=b.test/x depth=0 4=c.test/",
        ),
        ("max_hops,scopeType,url\n-1,host,a.test", "2=a.test/ scope=site depth=unlimited"),
        ("Seed URL\tCrawl depth (0 = page)\na.test b.test\t2,0", "2=a.test/ depth=2 2=b.test/ depth=2"),
        (
            "URL,Scope,Depth\na.test/x\nb.test/x\nc.test/x,folder",
            "2=a.test/x 3=b.test/x 4=c.test/x scope=prefix",
        ),
        ("URL,Scope\na.test/x,page,stray\nb.test,site", "2=a.test/x scope=page 3=b.test/ scope=site"),
        ("URL,Scope note\na.test,page", "2=a.test/"),
        ("a.test Depth=1 the library # scope=page", "1=a.test/ depth=1"),
        ("a.test scope=page b.test scope=site", "1=a.test/ scope=page 1=b.test/ scope=site"),
        ("a.test/Annual report.pdf depth=0", "1=a.test/Annual%20report.pdf depth=0"),
        ("a.test/x,Y scope=site", "1=a.test/x,Y scope=site"),
        ("a.test/?scope=site&depth=2", "1=a.test/?scope=site&depth=2"),
    ]);
    let values = [
        ("One Page|page only", "scope=page depth=0"),
        ("sub-directory|3 clicks", "scope=prefix depth=3"),
        ("web site|No limit", "scope=site depth=unlimited"),
        ("Site + subdomains|1.0", "scope=domain depth=1"),
        ("DOMAIN_OR_PREFIX|1000000", "scope=domain-or-prefix depth=unlimited"),
    ];
    for (cells, settings) in values {
        assert_eq!(summary(format!("URL|Scope|Depth\na.test|{cells}")), Ok(format!("2=a.test/ {settings}")));
    }

    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["URL", "Depth"]).unwrap();
    sheet.write(1, 0, "a.test").unwrap().write(1, 1, 2.0).unwrap();
    assert_eq!(summary(workbook.save_to_buffer().unwrap()).unwrap(), "2=a.test/ depth=2");
}

#[test]
fn what_is_not_heeded_is_reported_and_costs_no_seed() {
    let list = "Title,URL,Scope,Depth,Active,Frequency\nA,a.test,national,2,no,daily\nB,b.test,site,1.5,yes,";
    assert_eq!(summary(list).unwrap(), "1! 2=a.test/ depth=2 2! 3=b.test/ scope=site 3!");
    let starts =
        ["1: \"Active\", \"Frequency\": not heeded", "2: \"national\": the scope", "3: \"1.5\": the depth"];
    assert!(reports(list).iter().zip(starts).all(|(report, start)| report.starts_with(start)));
    read(list.as_bytes(), |_, line| assert!(!line.is_err_and(|bad| bad.loses_entry()))).unwrap();
    assert_lists(&[
        ("a.test scope=wide\n+b.test depth=1", "1=a.test/ 1! 2=+http://(test,b, 2!"),
        ("URL,Depth,Hops\na.test,1,2", "1! 2=a.test/ depth=1"),
        ("URL  Scope\na.test  page", "1! 2=a.test/"),
    ]);
    assert!("a.test depth=deep".parse::<Line>().is_err());
}

#[test]
fn secrets_are_hidden_and_the_rest_is_shown() {
    let cases = [
        ("ftp://me:pw@a.test/x and https://token@b.test", "ftp://***@a.test/x and https://***@b.test"),
        ("x = \"postgres://me:a/b c@d@db.test/x\"\nme@a.test", "x = \"postgres://***@db.test/x\"\nme@a.test"),
        ("Authorization: Basic bWU6cHc=", "Authorization: ***"),
        ("me:pw@a.test", "***@a.test"),
        ("postgres://me:pw/db", "postgres://me:***"),
        ("postgres://db/x?password=a%20b&port=1", "postgres://db/x?password=***&port=1"),
        ("host=a password = 'x\\' y' user=me", "host=a password = *** user=me"),
        ("bad \"sslpassword=x y\", try again", "bad \"sslpassword=***\", try again"),
        ("AWS_SECRET_ACCESS_KEY=a/b", "AWS_SECRET_ACCESS_KEY=***"),
        ("{\"password\": \"x\", \"a\": 1}", "{\"password\": ***, \"a\": 1}"),
    ];
    for (text, shown) in cases {
        assert_eq!(without_secrets(text), shown);
    }
    for text in [
        "https://a.test:8080/@me",
        "line 1: mailto:me@a.test",
        "http://[::1]:81/@x",
        "bypass=1 http://db:99999/",
    ] {
        assert_eq!(without_secrets(text), text);
    }
    for list in ["Name,URL,Password\nA,a.test,x\nB,,sesame", "URL,Name\na.test,A\nftp://me:sesame,x@b.test,B"]
    {
        let reports = reports(list).concat();
        assert!(reports.contains("3: ") && !reports.contains("sesame"), "{reports}");
    }
}

const ENTRY: &str = "[+-]?(https?://)?(\\(test,|\\(|\\*\\.|//)?(a|é|www|1|\\[::1\\]|::1|192\\.0\\.2\\.1|localhost)\
    (\\.test|\\.pt\\.|,|,\\))?(:80|:81)?(/([a/.?#,;)(*'\"<> %|\\\\é]|%2e){0,8})?\
    ( scope=(page|Host|domain-or-prefix))?( depth=(0|7|all|99999))?";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 400, failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_normalised_line_parses_back(texts in prop::collection::vec(ENTRY, 10)) {
        for line in texts.iter().filter_map(|text| text.parse::<Line>().ok()) {
            prop_assert_eq!(line.to_string().parse(), Ok(line));
        }
    }

    #[test]
    fn no_piece_of_a_password_is_reported_or_taken_for_a_seed(
        start in "(ftp://|https?://|htp:/|http//|http:|//|\\+http://|)(me|a\\.b|me@lib\\.test)",
        password in "[@/:#?]?zq([@/ :#?%=é\"]{1,2}zq){0,3}",
        row in "(|Town hall |A\t)",
    ) {
        let entry = format!("{start}:{password}@a.test:99999/");
        prop_assert!(!without_secrets(&entry).contains("zq"), "{entry}");
        let list = format!("{row}http://b.test/\n{row}{entry}");
        let said = summary(&list).unwrap() + &reports(&list).concat();
        prop_assert!(!said.contains("zq"), "{said}");
    }

    #[test]
    fn any_text_gives_ordered_numbers_and_printable_messages(
        text in "(http://|a\\.test|url|sep=|[,;\t|\"'\r\n #+(/]|.){0,30}"
    ) {
        let mut last = 1;
        let _ = read(text.as_bytes(), |number, line| {
            assert!(number >= last && number as usize <= text.matches(['\r', '\n']).count() + 1);
            last = number;
            assert!(!line.map_or_else(|bad| bad.to_string(), |line| line.to_string()).contains(char::is_control));
        });
    }
}

#[test]
fn a_row_or_a_line_sets_its_quota() {
    assert_lists(&[
        (
            "URL;Max pages\na.test;2.000\nb.test;10 000 pages\nc.test;\nd.test;no limit",
            "2=a.test/ quota=2000 3=b.test/ quota=10000 4=c.test/ 5=d.test/ quota=unlimited",
        ),
        (
            "URL,Quota\na.test,500MB\nb.test,0\nc.test,1.5\nd.test,50.0",
            "2=a.test/ 2! 3=b.test/ 3! 4=c.test/ 4! 5=d.test/ quota=50",
        ),
        ("URL,Quota (MB)\na.test,500", "1! 2=a.test/"),
        ("a.test depth=2 quota=5k", "1=a.test/ quota=5000 depth=2"),
    ]);
}

#[test]
fn other_cells_are_kept_with_their_seed_but_no_password_is() {
    let mut details = Vec::new();
    let list = "Title;URL;Depth;Password;Curator\nHall;a.test;2;se-cret;Desk\nPool;b.test;1;se;cret;Desk";
    read(list.as_bytes(), |_, line| {
        if let Ok(Line::Seed(seed)) = line {
            details.push(
                seed.details
                    .iter()
                    .map(|(name, cell)| format!("{name}={cell}"))
                    .collect::<Vec<_>>()
                    .join(" "),
            );
        }
    })
    .unwrap();
    assert_eq!(details, ["Title=Hall Depth=2 Curator=Desk", "Title=Pool Depth=1"]);
}

#[test]
fn a_registrys_table_gives_its_domains() {
    let rows: String = (0..4).map(|n| format!("d{n}.test,https://agent.test/\n")).collect();
    assert_lists(&[
        ("Domænenavn;Registrator URL\na.test;https://r.test/\nb.test;https://s.test/", "2=a.test/ 3=b.test/"),
        ("Name server 1,Domain name\nns.r.test,a.test", "2=a.test/"),
        (&format!("Name,URL\n{rows}"), "2=d0.test/ 3=d1.test/ 4=d2.test/ 5=d3.test/"),
    ]);
}

#[test]
fn a_zone_file_gives_what_it_delegates_and_its_hosts() {
    let registry = "; the zone\n$ORIGIN test.\n$TTL 1d\n@ IN SOA a.nic hostmaster.nic ( 1 ; serial\n 2 3 4 5 )\n  NS a.nic\n\
                    a.nic A 192.0.2.1\nPaper 3600 IN NS ns.paper\n\tIN 60 NS ns.r.example.\n  DS 1 8 2 ab\nns.paper A 192.0.2.2\n\
                    123 NS ns.paper\nsigned RRSIG NS 8 2\n$ORIGIN co\nshop ns ns.r.example.\n$INCLUDE more\nnonsense";
    assert_lists(&[
        (registry, "8=paper.test/ 12=123.test/ 15=shop.co.test/ 16! 17!"),
        (
            "test.\t60\tin\tsoa\ta.test. b.test. 1 2 3 4 5\r\na.test.\t60\tin\tns\tn.example.\r\nb NS n.example.",
            "2=a.test/ 3=b.test/",
        ),
        (
            "$ORIGIN uni.test.\n@ A 192.0.2.1\n* A 192.0.2.1\n_x CNAME y\n@ TXT \"a;(\"\nlab CNAME y.example.",
            "2=uni.test/ 6=lab.uni.test/",
        ),
        ("paper NS n.example.\nshop NS n.example.", "1! 2!"),
        ("a.test a note\nb.test a shop", "1=a.test/ 2=b.test/"),
    ]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_line_of_a_zone_costs_the_record_after_it(junk in "[ -~\tæ]{0,40}".prop_filter("no directive", |junk| !junk.contains('$'))) {
        let found = summary(format!("$ORIGIN test.\n{junk}\nlast.test. IN NS n.example.")).unwrap();
        prop_assert!(found.ends_with("3=last.test/"), "{found}");
    }
}
