//! Takes in the answers that a killed run, or a host's reviewers, left on disk.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jiff::Timestamp;

use super::{Intake, handed_in, ingest, scrub, waiting};
use crate::contract::{Ending, Outcome};
use crate::store::{self, Artifacts, Attempt, NewFacts, Store};
use crate::{process, provider};

/// Ingests every attempt that has a folder but is not in the store, and says how each ended.
pub fn recover(
    store: &mut Store,
    intake: Intake,
    artifacts: &Artifacts,
    now: Timestamp,
) -> anyhow::Result<Vec<(Attempt, Ending)>> {
    let mut recovered = Vec::new();
    for run_id in artifacts.run_ids()? {
        let folder = artifacts.attempt_dir(&run_id);
        if store.outcome_of(&run_id)?.is_some() {
            scrub(&folder, intake.tree);
            waiting::resume(store, intake, &folder, now)?;
            continue;
        }
        if folder.review_run().exists() {
            if !handed_in::is_settled(&folder)
                && let Ok((folder, run)) = artifacts.review_run(&run_id)
            {
                handed_in::collect(store, intake, &folder, &run, now)?;
            }
            continue;
        }
        let Some(attempt) = folder.attempt().filter(|it| it.attempt_id == run_id) else {
            // A run that died as it made the folder left nothing else in it.
            store::remove_drafts(folder.path());
            let _ = std::fs::remove_dir(folder.path());
            continue;
        };
        process::sweep(folder.path());
        waiting::begin(intake, &attempt, &folder, now)?;
        let now = folder.last_written().unwrap_or(now);
        let take_in =
            || ingest(store, intake, &attempt, provider::recover(&attempt, &folder, now), now);
        // An answer that made the Ingestor panic must not stop every later run as well.
        let ending = match catch_unwind(AssertUnwindSafe(take_in)) {
            Ok(receipt) => receipt?.ending,
            Err(_) => {
                let ending =
                    Ending::new(Outcome::BadOutput, "audit-code failed to read the answer");
                store.commit(intake.run, &attempt, &ending, &NewFacts::default(), now)?;
                ending
            }
        };
        scrub(&folder, intake.tree);
        recovered.push((attempt, ending));
    }
    Ok(recovered)
}
