//! `task.json`, which tells a worker where the files of its run are.

use std::path::Path;
use std::time::Duration;

use super::Artifacts;
use crate::contract::{Access, CommandMode, REVIEW_EXECUTOR, REVIEW_OBLIGATION, WorkerTask};
use crate::plan::Packet;

impl Artifacts {
    pub fn worker_task(
        &self,
        root: &Path,
        run_id: &str,
        packets: &[Packet],
        timeout: Duration,
        worker_command: Vec<String>,
        worker_command_mode: CommandMode,
    ) -> WorkerTask {
        let folder = self.attempt_dir(run_id);
        WorkerTask {
            contract_version: WorkerTask::VERSION.to_owned(),
            run_id: run_id.to_owned(),
            repo_root: root.to_owned(),
            artifacts_dir: self.folder().to_owned(),
            obligation_id: REVIEW_OBLIGATION.to_owned(),
            preferred_executor: REVIEW_EXECUTOR.to_owned(),
            result_path: folder.worker_result(),
            worker_command,
            audit_results_path: folder.audit_results(),
            pending_audit_tasks_path: folder.pending_tasks(),
            worker_command_mode,
            timeout_ms: u64::try_from(timeout.as_millis()).unwrap_or(u64::MAX),
            max_retries: 0,
            access: Access {
                read_paths: packets.iter().flat_map(Packet::paths).collect(),
                write_paths: vec![folder.audit_results(), folder.worker_result()],
            },
        }
    }
}
