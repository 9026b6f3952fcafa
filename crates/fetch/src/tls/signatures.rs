//! Remembers the signatures that were good. Most chains share a few authorities, and checking one
//! authority's P-384 signature takes as long as all the rest of a capture.

use std::num::NonZeroUsize;

use lru::LruCache;
use openssl::sha::Sha256;
use parking_lot::Mutex;
use rustls::pki_types::{AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm};

const REMEMBERED: NonZeroUsize = NonZeroUsize::new(1000).unwrap();

#[derive(Debug)]
pub(super) struct Remembering {
    algorithm: &'static dyn SignatureVerificationAlgorithm,
    good: Mutex<LruCache<[u8; 32], ()>>,
}

impl Remembering {
    pub(super) fn new(algorithm: &'static dyn SignatureVerificationAlgorithm) -> Self {
        Self { algorithm, good: Mutex::new(LruCache::sparse(REMEMBERED)) }
    }
}

impl SignatureVerificationAlgorithm for Remembering {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let mut digest = Sha256::new();
        for part in [key, message, signature] {
            digest.update(&part.len().to_be_bytes());
            digest.update(part);
        }
        let digest = digest.finish();
        if self.good.lock().get(&digest).is_none() {
            self.algorithm.verify_signature(key, message, signature)?;
            self.good.lock().put(digest, ());
        }
        Ok(())
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.signature_alg_id()
    }
}
