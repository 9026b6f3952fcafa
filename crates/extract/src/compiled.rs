//! URLs in WebAssembly, and the files that 3D scenes name.

use url::Url;

use crate::guess::{self, Evidence, FileType};
use crate::reference::{Base, Use};
use crate::sink::Sink;
use crate::{ascii, text};

const CONTEXT: &str = "compiled/string";
const SHORTEST: usize = 6;

/// Takes guesses from the runs of printable bytes.
pub(crate) fn scan(file: &[u8], page: Option<&Url>, sink: &mut Sink) {
    // A program asks through its page, while a scene's textures lie beside it.
    let page = page.filter(|_| file.starts_with(b"\0asm"));
    let base = page.map_or_else(|| sink.base.clone(), Base::of_page);
    let mut sink = sink.against(&base);
    let runs = file.split(|byte| !byte.is_ascii_graphic()).filter(|run| run.len() >= SHORTEST);
    for run in runs.filter_map(|run| str::from_utf8(run).ok()).filter(|run| guess::has_url_punctuation(run)) {
        if run.contains("://") {
            text::scan(run, CONTEXT, &mut sink);
        } else if FileType::of(run).is_some_and(|file| file != FileType::Code) {
            let is_media = FileType::of(run) != Some(FileType::Document);
            sink.guess(run, 0..0, if is_media { Evidence::Named } else { Evidence::Local }, CONTEXT);
        }
    }
}

/// The materials of a Wavefront object, their textures, and what a VRML world names in quotes.
pub(crate) fn scan_scene(text: &str, sink: &mut Sink) {
    let mut add = |name: &str| sink.add(name, ascii::span_of(name, text), Use::embed("scene/file"));
    if text.starts_with("#VRML") {
        return text
            .split('"')
            .skip(1)
            .step_by(2)
            .filter(|name| guess::is_url(name, Evidence::Named))
            .for_each(add);
    }
    for (keyword, rest) in text.lines().filter_map(|line| line.trim().split_once(char::is_whitespace)) {
        if keyword == "mtllib" {
            add(rest.trim());
        } else if ascii::starts_with(keyword, "map_")
            || ascii::is_one_of(keyword, "bump disp decal refl norm")
        {
            // Options come before the name.
            add(if rest.trim().starts_with('-') {
                rest.rsplit(' ').next().unwrap_or(rest)
            } else {
                rest.trim()
            });
        }
    }
}
