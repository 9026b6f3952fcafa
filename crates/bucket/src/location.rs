//! `s3://bucket/prefix`, or `file:///folder`.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::str::FromStr;

use url::Url;

/// S3 allows a key 1,024 bytes, and our own names need some.
const MAX_PREFIX: usize = 900;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    /// The prefix is empty, or has a slash at its end.
    Bucket {
        name: String,
        prefix: String,
    },
    Vault(PathBuf),
}

fn folder_in(text: &str) -> Option<PathBuf> {
    let url = Url::parse(text).ok().filter(|url| url.query().is_none() && url.fragment().is_none())?;
    let folder = url.to_file_path().ok().filter(|_| text[5..].starts_with('/'))?;
    let is_plain = folder.components().all(|part| part != std::path::Component::ParentDir);
    is_plain.then(|| folder.components().collect())
}

impl FromStr for Location {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:")) {
            return folder_in(text)
                .map(Self::Vault)
                .ok_or("a vault is file:/// and its whole path, with %3F for ? and %23 for #");
        }
        let (_, rest) = text
            .split_once("://")
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("s3"))
            .ok_or("expected s3://bucket/prefix or file:///folder; a server's address goes into AWS_ENDPOINT_URL")?;
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        if bucket.contains(['@', ':']) {
            return Err(
                "only the bucket's name follows s3://; the server and the keys go into AWS_ENDPOINT_URL, \
                AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            );
        }
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        if !bucket.starts_with(|c: char| c.is_ascii_alphanumeric()) || !bucket.chars().all(is_plain) {
            return Err("a bucket's name starts with a letter or digit, and has only those and - . _");
        }
        let folders: Vec<&str> = prefix.split('/').filter(|folder| !folder.is_empty()).collect();
        if folders.iter().any(|folder| matches!(*folder, "." | "..") || folder.contains(char::is_control)) {
            return Err("a prefix cannot hold control characters, or a folder named . or ..");
        }
        if prefix.len() > MAX_PREFIX {
            return Err("a prefix may have 900 bytes at most");
        }
        Ok(Self::Bucket {
            name: bucket.into(),
            prefix: folders.iter().flat_map(|folder| [folder, "/"]).collect(),
        })
    }
}

/// It ends with a slash, so that a path can follow.
impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bucket { name, prefix } => write!(f, "s3://{name}/{prefix}"),
            Self::Vault(folder) => Url::from_directory_path(folder).map_err(|()| fmt::Error)?.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_place_are_one_location() {
        for (text, shown) in
            [("s3://b", "s3://b/"), ("S3://b/", "s3://b/"), ("s3://b//web/é 1//", "s3://b/web/é 1/")]
        {
            assert_eq!(text.parse::<Location>().unwrap().to_string(), shown);
        }
        for text in ["b/p", "https://b/p", "s3://", "s3://k:s@b", "s3://b:9000/p", "s3://b/../c", "s3://b/\n"]
        {
            assert!(text.parse::<Location>().is_err(), "{text}");
        }
    }

    #[test]
    fn whatever_is_accepted_reads_back_the_same() {
        let mut rng = fastrand::Rng::with_seed(5);
        let pieces = ["b", "/", ".", " ", "é", "?", "%2F", "#", ":", "\r", "archive"];
        for _ in 0..5000 {
            let rest: String = (0..rng.usize(..8)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            if let Ok(location) =
                format!("{}{rest}", ["s3://", "file:///"][rng.usize(..2)]).parse::<Location>()
            {
                assert_eq!(location.to_string().parse(), Ok(location));
            }
        }
    }
}
