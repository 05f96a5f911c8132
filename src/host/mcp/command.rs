//! Runs one of this program's commands, and reads what it prints.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::thread;

use anyhow::{Context, bail};
use rmcp::model::JsonObject;

use super::Target;
use crate::process;

pub struct Invocation {
    words: Vec<OsString>,
    input: Vec<u8>,
    /// The exit codes other than 0 after which the command's JSON is still valid.
    tolerated: &'static [i32],
}

impl Invocation {
    pub fn new(command: &str, target: &Target) -> Self {
        Self { words: vec![command.into()], input: Vec::new(), tolerated: &[] }
            .flag("format", "json")
            .flag("root", &target.root)
            .flags("artifacts-dir", &target.artifacts_dir)
            .flags("config", &target.config)
            .flags("rules", &target.rules)
            .switch("trust-repo", target.trust_repo)
            .displayed("wait-for-lock", target.wait_for_lock.map(|limit| limit.as_secs_f64()))
    }

    /// Adds `--name=value` as one argument, so that the value is never taken for a flag.
    pub fn flag(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut word = OsString::from(format!("--{name}="));
        word.push(value);
        self.words.push(word);
        self
    }

    /// The flag, once for each value.
    pub fn flags(self, name: &str, values: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        values.into_iter().fold(self, |invocation, value| invocation.flag(name, value))
    }

    /// As [`Self::flags`], for values that are not yet text.
    pub fn displayed(self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        self.flags(name, values.into_iter().map(|value| value.to_string()))
    }

    pub fn switch(mut self, name: &str, is_on: bool) -> Self {
        self.words.extend(is_on.then(|| format!("--{name}").into()));
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn tolerating(self, tolerated: &'static [i32]) -> Self {
        Self { tolerated, ..self }
    }

    /// The command's JSON, with the lines of its stderr, if any, as `diagnostics`.
    pub fn run(self) -> anyhow::Result<JsonObject> {
        let Output { status, stdout, stderr } = self.output().context("cannot run audit-code")?;
        let [stdout, stderr] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let answered = status.code().is_some_and(|it| it == 0 || self.tolerated.contains(&it));
        match serde_json::from_str::<JsonObject>(&stdout) {
            Ok(mut answer) if answered => {
                if !stderr.is_empty() {
                    answer.insert("diagnostics".into(), stderr.lines().collect());
                }
                Ok(answer)
            }
            _ if status.code().is_some() && !(stderr.is_empty() && stdout.is_empty()) => {
                bail!("{}", (stderr + stdout).trim_end())
            }
            _ => bail!("audit-code gave no answer ({status}); call the tool again\n{stderr}"),
        }
    }

    fn output(&self) -> std::io::Result<Output> {
        let mut child = Command::new(process::own_program()?)
            .args(&self.words)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let stdin = child.stdin.take();
        thread::scope(|scope| {
            // A command that fails before it has read its input says why itself.
            let feed = || stdin.map(|mut stdin| stdin.write_all(&self.input));
            thread::Builder::new().spawn_scoped(scope, feed)?;
            child.wait_with_output()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_command_gets_the_flags_of_the_server() {
        let target = Target {
            root: "/repo".into(),
            artifacts_dir: None,
            config: None,
            rules: vec!["/rules".into()],
            trust_repo: false,
            wait_for_lock: Some(Duration::from_secs(90)),
        };
        assert_eq!(
            Invocation::new("next-step", &target).words,
            ["next-step", "--format=json", "--root=/repo", "--rules=/rules", "--wait-for-lock=90"]
        );
    }
}
