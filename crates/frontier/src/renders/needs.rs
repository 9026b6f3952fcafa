//! The requests that a site keeps free for each of its pages that awaits the browser.

/// What one that makes any is taken to need. It is the most until one is rendered.
pub(crate) const LEAST_NEEDS: u64 = 20;
pub(crate) const MOST_NEEDS: u64 = 100;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Needs {
    most: Option<u64>,
    /// The same, fading to 0 within a dozen renders that make no new request.
    fading: Option<u64>,
}

impl Needs {
    pub(crate) fn note(&mut self, requests: u64) {
        let needs = requests.clamp(LEAST_NEEDS, MOST_NEEDS);
        self.most = self.most.max(Some(needs));
        self.fading = Some(match self.fading {
            fading if requests > 0 => needs.max(fading.unwrap_or_default() * 3 / 4),
            fading => fading.unwrap_or(LEAST_NEEDS) * 3 / 4,
        });
    }

    /// Under a quota, where a wait costs no page.
    pub(crate) fn at_most(self) -> u64 {
        self.most.unwrap_or(MOST_NEEDS)
    }

    /// Under a time limit, where it does.
    pub(crate) fn lately(self) -> u64 {
        self.fading.unwrap_or(MOST_NEEDS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reserve_of_time_fades_and_one_request_brings_it_back() {
        let mut needs = Needs::default();
        needs.note(500);
        (0..14).for_each(|_| needs.note(0));
        assert_eq!([needs.at_most(), needs.lately()], [MOST_NEEDS, 0]);
        needs.note(1);
        assert_eq!(needs.lately(), LEAST_NEEDS);
    }
}
