//! What all workers of all harvests share: the history of captures, and the orders to erase.

use super::Database;
use crate::Result;

/// A capture, as the history packs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remembered {
    /// The one that holds it.
    pub warc: String,
    pub bytes: Vec<u8>,
}

impl Database {
    /// What workers have committed under the key of a URL or of a payload. Several may have stored one payload.
    pub fn past_captures(&mut self, key: u64) -> Result<Vec<Remembered>> {
        // What only reads does not upgrade the tables.
        self.has_payloads = self.has_payloads || self.version()? >= 3;
        let text = match self.has_payloads {
            true => {
                "SELECT warc, bytes FROM messor.memory WHERE key = $1
                     UNION ALL SELECT warc, bytes FROM messor.memory WHERE payload = $1"
            }
            false => "SELECT warc, bytes FROM messor.memory WHERE key = $1",
        };
        let rows = self.query(text, &[&key.cast_signed()])?;
        Ok(rows.iter().map(|row| Remembered { warc: row.get(0), bytes: row.get(1) }).collect())
    }

    /// Oldest first.
    pub fn erasures(&mut self) -> Result<Vec<String>> {
        let rows = self.query("SELECT line FROM messor.erasure ORDER BY number", &[])?;
        Ok(rows.iter().map(|row| row.get(0)).collect())
    }

    pub fn add_erasure(&mut self, line: &str) -> Result<()> {
        self.query("INSERT INTO messor.erasure (line) VALUES ($1)", &[&line]).map(drop)
    }

    /// Forgets the past captures in a WARC that `is_erased`.
    pub fn forget_captures(&mut self, warc: &str, is_erased: impl Fn(&[u8]) -> bool) -> Result<()> {
        let rows = self.query("SELECT bytes FROM messor.memory WHERE warc = $1", &[&warc])?;
        let erased: Vec<&[u8]> =
            rows.iter().map(|row| row.get::<_, &[u8]>(0)).filter(|bytes| is_erased(bytes)).collect();
        self.query("DELETE FROM messor.memory WHERE warc = $1 AND bytes = ANY ($2)", &[&warc, &erased])
            .map(drop)
    }
}
