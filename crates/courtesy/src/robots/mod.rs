//! robots.txt by RFC 9309, with `Crawl-delay` and `Sitemap`.

mod index;

use std::time::Duration;

use memchr::memmem;

pub(crate) use index::Index;

const MAX_SITEMAPS: usize = 1000;
/// What trying a rule counts for, in bytes of a path searched.
const COST_OF_A_RULE: usize = 50;

/// The part of a robots.txt that applies to one crawler. The default allows everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Robots {
    /// In order of precedence, so that the first match decides.
    pub(crate) rules: Vec<Rule>,
    pub crawl_delay: Option<Duration>,
    pub sitemaps: Vec<String>,
    pub(crate) index: Index,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub pattern: Box<str>,
    pub line: u32,
    pub(crate) allow: bool,
}

impl Rule {
    fn respelled(&self) -> String {
        with_values_escaped(&self.pattern, self.pattern.find('?').unwrap_or(0))
    }
}

/// Whom a run of `User-agent` lines addresses.
#[derive(Clone, Copy, Default)]
struct Audience {
    us: bool,
    anyone: bool,
}

impl Robots {
    /// The most that is read of a robots.txt.
    pub const MAX_SIZE: usize = 2 << 20;

    /// Reads the groups for the product token `agent`, or those for `*` if there are none.
    pub fn parse(body: &[u8], agent: &str) -> Self {
        let body = whole_lines(body.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(body));
        let (mut ours, mut general, mut sitemaps) = (Self::default(), Self::default(), Vec::new());
        let (mut group, mut group_has_rules, mut named) = (Audience::default(), false, false);
        // A delay binds only the agents just above it, although it does not end their group.
        let (mut above, mut after_agent) = (Audience::default(), false);
        for (line, key, value) in directives(body) {
            match key.as_str() {
                "user-agent" | "useragent" | "user agent" => {
                    if std::mem::take(&mut group_has_rules) {
                        group = Audience::default();
                    }
                    if !after_agent {
                        above = Audience::default();
                    }
                    let us = names(value, agent);
                    let anyone = value.split(u8::is_ascii_whitespace).next() == Some(b"*");
                    for audience in [&mut group, &mut above] {
                        *audience = Audience { us: audience.us | us, anyone: audience.anyone | anyone };
                    }
                    named |= us;
                    after_agent = true;
                }
                "allow" | "disallow" | "dissallow" | "disalow" | "dissalow" => {
                    (group_has_rules, after_agent) = (true, false);
                    if !value.is_empty() && (group.us || group.anyone) {
                        let rule = Rule { pattern: normalise(value).into(), line, allow: key == "allow" };
                        if group.us { &mut ours } else { &mut general }.rules.push(rule);
                    }
                }
                "crawl-delay" => {
                    after_agent = false;
                    if above.us || above.anyone {
                        let robots = if above.us { &mut ours } else { &mut general };
                        robots.crawl_delay = robots.crawl_delay.max(seconds(value));
                    }
                }
                "sitemap" if sitemaps.len() < MAX_SITEMAPS && !value.is_empty() => {
                    sitemaps.push(String::from_utf8_lossy(value).into_owned());
                }
                _ => {}
            }
        }
        let mut robots = Self { sitemaps, ..if named { ours } else { general } };
        robots.rules.sort_by_cached_key(|rule| std::cmp::Reverse((rule.respelled().len(), rule.allow)));
        robots
    }

    /// Whether a path, with its query, may be fetched.
    pub fn allows(&self, path: &str) -> bool {
        self.objection(path).is_none()
    }

    /// The line and pattern of the rule that forbids a path.
    pub fn objection(&self, path: &str) -> Option<(u32, &str)> {
        self.forbidding(path, &mut 0).map(|rule| (rule.line, &*rule.pattern))
    }

    /// The values of the `Sitemap` lines.
    pub fn sitemaps(&self) -> &[String] {
        &self.sitemaps
    }

    /// Adds to `cost` about the number of bytes that it searched.
    pub fn forbidding(&self, path: &str, cost: &mut usize) -> Option<&Rule> {
        if self.rules.is_empty() || path == "/robots.txt" {
            return None;
        }
        // A pattern can name these two characters only in their escaped form.
        let path = normalise(path.as_bytes()).replace('*', "%2A").replace('$', "%24");
        let respelled = path.find('?').map(|query| with_values_escaped(&path, query));
        let respelled =
            respelled.filter(|path| path.rsplit('?').next().is_some_and(|query| query.contains('%')));
        let decides = |rule: &&Rule| {
            *cost +=
                COST_OF_A_RULE + rule.pattern.len() + usize::from(rule.pattern.contains('*')) * path.len();
            let matches_respelled = |path: &String| matches(&rule.respelled(), path.as_bytes());
            matches(&rule.pattern, path.as_bytes()) || respelled.as_ref().is_some_and(matches_respelled)
        };
        let spellings = std::iter::once(&path).chain(&respelled).map(String::as_bytes);
        let first = match self.index.candidates(&self.rules, spellings) {
            Some(numbers) => numbers.iter().map(|&number| &self.rules[number as usize]).find(decides),
            None => self.rules.iter().find(decides),
        };
        first.filter(|rule| !rule.allow)
    }

    /// About how much memory it takes. The longest rule comes first, and stands for all up to the file's size.
    pub fn weight(&self) -> usize {
        let patterns = self.rules.first().map_or(0, |rule| rule.pattern.len() * self.rules.len());
        let sitemaps: usize = self.sitemaps.iter().map(String::len).sum();
        (self.rules.len() + self.sitemaps.len()) * 56 + patterns.min(Self::MAX_SIZE) + sitemaps
    }
}

/// Cuts a long file at a line's end, since half a rule could forbid far more than the whole.
fn whole_lines(body: &[u8]) -> &[u8] {
    match body.get(..Robots::MAX_SIZE - 4) {
        Some(start) => &start[..memchr::memrchr2(b'\n', b'\r', start).unwrap_or_default()],
        None => body,
    }
}

/// Each `key: value` line, with its number and its key in lower case.
fn directives(body: &[u8]) -> impl Iterator<Item = (u32, String, &[u8])> {
    let lines = body.split(|&byte| byte == b'\n');
    let lines = lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'));
    (1..).zip(lines).filter_map(|(number, line)| {
        let line = line[..memchr::memchr(b'#', line).unwrap_or(line.len())].trim_ascii();
        let split = memchr::memchr(b':', line).or_else(|| memchr::memchr2(b' ', b'\t', line))?;
        let key = String::from_utf8_lossy(line[..split].trim_ascii()).to_ascii_lowercase();
        Some((number, key, line[split + 1..].trim_ascii()))
    })
}

fn names(value: &[u8], agent: &str) -> bool {
    let token = value.split(|&byte| !byte.is_ascii_alphabetic() && byte != b'-' && byte != b'_').next();
    token.is_some_and(|token| token.eq_ignore_ascii_case(agent.as_bytes()))
}

fn seconds(value: &[u8]) -> Option<Duration> {
    let text = String::from_utf8_lossy(value).replace(',', ".");
    let number: f64 = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.parse().ok()?;
    Some(Duration::try_from_secs_f64(number).unwrap_or(Duration::MAX))
}

/// Escapes what a URL would escape and decodes what it need not, so that equal paths are equal bytes.
fn normalise(text: &[u8]) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let [first, tail @ ..] = rest {
        let hex = |at: usize| char::from(*tail.get(at)?).to_digit(16);
        let (byte, escaped) = match (first, hex(0), hex(1)) {
            (b'%', Some(high), Some(low)) => ((high * 16 + low) as u8, true),
            _ => (*first, false),
        };
        rest = &tail[if escaped { 2 } else { 0 }..];
        let unreserved = byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
        let literal = !escaped && byte.is_ascii_graphic() && !b"\"<>`{}|^'".contains(&byte);
        if unreserved || literal {
            out.push(char::from(byte));
        } else {
            out.push_str(&format!("%{byte:02X}"));
        }
    }
    out
}

/// In a query's values these signs mean the same whether escaped or not (RFC 9309, 2.2.2). `text` is normalised.
fn with_values_escaped(text: &str, query: usize) -> String {
    let (mut out, mut is_in_value) = (text[..query].to_owned(), false);
    for sign in text[query..].chars() {
        match sign {
            '+' if is_in_value => out += "%20",
            _ if "[]".contains(sign) || is_in_value && ":/?@!(),;=".contains(sign) => {
                out += &format!("%{:02X}", sign as u8);
            }
            _ => out.push(sign),
        }
        is_in_value = sign == '=' || is_in_value && sign != '&';
    }
    out
}

/// Takes each stretch between wildcards at its first place, which needs no backtracking.
fn matches(pattern: &str, path: &[u8]) -> bool {
    let (pattern, anchored) = pattern.strip_suffix('$').map_or((pattern, false), |start| (start, true));
    if pattern.contains('$') {
        return matches(&(pattern.replace('$', "%24") + if anchored { "$" } else { "" }), path);
    }
    let mut stretches = pattern.split('*').map(str::as_bytes);
    let Some(mut rest) = path.strip_prefix(stretches.next().unwrap_or_default()) else { return false };
    let Some(last) = stretches.next_back() else { return !anchored || rest.is_empty() };
    for stretch in stretches {
        let Some(at) = memmem::find(rest, stretch) else { return false };
        rest = &rest[at + stretch.len()..];
    }
    if anchored { rest.ends_with(last) } else { memmem::find(rest, last).is_some() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verdicts() {
        let cases = [
            ("User-agent: *\nDisallow: /a\nAllow: /a/b", "/a/b/c /b", "/a /ab"),
            ("user-agent: *\rdisallow: /\rallow: /$", "/ /robots.txt", "/a"),
            ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", ""),
            ("User-agent: *\nDisallow: /\n\nUser-agent: Messor/2\nDisallow:", "/a", ""),
            ("User-agent: messor-x\nDisallow: /", "/a", ""),
            (
                "User-agent: messor\nSitemap: /s\nUser-agent: b\nDisallow: /a\nUser-agent: messor\nDisallow: /b",
                "/c",
                "/a /b",
            ),
            ("\u{feff}User-agent: * # all\nDisallow: /*.bak$ # old", "/x.bak.html", "/x.bak /a.bak/x.bak"),
            (
                "User-agent: *\nDisallow: /blå\nDisallow: /%7ea\nDisallow: /x%2fy",
                "/x/y",
                "/bl%c3%a5 /~a /x%2Fy",
            ),
            ("User-agent: *\nDisallow: /a%2A\nDisallow: /b$c", "/ab /b", "/a* /b$c"),
            (
                "User-agent: *\nDisallow: /go?to=http://a\nDisallow: /*q=x%2Fy+z$\nDisallow: /*?sort=",
                "/go?to=http%3A%2F%2Fb /go%3Fto=http://a /in?next=%2Fl%3Fsort%3D1 /s?q=x%252Fy+z",
                "/go?to=http%3a%2f%2fa /go?to=http%3A//a/b /go?to=http://a /s?a=1&q=x/y%20z",
            ),
            ("User-agent: *\nDisallow: /*?\nAllow: /go?to=%2Fa", "/go?to=/a", "/go?to=/b"),
            (
                "User-agent: *\nDisallow: /f?x[]\nDisallow: /*%5Bb\nDisallow: /*%2Fs",
                "/f?x=1 /s",
                "/f?x%5b%5d=1 /g?a[b]=1 /m?y=/s",
            ),
            ("User-agent: *\nDisallow: /x?u=a%3Ab\nAllow: /x?u=a:b", "/x?u=a:b /x?u=a%3Ab", ""),
            ("Disallow: /", "/a", ""),
        ];
        for (text, allowed, forbidden) in cases {
            let robots = Robots::parse(text.as_bytes(), "messor");
            allowed.split_whitespace().for_each(|path| assert!(robots.allows(path), "{path} in {text:?}"));
            forbidden.split_whitespace().for_each(|path| assert!(!robots.allows(path), "{path} in {text:?}"));
        }
    }

    #[test]
    fn a_delay_binds_the_agents_above_it() {
        let delay = |text: &str| Robots::parse(text.as_bytes(), "messor").crawl_delay;
        assert_eq!(delay("User-agent: *\nDisallow: /a\nCrawl-delay: 1,5"), Some(Duration::from_millis(1500)));
        assert_eq!(delay("User-agent: b\nCrawl-delay: 9\nUser-agent: *\nDisallow: /a"), None);
        assert_eq!(delay("User-agent: *\nCrawl-delay: soon"), None);
    }

    #[test]
    fn wildcards_agree_with_a_regex() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut text = |letters: &[u8]| -> String {
            (0..rng.usize(..8)).map(|_| char::from(letters[rng.usize(..letters.len())])).collect()
        };
        for round in 0..1500 {
            let (pattern, path) = (text(b"ab*") + if round % 2 == 0 { "$" } else { "" }, text(b"ab"));
            let model = regex::Regex::new(&format!("^{}", pattern.replace('*', ".*"))).unwrap();
            assert_eq!(matches(&pattern, path.as_bytes()), model.is_match(&path), "{pattern} on {path}");
        }
    }

    #[test]
    fn a_long_file_gives_the_verdicts_of_its_rules_in_turn() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut text = |letters: &[u8], length| -> String {
            (0..rng.usize(length)).map(|_| char::from(letters[rng.usize(..letters.len())])).collect()
        };
        let rule = |n: usize| {
            format!("{}llow: /{}{}\n", ["A", "Disa"][n % 2], text(b"abcabc*", 4..12), ["$", "", ""][n % 3])
        };
        let robots = Robots::parse(
            format!("User-agent: *\n{}", String::from_iter((0..400).map(rule))).as_bytes(),
            "m",
        );
        let mut forbidden = 0;
        for _ in 0..500 {
            let path = format!("/{}", text(b"abc", 0..12));
            let first = robots.rules.iter().find(|rule| matches(&rule.pattern, path.as_bytes()));
            assert_eq!(robots.forbidding(&path, &mut 0), first.filter(|rule| !rule.allow), "{path}");
            forbidden += usize::from(!robots.allows(&path));
        }
        assert!((50..450).contains(&forbidden), "{forbidden}");
    }

    #[test]
    fn a_url_is_held_against_few_of_many_rules() {
        let rules: String = (0..50_000).map(|n| format!("Disallow: /*/story-{n}/*.pdf\n")).collect();
        let (robots, mut cost) = (Robots::parse(format!("User-agent: *\n{rules}").as_bytes(), "m"), 0);
        assert_eq!(
            robots.forbidding("/news/story-41234/a.pdf", &mut cost).map(|rule| rule.line),
            Some(41_236)
        );
        assert!(robots.forbidding("/news/story-41234/a.html", &mut cost).is_none());
        assert!(cost < 200 * COST_OF_A_RULE, "{cost}");
    }

    #[test]
    fn that_holds_for_a_query_in_another_spelling() {
        let rules: String = (0..20_000).map(|n| format!("Disallow: /?to={n}/a/b\n")).collect();
        let (robots, mut cost) = (Robots::parse(format!("User-agent: *\n{rules}").as_bytes(), "m"), 0);
        assert_eq!(robots.forbidding("/?to=12345%2Fa%2Fb", &mut cost).map(|rule| rule.line), Some(12_347));
        assert!(robots.forbidding("/?to=12345%2Fa%2Fc", &mut cost).is_none());
        assert!(cost < 200 * COST_OF_A_RULE, "{cost}");
    }

    #[test]
    fn junk_lines_change_no_verdict() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..300 {
            let junk: Vec<u8> = (0..rng.usize(..60)).map(|_| rng.u8(..)).collect();
            let robots =
                Robots::parse(&[b"User-agent: *\n", &junk[..], b"\nDisallow: /a"].concat(), "messor");
            assert!(!robots.allows("/a") && robots.allows("/b"), "{junk:?}");
        }
    }
}
