//! The register with its sheets, its alerts and its timetable, in virtual time.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use messor_home::{
    Outcome, Register, Run, Service, Settings, Target, Time, Verdict, export, home_at, import, init,
};

const HOUR: Time = 3600;
const DAY: Time = 24 * HOUR;
const ZONE: &str = "Europe/Lisbon";

fn at(time: &str) -> Time {
    format!("{time}:00Z").parse::<Timestamp>().unwrap().as_second()
}

fn open(folder: &tempfile::TempDir) -> Register {
    let home = home_at(folder.path()).unwrap();
    Register::open(&home, &Settings::of(&home).unwrap()).unwrap()
}

fn new_register() -> (Register, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    init(folder.path()).unwrap();
    std::fs::write(folder.path().join("home.toml"), format!("time-zone = '{ZONE}'")).unwrap();
    (open(&folder), folder)
}

fn imported(register: &Register, sheet: &str, now: Time) -> String {
    let imported = import(register, sheet.as_bytes(), "tests", now).unwrap();
    format!("{imported} {}", imported.bad_rows.join(" "))
}

/// Harvests what is due, and tells whether anything was.
fn harvest(register: &Register, now: Time, outcome: Outcome) -> bool {
    let due = register.due_folders(now, |_| true).unwrap();
    for (folder, is_urgent) in &due {
        let run = register.begin_run(folder, *is_urgent, "", now).unwrap().unwrap();
        let outcomes = register.seeds_of(run.id).unwrap().into_iter().map(|(id, _)| (id, outcome.clone()));
        register.end_run(&run, "", outcomes.collect(), "", now).unwrap();
    }
    !due.is_empty()
}

fn next_due(register: &Register) -> Option<Time> {
    register
        .next_due(1)
        .unwrap()
        .pop()
        .map(|next| next.due.unwrap().parse::<Timestamp>().unwrap().as_second())
}

#[test]
fn a_sheet_is_imported_once_and_comes_back_as_it_was() {
    let (register, _folder) = new_register();
    let sheet = "Site name;Web address;Depth;How often;Start date;Active;Notes;Shelf\n\
        =Paper;www.paper.test;whole site;Every Day;31.3.2027;Ja;\"two\nlines\";A 1\n\
        Again;http://paper.test/;0;hourly;;no;;\n\
        Vague;vague.test;1;biweekly;;;;\n\
        Unclear;unclear.test;1;daily;3/4/2027;;;\n\
        Nowhere;;1;daily;;;;\n";
    let first = imported(&register, sheet, 1);
    for part in
        ["2 targets added", "3 rows left out", "\"Shelf\"", "two meanings", "write 2027-04-03 or 2027-03-04"]
    {
        assert!(first.contains(part), "{first}");
    }
    assert!(imported(&register, sheet, 2).starts_with("0 targets added, 0 changed, 2 unchanged"));
    let paper = register.target(1).unwrap().target;
    assert_eq!(
        [&*paper.title, &paper.depth, &paper.frequency, &paper.start, &paper.notes],
        ["=Paper", "unlimited", "daily", "2027-03-31", "two\nlines"]
    );

    let mut exported = Vec::new();
    export(register.all_targets().unwrap(), &mut exported).unwrap();
    let exported = String::from_utf8(exported).unwrap();
    assert!(exported.contains("\n'=Paper,"));
    assert!(imported(&register, &exported, 3).starts_with("0 targets added, 0 changed, 2 unchanged"));
    let (other, _other_folder) = new_register();
    imported(&other, "URL\nstranger.test\n", 3);
    assert!(imported(&other, &exported, 3).starts_with("2 targets added, 0 changed"));
    assert_eq!(other.target(2).unwrap().target, paper);

    assert!(imported(&register, "URL,Active\npaper.test,no\n", 4).contains("2 targets have this URL"));
    assert!(
        imported(&register, "URL,Curator,Frequency\nhttps://paper.test/,Maps,daily\n", 4)
            .contains("1 changed")
    );
    assert_eq!(register.target(1).unwrap().target.notes, "two\nlines");
    assert!(register.changes(1).unwrap()[0].fields.contains(&["curator", "", "Maps"].map(String::from)));
    assert!(imported(&register, "URL,Collection\npaper.test,election\n", 5).starts_with("1 target added"));
}

#[test]
fn no_row_is_lost_or_damaged_in_silence() {
    let (register, _folder) = new_register();
    let sheet = b"Title,URL\n#MeToo,http://a.test/\n'#Vote,http://b.test/\nAgain,https://b.test/\n\xc9vora,http://c.test/\n";
    let bad_rows = import(&register, sheet, "tests", 1).unwrap().bad_rows;
    assert!(
        bad_rows.len() == 3
            && bad_rows
                .iter()
                .zip(["comment", "repeats row 3", "UTF-8"])
                .all(|(row, part)| row.contains(part)),
        "{bad_rows:?}"
    );
    let mut exported = Vec::new();
    export(register.all_targets().unwrap(), &mut exported).unwrap();
    assert_eq!(
        (
            register.target(1).unwrap().target.title,
            import(&register, &exported, "tests", 2).unwrap().unchanged
        ),
        ("#Vote".into(), 1)
    );
}

#[test]
fn a_sheets_other_dates_tell_how_to_read_one_with_two_meanings() {
    for (other, expected) in [("15/04/2027", "2027-03-01"), ("4/15/2027", "2027-01-03")] {
        let (register, _folder) = new_register();
        imported(&register, &format!("URL,Start,End\na.test,01/03/2027,\nb.test,,{other}\n"), 1);
        assert_eq!(register.target(1).unwrap().target.start, expected);
    }
}

#[test]
fn a_time_of_day_holds_through_a_change_of_the_clocks_and_a_long_stop_makes_one_harvest() {
    let (register, _folder) = new_register();
    imported(&register, "URL,Frequency,Time,End\na.test,daily,06:30,2027-06-01\n", at("2027-03-26T12:00"));
    for expected in ["2027-03-27T06:30", "2027-03-28T05:30", "2027-03-29T05:30"] {
        assert_eq!(next_due(&register), Some(at(expected)));
        assert!(
            !harvest(&register, at(expected) - 1, Outcome::default())
                && harvest(&register, at(expected) + 600, Outcome::default())
        );
    }
    assert!(harvest(&register, at("2027-05-20T15:00"), Outcome::default()));
    assert_eq!(next_due(&register), Some(at("2027-05-21T05:30")));
    assert!(harvest(&register, at("2027-06-01T05:30"), Outcome::default()));
    assert_eq!(next_due(&register), None);
}

#[test]
fn auto_follows_how_often_a_target_changes() {
    for (changes_every, expected) in
        [(600, HOUR..=HOUR), (10 * DAY, 2 * DAY..=12 * DAY), (9999 * DAY, 91 * DAY..=91 * DAY)]
    {
        let (register, _folder) = new_register();
        imported(&register, "URL,Frequency\na.test,auto\n", at("2027-01-01T00:00"));
        for _ in 0..40 {
            let now = next_due(&register).unwrap();
            harvest(
                &register,
                now,
                Outcome { gists: [(now / changes_every) as u32].into(), ..Outcome::default() },
            );
        }
        let period = register.target(1).unwrap().period.unwrap();
        assert!(expected.contains(&period), "{period} for {changes_every}");
    }
}

#[test]
fn a_trouble_raises_one_alert_for_as_long_as_it_lasts() {
    let (register, _folder) = new_register();
    imported(&register, "URL,Frequency\na.test,weekly\n", at("2027-01-04T00:00"));
    let step = |verdict, captures| {
        let now = next_due(&register).unwrap();
        harvest(&register, now, Outcome { verdict, captures, of_site: captures, ..Outcome::default() });
        let kinds: Vec<String> =
            register.alerts(i64::MAX, 9).unwrap().into_iter().map(|alert| alert.kind).collect();
        (kinds.join(" "), (next_due(&register).unwrap() - now) / 60)
    };
    assert_eq!(step(Verdict::Harvested, 100).0, "");
    for wait in [10, 20, 40, 7 * 1440 - 70] {
        assert_eq!(step(Verdict::Fails, 0), ("fails".into(), wait));
    }
    assert_eq!(step(Verdict::Blocks, 0), ("blocks".into(), 7 * 1440));
    for (captures, kinds) in [(1, "shrunk"), (1, "shrunk"), (21, "shrunk"), (90, "")] {
        assert_eq!(step(Verdict::Harvested, captures).0, kinds);
    }
    assert_eq!(register.figures(0).unwrap().unsent_alerts, 3);
}

/// The part of the calendar that a moment lies in. A target must have one harvest in each.
fn part_of(frequency: &str, time: Time, zone: &TimeZone) -> i64 {
    let day = zone.to_datetime(Timestamp::from_second(time).unwrap()).date();
    let (days, months) = (
        day.duration_since(jiff::civil::date(2001, 1, 1)).as_hours() / 24,
        i64::from(day.year()) * 12 + i64::from(day.month()) - 1,
    );
    match frequency {
        "hourly" => time / HOUR,
        "daily" => days,
        "weekly" => days / 7,
        "monthly" => months,
        "quarterly" => months / 3,
        _ => 0,
    }
}

/// `YEAR_TARGETS` gives another size.
#[test]
fn in_a_year_no_harvest_is_missed_or_doubled() {
    let size: usize = std::env::var("YEAR_TARGETS").map_or(100, |size| size.parse().unwrap());
    let (mut register, folder) = new_register();
    let (mut rng, zone) = (fastrand::Rng::with_seed(1), TimeZone::get(ZONE).unwrap());
    let (mut now, end) = (at("2027-01-01T00:00"), at("2028-01-01T00:00"));
    let frequency_of = |n: usize| match n % 100 {
        0 => "hourly",
        1..10 => "daily",
        10..40 => "weekly",
        40..70 => "monthly",
        70..95 => "quarterly",
        _ => "once",
    };
    for n in 1..=size {
        let time = if frequency_of(n) == "daily" { format!("{}:30", rng.u8(..20)) } else { String::new() };
        let target = Target {
            url: format!("s{n}.test"),
            frequency: frequency_of(n).into(),
            time,
            ..Target::default()
        };
        register.add(target, "tests", now).unwrap();
    }
    let (mut running, mut parts) = (Vec::<(Time, Run)>::new(), HashMap::<usize, Vec<i64>>::new());
    while now < end {
        for (_, run) in running.extract_if(.., |(ends, _)| *ends <= now) {
            let outcomes =
                register.seeds_of(run.id).unwrap().into_iter().map(|(id, _)| (id, Outcome::default()));
            register.end_run(&run, "", outcomes.collect(), "", now).unwrap();
        }
        if rng.usize(..500) == 0 {
            register = open(&folder);
        }
        let open = register.open_runs().unwrap();
        for (name, is_urgent) in
            register.due_folders(now, |name| open.iter().all(|run| run.folder != name)).unwrap()
        {
            if Service::has_room(
                &running.iter().map(|(_, run)| run.is_urgent).collect::<Vec<_>>(),
                4,
                is_urgent,
            ) {
                let run = register.begin_run(&name, is_urgent, "", now).unwrap().unwrap();
                for (id, _) in register.seeds_of(run.id).unwrap() {
                    parts.entry(id as usize).or_default().push(part_of(&name, now, &zone));
                }
                let longest = if name == "hourly" {
                    50 * 60
                } else if name == "daily" {
                    HOUR
                } else {
                    2 * HOUR
                };
                running.push((now + rng.i64(60..longest), run));
            }
        }
        now += 600;
    }
    for n in 1..=size {
        let part = |time| part_of(frequency_of(n), time, &zone);
        assert_eq!(
            parts[&n],
            (part(at("2027-01-01T00:00"))..=part(end - 1)).collect::<Vec<_>>(),
            "{} target {n}",
            frequency_of(n)
        );
    }
    println!("{} harvests of {size} targets", parts.values().map(Vec::len).sum::<usize>());
}
