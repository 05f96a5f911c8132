//! The four actors of a headless run. They carry out decisions that are made elsewhere.
//!
//! An attempt goes round one loop: the Scheduler admits it, the Supervisor starts a
//! ProviderWorker, the Ingestor judges and stores the reply, and the Scheduler settles it.

mod backlog;
mod context;
mod events;
mod ingestor;
mod messages;
mod provider_worker;
mod scheduler;
mod shared_quota;
mod supervisor;
mod work;

pub use context::{RunContext, Target};
pub use events::Events;
pub use supervisor::{Finish, run};
