//! Asks each repository's session for the work that is left, when the actors start or restart.

use super::context::{RunContext, Target, TargetId};
use crate::contract::{Event, Usage};
use crate::plan::{Packet, ReviewerKind};
use crate::provider::Lane;
use crate::store::TrackRecord;
use crate::support::files;

#[derive(Default)]
pub struct Backlog {
    pub packets: Vec<(TargetId, Packet, TrackRecord)>,
    /// The most attempts that any store holds.
    pub serial: u64,
    /// What this run has spent already.
    pub spent: Usage,
}

impl Backlog {
    /// `is_first` is false when the actors are rebuilt after a failure.
    pub fn load(context: &RunContext, is_first: bool) -> anyhow::Result<Self> {
        let mut backlog = Self::default();
        // What a lost target has spent still counts against the budget.
        for Target { session, .. } in context.targets.iter().filter(|it| it.failure().is_some()) {
            let spending = session.store().and_then(|store| store.spending(session.run));
            backlog.spent += spending.unwrap_or_default().usage;
        }
        for id in context.live_targets().collect::<Vec<_>>() {
            match backlog.add(context, id, is_first) {
                Err(error) if !context.give_up_on(id, &error) => return Err(error),
                _ => {}
            }
        }
        let reviews = backlog.packets.iter().map(|it| &it.1).filter(|it| it.is_review());
        context.events.emit(Event::Planned {
            files_in_scope: context
                .targets
                .iter()
                .map(|it| it.scope.reviewed_files().count())
                .sum(),
            files_to_review: reviews.map(|packet| packet.files.len()).sum(),
            packets: backlog.packets.len(),
        });
        Ok(backlog)
    }

    fn add(&mut self, context: &RunContext, id: TargetId, is_first: bool) -> anyhow::Result<()> {
        let target @ Target { scope, session, .. } = context.target(id);
        for (attempt, ending) in session.recover(scope, context.clock.now())? {
            let (run_id, packet_id) = (attempt.attempt_id, attempt.packet.id);
            context.events.emit(Event::AttemptRecovered {
                run_id,
                packet_id,
                outcome: ending.outcome,
            });
        }
        // Whoever interrupts `--fresh` before it has begun wants to keep the reviews.
        if is_first && context.fresh && !context.is_cancelled() {
            session.supersede_reviews(scope)?;
        }
        let pass = session.run_rules(scope, || context.is_cancelled())?;
        if scope.kind == ReviewerKind::Rules {
            target.note_rules_progress(pass.files);
        }
        let packets = session.plan(scope)?;
        if is_first {
            session.export(scope, &packets)?;
        }
        if context.lanes.iter().any(Lane::has_tools) && !packets.is_empty() {
            files::write_json(&scope.layout.artifacts.catalog(), &scope.catalog())?;
        }
        let store = session.store()?;
        self.serial = self.serial.max(store.attempt_count()?);
        self.spent += store.spending(session.run)?.usage;
        let failures = store.failures(scope.kind)?;
        self.packets.extend(packets.into_iter().map(|packet| {
            let files = packet.files.iter().filter(|_| packet.is_review());
            let worst = files.map(|file| failures.track_record(&file.source)).max();
            (id, packet, worst.unwrap_or_default())
        }));
        Ok(())
    }
}
