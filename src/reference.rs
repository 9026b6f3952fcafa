//! The command reference, made from the help text.

use clap::Command;

pub(crate) fn markdown(command: Command) -> String {
    let mut command = command.term_width(100);
    command.build();
    let mut page = String::from(
        "# Command reference\n\nThis page is the help text. To renew it: `cargo run -- reference > docs/reference.md`.\n",
    );
    let section = |command: &mut Command| {
        let help = command.render_help().to_string();
        let lines: Vec<&str> = help.lines().map(str::trim_end).collect();
        format!("\n## {}\n\n```text\n{}\n```\n", command.get_bin_name().unwrap_or("messor"), lines.join("\n"))
    };
    page += &section(&mut command);
    let is_shown = |sub: &&mut Command| !sub.is_hide_set() && sub.get_name() != "help";
    for sub in command.get_subcommands_mut().filter(is_shown) {
        page += &section(sub);
        page.extend(sub.get_subcommands_mut().filter(is_shown).map(section));
    }
    page
}
