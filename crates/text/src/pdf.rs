//! Reads a PDF in a process of its own, where a file that is made to be slow or large costs only itself.

use std::fs;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use encoding_rs::{BIG5, EUC_JP, EUC_KR, Encoding, GB18030, SHIFT_JIS, UTF_16BE};
use messor_extract::{MAX_TEXT, Prose};
use pdf_extract::{Document, Object, ObjectId, PlainTextOutput, decode_text_string, output_doc_page};
use rustix::param::page_size;
use rustix::process::{Resource, Rlimit, setrlimit};

/// The argument with which this program must call [`read_pdf_as_child`].
pub const PDF_COMMAND: &str = "read-pdf";
const CPU_SECONDS: u64 = 20;
/// Long enough for the CPU time to come together on a busy machine.
const PATIENCE: Duration = Duration::from_secs(10 * CPU_SECONDS);
const MEMORY: usize = 400 << 20;
/// By a part of their names in ISO 32000-1, table 118.
static ENCODINGS: [(&str, &Encoding); 7] = [
    ("UCS2", UTF_16BE),
    ("UTF16", UTF_16BE),
    ("RKSJ", SHIFT_JIS),
    ("GB", GB18030),
    ("B5", BIG5),
    ("KSC", EUC_KR),
    ("EUC", EUC_JP),
];

pub(crate) fn read(pdf: &[u8]) -> io::Result<Result<Prose, &'static str>> {
    let (mut input, mut output, mut text) = (tempfile::tempfile()?, tempfile::tempfile()?, Vec::new());
    input.write_all(pdf).and_then(|()| input.rewind())?;
    let mut command = Command::new("/proc/self/exe");
    command.arg(PDF_COMMAND).stdin(input).stdout(output.try_clone()?).stderr(Stdio::null());
    let status = watch(command.spawn()?)?;
    output.rewind().and_then(|()| output.read_to_end(&mut text))?;
    let text = String::from_utf8_lossy(&text);
    // The pages that were read before a limit are kept.
    Ok(match text.split_once('\n').filter(|(_, pages)| status.success() || !pages.trim().is_empty()) {
        Some((title, pages)) => {
            Ok(Prose { title: title.trim().chars().take(300).collect(), ..Prose::plain(pages) })
        }
        None if status.signal().is_some() => Err("the PDF takes too much time or memory"),
        None => Err("the PDF is damaged or encrypted"),
    })
}

/// The kernel's own limits on memory count what the allocator has merely reserved, so they cannot serve.
fn watch(mut child: Child) -> io::Result<ExitStatus> {
    let (began, figures) = (Instant::now(), format!("/proc/{}/statm", child.id()));
    let resident_pages = || fs::read_to_string(&figures).ok()?.split(' ').nth(1)?.parse::<usize>().ok();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if began.elapsed() > PATIENCE || resident_pages().unwrap_or(0) * page_size() > MEMORY {
            child.kill()?;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// From standard input to standard output: the title in one line, and then the text.
pub fn read_pdf_as_child() -> io::Result<()> {
    for (resource, most) in [(Resource::Cpu, CPU_SECONDS), (Resource::Core, 0)] {
        // If that is refused, a lower limit holds already.
        let _ = setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let document = Document::load_mem(&bytes).map_err(io::Error::other)?;
    let about = document
        .trailer
        .get_deref(b"Info", &document)
        .and_then(|about| about.as_dict()?.get_deref(b"Title", &document));
    let (mut out, mut room, mut has_read_any) = (io::stdout(), MAX_TEXT, false);
    writeln!(
        out,
        "{}",
        about.and_then(decode_text_string).unwrap_or_default().replace(char::is_control, " ")
    )?;
    for (number, page) in document.get_pages() {
        let mut text = String::new();
        // The parser panics on fonts that it does not know.
        let read = std::panic::AssertUnwindSafe(|| {
            output_doc_page(&document, &mut PlainTextOutput::new(&mut text), number)
        });
        let is_read = matches!(std::panic::catch_unwind(read), Ok(Ok(())));
        if !is_read
            && let Some(strings) = strings_of(&document, page).filter(|all| all.len() > text.trim().len())
        {
            text = strings;
        }
        has_read_any |= is_read || !text.trim().is_empty();
        writeln!(out, "{}", rejoined(&text[..text.floor_char_boundary(room)]))?;
        room = room.saturating_sub(text.len());
        if room == 0 {
            break;
        }
    }
    if has_read_any { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) }
}

/// A page's strings in the order of their drawing. This reads the East Asian fonts that name a standard encoding.
fn strings_of(document: &Document, page: ObjectId) -> Option<String> {
    let (fonts, mut font, mut text) = (document.get_page_fonts(page).ok()?, None, String::new());
    for step in document.get_and_decode_page_content(page).ok()?.operations {
        match &*step.operator {
            "Tf" => font = step.operands.first().and_then(|name| fonts.get(name.as_name().ok()?)),
            "ET" | "T*" => text.push('\n'),
            "Tj" | "TJ" | "'" | "\"" if let Some((font, last)) = font.zip(step.operands.last()) => {
                let pieces = last.as_array().map_or(std::slice::from_ref(last), Vec::as_slice);
                let bytes = Vec::from_iter(pieces.iter().flat_map(Object::as_str)).concat();
                let name = String::from_utf8_lossy(
                    font.get(b"Encoding").and_then(Object::as_name).unwrap_or_default(),
                );
                text += &match ENCODINGS.iter().find(|(part, _)| name.contains(part)) {
                    Some((_, encoding)) => encoding.decode_without_bom_handling(&bytes).0.into_owned(),
                    None => font
                        .get_font_encoding(document)
                        .and_then(|own| Document::decode_text(&own, &bytes))
                        .unwrap_or_default(),
                };
            }
            _ => {}
        }
    }
    Some(text)
}

/// Joins the words that were parted at a line's end.
fn rejoined(text: &str) -> String {
    text.split("-\n").fold(String::new(), |mut all, part| {
        let is_one_word = all.ends_with(char::is_alphabetic) && part.starts_with(char::is_lowercase);
        if !all.is_empty() && !is_one_word {
            all += "-\n";
        }
        all + part
    })
}
