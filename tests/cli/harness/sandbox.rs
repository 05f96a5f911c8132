//! A scratch repository, with a HOME and a PATH of its own.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::run::{Run, Running};
use super::script::{Launch, Script, Stage};
use super::{BINARY, assert_valid, read, read_json, read_json_lines, worker, write};

pub struct Sandbox {
    /// The repository, and the working folder of every command.
    pub root: PathBuf,
    pub artifacts: PathBuf,
    pub home: PathBuf,
    /// The whole PATH: `git`, `sh`, and what a test adds.
    pub bin: PathBuf,
    /// For files outside the repository.
    pub outside: PathBuf,
    config: Value,
    stage: Stage,
    _folder: TempDir,
}

/// The path of the `index`-th file of [`Sandbox::with_packets`].
pub fn source(index: usize) -> String {
    format!("src/m{index}.py")
}

impl Sandbox {
    /// An empty folder, not yet under git, and no config.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let outside = folder.path().canonicalize().unwrap();
        // The name catches any path that reaches a shell unquoted.
        let [root, home, bin, stage] =
            ["Ann's repo", "home", "bin", "stage"].map(|name| outside.join(name));
        for path in [&root, &home, &bin, &stage] {
            fs::create_dir(path).unwrap();
        }
        for tool in ["git", "sh"] {
            symlink(which::which(tool).unwrap(), bin.join(tool)).unwrap();
        }
        let (artifacts, stage) = (root.join(".audit-artifacts"), Stage(stage));
        Self { root, artifacts, home, bin, outside, config: Value::Null, stage, _folder: folder }
    }

    /// `count` source files, a packet each, and the scripted worker as the provider.
    pub fn with_packets(count: usize) -> Self {
        let mut sandbox = Self::new();
        for index in 0..count {
            sandbox.write(&source(index), format!("def value():\n    return {index}\n"));
        }
        sandbox.configure(json!({
            "provider": "subprocess-template",
            "subprocess_template": sandbox.worker_template(&[]),
            "packet_target_lines": 1,
            "verify": "none",
        }));
        sandbox
    }

    /// Writes a file of the repository.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(self.root.join(path), content);
    }

    /// Commits every file, making the git repository if need be.
    pub fn commit(&self) {
        self.git(&["init", "--quiet"]);
        self.git(&["add", "--all"]);
        self.git(&["-c", "user.name=Ann", "-c", "user.email=ann@example.com", "commit", "-m", "x"]);
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let output = self.command("git").args(args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Sets top-level keys of the config, which every later command gets as `--config`.
    pub fn configure(&mut self, keys: Value) {
        for (key, value) in keys.as_object().unwrap() {
            self.config[key] = value.clone();
        }
        write(self.config_path(), self.config.to_string());
    }

    pub fn config_path(&self) -> PathBuf {
        self.outside.join("config.json")
    }

    /// A template section that runs the scripted worker, which only logs the `extra` arguments.
    pub fn worker_template(&self, extra: &[&str]) -> Value {
        worker::template(&self.stage, extra)
    }

    /// Sets what the worker does from now on. Without a script, it answers every task.
    pub fn script(&self, script: Script) {
        self.stage.set_script(&script);
    }

    /// Makes each worker that is admitted wait for [`Self::release`] before it acts.
    pub fn hold(&self) {
        write(self.stage.hold(), "");
    }

    pub fn release(&self) {
        fs::remove_file(self.stage.hold()).unwrap();
    }

    /// Runs `audit-code` to its end.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Run {
        self.spawn(args).finish()
    }

    pub fn spawn(&self, args: &[&str]) -> Running<'_> {
        self.spawn_with(&[], args)
    }

    pub fn spawn_with(&self, env: &[(&str, &str)], args: &[&str]) -> Running<'_> {
        let mut command = self.command(BINARY);
        if !self.config.is_null() {
            command.arg("--config").arg(self.config_path());
        }
        command.args(args).envs(env.iter().copied());
        Running::start(self, command)
    }

    /// A command that sees nothing of this machine's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", &self.home).env("PATH", &self.bin);
        command.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&self.root).stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn report(&self) -> String {
        read(self.root.join("audit-report.md"))
    }

    /// `audit-findings.json`, checked against its schema.
    #[track_caller]
    pub fn findings(&self) -> Value {
        let findings = read_json(self.artifacts.join("audit-findings.json"));
        assert_valid("audit-findings", [&findings]);
        findings
    }

    /// The events of every run so far.
    pub fn events(&self) -> Vec<Value> {
        read_json_lines(&self.artifacts.join("events.jsonl"))
    }

    /// The worker's launches in every run so far.
    pub fn launches(&self) -> Vec<Launch> {
        self.stage.launches()
    }

    /// The format of `audit.db`, and the definition and rows of each of its tables.
    pub fn store_contents(&self) -> Vec<String> {
        let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
        let path = self.artifacts.join("audit.db");
        let store = rusqlite::Connection::open_with_flags(path, flags).unwrap();
        let mut tables =
            store.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").unwrap();
        let tables = tables.query_map([], |row| row.get::<_, String>(0)).unwrap();
        let mut lines = Vec::new();
        for table in
            tables.map(Result::unwrap).chain(["sqlite_schema".into(), "pragma_user_version".into()])
        {
            let mut rows = store.prepare(&format!("SELECT * FROM {table}")).unwrap();
            let width = rows.column_count();
            let line = |row: &rusqlite::Row| {
                let cells =
                    (0..width).map(|index| row.get_unwrap::<_, rusqlite::types::Value>(index));
                Ok(format!("{table}: {:?}", Vec::from_iter(cells)))
            };
            lines.extend(rows.query_map([], line).unwrap().map(Result::unwrap));
        }
        lines
    }

    /// Every file in the artifacts directory.
    pub fn artifact_files(&self) -> Vec<PathBuf> {
        fn walk(path: &Path) -> Vec<PathBuf> {
            match fs::read_dir(path) {
                Ok(entries) => entries.flat_map(|entry| walk(&entry.unwrap().path())).collect(),
                Err(_) => vec![path.to_owned()],
            }
        }
        walk(&self.artifacts)
    }
}
