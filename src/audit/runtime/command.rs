//! Which command runs a project's tests.

use std::path::Path;

use serde::Deserialize;

use crate::contract::RuntimeStatus;
use crate::process::{Exit, Status};
use crate::support::files;

const MAX_MANIFEST_BYTES: u64 = 4 << 20;
/// What a shell exits with when it cannot run, or cannot find, a program.
const NOT_RUNNABLE: [i32; 2] = [126, 127];
/// A failure to collect the tests, an error within pytest, a wrong use of it, and no tests found.
const PYTEST_DID_NOT_TEST: [i32; 4] = [2, 3, 4, 5];

#[derive(Debug, PartialEq)]
pub struct TestCommand {
    pub program: String,
    pub args: Vec<String>,
    /// The file that it was inferred from.
    pub manifest: Option<&'static str>,
}

#[derive(Deserialize)]
struct Package {
    scripts: Scripts,
}

#[derive(Deserialize)]
struct Scripts {
    test: String,
}

impl TestCommand {
    /// The `configured` one, or else the first that the files at the top of `root` call for.
    pub fn find(root: &Path, configured: &[String]) -> Option<Self> {
        if let [program, args @ ..] = configured {
            return Some(Self { program: program.clone(), args: args.to_vec(), manifest: None });
        }
        let has = |name: &str| root.join(name).is_file();
        let read =
            |name: &str| files::read_text(&root.join(name), MAX_MANIFEST_BYTES).unwrap_or_default();
        let local_or = |local, global| if has(local) { local } else { global };
        let python = if which::which("python3").is_ok() { "python3" } else { "python" };
        let pytest = (local_or("./.venv/bin/python", python), "-m pytest");
        let candidates = [
            ("package.json", has_test_script(&read("package.json")), ("npm", "test")),
            ("go.mod", true, ("go", "test ./...")),
            ("pytest.ini", true, pytest),
            ("pyproject.toml", true, pytest),
            ("conftest.py", true, pytest),
            ("tox.ini", read("tox.ini").contains("[pytest]"), pytest),
            ("setup.cfg", read("setup.cfg").contains("[tool:pytest]"), pytest),
            ("Cargo.toml", true, ("cargo", "test")),
            ("pom.xml", true, (local_or("./mvnw", "mvn"), "--batch-mode test")),
            ("tests/conftest.py", true, pytest),
            ("requirements.txt", read("requirements.txt").contains("pytest"), pytest),
        ];
        let (manifest, _, (program, args)) =
            candidates.into_iter().find(|(manifest, applies, _)| *applies && has(manifest))?;
        let args = args.split(' ').map(str::to_owned).collect();
        Some(Self { program: program.to_owned(), args, manifest: Some(manifest) })
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.program).chain(&self.args).map(String::as_str)
    }

    /// A suite has failed only if it ran to its own end.
    pub fn judge(&self, exit: &Exit, stderr: &str) -> RuntimeStatus {
        let is_pytest = self.words().any(|word| word.rsplit('/').next() == Some("pytest"));
        let tested_nothing = |code| {
            let lacks_pytest = stderr.trim_end().ends_with("No module named pytest");
            NOT_RUNNABLE.contains(code)
                || (is_pytest && (lacks_pytest || PYTEST_DID_NOT_TEST.contains(code)))
        };
        match &exit.status {
            _ if exit.cut_short.is_some() => RuntimeStatus::Inconclusive,
            Status::Exited(0) => RuntimeStatus::Confirmed,
            Status::Exited(code) if !tested_nothing(code) => RuntimeStatus::NotConfirmed,
            _ => RuntimeStatus::Inconclusive,
        }
    }
}

/// Neither what `npm init` writes nor a stand-in that tests nothing.
fn has_test_script(manifest: &str) -> bool {
    let is_idle = |step: &str| {
        matches!(step.split_whitespace().next(), None | Some("echo" | "exit" | "true" | ":"))
    };
    serde_json::from_str::<Package>(manifest)
        .is_ok_and(|package| !package.scripts.test.split(['&', ';', '|']).all(is_idle))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::CutShort;

    fn found_in(files: &[(&str, &str)]) -> Option<String> {
        let root = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(root.path().join(name), text).unwrap());
        let command = TestCommand::find(root.path(), &[])?;
        Some(command.words().collect::<Vec<_>>().join(" ").replace("python3", "python"))
    }

    #[test]
    fn the_first_manifest_that_has_tests_decides() {
        let real = ("package.json", r#"{"scripts": {"test": "echo go && jest"}}"#);
        let idle = ("package.json", r#"{"scripts": {"test": "echo \"Error: none\" && exit 1"}}"#);
        for (files, expected) in [
            ([real, ("go.mod", "")], Some("npm test")),
            ([idle, ("go.mod", "")], Some("go test ./...")),
            ([("package.json", "{"), ("tox.ini", "[pytest]")], Some("python -m pytest")),
            ([("tox.ini", "[flake8]"), ("Cargo.toml", "")], Some("cargo test")),
            ([("pom.xml", ""), ("mvnw", "")], Some("./mvnw --batch-mode test")),
            ([idle, ("setup.cfg", "")], None),
        ] {
            assert_eq!(found_in(&files).as_deref(), expected, "{files:?}");
        }
    }

    #[test]
    fn a_suite_that_did_not_run_has_neither_passed_nor_failed() {
        use RuntimeStatus::*;
        for (program, code, cut_short, stderr, expected) in [
            ("bin/pytest", 0, None, "", Confirmed),
            ("bin/pytest", 1, None, "", NotConfirmed),
            ("bin/pytest", 1, None, "python: No module named pytest\n", Inconclusive),
            ("bin/pytest", 5, None, "", Inconclusive),
            ("mocha", 5, None, "", NotConfirmed),
            ("npm", 127, None, "", Inconclusive),
            ("npm", 0, Some(CutShort::Deadline), "", Inconclusive),
        ] {
            let command = TestCommand::find(Path::new("."), &[program.to_owned()]).unwrap();
            let exit = Exit { status: Status::Exited(code), cut_short };
            assert_eq!(command.judge(&exit, stderr), expected, "{program} {exit}");
        }
    }
}
