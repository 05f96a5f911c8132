//! `install` and `install-host`: set agent hosts up to drive an audit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::builder::PossibleValuesParser;
use serde::Serialize;

use crate::audit::Layout;
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::output::terminal;
use crate::host::install::{self, Change, Host, HostEntry, Hosts, Paths, Plan, Setup};
use crate::support::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    hosts: HostFlag,
    /// Write the user-level command of claude-code, codex and opencode, and nothing in the repository
    #[arg(long)]
    global: bool,
    /// Only list what would change
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct HostFlag {
    /// The hosts, with commas between them; copilot is vscode
    #[arg(long, value_delimiter = ',', value_parser = host_names())]
    host: Vec<String>,
}

fn host_names() -> PossibleValuesParser {
    let hosts = Host::all().into_iter().map(<&str>::from);
    PossibleValuesParser::new(["all"].into_iter().chain(hosts).chain(["copilot"]))
}

impl HostFlag {
    pub fn chosen(&self) -> Option<Hosts> {
        let hosts = self.host.iter().flat_map(|name| match name.as_str() {
            "all" => Host::all(),
            "copilot" => [Host::Vscode].into(),
            name => name.parse::<Host>().into_iter().collect(),
        });
        Some(hosts.collect()).filter(|hosts: &Hosts| !hosts.is_empty())
    }

    /// As it was typed, or else the hosts that were taken for it.
    pub fn shown(&self, hosts: &Hosts) -> String {
        if self.host.is_empty() { Host::names(hosts) } else { self.host.join(",") }
    }
}

#[derive(Serialize)]
struct Installed<'a> {
    host: String,
    dry_run: bool,
    /// Absent with `--global`.
    #[serde(flatten)]
    repository: Option<Repository<'a>>,
    /// What changed, or would.
    files: Vec<Change>,
    slash_command_surfaces: BTreeMap<Host, PathBuf>,
    instruction_surfaces: BTreeMap<Host, PathBuf>,
    mcp_surfaces: BTreeMap<Host, PathBuf>,
    host_guidance: Vec<&'a HostEntry>,
    unsupported_hosts: Hosts,
    next_steps: Vec<String>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Repository<'a> {
    #[serde(flatten)]
    paths: &'a Paths,
    // The sources are built in, so the installed copies are the only files.
    source_prompt_path: &'a Path,
    source_skill_path: &'a Path,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let hosts = args.hosts.chosen().unwrap_or_else(Host::all);
    if args.global {
        let mut installed = carry_out(&Plan::global(&hosts)?, &hosts, args)?;
        let step = "In any repository, type /audit-code ($audit-code in Codex).";
        installed.next_steps.push(step.to_owned());
        common.emit(&installed, describe)?;
        return Ok(Exit::Success);
    }
    let Setup { hosts, plan, manifest, .. } = &set_up(common, Some(hosts))?;
    let mut installed = carry_out(plan, hosts, args)?;
    installed.repository = Some(Repository {
        paths: &manifest.paths,
        source_prompt_path: &manifest.paths.installed_prompt_path,
        source_skill_path: &manifest.paths.installed_skill_path,
    });
    for entry in manifest.hosts.iter().filter(|entry| hosts.contains(&entry.host)) {
        let (label, steps) = (&entry.guidance.label, entry.guidance.steps.join(" "));
        installed.next_steps.push(format!("{label}: {steps}"));
        installed.host_guidance.push(entry);
    }
    common.emit(&installed, describe)?;
    Ok(Exit::Success)
}

pub fn set_up(common: &Common, hosts: Option<Hosts>) -> anyhow::Result<Setup> {
    let layout = common.layout()?;
    ensure!(
        layout.artifacts.folder() == Layout::resolve(&layout.root, None)?.artifacts.folder(),
        "the installed commands and permissions are for <root>/.audit-artifacts; give \
         --artifacts-dir to next-step or mcp instead"
    );
    Setup::new(&layout.root, hosts)
}

/// Shows the warnings about a plan, and returns them.
pub fn warn(plan: &Plan) -> Vec<String> {
    let warnings: Vec<_> = plan.warnings().into_iter().chain(install::path_warning()).collect();
    warnings.iter().for_each(terminal::warning);
    warnings
}

fn carry_out<'a>(plan: &Plan, hosts: &Hosts, args: &Args) -> anyhow::Result<Installed<'a>> {
    let files = plan.changes()?;
    if !args.dry_run {
        install::apply(&files)?;
    }
    Ok(Installed {
        host: args.hosts.shown(hosts),
        dry_run: args.dry_run,
        repository: None,
        files,
        slash_command_surfaces: plan.surfaces(&["command", "skill"]),
        instruction_surfaces: plan.surfaces(&["instructions", "project_template"]),
        mcp_surfaces: plan.surfaces(&["mcp_config", "mcp_guide", "bundle"]),
        host_guidance: Vec::new(),
        unsupported_hosts: hosts - &plan.hosts(),
        next_steps: Vec::new(),
        warnings: warn(plan),
    })
}

fn describe(installed: &Installed) -> String {
    let files = text::count(installed.files.len(), "file");
    let mut lines = vec![match (installed.files.is_empty(), installed.dry_run) {
        (true, _) => "Everything is up to date.".to_owned(),
        (false, true) => format!("Would change {files}:"),
        (false, false) => format!("Changed {files}:"),
    }];
    let root = installed.repository.as_ref().map(|it| &it.paths.repo_root);
    for Change { path, mode, .. } in &installed.files {
        let path = root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path);
        lines.push(format!("  {mode}  {}", path.display()));
    }
    if !installed.dry_run {
        lines.push(String::new());
        lines.extend_from_slice(&installed.next_steps);
    }
    text::join(lines.iter().map(|line| text::printable(line)), "\n")
}
