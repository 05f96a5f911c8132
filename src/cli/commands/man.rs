//! `man`: renders the help as man pages.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Command;
use clap_mangen::Man;

use crate::cli::exit::Exit;
use crate::cli::output::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Write audit-code.1 and a page for each command into this folder
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

pub fn execute(cli: Command, args: &Args) -> anyhow::Result<Exit> {
    let mut cli = cli.disable_help_subcommand(true);
    cli.build();
    if let Some(folder) = &args.out_dir {
        write_pages(&cli, folder)
            .with_context(|| format!("cannot write man pages to {}", folder.display()))?;
    } else {
        terminal::print(roff(&page(&cli))?.trim_end())?;
    }
    Ok(Exit::Success)
}

fn write_pages(cli: &Command, folder: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(folder)?;
    let commands = cli.get_subcommands().filter(|command| !command.is_hide_set());
    for page in [cli].into_iter().chain(commands).map(page) {
        fs::write(folder.join(page.get_filename()), roff(&page)?)?;
    }
    Ok(())
}

fn page(command: &Command) -> Man {
    Man::new(command.clone()).source(concat!(
        env!("CARGO_PKG_NAME"),
        " ",
        env!("CARGO_PKG_VERSION")
    ))
}

fn roff(page: &Man) -> anyhow::Result<String> {
    let mut roff = Vec::new();
    page.render(&mut roff)?;
    // The text after the help is laid out in columns, which filling its lines would undo.
    Ok(String::from_utf8(roff)?.replace("\n.SH EXTRA\n", "\n.SH NOTES\n.nf\n"))
}
