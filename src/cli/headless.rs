//! A headless run from its locks to its reports, for one repository or for many.

use std::sync::Arc;

use jiff::Timestamp;
use nix::sys::signal::Signal;
use tokio::sync::watch;

use crate::actors::{self, Events, Finish, RunContext, Target};
use crate::audit::{Closing, Finished};
use crate::cli::exit::Exit;
use crate::cli::limits;
use crate::cli::output::progress::Observer;
use crate::cli::output::telemetry::Telemetry;
use crate::cli::output::terminal;
use crate::contract::Event;
use crate::host;
use crate::plan::ReviewerKind;
use crate::provider::{Lane, builtin};
use crate::quota::Policy;
use crate::store::Artifacts;
use crate::support::time::Clock;

/// Writes the reports of one repository, however the run ended.
pub fn finish(target: &Target, finish: &Finish) -> anyhow::Result<Finished> {
    let (Target { scope, session, .. }, now) = (target, Timestamp::now());
    let stopped_by = target.failure().map(str::to_owned).or_else(|| finish.cause());
    let is_drained = stopped_by.is_none();
    let finished = session.finish(scope, &Closing { stopped_by, ..Closing::default() }, now)?;
    if scope.kind == ReviewerKind::Model && is_drained {
        host::close_others(&scope.layout.artifacts, None, now)?;
    }
    Ok(finished)
}

pub struct Job {
    pub targets: Vec<Target>,
    pub lanes: Vec<Lane>,
    pub policy: Policy,
    pub fresh: bool,
}

/// A run whose workers have all ended.
pub struct Ended {
    pub context: Arc<RunContext>,
    pub finish: Finish,
    observer: Observer,
}

/// Runs the actors, with the events going to the directory `log`.
pub fn run(
    Job { targets, lanes, policy, fresh }: Job,
    log: &Artifacts,
    telemetry: &Telemetry,
    clock: Clock,
    interrupt: watch::Receiver<Option<Signal>>,
) -> anyhow::Result<Ended> {
    let (events, stream) = Events::channel(clock);
    let observer = Observer::start(stream, log, telemetry.meter(), clock)?;
    events.emit(Event::RunStarted {
        lanes: lanes.iter().map(Lane::reviewer).collect(),
        notice: lanes
            .iter()
            .all(|it| it.reviewer_kind() == ReviewerKind::Rules)
            .then(builtin::notice),
    });
    targets.iter().flat_map(|it| &it.scope.warnings).for_each(|warning| events.warn(warning));
    let quota_file = limits::quota_file();
    let context = Arc::new(RunContext {
        targets,
        lanes,
        fresh,
        policy,
        quota_file,
        clock,
        events,
        interrupt,
    });
    // The actors mostly wait, so two threads serve any number of workers.
    let finish =
        match tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build() {
            Ok(runtime) => runtime.block_on(actors::run(context.clone())),
            Err(error) => {
                Finish::Failed(anyhow::Error::new(error).context("cannot start the actors"))
            }
        };
    Ok(Ended { context, finish, observer })
}

impl Ended {
    /// The exit code, if the way in which it ended outranks any report.
    pub fn exit(&self) -> Option<Exit> {
        match self.finish {
            Finish::Interrupted(signal) => Some(Exit::Signalled(signal)),
            Finish::Failed(_) => Some(Exit::Failure),
            Finish::Drained | Finish::Stopped(_) | Finish::OutOfTime => None,
        }
    }

    /// Ends the display with the `last` event, and gives [`Self::exit`].
    pub fn announce(self, last: Event) -> Option<Exit> {
        let exit = self.exit();
        self.context.events.emit(last);
        self.observer.join();
        if let Finish::Failed(error) = &self.finish {
            terminal::error(error);
        }
        exit
    }
}
