//! `messor steer`.

use std::io::{IsTerminal, stdin};
use std::path::Path;

use messor_harvest::{Action, Source, owners_block, steer};
use messor_reports::{Error, Preview, caveats, preview_block};

use super::{complain, print};

pub(crate) fn run(dir: &Path, action: Action, source: Source, preview: bool) -> super::Result {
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
            let steered = steer(dir, confirmed(dir, action)?, Source { by: super::own_name(), ..source })?;
            let printed = print(format_args!("{steered}.\n"));
            caveats(dir, &steered.taken.action)?.into_iter().for_each(complain);
            printed
        }
    }
}

/// Asks a person before an owner's block is lifted. A script is taken at its word.
fn confirmed(dir: &Path, mut action: Action) -> Result<Action, Error> {
    if let Some(block) = owners_block(dir, &action)?
        && let Action::Unblock { owner: owner @ false, .. } = &mut action
    {
        if stdin().is_terminal() {
            complain(format_args!(
                "The owner asked for this block on {}. Have they withdrawn that? [y/N]",
                block.day()
            ));
            let answer = stdin().lines().next().and_then(Result::ok).unwrap_or_default();
            if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
                return Err(Error::Usage("the block stays".into()));
            }
        }
        *owner = true;
    }
    Ok(action)
}
