//! The proof of a site's kind, in the same words while it is harvested and in its reports.

use messor_model::{Key, Stage, site_key};

use crate::policy::Policy;
use crate::site::Record;

/// Seeds of other names that redirect to a site which is then nobody's own, and the pages that it gets all the same.
const ARRIVALS: u32 = 5;
const PLATFORM_SAMPLE: u32 = 32;
/// A firm may have as many names, so a site with no more pages is taken whole.
const LARGEST_FIRM: u64 = 128;

/// Under which the seeds that redirect to a site are counted. That of its domain is `^ 1`.
pub(crate) fn arrivals_key(site: &str) -> Key {
    Key(site_key(site).0 ^ 2)
}

pub(crate) fn alias_evidence(main: &str, pages: usize) -> String {
    format!(
        "{} the same as on {main}, and none differs",
        match pages {
            1 => "its home page is".to_owned(),
            _ => format!("{pages} of its pages are"),
        }
    )
}

/// Why a site that is only a guest is a platform or a dealer, if it is.
pub(crate) fn platform_evidence(record: &Record, arrivals: u32, policy: &Policy) -> Option<String> {
    let portrait = &record.portrait;
    let known = u64::from(portrait.pages) + record.queued + record.census.count(Stage::Trap);
    let is_crowded = arrivals >= ARRIVALS && portrait.pages >= PLATFORM_SAMPLE && known > LARGEST_FIRM;
    let proof = match portrait.generates() {
        true => "it makes up a page for any URL".to_owned(),
        false if is_crowded && !policy.languages.contains(&portrait.language) => {
            format!("{arrivals} unrelated seeds lead to it")
        }
        false => return None,
    };
    Some(format!("it is in scope only since a seed of another name redirects to its front page, and {proof}"))
}
