//! `doctor`: what is installed and what is wrong, without spending a token.

use std::path::PathBuf;

use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;
use strum::VariantArray;

use crate::audit::Layout;
use crate::cli::exit::Exit;
use crate::cli::flags::common::{Common, LaneFlags};
use crate::cli::limits;
use crate::cli::output::terminal;
use crate::config::{LaneSettings, ProviderName, Settings};
use crate::provider::agent::{Agent, launch};
use crate::provider::{Lane, Lanes};
use crate::quota::{self, Learned};
use crate::support::text;
use crate::support::time::{self, IsoTime};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    lanes: LaneFlags,
}

#[derive(Serialize)]
struct Diagnosis {
    /// Whether a run with these settings could start.
    ok: bool,
    config_files: Vec<PathBuf>,
    errors: Vec<String>,
    warnings: Vec<String>,
    providers: Vec<LaneCheck>,
}

#[derive(Serialize)]
struct LaneCheck {
    provider: ProviderName,
    lane: String,
    /// Whether a run would use it.
    selected: bool,
    usable: bool,
    program: Option<PathBuf>,
    version: Option<String>,
    /// The flags and features that we need and it lacks.
    lacks: Vec<String>,
    problem: Option<String>,
    notes: Vec<String>,
    cooldown_until: Option<IsoTime>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let diagnosis = diagnose(common, &common.layout()?, args);
    common.emit(&diagnosis, |diagnosis| terminal::fit(&describe(diagnosis)))?;
    Ok(if diagnosis.ok { Exit::Success } else { Exit::Failure })
}

fn diagnose(common: &Common, layout: &Layout, args: &Args) -> Diagnosis {
    let (settings, config_files, mut errors, mut warnings) =
        match common.load(layout, &args.lanes.overrides()) {
            Ok(loaded) => (loaded.settings, loaded.files, Vec::new(), lines(&loaded.warnings)),
            Err(invalid) => {
                (Settings::default(), Vec::new(), lines(&invalid.errors), lines(&invalid.warnings))
            }
        };
    let mut selected = Vec::new();
    match Lanes::from_settings(&settings, &layout.root) {
        Ok(lanes) => {
            if lanes.lacks_agent { &mut errors } else { &mut warnings }.extend(lanes.note);
            selected = lanes.all;
        }
        Err(error) => errors.push(format!("{error:#}")),
    }
    let learned = limits::learned_quota().unwrap_or_else(|error| {
        warnings.push(format!("{error:#}"));
        Learned::default()
    });
    let others = Agent::VARIANTS.iter().map(|agent| agent.provider());
    let others = others.filter(|&provider| selected.iter().all(|lane| lane.provider != provider));
    let others: Vec<_> =
        others.filter_map(|it| Lane::new(it, &LaneSettings::default(), &settings).ok()).collect();
    let lanes = selected.into_par_iter().map(|lane| (lane, true));
    let lanes = lanes.chain(others.into_par_iter().map(|lane| (lane, false)));
    let providers: Vec<_> = lanes
        .map(|(lane, selected)| examine(lane, selected, layout, &settings, &learned))
        .collect();
    let ok = errors.is_empty() && providers.iter().all(|it| it.usable || !it.selected);
    Diagnosis { ok, config_files, errors, warnings, providers }
}

fn lines(items: &[impl ToString]) -> Vec<String> {
    items.iter().map(ToString::to_string).collect()
}

fn examine(
    mut lane: Lane,
    selected: bool,
    layout: &Layout,
    settings: &Settings,
    learned: &Learned,
) -> LaneCheck {
    let problem = lane
        .check(&layout.root, settings)
        .and_then(|()| lane.check_server())
        .err()
        .map(|error| format!("{error:#}"));
    let found = lane.agent().filter(|_| lane.launcher().is_none()).and_then(|(agent, own)| {
        let program = launch::locate(agent, own, &layout.root).ok()?;
        Some((launch::probe(agent, &program, own, &settings.env_passthrough), program))
    });
    let (probe, program) = found.unzip();
    let (version, lacks, mut notes) =
        probe.map(|it| (it.version, it.lacks, it.notes)).unwrap_or_default();
    notes.extend(lane.launcher().map(|launcher| {
        let program = launcher.program().display();
        format!("runs through {program}; the far side is checked at each launch, not here")
    }));
    let outlook = quota::describe(&lane.spec, &limits::policy(settings), learned, Timestamp::now());
    LaneCheck {
        provider: lane.provider,
        lane: lane.spec.name,
        selected,
        usable: problem.is_none() && lacks.is_empty(),
        program,
        version,
        lacks,
        problem,
        notes,
        cooldown_until: outlook.cooldown_until.map(IsoTime),
    }
}

fn describe(diagnosis: &Diagnosis) -> String {
    let files = text::join(diagnosis.config_files.iter().map(|file| file.display()), ", ");
    let mut lines = Vec::from_iter((!files.is_empty()).then(|| format!("Config: {files}")));
    lines.extend(diagnosis.errors.iter().map(|error| format!("error: {error}")));
    lines.extend(diagnosis.warnings.iter().map(|warning| format!("note: {warning}")));
    for check in &diagnosis.providers {
        let name = check.lane.trim_end_matches("/*");
        lines.push(format!(
            "{name}: {}{}",
            state(check),
            if check.selected { " (selected)" } else { "" }
        ));
        let version = check.version.as_deref().unwrap_or("unknown");
        let details = [
            check.program.as_ref().map(|it| format!("{}, version {version}", it.display())),
            (!check.lacks.is_empty())
                .then(|| format!("lacks {}; upgrade it", check.lacks.join(", "))),
            check.problem.clone(),
            check.cooldown_until.map(|until| format!("cooling down until {}", time::iso(until.0))),
        ];
        let details = details.into_iter().flatten().chain(check.notes.iter().cloned());
        lines.extend(details.map(|detail| format!("  {detail}")));
    }
    lines.push("The logins of agents are not tested, as that would spend tokens.".to_owned());
    text::join(lines.iter().map(|line| text::printable(line)), "\n")
}

fn state(check: &LaneCheck) -> &'static str {
    let is_api = matches!(check.provider, ProviderName::AnthropicApi | ProviderName::OpenaiApi);
    match check.program {
        _ if check.usable => "ready",
        Some(_) if !check.lacks.is_empty() => "too old",
        None if !is_api => "not found",
        _ => "not usable",
    }
}
