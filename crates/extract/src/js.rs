//! Absolute URLs in scripts.
use crate::sink::Sink;
#[derive(Default)]
pub(crate) struct Shared(Vec<(String, String)>);
impl Shared {
    pub(crate) fn map_imports(&mut self, prefixes: Vec<(String, String)>) {
        self.0 = prefixes;
    }
}
pub(crate) fn is_writing(verb: &str) -> bool {
    crate::ascii::is_one_of(verb, "post put patch delete")
}
pub(crate) fn scan_inline(source: &str, _: &mut Shared, sink: &mut Sink) {
    crate::text::scan(source, "js/string", sink)
}
