//! Which sites link to which other domains in scope. It is read only for a domain that may be a farm.

use messor_model::Key;

use crate::shelf::{Result, Shelf, append_record, part, scan};

/// Far more than earn a domain the largest budget.
const MOST_READ: usize = 256;

pub(crate) struct Vote {
    pub(crate) domain: [u8; 8],
    pub(crate) voter: [u8; 8],
    pub(crate) voters_domain: [u8; 4],
}

pub(crate) fn record(shelf: &mut impl Shelf, domain: Key, voter: Key, voters_domain: Key) {
    let vote = Vote {
        domain: domain.0.to_le_bytes(),
        voter: voter.0.to_le_bytes(),
        voters_domain: (voters_domain.0 as u32).to_le_bytes(),
    };
    append_record(shelf, Key::of_partition(domain.0), part::VOTES, &vote);
}

/// The first site of each domain that links to this one.
pub(crate) fn voters(shelf: &mut impl Shelf, domain: Key) -> Result<Vec<Key>> {
    let mut voters: Vec<([u8; 4], Key)> = Vec::new();
    scan(shelf, (Key::of_partition(domain.0), part::VOTES), 0, |_, vote: Vote| {
        let is_wanted = vote.domain == domain.0.to_le_bytes() && voters.len() < MOST_READ;
        if is_wanted && voters.iter().all(|(known, _)| *known != vote.voters_domain) {
            voters.push((vote.voters_domain, Key(u64::from_le_bytes(vote.voter))));
        }
    })?;
    Ok(voters.into_iter().map(|(_, voter)| voter).collect())
}
