//! Keeps a recovered answer for files that differ for now, as they do on another branch.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Intake;
use super::facts::facts_of_attempt;
use crate::provider;
use crate::provider::ending::{Judgement, judge};
use crate::store::{Attempt, AttemptDir, Store};
use crate::support::{files, time};

const PATIENCE: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// `waiting.json`: the files whose reviews are still only in the run folder.
#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub struct Waiting {
    #[schemars(with = "String", extend("format" = "date-time"))]
    since: Timestamp,
    paths: BTreeSet<String>,
}

/// Notes the files that differ. Call it before the attempt is stored, so that no kill loses them.
pub fn begin(
    intake: Intake,
    attempt: &Attempt,
    folder: &AttemptDir,
    now: Timestamp,
) -> anyhow::Result<()> {
    let sources = attempt.packet.files.iter().map(|file| &file.source);
    let changed = sources.filter(|file| intake.tree.content_of(file).is_none());
    save(folder, &Waiting { since: now, paths: changed.map(|file| file.path.clone()).collect() })
}

/// Stores the reviews of the files that have come back. The attempt's cost is not counted again.
pub fn resume(
    store: &mut Store,
    intake: Intake,
    folder: &AttemptDir,
    now: Timestamp,
) -> anyhow::Result<()> {
    let Ok(mut waiting) = files::read_json::<Waiting>(&folder.waiting()) else { return Ok(()) };
    // An answer that makes this panic must not stop every later run.
    let read = catch_unwind(AssertUnwindSafe(|| {
        let attempt = folder.attempt()?;
        let Judgement { ending, results, unfinished, reads, .. } =
            judge(provider::recover(&attempt, folder, now), &attempt.packet.tasks(), now);
        (!results.is_empty() || !unfinished.is_empty()).then(|| {
            (facts_of_attempt(intake.tree, &attempt, results, unfinished, &reads), attempt, ending)
        })
    }));
    let Ok(Some((mut facts, attempt, ending))) = read else {
        waiting.paths.clear();
        return save(folder, &waiting);
    };
    facts.reviews.retain(|review| waiting.paths.contains(&review.file.path));
    facts.verdicts.retain(|judged| waiting.paths.contains(&judged.file.path));
    store.commit(intake.run, &attempt, &ending, &facts, now)?;
    let reviewed = facts.reviews.iter().map(|review| &review.file.path);
    let stored: BTreeSet<_> =
        reviewed.chain(facts.verdicts.iter().map(|it| &it.file.path)).collect();
    let is_overdue = time::between(waiting.since, now) > PATIENCE;
    waiting.paths.retain(|path| !is_overdue && !stored.contains(path));
    save(folder, &waiting)
}

fn save(folder: &AttemptDir, waiting: &Waiting) -> anyhow::Result<()> {
    if waiting.paths.is_empty() {
        // If it stays, the next run only does this again.
        let _ = std::fs::remove_file(folder.waiting());
        return Ok(());
    }
    files::write_json(&folder.waiting(), waiting)
}
