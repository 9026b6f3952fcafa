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

/// A site that no harvest had in scope.
#[derive(Debug)]
pub struct Referred {
    pub home: String,
    /// The low halves of the keys of the sites that link to it.
    pub linkers: Vec<u32>,
    /// Of its home page, if that was looked at.
    pub language: String,
    pub title: String,
}

/// Visits each site that none of these harvests had in scope, and that one of them met a link to.
pub fn read_referrals<S: Shelf>(harvests: &mut [S], mut each: impl FnMut(Referred)) -> Result<()> {
    for partition in 0..PARTITIONS {
        let mut sites: HashMap<Key, (String, HashSet<u32>)> = HashMap::new();
        for shelf in harvests.iter_mut() {
            scan(shelf, (Key::of_partition(partition), part::REFERRALS), 0, |_, referral: Referral| {
                if let Ok(home) = Url::parse(&referral.origin) {
                    let site = sites.entry(site_key(site_name(&home)));
                    site.or_insert_with(|| (home.into(), HashSet::new()))
                        .1
                        .insert(u32::from_le_bytes(referral.from));
                }
            })?;
        }
        for (site, (home, linkers)) in sites {
            let known =
                harvests.iter_mut().filter_map(|shelf| get_value(shelf, site, part::SITE).transpose());
            let known = known.collect::<Result<Vec<Record>>>()?;
            if !known.iter().any(|record| record.in_scope) {
                let looked = known
                    .into_iter()
                    .map(|record| record.portrait)
                    .find(|portrait| !portrait.language.is_empty());
                let (language, title) =
                    looked.map(|portrait| (portrait.language, portrait.title)).unwrap_or_default();
                each(Referred { home, linkers: linkers.into_iter().collect(), language, title });
            }
        }
    }
    Ok(())
}
