//! The one path from an answer to the store: validate, ground, commit.

mod analyses;
mod facts;
mod handed_in;
mod recovery;
mod reply;
mod scrub;
mod sightings;
mod waiting;
mod work_tree;

pub use analyses::{Imported, import_analyses};
pub use facts::facts_of;
pub use handed_in::{
    Collected, FailedTask, Submission, collect, file_results, is_settled, open_packets,
    record_rejection, result_of, take,
};
pub use recovery::recover;
pub use reply::{Intake, Receipt, ingest, set_aside};
pub use scrub::{scrub, scrub_review_run};
#[cfg(test)]
pub use waiting::Waiting;
pub use work_tree::WorkTree;
