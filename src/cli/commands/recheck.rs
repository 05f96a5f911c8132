//! `recheck`: asks whether some findings still stand in the code as it is now.

use anyhow::{Context, ensure};
use serde::Serialize;

use crate::actors::{Finish, Target};
use crate::audit::{self, RecheckState, Rechecked, Request, Session, Triage, complete_id};
use crate::cli::exit::Exit;
use crate::cli::flags::common::{Common, LaneFlags};
use crate::cli::flags::scope::LastScope;
use crate::cli::headless::{self, Job};
use crate::cli::limits;
use crate::cli::output::page::Page;
use crate::cli::output::telemetry::{Telemetry, TelemetryFlags};
use crate::cli::signals;
use crate::contract::Event;
use crate::plan::ReviewerKind;
use crate::provider::Lanes;
use crate::store::Store;
use crate::support::time::Clock;

#[derive(clap::Args)]
pub struct Args {
    /// The findings' ids, or beginnings that no other has
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    lanes: LaneFlags,
    #[command(flatten)]
    telemetry: TelemetryFlags,
}

#[derive(Serialize)]
struct Answers {
    findings: Vec<Rechecked>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    args.telemetry.around(common, |telemetry| recheck(common, args, telemetry))
}

fn recheck(common: &Common, args: &Args, telemetry: &Telemetry) -> anyhow::Result<Exit> {
    let (clock, interrupt) =
        (Clock::start(), signals::listen().context("cannot listen for signals")?);
    let mut layout = common.layout()?;
    let (before, last) = (Triage::load(&layout)?, LastScope::read(&layout)?);
    // A resolved finding that was never accepted is only in the store.
    let stored = Store::open_if_present(&layout.artifacts.database())?
        .map(|it| it.latest_snapshot())
        .transpose()?
        .unwrap_or_default();
    let known =
        || before.items().map(|it| it.defect).chain(stored.findings.iter().map(|it| &it.defect));
    let find = |prefix: &String| {
        let id = complete_id(prefix, known().map(|it| it.finding.id.as_str()))?;
        known().find(|it| Some(&*it.finding.id) == id).with_context(|| {
            format!("there is no finding {prefix:?}; `audit-code findings` lists them")
        })
    };
    let asked = args.ids.iter().map(find).collect::<anyhow::Result<Vec<_>>>()?;
    last.restore_config(&mut layout);
    telemetry.exempt_from(&mut layout);
    let settings = common.settings(&layout, &last.flags.over(args.lanes.overrides()))?;
    let mut lanes = Lanes::from_settings(&settings, &layout.root)?;
    ensure!(
        !lanes.is_hosted
            && (lanes.kind() == ReviewerKind::Model || asked.iter().all(|it| it.is_from_rules())),
        "only a model can recheck what the rules did not find; name one with --provider"
    );
    lanes.all.iter_mut().try_for_each(|lane| lane.check(&layout.root, &settings))?;
    let (policy, rechecks) =
        (limits::policy(&settings), asked.iter().map(|it| it.finding.id.clone()).collect());
    let request = Request { rechecks, ..last.request(&layout) };
    let scope = audit::survey(layout.clone(), settings, lanes, request)?;
    layout.prepare()?;
    telemetry.begin()?;

    let (session, lanes) = (Session::open(&scope, clock.now())?, scope.lanes.all.clone());
    let job = Job { targets: vec![Target::new(scope, session)], lanes, policy, fresh: false };
    let ended = headless::run(job, &layout.artifacts, telemetry, clock, interrupt)?;
    let (context, is_drained) = (ended.context.clone(), matches!(ended.finish, Finish::Drained));
    let finished = headless::finish(
        context.targets.first().context("the run lost its repository")?,
        &ended.finish,
    );
    let stopped = ended.announce(Event::RunEnded {
        complete: is_drained,
        summary: "The recheck has ended.".to_owned(),
    });
    let answers = Answers { findings: finished?.rechecked };
    common.emit(&answers, describe)?;
    let has = |state| answers.findings.iter().any(|it| it.state == state);
    Ok(stopped.unwrap_or(match (has(RecheckState::Open), has(RecheckState::NotChecked)) {
        (true, _) => Exit::Findings,
        (false, true) => Exit::Incomplete,
        (false, false) => Exit::Success,
    }))
}

fn describe(answers: &Answers) -> String {
    let mut page = Page::default();
    for Rechecked { id, state, reason } in &answers.findings {
        let unchecked = (*state == RecheckState::NotChecked)
            .then_some("Nobody answered, or its file is out of scope.");
        page.paragraph(
            &format!("{id}  {state}  "),
            reason.as_deref().or(unchecked).unwrap_or_default(),
        );
    }
    page.finish()
}
