//! `messor steer`.

use std::path::Path;

use messor_harvest::{Action, Error, Preview, caveats, preview_block, steer};

use super::{complain, print};

pub(crate) fn run(dir: &Path, action: Action, preview: bool) -> super::Result {
    match action {
        Action::Block { site, pattern, .. } if preview => {
            let Preview { urls, sites, examples, complete } =
                preview_block(dir, site.as_deref(), pattern.as_deref())?;
            examples.iter().try_for_each(|url| print(format_args!("{url}\n")).map(drop))?;
            let floor = if complete { "" } else { "at least " };
            print(format_args!("Queued URLs that this would drop: {floor}{urls}. Sites: {floor}{sites}.\n"))
        }
        _ if preview => Err(Error::Usage("only block has a --preview".into())),
        _ => {
            let taken = steer(dir, action)?.action;
            let printed = print(format_args!("{taken}.\n"));
            caveats(dir, &taken)?.into_iter().for_each(complain);
            printed
        }
    }
}
