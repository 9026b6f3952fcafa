//! Checks a digest that a record states, in any usual algorithm and encoding.

use std::rc::Rc;

use data_encoding::{BASE32_NOPAD, BASE64_NOPAD, BASE64URL_NOPAD, HEXLOWER};
use sha1::digest::DynDigest;

#[derive(Clone)]
pub(crate) struct Checksum {
    hasher: Box<dyn DynDigest>,
    stated: Rc<str>,
}

impl Checksum {
    /// `None` for an algorithm that is not known, which the standard allows.
    pub(crate) fn new(field: &str) -> Option<Self> {
        // Early Heritrix left out the label.
        let (algorithm, value) = field.split_once(':').or((field.len() == 32).then_some(("sha1", field)))?;
        let hasher: Box<dyn DynDigest> = match algorithm.to_ascii_lowercase().replace('-', "").as_str() {
            "md5" => Box::new(md5::Md5::default()),
            "sha1" => Box::new(sha1::Sha1::default()),
            "sha224" => Box::new(sha2::Sha224::default()),
            "sha256" => Box::new(sha2::Sha256::default()),
            "sha384" => Box::new(sha2::Sha384::default()),
            "sha512" => Box::new(sha2::Sha512::default()),
            _ => return None,
        };
        Some(Self { hasher, stated: value.trim().trim_end_matches('=').into() })
    }

    pub(crate) fn update(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
    }

    pub(crate) fn matches(mut self) -> bool {
        let mut buffer = [0; 64];
        let digest = &mut buffer[..self.hasher.output_size()];
        self.hasher.finalize_into_reset(digest).is_ok()
            && ([&BASE32_NOPAD, &HEXLOWER]
                .iter()
                .any(|code| code.encode(digest).eq_ignore_ascii_case(&self.stated))
                || [&BASE64_NOPAD, &BASE64URL_NOPAD].iter().any(|code| code.encode(digest) == *self.stated))
    }
}
