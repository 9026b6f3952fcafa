//! Makes the flags, the job-file keys, the defaults and the help from one table of options.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use toml::{Table, Value};

/// Whom an option's value is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kept {
    /// It is recorded, and all workers of a cluster must agree on it.
    Harvest,
    /// It is recorded, and describes one machine.
    Worker,
    /// It holds for one command, and is never recorded.
    Command,
}

/// What is known of an option beside its type.
pub(crate) struct Named {
    pub(crate) field: &'static str,
    pub(crate) kept: Kept,
    pub(crate) default: Option<&'static str>,
    pub(crate) national: Option<&'static str>,
}

impl Named {
    pub(crate) fn key(&self) -> String {
        self.field.trim_start_matches("r#").replace('_', "-")
    }

    /// A job file's table with one value of each option that has it.
    pub(crate) fn table(all: &[Self], value_of: fn(&Self) -> Option<&str>) -> Table {
        let typed = |text: &str| text.parse::<Value>().unwrap_or_else(|_| text.into());
        all.iter().filter_map(|option| Some((option.key(), typed(value_of(option)?)))).collect()
    }
}

/// A setting that can be laid over another.
pub(crate) trait Layer {
    fn over(&self, base: &Self) -> Self;
}

impl<T: Clone> Layer for Option<T> {
    fn over(&self, base: &Self) -> Self {
        self.as_ref().or(base.as_ref()).cloned()
    }
}

/// Lists are joined, ours first.
impl<T: Clone + Serialize> Layer for Vec<T> {
    fn over(&self, base: &Self) -> Self {
        let written = |item: &T| Value::try_from(item).ok().map(|value| value.to_string());
        let known: HashSet<_> = self.iter().filter_map(written).collect();
        let more = base.iter().filter(|item| written(item).is_none_or(|item| !known.contains(&item)));
        self.iter().chain(more).cloned().collect()
    }
}

impl<T: Clone> Layer for BTreeMap<String, T> {
    fn over(&self, base: &Self) -> Self {
        base.clone().into_iter().chain(self.clone()).collect()
    }
}

macro_rules! options {
    ($($heading:literal {$(
        $(#[$attribute:meta])*
        $field:ident: $holder:ident<$type:ty>, for $kept:ident
        $(, default $default:literal)? $(, off $off:literal)? $(, national $national:literal)?, $help:literal;
    )+})+) => {
        /// What an operator asks for. Whatever is not given comes from the job file, the preset or the defaults.
        #[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct Settings {
            /// Seeds: URLs or bare host names
            #[arg(value_name = "URL")]
            #[serde(deserialize_with = "one_or_many", skip_serializing)]
            pub urls: Vec<String>,
            $($(
                #[arg(long, help_heading = $heading, help = concat!($help $(, " [default: ", $default, "]")?))]
                $(#[$attribute])*
                pub $field: $holder<$type>,
            )+)+
            /// Marks a harvest made by `check --patch`.
            #[arg(skip)]
            pub patch: Option<bool>,
            #[arg(skip)]
            #[serde(skip_serializing_if = "BTreeMap::is_empty")]
            pub sites: BTreeMap<String, SiteSettings>,
        }

        pub(crate) const OPTIONS: &[Named] = &[$($(Named {
            field: stringify!($field),
            kept: Kept::$kept,
            default: [$($default,)? $($off,)?].first().copied(),
            national: [$($national)?].first().copied(),
        },)+)+];

        impl Settings {
            /// These settings, with `base` wherever they are silent. Lists are joined, ours first.
            pub fn over(&self, base: &Self) -> Self {
                Self {
                    urls: self.urls.over(&base.urls),
                    $($($field: self.$field.over(&base.$field),)+)+
                    patch: self.patch.over(&base.patch),
                    sites: self.sites.over(&base.sites),
                }
            }

            /// Without the options that are kept for others. Sites' tables are the harvest's.
            pub(crate) fn keep(mut self, is_wanted: impl Fn(Kept) -> bool) -> Self {
                $($(if !is_wanted(Kept::$kept) {
                    self.$field = Default::default();
                })+)+
                if !is_wanted(Kept::Harvest) {
                    (self.patch, self.sites) = Default::default();
                }
                self
            }
        }
    };
}

pub(crate) use options;
