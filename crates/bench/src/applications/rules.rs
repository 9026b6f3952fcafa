//! What each application's URLs ask for. The patterns are for the path and query.

use clap::ValueEnum;
use regex::RegexSet;

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Application {
    Dokuwiki,
    Wordpress,
    Mediawiki,
    Cgit,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Also a history list, an index or a special page.
    Action,
    /// A second address of a page or revision.
    ShortLink,
    /// Sorted, filtered or restyled.
    Variant,
    ApiOrFeed,
    OldRevision,
    /// Part of a current page, even if the log has it as an embed of a wasted one.
    Upload,
}

use Application::{Cgit, Dokuwiki, Mediawiki, Wordpress};
use Kind::{Action, ApiOrFeed, OldRevision, ShortLink, Upload, Variant};

const PATTERNS: &[(Application, Kind, &str)] = &[
    (Dokuwiki, Action, r"[?&](do|idx)="),
    (Dokuwiki, Action, r"^/lib/(exe/mediamanager|plugins/.*)\.php"),
    (Dokuwiki, ApiOrFeed, r"^/(feed|lib/exe/ajax|lib/exe/opensearch)\.php"),
    (Dokuwiki, OldRevision, r"[?&]rev=\d"),
    (Wordpress, Action, r"[?&]replytocom="),
    (Wordpress, Action, r"^/wp-(admin/|login\.php|comments-post\.php)"),
    (Wordpress, ShortLink, r"[?&](p|page_id|attachment_id)="),
    (Wordpress, Variant, r"[?&](s|cat|tag|m|author|order|orderby)="),
    (Wordpress, ApiOrFeed, r"^/(wp-json/|xmlrpc\.php|wp-includes/wlwmanifest\.xml)"),
    (Wordpress, ApiOrFeed, r"/(feed|embed|trackback)/"),
    (Wordpress, Upload, r"^/wp-content/uploads/"),
    (Mediawiki, Action, r"[?&](action|diff)="),
    (Mediawiki, Action, r"[/=]Special(:|%3A)"),
    (Mediawiki, ShortLink, r"[?&](curid|direction|redirect)="),
    (Mediawiki, Variant, r"[?&](printable|mobileaction|useskin|from|until|pagefrom|pageuntil|limit|offset)="),
    (Mediawiki, ApiOrFeed, r"^/(api|rest|opensearch_desc)\.php"),
    (Mediawiki, OldRevision, r"[?&]oldid=\d"),
    (Mediawiki, Upload, r"^/images/"),
    (Cgit, Action, r"^/almanac/(diff|rawdiff|patch|log|blame|refs|stats|snapshot)\b"),
    // A folder's bare index; every file's name has a dot.
    (Cgit, Action, r"^/almanac/plain/[^.?]*(\?|$)"),
    // A commit's page, cut down to one path.
    (Cgit, Variant, r"^/almanac/commit/[^?]"),
    (Cgit, Variant, r"[?&](h|s|q|id2|ofs)="),
    (Cgit, ApiOrFeed, r"^/almanac/atom\b"),
    (Cgit, OldRevision, r"^/almanac/(tree|plain)/.*[?&]id="),
];

pub(super) struct Rules {
    pub(super) waste: RegexSet,
    pub(super) old_revisions: RegexSet,
    pub(super) uploads: RegexSet,
}

impl Application {
    /// Of its script, and the first label of its host.
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(super) fn rules(self) -> Result<Rules> {
        let set = |kinds: &[Kind]| {
            let rows =
                PATTERNS.iter().filter(|(application, kind, _)| *application == self && kinds.contains(kind));
            RegexSet::new(rows.map(|(.., pattern)| pattern))
        };
        Ok(Rules {
            waste: set(&[Action, ShortLink, Variant, ApiOrFeed])?,
            old_revisions: set(&[OldRevision])?,
            uploads: set(&[Upload])?,
        })
    }
}
