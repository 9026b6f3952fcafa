//! A response must be framed the same way however its bytes arrive.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| messor_fetch::check_framing(input));
