//! `recheck`: asks whether some findings still stand in the code as it is now.

use anyhow::{Context, ensure};
use serde::Serialize;

use crate::actors::{Finish, Target};
use crate::audit::{self, Request, Session, State, Triage};
use crate::cli::exit::Exit;
use crate::cli::flags::common::{self, Common, LaneFlags};
use crate::cli::flags::scope::LastScope;
use crate::cli::headless::{self, Job};
use crate::cli::output::page::Page;
use crate::cli::output::telemetry::{Telemetry, TelemetryFlags};
use crate::cli::signals;
use crate::contract::{Event, Verdict};
use crate::plan::ReviewerKind;
use crate::provider::Lanes;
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
    findings: Vec<Answer>,
}

#[derive(Serialize)]
struct Answer {
    id: String,
    title: String,
    state: State,
    reason: Option<String>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    args.telemetry.around(common, |telemetry| recheck(common, args, telemetry))
}

fn recheck(common: &Common, args: &Args, telemetry: &Telemetry) -> anyhow::Result<Exit> {
    let (clock, interrupt) =
        (Clock::start(), signals::listen().context("cannot listen for signals")?);
    let mut layout = common.layout()?;
    let (before, last) = (Triage::load(&layout)?, LastScope::read(&layout)?);
    let asked = args
        .ids
        .iter()
        .map(|id| Ok(before.find(id)?.defect))
        .collect::<anyhow::Result<Vec<_>>>()?;
    last.lend_config(&mut layout);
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
        (common::policy(&settings), asked.iter().map(|it| it.finding.id.clone()).collect());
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
    let after = Triage::of(&layout, finished?.report)?;

    // A finding that was never accepted leaves the report once it is resolved.
    let answer = |old: &&crate::findings::Defect| {
        let now = after.find(&old.finding.id).ok();
        let reason = now
            .filter(|it| it.state != State::Resolved && it.defect.verdict != Verdict::Unverified);
        let (id, title) = (old.finding.id.clone(), old.finding.title.clone());
        Answer {
            id,
            title,
            state: now.map_or(State::Resolved, |it| it.state),
            reason: reason.and_then(|it| it.defect.verdict_reason.clone()),
        }
    };
    let answers = Answers { findings: asked.iter().map(answer).collect() };
    common.emit(&answers, describe)?;
    Ok(stopped.unwrap_or(match answers.findings.iter().any(|it| it.state == State::Open) {
        true if is_drained => Exit::Findings,
        true => Exit::Incomplete,
        false => Exit::Success,
    }))
}

fn describe(answers: &Answers) -> String {
    let mut page = Page::default();
    for Answer { id, title, state, reason } in &answers.findings {
        page.paragraph(&format!("{id} {state:<10} "), title);
        reason.iter().for_each(|reason| page.paragraph("  ", reason));
    }
    page.finish()
}
