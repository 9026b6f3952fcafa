//! What a domain's sites have done, and whether that makes it a farm.
//!
//! Size and a lack of links are no proof: a platform has thousands of blogs that nobody links to. A farm makes up its
//! pages or its hosts, and has others that do the same. Only then is it held to a budget, which grows with the links
//! from independent domains and addresses.

use messor_model::count;

use super::Evidence;
use super::glimpse::MOST_PHRASES;

/// Sites that make up pages and link to one another.
const ACCOMPLICES: u32 = 3;
/// The captures that one independent link earns. Each further one doubles that.
const BUDGET: u64 = 64;
/// Hosts that were found on other hosts' pages, after which a made-up one is tried.
const HOSTS_TO_TRY: u32 = 16;

#[derive(Clone, Debug, Default)]
pub struct Conduct {
    /// A hash of the address of the first of its sites that answered.
    pub address: u32,
    pub captures: u64,
    /// Its subdomains that were found by links and begun, and those of them that other subdomains named.
    pub hosts: u32,
    pub second_hand: u32,
    /// Its sites that make up pages, and those that have shown that they do not.
    pub generators: u32,
    pub sound: u32,
    /// Sites in other domains that were found on its pages, and make up theirs too.
    pub offspring: u32,
    pub is_host_tried: bool,
    /// What made-up hosts have answered; 0 is anything but a page of its own that names further hosts.
    pub made_up_hosts: Vec<u32>,
    /// The phrases that those pages share, and those of the first hosts that were linked to.
    pub notice: Vec<u32>,
    pub usual: Vec<u32>,
    /// As they were when it was first held to its budget.
    pub farm: Option<Ties>,
    /// URLs on hosts beyond `--max-sites-per-domain`.
    pub turned_away: i64,
    /// Seeds of other names that redirect here.
    pub arrivals: u32,
}

/// Who links to a domain.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ties {
    /// Domains at other addresses than its own and one another's, which make up nothing.
    pub votes: u32,
    /// Domains that make up pages; a farm counts twice.
    pub accomplices: u32,
}

impl Ties {
    /// More make no difference to any harvest.
    pub const MOST_VOTES: u32 = 16;
}

impl Evidence for Conduct {
    fn add(&mut self, news: &Self) {
        self.address = if self.address == 0 { news.address } else { self.address };
        (self.captures, self.turned_away) =
            (self.captures + news.captures, self.turned_away + news.turned_away);
        (self.hosts, self.second_hand) = (self.hosts + news.hosts, self.second_hand + news.second_hand);
        (self.generators, self.sound) = (self.generators + news.generators, self.sound + news.sound);
        (self.farm, self.arrivals) = (self.farm.or(news.farm), self.arrivals + news.arrivals);
        self.offspring += news.offspring;
        self.is_host_tried |= news.is_host_tried;
        match (self.made_up_hosts.is_empty(), news.made_up_hosts.is_empty()) {
            (true, false) => self.notice.clone_from(&news.notice),
            (false, false) => self.notice.retain(|phrase| news.notice.contains(phrase)),
            _ => {}
        }
        if self.wants_usual_phrases() {
            let new: Vec<u32> =
                news.usual.iter().copied().filter(|phrase| !self.usual.contains(phrase)).collect();
            self.usual.extend(new);
        }
        self.made_up_hosts
            .extend(news.made_up_hosts.iter().take(8_usize.saturating_sub(self.made_up_hosts.len())));
    }
}

impl Conduct {
    /// Whether most of its hosts are known only from one another, and not from a list.
    fn multiplies(&self) -> bool {
        self.second_hand >= HOSTS_TO_TRY && self.second_hand * 2 > self.hosts
    }

    /// Whether further hosts of a site that is in doubt should wait for what the first ones show.
    pub fn awaits_first_hosts(&self) -> bool {
        self.hosts > ACCOMPLICES && self.sound < self.generators + ACCOMPLICES
    }

    pub fn wants_host_tried(&self) -> bool {
        self.multiplies() && !self.is_host_tried
    }

    pub fn awaits_host_trial(&self) -> bool {
        self.is_host_tried && self.made_up_hosts.len() < 2 && !self.made_up_hosts.contains(&0)
    }

    pub fn wants_usual_phrases(&self) -> bool {
        self.usual.len() < 2 * MOST_PHRASES
    }

    /// A real host of blogs answers a free name too, but in words that its blogs do not have.
    pub fn makes_up_hosts(&self) -> bool {
        let all = &self.made_up_hosts;
        !all.contains(&0)
            && all.iter().any(|print| *print != all[0])
            && self.notice.iter().all(|phrase| self.usual.contains(phrase))
    }

    /// Whether its links are no votes.
    pub fn is_suspect(&self) -> bool {
        self.generators > self.sound || self.makes_up_hosts() || self.awaits_host_trial()
    }

    /// Whether what some of its sites have shown speaks for the others.
    pub fn is_made_up_throughout(&self) -> bool {
        self.makes_up_hosts() || self.generators > self.sound
    }

    pub fn is_spent(&self, ties: Ties) -> bool {
        let has_accomplices =
            self.generators > 0 && self.generators + self.offspring + ties.accomplices >= ACCOMPLICES;
        (has_accomplices || self.makes_up_hosts()) && self.captures >= BUDGET * ((1 << ties.votes) - 1)
    }

    /// Why it is a farm.
    pub fn evidence(&self, ties: Ties) -> String {
        let makes_up = match self.generators {
            _ if self.makes_up_hosts() => {
                "it answers made-up host names with new pages that name further hosts".to_owned()
            }
            sites => format!(
                "it makes up pages without end on {}, as do others that it is linked with",
                count(sites.into(), "site")
            ),
        };
        format!("{makes_up}; independent domains that link to it: {}", ties.votes)
    }
}
