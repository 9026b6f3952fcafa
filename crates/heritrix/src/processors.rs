//! Which processors run: a bean that is in none of the job's chains does nothing.

use std::collections::HashSet;

use crate::spring::{Bean, Beans, Setting};

pub(crate) struct Processors<'a> {
    beans: &'a Beans,
    /// `None` for a fragment of a job that has no chains.
    chained: Option<HashSet<usize>>,
}

impl<'a> Processors<'a> {
    pub(crate) fn of(beans: &'a Beans) -> Self {
        let chains: Vec<Bean> = beans.of_class("Chain").inspect(|chain| chain.claim()).collect();
        let members = chains.iter().flat_map(|chain| chain.list("processors")).filter_map(Setting::bean);
        Self { beans, chained: (!chains.is_empty()).then(|| members.map(Bean::key).collect()) }
    }

    /// Those whose class ends like this, enabled or not, since a sheet may switch them.
    pub(crate) fn chained(&self, class: &'a str) -> Vec<Bean<'a>> {
        let is_chained =
            |bean: &Bean| self.chained.as_ref().is_none_or(|chained| chained.contains(&bean.key()));
        let (chained, idle): (Vec<Bean>, _) = self.beans.of_class(class).partition(is_chained);
        idle.iter().for_each(|bean| bean.remark("left out, since it is in no processor chain"));
        chained.iter().for_each(|bean| bean.claim());
        chained
    }

    pub(crate) fn running(&self, class: &'a str) -> Option<Bean<'a>> {
        self.chained(class).into_iter().find(|bean| bean.is_enabled())
    }
}
