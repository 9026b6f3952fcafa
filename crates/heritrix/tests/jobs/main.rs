//! Whole jobs, converted and then read as `messor crawl` reads them.

mod hostile;
mod scope;
mod settings;
mod spring;

use toml::{Table, Value};

const LIBRARY: &str = include_str!("library.cxml");

struct Job {
    text: String,
    keys: Table,
}

/// Converts the first of these files.
fn convert_files(files: &[(&str, &[u8])]) -> Result<Job, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let text =
        messor_heritrix::convert(&folder.path().join(files[0].0)).map_err(|error| error.to_string())?;
    if let Err(error) = toml::from_str::<messor_job::Settings>(&text) {
        panic!("{error}\n{text}");
    }
    Ok(Job { keys: text.parse().unwrap(), text })
}

fn convert(xml: impl AsRef<[u8]>) -> Result<Job, String> {
    convert_files(&[("job.cxml", xml.as_ref())])
}

fn job(beans: &str) -> Job {
    convert(document(beans)).unwrap()
}

fn document(beans: &str) -> String {
    format!("<beans xmlns:p='http://www.springframework.org/schema/p' xmlns:context='c'>{beans}</beans>")
}

/// The library's job with more lines of overrides.
fn library_with(overrides: &str) -> Job {
    convert(LIBRARY.replace("frontier.maxRetries=30", overrides)).unwrap()
}

impl Job {
    /// Each key of this TOML has that value.
    #[track_caller]
    fn has(self, toml: &str) -> Self {
        for (key, value) in toml.parse::<Table>().unwrap() {
            assert_eq!(self.keys.get(&key), Some(&value), "{key} in\n{}", self.text);
        }
        self
    }

    #[track_caller]
    fn lacks(self, key: &str) -> Self {
        assert_eq!(self.keys.get(key), None::<&Value>, "{}", self.text);
        self
    }

    /// One comment has all these parts.
    #[track_caller]
    fn notes(self, parts: &[&str]) -> Self {
        let has_all = |line: &str| line.starts_with('#') && parts.iter().all(|part| line.contains(part));
        assert!(self.text.lines().any(has_all), "no {parts:?} in\n{}", self.text);
        self
    }
}
