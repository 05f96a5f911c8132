//! `man`: renders the help as man pages.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::{Cli, Exit, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Write audit-code.1 and a page for each command into this folder
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

pub fn execute(args: &Args) -> anyhow::Result<Exit> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    if let Some(folder) = &args.out_dir {
        write_pages(&cli, folder)
            .with_context(|| format!("cannot write man pages to {}", folder.display()))?;
    } else {
        let mut roff = Vec::new();
        page(&cli).render(&mut roff)?;
        terminal::print(String::from_utf8(roff)?.trim_end());
    }
    Ok(Exit::Success)
}

fn write_pages(cli: &Command, folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let commands = cli.get_subcommands().filter(|command| !command.is_hide_set());
    [cli].into_iter().chain(commands).try_for_each(|it| page(it).generate_to(folder).map(drop))
}

fn page(command: &Command) -> Man {
    Man::new(command.clone()).source(concat!(
        env!("CARGO_PKG_NAME"),
        " ",
        env!("CARGO_PKG_VERSION")
    ))
}
