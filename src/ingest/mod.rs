//! The one path from an answer to the store: validate, ground, commit.

mod analyses;
mod handed_in;
mod recovery;
mod scrub;
mod verdicts;
mod waiting;

use std::cell::LazyCell;
use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;

pub use analyses::{Imported, import_analyses};
pub use handed_in::{
    Collected, FailedTask, Submission, collect, file_results, is_settled, open_packets,
    record_rejection, result_of, take,
};
pub use recovery::recover;
pub use scrub::{scrub, scrub_review_run};
#[cfg(test)]
pub use waiting::Waiting;

use crate::contract::{
    AuditResult, AuditTask, Completeness, Ending, Finding, Lens, Location, Outcome, Strictness,
    validate,
};
use crate::findings::{self, Grounder, Sighting};
use crate::plan::{Packet, ReviewerKind};
use crate::provider::Reply;
use crate::rules::{self, KnownSecrets};
use crate::source::{self, Inventory, SourceFile, SourceText};
use crate::store::{Attempt, Facts, Review, RunNumber, Store};
use crate::support::text;

const MAX_DETAIL_CHARS: usize = 300;
const MAX_QUOTE_LINE_CHARS: usize = 240;
const MAX_TEXT_CHARS: usize = 4000;

/// What answers are checked against, and the run that they count for.
#[derive(Clone, Copy)]
pub struct Intake<'a> {
    pub root: &'a Path,
    pub inventory: &'a Inventory,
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
    let Reply { answer, mut ending } = reply;
    let packet = &attempt.packet;
    let (results, mut feedback) =
        answer.as_ref().map(|it| judge(it, &packet.tasks())).unwrap_or_default();
    let mut remaining =
        packet.narrowed(|_, lens| !results.iter().any(|result| result.lens == *lens));
    if remaining.files.is_empty() {
        ending = Ending { usage: ending.usage, ..Ending::new(Outcome::Success, "") };
        feedback.clear();
    } else if answer.is_some() && matches!(ending.outcome, Outcome::Success | Outcome::Crash) {
        ending.outcome = Outcome::BadOutput;
        ending.detail = feedback.first().cloned().unwrap_or_default();
    } else if ending.outcome == Outcome::BadOutput {
        feedback.push(ending.detail.clone());
    }
    if !ending.detail.is_empty() {
        let sources = packet.files.iter().flat_map(|it| source::read(intake.root, &it.source.path));
        let detail = KnownSecrets::found_in(sources.map(|it| it.text)).mask(&ending.detail);
        ending.detail = text::clip(&text::printable(&detail), MAX_DETAIL_CHARS).into_owned();
    }

    let mut harvest = harvest(intake, attempt, results);
    // A verifier that has answered, however badly, is not asked again.
    if packet.is_verification() && matches!(ending.outcome, Outcome::BadOutput | Outcome::Refused) {
        harvest.verdicts = verdicts::unverified(packet, &format!(" ({})", ending.outcome));
        remaining = packet.narrowed(|_, _| false);
    }
    fail::fail_point!("ingest-before-commit");
    store.commit(intake.run, attempt, &ending, &harvest, now)?;
    fail::fail_point!("ingest-after-commit");
    let findings = harvest.reviews.iter().map(|review| review.sightings.len()).sum();
    Ok(Receipt { ending, remaining, feedback, findings, follow_ups: Vec::new() })
}

/// Records that a packet is given up on.
pub fn set_aside(
    store: &mut Store,
    run: RunNumber,
    kind: ReviewerKind,
    packet: &Packet,
    reason: &str,
    counts: bool,
) -> anyhow::Result<()> {
    match packet.is_verification() {
        true => store.record_verdicts(&verdicts::unverified(packet, &format!(" ({reason})"))),
        false => store.set_aside(run, kind, packet, reason, counts),
    }
}

/// The valid results in an answer, and what is wrong with the rest.
fn judge(answer: &serde_json::Value, tasks: &[AuditTask]) -> (Vec<AuditResult>, Vec<String>) {
    let checked = validate(answer, tasks, Strictness::Lenient, Completeness::Subset);
    let errors = checked.issues.iter().filter(|issue| issue.is_error());
    let unanswered = tasks.iter().map(|task| &task.task_id).filter(|&id| {
        !checked.results.iter().any(|result| result.task_id == *id)
            && !errors.clone().any(|issue| issue.task_id == *id)
    });
    let unanswered = unanswered.map(|id| format!("task {id} got no result"));
    let feedback = errors.clone().map(ToString::to_string).chain(unanswered).collect();
    (checked.results, feedback)
}

/// The text of `file`, unless it has changed or gone since it was planned.
pub fn read_unchanged(root: &Path, file: &SourceFile) -> Option<SourceText> {
    source::read(root, &file.path).ok().filter(|source| source.hash == file.hash)
}

/// One review for each file and lens that `results` answer, and their verdicts. A file that has
/// changed gets none: the reviewer may have read either version.
pub fn harvest(intake: Intake, attempt: &Attempt, results: Vec<AuditResult>) -> Facts {
    if results.is_empty() {
        return Facts::default();
    }
    let files = attempt.packet.files.iter();
    let (unchanged, changed): (Vec<_>, Vec<_>) = files
        .map(|file| (file, read_unchanged(intake.root, &file.source)))
        .partition(|(_, source)| source.is_some());
    let texts = unchanged.iter().flat_map(|(file, source)| {
        source.iter().map(|source| (file.source.path.as_str(), source.text.as_str()))
    });
    let read_other = |path: &str| {
        let path =
            Path::new(path).strip_prefix(intake.root).ok().and_then(Path::to_str).unwrap_or(path);
        source::read(intake.root, path).ok().map(|source| source.text)
    };
    let grounder = Grounder::new(texts.clone()).among(&read_other);
    let secrets = LazyCell::new(|| KnownSecrets::found_in(texts.clone().map(|(_, text)| text)));
    let is_stale = |finding: &Finding| {
        changed.iter().any(|(file, _)| file.source.path == findings::path_of(finding))
    };
    let exists = |path: &str| intake.inventory.file(path).is_some();

    let mut verdicts = verdicts::unverified(&attempt.packet, "");
    let is_answered = |lens: &Lens| results.iter().any(|result| result.lens == *lens);
    verdicts.retain(|judged| attempt.packet.is_verification() || is_answered(&judged.lens));
    verdicts.extend(verdicts::given(attempt, &results, || &secrets));
    verdicts.retain(|judged| unchanged.iter().any(|(file, _)| file.source == judged.file));

    let mut reviews = Vec::new();
    for result in results.into_iter().filter(|_| !attempt.packet.is_verification()) {
        let files =
            || unchanged.iter().map(|it| it.0).filter(|it| it.lenses.contains(&result.lens));
        let Some(first) = files().next() else { continue };
        let mut by_file: HashMap<&str, Vec<Sighting>> = HashMap::new();
        for mut finding in result.findings.into_iter().filter(|finding| !is_stale(finding)) {
            for location in &mut finding.affected_files {
                if let Some((_, text)) = texts.clone().find(|(path, _)| *path == location.path) {
                    location.quote = unmasked_quote(location, text).or(location.quote.take());
                }
            }
            let mut sighting = grounder.ground(finding, &attempt.reviewer, exists);
            make_safe_to_show(&mut sighting.finding, &secrets);
            // A finding that names no file of its task lives as long as the task's first file.
            let home = files().find(|it| it.source.path == findings::path_of(&sighting.finding));
            by_file.entry(&home.unwrap_or(first).source.path).or_default().push(sighting);
        }
        reviews.extend(files().map(|file| Review {
            file: file.source.clone(),
            lens: result.lens.clone(),
            sightings: by_file.remove(file.source.path.as_str()).unwrap_or_default(),
            fixed: result.resolved_findings.clone(),
        }));
    }
    Facts { reviews, verdicts }
}

/// The real lines behind a quote whose secrets were masked, as the builtin worker's are.
fn unmasked_quote(location: &Location, text: &str) -> Option<String> {
    let quote = location.quote.as_deref().filter(|quote| quote.contains(rules::MASK))?;
    let first = location.line_start?;
    let lines = text.split_inclusive('\n').take(location.line_end.unwrap_or(first) as usize);
    let lines: String = lines.skip(first.checked_sub(1)? as usize).collect();
    rules::mask_secrets(&lines).contains(quote).then_some(lines)
}

/// Masks before it clips, since half a secret is no longer recognised.
fn make_safe_to_show(finding: &mut Finding, secrets: &KnownSecrets) {
    findings::rewrite_text(finding, |text| secrets.mask(text));
    for quote in finding.affected_files.iter_mut().filter_map(|it| it.quote.as_mut()) {
        *quote = text::join(quote.lines().map(|line| text::clip(line, MAX_QUOTE_LINE_CHARS)), "\n");
    }
    findings::rewrite_text(finding, |it| text::clip(it, MAX_TEXT_CHARS).into_owned());
}
