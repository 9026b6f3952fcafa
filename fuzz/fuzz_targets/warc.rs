//! Any file can be indexed and verified, and what is indexed lies within it.
#![no_main]

use std::io::Write;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut file = tempfile::NamedTempFile::new().expect("a scratch file can be made");
    file.write_all(input).expect("the scratch file can be written");
    let indexed = messor_warc::index_file(file.path(), |entry| {
        assert!(entry.offset + entry.length <= input.len() as u64);
        let mut line = Vec::new();
        entry.write_line("a.warc", &mut line);
        assert_eq!(line.iter().position(|&byte| byte == b'\n'), Some(line.len() - 1));
    });
    let verified = messor_warc::verify_file(file.path(), drop).expect("the scratch file can be read");
    assert!(indexed.is_ok() || !verified.damage.is_empty(), "verify passed what index could not read");
});
