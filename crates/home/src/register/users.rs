//! Who may use the console. Passwords, sessions and tokens are kept only as hashes.

use std::str::FromStr;

use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Register, from_json, json};
use crate::Time;
use crate::error::{Result, failed, wrong};
use crate::frequency::DAY;

const PASSWORD_LENGTH: std::ops::RangeInclusive<usize> = 10..=200;
const SESSION: i64 = 14 * DAY;

/// Each may do what the ones before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Viewer,
    Curator,
    Admin,
}

impl Role {
    pub fn name(self) -> &'static str {
        ["viewer", "curator", "admin"][self as usize]
    }
}

impl FromStr for Role {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let mut all = [Self::Viewer, Self::Curator, Self::Admin].into_iter();
        all.find(|role| role.name().eq_ignore_ascii_case(text)).ok_or("a role is viewer, curator or admin")
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct User {
    pub name: String,
    pub role: Role,
}

fn user(row: &Row) -> rusqlite::Result<User> {
    Ok(User { name: row.get(0)?, role: from_json(row, 1)? })
}

fn hash(password: &str) -> Result<String> {
    Ok(Argon2::default().hash_password(password.as_bytes()).map_err(failed)?.to_string())
}

impl Register {
    pub fn users(&self) -> Result<Vec<User>> {
        self.rows("SELECT name, role FROM user ORDER BY name", [], user)
    }

    pub fn user(&self, name: &str) -> Result<Option<User>> {
        Ok(self.rows("SELECT name, role FROM user WHERE name = ?", [name.trim()], user)?.pop())
    }

    pub fn has_admin(&self) -> Result<bool> {
        Ok(self.number("SELECT count(*) FROM user WHERE role = ?", [json(&Role::Admin)])? > 0)
    }

    fn change_users(
        &self,
        by: &str,
        what: &str,
        now: Time,
        change: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.at_once(|| {
            let had_admin = self.has_admin()?;
            change()?;
            if had_admin && !self.has_admin()? {
                return Err(wrong("that would leave nobody to administer the home"));
            }
            self.note_change(0, by, what, &[], now)
        })
    }

    /// Adds a user, or changes one, and says what was done. A new password ends that user's sessions.
    pub fn set_user(
        &self,
        name: &str,
        role: Option<Role>,
        password: Option<&str>,
        by: &str,
        now: Time,
    ) -> Result<String> {
        let (name, known) = (name.trim(), self.user(name)?);
        if !(1..=60).contains(&name.chars().count())
            || name.contains(|c: char| c.is_control() || "()".contains(c))
        {
            return Err(wrong("a name has 1 to 60 characters, and no brackets"));
        } else if password
            .map_or(known.is_none(), |password| !PASSWORD_LENGTH.contains(&password.chars().count()))
        {
            return Err(wrong("a password has 10 to 200 characters"));
        }
        let role = role.or(known.as_ref().map(|known| known.role)).unwrap_or(Role::Curator);
        let what = match (&known, password) {
            (None, _) => format!("Added {name} as {}", role.name()),
            (Some(known), None) if known.role == role => {
                return Ok(format!("Nothing has changed: {name} is {} already", role.name()));
            }
            (Some(_), None) => format!("Made {name} {}", role.name()),
            (Some(_), Some(_)) => format!("Gave {name}, {}, a new password", role.name()),
        };
        let hashed = password.map(hash).transpose()?;
        self.change_users(by, &what, now, || {
            let sql = "INSERT INTO user VALUES (?1, ?2, coalesce(?3, '')) ON CONFLICT DO UPDATE SET role = ?2, password = coalesce(?3, password)";
            self.execute(sql, params![name, json(&role), hashed])?;
            self.execute("DELETE FROM pass WHERE user = ? AND ? AND expires IS NOT NULL", params![name, hashed.is_some()]).map(drop)
        })?;
        Ok(what)
    }

    fn known_user(&self, name: &str) -> Result<User> {
        self.user(name)?.ok_or_else(|| wrong(format_args!("there is no user {name:?}")))
    }

    pub fn remove_user(&self, name: &str, by: &str, now: Time) -> Result<()> {
        let name = self.known_user(name)?.name;
        self.change_users(by, &format!("Removed {name}"), now, || {
            self.execute("DELETE FROM user WHERE name = ?", [&name])?;
            self.execute("DELETE FROM pass WHERE user = ?", [&name]).map(drop)
        })
    }

    fn issue(&self, name: &str, expires: Option<Time>) -> Result<String> {
        let secret = uuid::Uuid::new_v4().simple().to_string();
        self.execute(
            "INSERT INTO pass VALUES (?, ?, ?)",
            params![&Sha256::digest(&secret)[..], name, expires],
        )
        .map(|_| secret)
    }

    /// For a program that acts as this user. It replaces their last one.
    pub fn new_token(&self, name: &str, by: &str, now: Time) -> Result<String> {
        let name = self.known_user(name)?.name;
        self.at_once(|| {
            self.execute("DELETE FROM pass WHERE user = ? AND expires IS NULL", [&name])?;
            self.note_change(0, by, &format!("Gave {name} a new token"), &[], now)?;
            self.issue(&name, None)
        })
    }

    pub fn is_password(&self, name: &str, password: &str) -> Result<bool> {
        let stored: Option<String> =
            self.rows("SELECT password FROM user WHERE name = ?", [name.trim()], |row| row.get(0))?.pop();
        // An unknown name takes as long, so that it cannot be told from a known one.
        let Some(stored) = stored else { return hash(password).map(|_| false) };
        Ok(Argon2::default()
            .verify_password(password.as_bytes(), &PasswordHash::new(&stored).map_err(failed)?)
            .is_ok())
    }

    pub fn begin_session(&self, name: &str, now: Time) -> Result<String> {
        self.execute("DELETE FROM pass WHERE expires < ?", [now])?;
        self.issue(name.trim(), Some(now + SESSION))
    }

    pub fn end_session(&self, secret: &str) -> Result<()> {
        self.execute(
            "DELETE FROM pass WHERE digest = ? AND expires IS NOT NULL",
            [&Sha256::digest(secret)[..]],
        )
        .map(drop)
    }

    /// Whose session or token it is.
    pub fn holder(&self, secret: &str, now: Time) -> Result<Option<User>> {
        let sql = "SELECT name, role FROM pass JOIN user ON name = pass.user WHERE digest = ? AND coalesce(expires >= ?, true)";
        Ok(self.rows(sql, params![&Sha256::digest(secret)[..], now], user)?.pop())
    }
}
