//! One model of an audit's results, and its views.

mod batch;
mod code_quality;
pub mod escape;
pub mod html;
mod markdown;
mod model;
mod sarif;
mod short;
mod task;
mod test_evidence;

pub use batch::{BatchEntry, BatchIndex};
pub use code_quality::code_quality;
pub use markdown::{MARKDOWN_MARKER, markdown};
#[cfg(test)]
use model::fixtures;
pub use model::{
    Basis, Comparison, CoverageLists, Gate, Report, Reviewed, Since, Skipped, Status, by_reason,
};
pub use sarif::sarif;
pub use short::ShortReport;
pub use task::task;
pub use test_evidence::TestEvidence;
