//! 1, 2 and 4 workers against slow servers, and what each capture costs the database.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use messor_store::{Address, Database};
use messor_testweb::Postgres;

use crate::crawls::{ON_LOOPBACK, review, write_seeds};
use crate::process::{cpu_of, measure, messor};
use crate::server::{Manner, Server};
use crate::{Result, pages};

const CONNECTIONS: usize = 40;
const LATENCY: Duration = Duration::from_millis(400);

/// CPU seconds, bytes in tables, and bytes of write-ahead log.
fn usage(database: &Postgres) -> Result<[f64; 3]> {
    let sizes = "SELECT pg_database_size('postgres'), pg_current_wal_lsn() - '0/0'";
    let answer =
        String::from_utf8(Command::new("psql").args([&database.url(), "-Atc", sizes]).output()?.stdout)?;
    let (tables, log) = answer.trim().split_once('|').ok_or("psql gave no sizes")?;
    let leader = fs::read_to_string(database.data().join("postmaster.pid"))?;
    let leader = leader.lines().next().unwrap_or_default();
    let children = fs::read_to_string(format!("/proc/{leader}/task/{leader}/children"))?;
    let cpu = children.split_whitespace().chain([leader]).flat_map(cpu_of).map(|[own, reaped]| own + reaped);
    Ok([cpu.sum(), tables.parse()?, log.parse()?])
}

/// The tables without their free space, in bytes for each capture: all together, and the larger ones.
fn sizes_in_use(server: &Postgres, captures: usize) -> Result<String> {
    let sizes = format!(
        "SELECT round(sum(size)) || ' (' || string_agg(relname || ' ' || round(size), ', ' ORDER BY size DESC)
           FILTER (WHERE size >= 10) || ')'
         FROM (SELECT relname, pg_total_relation_size(relid) / {captures}.0 AS size FROM pg_stat_user_tables) sizes"
    );
    let answer =
        Command::new("psql").args([&server.url(), "-qAt", "-c", "VACUUM FULL", "-c", &sizes]).output()?;
    Ok(String::from_utf8(answer.stdout)?.trim().to_owned())
}

/// As a later harvest would.
fn close_harvest(server: &Postgres) -> Result<()> {
    let mut database = Database::connect(&Address::parse(&server.url())?)?;
    database.exclusively(|database| database.begin("", "", &[]))?;
    while database.pack_some()? {}
    Ok(())
}

pub(crate) fn run(work: &Path, sites: usize) -> Result<bool> {
    let server =
        Server::start(Manner { latency: LATENCY, ..Manner::default() }, pages::synthetic(10, 3000, 5))?;
    write_seeds(work, sites, |site| format!("http://s{site}.test:{}/", server.port))?;
    let (mut alone, mut passed) = (None, true);
    for workers in [1, 2, 4] {
        let database = Postgres::start("shared_buffers = 256MB");
        let worker = |number| {
            let limits = format!("--delay 0 --per-address 0 --connections {CONNECTIONS} --browser never");
            let place = format!("--out {workers}-{number} --cluster {}?sslmode=disable", database.url());
            messor(work, &format!("crawl --seeds seeds.txt {ON_LOOPBACK} {limits} {place}"))
        };
        let before = usage(&database)?;
        let cost = measure((0..workers).map(worker).collect::<Result<_>>()?, |code| code == 0)?;
        let (after, seen) = (usage(&database)?, review(&server.take_log()));
        let [cpu, tables, log] = [0, 1, 2].map(|at| (after[at] - before[at]) / seen.requests as f64);
        let scaling = *alone.get_or_insert(cost.wall) / (cost.wall * f64::from(workers));
        println!(
            "  {workers} at work: {} requests in {:.1} s, scaling {:.0}%; per capture {:.2} CPU ms in workers, and in \
             the database {:.2} CPU ms, {tables:.0} bytes of tables and {log:.0} of log",
            seen.requests,
            cost.wall,
            scaling * 100.0,
            cost.cpu * 1e3 / seen.requests as f64,
            cpu * 1e3,
        );
        println!("    in use: {}", sizes_in_use(&database, seen.requests)?);
        close_harvest(&database)?;
        println!("    once the harvest is closed: {}", sizes_in_use(&database, seen.requests)?);
        passed &= scaling >= 0.85 && seen.whole_sites == sites && tables <= 500.0;
    }
    Ok(passed)
}
