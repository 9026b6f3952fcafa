//! `messor init`, `register` and `users`.

use std::fmt::Write;
use std::io::{self, BufWriter, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Subcommand;
use messor_home::{Listed, Register, Role, Settings, home_at, now};
use messor_reports::Error;

use super::{own_name, print, written};

const BAD_ROWS_SHOWN: usize = 1000;

#[derive(Subcommand)]
pub(crate) enum RegisterAction {
    /// Add or change targets from a curator's sheet; none is removed
    Import {
        /// CSV, a workbook or a plain list, with columns such as Title, URL, Depth, Frequency, Scope, Active and Notes
        file: PathBuf,
    },
    /// Print the targets, and when each is due
    List {
        /// Print one JSON array
        #[arg(long)]
        json: bool,
    },
    /// Print the register as CSV that import reads back
    Export,
}

#[derive(Subcommand)]
pub(crate) enum UserAction {
    /// Add a user, with a password that is asked for or read from standard input
    Add {
        name: String,
        /// viewer, curator or admin
        #[arg(long, default_value = "curator")]
        role: Role,
    },
    /// Give a user a new password
    Password { name: String },
    /// Give a user another role
    Role { name: String, role: Role },
    /// Print a token with which a program acts as this user; their last one ends
    Token { name: String },
    /// Remove a user
    Remove { name: String },
    /// Print the users and their roles
    List,
}

fn open(root: &Path) -> Result<Register, Error> {
    let home = home_at(root)?;
    Ok(Register::open(&home, &Settings::of(&home)?)?)
}

pub(crate) fn init(root: &Path) -> super::Result {
    let (is_new, home) = (messor_home::init(root)?, root.display());
    if !is_new {
        return print(format_args!("Nothing has changed: {home} is a home already.\n"));
    }
    print(format_args!(
        "Made the home {home}. Put your contact into its defaults.toml, and then:\n  messor register {home} import sites.csv\n  messor run {home}\n"
    ))
}

fn table(targets: &[Listed]) -> String {
    let mut text = format!("{:>6}  {:<11} {:<21} {:<10} target\n", "id", "frequency", "due", "last");
    for Listed { id, target, due, last, shown, .. } in targets {
        let due = due.as_deref().unwrap_or(if target.active { "no more" } else { "inactive" });
        let last = last.as_ref().map_or("-".into(), |last| format!("{:?}", last.verdict).to_lowercase());
        let name = format!("{shown}  {}", target.title).replace(char::is_control, " ");
        let _ = writeln!(text, "{id:>6}  {:<11} {due:<21} {last:<10} {}", target.frequency, name.trim_end());
    }
    text
}

pub(crate) fn register(root: &Path, action: RegisterAction) -> super::Result {
    let register = open(root)?;
    match action {
        RegisterAction::Import { file } => {
            let about = |problem: &dyn std::fmt::Display| format!("{}: {problem}", file.display());
            let bytes = std::fs::read(&file).map_err(|error| Error::Usage(about(&error)))?;
            let imported = messor_home::import(&register, &bytes, &own_name(), now()).map_err(|error| {
                match error.0 {
                    Error::Usage(problem) => Error::Usage(about(&problem)),
                    other => other,
                }
            })?;
            imported
                .bad_rows
                .iter()
                .take(BAD_ROWS_SHOWN)
                .for_each(|row| tracing::warn!("{}, {row}", file.display()));
            match imported.added + imported.changed + imported.unchanged {
                0 => Err(Error::Usage(about(&"no row could be imported"))),
                _ => print(format_args!("{imported}\n")),
            }
        }
        RegisterAction::List { json: true } => {
            print(format_args!("{}\n", serde_json::json!(register.all_targets()?)))
        }
        RegisterAction::List { json: false } => print(table(&register.all_targets()?)),
        RegisterAction::Export => {
            written(messor_home::export(register.all_targets()?, BufWriter::new(io::stdout().lock())))
        }
    }
}

fn password() -> Result<String, Error> {
    let read = match io::stdin().is_terminal() {
        true => rpassword::prompt_password("Password: "),
        false => io::stdin().lines().next().unwrap_or(Ok(String::new())),
    };
    read.map_err(|error| Error::Usage(format!("cannot read the password: {error}")))
}

pub(crate) fn users(root: &Path, action: UserAction) -> super::Result {
    let (register, by) = (open(root)?, own_name());
    let expect = |name: &str, to_exist: bool| match (register.user(name)?.is_some(), to_exist) {
        (false, true) => Err(Error::Usage(format!("there is no user {name:?}"))),
        (true, false) => Err(Error::Usage(format!("there is a user {name:?} already"))),
        _ => Ok(()),
    };
    let line =
        match action {
            UserAction::Add { name, role } => {
                expect(&name, false)?;
                register.set_user(&name, Some(role), Some(&password()?), &by, now())? + "."
            }
            UserAction::Password { name } => {
                expect(&name, true)?;
                register.set_user(&name, None, Some(&password()?), &by, now())? + "."
            }
            UserAction::Role { name, role } => {
                expect(&name, true)?;
                register.set_user(&name, Some(role), None, &by, now())? + "."
            }
            UserAction::Token { name } => register.new_token(&name, &by, now())?,
            UserAction::Remove { name } => {
                register.remove_user(&name, &by, now()).map(|()| format!("Removed {name}."))?
            }
            UserAction::List => {
                return print(register.users()?.iter().fold(String::new(), |all, user| {
                    all + &format!("{:<8} {}\n", user.role.name(), user.name)
                }));
            }
        };
    print(line + "\n")
}
