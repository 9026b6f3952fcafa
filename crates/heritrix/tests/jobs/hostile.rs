//! Whatever a job's values hold, the result loads and has no key that the text smuggled in.

use regex::{Captures, Regex};

use crate::{LIBRARY, convert, job};

#[test]
fn text_stays_text() {
    let pieces: Vec<&str> = "&#10;out = 'x'&#10; &#13;out='x' &quot; &quot;&quot;&quot; ''' \\ \\n \\u001b \\u0000 # ] ( ) \
        &#x7f; &#x85; &#x2028; &#x202e; é ${a} %{A} - + 0 -1 99999999999 9223372036854775807 http:// http://( test, \
        www, * . .* @ : / true ignore"
        .split(' ')
        .collect();
    let values = Regex::new(r#"(value="|key="|id="|<value>|\w=)([^"<\n]+)"#).unwrap();
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let xml = values.replace_all(LIBRARY, |found: &Captures| {
            let noise: String = (0..rng.usize(1..4)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            match rng.u8(..12) {
                0 => format!("{}{noise}", &found[1]),
                1 => format!("{}{noise}", &found[0]),
                _ => found[0].to_owned(),
            }
        });
        let job = convert(xml.replace("]]>", "]]&gt;")).unwrap();
        let is_unsafe = |c: char| c.is_control() && c != '\n' || "\u{2028}\u{202e}".contains(c);
        let comments = job.text.lines().filter(|line| line.starts_with('#'));
        assert!(!comments.flat_map(str::chars).any(is_unsafe), "{}", job.text);
        for url in job.keys.get("urls").and_then(|urls| urls.as_array()).into_iter().flatten() {
            url.as_str().unwrap().parse::<messor_seeds::Line>().unwrap();
        }
        job.lacks("out");
    }
}

#[test]
fn no_password_reaches_the_job_file() {
    let logins = [
        "ftp://me:a/sesame@f.test/",
        "http://me:a@b sesame@f.test/",
        "me:sesame@f.test",
        "x?password=sesame",
    ];
    for login in
        logins.map(str::to_owned).into_iter().chain([format!("ftp://me:{}@f.test", "sesame".repeat(400))])
    {
        let job = job(&format!(
            "<import resource='{login}'/>
            <bean id='metadata' class='CrawlMetadata' p:description='{login}' p:operatorContactUrl='{login}'/>
            <bean id='seeds' class='TextSeedModule'><property name='textSource'>
                <bean class='ConfigString' p:value='http://a.test/&#10;{login}&#10;+{login}'/></property></bean>
            <bean id='fetchHttp' class='FetchHTTP' p:store='{login}' p:dbPwd='sesame'><property name='acceptHeaders'>
                <list><value>Authorization: Bearer sesame</value></list></property></bean>"
        ));
        assert!(!job.text.contains("sesame") && job.text.contains("***"), "{}", job.text);
    }
}

#[test]
fn a_job_that_is_cut_short_is_refused() {
    for end in (0..LIBRARY.trim_end().len()).step_by(37) {
        assert!(convert(&LIBRARY.as_bytes()[..end]).err().unwrap().contains("line "));
    }
}
