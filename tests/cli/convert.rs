//! `messor convert`, and harvests of what it prints.

use crate::lab::Lab;

const LIBRARY: &str = include_str!("../../crates/heritrix/tests/jobs/library.cxml");

#[test]
fn a_converted_job_harvests_what_heritrix_would() {
    let lab = Lab::new();
    let links = "one big.iso big.iso.html private/x /sport //in.wide.test/ //closed.wide.test/ //b.test/";
    lab.links("a.test/news/", links);
    lab.serve("in.wide.test/robots.txt", "text/plain", "User-agent: *\nDisallow: /");
    lab.write("crawler-beans.cxml", LIBRARY);
    lab.write("job.toml", &lab.messor("convert crawler-beans.cxml").exits(0).out);
    lab.crawl("--config job.toml");
    lab.assert_asked("a.test/news/ a.test/news/one a.test/news/big.iso.html in.wide.test/");
    let agent = lab.requests("a.test/news/")[0].header("user-agent").unwrap().to_owned();
    assert!(agent.starts_with("Mozilla/5.0 (compatible; Shelver/2 +https://library.test"), "{agent}");
}

#[test]
fn the_seed_file_is_found_wherever_the_job_file_is_saved() {
    let lab = Lab::new();
    lab.page("a.test/", "");
    std::fs::create_dir(lab.path("old")).unwrap();
    lab.write("old/seeds.txt", "http://a.test/");
    let beans = "<beans><bean id='seeds' class='TextSeedModule'><property name='textSource'>
        <bean class='ConfigFile'><property name='path' value='seeds.txt'/></bean></property></bean></beans>";
    lab.write("old/job.cxml", beans);
    lab.write("job.toml", &lab.messor("convert old/job.cxml").exits(0).out);
    lab.crawl("--config job.toml");
    lab.assert_asked("a.test/");
}

#[test]
fn a_broken_job_prints_nothing_and_names_its_line() {
    let lab = Lab::new();
    lab.write("job.cxml", "<beans>\n<bean>\n</beans>");
    assert_eq!(lab.messor("convert job.cxml").exits(2).complains("job.cxml: line 3").out, "");
    lab.messor("convert missing.cxml").exits(2).complains("missing.cxml");
}
