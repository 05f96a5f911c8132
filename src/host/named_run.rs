//! A review run that a script asks for by name, and whose tasks it may have chosen.

use anyhow::ensure;

use super::written::{self, Listed};
use super::{Commands, Desk, Offer};
use crate::audit::Scope;
use crate::contract::AuditTask;
use crate::store::{AttemptDir, ReviewRun};
use crate::support::files;

impl Desk {
    /// The run of this name, begun if need be, with only the tasks that its pending list has.
    pub fn offer_named(
        &mut self,
        scope: &Scope,
        run_id: &str,
        commands: &Commands,
    ) -> anyhow::Result<Offer> {
        let folder = self.artifacts().checked_attempt_dir(run_id)?;
        let listed = Listed::read(&folder)?;
        let offer = if folder.review_run().exists() {
            let (folder, run) = self.artifacts().review_run(run_id)?;
            match &listed {
                Some(listed) => self.resume_listed(scope, folder, run, listed)?,
                None => self.resume(folder, run)?,
            }
        } else {
            ensure!(
                folder.attempt().is_none(),
                "run {run_id} is that of a worker that audit-code launched; give an unused run id"
            );
            self.begin_named(scope, run_id, listed.as_ref())?
        };
        if !offer.open.is_empty() && !folder.task().exists() {
            offer.announce(scope, commands)?;
        }
        Ok(offer)
    }

    fn begin_named(
        &mut self,
        scope: &Scope,
        run_id: &str,
        listed: Option<&Listed>,
    ) -> anyhow::Result<Offer> {
        let Some(listed) = listed else {
            let offer = self.advance(scope, Some(run_id))?;
            return offer.map_or_else(|| Offer::create(scope, Vec::new(), run_id, self.now), Ok);
        };
        // Other runs stay open, since a script may share the work out among several.
        self.begin_run_if_reported()?;
        let (due, ids) = (self.due(scope)?, listed.ids());
        let ours = written::keeping(&due, |task| ids.contains(&*task.task_id));
        let packets = listed.worked_into(&ours, &due, scope, &scope.lens_versions)?;
        Offer::create(scope, packets, run_id, self.now)
    }

    fn resume_listed(
        &mut self,
        scope: &Scope,
        folder: AttemptDir,
        mut run: ReviewRun,
        listed: &Listed,
    ) -> anyhow::Result<Offer> {
        if !listed.foreign_to(&run.packets).is_empty() {
            // An answer to a task as it was must not be lost when the task is replaced.
            self.collect(&folder, &run)?;
            let packets =
                listed.worked_into(&run.packets, &run.packets, scope, &run.lens_versions)?;
            // A merge would take the prompt of a packet that has gone for a stray file.
            for gone in run.packets.iter().filter(|old| packets.iter().all(|it| it.id != old.id)) {
                files::remove(&folder.packet_prompt(&gone.id))?;
                files::remove(&folder.packet_anchors(&gone.id))?;
            }
            run.packets = packets;
            files::write_json(&folder.review_run(), &run)?;
        }
        let (mut offer, ids) = (self.resume(folder, run)?, listed.ids());
        let is_listed = |task: &AuditTask| ids.contains(&*task.task_id);
        offer.unlisted = offer.tasks().into_iter().filter(|task| !is_listed(task)).collect();
        offer.open = written::keeping(&offer.open, is_listed);
        Ok(offer)
    }
}
