//! What outlives a run: the artifacts directory and the SQLite database in it.

mod artifacts;
mod attempt_dir;
mod attempts;
mod cleanup;
mod coverage;
mod database;
mod drafts;
mod facts;
mod failures;
mod host_file;
mod journal;
mod leads;
mod lock;
mod migration;
mod pruner;
mod pruning;
mod reads;
mod review_run;
mod room;
mod runs;
mod schema;
mod shards;
mod snapshots;
mod worker_task;

pub use artifacts::{Artifacts, LockWait};
#[cfg(test)]
pub use attempt_dir::RunStatus;
pub use attempt_dir::{Attempt, AttemptDir};
pub use attempts::{AttemptSummary, History};
pub use coverage::{Content, Coverage, Extent};
pub use database::Store;
pub use drafts::{remove_abandoned_drafts, remove_drafts};
pub use facts::{Judged, NewFacts, Review};
pub use failures::{Failure, Failures, TrackRecord};
pub use host_file::HostFile;
pub use leads::Lead;
pub use lock::RunLock;
pub use pruner::Pruner;
pub use review_run::ReviewRun;
pub use runs::{Driver, RunNumber};
