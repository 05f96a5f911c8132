//! The folder of one attempt. It holds all that is needed to take the answer in after a crash.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::config::ProviderName;
use crate::contract::{Prices, REVIEW_OBLIGATION};
use crate::plan::{LensVersions, Packet};
use crate::process::{Stream, log_name};
use crate::support::files;

/// `attempt.json`: who was asked to review what.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Attempt {
    pub format: u32,
    #[serde(rename = "run_id")]
    pub attempt_id: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub started_at: Timestamp,
    pub provider: ProviderName,
    pub lane: String,
    pub reviewer: String,
    #[serde(rename = "rubric")]
    pub lens_versions: LensVersions,
    pub packet: Packet,
    /// For a worker that reports tokens and no cost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prices: Option<Prices>,
    /// Whether the worker is an agent that may have only the source tools.
    #[serde(default)]
    pub is_confined: bool,
}

impl Attempt {
    pub const FORMAT: u32 = 2;

    pub fn is_id(name: &str) -> bool {
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
        name.split_once(&format!("Z_{REVIEW_OBLIGATION}_"))
            .is_some_and(|(time, serial)| is_number(serial) && time.split('T').all(is_number))
    }

    /// An id that sorts by time. `serial` keeps it unique, whatever the clock does.
    pub fn mint_id(now: Timestamp, serial: u64) -> String {
        format!("{}_{REVIEW_OBLIGATION}_{serial:03}", now.strftime("%Y%m%dT%H%M%S%3fZ"))
    }
}

/// `status.json`.
#[derive(Serialize, schemars::JsonSchema)]
pub struct RunStatus<'a> {
    run_id: &'a str,
    status: &'a str,
}

#[derive(Debug, Clone)]
pub struct AttemptDir {
    path: PathBuf,
}

impl AttemptDir {
    pub fn at(path: PathBuf) -> Self {
        Self { path }
    }

    pub fn create(&self, attempt: &Attempt) -> anyhow::Result<()> {
        fs::create_dir(&self.path)
            .with_context(|| format!("cannot create {}", self.path.display()))?;
        files::write_json(&self.attempt_file(), attempt)
    }

    /// `None` if the folder is not ours, or the run died before it launched anything here.
    pub fn attempt(&self) -> Option<Attempt> {
        let attempt: Attempt = files::read_json(&self.attempt_file()).ok()?;
        (attempt.format <= Attempt::FORMAT).then_some(attempt)
    }

    /// When a file was last added, which is when the worker ended.
    pub fn last_written(&self) -> Option<Timestamp> {
        self.path.metadata().and_then(|folder| folder.modified()).ok()?.try_into().ok()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn attempt_file(&self) -> PathBuf {
        self.path.join("attempt.json")
    }

    pub fn task(&self) -> PathBuf {
        self.path.join("task.json")
    }

    pub fn pending_tasks(&self) -> PathBuf {
        self.path.join("pending-audit-tasks.json")
    }

    pub fn prompt(&self) -> PathBuf {
        self.path.join("prompt.md")
    }

    pub fn reads(&self) -> PathBuf {
        self.path.join("reads.jsonl")
    }

    pub fn anchors(&self) -> PathBuf {
        self.path.join("anchors.json")
    }

    pub fn mark_dispatched(&self, run_id: &str) -> anyhow::Result<()> {
        files::write_json(
            &self.path.join("status.json"),
            &RunStatus { run_id, status: "dispatched" },
        )
    }

    pub fn audit_results(&self) -> PathBuf {
        self.path.join("audit-results.json")
    }

    pub fn worker_result(&self) -> PathBuf {
        self.path.join("result.json")
    }

    /// Exists once the secrets in the folder are masked.
    pub fn scrubbed_mark(&self) -> PathBuf {
        self.path.join("scrubbed")
    }

    /// Exists while a part of the answer waits for its files to come back.
    pub fn waiting(&self) -> PathBuf {
        self.path.join("waiting.json")
    }

    pub fn stdout(&self) -> PathBuf {
        self.path.join(log_name(Stream::Stdout))
    }

    pub fn stderr(&self) -> PathBuf {
        self.path.join(log_name(Stream::Stderr))
    }
}
