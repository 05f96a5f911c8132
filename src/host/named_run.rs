//! The review run that `prepare-dispatch` asks for by name.

use std::collections::HashMap;

use anyhow::ensure;

use super::{Commands, PendingRun, rounds};
use crate::audit::{Scope, Session};
use crate::contract::AuditTask;
use crate::store::AttemptDir;
use crate::support::files;

/// Resumes the run of this name, or begins it with all the work that is due.
pub fn named_run(
    session: &mut Session,
    scope: &Scope,
    run_id: &str,
    commands: &Commands,
) -> anyhow::Result<PendingRun> {
    let folder = session.layout.artifacts.checked_attempt_dir(run_id)?;
    let pending = if folder.review_run().exists() {
        let (folder, run) = session.layout.artifacts.review_run(run_id)?;
        let pending = PendingRun::resume(session, folder, run)?;
        refuse_edited_list(&pending.folder, &pending.run.tasks(), &pending.tasks())?;
        pending
    } else {
        ensure!(
            folder.attempt().is_none(),
            "run {run_id} is that of a worker that audit-code launched; give an unused run id"
        );
        refuse_edited_list(&folder, &[], &[])?;
        let pending = rounds::advance(session, scope, Some(run_id))?;
        pending
            .map_or_else(|| PendingRun::create(scope, Vec::new(), run_id, session.opened_at), Ok)?
    };
    let is_announced = folder.task().exists() && folder.pending_tasks().exists();
    if !pending.open.is_empty() && !is_announced {
        pending.announce(scope, commands)?;
    }
    Ok(pending)
}

/// Fails if the pending list has a task that is not `planned`, or lacks one that is `open`.
/// Ignoring such an edit would let its author believe that the edited tasks were reviewed.
fn refuse_edited_list(
    folder: &AttemptDir,
    planned: &[AuditTask],
    open: &[AuditTask],
) -> anyhow::Result<()> {
    let path = folder.pending_tasks();
    // Priority and tags are left out, since they change as a packet's other tasks are answered.
    let by_id = |tasks: &[AuditTask]| -> HashMap<_, _> {
        let work = |it: AuditTask| (it.task_id, (it.lens, it.file_paths, it.rationale));
        tasks.iter().cloned().map(work).collect()
    };
    let is_unedited = |listed: Vec<AuditTask>| {
        let (listed, planned) = (by_id(&listed), by_id(planned));
        !planned.is_empty()
            && listed.iter().all(|(id, work)| planned.get(id) == Some(work))
            && open.iter().all(|task| listed.contains_key(&task.task_id))
    };
    ensure!(
        !path.exists() || files::read_json(&path).is_ok_and(is_unedited),
        "nothing was prepared: {} was written or edited by hand, and such lists are not read. \
         Remove it. To choose the work, give paths and --lens with an unused run id",
        path.display()
    );
    Ok(())
}
