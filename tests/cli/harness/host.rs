//! A scripted agent host. It knows only the step files, and runs their commands in a shell.

use std::io::Write;
use std::process::{Output, Stdio};

use serde_json::{Value, json};

use super::{Sandbox, assert_valid, column, read, read_json, write};

pub struct Host<'a> {
    pub sandbox: &'a Sandbox,
    /// "path lens" for each review, and "path verification" for each of those.
    pub reviewed: Vec<String>,
}

pub fn path<'a>(step: &'a Value, name: &str) -> &'a str {
    step["artifact_paths"][name].as_str().unwrap()
}

/// The line of a prompt that runs `command`.
pub fn command_in(prompt: &str, command: &str) -> String {
    let line = prompt.lines().rfind(|line| line.contains(&format!("audit-code {command} ")));
    line.unwrap().trim().trim_end_matches("<<'RESULTS'").to_owned()
}

impl<'a> Host<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        Self { sandbox, reviewed: Vec::new() }
    }

    /// Runs a line far from the repository.
    pub fn shell(&self, line: &str, stdin: &str) -> Output {
        let mut command = self.sandbox.command("sh");
        command.args(["-c", line]).current_dir(&self.sandbox.home);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let _ = process.stdin.take().unwrap().write_all(stdin.as_bytes());
        process.wait_with_output().unwrap()
    }

    #[track_caller]
    pub fn json(&self, line: &str, stdin: &str) -> Value {
        let output = self.shell(line, stdin);
        assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Fills in the blank results of a prompt, from the `BUG(<lens>): <title>` marks in its source.
    /// It refutes the claims whose title is "Imagined".
    pub fn answer(&mut self, prompt: &str) -> Value {
        let blank = prompt.rsplit("```json\n").next().unwrap().split("```").next().unwrap();
        let mut results: Value = serde_json::from_str(blank).unwrap();
        for result in results.as_array_mut().unwrap() {
            let verifies = result["verdicts"].is_string();
            let lens = result["lens"].as_str().unwrap().to_owned();
            let purpose = if verifies { "verification" } else { &lens };
            let paths = column(&result["file_coverage"], "/path");
            self.reviewed.extend(paths.iter().map(|path| format!("{path} {purpose}")));
            if verifies {
                result["verdicts"] = prompt.lines().filter_map(verdict).collect();
            } else {
                result["findings"] = findings(prompt, &lens).into();
            }
        }
        if prompt.contains("# Leads") {
            let last = results.as_array_mut().unwrap().last_mut().unwrap();
            last["verdicts"] = prompt.lines().filter_map(verdict).collect();
        }
        results
    }

    /// The prompts that a `dispatch_review` step offers.
    pub fn prompts(&self, step: &Value) -> Vec<String> {
        let plan = read_json(path(step, "dispatch_plan"));
        assert_valid("dispatch-plan", [&plan]);
        column(&plan, "/prompt_path").iter().map(read).collect()
    }

    pub fn submit(&mut self, prompt: &str) -> Value {
        let answer = self.answer(prompt).to_string();
        self.json(&command_in(prompt, "submit-packet"), &answer)
    }

    /// Does what a step says, and gives the next.
    pub fn follow(&mut self, step: &Value) -> Value {
        assert_valid("step", [step]);
        assert_eq!(*step, read_json(path(step, "current_step")));
        let prompt = read(step["prompt_path"].as_str().unwrap());
        if step["step_kind"] == "dispatch_review" {
            self.prompts(step).iter().for_each(|prompt| drop(self.submit(prompt)));
            assert_valid(
                "merge-result",
                [&self.json(&command_in(&prompt, "merge-and-ingest"), "")],
            );
        } else {
            write(path(step, "audit_results"), self.answer(&prompt).to_string());
            self.json(step["allowed_commands"][0].as_str().unwrap(), "");
        }
        self.json(&command_in(&prompt, "next-step"), "")
    }

    /// Follows the steps to the report, and gives their kinds.
    pub fn finish(&mut self, mut step: Value) -> Vec<String> {
        let mut steps = vec![step.clone()];
        while step["status"] == "ready" {
            assert!(steps.len() < 100, "the steps do not end");
            step = self.follow(&step);
            steps.push(step.clone());
        }
        column(&steps.into(), "/step_kind")
    }
}

fn verdict(line: &str) -> Option<Value> {
    let claim: Value = serde_json::from_str(line)
        .ok()
        .filter(|it: &Value| it["id"].as_str().is_some_and(|id| id.starts_with("C-")))?;
    let verdict = if claim["title"] == "Imagined" { "refuted" } else { "confirmed" };
    Some(json!({"id": claim["id"], "verdict": verdict, "reason": "Read it."}))
}

fn findings(prompt: &str, lens: &str) -> Vec<Value> {
    let mut path = "";
    let finding = |line| {
        let line: &str = line;
        if line.starts_with("<file-") {
            path = line.split('"').nth(1)?;
        }
        let (number, code) = line.split_once('|')?;
        let (_, title) = code.split_once(&format!("BUG({lens}): "))?;
        Some(json!({
            "id": "1", "title": title, "category": "marked", "severity": "high", "confidence": "high",
            "lens": lens, "summary": title, "evidence": [code],
            "affected_files": [{"path": path, "line_start": number.parse::<u32>().ok()?, "quote": code}],
        }))
    };
    prompt.lines().filter_map(finding).collect()
}
