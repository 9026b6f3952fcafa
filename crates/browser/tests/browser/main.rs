//! Real Chromium against sites that exist only in memory.

mod branching;
mod composed;
mod exploring;
mod faults;
mod gates;
mod listeners;
mod reaching;
mod restraint;
mod sampling;
mod serving;
mod site;
mod touring;
mod unshown;
