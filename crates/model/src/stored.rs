//! Ties a type that the code computes with to the type that says how it is stored.
//!
//! A stored type is a serde *remote* definition, named for its version, in its crate's `stored` module. Values are
//! packed with postcard, so the order of that definition's fields and variants is the format. The other type
//! may be reordered freely, and any other change to it fails to compile until the stored type accounts for it.
//!
//! A stored type may gain variants at its end, and a last field that is read with [`or_default`] if it ends a
//! record. Any other change needs a new version, under a new stream number or variant.

use serde::{Deserialize, Deserializer, Serialize};

use crate::domain_kind::DomainKind;
use crate::outcome::{Cause, Outcome, Quota, Trap};
use crate::relation::{Role, Want};
use crate::request::Method;

/// `stored_as!(Entry => EntryV1)` has `Entry` written and read as `EntryV1` says.
#[macro_export]
macro_rules! stored_as {
    ($($own:ty => $stored:ident),+ $(,)?) => {$(
        impl serde::Serialize for $own {
            fn serialize<S: serde::Serializer>(&self, out: S) -> ::std::result::Result<S::Ok, S::Error> {
                $stored::serialize(self, out)
            }
        }

        impl<'de> serde::Deserialize<'de> for $own {
            fn deserialize<D: serde::Deserializer<'de>>(bytes: D) -> ::std::result::Result<Self, D::Error> {
                $stored::deserialize(bytes)
            }
        }
    )+};
}

/// For a record's last field, which older records lack.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(rest: D) -> Result<T, D::Error> {
    Ok(T::deserialize(rest).unwrap_or_default())
}

stored_as!(
    Cause => CauseV1,
    DomainKind => DomainKindV1,
    Quota => QuotaV1,
    Trap => TrapV1,
    Outcome => OutcomeV1,
    Want => WantV1,
    Role => RoleV1,
    Method => MethodV1,
);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Cause")]
enum CauseV1 {
    NoSuchHost,
    Dns(String),
    Connect(String),
    Certificate(String),
    Lost(String),
    Timeout,
    Address(String),
    RobotsUnreadable(Option<u16>),
    KeptFailing,
    AskedToWait,
    Blocked(String),
    RedirectChain,
    Withheld,
    Internal,
    FolderBlocked,
    FolderFails,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Quota")]
enum QuotaV1 {
    CapturesPerSite(u64),
    BytesPerDomain(u64),
    SitesPerDomain(u64),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Trap")]
enum TrapV1 {
    Barren { family: String, run: u32 },
    Soft404,
    FailedGuesses(u32),
    Session { after: String },
    View { family: String, sampled: u32 },
    Domain { kind: DomainKind, evidence: String },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "DomainKind", rename_all = "kebab-case")]
enum DomainKindV1 {
    Ordinary,
    Farm,
    ForSale,
    Alias,
    Platform,
    Moved,
    MovedAbroad,
    Unknown,
    Dead,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Outcome")]
enum OutcomeV1 {
    Archived { status: u16, truncated: bool, likeness: u32 },
    Queued,
    Failed { cause: Cause, tries: u8 },
    Unreached(Cause),
    Robots { line: u32, pattern: String },
    OutOfScope,
    EmbedHops(u8),
    Excluded { rule: String },
    Nofollow,
    MaxHops(u16),
    Quota(Quota),
    Trap(Trap),
    Respelled(String),
    NotSent(String),
    Unknown,
    TooLong(u32),
    Form,
    OtherProtocol,
    BeyondMap,
    Erased,
    LogOut,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Want")]
enum WantV1 {
    Seed,
    Link,
    Embed,
    Guess,
    Sitemap,
    Robots,
    MissingPage,
    RootOf(u64),
    Trial(u32),
    SecondLook,
    Witness,
    Credit,
    MadeUp,
    Look,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Role")]
enum RoleV1 {
    Any,
    Style,
    Script,
    Sitemap,
    Picture,
    Data,
    Tile,
    MapTile(u8),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Method")]
enum MethodV1 {
    Get,
    Post,
    Head,
}
