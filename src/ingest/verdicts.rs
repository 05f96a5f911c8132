//! Turns the rulings in an answer into verdicts that can be stored.

use super::MAX_TEXT_CHARS;
use crate::contract::{AuditResult, Claim, Ruling, Verdict};
use crate::findings::Judgement;
use crate::plan::Packet;
use crate::rules::KnownSecrets;
use crate::store::{Attempt, Judged};
use crate::support::text;

/// The rulings that `results` hold.
pub(super) fn given<'a>(
    attempt: &Attempt,
    results: &[AuditResult],
    secrets: impl Fn() -> &'a KnownSecrets,
) -> Vec<Judged> {
    let judge = |claim: &Claim| {
        let ruling = results.iter().flat_map(|it| &it.verdicts).find(|it| it.id == claim.id)?;
        let reason = text::clip(&secrets().mask(&ruling.reason), MAX_TEXT_CHARS).into_owned();
        judged(&attempt.packet, claim, Ruling { reason, ..ruling.clone() }, &attempt.reviewer)
    };
    attempt.packet.claims.iter().filter_map(judge).collect()
}

/// Closes every claim of a packet without a verdict, so that none is paid for again.
pub fn unverified(packet: &Packet, why: &str) -> Vec<Judged> {
    let close = |claim: &Claim| {
        let reason = format!("A model was asked, and gave no verdict{why}.");
        let ruling =
            Ruling { id: claim.id.clone(), verdict: Verdict::Unverified, reason, severity: None };
        judged(packet, claim, ruling, "")
    };
    packet.claims.iter().filter_map(close).collect()
}

fn judged(packet: &Packet, claim: &Claim, ruling: Ruling, judge: &str) -> Option<Judged> {
    let file = packet.files.iter().find(|file| file.source.path == claim.location.path)?;
    Some(Judged {
        file: file.source.clone(),
        lens: claim.lens.clone(),
        judgement: Judgement { ruling, judge: judge.to_owned() },
    })
}
