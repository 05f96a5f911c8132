//! Runs a worker under a keeper, so that nothing it starts outlives it.
//!
//! The keeper is this binary, started once for each worker. Its stdin is a *lifeline* from the
//! supervisor: however that closes, the keeper ends the worker's whole tree. What the worker wrote
//! and how it ended go to the attempt's folder, so a finished result outlives the supervisor.

mod exit;
mod folder;
mod keeper;
mod protocol;
mod running;
mod sweep;
mod table;
mod tree;

pub use exit::{CutShort, Exit, Status};
pub use folder::{Transcript, log_name, read_transcript};
pub use keeper::run_if_keeper;
pub use protocol::{Progress, Stream};
pub use running::{Running, WorkerCommand, own_program, spawn};
pub use sweep::sweep;
