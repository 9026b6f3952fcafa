//! Figures as people read them.

use std::time::Duration;

use humantime::format_duration;

/// `1 site`, `1,200 sites`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().si().to_string()
}

/// Days are its largest unit, since a month has no fixed length.
pub fn duration(span: Duration) -> String {
    const DAY: u64 = 86_400;
    let days = span.as_secs() / DAY;
    let rest = span - Duration::from_secs(days * DAY);
    match days {
        ..30 => format_duration(span).to_string(),
        _ if rest.is_zero() => format!("{days}days"),
        _ => format!("{days}days {}", format_duration(rest)),
    }
}

pub fn seconds(seconds: u64) -> String {
    duration(Duration::from_secs(seconds))
}

/// Writes each international name in a text as people read it.
pub fn spelled(text: &str) -> String {
    let words = text.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let spell = |word: &str| {
        let label = word.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        match label.starts_with("xn--").then(|| idna::domain_to_unicode(label)) {
            Some((letters, Ok(()))) => letters + &word[label.len()..],
            _ => word.to_owned(),
        }
    };
    words.map(spell).collect()
}

/// Keeps a spreadsheet from taking a cell for a formula.
pub fn as_text(cell: &str) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell.to_owned() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn international_names_are_spelled_out() {
        assert_eq!(
            super::spelled("Blocked http://xn--blbr-roah.test/xn--"),
            "Blocked http://blåbær.test/xn--"
        );
    }

    #[test]
    fn a_host_name_cannot_become_a_formula() {
        assert_eq!(super::as_text("=cmd.test"), "'=cmd.test");
        assert_eq!(super::as_text("a-b.test"), "a-b.test");
    }
}
