//! An audit in parts equals the audit in one.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{
    Act, Run, Sandbox, Script, assert_contains, assert_valid, column, read, read_json, source,
    write,
};

const FILES: usize = 9;
const GATE: [&str; 3] = ["--fail-on", "high", "--only-new"];

fn repository() -> Sandbox {
    let mut sandbox = Sandbox::with_packets(FILES);
    sandbox.configure(json!({"verify": "high"}));
    for index in [0, 4, 8] {
        sandbox
            .write(&source(index), format!("a = {index}  # BUG(security): Flaw {index}\nb = 1\n"));
    }
    let verdicts = json!({"Flaw 4": {"verdict": "refuted", "reason": "No."}});
    sandbox.script(Script::default().always(&source(4), Act::Rule(verdicts)));
    sandbox
}

fn folder(sandbox: &Sandbox, index: usize) -> String {
    sandbox.outside.join(format!("shard {index}")).display().to_string()
}

fn shard(sandbox: &Sandbox, index: usize, more: &[&str]) -> Run {
    let (part, folder) = (format!("{index}/3"), folder(sandbox, index));
    sandbox.run(&[&["--shard", &part, "--artifacts-dir", &folder], more].concat())
}

fn merge(sandbox: &Sandbox, more: &[&str]) -> Run {
    let [a, b, c] = [1, 2, 3].map(|index| folder(sandbox, index));
    sandbox.run(&[&["merge", &a, &b, &c], more].concat())
}

fn conclusions(sandbox: &Sandbox) -> (String, Value) {
    (sandbox.report(), sandbox.findings())
}

/// As a CI cache does: every shard starts from the merged store, and the merge from nothing.
fn hand_out_cache(sandbox: &Sandbox) {
    for index in 1..=3 {
        let folder = folder(sandbox, index);
        fs::remove_dir_all(&folder).unwrap();
        fs::create_dir(&folder).unwrap();
        fs::copy(sandbox.artifacts.join("audit.db"), Path::new(&folder).join("audit.db")).unwrap();
    }
    fs::remove_dir_all(&sandbox.artifacts).unwrap();
}

#[test]
fn three_shards_merged_equal_one_run_and_serve_the_next_night() {
    let [whole, parts] = [(); 2].map(|()| repository());
    let paid = whole.run(&[]).exits(0).paid_for();
    let mut shares: Vec<_> =
        (1..=3).flat_map(|it| shard(&parts, it, &[]).exits(0).paid_for()).collect();
    shares.sort();
    assert_eq!(shares, paid);
    assert_valid("shard", [&read_json(Path::new(&folder(&parts, 1)).join("shard.json"))]);
    merge(&parts, &[]).exits(0);
    assert_eq!(conclusions(&parts), conclusions(&whole));

    hand_out_cache(&parts);
    for sandbox in [&whole, &parts] {
        sandbox.write(&source(0), "fixed = 1\nb = 1\n");
        sandbox.write(&source(1), "c = 1  # BUG(security): Fresh\nb = 1\n");
        fs::rename(sandbox.root.join(source(8)), sandbox.root.join("src/a.py")).unwrap();
    }
    let paid = whole.run(&GATE).exits(4).paid_for();
    let mut shares: Vec<_> =
        (1..=3).flat_map(|it| shard(&parts, it, &[]).exits(0).paid_for()).collect();
    shares.sort();
    assert_eq!(shares, paid);
    merge(&parts, &GATE).exits(4);
    assert_eq!(conclusions(&parts), conclusions(&whole));
    assert_eq!(column(&parts.findings()["resolved"], "/title"), ["Flaw 0"]);
    merge(&parts, &GATE).exits(4);
    assert!(parts.run(&[]).exits(0).launches.is_empty());
}

#[test]
fn copies_and_tests_have_a_shard_and_nothing_is_paid_for_twice() {
    let sandbox = Sandbox::with_packets(3);
    for index in 0..4 {
        sandbox.write(&format!("copy{index}/a.py"), "a = 1\n");
        let token = format!("ghp_{}{index}", "Zq7vK2pLx9Tb4Wm8Rn3Yc6Hd1Fs5Gj0Ua8K");
        sandbox.write(&format!("tests/test_{index}.py"), format!("token = '{token}'\n"));
    }
    let launches = [1, 2, 3].map(|index| shard(&sandbox, index, &[]).exits(0).launches.len());
    assert_eq!(launches.iter().sum::<usize>(), 4);
    merge(&sandbox, &[]).exits(0);
    assert_eq!(column(&sandbox.findings()["coverage"]["reviewed"], "/path").len(), 7);
    assert_eq!(column(&sandbox.findings()["findings"], "/id").len(), 4);
}

#[test]
fn a_shard_that_is_missing_foreign_or_unfinished_is_named() {
    let sandbox = repository();
    let reasons = || column(&sandbox.findings()["coverage"]["not_reviewed"], "/reason").join("\n");
    shard(&sandbox, 1, &[]).exits(0);
    shard(&sandbox, 2, &["--max-runs", "1"]).exits(3);
    merge(&sandbox, &[]).exits(3);
    assert_contains(&reasons(), &["shard 3/3 is missing", "did not finish"]);

    shard(&sandbox, 2, &[]).exits(0);
    sandbox.write("src/extra.py", "a = 1\n");
    shard(&sandbox, 3, &[]).exits(0);
    fs::remove_file(sandbox.root.join("src/extra.py")).unwrap();
    merge(&sandbox, &[]).exits(3);
    assert_contains(&sandbox.report(), &["shard 3/3 is from another revision"]);
    shard(&sandbox, 3, &[]).exits(0);
    merge(&sandbox, &[]).exits(0);
}

#[test]
fn one_shard_with_a_narrower_scope_cannot_hide_the_others() {
    let sandbox = repository();
    shard(&sandbox, 1, &[&source(1)]).exits(0);
    (2..=3).for_each(|index| drop(shard(&sandbox, index, &[]).exits(0)));
    let launches = merge(&sandbox, &[]).exits(3).json()["summary"]["usage"]["launches"].clone();
    assert_eq!(merge(&sandbox, &[]).exits(3).json()["summary"]["usage"]["launches"], launches);
    sandbox.run(&["merge", &folder(&sandbox, 1), &folder(&sandbox, 2)]).exits(1);
}

#[test]
fn the_merge_takes_the_reviewer_and_the_scope_from_the_shards_even_empty_ones() {
    let sandbox = repository();
    for index in 1..=3 {
        shard(&sandbox, index, &["--provider", "builtin", &source(0)]).exits(0);
    }
    merge(&sandbox, &[]).exits(0);
    assert_eq!(sandbox.findings()["review"]["kind"], "rules");
    assert_eq!(column(&sandbox.findings()["coverage"]["reviewed"], "/path"), [source(0)]);
    for bad in ["0/3", "4/3", "1", "a/b"] {
        sandbox.run(&["--shard", bad]).exits(2);
    }
}

#[test]
fn a_merge_without_the_rules_of_the_shards_is_refused() {
    for provider in ["builtin", "subprocess-template"] {
        let [whole, parts] = [(); 2].map(|()| repository());
        let rule =
            "id: one\nlanguage: python\nseverity: error\nmessage: One\nrule: {pattern: b = 1}";
        [&whole, &parts].iter().for_each(|it| write(it.outside.join("policy/a.yml"), rule));
        let flags = ["--provider", provider, "--rules", "../policy"];
        whole.run(&flags).exits(0);
        (1..=3).for_each(|index| drop(shard(&parts, index, &flags).exits(0)));
        assert_contains(&merge(&parts, &[]).exits(1).stderr, &["other rules", "policy", "--rules"]);
        merge(&parts, &flags[2..]).exits(0);
        assert_eq!(conclusions(&parts), conclusions(&whole));
        assert_contains(&parts.findings().to_string(), &["\"One\""]);

        shard(&parts, 2, &flags[..2]).exits(0);
        merge(&parts, &flags[2..]).exits(3);
        assert_contains(&parts.report(), &["shard 2/3 ran with other rules"]);
    }
}

#[test]
fn the_merge_takes_the_users_lenses_from_the_shards() {
    let [mut whole, mut parts] = [(); 2].map(|()| repository());
    let lens =
        |version| json!({"custom_lenses": {"tenancy": {"look_for": "x", "version": version}}});
    whole.configure(lens(2));
    whole.run(&[]).exits(0);
    parts.configure(lens(2));
    (1..=3).for_each(|index| drop(shard(&parts, index, &[]).exits(0)));
    parts.configure(json!({"custom_lenses": {}}));
    merge(&parts, &[]).exits(0);
    assert_eq!(conclusions(&parts), conclusions(&whole));

    parts.configure(lens(3));
    shard(&parts, 1, &[]).exits(0);
    merge(&parts, &[]).exits(3);
    assert_contains(&parts.report(), &["shard 1/3 ran with other lenses"]);
}

#[test]
fn the_merge_shows_the_latest_result_of_the_tests_and_a_failure_before_a_pass() {
    let mut sandbox = repository();
    for (index, script) in [(1, "exit 0"), (2, "echo broken; exit 1"), (3, "exit 0")] {
        sandbox.configure(json!({"tests": {"command": ["sh", "-c", script]}}));
        shard(&sandbox, index, &["--run-tests"]).exits(0);
    }
    merge(&sandbox, &[]).exits(0);
    assert_eq!(sandbox.findings()["tests"]["outcome"], "failed");
    assert_contains(&read(sandbox.artifacts.join("runtime_validation.log")), &["broken"]);

    shard(&sandbox, 2, &[]).exits(0);
    merge(&sandbox, &[]).exits(0);
    assert_eq!(sandbox.findings()["tests"]["outcome"], "passed");
}
