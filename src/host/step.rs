//! The step machine: does all that needs no model, then tells the host the one thing to do next.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::pacing::Pacing;
use super::polling::{Repetition, StepRequest};
use super::{Commands, Handoff, PendingRun, dispatch, rounds};
use crate::audit::{Closing, Finished, Layout, Scope, Session};
use crate::contract::{Access, AuditState, AuditStatus};
use crate::prompt;
use crate::report::{Gate, Status};
use crate::store::HostFile;
use crate::support::{files, text, time};

const TASK_AGAIN: &str = concat!(include_str!("../../config/prompts/steps/task-again.md"), "\n");

/// What the host says that it can do.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Capabilities {
    pub dispatch: bool,
    pub restrict_tools: bool,
    pub select_model: bool,
}

/// `steps/current-step.json`.
#[derive(Serialize, JsonSchema)]
pub struct Step {
    contract_version: &'static str,
    pub step_kind: StepKind,
    pub prompt_path: PathBuf,
    status: StepStatus,
    run_id: Option<String>,
    pub summary: String,
    allowed_commands: Vec<String>,
    stop_condition: &'static str,
    repo_root: PathBuf,
    artifacts_dir: PathBuf,
    artifact_paths: BTreeMap<&'static str, Option<PathBuf>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    access: Option<Access>,
    /// With `present_report`: whether every file in scope was reviewed.
    #[serde(skip_serializing_if = "Option::is_none")]
    report_status: Option<Status>,
}

#[derive(Clone, Copy, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StepKind {
    DispatchReview,
    SingleTaskFallback,
    PresentReport,
    Blocked,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum StepStatus {
    Ready,
    Blocked,
    Complete,
}

#[derive(Serialize)]
struct DispatchView<'a> {
    host: Capabilities,
    is_repeat: bool,
    run_id: &'a str,
    packets: String,
    plan_path: &'a Path,
    warnings_path: Option<&'a Path>,
    wave_size: u32,
    cooldown_until: Option<String>,
    timeout: String,
    merge: String,
    next_step: String,
}

#[derive(Serialize)]
struct EndView<'a> {
    path: &'a Path,
    lines: Vec<String>,
    incomplete: bool,
    /// The command that continues the audit.
    command: String,
}

impl Step {
    fn new(layout: &Layout, step_kind: StepKind, summary: String) -> Self {
        let (status, stop_condition) = match step_kind {
            StepKind::DispatchReview => (
                StepStatus::Ready,
                "Every packet has had its subagent, and merge-and-ingest has run.",
            ),
            StepKind::SingleTaskFallback => {
                (StepStatus::Ready, "The worker command has accepted the one task.")
            }
            StepKind::PresentReport => {
                (StepStatus::Complete, "The user has been shown the report.")
            }
            StepKind::Blocked => {
                (StepStatus::Blocked, "The user has been told what is in the way.")
            }
        };
        let file = |file| layout.artifacts.host_file(file);
        let step = Self {
            contract_version: "audit-code-step/v1alpha1",
            step_kind,
            prompt_path: file(HostFile::StepPrompt),
            status,
            run_id: None,
            summary,
            allowed_commands: Vec::new(),
            stop_condition,
            repo_root: layout.root.clone(),
            artifacts_dir: layout.artifacts.folder().to_owned(),
            artifact_paths: BTreeMap::new(),
            access: None,
            report_status: None,
        };
        step.naming([
            ("current_step", file(HostFile::Step)),
            ("current_prompt", file(HostFile::StepPrompt)),
        ])
    }

    fn naming(mut self, paths: impl IntoIterator<Item = (&'static str, PathBuf)>) -> Self {
        self.artifact_paths.extend(paths.into_iter().map(|(name, path)| (name, Some(path))));
        self
    }

    fn for_pending(layout: &Layout, kind: StepKind, pending: &PendingRun) -> Self {
        let PendingRun { folder, run, .. } = pending;
        Self { run_id: Some(run.run_id.clone()), ..Self::new(layout, kind, pending.summary()) }
            .naming([
                ("active_review_task", folder.task()),
                ("pending_audit_tasks", folder.pending_tasks()),
            ])
    }

    fn write(self, layout: &Layout, prompt: &str) -> anyhow::Result<Self> {
        layout.artifacts.write_host_text(HostFile::StepPrompt, prompt)?;
        layout.artifacts.write_host_json(HostFile::Step, &self)?;
        Ok(self)
    }

    /// Writes the step for a problem that only the user can fix, such as a bad config.
    pub fn blocked(
        layout: &Layout,
        commands: &Commands,
        cause: &anyhow::Error,
    ) -> anyhow::Result<Self> {
        layout.artifacts.create()?;
        let summary = format!("{cause:#}");
        let state = AuditState::new(AuditStatus::Blocked, Vec::new());
        Handoff::new(layout, &state, summary.clone()).write(layout, &state)?;
        let path = layout.artifacts.host_file(HostFile::HandoffMarkdown);
        let view = EndView {
            path: &path,
            lines: printable_lines(summary.lines()),
            incomplete: true,
            command: commands.next_step().line(),
        };
        let prompt = prompt::render("steps/blocked.md", &view)?;
        Self::new(layout, StepKind::Blocked, summary)
            .naming([("operator_handoff", path)])
            .write(layout, &prompt)
    }
}

pub fn next_step(
    session: &mut Session,
    scope: &Scope,
    commands: &Commands,
    host: Capabilities,
    pacing: &Pacing,
) -> anyhow::Result<Step> {
    let layout = &scope.layout;
    let Some(pending) = rounds::advance(session, scope, None)? else {
        return present_report(session, scope, commands);
    };
    pending.announce(scope, commands)?;
    let state = pending.state();
    Handoff::new(layout, &state, pending.summary())
        .offering(layout, &pending, commands)
        .write(layout, &state)?;
    match host.dispatch {
        true => dispatch_review(scope, &pending, commands, host, pacing),
        false => single_task(scope, &pending, commands, session.opened_at),
    }
}

fn present_report(session: &Session, scope: &Scope, commands: &Commands) -> anyhow::Result<Step> {
    let layout = &scope.layout;
    let finished = session.finish(scope, &Closing::default(), session.opened_at)?;
    let Finished { report, state, .. } = &finished;
    let headline = report.scoped_headline(Gate::default());
    Handoff::new(layout, state, headline.clone()).write(layout, state)?;
    let said = [&headline].into_iter().chain(&state.blockers).chain(&report.warnings);
    let incomplete = report.status == Status::Incomplete;
    let view = EndView {
        path: &layout.report,
        lines: printable_lines(said),
        incomplete,
        command: commands.retry_failed().line(),
    };
    let prompt = prompt::render("steps/present-report.md", &view)?;
    let step = Step {
        report_status: Some(report.status),
        ..Step::new(layout, StepKind::PresentReport, headline)
    };
    let paths =
        [("final_report", layout.report.clone()), ("findings", layout.artifacts.findings())];
    let step = step.naming(paths).write(layout, &prompt)?;
    session.accept(&finished)?;
    Ok(step)
}

fn dispatch_review(
    scope: &Scope,
    pending: &PendingRun,
    commands: &Commands,
    host: Capabilities,
    pacing: &Pacing,
) -> anyhow::Result<Step> {
    let most = scope.settings.max_runs.and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX);
    let prepared = dispatch::prepare(scope, pending, commands, pacing, most)?;
    let repetition = pending.record_step(StepRequest {
        ids: prepared.packet_ids,
        now: pacing.now,
        not_before: prepared.schedule.cooldown_until.map(|until| until.0),
        timeout: scope.settings.timeout,
    })?;
    if repetition == Repetition::Stalled {
        return stalled(scope, pending, commands);
    }
    let view = DispatchView {
        host,
        is_repeat: repetition == Repetition::Again,
        run_id: &pending.run.run_id,
        packets: text::count(prepared.packet_count, "packet"),
        plan_path: &prepared.dispatch_plan_path,
        warnings_path: prepared.dispatch_warnings_path.as_deref(),
        wave_size: prepared.schedule.wave_size,
        cooldown_until: prepared.schedule.cooldown_until.map(|until| time::iso(until.0)),
        timeout: time::human(scope.settings.timeout),
        merge: commands.merge(&pending.run.run_id).line(),
        next_step: commands.next_step().line(),
    };
    let prompt = prompt::render("steps/dispatch-review.md", &view)?;
    let mut step = Step::for_pending(&scope.layout, StepKind::DispatchReview, pending);
    let tools = ["auditor_merge_and_ingest", "auditor_continue_audit"].map(str::to_owned);
    step.allowed_commands = tools.into_iter().chain([view.merge, view.next_step]).collect();
    step.artifact_paths.insert("dispatch_warnings", prepared.dispatch_warnings_path);
    let paths = [
        ("dispatch_plan", prepared.dispatch_plan_path),
        ("dispatch_quota", prepared.dispatch_quota_path),
    ];
    step.naming(paths).write(&scope.layout, &prompt)
}

fn single_task(
    scope: &Scope,
    pending: &PendingRun,
    commands: &Commands,
    now: Timestamp,
) -> anyhow::Result<Step> {
    let layout = &scope.layout;
    let (folder, single) =
        (&pending.folder, layout.artifacts.host_file(HostFile::SingleTaskPrompt));
    pending.hold_back(pending.tasks().into_iter().skip(1))?;
    let ids = pending.tasks().into_iter().take(1).map(|task| task.task_id).collect();
    let request = StepRequest { ids, now, not_before: None, timeout: scope.settings.timeout };
    let mut prompt = files::read_text(&single, u64::MAX)?;
    match pending.record_step(request)? {
        // The previous answer has been collected, and must not pass for the answer to this task.
        Repetition::First => files::remove(&folder.audit_results())?,
        // What is there now is an answer to this task that is still being written or fixed.
        Repetition::Again => prompt.insert_str(0, TASK_AGAIN),
        Repetition::Stalled => return stalled(scope, pending, commands),
    }
    let mut step = Step::for_pending(layout, StepKind::SingleTaskFallback, pending);
    step.allowed_commands = vec![commands.worker(&folder.task()).line()];
    step.access = pending.tasks().into_iter().next().map(|task| Access {
        read_paths: task.file_paths,
        write_paths: vec![folder.audit_results(), folder.worker_result()],
    });
    let paths = [
        ("active_review_prompt", folder.prompt()),
        ("audit_results", folder.audit_results()),
        ("single_task", layout.artifacts.host_file(HostFile::SingleTask)),
        ("single_task_prompt", single),
    ];
    step.naming(paths).write(layout, &prompt)
}

/// Stops a host that polls and never answers. All the work stays on offer.
fn stalled(scope: &Scope, pending: &PendingRun, commands: &Commands) -> anyhow::Result<Step> {
    let cause = anyhow!(
        "The same step has been asked for again and again, and no answer has come back in {}.\n\
         {} Nothing is lost, and a late answer still counts.\n\
         Check that reviewers can start and hand in their answers, or raise --timeout.",
        time::human(scope.settings.timeout),
        pending.summary()
    );
    Step::blocked(&scope.layout, commands, &cause)
}

fn printable_lines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    lines.into_iter().map(|line| text::printable(line.as_ref()).into_owned()).collect()
}
