//! The commands that hosts are told to run. Each works as printed, from any folder.

use std::path::{Path, PathBuf};

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::install::PROGRAM;
use crate::audit::Layout;
use crate::support::text;

pub struct Commands {
    program: String,
    root: String,
    artifacts: String,
    /// The flags that every later step needs in order to continue the same audit.
    carried: Vec<String>,
}

/// A program and its arguments.
pub struct Command(pub Vec<String>);

impl Commands {
    pub fn new(layout: &Layout, carried: Vec<String>) -> anyhow::Result<Self> {
        let own = std::env::current_exe().context("cannot find the audit-code program")?;
        let is_on_path = |found: PathBuf| found.canonicalize().is_ok_and(|found| found == own);
        // Hosts grant permissions by the bare name.
        let program = match which::which(PROGRAM).is_ok_and(is_on_path) {
            true => PROGRAM.to_owned(),
            false => shown(&own),
        };
        let (root, artifacts) = (shown(&layout.root), shown(layout.artifacts.folder()));
        Ok(Self { program, root, artifacts, carried })
    }

    pub fn next_step(&self) -> Command {
        self.on_audit(&["next-step"])
    }

    pub fn retry_failed(&self) -> Command {
        self.on_audit(&["next-step", "--retry-failed"])
    }

    /// Takes in a file or a folder, and launches nothing.
    pub fn import(&self, flag: &str, path: &Path) -> Command {
        self.on_audit(&["--single-step", flag, &shown(path)])
    }

    pub fn merge(&self, run_id: &str) -> Command {
        self.with(&["merge-and-ingest", "--artifacts-dir", &self.artifacts, "--run-id", run_id])
    }

    pub fn submit(&self, run_id: &str, packet_id: &str) -> Command {
        let [run, packet, artifacts] =
            [run_id, packet_id, &self.artifacts].map(|text| URL_SAFE_NO_PAD.encode(text));
        let flags =
            ["--run-id-b64", &run, "--packet-id-b64", &packet, "--artifacts-dir-b64", &artifacts];
        self.with(&[&["submit-packet"], &flags[..]].concat())
    }

    pub fn worker(&self, task: &Path) -> Command {
        self.with(&["worker-run", "--task", &shown(task)])
    }

    fn on_audit(&self, start: &[&str]) -> Command {
        let layout = ["--root", &self.root, "--artifacts-dir", &self.artifacts];
        let carried = self.carried.iter().map(String::as_str);
        self.exactly(start.iter().copied().chain(layout).chain(carried))
    }

    /// Builds a command about one run. Of the carried flags, it needs only `--trust-repo`.
    fn with(&self, arguments: &[&str]) -> Command {
        let trust = self.carried.iter().map(String::as_str).filter(|it| *it == "--trust-repo");
        let (name, rest) = arguments.split_at(1);
        self.exactly(name.iter().copied().chain(trust).chain(rest.iter().copied()))
    }

    fn exactly<'a>(&self, arguments: impl Iterator<Item = &'a str>) -> Command {
        Command(std::iter::once(self.program.clone()).chain(arguments.map(Into::into)).collect())
    }
}

impl Command {
    /// For a POSIX shell, with quotes only where they are needed.
    pub fn line(&self) -> String {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_./:=,+".contains(it);
        let word = |word: &String| match !word.is_empty() && word.chars().all(is_plain) {
            true => word.clone(),
            false => format!("'{}'", word.replace('\'', r"'\''")),
        };
        text::join(self.0.iter().map(word), " ")
    }

    /// For a POSIX shell, with every argument in double quotes.
    pub fn quoted_line(&self) -> String {
        let word = |word: &String| {
            let escape = |it: char| "\"\\$`".contains(it).then_some('\\').into_iter().chain([it]);
            format!("\"{}\"", word.chars().flat_map(escape).collect::<String>())
        };
        text::join(self.0.iter().map(word), " ")
    }
}

fn shown(path: &Path) -> String {
    path.display().to_string()
}

#[cfg(test)]
mod tests {
    use super::Command;

    #[test]
    fn a_shell_reads_back_the_same_words() {
        let command =
            Command(["a", "Ann's $HOME `x` \"y\" \\", "", "--b=*"].map(Into::into).into());
        for line in [command.line(), command.quoted_line()] {
            assert_eq!(shlex::split(&line).unwrap(), command.0, "{line}");
        }
    }
}
