//! `operator-handoff.json` and `.md`: where the audit stands, and what to run next.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Commands, PendingRun};
use crate::audit::Layout;
use crate::config::ProviderName;
use crate::contract::{AuditState, AuditStatus};
use crate::prompt;
use crate::store::HostFile;
use crate::support::text;

/// The flag, the file under `incoming/`, and what it is.
const INPUTS: &[(&str, &str, &str)] = &[
    ("--results", "audit-results.json", "An array of results for tasks of the plan."),
    ("--batch-results", "audit-results-batch", "A folder of such files."),
    (
        "--updates",
        "runtime-validation-updates.json",
        "The result of tests that were run elsewhere.",
    ),
    ("--external-analyzer-results", "external-analyzer-results.json", "Another analyzer's SARIF."),
];

#[derive(Serialize, JsonSchema)]
pub struct Handoff {
    status: AuditStatus,
    repo_root: PathBuf,
    artifacts_dir: PathBuf,
    pub provider: Option<ProviderName>,
    pub summary: String,
    pending_obligations: Vec<String>,
    suggested_inputs: Vec<SuggestedInput>,
    suggested_commands: Vec<String>,
    pub interactive_provider_hint: Option<String>,
    artifact_paths: HandoffPaths,
    #[serde(skip_serializing_if = "Option::is_none")]
    active_review_run: Option<ActiveReviewRun>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quick_start: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file_map: Option<FileMap>,
}

#[derive(Serialize, JsonSchema)]
struct SuggestedInput {
    flag: &'static str,
    suggested_path: PathBuf,
    description: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct HandoffPaths {
    incoming_dir: PathBuf,
    operator_handoff_json: PathBuf,
    operator_handoff_markdown: PathBuf,
    session_config: PathBuf,
    run_ledger: PathBuf,
    current_task: Option<PathBuf>,
    current_prompt: Option<PathBuf>,
    current_tasks: Option<PathBuf>,
    audit_tasks: Option<PathBuf>,
    runtime_validation_tasks: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
struct ActiveReviewRun {
    run_id: String,
    task_path: PathBuf,
    prompt_path: PathBuf,
    pending_audit_tasks_path: PathBuf,
    audit_results_path: PathBuf,
    worker_command: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct FileMap {
    current_task: PathBuf,
    current_prompt: PathBuf,
    single_task: PathBuf,
    single_task_prompt: PathBuf,
    dispatch_plan: PathBuf,
    audit_results: PathBuf,
    final_report: PathBuf,
}

#[derive(Serialize)]
struct View<'a> {
    handoff: &'a Handoff,
    lines: Vec<String>,
}

impl Handoff {
    /// Makes a handoff with no suggested commands.
    pub fn new(layout: &Layout, state: &AuditState, summary: String) -> Self {
        let artifacts = &layout.artifacts;
        Self {
            status: state.status,
            repo_root: layout.root.clone(),
            artifacts_dir: artifacts.folder().to_owned(),
            provider: None,
            summary,
            pending_obligations: state.pending_obligations(),
            suggested_inputs: Vec::new(),
            suggested_commands: Vec::new(),
            interactive_provider_hint: None,
            artifact_paths: HandoffPaths {
                incoming_dir: artifacts.folder().join("incoming"),
                operator_handoff_json: artifacts.host_file(HostFile::Handoff),
                operator_handoff_markdown: artifacts.host_file(HostFile::HandoffMarkdown),
                session_config: artifacts.config(),
                run_ledger: artifacts.host_file(HostFile::RunLedger),
                current_task: None,
                current_prompt: None,
                current_tasks: None,
                audit_tasks: Some(artifacts.tasks()).filter(|path| path.exists()),
                runtime_validation_tasks: Some(artifacts.runtime_tasks()).filter(|it| it.exists()),
            },
            active_review_run: None,
            quick_start: None,
            file_map: None,
        }
    }

    /// Points at the work that is on offer.
    pub fn offering(mut self, layout: &Layout, pending: &PendingRun, commands: &Commands) -> Self {
        let (file, folder) = (|file| layout.artifacts.host_file(file), &pending.folder);
        self.artifact_paths.current_task = Some(file(HostFile::CurrentTask));
        self.artifact_paths.current_prompt = Some(file(HostFile::CurrentPrompt));
        self.artifact_paths.current_tasks = Some(file(HostFile::CurrentTasks));
        self.provider = Some(ProviderName::LocalSubprocess);
        self.quick_start = Some(commands.next_step().quoted_line());
        self.suggested_commands = self.quick_start.iter().cloned().collect();
        self.interactive_provider_hint = Some(
            "To have an agent review it unattended, run with --provider claude-code, opencode or codex."
                .to_owned(),
        );
        self.active_review_run = Some(ActiveReviewRun {
            run_id: pending.run.run_id.clone(),
            task_path: folder.task(),
            prompt_path: folder.prompt(),
            pending_audit_tasks_path: folder.pending_tasks(),
            audit_results_path: folder.audit_results(),
            worker_command: commands.worker(&folder.task()).0,
        });
        self.file_map = Some(FileMap {
            current_task: file(HostFile::CurrentTask),
            current_prompt: file(HostFile::CurrentPrompt),
            single_task: file(HostFile::SingleTask),
            single_task_prompt: file(HostFile::SingleTaskPrompt),
            dispatch_plan: folder.dispatch_plan(),
            audit_results: folder.audit_results(),
            final_report: layout.report.clone(),
        });
        self
    }

    /// Names the other ways to finish, if the audit is blocked.
    pub fn suggesting_imports(mut self, commands: &Commands) -> Self {
        for &(flag, name, description) in
            INPUTS.iter().filter(|_| self.status == AuditStatus::Blocked)
        {
            let suggested_path = self.artifact_paths.incoming_dir.join(name);
            self.suggested_commands.push(commands.import(flag, &suggested_path).quoted_line());
            self.suggested_inputs.push(SuggestedInput { flag, suggested_path, description });
            self.quick_start = Some(commands.next_step().quoted_line());
        }
        self
    }

    pub fn write(&self, layout: &Layout, state: &AuditState) -> anyhow::Result<()> {
        let said = self.summary.lines().chain(state.blockers.iter().flat_map(|it| it.lines()));
        let mut lines: Vec<_> = said.map(|line| text::printable(line).into_owned()).collect();
        lines.dedup();
        let markdown = prompt::render("steps/handoff.md", &View { handoff: self, lines })?;
        layout.artifacts.write_host_text(HostFile::HandoffMarkdown, &markdown)?;
        layout.artifacts.write_host_json(HostFile::Handoff, self)
    }
}
