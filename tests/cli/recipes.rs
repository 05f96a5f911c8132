//! The command lines of `config/recipes/`, and of the guide to a Codex automation.

use std::fs;
use std::path::Path;

use regex::{Captures, Regex};

use crate::harness::{Sandbox, assert_contains, read};

/// The arguments of each call, with an example in place of each variable. The rules stand in for
/// an agent, as they do for a fork.
fn calls(recipe: &str, temp: &Path) -> Vec<Vec<String>> {
    let call = Regex::new(r"\baudit-code ([^|;&>`]*)").unwrap();
    let variable = Regex::new(r"\$\{?(\w+)\}?").unwrap();
    let example = |name: &Captures| match &name[1] {
        "AUDIT_PROVIDER" => "builtin",
        "AUDIT_MODEL" => "claude-sonnet-5-5",
        "AUDIT_MAX_COST" | "SHARD" | "SHARDS" => "1",
        "GITHUB_BASE_REF" | "TARGET" => "main",
        "RUNNER_TEMP" => temp.to_str().unwrap(),
        other => panic!("no example for {other}"),
    };
    let examples = [
        ("\\\n", " "),
        ("%f", "."),
        ("shards/*", "shards/1"),
        ("provider codex", "provider builtin"),
    ];
    let joined = examples.iter().fold(recipe.to_owned(), |text, (from, to)| text.replace(from, to));
    let lines = joined.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines
        .flat_map(|line| call.captures_iter(line))
        .map(|found| shlex::split(&variable.replace_all(&found[1], example)).unwrap())
        .collect()
}

#[test]
fn every_command_line_of_a_recipe_runs() {
    let config = Path::new(env!("CARGO_MANIFEST_DIR")).join("config");
    let found = ignore::Walk::new(config.join("recipes")).map(|it| it.unwrap().into_path());
    let files = found.chain([config.join("hosts/codex/RE-AUDIT-AUTOMATION.md")]);
    let mut checked = 0;
    for file in files.filter(|it| it.is_file()) {
        let sandbox = Sandbox::new();
        sandbox.write("a.py", "a = 1\n");
        sandbox.commit();
        sandbox.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
        sandbox.write("a.py", "a = 2\n");
        sandbox.commit();
        let temp = &sandbox.outside;
        for call in calls(&read(&file), temp) {
            println!("{file:?}: {call:?}");
            let run = sandbox.run(&Vec::from_iter(call.iter().map(String::as_str)));
            if call[0] == "publish" {
                // The line was parsed, and the report is there. Only a CI job is missing.
                assert_contains(&run.exits(1).stderr, &["pass --service"]);
                assert!(sandbox.root.join(&call[2]).is_file());
            } else {
                run.exits(0);
            }
            if call.iter().any(|it| it == "--shard") {
                fs::create_dir(temp.join("shards")).unwrap();
                fs::rename(temp.join("audit"), temp.join("shards/1")).unwrap();
            }
            checked += 1;
        }
    }
    assert!(checked >= 14, "only {checked} command lines were found");
}

#[test]
fn a_github_step_gives_its_process_to_the_audit() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("config/recipes/github");
    for file in fs::read_dir(folder).unwrap() {
        let recipe = read(file.unwrap().path());
        assert!(recipe.contains("exec audit-code "));
        assert_eq!(
            recipe.matches("audit-code ").count(),
            recipe.matches("exec audit-code ").count()
        );
    }
}

#[test]
fn a_second_job_on_one_store_can_wait_for_the_first() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.hold();
    let mut first = sandbox.spawn(&[]);
    first.wait_for(|run| !run.launches.is_empty());
    assert_contains(&sandbox.run(&["--wait-for-lock", "0.3"]).exits(1).stderr, &["is in use"]);
    let mut second = sandbox.spawn(&["--wait-for-lock", "1h"]);
    second.wait_for(|run| run.stderr.contains("Waiting for process"));
    sandbox.release();
    first.finish().exits(0);
    second.finish().exits(0);
    assert_eq!(sandbox.launches().len(), 1);
}
