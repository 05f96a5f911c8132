//! `submit-packet`: a reviewer hands in the results of one packet.

use std::io::{IsTerminal, Read};

use anyhow::{Context, ensure};

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::ids::{RunIdFlags, decode};
use crate::cli::output::terminal;
use crate::host::submit::submit;
use crate::provider::MAX_ANSWER_BYTES;
use crate::support::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunIdFlags,
    /// The packet_id of the dispatch plan
    #[arg(long, value_name = "ID", required_unless_present = "packet_id_b64")]
    packet_id: Option<String>,
    /// The same in base64url
    #[arg(long, value_name = "B64", value_parser = decode, allow_hyphen_values = true)]
    packet_id_b64: Option<String>,
    /// The array of results in base64url, in the place of stdin
    #[arg(long, value_name = "B64", allow_hyphen_values = true)]
    results_b64: Option<String>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let (_, folder, run) = args.run.open(common)?;
    let id = args.packet_id.as_ref().or(args.packet_id_b64.as_ref()).map_or("", String::as_str);
    let answer = match &args.results_b64 {
        Some(encoded) => decode(encoded).context("--results-b64")?,
        None => read_stdin()?,
    };
    let submitted = submit(&folder, &run, id, &answer)?;
    if submitted.packet_id != id {
        terminal::note(&format!("{id:?} was taken for the packet {}", submitted.packet_id));
    }
    common
        .emit(&submitted, |it| format!("valid: {}, findings={}", it.packet_id, it.finding_count))?;
    Ok(Exit::Success)
}

fn read_stdin() -> anyhow::Result<String> {
    let stdin = std::io::stdin();
    ensure!(!stdin.is_terminal(), "give the array of results on stdin, or with --results-b64");
    let mut bytes = Vec::new();
    stdin.take(MAX_ANSWER_BYTES + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
    ensure!(
        bytes.len() as u64 <= MAX_ANSWER_BYTES,
        "the results are over {} MiB, and nothing was written; shorten them",
        MAX_ANSWER_BYTES >> 20
    );
    Ok(text::decode(&bytes).into_owned())
}
