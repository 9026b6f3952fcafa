//! Which sites in scope link to which sites outside it.

use hashbrown::{HashMap, HashSet};
use messor_model::{Key, PARTITIONS, origin_name, site_key, site_name};
use url::Url;

use crate::shelf::{Result, Shelf, append_record, get_value, part, scan};
use crate::site::Record;

pub(crate) struct Referral {
    pub(crate) from: [u8; 4],
    pub(crate) origin: String,
}

pub(crate) fn record(shelf: &mut impl Shelf, from: Key, to: &Url) {
    let referral = Referral { from: (from.0 as u32).to_le_bytes(), origin: origin_name(to).to_owned() };
    append_record(shelf, Key::of_partition(site_key(site_name(to)).0), part::REFERRALS, &referral);
}

/// Visits the home page of each site that none of these harvests had in scope, with the number of sites
/// that link to it.
pub fn read_referrals<S: Shelf>(harvests: &mut [S], mut each: impl FnMut(String, u64)) -> Result<()> {
    for partition in 0..PARTITIONS {
        let mut sites: HashMap<Key, (String, HashSet<[u8; 4]>)> = HashMap::new();
        for shelf in harvests.iter_mut() {
            scan(shelf, (Key::of_partition(partition), part::REFERRALS), 0, |_, referral: Referral| {
                if let Ok(home) = Url::parse(&referral.origin) {
                    let site = sites.entry(site_key(site_name(&home)));
                    site.or_insert_with(|| (home.into(), HashSet::new())).1.insert(referral.from);
                }
            })?;
        }
        for (site, (home, referrers)) in sites {
            let mut in_scope = false;
            for shelf in harvests.iter_mut() {
                in_scope |= get_value(shelf, site, part::SITE)?.is_some_and(|known: Record| known.in_scope);
            }
            if !in_scope {
                each(home, referrers.len() as u64);
            }
        }
    }
    Ok(())
}
