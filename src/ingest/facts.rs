//! Turns the valid results of an attempt into facts: grounded reviews, and verdicts with their citations.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::WorkTree;
use super::sightings::Sources;
use crate::contract::{AuditResult, Claim, Finding, Ruling, Verdict};
use crate::findings::{self, Judgement, Sighting};
use crate::plan::{Packet, PacketFile, Task};
use crate::rules::KnownSecrets;

use crate::store::{Attempt, Extent, Judged, NewFacts, Review};
use crate::support::text;
use crate::tools::FileRead;

const MAX_QUOTE_LINE_CHARS: usize = 240;
const MAX_TEXT_CHARS: usize = 4000;

/// A file that has changed since `packet` was planned gets no facts: the reviewer may have read either version.
pub fn facts_of(
    tree: &WorkTree,
    packet: &Packet,
    reviewer: &str,
    results: Vec<AuditResult>,
) -> NewFacts {
    if results.is_empty() {
        return NewFacts::default();
    }
    let texts = packet.files.iter().map(|file| Some((file, tree.content_of(&file.source)?.text)));
    let unchanged: Vec<(&PacketFile, String)> = texts.flatten().collect();
    let secrets = LazyCell::new(|| {
        tree.rules.secrets_in(unchanged.iter().map(|(file, text)| (&file.source.path, text)))
    });
    let is_unchanged = |path: &str| unchanged.iter().any(|(file, _)| file.source.path == path);
    let is_answered = |claim: &&Claim| match packet.task {
        Task::Review | Task::Change | Task::Flows => {
            is_unchanged(&claim.location.path) && results.iter().any(|it| it.lens == claim.lens)
        }
        Task::Verify(_) | Task::Recheck => unchanged.len() == packet.files.len(),
    };
    let judge = |claim: &Claim| match ruling_on(claim, &results) {
        Some(ruling) => {
            let reason = text::clip(&secrets.mask(&ruling.reason), MAX_TEXT_CHARS).into_owned();
            let title = ruling
                .title
                .as_ref()
                .map(|it| text::clip(&secrets.mask(it), MAX_QUOTE_LINE_CHARS).into_owned());
            judged(tree, packet, claim, Ruling { reason, title, ..ruling }, reviewer)
        }
        None => unanswered(tree, packet, claim, ""),
    };
    let verdicts = packet.claims.iter().filter(is_answered).filter_map(judge).collect();
    let reviews = match packet.task {
        Task::Review | Task::Change | Task::Flows => {
            reviews(tree, packet, reviewer, results, &unchanged)
        }
        Task::Verify(_) | Task::Recheck => Vec::new(),
    };
    NewFacts { reviews, verdicts, ..NewFacts::default() }
}

/// As [`facts_of`], and also the findings of `unfinished` results, which cover nothing.
/// Every finding and verdict depends on what its reviewer has read.
pub(super) fn facts_of_attempt(
    tree: &WorkTree,
    Attempt { packet, reviewer, .. }: &Attempt,
    results: Vec<AuditResult>,
    unfinished: Vec<AuditResult>,
    reads: &[FileRead],
) -> NewFacts {
    let mut facts = facts_of(tree, packet, reviewer, results);
    let kept = facts_of(tree, packet, reviewer, unfinished).reviews.into_iter();
    facts.reviews.extend(kept.filter(|it| !it.sightings.is_empty()).map(|review| Review {
        extent: Extent::Unfinished,
        asked: Vec::new(),
        ..review
    }));
    let cited = LazyCell::new(|| {
        findings::cite_reads(reads.iter().map(|it| (&*it.path, it.lines.clone())), tree)
    });
    let elsewhere = |own: &str| Vec::from_iter(cited.iter().filter(|it| it.path != own).cloned());
    for Review { file, sightings, .. } in &mut facts.reviews {
        sightings.iter_mut().for_each(|it| it.depends_on.extend(elsewhere(&file.path)));
    }
    for Judged { file, judgement, .. } in &mut facts.verdicts {
        judgement.depends_on.extend(elsewhere(&file.path));
    }
    facts.reads = reads.iter().map(|it| it.path.clone()).collect();
    facts
}

/// Closes the claims of a packet without a result, so that none is paid for again.
pub fn without_verdicts(tree: &WorkTree, packet: &Packet, why: &str) -> NewFacts {
    let close = |claim| unanswered(tree, packet, claim, &format!(" ({why})"));
    NewFacts { verdicts: packet.claims.iter().filter_map(close).collect(), ..NewFacts::default() }
}

/// A recheck's claims have the ids of findings, so `resolved_findings` answers them too.
fn ruling_on(claim: &Claim, results: &[AuditResult]) -> Option<Ruling> {
    let given = results.iter().flat_map(|it| &it.verdicts).find(|it| it.id == claim.id);
    let is_fixed = results.iter().any(|it| it.resolved_findings.contains(&claim.id));
    let fixed = || ruling(claim, Verdict::Refuted, "A reviewer declared it fixed.".to_owned());
    given.cloned().or_else(|| (is_fixed && claim.id.starts_with("F-")).then(fixed))
}

fn ruling(claim: &Claim, verdict: Verdict, reason: String) -> Ruling {
    Ruling {
        id: claim.id.clone(),
        verdict,
        reason,
        cites: Vec::new(),
        severity: None,
        title: None,
        same_as: None,
    }
}

fn unanswered(tree: &WorkTree, packet: &Packet, claim: &Claim, why: &str) -> Option<Judged> {
    let reason = format!("A model was asked, and gave no verdict{why}.");
    judged(tree, packet, claim, ruling(claim, Verdict::Unverified, reason), "")
}

fn judged(
    tree: &WorkTree,
    packet: &Packet,
    claim: &Claim,
    ruling: Ruling,
    judge: &str,
) -> Option<Judged> {
    let file = packet.home_of(claim)?;
    let depends_on = findings::cite_verdict(claim, &ruling, tree);
    let ruling = Ruling { cites: Vec::new(), ..ruling };
    let judgement = Judgement { ruling, judge: judge.to_owned(), depends_on };
    Some(Judged { file: file.source.clone(), lens: claim.lens.clone(), judgement })
}

/// One review for each of the `unchanged` files and each lens that `results` answer.
fn reviews(
    tree: &WorkTree,
    packet: &Packet,
    reviewer: &str,
    results: Vec<AuditResult>,
    unchanged: &[(&PacketFile, String)],
) -> Vec<Review> {
    let sources = Sources::new(tree, unchanged, results.iter().flat_map(|it| &it.findings));
    let secrets = LazyCell::new(|| tree.rules.secrets_in(sources.texts()));
    let is_current = |finding: &Finding| {
        let path = findings::path_of(finding);
        !packet.holds(path) || unchanged.iter().any(|(file, _)| file.source.path == path)
    };
    let fixed: Vec<_> = results.iter().flat_map(|it| it.resolved_findings.clone()).collect();
    let mut reviews = Vec::new();
    for result in results {
        let mut files: Vec<_> = unchanged.iter().map(|it| it.0).collect();
        files.sort_by_key(|it| !it.lenses.contains(&result.lens));
        let found = result.findings.into_iter().filter(is_current).collect();
        let mut by_file: HashMap<&str, Vec<Sighting>> = HashMap::new();
        for (home, mut sighting) in sources.ground(found, &files, reviewer) {
            if !findings::is_tool(reviewer) {
                // Grounding has put the real lines in the place of a masked quote.
                findings::rewrite_text(&mut sighting.finding, |text| {
                    tree.repeated_secrets().mask(text).into_owned()
                });
            }
            make_safe_to_show(&mut sighting.finding, &secrets);
            by_file.entry(home).or_default().push(sighting);
        }
        for PacketFile { source, view, lenses } in files {
            let is_covered = lenses.contains(&result.lens);
            if !is_covered && !by_file.contains_key(source.path.as_str()) {
                continue;
            }
            let open = packet.open_findings.iter().filter(|it| it.location.path == source.path);
            let asked: Vec<_> = open.map(|claim| claim.id.clone()).collect();
            reviews.push(Review {
                file: source.clone(),
                lens: result.lens.clone(),
                reviewer: reviewer.to_owned(),
                extent: if is_covered { Extent::of(view) } else { Extent::Unfinished },
                sightings: by_file.remove(source.path.as_str()).unwrap_or_default(),
                fixed: asked.iter().filter(|id| fixed.contains(id)).cloned().collect(),
                asked,
            });
        }
    }
    reviews
}

/// Masks before it clips, since half a secret is no longer recognised.
pub(super) fn make_safe_to_show(finding: &mut Finding, secrets: &KnownSecrets) {
    findings::rewrite_text(finding, |text| secrets.mask(text));
    for quote in finding.affected_files.iter_mut().filter_map(|it| it.quote.as_mut()) {
        *quote = text::join(quote.lines().map(|line| text::clip(line, MAX_QUOTE_LINE_CHARS)), "\n");
    }
    findings::rewrite_text(finding, |it| text::clip(it, MAX_TEXT_CHARS).into_owned());
}
