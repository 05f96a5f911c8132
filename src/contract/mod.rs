//! Wire types and their validation, outcomes and events.

mod event;
mod lens;
mod state;
mod worker;
mod outcome;
mod result;
mod task;
mod validate;

pub use event::{Event, EventRecord, LaneState};
pub use lens::Lens;
pub use state::{AuditState, AuditStatus, ObligationState, REVIEW_EXECUTOR, REVIEW_OBLIGATION};
pub use worker::{Access, CommandMode, WorkerResult, WorkerStatus, WorkerTask};
pub use outcome::{Ending, Outcome, Usage};
pub use result::{AuditResult, Confidence, FileCoverage, Finding, Location, Severity};
pub use task::{AuditTask, Priority};
pub use validate::{Completeness, Issue, IssueSeverity, Strictness, Validated, validate};
