//! The register as a curator's sheet, in and out. The rows are found as in any seed list.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::{self, Display};
use std::io::{self, Write};

use messor_model::{as_text, count};
use messor_seeds::{Line, Seed, names_setting};

use crate::error::{Result, wrong};
use crate::target::place_of;
use crate::{Listed, Register, Target, Time, cells};

const ID: &str = "messor id";
/// Each field, and what else its column may be called, without spaces.
const COLUMNS: [(&str, &str); 10] = [
    (
        "title",
        "name sitename sitetitle targetname titel título titulo titre titolo nome nombre nom navn naam",
    ),
    (
        "frequency",
        "freq schedule interval recurrence repeat howoften frequência frequencia frecuencia fréquence periodicidade frekvens frequenz häufigkeit",
    ),
    ("time", "timeofday starttime hour hora heure uhrzeit tid tidspunkt"),
    ("start", "startdate starts from begin begins datefrom início inicio début beginn startdato startdatum"),
    ("end", "enddate ends until to stop expires dateto fim fin ende slut slutdato enddatum"),
    ("collection", "coleção colecção colección sammlung samling collectie"),
    ("curator", "selector responsible curador kurator conservateur"),
    (
        "notes",
        "note comment comments remarks remark notas observações notizen bemerkung bemerkungen noter commentaire",
    ),
    ("active", "isactive enabled ativo activo actif aktiv actief"),
    ("inactive", "disabled paused"),
];

/// Or what is wrong with the row.
type Row<T> = std::result::Result<T, String>;

#[derive(Debug, Default, serde::Serialize)]
pub struct Imported {
    pub added: u64,
    pub changed: u64,
    pub unchanged: u64,
    /// Those that were left out, each with its number and its fault.
    pub bad_rows: Vec<String>,
    /// The columns that are kept, but steer nothing.
    pub other_columns: BTreeSet<String>,
}

impl Display for Imported {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} added, {} changed, {} unchanged",
            count(self.added, "target"),
            self.changed,
            self.unchanged
        )?;
        if !self.bad_rows.is_empty() {
            write!(f, "; {} left out", count(self.bad_rows.len() as u64, "row"))?;
        }
        if !self.other_columns.is_empty() {
            write!(
                f,
                ". Kept, but not heeded: {}",
                self.other_columns.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
            )?;
        }
        write!(f, ".")
    }
}

fn plain(text: &str) -> String {
    if text.starts_with('#') { format!("'{text}") } else { as_text(text) }
}

fn field_named(header: &str) -> Option<&'static str> {
    // Brackets explain, as in `Time (UTC)`.
    let name: String =
        header.split(['(', '[']).next()?.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
    let name =
        ["crawl", "harvest", "capture"].iter().find_map(|start| name.strip_prefix(start)).unwrap_or(&name);
    let is_its =
        |(field, others): &&(&str, &str)| *field == name || others.split(' ').any(|other| other == name);
    COLUMNS
        .iter()
        .find(is_its)
        .map(|(field, _)| *field)
        .or((name == "messorid").then_some(ID))
        .or_else(|| names_setting(header))
}

/// A row's cells by field. Of two columns for one field the first counts, and the second is kept as any other.
fn cells_of(seed: &Seed) -> Vec<(Option<&'static str>, &str, &str)> {
    let mut met = HashSet::new();
    let cells = seed.details.iter().map(|(header, cell)| {
        // The mark with which an export keeps a cell from being a formula or a comment.
        let cell = cell.strip_prefix('\'').filter(|rest| plain(rest) != *rest).unwrap_or(cell);
        (field_named(header).filter(|field| met.insert(*field)), header.trim_start_matches('\''), cell)
    });
    cells.collect()
}

/// What the sheet has no column for stays as it is.
fn filled(mut target: Target, seed: &Seed) -> Row<Target> {
    let mut own = Target::of(seed);
    for ((_, text), (_, given)) in
        target.texts().into_iter().zip(own.texts()).filter(|(_, (_, given))| !given.is_empty())
    {
        *text = std::mem::take(given);
    }
    for (field, header, cell) in cells_of(seed) {
        if [header, cell].iter().any(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(
                "some of its letters cannot be read; save the sheet as CSV UTF-8, or as a workbook".into()
            );
        }
        let tick = || cells::tick(cell).map_err(|problem| format!("{header:?} has {cell:?}: {problem}"));
        match field {
            Some(ID) => {}
            Some("active") => target.active = tick()?,
            Some("inactive") => target.active = cell.is_empty() || !tick()?,
            Some(field) => target
                .texts()
                .into_iter()
                .filter(|(name, _)| *name == field)
                .for_each(|(_, text)| cell.clone_into(text)),
            None => drop(target.other.insert(header.to_owned(), cell.to_owned())),
        }
    }
    target.checked()
}

/// The target that a row stands for: by its id, or else the next with its address and, if the row names one, its collection.
fn match_of(
    register: &Register,
    seed: &Seed,
    row: &Target,
    taken: &HashSet<i64>,
) -> Result<Row<Option<Listed>>> {
    let cell = |wanted: &str| {
        cells_of(seed).into_iter().find(|(field, ..)| *field == Some(wanted)).map(|(.., cell)| cell)
    };
    let mut alike = register.targets_like(row)?;
    alike.retain(|known| !taken.contains(&known.id));
    if let Some(known) =
        cell(ID).and_then(|id| id.parse().ok()).map(|id| register.find(id)).transpose()?.flatten()
    {
        // An id from another home's sheet must not overwrite a stranger.
        let has_moved = alike.is_empty() && !row.title.is_empty() && known.target.title == row.title;
        if !taken.contains(&known.id) && (has_moved || alike.iter().any(|other| other.id == known.id)) {
            return Ok(Ok(Some(known)));
        }
    }
    if alike.len() > 1 && cell("collection").is_none() && cell("frequency").is_none() {
        return Ok(Err(format!(
            "{} targets have this URL; add the column Collection or Frequency",
            alike.len()
        )));
    }
    alike.retain(|known| cell("collection").is_none() || known.target.collection == row.collection);
    let differences =
        |known: &Listed| (known.target.frequency != row.frequency, known.target.collection != row.collection);
    Ok(Ok(alike.into_iter().min_by_key(differences)))
}

/// A sheet that has `15/4/2027`, and nothing like `4/15/2027`, means the first of March by `1/3/2027`.
fn settle_dates<'a>(seeds: impl Iterator<Item = &'a mut Seed>) {
    let is_date = |(header, _): &&mut (String, String)| matches!(field_named(header), Some("start" | "end"));
    let dates: Vec<_> = seeds
        .flat_map(|seed| &mut seed.details)
        .filter(is_date)
        .map(|(_, cell)| (cells::readings(cell), cell))
        .collect();
    let is_shown =
        |order: usize| dates.iter().any(|(read, _)| read[order].is_some() && read[1 - order].is_none());
    if let Some(order) = (0..2).find(|order| is_shown(*order) && !is_shown(1 - order)) {
        dates
            .into_iter()
            .filter_map(|(read, cell)| Some((read[order]?, cell)))
            .for_each(|(date, cell)| *cell = date.to_string());
    }
}

/// No target is removed. A file that cannot be read changes nothing.
pub fn import(register: &Register, bytes: &[u8], by: &str, now: Time) -> Result<Imported> {
    let (mut imported, mut rows) = (Imported::default(), Vec::new());
    messor_seeds::read(bytes, |number, line| match line {
        Ok(Line::Seed(seed)) => rows.push((number, Ok(seed))),
        Ok(_) => rows.push((number, Err("a target is a URL, and no + or - line".to_owned()))),
        Err(bad) if bad.loses_entry() => rows.push((number, Err(bad.to_string()))),
        // Settings and columns are read here again.
        Err(_) => {}
    })
    .map_err(wrong)?;
    if rows.is_empty() {
        return Err(wrong("it has no row with a URL"));
    }
    settle_dates(rows.iter_mut().filter_map(|(_, row)| row.as_mut().ok()));
    let (mut taken, mut firsts) = (HashSet::new(), HashMap::new());
    // In parts, so that the service is not kept waiting.
    for part in rows.chunks(2000) {
        register.at_once(|| {
            for (number, row) in part {
                let mut read = |seed: &Seed| {
                    let row = filled(Target::default(), seed)?;
                    let Target { frequency, time, start, depth, scope, .. } = &row;
                    let harvests = format!(
                        "{} {} {frequency} {time} {start} {depth} {scope}",
                        place_of(&seed.url),
                        row.folder()
                    );
                    firsts
                        .insert(harvests, *number)
                        .map_or(Ok(row), |first| Err(format!("it repeats row {first}")))
                };
                let row = match row.as_ref().map_err(String::clone).and_then(|seed| Ok((seed, read(seed)?))) {
                    Ok((seed, row)) => {
                        match_of(register, seed, &row, &taken)?.and_then(|known| match known {
                            Some(known) => filled(known.target, seed).map(|target| (Some(known.id), target)),
                            None => Ok((None, row)),
                        })
                    }
                    Err(problem) => Err(problem),
                };
                match row {
                    Ok((known, target)) => {
                        imported.other_columns.extend(target.other.keys().cloned());
                        let (id, has_changed) = register.save(known, target, by, now)?;
                        taken.insert(id);
                        *[&mut imported.unchanged, &mut imported.changed, &mut imported.added]
                            [usize::from(has_changed) + usize::from(known.is_none())] += 1;
                    }
                    Err(problem) => imported.bad_rows.push(format!("row {number}: {problem}")),
                }
            }
            Ok(())
        })?;
    }
    Ok(imported)
}

/// CSV that `import` reads back. Its byte order mark tells a spreadsheet that it is UTF-8.
pub fn export(targets: Vec<Listed>, mut out: impl Write) -> io::Result<()> {
    out.write_all("\u{feff}".as_bytes())?;
    let others: BTreeSet<String> =
        targets.iter().flat_map(|listed| listed.target.other.keys().cloned()).collect();
    let mut out = csv::Writer::from_writer(out);
    let heading =
        |name: &str| if name == "url" { "URL".into() } else { name[..1].to_uppercase() + &name[1..] };
    let own = Target::default().texts().map(|(name, _)| heading(name));
    out.write_record(
        own.into_iter().chain(["Active".into(), ID.into()]).chain(others.iter().map(|name| as_text(name))),
    )?;
    for Listed { id, mut target, .. } in targets {
        let own = target.texts().map(|(_, text)| plain(text));
        let rest = others.iter().map(|name| as_text(target.other.get(name).map_or("", String::as_str)));
        out.write_record(
            own.into_iter()
                .chain([if target.active { "yes" } else { "no" }.into(), id.to_string()])
                .chain(rest),
        )?;
    }
    out.flush()
}
