//! Credits a real page or file to the kinds that led to it.

use messor_model::Want;
use url::Url;

use super::Judge;
use super::hearing::family_of;
use super::lessons::Fetched;
use crate::features::Form;
use crate::kind::{Class, Kind};
use crate::novelty::{CLEAR, RICH};
use crate::provenance::Lineage;
use crate::sessions::Sessions;
use crate::signs::Sign;

impl Judge {
    /// For an answer of this weight. Tells whether the page that named it seemed barren, and is owed [`Self::credit`].
    pub(super) fn note_merit(
        &mut self,
        fetched: Fetched,
        kind: &Kind,
        form: Form,
        weight: u32,
        sign: Sign,
    ) -> bool {
        let (named, lineage) = (fetched.named, fetched.named.lineage);
        let is_made_on_request =
            matches!(form, Form::File | Form::Data) && self.families.is_generated(fetched.family);
        if weight < CLEAR || is_made_on_request {
            return false;
        }
        // A view's picture is rather a known one in another size than an item that only a filter shows.
        let is_views_picture = named.want == Want::Embed && lineage.from_view;
        if lineage.label != 0 && sign <= Sign::Hint && !is_views_picture {
            self.credit_filters(kind, lineage);
        }
        // What only programs see, such as a feed or an API, cannot be what a page is for.
        let is_readers = lineage.label != 0
            || form == Form::File && named.want == Want::Link
            || !lineage.is_sidelined && !lineage.from_view;
        // A selection in another format writes out ids that its page has in links.
        let has_known_ids = lineage.is_selection() && lineage.is_sidelined && form == Form::Data;
        let is_owed = lineage.from_barren && is_readers && (!has_known_ids || weight >= RICH);
        if is_owed
            && named.want == Want::Embed
            && let Ok(page) = Url::parse(named.via)
        {
            let noise =
                self.families.get(family_of(&page, Want::Link)).map_or(0, |family| family.noise.places());
            Sessions::note_difference(&page, &mut self.known, noise);
        }
        is_owed
    }

    /// Revives the kinds whose pages led to something real.
    pub fn credit(&mut self, lineage: Lineage) {
        for id in lineage.sources.into_iter().filter(|id| *id != 0 && id | 1 != lineage.kind | 1) {
            let is_original = |kind: &&mut Kind| kind.class != Class::Reordered || id == lineage.sources[0];
            self.kinds.get_mut(id).filter(is_original).into_iter().for_each(|kind| kind.credit(CLEAR));
        }
    }

    /// For a real page that came from behind a gate. The kind of its link has only been judged by that gate.
    pub fn credit_detoured(&mut self, url: &Url) {
        let family = family_of(url, Want::Link);
        let was_detoured = |kind: &&mut Kind| kind.family == family && kind.last.is_redirected;
        self.kinds.all.iter_mut().filter(was_detoured).for_each(|kind| kind.credit(CLEAR));
    }

    /// Where lists are cut short, any combination of filters may be the only way to an item.
    fn credit_filters(&mut self, kind: &Kind, lineage: Lineage) {
        let is_item = kind.class == Class::Content
            || kind.offspring == 0 && !kind.is_filter && kind.clear * 2 > kind.fetched;
        let filter = self.kinds.get(lineage.sources[0]).filter(|kind| kind.is_filter && is_item);
        if let Some(group) = filter.map(|kind| kind.group) {
            self.kinds.filters_of(group).for_each(Kind::recover);
        }
    }
}
