//! `batch`: audits many checkouts under one Scheduler and one budget.

mod findings;
mod list;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use self::findings::DEFAULT_FOLDER;
pub use self::findings::list_findings;
use crate::actors::Target;
use crate::audit::{self, Request, Session, blockers};
use crate::cli::commands::plan;
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::run_flags::RunFlags;
use crate::cli::flags::survey::SurveyFlags;
use crate::cli::headless::{self, Job};
use crate::cli::limits;
use crate::cli::output::envelope::Reporter;
use crate::cli::output::telemetry::{Telemetry, TelemetryFlags};
use crate::cli::output::terminal;
use crate::cli::signals;
use crate::config::{self, Overrides};
use crate::contract::Event;
use crate::host::Commands;
use crate::plan::ReviewerKind;
use crate::provider::Lanes;
use crate::report::{BatchEntry, BatchIndex, Status};
use crate::store::{Artifacts, RunLock};
use crate::support::files;
use crate::support::text;
use crate::support::time::Clock;
use list::Checkout;

#[derive(clap::Args)]
pub struct Args {
    /// A file with the path of one checkout on each line; `-` is stdin
    list: PathBuf,
    /// Show what each checkout would send to a model, and launch nothing
    #[arg(long)]
    plan: bool,
    #[command(flatten)]
    survey: SurveyFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    telemetry: TelemetryFlags,
}

/// What every checkout of the batch shares.
struct Batch<'a> {
    common: &'a Common,
    args: &'a Args,
    telemetry: &'a Telemetry,
    overrides: Overrides,
    lanes: Lanes,
    clock: Clock,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    args.telemetry.around(common, |telemetry| run(common, args, telemetry))
}

fn run(common: &Common, args: &Args, telemetry: &Telemetry) -> anyhow::Result<Exit> {
    let clock = Clock::start();
    let interrupt = signals::listen().context("cannot listen for signals")?;
    ensure!(
        common.root == Path::new("."),
        "a batch takes its checkouts from the list; leave out --root"
    );
    let checkouts = list::read(&args.list, common.artifacts_dir.as_deref())?;
    let overrides = args.run.overrides(args.survey.overrides());
    // No one checkout's own config may choose the lanes or the budget for the others.
    let settings = config::load(Path::new(""), common.config.as_deref(), &overrides)?.settings;
    let some_root = checkouts.iter().map(|it| &it.root).find(|root| root.is_dir());
    let some_root =
        some_root.with_context(|| format!("no path in {} is a folder", args.list.display()))?;
    if let Some(config) = common.config.as_deref().filter(|_| !common.trust_repo) {
        // The lanes serve every checkout, so a config that one of them tracks must pass that one's check.
        let place = std::path::absolute(config)?;
        for checkout in checkouts
            .iter()
            .filter(|it| crate::source::tracked_by_git(&it.root, &place).unwrap_or(false))
        {
            common.load(&common.layout_at(&checkout.root, None)?, &overrides)?;
        }
    }
    let mut lanes = Lanes::from_settings(&settings, some_root)?;
    ensure!(
        !lanes.is_hosted,
        "a batch needs a provider that launches workers, which local-subprocess does not"
    );
    lanes.note.iter().for_each(|note| terminal::note(note));
    if !args.plan {
        lanes.all.iter_mut().try_for_each(|lane| lane.check(some_root, &settings))?;
    }

    let folder =
        std::path::absolute(common.artifacts_dir.as_deref().unwrap_or(Path::new(DEFAULT_FOLDER)))?;
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let mut own = Artifacts::at(folder.canonicalize()?);
    own.lock_wait = common.lock_wait();
    let _lock = RunLock::acquire(&own, clock.now())?;
    if common.artifacts_dir.is_none() {
        files::write_atomic(&own.folder().join(".gitignore"), b"*\n")?;
    }
    telemetry.begin()?;
    let batch = Batch { common, args, telemetry, overrides, lanes, clock };
    if args.plan {
        let plan = |checkout: &Checkout| {
            let scope = batch.survey(checkout, &own, Some(ReviewerKind::Model));
            let plan = scope
                .and_then(|scope| plan::of(&scope, args.run.fresh))
                .with_context(|| checkout.name.clone())?;
            anyhow::Ok((checkout.name.clone(), plan))
        };
        let plans = checkouts.iter().map(plan).collect::<Result<BTreeMap<_, _>, _>>()?;
        common.emit(&plans, |plans| {
            text::join(
                plans.iter().map(|(name, it)| format!("{name}\n{}", plan::describe(it))),
                "\n\n",
            )
        })?;
        return Ok(Exit::Success);
    }
    let (mut entries, mut opened, mut targets) = (Vec::new(), Vec::new(), Vec::new());
    for checkout in checkouts.iter() {
        let is_interrupted = interrupt.borrow().is_some();
        let target = (!is_interrupted).then(|| batch.open(checkout, &own));
        match target.context("the batch was interrupted before it began this one").flatten() {
            Ok(target) => {
                targets.push(target);
                opened.push(checkout);
            }
            Err(error) => entries.push(failed(checkout, &error)),
        }
    }

    let job = Job {
        targets,
        lanes: batch.lanes.all.clone(),
        policy: limits::policy(&settings),
        fresh: args.run.fresh,
    };
    let ended = headless::run(job, &own, telemetry, clock, interrupt)?;
    for (checkout, target) in opened.into_iter().zip(&ended.context.targets) {
        let entry = batch.report(checkout, target, &ended);
        entries.push(entry.unwrap_or_else(|error| failed(checkout, &error)));
    }
    let order: BTreeMap<_, _> = checkouts.iter().map(|it| &it.name).zip(0_usize..).collect();
    entries.sort_by_key(|entry| order.get(&entry.name).copied());
    let index = BatchIndex::new(entries, own.folder().join("index.md"), args.run.gate.gate());
    let complete = index.status == Status::Complete;
    let stopped = ended.announce(Event::RunEnded { complete, summary: index.headline() });
    files::write_json(&own.folder().join("index.json"), &index)?;
    files::write_atomic(&index.index_path, index.markdown().as_bytes())?;
    telemetry.tell_batch(&index);
    common.emit(&index, |index| terminal::fit(&index.text()))?;
    Ok(stopped.unwrap_or(match index.status {
        _ if index.repositories.iter().any(|entry| entry.failing > 0) => Exit::Findings,
        _ if index.repositories.iter().all(|entry| entry.error.is_some()) => Exit::Failure,
        Status::Incomplete => Exit::Incomplete,
        Status::Complete => Exit::Success,
    }))
}

impl Batch<'_> {
    fn survey(
        &self,
        checkout: &Checkout,
        own: &Artifacts,
        kind: Option<ReviewerKind>,
    ) -> anyhow::Result<audit::Scope> {
        ensure!(
            checkout.root.is_dir(),
            "cannot open {} as a folder; fix its line in the list",
            checkout.root.display()
        );
        let elsewhere =
            self.common.artifacts_dir.is_some().then(|| own.folder().join(&checkout.folder));
        let mut layout = self.common.layout_at(&checkout.root, elsewhere.as_deref())?;
        layout.also_own.push(own.folder().to_owned());
        self.telemetry.exempt_from(&mut layout);
        if let Some(folder) = elsewhere {
            layout.report_to(&folder.join("audit-report.md"))?;
        }
        let settings = self.common.settings(&layout, &self.overrides)?;
        let request = Request {
            kind,
            retry_failed: self.args.run.retry_failed,
            is_fresh: self.args.run.fresh,
            ..self.args.survey.request(&[])
        };
        audit::survey(layout, settings, self.lanes.clone(), request)
    }

    fn open(&self, checkout: &Checkout, own: &Artifacts) -> anyhow::Result<Target> {
        let scope = self.survey(checkout, own, None)?;
        scope.layout.prepare()?;
        let session = Session::open(&scope, self.clock.now())?;
        self.args.survey.scope.record(&scope.layout, &[], None)?;
        // The batch keeps the progress of the whole, so `status` would show an earlier run's.
        files::remove(&scope.layout.artifacts.progress())?;
        Ok(Target::new(scope, session))
    }

    fn report(
        &self,
        checkout: &Checkout,
        target: &Target,
        ended: &headless::Ended,
    ) -> anyhow::Result<BatchEntry> {
        let (scope, gate) = (&target.scope, self.args.run.gate.gate());
        let finished = headless::finish(target, &ended.finish)?;
        let report = &finished.report;
        let commands = Commands::new(&scope.layout, self.common.carried()?)?;
        let reporter = Reporter { common: self.common, commands, gate, has_imported: false };
        let (_, exit) = reporter.record(scope, report, &finished.state, None)?;
        if ended.exit().unwrap_or(exit).accepts_findings() {
            target.session.accept(&finished)?;
        }
        self.telemetry.measure(&checkout.name, report, gate);
        let entry =
            BatchEntry::audited(&checkout.name, &checkout.root, &scope.layout.report, report, gate);
        Ok(entry.blocked_by(blockers(report)))
    }
}

fn failed(checkout: &Checkout, error: &anyhow::Error) -> BatchEntry {
    terminal::warning(format!("{}: {error:#}", checkout.name));
    BatchEntry::failed(&checkout.name, &checkout.root, format!("{error:#}"))
}
