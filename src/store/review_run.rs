//! Packets that are offered to a host, whose reviewers hand their answers in as files.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Artifacts, Attempt, AttemptDir, HostFile};
use crate::config::ProviderName;
use crate::contract::{AuditTask, WorkerTask};
use crate::plan::{LensVersions, Packet};
use crate::support::{files, text};

/// The lane of every answer that was handed in, and so not launched by us.
pub(super) const HOST_LANE: &str = "host";

/// `review-run.json`. It is written once, when the run begins.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ReviewRun {
    pub format: u32,
    pub run_id: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub started_at: Timestamp,
    pub root: PathBuf,
    pub reviewer: String,
    #[serde(rename = "rubric")]
    pub lens_versions: LensVersions,
    pub packets: Vec<Packet>,
}

impl ReviewRun {
    pub const FORMAT: u32 = 1;

    pub fn tasks(&self) -> Vec<AuditTask> {
        self.packets.iter().flat_map(Packet::tasks).collect()
    }

    /// The packets that hold any of these tasks.
    pub fn packets_with<'a>(
        &'a self,
        task_ids: HashSet<&'a String>,
    ) -> impl Iterator<Item = &'a Packet> {
        let holds = move |it: &&Packet| it.tasks().iter().any(|it| task_ids.contains(&it.task_id));
        self.packets.iter().filter(holds)
    }

    /// Each task is stored as an attempt of its own, so the store knows which were taken in.
    pub fn attempt_id(&self, task_id: &str) -> String {
        format!("{}/{task_id}", self.run_id)
    }

    pub fn attempt(&self, packet: &Packet, task: &AuditTask) -> Attempt {
        Attempt {
            format: Attempt::FORMAT,
            prices: None,
            is_confined: false,
            attempt_id: self.attempt_id(&task.task_id),
            started_at: self.started_at,
            provider: ProviderName::LocalSubprocess,
            lane: HOST_LANE.to_owned(),
            reviewer: self.reviewer.clone(),
            lens_versions: self.lens_versions.clone(),
            packet: packet.for_lens(&task.lens),
        }
    }
}

impl Artifacts {
    /// The folder for a run id that came from outside.
    pub fn checked_attempt_dir(&self, run_id: &str) -> anyhow::Result<AttemptDir> {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "_-.".contains(it);
        ensure!(
            (1..=200).contains(&run_id.len())
                && run_id.chars().all(is_plain)
                && !run_id.starts_with('.'),
            "{:?} is not a run id; use the run_id that next-step gave",
            text::clip(run_id, 200)
        );
        let folder = self.attempt_dir(run_id);
        for path in [folder.path(), &folder.task_results()] {
            let shown = path.display();
            ensure!(!path.is_symlink(), "{shown} is a symlink, and is never followed; remove it");
        }
        Ok(folder)
    }

    pub fn review_run(&self, run_id: &str) -> anyhow::Result<(AttemptDir, ReviewRun)> {
        let folder = self.checked_attempt_dir(run_id)?;
        let run: ReviewRun = files::read_json(&folder.review_run()).with_context(|| {
            let folder = self.folder().display();
            format!("{folder} has no review run {run_id}; check --artifacts-dir, or run next-step")
        })?;
        ensure!(
            run.format == ReviewRun::FORMAT && run.run_id == run_id,
            "run {run_id} was renamed, or is from a newer audit-code; run next-step"
        );
        Ok((folder, run))
    }

    /// The ids of the review runs that have a folder.
    pub fn review_run_ids(&self) -> anyhow::Result<Vec<String>> {
        let mut ids = self.run_ids()?;
        ids.retain(|id| self.attempt_dir(id).review_run().exists());
        Ok(ids)
    }

    /// The review run that was offered last, unless it has been closed.
    pub fn current_review_run(&self) -> Option<(AttemptDir, ReviewRun)> {
        let task: WorkerTask = files::read_json(&self.host_file(HostFile::CurrentTask)).ok()?;
        self.review_run(&task.run_id).ok()
    }

    pub fn host_file(&self, file: HostFile) -> PathBuf {
        self.folder().join(<&str>::from(file))
    }
}

impl AttemptDir {
    pub fn review_run(&self) -> PathBuf {
        self.path().join("review-run.json")
    }

    pub fn rounds(&self) -> PathBuf {
        self.path().join("rounds.json")
    }

    pub fn offered(&self) -> PathBuf {
        self.path().join("offered.json")
    }

    /// The ids of the open tasks that the latest step did not offer.
    pub fn held_back(&self) -> PathBuf {
        self.path().join("held-back.json")
    }

    pub fn read_held_back(&self) -> HashSet<String> {
        files::read_json(&self.held_back()).unwrap_or_default()
    }

    pub fn dispatch_plan(&self) -> PathBuf {
        self.path().join("dispatch-plan.json")
    }

    pub fn result_map(&self) -> PathBuf {
        self.path().join("dispatch-result-map.json")
    }

    pub fn dispatch_quota(&self) -> PathBuf {
        self.path().join("dispatch-quota.json")
    }

    pub fn dispatch_warnings(&self) -> PathBuf {
        self.path().join("dispatch-warnings.json")
    }

    pub fn failed_tasks(&self) -> PathBuf {
        self.path().join("failed-tasks.json")
    }

    pub fn retry_dispatch(&self) -> PathBuf {
        self.path().join("retry-dispatch.json")
    }

    pub fn task_results(&self) -> PathBuf {
        self.path().join("task-results")
    }

    pub fn task_result(&self, task_id: &str) -> PathBuf {
        self.task_results().join(file_name(task_id, "json"))
    }

    pub fn packet_prompt(&self, packet_id: &str) -> PathBuf {
        self.task_results().join(file_name(packet_id, "prompt.md"))
    }

    pub fn packet_anchors(&self, packet_id: &str) -> PathBuf {
        self.task_results().join(file_name(packet_id, "anchors.json"))
    }
}

/// A file name that is safe and unique, whatever the id.
fn file_name(id: &str, extension: &str) -> String {
    let words = id.split(|it: char| !(it.is_ascii_alphanumeric() || it == '_' || it == '-'));
    let joined = text::join(words.filter(|word| !word.is_empty()), "_");
    let stem = joined.trim_matches('_');
    let stem = if stem.is_empty() { "artifact" } else { &stem[..stem.len().min(80)] };
    let digest = Sha256::digest(id);
    let digest = text::join(digest.iter().take(6).map(|byte| format!("{byte:02x}")), "");
    format!("{stem}_{digest}.{extension}")
}

#[cfg(test)]
mod tests {
    use super::file_name;

    #[test]
    fn a_file_name_is_plain_whatever_the_id() {
        assert_eq!(file_name("abc", "json"), "abc_ba7816bf8f01.json");
        assert!(file_name("../../é: x/", "json").starts_with("x_"));
        assert!(file_name("/..", "json").starts_with("artifact_"));
    }
}
