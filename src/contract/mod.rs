//! Wire types and their validation, outcomes and events.

mod lens;
mod outcome;
mod result;
mod task;

pub use lens::Lens;
pub use outcome::{Ending, Outcome, Usage};
pub use result::{AuditResult, Confidence, FileCoverage, Finding, Location, Severity};
pub use task::{AuditTask, Priority};
