//! Shares the headline's loss out among the findings, so that each lost URL is counted once.

use crate::site::{Id, Reach, Site};

/// For each list of culprits, the lost URLs that it answers for. Where two could, the earlier does.
pub(crate) fn share_out(site: &Site, reach: &Reach, culprits: &[&[Id]]) -> Vec<Vec<Id>> {
    let mut is_open = reach.missed.clone();
    let mut claim = |id: &Id| std::mem::take(&mut is_open[*id]);
    // What a finding names is its own, even if it also lies behind another's.
    let mut shares: Vec<Vec<Id>> =
        culprits.iter().map(|ids| ids.iter().copied().filter(&mut claim).collect()).collect();
    for share in &mut shares {
        let mut next = 0;
        while let Some(&id) = share.get(next) {
            let mentions = site[id].mentions.iter().filter(|each| each.serves_reader());
            share.extend(mentions.map(|each| each.to).filter(&mut claim));
            next += 1;
        }
        share.retain(|&id| reach.lost[id]);
    }
    shares
}
