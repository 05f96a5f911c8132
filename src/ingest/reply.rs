//! Judges a reply and commits what it holds.

use jiff::Timestamp;

use super::WorkTree;
use super::facts::{facts_of_attempt, without_verdicts};
use crate::contract::{Ending, Outcome};
use crate::plan::{LensVersions, Packet};
use crate::provider::ending::{Judgement, Reply, judge};

use crate::store::{Attempt, RunNumber, Store};
use crate::support::text;
use crate::tools::FileRead;

const MAX_DETAIL_CHARS: usize = 400;

/// What answers are checked against, and the run that they count for.
#[derive(Clone, Copy)]
pub struct Intake<'a> {
    pub tree: &'a WorkTree,
    pub run: RunNumber,
}

/// What became of an attempt.
#[derive(Debug)]
pub struct Receipt {
    pub ending: Ending,
    /// The part of the packet that still needs an answer.
    pub remaining: Packet,
    /// The errors in the answer, for the next prompt.
    pub feedback: Vec<String>,
    pub findings: usize,
    pub reads: Vec<FileRead>,
    /// The verifications that its findings call for.
    pub follow_ups: Vec<Packet>,
}

/// Judges a reply, and stores the attempt together with every valid result in it.
pub fn ingest(
    store: &mut Store,
    intake: Intake,
    attempt: &Attempt,
    reply: Reply,
    now: Timestamp,
) -> anyhow::Result<Receipt> {
    let packet = &attempt.packet;
    let Judgement { mut ending, results, unfinished, feedback, reads } =
        judge(reply, &packet.tasks(), now);
    let mut remaining =
        packet.narrowed(|_, lens| !results.iter().any(|result| result.lens == *lens));
    ending.usage = ending.usage.priced(attempt.prices);
    if !ending.detail.is_empty() {
        let detail = intake
            .tree
            .secrets_in(packet.files.iter().map(|it| &*it.source.path))
            .mask(&ending.detail);
        ending.detail = text::clip(&text::printable(&detail), MAX_DETAIL_CHARS).into_owned();
    }

    let mut facts = facts_of_attempt(intake.tree, attempt, results, unfinished, &reads);
    // A verifier that has answered, however badly, is not asked again.
    if packet.is_verification() && matches!(ending.outcome, Outcome::BadOutput | Outcome::Refused) {
        facts = without_verdicts(intake.tree, packet, &ending.outcome.to_string());
        remaining = packet.narrowed(|_, _| false);
    }
    fail::fail_point!("ingest-before-commit");
    store.commit(intake.run, attempt, &ending, &facts, now)?;
    fail::fail_point!("ingest-after-commit");
    let findings = facts.reviews.iter().map(|review| review.sightings.len()).sum();
    Ok(Receipt { ending, remaining, feedback, findings, reads, follow_ups: Vec::new() })
}

/// Records that a packet is given up on.
pub fn set_aside(
    store: &mut Store,
    Intake { tree, run }: Intake,
    versions: &LensVersions,
    packet: &Packet,
    reason: &str,
    counts: bool,
) -> anyhow::Result<()> {
    match packet.is_verification() {
        true => store.add_facts(run, versions, &without_verdicts(tree, packet, reason)),
        false => store.set_aside(run, versions.kind, packet, reason, counts),
    }
}
