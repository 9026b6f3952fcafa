//! URLs in Flash movies: in actions, in ActionScript 3's strings, in text fields and in imports.
//!
//! Sprites and functions nest to any depth, so they are walked here with a list, and not by the crate's recursion.

use std::borrow::Cow;
use std::io::Read;

use flate2::read::ZlibDecoder;
use foldhash::HashSet;
use lzma_rs::decompress::{Options, UnpackedSize};
use swf::avm1::types::{Action, SendVarsMethod, Value};
use swf::extensions::ReadSwfExt;
use swf::read::Reader;
use swf::{SwfStr, Tag, TagCode};
use url::Url;

use crate::guess::{self, Evidence, FileType};
use crate::reference::{Base, Use};
use crate::sink::Sink;
use crate::{MAX_BODY, ascii, nested};

/// zlib packs a thousandfold at most, and no real movie a tenth of that.
const MOST_PACKING: usize = 100;

/// The crate's own unpacking goes on to read the first tags.
fn unpacked(file: &[u8]) -> Option<Vec<u8>> {
    let (&[packing, _, _, _, length @ ..], rest) = file.split_first_chunk::<8>()?;
    let most = MAX_BODY.min(file.len() * MOST_PACKING + (1 << 20));
    let (length, mut body) =
        (u64::from(u32::from_le_bytes(length).saturating_sub(8)).min(most as u64), Vec::new());
    // A damaged movie gives what came before the damage.
    match packing {
        b'C' => drop(ZlibDecoder::new(rest).take(length).read_to_end(&mut body)),
        b'Z' => {
            let options =
                Options { unpacked_size: UnpackedSize::UseProvided(Some(length)), ..Options::default() };
            drop(lzma_rs::lzma_decompress_with_options(&mut rest.get(4..)?, &mut body, &options));
        }
        _ => body.extend(rest),
    }
    Some(body)
}

pub(crate) fn scan(file: &[u8], page: Option<&Url>, sink: &mut Sink) {
    let (Some(body), Some(&version)) = (unpacked(file), file.get(3)) else { return };
    let mut reader = Reader::new(&body, version);
    // The stage's size, the frame rate and the number of frames come first.
    let Some(tags) = reader.read_rectangle().ok().and_then(|_| reader.get_mut().get(4..)) else {
        return sink.note(crate::CORRUPT);
    };
    // The player resolves against the page, unless that gives it the movie's folder as its base.
    for base in page.map(Base::of_page).into_iter().chain([sink.base.clone()]) {
        Movie { version, sink: &mut sink.against(&base) }.scan_tags(tags);
    }
}

struct Movie<'a, 'b> {
    version: u8,
    sink: &'a mut Sink<'b>,
}

impl Movie<'_, '_> {
    fn text<'s>(&self, string: &'s SwfStr) -> Cow<'s, str> {
        string.to_str_lossy(SwfStr::encoding_for_version(self.version))
    }

    fn scan_tags(&mut self, tags: &[u8]) {
        let mut lists = vec![tags];
        while let Some(list) = lists.pop() {
            let mut reader = Reader::new(list, self.version);
            let Ok((code, length)) = reader.read_tag_code_and_length() else { continue };
            let content = *reader.get_mut();
            let (body, rest) = content.split_at(length.min(content.len()));
            lists.push(rest);
            match TagCode::from_u16(code) {
                Some(TagCode::DefineSprite) => lists.extend(body.get(4..)),
                Some(
                    TagCode::DoAction
                    | TagCode::DoInitAction
                    | TagCode::DoAbc
                    | TagCode::DoAbc2
                    | TagCode::DefineButton
                    | TagCode::DefineButton2
                    | TagCode::DefineEditText
                    | TagCode::PlaceObject2
                    | TagCode::PlaceObject3
                    | TagCode::ImportAssets
                    | TagCode::ImportAssets2,
                ) => {
                    Reader::new(list, self.version).read_tag().into_iter().for_each(|tag| self.scan_tag(tag))
                }
                _ => {}
            }
        }
    }

    fn scan_tag(&mut self, tag: Tag) {
        match tag {
            Tag::DoAction(action_data) | Tag::DoInitAction { action_data, .. } => {
                self.scan_actions(action_data)
            }
            Tag::DefineButton(button) | Tag::DefineButton2(button) => {
                button.actions.iter().for_each(|action| self.scan_actions(action.action_data));
            }
            Tag::PlaceObject(object) => {
                let events = object.clip_actions.iter().flat_map(|actions| &actions.records);
                events.for_each(|event| self.scan_actions(event.action_data));
            }
            Tag::DoAbc(code) => drop(self.scan_strings(code)),
            Tag::DoAbc2(program) => drop(self.scan_strings(program.data)),
            Tag::DefineEditText(field) => {
                field.initial_text().into_iter().for_each(|text| self.guess(&self.text(text)))
            }
            Tag::ImportAssets { url, .. } => self.request(&self.text(url), true),
            _ => {}
        }
    }

    fn scan_actions(&mut self, actions: &[u8]) {
        let (mut blocks, mut pool) = (vec![actions], Vec::new());
        // The strings that were pushed since the last other action.
        let mut pushed: Vec<&SwfStr> = Vec::new();
        // Two bytes can push a long constant again.
        let mut met = HashSet::default();
        let mut is_first =
            |string: &SwfStr, is_requested: bool| met.insert((string.as_bytes().as_ptr(), is_requested));
        while let Some(block) = blocks.pop() {
            let mut reader = swf::avm1::read::Reader::new(block, self.version);
            let Ok(action) = reader.read_action() else { continue };
            blocks.push(*reader.get_mut());
            match action {
                Action::ConstantPool(constants) => pool = constants.strings,
                Action::Push(push) => {
                    pushed.extend(push.values.iter().filter_map(|value| match *value {
                        Value::Str(string) => Some(string),
                        Value::ConstantPool(index) => pool.get(usize::from(index)).copied(),
                        _ => None,
                    }));
                    continue;
                }
                Action::GetUrl(get) => {
                    self.request(&self.text(get.url), self.text(get.target).starts_with("_level"))
                }
                Action::GetUrl2(get) => match (get.send_vars_method(), &pushed[..]) {
                    (SendVarsMethod::Post, _) => pushed
                        .drain(..)
                        .filter(|url| is_first(url, true))
                        .for_each(|url| self.sink.never_guess(&self.text(url))),
                    (_, &[.., url, _]) if is_first(url, true) => {
                        self.request(&self.text(url), get.is_target_sprite() || get.is_load_vars())
                    }
                    _ => {}
                },
                Action::DefineFunction(function) => blocks.push(function.actions),
                Action::DefineFunction2(function) => blocks.push(function.actions),
                Action::With(block) => blocks.push(block.actions),
                Action::Try(block) => {
                    blocks.extend(
                        [block.try_body]
                            .into_iter()
                            .chain(block.catch_body.map(|(_, body)| body))
                            .chain(block.finally_body),
                    );
                }
                _ => {}
            }
            for string in pushed.drain(..).filter(|string| is_first(string, false)) {
                self.guess(&self.text(string));
            }
        }
    }

    /// Reads the constant pool of ActionScript 3 as far as its strings. The crate's reader trusts their counts.
    fn scan_strings(&mut self, code: &[u8]) -> Option<()> {
        let mut reader = Reader::new(code.get(4..)?, self.version);
        for _signed_and_unsigned in 0..2 {
            (1..reader.read_encoded_u32().ok()?)
                .try_for_each(|_| reader.read_encoded_u32().map(drop))
                .ok()?;
        }
        let doubles = reader.read_encoded_u32().ok()?.saturating_sub(1);
        reader.read_slice(doubles as usize * 8).ok()?;
        for _ in 1..reader.read_encoded_u32().ok()? {
            let length = reader.read_encoded_u32().ok()?;
            self.guess(&String::from_utf8_lossy(reader.read_slice(length as usize).ok()?));
        }
        Some(())
    }

    fn request(&mut self, url: &str, is_loaded: bool) {
        if let Some(code) = ascii::strip_prefix(url, "javascript:") {
            return code.split(['\'', '"']).skip(1).step_by(2).for_each(|string| self.guess(string));
        }
        if guess::is_url(url, Evidence::Used) {
            let is_embed = is_loaded || ascii::ends_with(url, ".swf");
            self.sink.add(url, 0..0, if is_embed { Use::embed("swf/load") } else { Use::link("swf/getURL") });
        }
    }

    fn guess(&mut self, string: &str) {
        // Class and package names have dots too.
        let is_file = FileType::of(string).is_some_and(|file| file != FileType::Code);
        nested::scan_string(
            string,
            if is_file { Evidence::Named } else { Evidence::Local },
            "swf/string",
            self.sink,
        );
    }
}
