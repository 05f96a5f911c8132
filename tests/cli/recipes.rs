//! The command lines of `config/recipes/`, and of the guide to a Codex automation.

use std::path::Path;

use regex::{Captures, Regex};

use crate::harness::{Sandbox, read};

/// The arguments of each call, with an example in place of each variable.
fn calls(recipe: &str) -> Vec<Vec<String>> {
    let call = Regex::new(r"\baudit-code ([^|;&>`]*)").unwrap();
    let variable = Regex::new(r"\$\{?(\w+)\}?").unwrap();
    let example = |name: &Captures| match &name[1] {
        "AUDIT_PROVIDER" => "claude-code",
        _ => "1",
    };
    let joined = recipe.replace("\\\n", " ");
    let lines = joined.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines
        .flat_map(|line| call.captures_iter(line))
        .map(|found| shlex::split(&variable.replace_all(&found[1], example)).unwrap())
        .collect()
}

#[test]
fn every_command_line_of_a_recipe_is_accepted() {
    let config = Path::new(env!("CARGO_MANIFEST_DIR")).join("config");
    let found = ignore::Walk::new(config.join("recipes")).map(|it| it.unwrap().into_path());
    let sandbox = Sandbox::with_packets(1);
    let mut checked = 0;
    for file in found.chain([config.join("hosts/codex/RE-AUDIT-AUTOMATION.md")]) {
        for call in if file.is_file() { calls(&read(&file)) } else { Vec::new() } {
            // `--version` is obeyed only once the whole line has been parsed.
            let args: Vec<_> = call.iter().map(String::as_str).chain(["--version"]).collect();
            let output = sandbox.run(&args);
            assert_eq!(output.stdout.trim(), env!("CARGO_PKG_VERSION"), "{file:?}: {call:?}");
            checked += 1;
        }
    }
    assert!(checked >= 9, "only {checked} command lines were found");
    sandbox.run(&["--fail-on", "severe", "--version"]).exits(2);
}
