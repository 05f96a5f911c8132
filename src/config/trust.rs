//! What a file that comes with the audited repository may set.

use std::path::Path;

use serde_json::Value;

use super::problem::{Problem, Problems};

pub const POLICY_NAME: &str = ".audit-policy.json";

/// None of these names a program, an address, a variable, a model or a budget.
const POLICY_KEYS: [&str; 8] = [
    "$schema",
    "lenses",
    "custom_lenses",
    "project_notes",
    "include",
    "exclude",
    "rank_high",
    "rank_low",
];
/// A config that the repository tracks may also tune the run.
const TUNING_KEYS: [&str; 11] = [
    "verify",
    "rules",
    "rules_first",
    "passes",
    "packet_target_lines",
    "max_files",
    "ui_mode",
    "parallel_workers",
    "timeout_ms",
    "idle_timeout_ms",
    "host_can_dispatch_subagents",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Author {
    Operator,
    /// The repository, through a `--config` file that it tracks.
    Repository,
    /// The repository, through its policy.
    Policy,
}

/// Takes out of `config` what its `author` may not set, with an error for each key.
pub fn restrict(file: &Path, author: Author, config: &mut Value, problems: &mut Problems) {
    let Some(keys) = config.as_object_mut().filter(|_| author != Author::Operator) else { return };
    keys.retain(|key, value| {
        let is_tuning = TUNING_KEYS.contains(&&**key) || (key == "provider" && value == "builtin");
        let message = match author {
            _ if POLICY_KEYS.contains(&&**key) => return true,
            Author::Policy => format!("a policy can set only {}; give this in --config or as a flag", POLICY_KEYS[1..].join(", ")),
            _ if is_tuning => return true,
            _ => "the audited repository tracks this file, so a commit could choose what runs with your keys; \
                  move the file out of it, or pass --trust-repo if you trust everyone who can commit".to_owned(),
        };
        problems.errors.push(Problem::new(file, key, message));
        false
    });
}
