//! The reports of a finished harvest.

use messor_testweb::Reply;

use crate::lab::Lab;

fn report(lab: &Lab, name: &str) -> String {
    lab.read(&lab.harvest_file(&format!("reports/{name}")))
}

#[test]
fn the_reports_agree_with_the_harvest() {
    let lab = Lab::new();
    lab.site("big.test", 9);
    lab.redirect("old.test/", "http://big.test/");
    lab.route("shy.test/robots.txt", Reply::text("User-agent: *\nDisallow: /"));
    lab.route("odd.test/", Reply::bytes("x/<script>", "?"));
    lab.crawl("http://big.test/ http://old.test/ http://shy.test/ http://odd.test/ --max-per-site 8");
    assert_eq!(
        report(&lab, "seeds-report.txt"),
        "[code] [status] [seed] [redirect]\n-9998 NOTCRAWLED http://shy.test/\n200 CRAWLED http://big.test/\n\
         200 CRAWLED http://odd.test/\n302 CRAWLED http://old.test/ http://big.test/\n"
    );
    let captures = lab.count("captures");
    for name in ["hosts", "mimetype", "responsecode"] {
        let text = report(&lab, &format!("{name}-report.txt"));
        let counts: Vec<u64> =
            text.lines().skip(1).map(|line| line.split(' ').next().unwrap().parse().unwrap()).collect();
        assert!(counts.is_sorted_by(|a, b| a >= b) && counts.iter().sum::<u64>() == captures, "{text}");
    }
    assert!(report(&lab, "crawl-report.txt").contains("seeds crawled: 3\nseeds uncrawled: 1\n"));
    let sites = report(&lab, "sites.csv");
    for row in
        ["big.test,yes,quota,at --max-per-site 8,8,", "old.test,yes,moved,to big.test", "shy.test,yes,robots"]
    {
        assert!(sites.contains(row), "{sites}");
    }
    let page = report(&lab, "report.html");
    assert!(page.contains("90% of the captures") && page.contains("reached a quota"));
    assert!(page.contains("x/&#60;script") && !page.contains("<script"));
}

#[test]
fn the_change_since_the_last_harvest_is_named() {
    let lab = Lab::new();
    ["same.test", "gone.test", "shrunk.test", "sold.test"].iter().for_each(|host| lab.site(host, 12));
    let seeds = "http://same.test/ http://gone.test/ http://shrunk.test/ http://sold.test/ --retries 0";
    lab.crawl(seeds);
    lab.route("gone.test/", Reply::status(410));
    lab.page("shrunk.test/", "");
    lab.redirect("sold.test/", "http://casino.test/");
    lab.site("casino.test", 0);
    lab.crawl(seeds);
    let changes = report(&lab, "changes.csv");
    let mut rows: Vec<&str> = changes.lines().skip(1).collect();
    rows.sort();
    assert_eq!(
        rows,
        [
            "casino.test,new,0,3,",
            "gone.test,gone,15,3,it answers only errors",
            "shrunk.test,shrunk,15,3,",
            "sold.test,redirecting,15,3,to casino.test"
        ]
    );
    assert!(report(&lab, "report.html").contains("Now redirecting elsewhere"));
}
