//! Ties a type that the code computes with to the type that says how it is stored.
//!
//! A stored type is a serde *remote* definition, named for its version, in its crate's `stored` module. Values are
//! packed with postcard, so the order of that definition's fields and variants is the format. The other type
//! may be reordered freely, and any other change to it fails to compile until the stored type accounts for it.
//!
//! A stored type may gain variants at its end, and a last field that is read with [`or_default`] if it ends a
//! record. Any other change needs a new version, under a new stream number or variant.

use serde::{Deserialize, Deserializer};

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
