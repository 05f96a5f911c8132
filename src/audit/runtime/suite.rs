//! Runs a test command under a keeper.

use std::ffi::OsString;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;
use std::{env, io};

use super::command::TestCommand;
use crate::config::{AgentSettings, SuiteSettings};
use crate::process::{self, Progress, Transcript, WorkerCommand};
use crate::provider::agent::launch::environment::Environment;

/// Where toolchains and their caches are. None holds a credential of its own.
const TOOLCHAINS: &str = "
    CI NODE_ENV NODE_OPTIONS NODE_PATH NVM_DIR npm_config_cache
    GOPATH GOROOT GOCACHE GOMODCACHE GOFLAGS GOPROXY GOPRIVATE GOSUMDB GOTOOLCHAIN CGO_*
    VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION PYTHON* PYTEST_ADDOPTS
    CARGO_HOME CARGO_TARGET_DIR CARGO_BUILD_* CARGO_NET_OFFLINE RUSTUP_HOME RUSTUP_TOOLCHAIN
    RUSTFLAGS RUST_BACKTRACE JAVA_HOME MAVEN_HOME M2_HOME
    CC CXX CFLAGS CXXFLAGS LDFLAGS LD_LIBRARY_PATH PKG_CONFIG_PATH";

/// How the names of agents' keys begin. No wildcard lets one through.
const AGENT_PREFIXES: [&str; 8] = [
    "ANTHROPIC_",
    "CLAUDE_",
    "CODEX_",
    "GEMINI_",
    "GOOGLE_GENERATIVE_AI_",
    "OPENAI_",
    "OPENCODE_",
    "OPENROUTER_",
];
const SECRET_WORDS: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASSW", "CREDENTIAL"];
/// A shorter value would mask ordinary words.
const MIN_SECRET_BYTES: usize = 8;

/// Has no `Debug`, since the environment may hold secrets.
pub struct Suite(WorkerCommand);

impl Suite {
    pub fn new(command: &TestCommand, root: &Path, settings: &SuiteSettings) -> Self {
        let program = &command.program;
        Self(WorkerCommand {
            program: if program.contains('/') { root.join(program) } else { program.into() },
            args: command.args.iter().map(Into::into).collect(),
            cwd: root.to_owned(),
            inherit_env: false,
            env: environment(settings),
            stdin: None,
        })
    }

    /// The values in its environment that are credentials, going by their names.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let secret = self.0.env.iter().filter(|(name, value)| {
            let name = name.to_string_lossy().to_uppercase();
            value.len() >= MIN_SECRET_BYTES && SECRET_WORDS.iter().any(|word| name.contains(word))
        });
        secret.filter_map(|(_, value)| value.to_str())
    }

    /// Returns once all that the suite started is gone. It is ended early when `stop` completes.
    pub fn run(&self, timeout: Duration, stop: impl Future<Output = ()>) -> io::Result<Transcript> {
        // The raw output stays out of the artifacts directory, which build servers publish.
        let folder = tempfile::Builder::new()
            .prefix("audit-code-tests-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            let mut running = process::spawn(&self.0, folder.path(), timeout, false)?;
            tokio::select! {
                _ = running.next() => {}
                () = stop => running.release(),
            }
            while !matches!(running.next().await, Progress::Ended(_)) {}
            Ok(process::read_transcript(folder.path()))
        })
    }
}

fn environment(settings: &SuiteSettings) -> Vec<(OsString, OsString)> {
    let inherited = env::vars_os().filter(|(name, _)| {
        let name = name.to_string_lossy();
        settings.env_passthrough.iter().any(|named| *named == name)
            || !AGENT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    });
    let configured = AgentSettings { env: settings.env.clone(), ..AgentSettings::default() };
    let mut environment = Environment::new(inherited, &configured, &settings.env_passthrough);
    environment.allow(TOOLCHAINS);
    // Test runners take these to mean that nobody is watching.
    environment.prefer("CI", "true");
    environment.prefer("NO_COLOR", "1");
    environment.allowed()
}
