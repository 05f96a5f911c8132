//! The binary to measure, and a scratch folder in which it sees nothing of the user's.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt};

use anyhow::{Context, ensure};
use tempfile::TempDir;

use super::measure::{Measurement, measure};

const BINARY_VARIABLE: &str = "AUDIT_CODE_BENCH_BINARY";

pub struct Binary {
    pub path: PathBuf,
    is_cargos_own: bool,
}

impl Binary {
    pub fn locate() -> anyhow::Result<Self> {
        let named = env::var_os(BINARY_VARIABLE);
        let path = Path::new(named.as_deref().unwrap_or(env!("CARGO_BIN_EXE_audit-code").as_ref()));
        let path = path.canonicalize().with_context(|| {
            format!("cannot find {}; set {BINARY_VARIABLE} to an audit-code binary", path.display())
        })?;
        Ok(Self { path, is_cargos_own: named.is_none() })
    }
}

impl fmt::Display for Binary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.path.display())?;
        if self.is_cargos_own {
            // Cargo gives a benchmark's binary the features that dev-dependencies ask for.
            let profile = if cfg!(debug_assertions) { "A debug" } else { "An optimised" };
            write!(
                out,
                "\n{profile} build with the tests' failpoints compiled in, all of them off. \
                 Set {BINARY_VARIABLE} to measure another."
            )?;
        }
        Ok(())
    }
}

/// Removed when dropped.
pub struct Sandbox {
    folder: TempDir,
}

impl Sandbox {
    pub fn new() -> anyhow::Result<Self> {
        let sandbox = Self { folder: TempDir::with_prefix("audit-code-bench-")? };
        fs::create_dir(sandbox.root())?;
        fs::create_dir(sandbox.path("home"))?;
        Ok(sandbox)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Where the repository goes.
    pub fn root(&self) -> PathBuf {
        self.path("repository")
    }

    /// A command that starts in the repository, with a cleared environment and an empty home.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).stdin(Stdio::null());
        command.env_clear().env("HOME", self.path("home")).env("PATH", "/usr/bin:/bin");
        command
    }

    /// Measures a command that must succeed. Its output is left in [`Self::stdout`].
    pub fn measure(&self, command: &mut Command) -> anyhow::Result<Measurement> {
        let stderr = self.path("stderr");
        command.stdout(File::create(self.stdout())?).stderr(File::create(&stderr)?);
        // Or the command would wait for the disk to take what was written before it.
        nix::unistd::sync();
        let measurement = measure(command)?;
        ensure!(
            measurement.status.success(),
            "{} failed ({}):\n{}",
            command.get_program().display(),
            measurement.status,
            fs::read_to_string(stderr)?
        );
        Ok(measurement)
    }

    pub fn stdout(&self) -> PathBuf {
        self.path("stdout")
    }
}
