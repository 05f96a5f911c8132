//! `plan`, `explain`, and what narrows an audit: paths, patterns, attributes and lenses.

use serde_json::json;

use crate::harness::{Sandbox, assert_contains, assert_valid, column, read, read_json, source};

fn reviewed(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.findings()["coverage"]["reviewed"], "/path")
}

#[test]
fn plan_launches_nothing_and_writes_the_same_files_each_time() {
    let mut sandbox = Sandbox::with_packets(0);
    sandbox.configure(json!({"packet_target_lines": 2}));
    sandbox.write("a/main.py", "import z.util\n");
    sandbox.write("m/other.py", "other = 1\n");
    sandbox.write("z/util.py", "util = 1\n");
    sandbox.write("README.md", "Hello\n");
    let plan = || {
        let run = sandbox.run(&["plan"]).exits(0);
        assert!(run.launches.is_empty());
        let written = column(&run.json()["artifact_paths"], "");
        (run.json(), written.iter().map(read).collect::<Vec<_>>())
    };
    let first = plan();
    assert_eq!(first, plan());
    assert_eq!(
        (&first.0["packet_count"], &first.0["excluded"]),
        (&json!(2), &json!({"documentation": 1}))
    );

    let packets = read_json(sandbox.artifacts.join("review_packets.json"));
    assert!(
        packets
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["file_paths"] == json!(["a/main.py", "z/util.py"]))
    );
    assert_valid("review-packet", packets.as_array().unwrap());
    assert_valid(
        "audit-task",
        read_json(sandbox.artifacts.join("audit_tasks.json")).as_array().unwrap(),
    );
    let imports = &read_json(sandbox.artifacts.join("graph_bundle.json"))["graphs"]["imports"];
    assert_eq!(
        (column(imports, "/from"), column(imports, "/to")),
        (vec!["a/main.py".into()], vec!["z/util.py".into()])
    );
}

#[test]
fn plan_gives_cost_and_time_only_where_it_has_grounds() {
    let mut sandbox = Sandbox::with_packets(2);
    let plan = sandbox.run(&["plan"]).exits(0).json();
    assert!(plan["estimated_cost_usd"].is_null() && plan["estimated_seconds"].is_null());

    sandbox
        .configure(json!({"model": "m", "quota": {"models": {"m": {"input_usd_per_million": 2}}}}));
    sandbox.run(&[]).exits(0);
    assert_eq!(sandbox.run(&["plan"]).json()["packet_count"], 0);
    let plan = sandbox.run(&["plan", "--fresh"]).exits(0).json();
    let expected = plan["estimated_tokens"].as_f64().unwrap() * 2e-6 * 1.08;
    assert!((plan["estimated_cost_usd"].as_f64().unwrap() - expected).abs() < 1e-9);
    assert!(plan["estimated_seconds"].is_u64());
}

#[test]
fn paths_and_patterns_narrow_the_scope_and_fresh_stays_within_it() {
    let sandbox = Sandbox::with_packets(3);
    sandbox.write("lib/a.js", "let a = 1; // BUG(correctness): In lib\n");
    assert_eq!(sandbox.run(&["lib"]).exits(0).paid_for(), ["lib/a.js"]);
    sandbox.run(&["--include", "*.py", "--exclude", "m1.py"]).exits(0);
    assert_eq!(reviewed(&sandbox), [source(0), source(2)]);
    assert!(!sandbox.report().contains("In lib"));
    assert_eq!(sandbox.run(&["--fresh", "./src/m0.py"]).exits(0).paid_for(), [source(0)]);
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(1)]);

    let absolute = sandbox.root.join("src");
    sandbox.run(&["--exclude", absolute.to_str().unwrap(), "--exclude", "!*.py"]).exits(0);
    assert_eq!(reviewed(&sandbox), ["lib/a.js"]);
    assert_contains(
        &sandbox.run(&["plan", "--exclude", "src,lib"]).exits(0).stderr,
        &["matches no file"],
    );
    assert_contains(&sandbox.run(&["src/gone.py"]).exits(1).stderr, &["there is no src/gone.py"]);
    assert_contains(&sandbox.run(&["--include", "*.go"]).exits(1).stderr, &["nothing to audit"]);
    assert_contains(&sandbox.run(&["--include", "a[.py"]).exits(1).stderr, &["--include"]);
}

#[test]
fn linguist_attributes_exclude_files_and_bring_them_back() {
    let sandbox = Sandbox::new();
    let attributes = "*.pb.py linguist-generated=true\r\nlib/** text linguist-vendored\n\
        lib/own.py -linguist-vendored\nvendor/** linguist-vendored=false\nkept.py -linguist-generated\n";
    sandbox.write(".gitattributes", attributes);
    for path in ["a/b.pb.py", "lib/deep/theirs.py", "lib/own.py", "vendor/fork.py"] {
        sandbox.write(path, "a = 1\n");
    }
    sandbox.write("kept.py", "# @generated once, and edited since\na = 1\n");
    sandbox.run(&[]).exits(0);
    assert_eq!(reviewed(&sandbox), ["kept.py", "lib/own.py", "vendor/fork.py"]);
}

#[test]
fn chosen_and_custom_lenses_reach_the_reviewer_and_are_paid_for_once() {
    let mut sandbox = Sandbox::with_packets(2);
    sandbox.write(&source(0), "a = 1  # BUG(tenancy): Leaks\n");
    sandbox.configure(json!({
        "project_notes": "Amounts are in cents.",
        "custom_lenses": {"tenancy": {"look_for": "Unscoped queries.", "paths": ["m0.py"]}},
    }));
    let run = sandbox.run(&["--lens", "tenancy"]).exits(0);
    let [launch] = &run.launches[..] else { panic!("{:?}", run.launches) };
    assert_contains(&launch.stdin, &["Unscoped queries.", "Amounts are in cents."]);
    assert_eq!(column(&sandbox.findings()["findings"], "/lens"), ["tenancy"]);

    let run = sandbox.run(&["--lens", "all"]).exits(0);
    assert!(run.launches.iter().all(|launch| column(&launch.tasks, "/lens").len() == 11));
    assert!(sandbox.run(&[]).exits(0).launches.is_empty());
    assert_contains(
        &sandbox.run(&["--lens", "sekurity"]).exits(1).stderr,
        &["sekurity", "security"],
    );
    let rules = sandbox.run(&["--lens", "performance", "--provider", "builtin"]).exits(1);
    assert_contains(&rules.stderr, &["--provider"]);
}

#[test]
fn a_file_and_a_task_explain_themselves() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write(&source(0), "a = 1  # BUG(security): Open\n");
    sandbox.write("node_modules/x/index.js", "let a;\n");
    let explain = |path: &str| sandbox.run(&["explain", path]).exits(0).json();
    assert_eq!(
        explain("node_modules/x/index.js")["reason"],
        "it is in node_modules/: third-party code"
    );
    let task = format!("{}:security", explain(&source(0))["packet"]["packet_id"].as_str().unwrap());

    sandbox.run(&["plan"]).exits(0);
    assert_eq!(sandbox.run(&["explain-task", &task]).exits(0).json()["matching_result_count"], 0);
    sandbox.run(&[]).exits(0);
    sandbox.run(&[]).exits(0);
    let done = sandbox.run(&["explain-task", "--task-id", &task]).exits(0).json();
    assert_eq!(
        (&done["matching_result_count"], &done["pending_coverage"]),
        (&json!(1), &json!([]))
    );
    assert_eq!(done["matching_finding_ids"], json!(column(&sandbox.findings()["findings"], "/id")));
    assert_eq!(explain(&source(0))["missing_lenses"], json!([]));
    sandbox.run(&["explain-task", "nothing:security"]).exits(1);
}

#[test]
fn explain_answers_for_the_scope_of_the_latest_plan_or_run() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.write("lib/a.py", "a = 1\n");
    let explain = |args: &[&str]| sandbox.run(&[&["explain"], args].concat()).exits(0).json();
    sandbox.run(&[]).exits(0);
    for (command, reason) in [
        (["plan", "--exclude=lib/"], "matched by --exclude"),
        (["next-step", "--include=src/"], "not matched by --include"),
        (["run-to-completion", "src"], "outside the paths that were asked for"),
    ] {
        sandbox.run(&command).exits(0);
        let left_out = explain(&["lib/a.py"]);
        assert_eq!((&left_out["in_scope"], &left_out["reason"]), (&json!(false), &json!(reason)));
        assert_eq!(left_out["inherited_scope"], json!([command[1]]));
        assert_contains(&explain(&["lib"])["reason"].to_string(), &[reason]);
        assert_eq!(explain(&["lib/a.py", "--include=*"])["in_scope"], true);
    }
    sandbox.run(&["plan", "--lens=performance"]).exits(0);
    assert_eq!(explain(&["lib/a.py"])["missing_lenses"], json!(["performance"]));

    sandbox.run(&["--shard=1/3"]).exits(0);
    let in_shard = |path: &&str| explain(&[path])["in_scope"] == true;
    let shard: Vec<_> =
        ["lib/a.py", "src/m0.py", "src/m1.py"].into_iter().filter(in_shard).collect();
    assert_eq!(column(&sandbox.findings()["coverage"]["reviewed"], "/path"), shard);

    sandbox.run(&["plan", "lib"]).exits(0);
    std::fs::remove_dir_all(sandbox.root.join("lib")).unwrap();
    assert_contains(&sandbox.run(&["explain", "src"]).exits(0).stderr, &["no longer applies"]);
    sandbox.run(&["plan"]).exits(0);
    assert_eq!(explain(&["src"])["inherited_scope"], json!([]));
}

#[test]
fn a_small_context_limits_only_its_own_tier_and_what_cannot_fit_is_named() {
    let mut sandbox = Sandbox::with_packets(0);
    for index in 0..4 {
        sandbox.write(
            &format!("src/m{index}.py"),
            format!("value = compute(item{index})\n").repeat(400),
        );
    }
    sandbox.write("examples/big.py", "assert compute(value) == value\n".repeat(9000));
    sandbox.configure(json!({
        "packet_target_lines": 2000,
        "quota": {"models": {"cheap": {"context_tokens": 9000}}},
        "lanes": [{"model": "strong", "tiers": ["deep", "standard"]}, {"model": "cheap", "tiers": ["small"]}],
    }));
    let plan = sandbox.run(&["plan"]).exits(0).json();
    assert_eq!(plan["read_in_parts"], json!(["examples/big.py"]));
    let run = sandbox.run(&[]).exits(0);
    assert_eq!(run.launches.iter().filter(|it| it.paths.len() == 4).count(), 1);
}

#[test]
fn one_file_of_one_line_is_told_in_the_singular() {
    let sandbox = Sandbox::new();
    sandbox.write("a.py", "a = 1\n");
    let plan = sandbox.run(&["plan", "--format=text"]).exits(0).stdout;
    assert_contains(&plan, &["1 file, 1 line\n", "1 file that no model"]);
}
