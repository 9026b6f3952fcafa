//! Tells whether a site makes up a page for any URL. Two are made up, and the first is asked for again.

use super::Glimpse;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trial {
    #[default]
    Untried,
    AwaitsFirst,
    /// Each has the template and the other sites of the answers so far.
    AwaitsSecond((u32, u32)),
    AwaitsFirstAgain((u32, u32)),
    /// They were pages of their own, with words that may only say that there is no such page. This is by how many
    /// the real pages with those words lead.
    AwaitsLikeness(i8),
    Sound,
    Generates,
}

impl Trial {
    /// `page` is `None` for any answer but a page.
    pub(super) fn after(self, page: Option<&Glimpse>) -> Self {
        let page = page.filter(|page| page.link_count > 0 || page.other_sites != 0);
        let Some(now) = page.map(|page| (page.template as u32, page.other_sites)) else { return Self::Sound };
        match self {
            Self::AwaitsFirst => Self::AwaitsSecond(now),
            Self::AwaitsSecond(first) if first != now => Self::AwaitsFirstAgain(first),
            // A page for missing ones may have random teasers, but hardly new words and new sites each time.
            Self::AwaitsFirstAgain(first) if first == now || first.0 != now.0 && first.1 != now.1 => {
                Self::Generates
            }
            _ => Self::Sound,
        }
    }

    /// `is_alike` is whether a real page has all the words that the made-up ones share.
    pub(super) fn after_real(self, is_alike: bool) -> Self {
        match self {
            Self::AwaitsLikeness(1) if is_alike => Self::Generates,
            Self::AwaitsLikeness(-3) if !is_alike => Self::Sound,
            Self::AwaitsLikeness(lead) => Self::AwaitsLikeness(lead + if is_alike { 1 } else { -1 }),
            _ => self,
        }
    }

    /// Which of the two URLs is to be asked for, if any.
    pub fn awaited(self) -> Option<u64> {
        match self {
            Self::AwaitsFirst | Self::AwaitsFirstAgain(_) => Some(0),
            Self::AwaitsSecond(_) => Some(1),
            _ => None,
        }
    }
}
