//! Wire types and their validation, outcomes and events.

mod lens;
mod outcome;
mod result;
mod task;
mod validate;

pub use lens::Lens;
pub use outcome::{Ending, Outcome, Usage};
pub use result::{AuditResult, Confidence, FileCoverage, Finding, Location, Severity};
pub use task::{AuditTask, Priority};
pub use validate::{Completeness, Issue, IssueSeverity, Strictness, Validated, validate};
