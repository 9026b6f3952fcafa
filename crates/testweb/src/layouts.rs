//! Holds stored types against a golden file of their fields and variants, in order.

use std::path::Path;

pub use serde_reflection::Tracer as LayoutTracer;

/// Each record is named, and so is each enum within them. The file is written if it does not exist.
#[macro_export]
macro_rules! assert_layouts {
    ($golden:literal: $($stored:ty),+ $(,)?) => {
        let mut tracer = $crate::LayoutTracer::new(Default::default());
        $(tracer.trace_simple_type::<$stored>().unwrap();)+
        $crate::assert_traced(tracer, &std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join($golden));
    };
}

#[doc(hidden)]
pub fn assert_traced(tracer: LayoutTracer, golden: &Path) {
    let layouts = tracer.registry().unwrap();
    let line =
        |(name, layout)| format!("{name} {}\n", serde_json::to_string(&layout).unwrap().replace('"', ""));
    let now: String = layouts.into_iter().map(line).collect();
    let Ok(before) = std::fs::read_to_string(golden) else {
        std::fs::write(golden, now).unwrap();
        panic!("{} was missing, and is written now", golden.display());
    };
    let changed: Vec<&str> = now.lines().filter(|line| before.lines().all(|known| known != *line)).collect();
    assert!(
        now == before,
        "stored layouts differ from {}; see docs/state-format.md:\n{changed:#?}",
        golden.display()
    );
}
