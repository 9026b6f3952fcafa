//! Fetches the Flash player that `ruffle/package-lock.json` pins, and packs its files for the binary.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::{Compression, write::GzEncoder};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=ruffle");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets it"));
    let entries = pack_ruffle(&out).unwrap_or_else(|error| {
        println!("cargo::warning=this build will not play Flash, since npm could not fetch Ruffle: {error}");
        // A path that is not there makes the next build try again.
        println!("cargo::rerun-if-changed={}", out.join("missing").display());
        String::new()
    });
    fs::write(out.join("ruffle.rs"), format!("&[{entries}]"))
}

/// Gives the source of a name and its gzipped bytes for each file.
fn pack_ruffle(out: &Path) -> io::Result<String> {
    for name in ["package.json", "package-lock.json"] {
        fs::write(out.join(name), fs::read(Path::new("ruffle").join(name))?)?;
    }
    let options =
        ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", "--fetch-retries=1"];
    let run = Command::new("npm").args(options).current_dir(out).output()?;
    if !run.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&run.stderr).replace('\n', " ")));
    }
    let mut entries = Vec::new();
    for file in fs::read_dir(out.join("node_modules/@ruffle-rs/ruffle"))? {
        let file = file?;
        let name = file.file_name().to_string_lossy().into_owned();
        if name.ends_with(".js") || name.ends_with(".wasm") || name.starts_with("LICENSE") {
            let path = out.join(format!("{name}.gz"));
            let mut packed = GzEncoder::new(File::create(&path)?, Compression::new(4));
            packed.write_all(&fs::read(file.path())?)?;
            packed.finish()?;
            entries.push(format!("({name:?}, include_bytes!({path:?})),"));
        }
    }
    entries.sort();
    fs::remove_dir_all(out.join("node_modules"))?;
    Ok(entries.concat())
}
