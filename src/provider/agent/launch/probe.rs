//! Asks an installed agent for its version and its help, which costs no tokens.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail};

use super::environment::Environment;
use super::invocation::Requirements;
use crate::config::AgentSettings;
use crate::process::{self, Progress, Status, Transcript, WorkerCommand};
use crate::provider::agent::{Agent, claude, codex, opencode};
use crate::provider::ending::one_line;

/// opencode needs a second of processor time to print its version.
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct NotRunnable(String);

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Probe {
    pub version: Option<String>,
    /// The flags and features that we need, and that it provably lacks.
    pub lacks: Vec<String>,
    /// What could not be told.
    pub notes: Vec<String>,
}

pub(super) fn requirements(agent: Agent) -> &'static Requirements {
    match agent {
        Agent::ClaudeCode => &claude::command::REQUIREMENTS,
        Agent::Opencode => &opencode::command::REQUIREMENTS,
        Agent::Codex => &codex::command::REQUIREMENTS,
    }
}

pub fn probe(
    agent: Agent,
    program: &Path,
    settings: &AgentSettings,
    env_passthrough: &[String],
) -> Probe {
    examine(requirements(agent), |args| ask(program, args, settings, env_passthrough))
}

/// Fails only for a program that cannot run or is provably too old, so that wrappers pass.
pub fn check_version(
    agent: Agent,
    program: &Path,
    settings: &AgentSettings,
    env_passthrough: &[String],
) -> anyhow::Result<()> {
    let needs = requirements(agent);
    let printed = match ask(program, &["--version"], settings, env_passthrough) {
        Err(error) if error.is::<NotRunnable>() => bail!(
            "{} cannot be executed ({error}); npm 12 leaves such a stub when it blocks install scripts, \
         so run `npm install -g --allow-scripts={1} {1}`",
            program.display(),
            needs.package
        ),
        printed => printed.unwrap_or_default(),
    };
    let Some(version) = version_in(&printed, needs).filter(|it| is_too_old(it, needs)) else {
        return Ok(());
    };
    let [major, minor, patch] = needs.oldest;
    bail!(
        "{} is version {version}, too old to review untrusted code: versions before \
         {major}.{minor}.{patch} lack {}; update it with `npm install -g {}@latest`",
        program.display(),
        needs.oldest_for,
        needs.package
    )
}

fn examine(needs: &Requirements, ask: impl Fn(&[&str]) -> anyhow::Result<String>) -> Probe {
    let mut notes = Vec::new();
    let mut read = |args: &[&str], subject: &str, is_readable: &dyn Fn(&str) -> bool| {
        let trouble = match ask(args) {
            Ok(printed) if is_readable(&printed) => return Some(printed),
            Ok(_) => "unfamiliar output".to_owned(),
            Err(error) => format!("{error:#}"),
        };
        notes.push(format!("cannot tell its {subject} from `{}`: {trouble}", args.join(" ")));
        None
    };
    let version = read(&["--version"], "version", &|it| version_in(it, needs).is_some())
        .and_then(|printed| version_in(&printed, needs).map(str::to_owned));
    // Every version of each agent has this flag, so a text without it is some wrapper's help.
    let help = read(needs.help, "flags", &|it| mentions(it, "--model"));
    let mut lacks: Vec<_> = help.iter().flat_map(|help| missing(needs.flags, help)).collect();
    if help.is_some() && lacks.is_empty() && !needs.features.is_empty() {
        let features = read(&["features", "list"], "features", &|it| mentions(it, "true"));
        let absent = features.iter().flat_map(|listed| missing(needs.features, listed));
        lacks.extend(absent.map(|feature| format!("--disable {feature}")));
    }
    if lacks.is_empty() && version.as_ref().is_some_and(|it| is_too_old(it, needs)) {
        lacks.push(needs.oldest_for.to_owned());
    }
    Probe { version, lacks, notes }
}

fn missing(needed: &[&str], text: &str) -> Vec<String> {
    needed.iter().filter(|word| !mentions(text, word)).map(|&word| word.to_owned()).collect()
}

fn mentions(text: &str, word: &str) -> bool {
    text.split(|it: char| !it.is_alphanumeric() && !"-_".contains(it)).any(|it| it == word)
}

fn version_in<'a>(printed: &'a str, needs: &Requirements) -> Option<&'a str> {
    let (before, after) = needs.version_between;
    printed
        .lines()
        .filter_map(|line| line.trim().strip_prefix(before)?.strip_suffix(after))
        .find(|version| !version.contains(' ') && numbers(version).is_some())
}

fn numbers(version: &str) -> Option<[u32; 3]> {
    let release = version.split(['-', '+']).next()?;
    let parts: Option<Vec<u32>> = release.split('.').map(|part| part.parse().ok()).collect();
    parts?.try_into().ok()
}

/// A build from source calls itself 0.0.0, however new it is.
fn is_too_old(version: &str, needs: &Requirements) -> bool {
    numbers(version).is_some_and(|it| it != [0; 3] && it < needs.oldest)
}

/// What the program prints, on both streams. It inherits no credentials.
fn ask(
    program: &Path,
    args: &[&str],
    settings: &AgentSettings,
    env_passthrough: &[String],
) -> anyhow::Result<String> {
    let mut environment = Environment::new(std::env::vars_os(), settings, env_passthrough);
    // The root is not known here, but the repository is most often the working directory.
    let here = std::env::current_dir().ok().filter(|here| !program.starts_with(here));
    environment.set("PATH", environment.search_path(here.as_deref()));
    for switch in ["DISABLE_AUTOUPDATER", "OPENCODE_DISABLE_MODELS_FETCH"] {
        environment.set(switch, "1");
    }
    let command = WorkerCommand {
        program: program.to_owned(),
        args: args.iter().map(Into::into).collect(),
        cwd: "/".into(),
        inherit_env: false,
        env: environment.allowed(),
        stdin: None,
    };
    // The probe runs on a thread of its own, since the caller may be inside a runtime.
    let ended = std::thread::scope(|scope| scope.spawn(|| run(&command)).join());
    let Transcript { exit, stdout, stderr } = ended.ok().context("the probe failed")??;
    let is_stub = ["postinstall", "binary not installed"].iter().any(|it| stderr.contains(it));
    match exit.status {
        Status::Exited(0) => {}
        Status::NotStarted(_) | Status::Exited(126) => bail!(NotRunnable(exit.to_string())),
        _ if is_stub => bail!(NotRunnable(one_line(stderr.lines().next().unwrap_or_default()))),
        _ => bail!("{exit}"),
    }
    Ok(format!("{stdout}\n{stderr}"))
}

fn run(command: &WorkerCommand) -> std::io::Result<Transcript> {
    let logs = tempfile::tempdir()?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut running = process::spawn(command, logs.path(), TIMEOUT, false)?;
        while !matches!(running.next().await, Progress::Ended(_)) {}
        Ok(process::read_transcript(logs.path()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn examined(agent: Agent, version: &str, help: &str, features: &str) -> Probe {
        examine(requirements(agent), |args| {
            Ok(match args {
                ["--version"] => version.to_owned(),
                ["features", "list"] => features.to_owned(),
                _ => help.to_owned(),
            })
        })
    }

    #[test]
    fn only_a_readable_old_version_is_too_old() {
        for (agent, printed, too_old) in [
            (Agent::ClaudeCode, "2.1.247 (Claude Code)", true),
            (Agent::ClaudeCode, "2.1.248 (Claude Code)", false),
            (Agent::ClaudeCode, "2.10.0 (Claude Code)", false),
            (Agent::ClaudeCode, "my-wrapper 0.1.0", false),
            (Agent::ClaudeCode, "", false),
            (Agent::Codex, "WARNING: something\ncodex-cli 0.46.0-alpha.2\n", true),
            (Agent::Codex, "codex-cli 0.177.3", false),
            (Agent::Codex, "codex-cli 0.99999999999.0", false),
            (Agent::Opencode, "0.15.8\n", true),
            (Agent::Opencode, "1.19.5", false),
            (Agent::Opencode, "0.0.0-dev-202612010000", false),
        ] {
            let needs = requirements(agent);
            let judged = version_in(printed, needs).is_some_and(|it| is_too_old(it, needs));
            assert_eq!(judged, too_old, "{printed}");
        }
    }

    #[test]
    fn names_what_is_lacking() {
        let help = |agent| format!("--model, {}", requirements(agent).flags.join(" <x>\n"));
        let renamed = help(Agent::ClaudeCode).replace("--restricted", "--restricted-other");
        let claude = examined(Agent::ClaudeCode, "2.1.300 (Claude Code)", &renamed, "");
        assert_eq!(claude.version.as_deref(), Some("2.1.300"));
        assert_eq!(claude.lacks, ["--restricted"]);

        let features = "apps stable true\ncodex_hooks stable true\nplugins stable true";
        let codex = examined(Agent::Codex, "codex-cli 0.125.0", &help(Agent::Codex), features);
        assert_eq!(codex.lacks, ["--disable hooks"]);
        assert_eq!(examined(Agent::Opencode, "1.0.0", "", "").lacks, ["--pure"]);
    }

    #[test]
    fn a_wrapper_is_noted_and_not_blamed() {
        let probe = examined(Agent::Codex, "hello", "usage: wrapper [--help]", "");
        assert_eq!((probe.version, probe.lacks.len(), probe.notes.len()), (None, 0, 2));
    }
}
