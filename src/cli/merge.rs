//! `merge`: joins what the shards of an audit have left into one store and one report.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use jiff::Timestamp;

use super::common::Common;
use super::envelope::Outlet;
use super::monitor::{Monitor, MonitorFlags};
use super::run_flags::GateFlags;
use super::scope::ScopeFlags;
use super::survey::survey;
use super::{Exit, terminal};
use crate::audit::{Audit, Closing, ShardManifest, ShardOutput, Site, read_baseline};
use crate::config::{Overrides, ProviderName};
use crate::host::Commands;
use crate::plan::ReviewerKind;
use crate::provider::Roster;
use crate::store::RunLock;

#[derive(clap::Args)]
pub struct Args {
    /// The artifacts directories of the shards
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    gate: GateFlags,
    /// Tell what is new against this earlier audit-findings.json
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    baseline: Option<PathBuf>,
    /// Where the Markdown report goes [default: <root>/audit-report.md]
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    report: Option<PathBuf>,
    #[command(flatten)]
    monitor: MonitorFlags,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    args.monitor.around(common, |monitor| merge(common, args, monitor))
}

fn merge(common: &Common, args: &Args, monitor: &Monitor) -> anyhow::Result<Exit> {
    let mut site = common.site()?;
    monitor.exempt_from(&mut site);
    args.report.iter().try_for_each(|path| site.report_to(path))?;
    let (mut outputs, mut problems) = (Vec::new(), Vec::new());
    for folder in &args.shards {
        match ShardOutput::read(folder) {
            Ok(output) => outputs.push(output),
            Err(error) => {
                problems.push(format!("{error:#}"));
                site.also_own
                    .extend(folder.canonicalize().ok().filter(|it| !site.root.starts_with(it)));
            }
        }
    }
    let kin = |one: &ShardOutput| {
        outputs.iter().filter(|it| it.manifest.agrees_with(&one.manifest)).count()
    };
    let typical = outputs
        .iter()
        .rev()
        .max_by_key(|it| kin(it))
        .with_context(|| format!("no shard can be read: {}", problems.join("; ")))?;
    for folder in outputs.iter().map(|output| output.artifacts.folder()) {
        ensure!(
            folder != site.artifacts.folder(),
            "{} is a shard and also the place to merge into; give --artifacts-dir another folder",
            folder.display()
        );
        site.also_own.push(folder.to_owned());
    }
    let mut audit = whole_audit(common, site, &typical.manifest)?;
    audit.check_rules_of(&typical.manifest)?;
    audit.references.baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    audit.site.prepare()?;
    monitor.begin()?;
    let now = Timestamp::now();
    let _lock = RunLock::acquire(&audit.site.artifacts, now)?;
    audit.record_shard()?;
    record_scope(&audit.site, &typical.manifest)?;
    let (mut store, run) = audit.join_shards(&outputs, problems, now)?;
    audit.inventory.warnings.iter().for_each(terminal::warning);
    let stopped_by = Some("its shard did not finish; run that shard again".to_owned());
    let (report, state) = audit.close(&mut store, &Closing { run, stopped_by })?;
    let commands = Commands::new(&audit.site, common.carried()?)?;
    let outlet = Outlet { common, commands, gate: args.gate.gate(), has_imported: true };
    monitor.tell(&audit, &report, outlet.gate);
    let exit = outlet.tell(&audit, &report, state, None)?;
    if exit != Exit::Findings {
        audit.accept(&mut store, run)?;
    }
    Ok(exit)
}

fn record_scope(site: &Site, manifest: &ShardManifest) -> anyhow::Result<()> {
    let scope = manifest.scope.clone();
    let paths: Vec<_> = scope.paths.iter().map(|path| site.root.join(path)).collect();
    let (include, exclude) = (scope.include, scope.exclude);
    ScopeFlags { include, exclude, lens: scope.lenses, since: scope.since }
        .record(site, &paths, None)
}

/// The whole of which the shards were parts.
fn whole_audit(common: &Common, site: Site, manifest: &ShardManifest) -> anyhow::Result<Audit> {
    let (scope, kind) = (manifest.scope.clone(), manifest.reviewer_kind);
    let providers = Vec::from_iter((kind == ReviewerKind::Rules).then_some(ProviderName::Builtin));
    let mut settings = common.settings(&site, &Overrides { providers, ..Overrides::default() })?;
    (settings.include, settings.exclude, settings.lenses) =
        (scope.include, scope.exclude, scope.lenses);
    (settings.custom_lenses, settings.verify, settings.max_file_bytes) =
        (scope.custom_lenses, scope.verify, scope.max_file_bytes);
    let mut roster = match kind {
        ReviewerKind::Rules => Roster::from_settings(&settings, &site.root)?,
        ReviewerKind::Model => Roster::for_host(&settings, &site.root)?,
    };
    roster.lacks_agent = manifest.lacks_agent;
    let paths: Vec<_> = scope.paths.iter().map(|path| site.root.join(path)).collect();
    survey(site, settings, roster, &paths, scope.since.as_deref())
}
