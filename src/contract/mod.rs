//! Wire types and their validation, outcomes and events.

mod anchors;
mod claim;
mod event;
mod lens;
mod outcome;
mod result;
mod runtime;
mod state;
mod task;
mod validate;
mod worker;

pub use anchors::{Anchor, AnchorCounts, AnchorKind, FileAnchors};
pub use claim::{Claim, Ruling, Verdict};
pub use event::{Event, EventRecord, LaneState};
pub use lens::Lens;
pub use outcome::{Ending, Outcome, Spending, Usage};
pub use result::{AuditResult, Confidence, FileCoverage, Finding, Location, Severity};
pub use runtime::{RuntimeReport, RuntimeResult, RuntimeStatus, RuntimeTask, RuntimeTasks};
pub use state::{AuditState, AuditStatus, ObligationState, REVIEW_EXECUTOR, REVIEW_OBLIGATION};
pub use task::{AuditTask, Priority, Tier};
pub use validate::{
    Completeness, Issue, IssueSeverity, Strictness, Validated, validate, weaknesses_in,
};
pub use worker::{Access, CommandMode, WorkerResult, WorkerStatus, WorkerTask};
