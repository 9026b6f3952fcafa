//! The binary as its users run it, against servers on loopback.
//!
//! Pauses are checked against lower bounds only, and a test that stops a crawl waits for a sign from the
//! crawl, never for a time, so a loaded machine makes these tests slower and no less certain.

mod archive;
mod asking;
mod audit;
mod audit_rules;
mod audit_scripts;
mod browser;
mod bucket;
mod cluster;
mod commands;
mod console;
mod convert;
mod courtesy;
mod damage;
mod dedup;
mod differences;
mod discovery;
mod faults;
mod fetching;
mod gates;
mod isolation;
mod job;
mod lab;
mod layout;
mod owners;
mod quotas;
mod reaching;
mod redirects;
mod released;
mod removal;
mod repeating;
mod replay;
mod replay_access;
mod replay_browser;
mod replay_check;
mod replay_check_patch;
mod replay_check_reading;
mod replay_export;
mod replay_lookup;
mod replay_origins;
mod replay_scale;
mod reports;
mod resuming;
mod robots;
mod scope;
mod seeds;
mod servers;
mod soft_404s;
mod steering;
mod tab;
mod traps;
mod truthfulness;
mod upload;
mod verifying;
