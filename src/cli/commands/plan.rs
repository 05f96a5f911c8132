//! `plan`: what a run would review, and what that would take. It launches nothing.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;

use crate::audit::{self, Prospect, Scope};
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::survey::SurveyFlags;
use crate::cli::limits;
use crate::contract::{Lens, REVIEW_OBLIGATION, Tier};
use crate::plan::{Packet, ReviewerKind};
use crate::quota;
use crate::store::Store;
use crate::support::{text, time};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    survey: SurveyFlags,
    /// Only these files and folders
    paths: Vec<PathBuf>,
    /// Plan as if nothing had been reviewed
    #[arg(long)]
    fresh: bool,
}

#[derive(Serialize)]
pub struct Plan {
    artifacts_dir: PathBuf,
    selected_executor: &'static str,
    progress_summary: String,
    next_likely_step: &'static str,
    /// Empty if no agent is named, and a run would only apply the free rules.
    lanes: Vec<String>,
    files_in_scope: usize,
    lines_in_scope: u64,
    files_to_review: usize,
    /// Files and whole folders, by reason.
    excluded: BTreeMap<String, usize>,
    unreadable: BTreeMap<String, usize>,
    packet_count: usize,
    task_count: usize,
    packets_by_tier: BTreeMap<Tier, usize>,
    files_by_lens: BTreeMap<Lens, usize>,
    /// Of the prompts. An agent that reads more files uses more.
    estimated_tokens: u64,
    /// Files too large for the model's context. Each is reviewed in parts.
    read_in_parts: Vec<String>,
    estimated_cost_usd: Option<f64>,
    /// From reviews that need no tools to ones with tool turns, long reasoning and verification.
    estimated_cost_range_usd: Option<[f64; 2]>,
    estimated_seconds: Option<u64>,
    artifact_paths: Vec<PathBuf>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let scope = args.survey.for_model_review(common, &args.paths)?;
    let store = Store::open_if_present(&scope.layout.artifacts.database())?;
    let packets = audit::preview(&scope, store.as_ref().filter(|_| !args.fresh))?;
    scope.layout.artifacts.create()?;
    audit::export_plan(&scope, &packets)?;
    args.survey.scope.record(&scope.layout, &args.paths, None)?;
    common.emit(&summarize(&scope, &packets, store.as_ref())?, describe)?;
    Ok(Exit::Success)
}

/// The plan of `scope`. Nothing is written.
pub fn of(scope: &Scope, fresh: bool) -> anyhow::Result<Plan> {
    let store = Store::open_if_present(&scope.layout.artifacts.database())?;
    summarize(scope, &audit::preview(scope, store.as_ref().filter(|_| !fresh))?, store.as_ref())
}

fn tally<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn summarize(scope: &Scope, packets: &[Packet], store: Option<&Store>) -> anyhow::Result<Plan> {
    let (learned, policy) =
        (limits::learned_quota().unwrap_or_default(), limits::policy(&scope.settings));
    let mut prospects = Vec::new();
    for lane in scope.lanes.all.iter().filter(|it| it.reviewer_kind() == ReviewerKind::Model) {
        let outlook = quota::describe(&lane.spec, &policy, &learned, Timestamp::now());
        let history =
            store.map(|store| store.history(&lane.spec.name, lane.prompt_tokens)).transpose()?;
        let window = if outlook.at_limit { outlook.opening_window } else { lane.spec.ceiling };
        prospects.push(Prospect { lane, history: history.unwrap_or_default(), window });
    }
    let forecast =
        (!prospects.is_empty()).then(|| audit::forecast(packets, &prospects, &scope.settings));
    let forecast = forecast.unwrap_or_default();
    let files = || packets.iter().flat_map(|packet| &packet.files);
    let (excluded, unreadable) = scope.omissions();
    let tiers: Vec<_> = packets.par_iter().map(Packet::tier).collect();
    let tokens =
        |(it, &tier): (&Packet, _)| it.estimated_tokens().min(scope.lanes.prompt_tokens(tier));
    Ok(Plan {
        artifacts_dir: scope.layout.artifacts.folder().to_owned(),
        selected_executor: "planning_executor",
        progress_summary: format!("Planned {}.", text::count(packets.len(), "packet")),
        next_likely_step: if packets.is_empty() { "synthesis_current" } else { REVIEW_OBLIGATION },
        lanes: prospects.iter().map(|prospect| prospect.lane.reviewer()).collect(),
        files_in_scope: scope.reviewed_files().count(),
        lines_in_scope: scope.reviewed_files().map(|file| u64::from(file.lines)).sum(),
        files_to_review: HashSet::<_>::from_iter(
            packets.iter().filter(|it| it.is_review()).flat_map(|it| it.paths()),
        )
        .len(),
        excluded: tally(excluded.into_iter().map(|skipped| skipped.reason)),
        unreadable: tally(unreadable.into_iter().map(|skipped| skipped.reason)),
        packet_count: packets.len(),
        task_count: packets.par_iter().map(|packet| packet.lenses().len()).sum(),
        packets_by_tier: tally(tiers.iter().copied()),
        files_by_lens: tally(files().flat_map(|file| file.lenses.iter().cloned())),
        estimated_tokens: packets.par_iter().zip(&tiers).map(tokens).sum(),
        read_in_parts: audit::read_in_parts(scope).into_iter().map(str::to_owned).collect(),
        estimated_cost_usd: forecast.cost_usd,
        estimated_cost_range_usd: forecast.cost_range_usd,
        estimated_seconds: forecast.duration.map(|duration| duration.as_secs()),
        artifact_paths: scope.layout.artifacts.plan_files().into(),
    })
}

pub fn describe(plan: &Plan) -> String {
    fn counted<T: ToString>(counts: &BTreeMap<T, usize>) -> Vec<String> {
        let mut counts: Vec<_> = counts.iter().collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        counts.iter().map(|(name, count)| format!("{count:>6} {}", name.to_string())).collect()
    }
    let figure = |count: usize, words: String| vec![format!("{count:>6} {words}")];
    let plural = |count: u64| if count == 1 { "" } else { "s" };
    let files =
        |count: usize, rest: &str| figure(count, format!("file{}{rest}", plural(count as u64)));
    let lines = plan.lines_in_scope;
    let tiers = plan.packets_by_tier.iter().rev().map(|(tier, count)| format!("{count} {tier}"));
    let tiers = match plan.packet_count {
        0 => String::new(),
        _ => format!("({})", text::join(tiers, ", ")),
    };
    let unknown = |how: &str| match plan.lanes.is_empty() {
        true => "none with the builtin rules; --provider names an agent".to_owned(),
        false => format!("unknown until a first run{how}"),
    };
    let cost =
        plan.estimated_cost_range_usd.map(|range| text::join(range.map(text::dollars), " to "));
    let time =
        plan.estimated_seconds.map(|it| format!("about {}", time::human(Duration::from_secs(it))));
    let time = time.or((!plan.lanes.is_empty()).then(|| unknown("")));
    let rows = [
        (
            "In scope",
            files(
                plan.files_in_scope,
                &format!(", {} line{}", text::magnitude(lines), plural(lines)),
            ),
        ),
        ("Excluded", counted(&plan.excluded)),
        ("Unreadable", counted(&plan.unreadable)),
        ("To review", files(plan.files_to_review, " that no model has reviewed")),
        ("In parts", plan.read_in_parts.iter().map(|path| format!("{:6} {path}", "")).collect()),
        ("Lenses", counted(&plan.files_by_lens)),
        ("Packets", figure(plan.packet_count, tiers)),
        ("Tokens", vec![format!("{:>6} in the prompts", text::magnitude(plan.estimated_tokens))]),
        ("Cost", vec![cost.unwrap_or_else(|| unknown(", or a price in quota.models"))]),
        ("Time", time.into_iter().collect()),
        ("Written to", vec![plan.artifacts_dir.display().to_string()]),
    ];
    let lines = rows.iter().flat_map(|(label, lines)| {
        let labels = std::iter::once(*label).chain(std::iter::repeat(""));
        labels
            .zip(lines)
            .map(|(label, line)| format!("{label:<11}{}", text::printable(line.trim_end())))
    });
    text::join(lines, "\n")
}
