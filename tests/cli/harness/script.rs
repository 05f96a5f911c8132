//! What a test and its scripted worker tell each other.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{read_json_lines, write};

/// What the worker does in one launch. Its answers report each source line that holds
/// `BUG(<lens>): <title>`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Act {
    /// Writes a valid answer to the results file.
    Answer,
    /// Answers, then logs this and exits with this code.
    AnswerThen {
        stderr: String,
        code: i32,
    },
    /// Answers, and never exits.
    AnswerThenHang,
    /// Prints this text, with a valid answer in the place of `ANSWER`.
    Print(String),
    /// Answers with these findings, filled up to be valid, and declares these earlier ones fixed.
    Report {
        findings: Vec<Value>,
        resolved: Vec<String>,
    },
    /// Answers, and gives each claim the verdict that is listed under its title.
    Rule(Value),
    /// Answers the first task only.
    Subset,
    /// Answers, with a wrong line count in the first result.
    Invalid,
    /// Prints an answer that breaks off before its end.
    Truncated,
    /// Acts, then runs the `worker_command` of `task.json` and exits as it does.
    ThenWorkerRun(Box<Act>),
    /// Logs this and exits with code 1.
    Fail(String),
    /// Kills itself.
    Die,
    Hang,
}

impl Act {
    pub fn crash() -> Self {
        Self::Fail("fatal: the worker tripped".into())
    }

    /// An HTTP 429 that states its wait.
    pub fn throttle(seconds: f64) -> Self {
        Self::Fail(format!("Error: 429 Too Many Requests\nretry-after: {seconds}"))
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Script {
    pub(super) limit: Option<usize>,
    /// For each path, the act of each try. The last one repeats.
    pub(super) tries: BTreeMap<String, Vec<Act>>,
}

impl Script {
    /// Refuses, with a 429, a launch that finds `limit` others running.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// The first launches with `path` in their packet act so, and later ones answer.
    pub fn first(mut self, path: &str, acts: impl IntoIterator<Item = Act>) -> Self {
        self.tries.insert(path.into(), acts.into_iter().chain([Act::Answer]).collect());
        self
    }

    pub fn always(mut self, path: &str, act: Act) -> Self {
        self.tries.insert(path.into(), vec![act]);
        self
    }
}

/// What a worker was given.
#[derive(Debug, Serialize, Deserialize)]
pub struct Launch {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: PathBuf,
    pub stdin: String,
    /// `task.json`.
    pub task: Value,
    /// The array of AuditTasks.
    pub tasks: Value,
    pub paths: Vec<String>,
    /// Whether the hidden limit turned it away.
    pub refused: bool,
}

/// The folder that a test shares with its workers.
pub(super) struct Stage(pub PathBuf);

impl Stage {
    pub fn set_script(&self, script: &Script) {
        write(self.0.join("script.json"), serde_json::to_vec(script).unwrap());
    }

    pub fn script(&self) -> Script {
        let saved = fs::read(self.0.join("script.json"));
        saved.map(|bytes| serde_json::from_slice(&bytes).unwrap()).unwrap_or_default()
    }

    pub fn hold(&self) -> PathBuf {
        self.0.join("hold")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("launches.jsonl")
    }

    pub fn launches(&self) -> Vec<Launch> {
        read_json_lines(&self.log())
    }
}
