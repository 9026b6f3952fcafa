//! Most tags of most pages only style text. This recognises them in their usual spelling, eight bytes at a
//! time, without the loops whose ends a processor cannot predict.

const LOW: u64 = u64::MAX / 255;

const fn word(name: &str) -> u64 {
    let mut bytes = [0; 8];
    bytes.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
    u64::from_le_bytes(bytes)
}

/// Outside SVG and MathML, these change neither how a page is read nor what is taken from it.
const NAMES: [u64; 12] = [
    word("span"),
    word("p"),
    word("li"),
    word("code"),
    word("em"),
    word("strong"),
    word("b"),
    word("i"),
    word("br"),
    word("tr"),
    word("dt"),
    word("dd"),
];

/// The length and the class of the tag that `input` starts with, if it has one of these names and no attribute but a class.
#[inline(always)]
pub(super) fn tag(input: &[u8]) -> Option<(usize, &[u8])> {
    let [b'<', second, ..] = *input else { return None };
    let start = 1 + usize::from(second == b'/');
    let bytes = u64::from_le_bytes(*input[start..].first_chunk()?);
    // Every letter has this bit, and nothing that ends a name has.
    let others = !bytes & (LOW * 0x40);
    let name = bytes & ((others.wrapping_sub(1) & !others) >> 6);
    if !NAMES.iter().fold(false, |is_known, &known| is_known | (known == name)) {
        return None;
    }
    let end = start + others.trailing_zeros() as usize / 8;
    if input.get(end) == Some(&b'>') {
        return Some((end + 1, &[]));
    }
    let class = input[end..].strip_prefix(b" class=\"")?;
    let quote = find_near(b'"', class)?;
    (class.get(quote + 1) == Some(&b'>')).then_some((input.len() - class.len() + quote + 2, &class[..quote]))
}

/// As `memchr`, which is slower where the byte comes soon.
#[inline(always)]
pub(super) fn find_near(wanted: u8, text: &[u8]) -> Option<usize> {
    const LOW: u128 = u128::MAX / 255;
    if let Some(&bytes) = text.first_chunk() {
        let differences = u128::from_le_bytes(bytes) ^ (LOW * u128::from(wanted));
        let equal = differences.wrapping_sub(LOW) & !differences & LOW << 7;
        if equal != 0 {
            return Some(equal.trailing_zeros() as usize / 8);
        }
    }
    memchr::memchr(wanted, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_is_found_at_its_first_place() {
        for (length, at) in (0..40).flat_map(|length| (0..=length).map(move |at| (length, at))) {
            // The neighbouring values are those that a borrow between bytes would confuse.
            let text: Vec<u8> = (0..length).map(|n| if n < at { b"=;\xbc"[n % 3] } else { b'<' }).collect();
            assert_eq!(find_near(b'<', &text), (at < length).then_some(at));
        }
    }
}
