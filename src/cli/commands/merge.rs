//! `merge`: joins what the shards of an audit have left into one store and one report.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use jiff::Timestamp;

use crate::audit::{
    self, Layout, Request, Scope, Session, ShardManifest, ShardOutput, read_baseline,
};
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::run_flags::GateFlags;
use crate::cli::flags::scope::ScopeFlags;
use crate::cli::output::envelope::Reporter;
use crate::cli::output::telemetry::{Telemetry, TelemetryFlags};
use crate::cli::output::terminal;
use crate::config::{Overrides, ProviderName};
use crate::host::Commands;
use crate::plan::ReviewerKind;
use crate::provider::Lanes;
use crate::store::{RunLock, Store};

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
    telemetry: TelemetryFlags,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    args.telemetry.around(common, |telemetry| merge(common, args, telemetry))
}

fn merge(common: &Common, args: &Args, telemetry: &Telemetry) -> anyhow::Result<Exit> {
    let mut layout = common.layout()?;
    telemetry.exempt_from(&mut layout);
    args.report.iter().try_for_each(|path| layout.report_to(path))?;
    let (mut outputs, mut problems) = (Vec::new(), Vec::new());
    for folder in &args.shards {
        match ShardOutput::read(folder) {
            Ok(output) => outputs.push(output),
            Err(error) => {
                problems.push(format!("{error:#}"));
                layout
                    .also_own
                    .extend(folder.canonicalize().ok().filter(|it| !layout.root.starts_with(it)));
            }
        }
    }
    let agreeing = |one: &ShardOutput| {
        outputs.iter().filter(|it| it.manifest.agrees_with(&one.manifest)).count()
    };
    // The settings that most shards share are those of the audit, and the first shard breaks a tie.
    let typical = outputs
        .iter()
        .rev()
        .max_by_key(|it| agreeing(it))
        .with_context(|| format!("no shard can be read: {}", problems.join("; ")))?;
    for folder in outputs.iter().map(|output| output.artifacts.folder()) {
        ensure!(
            folder != layout.artifacts.folder(),
            "{} is a shard and also the place to merge into; give --artifacts-dir another folder",
            folder.display()
        );
        layout.also_own.push(folder.to_owned());
    }
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let scope = whole_audit(
        common,
        layout,
        &typical.manifest,
        Request { baseline, rules_version: typical.manifest.earlier_rules(), ..Request::default() },
    )?;
    audit::check_rules_of(&scope, &typical.manifest)?;
    scope.layout.prepare()?;
    telemetry.begin()?;
    let stores: Vec<_> = outputs.iter().map(|it| it.artifacts.database()).collect();
    let lock = RunLock::acquire(&scope.layout.artifacts, Timestamp::now())?;
    Store::seed_from_shards(&scope.layout.artifacts.database(), &stores)?;
    drop(lock);
    let session = Session::open(&scope, Timestamp::now())?;
    record_scope(&scope.layout, &typical.manifest)?;
    let closing = audit::join_shards(&scope, &session, &outputs, problems)?;
    scope.warnings.iter().chain(&closing.warnings).for_each(terminal::warning);
    let finished = session.finish(&scope, &closing, Timestamp::now())?;
    let commands = Commands::new(&scope.layout, common.carried()?)?;
    let reporter = Reporter { common, commands, gate: args.gate.gate(), has_imported: true };
    telemetry.tell(&scope, &finished.report, reporter.gate);
    let exit = reporter.tell(&scope, &finished.report, finished.state.clone(), None)?;
    if exit.accepts_findings() {
        session.accept(&finished)?;
    }
    Ok(exit)
}

fn record_scope(layout: &Layout, manifest: &ShardManifest) -> anyhow::Result<()> {
    let scope = manifest.scope.clone();
    let paths: Vec<_> = scope.paths.iter().map(|path| layout.root.join(path)).collect();
    let (include, exclude) = (scope.include, scope.exclude);
    ScopeFlags { include, exclude, lens: scope.lenses, since: scope.since }
        .record(layout, &paths, None)
}

/// Surveys the whole audit of which the shards were parts.
fn whole_audit(
    common: &Common,
    layout: Layout,
    manifest: &ShardManifest,
    request: Request,
) -> anyhow::Result<Scope> {
    let (scope, kind) = (manifest.scope.clone(), manifest.reviewer_kind);
    let providers = Vec::from_iter((kind == ReviewerKind::Rules).then_some(ProviderName::Builtin));
    let mut settings =
        common.settings(&layout, &Overrides { providers, ..Overrides::default() })?;
    (settings.include, settings.exclude, settings.lenses) =
        (scope.include, scope.exclude, scope.lenses);
    (settings.custom_lenses, settings.verify, settings.max_file_bytes) =
        (scope.custom_lenses, scope.verify, scope.max_file_bytes);
    let mut lanes = match kind {
        ReviewerKind::Rules => Lanes::from_settings(&settings, &layout.root)?,
        ReviewerKind::Model => Lanes::for_host(&settings, &layout.root)?,
    };
    lanes.lacks_agent = manifest.lacks_agent;
    let paths: Vec<_> = scope.paths.iter().map(|path| layout.root.join(path)).collect();
    audit::survey(layout, settings, lanes, Request { paths, since: scope.since, ..request })
}
