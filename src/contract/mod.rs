//! Wire types and their validation, outcomes and events.

mod claim;
mod event;
mod finding;
mod lens;
mod outcome;
mod outline;
mod result;
mod runtime;
mod state;
mod task;
mod validate;
mod worker;

pub use claim::{Claim, Ruling, Verdict};
pub use event::{Event, EventRecord, LaneState};
pub use finding::{Confidence, Finding, Location, Severity};
pub use lens::Lens;
pub use outcome::{Ending, Limit, Outcome, Prices, Spending, Usage};
pub use outline::{Outline, OutlineCounts, OutlineEntry, OutlineKind};
pub use result::{AuditResult, FileCoverage};
pub use runtime::{RuntimeReport, RuntimeResult, RuntimeStatus, RuntimeTask, RuntimeTasks};
pub use state::{AuditState, AuditStatus, ObligationState, REVIEW_EXECUTOR, REVIEW_OBLIGATION};
pub use task::{AuditTask, LineRange, Priority, Tier};
pub use validate::{
    Completeness, Issue, IssueSeverity, Strictness, Validated, reported_error, validate,
    weaknesses_in,
};
pub use worker::{Access, CommandMode, WorkerResult, WorkerStatus, WorkerTask};
