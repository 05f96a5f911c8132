//! Files over the packet target: sent with anchors, whole or in parts.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::json;

use crate::harness::{
    Act, Sandbox, Script, assert_contains, assert_valid, column, read, read_json, write,
};

const LARGE: &str = "src/large.py";

/// One file of 3,002 lines, with a defect on the last.
fn with_large_file() -> Sandbox {
    let mut sandbox = Sandbox::with_packets(0);
    sandbox.configure(json!({"packet_target_lines": 2000}));
    let functions =
        (0..1500).map(|index| format!("def step_{index}(a):\n    return a + {index}\n"));
    let last = "def run(code):\n    return eval(code)  # BUG(security): Runs its input\n";
    sandbox.write(LARGE, functions.collect::<String>() + last);
    sandbox
}

/// The files of this name in the run folders, oldest first.
fn saved(sandbox: &Sandbox, name: &str) -> Vec<PathBuf> {
    let mut paths = sandbox.artifact_files();
    paths.retain(|path| path.ends_with(name));
    paths.sort();
    paths
}

fn anchor_lines(prompt: &str) -> usize {
    let list = prompt.lines().skip_while(|line| !line.starts_with("<anchors-")).skip(1);
    list.take_while(|line| !line.starts_with("</anchors-")).count()
}

/// An agent that finds every prompt too long.
fn install_overflowing(sandbox: &Sandbox, agent: &str, version: &str) {
    let recording =
        format!("{}/tests/recordings/{agent}/too_long/stdout", env!("CARGO_MANIFEST_DIR"));
    let program = sandbox.bin.join(agent);
    let replay = format!("/bin/cat >/dev/null; /bin/cat '{recording}'; exit 1");
    write(
        &program,
        format!("#!/bin/sh\n[ \"$1\" = --version ] && echo '{version}' && exit\n{replay}\n"),
    );
    fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_file_that_fits_is_sent_whole_with_its_leading_anchors() {
    let sandbox = with_large_file();
    sandbox.write("src/small.py", "a = 1\n");
    let run = sandbox.run(&[]).exits(0);
    let prompt = &run.launches.iter().find(|it| it.paths == [LARGE]).unwrap().stdin;
    assert_contains(
        prompt,
        &["\n1|def step_0", "\n3002|    return eval", "\n3002 analyzer_signal"],
    );
    assert_eq!(anchor_lines(prompt), 24);
    assert!(!prompt.contains("Only lines"));

    let [path] = &saved(&sandbox, "anchors.json")[..] else { panic!("one file is large") };
    let anchors = read_json(path);
    assert_valid("file-anchors", [&anchors]);
    assert_eq!((&anchors["path"], &anchors["counts"]["symbols"]), (&json!(LARGE), &json!(1501)));
}

#[test]
fn a_file_beyond_the_context_counts_once_all_its_parts_are_reviewed() {
    let mut sandbox = with_large_file();
    sandbox.configure(json!({"quota": {"default_context_tokens": 16_000}}));
    let mut launches = sandbox.run(&["--max-runs", "2"]).exits(3).launches;
    launches.extend(sandbox.run(&[]).exits(0).launches);
    let mut shown: Vec<u32> = Vec::new();
    for launch in &launches {
        assert!(anchor_lines(&launch.stdin) > 0);
        shown.extend(
            launch.stdin.lines().filter_map(|it| it.split_once('|')?.0.parse::<u32>().ok()),
        );
    }
    shown.sort_unstable();
    assert_eq!(shown, Vec::from_iter(1..=3002));
    assert_eq!(column(&sandbox.findings()["findings"], "/grounding"), ["grounded"]);
    assert!(sandbox.run(&[]).exits(0).launches.is_empty());
}

#[test]
fn a_file_that_overflows_is_tried_again_in_parts() {
    let sandbox = with_large_file();
    sandbox.script(
        Script::default().first(LARGE, [Act::Fail("error: the prompt is too long".into())]),
    );
    assert_eq!(sandbox.run(&[]).exits(0).outcomes(), ["context_too_long", "success", "success"]);
}

#[test]
fn a_file_beyond_an_agents_input_is_never_sent_whole() {
    let mut sandbox = with_large_file();
    sandbox.write(LARGE, format!("a = '{}'\n", "word ".repeat(80)).repeat(2600));
    sandbox.configure(json!({"provider": "codex", "quota": {"default_context_tokens": 2_000_000}}));
    install_overflowing(&sandbox, "codex", "codex-cli 99.0.0");
    sandbox.run(&["--max-runs", "1"]).exits(3);
    assert_contains(&read(&saved(&sandbox, "prompt.md")[0]), &["Only lines"]);
}

#[test]
fn a_saved_anchor_holds_no_secret() {
    let sandbox = Sandbox::with_packets(0);
    let secret = ["ghp", "_u8Jz3kQ9vX2mB7nR4tY6wE1aS5dF0gH8cL2p"].concat();
    sandbox.write(LARGE, format!("def login(token='{secret}'):\n    pass\n"));
    sandbox.run(&[]).exits(0);
    assert_contains(&read(&saved(&sandbox, "anchors.json")[0]), &["def login(token='[masked]')"]);
}

#[test]
fn a_prompt_names_the_entry_points_and_the_files_around_its_packet() {
    let mut sandbox = with_large_file();
    sandbox.configure(json!({"project_notes": "Only staff can reach it."}));
    let view = "from .large import run\n@app.post('/run')\ndef view(code):\n    run(code)\n";
    sandbox.write("src/web.py", view);
    let run = sandbox.run(&[]).exits(0);
    let prompt = |path| &run.launches.iter().find(|it| it.paths == [path]).unwrap().stdin;
    assert_contains(prompt(LARGE), &["\nOnly staff can reach it.\n", "\noutside: src/web.py\n"]);
    assert_contains(prompt("src/web.py"), &["\nentry: POST /run -> src/web.py\n"]);
    assert_contains(&read(&saved(&sandbox, "anchors.json")[0]), &["inbound: src/web.py"]);
}
