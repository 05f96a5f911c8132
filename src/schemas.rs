//! Keeps `schemas/` in step with the wire types, and the reference pages with the flags and the settings.
//! `UPDATE_SCHEMAS=1 cargo test schemas` rewrites them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use schemars::{Schema, schema_for};

use crate::contract::{
    AuditResult, AuditState, AuditTask, EventRecord, Finding, WorkerResult, WorkerTask,
};

use crate::host::{self, dispatch};

fn generated() -> BTreeMap<String, String> {
    let schemas: Vec<(&str, Schema)> = vec![
        ("active-dispatch", schema_for!(dispatch::ActiveDispatch)),
        ("audit-tasks", schema_for!(Vec<AuditTask>)),
        ("dispatch-plan", schema_for!(Vec<dispatch::PlanEntry>)),
        ("dispatch-quota", schema_for!(dispatch::DispatchQuota)),
        ("dispatch-result-map", schema_for!(dispatch::ResultMap)),
        ("dispatch-status", schema_for!(host::DispatchStatus)),
        ("dispatch-warnings", schema_for!(Vec<dispatch::Warning>)),
        ("failed-tasks", schema_for!(Vec<crate::ingest::FailedTask>)),
        ("graph-bundle", schema_for!(crate::plan::GraphBundle)),
        ("run-status", schema_for!(crate::store::RunStatus)),
        ("merge-result", schema_for!(host::merge::Merged)),
        ("operator-handoff", schema_for!(host::Handoff)),
        ("retry-dispatch", schema_for!(host::merge::RetryDispatch)),
        ("run-ledger", schema_for!(crate::audit::RunLedger)),
        ("step", schema_for!(host::Step)),
        ("audit-findings", schema_for!(crate::report::Report)),
        ("audit-result", schema_for!(AuditResult)),
        ("audit-results", schema_for!(Vec<AuditResult>)),
        ("audit-state", schema_for!(AuditState)),
        ("audit-task", schema_for!(AuditTask)),
        ("batch-index", schema_for!(crate::report::BatchIndex)),
        ("shard", schema_for!(crate::audit::ShardManifest)),
        ("dismissals", schema_for!(crate::audit::Dismissals)),
        ("envelope", schema_for!(crate::cli::Envelope)),
        ("event", schema_for!(EventRecord)),
        ("file-anchors", schema_for!(crate::contract::Outline)),
        ("finding", schema_for!(Finding)),
        ("install-manifest", schema_for!(crate::host::install::Manifest)),
        ("plan-metrics", schema_for!(crate::plan::PlanMetrics)),
        ("review-packet", schema_for!(crate::plan::ReviewPacket)),
        ("review-packets", schema_for!(Vec<crate::plan::ReviewPacket>)),
        ("attempt", schema_for!(crate::store::Attempt)),
        ("held-back", schema_for!(Vec<String>)),
        ("last-scope", schema_for!(crate::cli::LastScope)),
        ("launcher", schema_for!(crate::provider::LaunchStage)),
        ("learned-quota", schema_for!(crate::quota::Versioned)),
        ("offered", schema_for!(host::Offered)),
        ("progress", schema_for!(crate::cli::Tally)),
        ("review-run", schema_for!(crate::store::ReviewRun)),
        ("rounds", schema_for!(host::Rounds)),
        ("waiting", schema_for!(crate::ingest::Waiting)),
        ("worker-exit", schema_for!(crate::process::Exit)),
        ("runtime-validation-report", schema_for!(crate::contract::RuntimeReport)),
        ("runtime-validation-tasks", schema_for!(crate::contract::RuntimeTasks)),
        ("session-config", crate::config::schema()),
        ("worker-result", schema_for!(WorkerResult)),
        ("worker-task", schema_for!(WorkerTask)),
    ];
    let file = |(name, schema)| {
        (format!("{name}.schema.json"), serde_json::to_string_pretty(&schema).unwrap() + "\n")
    };
    schemas.into_iter().map(file).collect()
}

#[test]
fn the_shipped_schemas_are_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas");
    let generated = generated();
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        fs::create_dir_all(&folder).unwrap();
        generated.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }
    let shipped = fs::read_dir(&folder).unwrap().map(|entry| {
        let entry = entry.unwrap();
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())
    });
    let shipped = shipped.filter(|(name, _)| name != "README.md");
    let current = shipped.collect::<BTreeMap<_, _>>() == generated;
    assert!(current, "schemas/ is stale: run UPDATE_SCHEMAS=1 cargo test schemas");
}

#[test]
fn the_reference_pages_are_current() {
    for (name, generated) in [
        ("docs/commands.md", crate::cli::reference::markdown()),
        ("docs/configuration.md", crate::config::reference::markdown()),
    ] {
        let page = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            fs::write(&page, &generated).unwrap();
        }
        let current = fs::read_to_string(page).unwrap() == generated;
        assert!(current, "{name} is stale: run UPDATE_SCHEMAS=1 cargo test schemas");
    }
}
