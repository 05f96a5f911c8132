//! The manual's commands and configs, run page by page in a copy of `tests/shop/`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;
use serde_json::{Value, json};

use crate::harness::{BINARY, Sandbox, read, write};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const MODELS: &str = "--provider (claude-code|codex|opencode|anthropic-api|openai-api)";

/// What a reader would have at hand, made just before the first command that names it.
const PREREQUISITES: [(&str, &str); 6] = [
    ("~/src/", "mkdir ~/src && cp -r . ~/src/app"),
    ("~/Downloads/", "mkdir ~/Downloads && cp .audit-artifacts/audit-findings.json ~/Downloads"),
    ("policy/", r#"mkdir policy && cp -r "$PROJECT/config/rules/shell" policy"#),
    ("bandit.sarif", r#"cp "$PROJECT/tests/analyzers/bandit.sarif" .."#),
    ("shard-1", "for i in 1 2 3; do audit-code --shard $i/3 --artifacts-dir shard-$i; done"),
    ("--since origin/main", "git update-ref refs/remotes/origin/main main"),
];

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|it| it.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    docs.chain([Path::new(ROOT).join("README.md")]).collect()
}

/// The language and the text of each fenced block.
fn blocks(page: &Path) -> Vec<(String, String)> {
    let text = read(page);
    let events: Vec<_> = Parser::new(&text).collect();
    let block = |pair: &[Event]| match pair {
        [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))), Event::Text(code)] => {
            Some((language.to_string(), code.to_string()))
        }
        _ => None,
    };
    events.windows(2).filter_map(block).collect()
}

struct Reader {
    sandbox: Sandbox,
    missing: Vec<(&'static str, &'static str)>,
}

impl Reader {
    fn new() -> Self {
        let mut sandbox = Sandbox::new();
        let worker = sandbox.worker_template(&[]);
        sandbox.configure(json!({"subprocess_template": worker, "model": "claude-sonnet-4-5"}));
        for tool in ["cp", "ls", "mkdir"] {
            symlink(which::which(tool).unwrap(), sandbox.bin.join(tool)).unwrap();
        }
        // A reader has a terminal, and so gets text.
        let wrapper = sandbox.bin.join("audit-code");
        write(
            &wrapper,
            format!("#!/bin/sh\nexec {} \"$@\" --format text\n", shlex::try_quote(BINARY).unwrap()),
        );
        fs::set_permissions(wrapper, Permissions::from_mode(0o755)).unwrap();
        let reader = Self { sandbox, missing: PREREQUISITES.to_vec() };
        reader.shell(r#"cp -r "$PROJECT/tests/shop/." . && git init --initial-branch main"#);
        reader.sandbox.commit();
        reader
    }

    /// Gives the exit code, stdout and stderr.
    fn shell(&self, line: &str) -> (Option<i32>, String, String) {
        let mut command = self.sandbox.command("sh");
        command.env("PROJECT", ROOT).env("CONFIG", self.sandbox.config_path());
        let output = command.args(["-c", line]).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        (output.status.code(), out, err)
    }

    /// Runs a line, with the scripted worker for any model that would be launched, and gives its stdout.
    fn types(&mut self, line: &str) -> String {
        for (_, set_up) in
            self.missing.extract_if(.., |(name, _)| line.contains(*name)).collect::<Vec<_>>()
        {
            assert_eq!(self.shell(set_up).0, Some(0), "{set_up}");
        }
        let (line, _comment) = line.split_once("  #").unwrap_or((line, ""));
        let worker = r#"--provider subprocess-template --config "$$CONFIG""#;
        let launching = Regex::new(MODELS).unwrap().replace(line, worker);
        let (code, stdout, stderr) =
            self.shell(if line.contains(" plan ") { line } else { &launching });
        let is_right = match code {
            Some(4) => line.contains("--fail-on") || line.contains(" recheck "),
            // The line was parsed and the report is there. Only a CI job is missing.
            Some(1) => line.contains(" publish") && stderr.contains("pass --service"),
            code => code == Some(0),
        };
        assert!(is_right, "{line} gave {code:?}:\n{stdout}{stderr}");
        stdout
    }

    /// Each line that the transcript shows must be printed, in that order.
    fn follows(&mut self, transcript: &str) {
        for step in format!("\n{transcript}").split("\n$ ").skip(1) {
            let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
            let stdout = self.types(line);
            let mut printed = stdout.lines();
            for wanted in shown.lines().filter(|it| !it.is_empty()) {
                assert!(
                    printed.any(|it| it == wanted),
                    "{line} does not print {wanted:?}:\n{stdout}"
                );
            }
        }
    }
}

#[test]
fn every_command_runs_and_prints_what_the_page_shows() {
    let is_ours = Regex::new(r"^(\w+=\S+ )?audit-code |^ls ").unwrap();
    let mut commands = 0;
    for page in pages() {
        println!("{}", page.display());
        let mut reader = Reader::new();
        if !page.ends_with("getting-started.md") {
            reader.types("audit-code");
        }
        for (language, code) in blocks(&page) {
            let lines = code.lines().filter(|line| language == "sh" && is_ours.is_match(line));
            commands += lines.map(|line| reader.types(line)).count();
            if language == "console" {
                reader.follows(&code);
                commands += code.matches("$ audit-code").count();
            }
        }
    }
    assert!(commands > 40, "only {commands} commands were found");
}

#[test]
fn every_config_is_valid() {
    let schema = crate::harness::read_json(format!("{ROOT}/schemas/session-config.schema.json"));
    let is_config = |code: &String| {
        let keys = serde_json::from_str::<Value>(code).ok().and_then(|it| it.as_object().cloned());
        keys.is_some_and(|keys| keys.keys().any(|key| schema["properties"].get(key).is_some()))
    };
    let codes = pages().into_iter().flat_map(|page| blocks(&page)).map(|(_, code)| code);
    let configs: Vec<_> = codes.filter(is_config).collect();
    assert!(configs.len() >= 5, "only {} configs were found", configs.len());
    let sandbox = Sandbox::new();
    for path in ["src/a.py", "legacy/b.py"] {
        sandbox.write(path, "a = 1\n");
    }
    for config in configs {
        write(sandbox.config_path(), &config);
        let run = sandbox.run(&["plan", "--config", sandbox.config_path().to_str().unwrap()]);
        assert_eq!(run.exits(0).stderr, "", "{config}");
    }
}
