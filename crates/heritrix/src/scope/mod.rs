//! Seeds and scope.
//!
//! In Heritrix the last rule with a verdict wins, and in messor exclusion does. The two agree as long as no
//! rule accepts after one has rejected; where one does, the job says so.

mod rules;

use indexmap::IndexSet;
use messor_seeds::{Line, Prefix};

use crate::job_file::JobFile;
use crate::lists::{self, Seeds};
use crate::processors::Processors;
use crate::spring::{Bean, Beans};
use rules::{Reach, Rule, Urls};

#[derive(Default)]
pub(crate) struct Scope<'a> {
    seeds: Seeds,
    accepted: Urls,
    rejected: Urls,
    /// `None` without a rule that accepts embeds.
    embed_hops: Option<i64>,
    hop_rules: Vec<Bean<'a>>,
    has_rules: bool,
}

impl<'a> Scope<'a> {
    pub(crate) fn of(beans: &'a Beans, processors: &Processors<'a>) -> Self {
        let mut scope = Self { seeds: lists::seeds(beans), ..Self::default() };
        let sequence = beans.named("scope");
        scope.has_rules = sequence.is_some();
        for bean in sequence.into_iter().flat_map(rules::in_order) {
            if let Some(rule) = rules::read(beans, bean, &mut scope.seeds) {
                scope.apply(rule, bean);
            }
        }
        // Lines that no rule took are still what their author wanted, and a seed file's would count too.
        scope.accepted.prefixes.extend(std::mem::take(&mut scope.seeds.included));
        scope.rejected.prefixes.extend(std::mem::take(&mut scope.seeds.excluded));
        let blocked =
            processors.running("Preselector").and_then(|preselector| preselector.get("blockByRegex"));
        scope.rejected.patterns.extend(blocked.and_then(rules::pattern));
        scope
    }

    fn apply(&mut self, rule: Rule, bean: Bean<'a>) {
        let accepts_nothing = self.accepted.is_empty() && self.embed_hops.is_none();
        match rule {
            Rule::Accept(urls) | Rule::Reject(urls) if urls.is_empty() => {}
            Rule::Accept(urls) if urls.is_all() => self.start_over(urls),
            Rule::Reject(urls) if urls.is_all() => self.start_over(Urls::default()),
            Rule::Reject(_) | Rule::RejectAllBut(_) | Rule::RejectFarHops if accepts_nothing => {
                bean.remark(
                    "left out; it has no effect in Heritrix either, as no rule before it accepts anything",
                );
            }
            Rule::Accept(urls) => {
                if !self.rejected.is_empty() || !self.hop_rules.is_empty() {
                    bean.remark("Heritrix lets it overrule the rejections before it; here exclusions and max-hops win");
                }
                self.accepted.extend(urls);
            }
            Rule::AcceptEmbeds(hops) => {
                if !self.rejected.is_empty() {
                    bean.remark(
                        "Heritrix lets it overrule the rejections before it; here they hold for embeds too",
                    );
                }
                self.embed_hops = self.embed_hops.max(Some(hops));
            }
            Rule::Reject(urls) => {
                if urls.reach != Reach::Nothing {
                    bean.remark(
                        "seedsAsSurtPrefixes makes it reject the seeds' own sites; that part is left out",
                    );
                }
                self.rejected.extend(Urls { reach: Reach::Nothing, ..urls });
            }
            Rule::RejectAllBut(urls) if self.accepted.is_all() => {
                (self.accepted, self.embed_hops) = (urls, None)
            }
            Rule::RejectAllBut(urls) => {
                let prefixes = urls.prefixes.list.into_iter().map(|prefix| Line::Include(prefix).to_string());
                let seeds = (urls.reach != Reach::Nothing).then(|| "what the seeds cover".to_owned());
                let kept: Vec<String> = seeds.into_iter().chain(prefixes).chain(urls.patterns).collect();
                bean.remark(format_args!(
                    "left out, so the scope is wider; it rejects all but: {}",
                    kept.join(" ")
                ));
            }
            Rule::RejectFarHops => self.hop_rules.push(bean),
        }
    }

    /// A verdict on every URL makes all rules before it void.
    fn start_over(&mut self, accepted: Urls) {
        (self.accepted, self.rejected, self.embed_hops) = (accepted, Urls::default(), None);
        self.hop_rules.clear();
    }

    pub(crate) fn hop_rules(&self) -> Vec<Bean<'a>> {
        self.hop_rules.clone()
    }

    pub(crate) fn block(&mut self, prefix: Prefix) {
        self.rejected.prefixes.list.push(prefix);
    }

    pub(crate) fn write(mut self, job: &mut JobFile) {
        if self.seeds.listed.is_empty() && self.seeds.file.is_none() {
            job.explain("The job has no usable seeds. Give URLs or --seeds FILE.");
        }
        job.optional(
            "seeds",
            self.seeds.file.as_deref(),
            "From seeds.textSource. Its + and - lines count too.",
        );
        let (breadth, source) = self.breadth();
        let is_suffix = |prefix: &Prefix| prefix.subdomains && prefix.path == "/";
        let is_all = self.accepted.is_all();
        let (suffixes, included): (Vec<Prefix>, _) =
            self.accepted.prefixes.list.into_iter().partition(is_suffix);
        let prefixes = included.into_iter().map(Line::Include);
        let prefixes = prefixes.chain(self.rejected.prefixes.list.into_iter().map(Line::Exclude));
        let lines = self.seeds.listed.into_iter().map(|(seed, _)| Line::Seed(seed)).chain(prefixes);
        job.list(
            "urls",
            once_each(lines.map(|line| line.to_string())),
            "The job's own seeds, and the SURT prefixes that it accepts (+) and rejects (-). Here a prefix holds\n\
            on any port and with or without www., and the case of its path matters.",
        );
        job.optional("scope", self.has_rules.then_some(breadth), source);
        let suffixes = once_each(suffixes.into_iter().map(|prefix| prefix.host));
        job.list("suffix", suffixes, "The names that the job accepts with all hosts under them.");
        if is_all {
            job.list(
                "include",
                ["^".to_owned()],
                "The job accepts every URL that no rule rejects: the whole web.",
            );
        } else {
            let source = "From the rules that accept. Heritrix matches the whole URL, hence ^ and $.";
            job.list("include", once_each(self.accepted.patterns), source);
        }
        let source = "From the rules that reject. Heritrix matches the whole URL, hence ^ and $.";
        job.list("exclude", once_each(self.rejected.patterns), source);
        let source = match self.embed_hops {
            Some(_) => "From TransclusionDecideRule.maxTransHops. Here redirects count too.",
            None => "No TransclusionDecideRule accepts embeds outside the scope.",
        };
        let hops = self.embed_hops.unwrap_or(0).clamp(0, u8::MAX.into());
        job.optional("max-embed-hops", self.has_rules.then_some(hops), source);
    }

    /// The value of `scope`, and its comment. Heritrix starts at a seed's host where `domain` starts at its
    /// registrable domain, so seeds that are known here get their subdomains as suffixes.
    fn breadth(&mut self) -> (&'static str, &'static str) {
        let reach = self.accepted.reach;
        let wide = self.seeds.listed.iter().filter(|(_, is_host_alone)| {
            reach == Reach::Subdomains || reach == Reach::FolderOrSubdomains && *is_host_alone
        });
        let hosts =
            wide.filter_map(|(seed, _)| seed.url.domain()).filter_map(|host| lists::prefix(host).ok());
        self.accepted.prefixes.list.extend(hosts.map(|prefix| rules::with_subdomains(&prefix.host)));
        let wider = "A seed brings in its registrable domain. For a seed on a subdomain, that is more than in Heritrix.";
        match (reach, self.seeds.file.is_some()) {
            (Reach::Subdomains, true) => ("domain", wider),
            (Reach::FolderOrSubdomains, true) => ("domain-or-prefix", wider),
            (Reach::Host | Reach::Subdomains, _) => ("site", "A seed brings in its site."),
            (Reach::Nothing, _) if !self.accepted.is_all() => (
                "page",
                "Seeds do not widen the job's scope. page reads no sitemaps: if the seeds lie within the scope\n\
                anyway, make it prefix.",
            ),
            _ => ("prefix", "A seed brings in its folder."),
        }
    }
}

fn once_each(items: impl IntoIterator<Item = String>) -> IndexSet<String> {
    items.into_iter().collect()
}
