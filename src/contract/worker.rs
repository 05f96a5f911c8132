//! The files through which a template worker gets its task and `worker-run` replies.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// `task.json` in a run's folder.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkerTask {
    pub contract_version: String,
    pub run_id: String,
    pub repo_root: PathBuf,
    pub artifacts_dir: PathBuf,
    pub obligation_id: String,
    pub preferred_executor: String,
    /// Where `worker_command` writes the outcome of its check.
    pub result_path: PathBuf,
    /// Checks the answer. A worker may run it, but need not.
    pub worker_command: Vec<String>,
    /// Where the worker writes its answer: one AuditResult for each task.
    pub audit_results_path: PathBuf,
    /// The AuditTasks to answer.
    pub pending_audit_tasks_path: PathBuf,
    #[serde(default)]
    pub worker_command_mode: CommandMode,
    pub timeout_ms: u64,
    pub max_retries: u32,
    pub access: Access,
}

impl WorkerTask {
    pub const VERSION: &str = "audit-code-worker/v1alpha1";
}

/// Whether the answer is taken in by `worker_command` or, when deferred, by the run itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CommandMode {
    #[default]
    Run,
    Deferred,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Access {
    pub read_paths: Vec<String>,
    pub write_paths: Vec<PathBuf>,
}

/// `result.json` in a run's folder, and the output of `worker-run`.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct WorkerResult {
    pub contract_version: &'static str,
    pub run_id: String,
    pub obligation_id: Option<String>,
    pub status: WorkerStatus,
    pub progress_made: bool,
    pub selected_executor: Option<String>,
    pub artifacts_written: Vec<String>,
    pub summary: String,
    pub next_likely_step: Option<String>,
    pub errors: Vec<String>,
}

impl WorkerResult {
    pub const VERSION: &str = "audit-code-worker-result/v1alpha1";
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WorkerStatus {
    Completed,
    Failed,
}
