//! The name of a page that no site has.

use std::borrow::Cow;

use url::Url;
use xxhash_rust::xxh3::xxh3_64;

const NAME: &str = "messor-missing-page";

/// The same for a URL in every run.
pub fn made_up_name(url: &Url) -> String {
    format!("{NAME}-{:08x}", xxh3_64(url.as_str().as_bytes()) as u32)
}

/// The answer to such a URL may quote its name, and says "page" of its own too. Only the quotation is an echo.
pub(super) fn without_made_up_name<'a>(url: &Url, mut text: Cow<'a, [u8]>) -> Cow<'a, [u8]> {
    let is_name = |stretch: &[u8]| {
        stretch.iter().zip(NAME.bytes()).all(|(byte, own)| own == b'-' || own == byte.to_ascii_lowercase())
    };
    if url.path().contains(NAME) {
        for at in 0..text.len() {
            if let Some(stretch) =
                text.to_mut().get_mut(at..at + NAME.len()).filter(|stretch| is_name(stretch))
            {
                stretch.fill(b' ');
            }
        }
    }
    text
}
