//! Every JSON file that the program writes is listed in `schemas/README.md`, and fits its schema.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;
use serde_json::json;

use crate::harness::catalogue::{assert_all_listed_and_valid, entries};
use crate::harness::host::Host;
use crate::harness::{Act, Sandbox, Script, read, source, write};

/// The tests of launchers and of kills check the first two, and only codex gets the last.
const MET_ELSEWHERE: [&str; 5] =
    ["readable-files.json", "reads.jsonl", "launcher.json", "waiting.json", "answer-schema.json"];

#[test]
fn every_way_of_auditing_writes_only_what_is_listed() {
    let mut sandbox = Sandbox::with_packets(2);
    sandbox.configure(
        json!({"model": "tiny", "quota": {"models": {"tiny": {"context_tokens": 6000}}}}),
    );
    sandbox.write(&source(0), "a = 1  # BUG(security): Real\n");
    sandbox
        .write(&source(2), (0..900).map(|it| format!("def f{it}(): pass\n")).collect::<String>());
    let mut met = BTreeSet::new();
    let mut run = |args: &[&str], code| {
        let run = sandbox.run(args).exits(code);
        met.extend(
            [&sandbox.root, &sandbox.home]
                .into_iter()
                .flat_map(|it| assert_all_listed_and_valid(it)),
        );
        run.json()
    };

    let step = run(&["next-step"], 0);
    let merge = ["merge-and-ingest", "--run-id", step["run_id"].as_str().unwrap()];
    let mut host = Host::new(&sandbox);
    host.submit(&host.prompts(&step)[0]);
    run(&merge, 1);
    run(&["next-step", "--host-can-dispatch-subagents=false"], 0);
    run(&["requeue"], 0);

    let result = json!({"task_id": "runtime:suite", "status": "confirmed", "summary": "9 passed"});
    write(sandbox.outside.join("updates.json"), json!({"results": [result]}).to_string());
    run(&["--fresh", "--updates=../updates.json"], 0);
    run(&["dismiss", sandbox.findings()["findings"][0]["id"].as_str().unwrap(), "--reason=No."], 0);

    run(&["--shard=1/1", "--artifacts-dir=part", "--provider=builtin"], 0);
    run(&["merge", "part"], 0);
    write(sandbox.outside.join("list"), sandbox.root.to_str().unwrap());
    run(&["batch", "../list", "--provider=builtin"], 0);

    sandbox.script(Script::default().always(&source(0), Act::throttle(3000.0)));
    run(&["--fresh", "--max-wait=1s", &source(0)], 3);
    run(&["install"], 0);
    run(&["install", "--global"], 0);

    met.extend(MET_ELSEWHERE.map(str::to_owned));
    let unmet: Vec<_> =
        entries().into_iter().map(|it| it.pattern).filter(|it| !met.contains(it)).collect();
    assert!(unmet.is_empty(), "listed, and never written: {unmet:?}");
}

/// Finds a file that is written only in a case that the test above does not reach.
#[test]
fn every_name_that_the_store_gives_a_file_is_listed() {
    let listed: Vec<_> = entries().into_iter().map(|entry| entry.pattern).collect();
    let name = Regex::new(r#""([\w./-]+\.jsonl?)""#).unwrap();
    let store = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/store");
    let files = ignore::Walk::new(store).flatten().filter(|it| it.path().is_file());
    let code = files.map(|it| read(it.path()).split("mod tests {").next().unwrap().to_owned());
    let code: String = code.collect();
    let names: Vec<_> = name.captures_iter(&code).map(|found| found[1].to_owned()).collect();
    assert!(names.len() > 30);
    // The config is only read.
    for name in
        names.iter().filter(|it| *it != "session-config.json" && !it.ends_with(".schema.json"))
    {
        assert!(listed.contains(name), "{name} is not in schemas/README.md");
    }
}
