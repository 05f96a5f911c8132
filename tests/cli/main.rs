//! `audit-code` as its users see it: the real binary, in scratch repositories.
//!
//! One crate with a module per topic, since each test crate is linked on its own.

mod analyzers;
mod api;
mod bad_input;
mod batch;
mod builtin;
mod changes;
mod circles;
mod concurrency;
mod context;
mod cycles;
#[cfg(target_os = "linux")]
mod dispatch;
mod endings;
mod faults;
mod git;
mod guide;
mod harness;
mod histories;
mod imports;
mod install;
mod json_files;
mod keeper;
#[cfg(target_os = "linux")]
mod kills;
mod lanes;
mod large_files;
#[cfg(target_os = "linux")]
mod launchers;
mod layers;
mod leads;
mod links;
mod manual;
mod mcp;
mod named_runs;
mod nights;
mod odd_repositories;
mod older_scripts;
mod operations;
mod outputs;
mod own_rules;
mod panics;
mod planning;
mod publish;
mod quota;
mod recipes;
mod reports;
mod resume;
mod retries;
mod runtime;
mod saved_files;
#[cfg(target_os = "linux")]
mod scope;
mod shards;
mod signals;
mod since;
mod steps;
mod team;
mod template;
mod throttles;
mod triage;
mod untrusted;
mod upgrade;
mod upkeep;
mod verification;
