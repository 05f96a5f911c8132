//! Which command runs a project's tests.

use std::path::Path;

use serde::Deserialize;

use crate::support::files;

const MAX_MANIFEST_BYTES: u64 = 4 << 20;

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
        let has_python_tests = has_python_tests(root);
        let cargo = match tests_only_its_root(&read("Cargo.toml")) {
            true => "test --workspace",
            false => "test",
        };
        let candidates = [
            ("package.json", has_test_script(&read("package.json")), ("npm", "test")),
            ("go.mod", true, ("go", "test ./...")),
            ("pytest.ini", true, pytest),
            // It may only package a program in another language, or hold a linter's settings.
            (
                "pyproject.toml",
                has_python_tests || read("pyproject.toml").contains("pytest"),
                pytest,
            ),
            ("conftest.py", true, pytest),
            ("tox.ini", read("tox.ini").contains("[pytest]"), pytest),
            ("setup.cfg", read("setup.cfg").contains("[tool:pytest]"), pytest),
            ("Cargo.toml", true, ("cargo", cargo)),
            ("pom.xml", true, (local_or("./mvnw", "mvn"), "--batch-mode test")),
            ("pyproject.toml", true, pytest),
            ("tests/conftest.py", true, pytest),
            ("requirements.txt", read("requirements.txt").contains("pytest"), pytest),
        ];
        let found = candidates.into_iter().find(|(manifest, applies, _)| *applies && has(manifest));
        let (manifest, (program, args)) = found
            .map(|(manifest, _, command)| (Some(manifest), command))
            .or(has_python_tests.then_some((None, pytest)))?;
        let args = args.split(' ').map(str::to_owned).collect();
        Some(Self { program: program.to_owned(), args, manifest })
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.program).chain(&self.args).map(String::as_str)
    }
}

/// Going by the names that pytest collects, where projects mostly keep them.
fn has_python_tests(root: &Path) -> bool {
    let is_test = |name: &str| {
        name.strip_suffix(".py").is_some_and(|it| it.starts_with("test_") || it.ends_with("_test"))
    };
    let folders = ["", "tests", "test", "tests/unit"].map(|name| root.join(name).read_dir());
    let mut entries = folders.into_iter().flatten().flatten().flatten();
    entries.any(|entry| entry.file_name().to_str().is_some_and(is_test))
}

/// Whether a plain `cargo test` would pass over a workspace's members, though nobody chose that.
fn tests_only_its_root(manifest: &str) -> bool {
    manifest.parse::<toml::Table>().is_ok_and(|manifest| {
        manifest.contains_key("package")
            && manifest.get("workspace").is_some_and(|it| it.get("default-members").is_none())
    })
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

    fn found_in(files: &[(&str, &str)]) -> Option<String> {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir(root.path().join("tests")).unwrap();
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
            ([idle, ("Cargo.toml", "[package]\n[workspace]")], Some("cargo test --workspace")),
            ([idle, ("Cargo.toml", "[workspace]\ndefault-members = ['a']")], Some("cargo test")),
            ([("pyproject.toml", "[tool.maturin]"), ("Cargo.toml", "")], Some("cargo test")),
            ([("pyproject.toml", "[tool.pytest]"), ("Cargo.toml", "")], Some("python -m pytest")),
            ([idle, ("pyproject.toml", "")], Some("python -m pytest")),
            ([("setup.py", ""), ("tests/test_a.py", "")], Some("python -m pytest")),
            ([("setup.py", ""), ("tests/data.py", "")], None),
        ] {
            assert_eq!(found_in(&files).as_deref(), expected, "{files:?}");
        }
    }
}
