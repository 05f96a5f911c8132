//! One audit of one repository: its scope, the functions that plan, track and report, and the
//! session that every way of driving an audit goes through.

mod baseline;
mod briefing;
mod dismissals;
mod edits;
mod flows_left;
mod forecast;
mod introduced;
mod layout;
mod listing;
mod manifest;
mod merge;
mod outputs;
mod packing;
mod passes;
mod plan_files;
mod planner;
mod provenance;
mod recheck;
mod reporting;
mod rules;
mod runtime;
mod scope;
mod second_opinions;
mod selection;
mod session;
mod settings;
mod shards;
mod since;
mod survey;
mod tracker;
mod triage;

pub use baseline::read_baseline;
pub use briefing::briefing;
pub use dismissals::{Dismissals, DismissalsEditor};
pub use forecast::{Prospect, forecast};
pub use layout::Layout;
pub use listing::{Listing, Query};
pub use manifest::{ShardManifest, ShardOutput};
pub use merge::{check_rules_of, join_shards};
#[cfg(test)]
pub use outputs::RunLedger;
pub use outputs::{blockers, export_run_ledger, root_in_checkout};
pub use packing::read_in_parts;
pub use plan_files::export_plan;
pub use planner::preview;
pub use recheck::{RecheckState, Rechecked};
pub use reporting::Closing;
pub use runtime::{Updates, run_tests, update_runtime};
pub use scope::Scope;
pub use session::{Finished, Session};
pub use settings::load_settings;
pub use survey::{Request, ShardRequest, read_tree, survey};
pub use triage::{Item, State, Triage, complete_id};
