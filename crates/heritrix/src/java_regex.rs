//! Java's regular expressions in the syntax of the `regex` crate.
//!
//! The URLs that they meet are ASCII, so the two differ only where the same text means something else.
//! That is rewritten or refused here; what the crate does not know at all, it refuses itself.

use std::iter::Peekable;
use std::str::Chars;

use regex::Regex;

const POSIX_CLASSES: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl",
    "XDigit", "Space",
];

type Input<'a> = Peekable<Chars<'a>>;

/// A pattern that is found in a URL exactly if Java's matches all of it.
pub(crate) fn for_whole_url(java: &str) -> Result<String, String> {
    let inner = translate(&without_quoting(java))?;
    let whole = format!("^(?:{inner})$");
    // The brackets around it must not pair up with stray ones within.
    match Regex::new(&inner).and_then(|_| Regex::new(&whole)) {
        Ok(_) => Ok(whole),
        Err(error) => {
            Err(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").into())
        }
    }
}

/// Replaces `\Q…\E` by single escapes.
fn without_quoting(java: &str) -> String {
    let (mut plain, mut rest) = (String::new(), java.chars());
    while let Some(character) = rest.next() {
        match (character, rest.as_str().strip_prefix('Q')) {
            ('\\', Some(after)) => {
                let (quoted, after) = after.split_once(r"\E").unwrap_or((after, ""));
                for character in quoted.chars() {
                    plain.extend(
                        character.is_ascii_punctuation().then_some('\\').into_iter().chain([character]),
                    );
                }
                rest = after.chars();
            }
            ('\\', None) => plain.extend(['\\'].into_iter().chain(rest.next())),
            _ => plain.push(character),
        }
    }
    plain
}

fn translate(java: &str) -> Result<String, String> {
    let (mut ours, mut input) = (String::new(), java.chars().peekable());
    while let Some(character) = input.next() {
        match character {
            '\\' => ours += &escape(&mut input)?.0,
            '[' => class(&mut input, &mut ours)?,
            '(' if input.next_if_eq(&'?').is_some() => {
                let flags: String =
                    std::iter::from_fn(|| input.next_if(|c| c.is_ascii_alphabetic() || *c == '-')).collect();
                if flags.contains('x') {
                    return Err("the flag x is not supported".into());
                }
                if input.peek() == Some(&'>') {
                    return Err("atomic groups are not supported".into());
                }
                ours += &format!("(?{flags}");
            }
            '*' | '+' | '?' | '{' => {
                ours.push(character);
                if character == '{' {
                    ours += &through('}', &mut input);
                }
                ours.extend(input.next_if_eq(&'?'));
                if input.peek().is_some_and(|next| "*+?{".contains(*next)) {
                    return Err("possessive and doubled quantifiers are not supported".into());
                }
            }
            _ => ours.push(character),
        }
    }
    Ok(ours)
}

fn through(end: char, input: &mut Input) -> String {
    let mut text: String = std::iter::from_fn(|| input.next_if(|&next| next != end)).collect();
    text.extend(input.next());
    text
}

/// What follows a backslash, and whether it stands for one character.
fn escape(input: &mut Input) -> Result<(String, bool), String> {
    let letter = input.next().ok_or("it ends in a backslash")?;
    Ok(match letter {
        'p' | 'P' if input.next_if_eq(&'{').is_some() => {
            let name = through('}', input);
            match POSIX_CLASSES.iter().find(|class| name.strip_suffix('}') == Some(class)) {
                Some(class) => {
                    (format!("[[:{}{}:]]", if letter == 'P' { "^" } else { "" }, class.to_lowercase()), false)
                }
                None => (format!(r"\{letter}{{{name}"), false),
            }
        }
        'p' | 'P' => (['\\', letter].into_iter().chain(input.next()).collect(), false),
        'x' if input.peek() == Some(&'{') => (format!(r"\x{}", through('}', input)), true),
        'x' => (r"\x".chars().chain(input.take(2)).collect(), true),
        'u' => (r"\u".chars().chain(input.take(4)).collect(), true),
        'h' => (r"[ \t]".into(), false),
        'H' => (r"[^ \t]".into(), false),
        'Z' => (r"\z".into(), false),
        _ if letter.is_ascii_alphanumeric() => (format!(r"\{letter}"), !"dDsSwW".contains(letter)),
        // Ours would take \< and \> for the edges of words.
        _ => (literal(letter), true),
    })
}

fn literal(character: char) -> String {
    regex::escape(character.encode_utf8(&mut [0; 4]))
}

/// What follows a `[`. Ours has more operators in there: `--`, `~~` and `[:name:]`.
fn class(input: &mut Input, ours: &mut String) -> Result<(), String> {
    let open = |input: &mut Input, ours: &mut String| {
        ours.push('[');
        ours.extend(input.next_if_eq(&'^'));
    };
    open(input, ours);
    let (mut depth, mut is_first) = (1, true);
    while depth > 0 {
        let character = input.next().ok_or("unclosed character class")?;
        match character {
            '[' => {
                open(input, ours);
                depth += 1;
            }
            ']' if !is_first => {
                ours.push(']');
                depth -= 1;
            }
            '&' if input.next_if_eq(&'&').is_some() => {
                if is_first || input.peek().is_some_and(|next| "&]".contains(*next)) {
                    return Err("&& lacks one of its sides".into());
                }
                ours.push_str("&&");
            }
            _ => {
                let (start, is_single) = class_member(character, input)?;
                *ours += &start;
                let mut ahead = input.clone();
                if is_single
                    && ahead.next() == Some('-')
                    && let Some(end) = ahead.next().filter(|end| !"[]".contains(*end))
                {
                    *input = ahead;
                    *ours += &format!("-{}", class_member(end, input)?.0);
                }
            }
        }
        is_first = character == '[';
    }
    Ok(())
}

fn class_member(character: char, input: &mut Input) -> Result<(String, bool), String> {
    match character {
        '\\' => escape(input),
        ':' | '-' | '~' | '&' | '^' | ']' => Ok((format!(r"\{character}"), true)),
        _ => Ok((character.into(), true)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_what_they_do_in_java() {
        let cases = [
            (r".*\.iso", "a.iso", "a.iso?x"),
            ("a|b", "b", "ab"),
            (r".*\Q?a=[1]\E.*", "x?a=[1]y", "xa=1"),
            (r"\\Q.", r"\Qx", "."),
            (r"a\<b\>\=", "a<b>=", "ab="),
            (r"[\w-.]+", "a-b.c", "a,b"),
            ("[+--]", ",", "a"),
            ("[a~~b]", "~", "c"),
            ("[[:alpha:]]", ":", "b"),
            ("[a-z&&[^b]]", "a", "b"),
            ("[]a]", "]", "b"),
            (r"\p{Punct}\P{Alnum}[\p{XDigit}_]", "$-f", "$-g"),
            (r".*(?i)\.GIF\Z", "a.gif", "a.gifs"),
            (r"a{2,3}?\x41+", "aaAA", "aA"),
        ];
        for (java, yes, no) in cases {
            let ours = Regex::new(&for_whole_url(java).unwrap()).unwrap();
            assert!(ours.is_match(yes) && !ours.is_match(no), "{java} as {ours}");
        }
    }

    #[test]
    fn what_has_no_equal_is_refused_with_its_cause() {
        let cases = [
            ("(?!a).*", "look-around"),
            (r"(/.*)\1", "backreferences"),
            (".*+a", "possessive"),
            ("(?>a)", "atomic"),
            ("(?x)a #", "flag x"),
            ("a)|(b", "unopened"),
            ("[a", "unclosed"),
            (r"\w{999}{999}", "doubled"),
            (r"(\w{999}){999}", "size limit"),
        ];
        for (java, cause) in cases {
            let problem = for_whole_url(java).unwrap_err();
            assert!(problem.contains(cause), "{java}: {problem}");
        }
    }
}
