//! Night after night: what is sent again, what keeps its id, and what turns a build red.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::harness::{Act, Sandbox, Script, assert_contains, column, source};

const GATE: [&str; 3] = ["--fail-on", "medium", "--only-new"];
const PAY: &str = "src/pay.py";
const FAULTY: &str = "def share(total, n):\n    log(total)\n    return total / n\n";
const FIXED: &str = "def share(total, n):\n    log(total)\n    return total / max(n, 1)\n";

/// Makes the reviewer of `path` report each title at its line, under its lens.
fn reports(sandbox: &Sandbox, path: &str, findings: &[(&str, u32, &str)]) {
    let finding = |&(lens, line, title): &(&str, u32, &str)| json!({"lens": lens, "title": title, "category": title, "affected_files": [{"path": path, "line_start": line}]});
    let act =
        Act::Report { findings: findings.iter().map(finding).collect(), resolved: Vec::new() };
    sandbox.script(Script::default().always(path, act));
}

/// The id, line and change of each finding.
fn listed(sandbox: &Sandbox) -> Vec<(String, u64, String)> {
    let row = |it: &Value| {
        let text = |key: &str| it[key].as_str().unwrap().to_owned();
        (text("id"), it["affected_files"][0]["line_start"].as_u64().unwrap(), text("change"))
    };
    sandbox.findings()["findings"].as_array().unwrap().iter().map(row).collect()
}

fn resolved(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.findings()["resolved"], "/id")
}

/// An accepted audit with one finding, at line 3 of `PAY`, and its id.
fn first_night() -> (Sandbox, String) {
    let sandbox = Sandbox::with_packets(2);
    sandbox.write(PAY, FAULTY);
    reports(&sandbox, PAY, &[("correctness", 3, "Division by zero")]);
    assert_eq!(sandbox.run(&[]).exits(0).paid_for().len(), 3);
    let [(id, 3, change)] = &listed(&sandbox)[..] else { panic!("{}", sandbox.report()) };
    assert_eq!(change, "new");
    let id = id.clone();
    (sandbox, id)
}

#[test]
fn five_nights() {
    let (sandbox, id) = first_night();
    let only = |line, change: &str| [(id.clone(), line, change.to_owned())];

    assert!(sandbox.run(&GATE).exits(0).launches.is_empty());
    assert_eq!(listed(&sandbox), only(3, "persisting"));

    sandbox.write(PAY, format!("import math\n\n{FAULTY}"));
    reports(&sandbox, PAY, &[("security", 5, "An empty group crashes the handler")]);
    assert_eq!(sandbox.run(&GATE).exits(0).paid_for(), [PAY]);
    assert_eq!(listed(&sandbox), only(5, "persisting"));

    sandbox.write(PAY, FIXED);
    reports(&sandbox, PAY, &[]);
    assert_eq!(sandbox.run(&GATE).exits(0).paid_for(), [PAY]);
    assert_eq!((listed(&sandbox), resolved(&sandbox)), (vec![], vec![id.clone()]));

    sandbox.write(PAY, format!("# Faster.\n{FAULTY}"));
    reports(&sandbox, PAY, &[("correctness", 4, "Unguarded divisor")]);
    assert_eq!(sandbox.run(&GATE).exits(4).paid_for(), [PAY]);
    assert_eq!((listed(&sandbox), resolved(&sandbox)), (only(4, "regressed").into(), vec![]));
    // Running a red job again does not turn it green.
    assert!(sandbox.run(&GATE).exits(4).launches.is_empty());
    assert_eq!(listed(&sandbox), only(4, "regressed"));
}

#[test]
fn a_finding_regresses_if_an_edit_of_its_code_makes_it_more_severe() {
    const SEVERE_GATE: [&str; 3] = ["--fail-on", "high", "--only-new"];
    let (sandbox, id) = first_night();
    let rate = |severity: &str| {
        let place = json!([{"path": PAY, "line_start": 3}]);
        let finding = json!({"lens": "correctness", "title": "Division by zero", "category": "zero", "severity": severity, "affected_files": place});
        let act = Act::Report { findings: vec![finding], resolved: Vec::new() };
        sandbox.script(Script::default().always(PAY, act));
    };
    rate("high");
    sandbox.write(PAY, format!("{FAULTY}# The same code.\n"));
    sandbox.run(&SEVERE_GATE).exits(0);
    assert_eq!(listed(&sandbox), [(id.clone(), 3, "persisting".into())]);

    rate("critical");
    sandbox.write(PAY, FAULTY.replace("/ n", "/ (n - n)"));
    for _rerun in 0..2 {
        sandbox.run(&SEVERE_GATE).exits(4);
        assert_eq!(listed(&sandbox), [(id.clone(), 3, "regressed".into())]);
    }
    sandbox.run(&[]).exits(0);
    sandbox.run(&SEVERE_GATE).exits(0);
}

#[test]
fn silence_on_unchanged_code_resolves_nothing_but_a_verdict_does() {
    let (sandbox, id) = first_night();
    reports(&sandbox, PAY, &[]);
    sandbox.run(&["--fresh"]).exits(0);
    sandbox.write(PAY, format!("import math\n{FAULTY}"));
    sandbox.run(&[]).exits(0);
    assert_eq!(listed(&sandbox), [(id.clone(), 4, "persisting".into())]);

    sandbox.write(PAY, FAULTY.replace("log(total)", "if n == 0: return 0"));
    let fixed = Act::Report { findings: Vec::new(), resolved: vec![id.clone()] };
    sandbox.script(Script::default().always(PAY, fixed));
    let run = sandbox.run(&[]).exits(0);
    assert_contains(&run.launches[0].stdin, &[&id, "Division by zero", "resolved_findings"]);
    assert_eq!((listed(&sandbox), resolved(&sandbox)), (vec![], vec![id]));
}

#[test]
fn only_a_models_review_resolves_a_models_finding() {
    let (sandbox, id) = first_night();
    sandbox.write(PAY, FIXED);
    sandbox.run(&["--provider", "builtin"]).exits(0);
    sandbox.script(Script::default().always(PAY, Act::crash()));
    sandbox.run(&["--max-runs", "1"]).exits(3);
    assert_eq!((listed(&sandbox)[0].0.clone(), resolved(&sandbox)), (id, vec![]));
}

#[test]
fn a_finding_that_turned_the_build_red_survives_an_unrelated_edit() {
    let (sandbox, _) = first_night();
    sandbox.write(&source(0), "run(user_input)\n");
    reports(&sandbox, &source(0), &[("security", 1, "Injection")]);
    sandbox.run(&GATE).exits(4);
    sandbox.write(&source(0), "run(user_input)\n# Try again.\n");
    reports(&sandbox, &source(0), &[]);
    sandbox.run(&GATE).exits(4);
}

#[test]
fn an_id_outlasts_a_line_off_a_rename_and_a_rename_with_an_edit() {
    let (sandbox, id) = first_night();
    let rename =
        |from: &str, to: &str| fs::rename(sandbox.root.join(from), sandbox.root.join(to)).unwrap();
    reports(&sandbox, PAY, &[("correctness", 2, "Divides by a count that may be 0")]);
    sandbox.run(&["--fresh"]).exits(0);
    assert_eq!(listed(&sandbox), [(id.clone(), 2, "persisting".into())]);

    rename(PAY, "src/billing.py");
    assert!(sandbox.run(&GATE).exits(0).launches.is_empty());
    assert_eq!(
        column(&sandbox.findings()["findings"], "/affected_files/0/path"),
        ["src/billing.py"]
    );

    rename("src/billing.py", "src/money.py");
    sandbox.write("src/money.py", format!("{FAULTY}\nprint(1)\n"));
    assert_eq!(sandbox.run(&GATE).exits(0).paid_for(), ["src/money.py"]);
    assert_eq!(
        (listed(&sandbox), resolved(&sandbox)),
        (vec![(id.clone(), 2, "persisting".into())], vec![])
    );

    fs::remove_file(sandbox.root.join("src/money.py")).unwrap();
    assert!(sandbox.run(&GATE).exits(0).launches.is_empty());
    assert_eq!((listed(&sandbox), resolved(&sandbox)), (vec![], vec![id]));
    sandbox.run(&GATE).exits(0);
    assert!(resolved(&sandbox).is_empty());
}

#[test]
fn lenses_merge_but_neighbours_and_identical_lines_stay_apart() {
    let sandbox = Sandbox::with_packets(0);
    let twins = "def a():\n    x = 1 / n\n    x = 1 / n\n    y = 2 / n\n    return x\n";
    sandbox.write(PAY, twins);
    let each = [2, 3, 4].map(|line| ("correctness", line, "Division by zero"));
    reports(&sandbox, PAY, &[&each[..], &[("security", 4, "Denial of service")]].concat());
    sandbox.run(&[]).exits(0);
    let before = listed(&sandbox);
    assert_eq!(before.iter().map(|it| it.1).collect::<Vec<_>>(), [2, 3, 4]);

    sandbox.write(PAY, twins.replacen("x = 1 / n", "x = 1", 1));
    reports(&sandbox, PAY, &each[1..]);
    sandbox.run(&GATE).exits(0);
    assert_eq!(resolved(&sandbox), [before[0].0.clone()]);
    assert_eq!(
        column(&sandbox.findings()["findings"], "/id"),
        [before[1].0.clone(), before[2].0.clone()]
    );
}

#[test]
fn a_baseline_stands_in_for_a_store_that_is_lost() {
    let (sandbox, id) = first_night();
    let baseline = sandbox.outside.join("baseline.json");
    fs::rename(sandbox.artifacts.join("audit-findings.json"), &baseline).unwrap();
    fs::remove_dir_all(&sandbox.artifacts).unwrap();
    let gated = [&GATE[..], &["--baseline", baseline.to_str().unwrap()]].concat();

    fs::remove_file(sandbox.root.join(PAY)).unwrap();
    sandbox.write("lib/pay.py", format!("import math\n{FAULTY}"));
    reports(&sandbox, "lib/pay.py", &[("correctness", 4, "Crashes on an empty group")]);
    sandbox.run(&gated).exits(0);
    assert_eq!(listed(&sandbox), [(id, 4, "persisting".into())]);

    sandbox.write(&source(1), "a = 1  # BUG(security): Open door\n");
    sandbox.run(&[]).exits(0);
    assert_eq!(sandbox.run(&gated).exits(4).json()["summary"]["findings"], 1);
    let own = sandbox.artifacts.join("audit-findings.json");
    let run = sandbox.run(&["--baseline", own.to_str().unwrap()]).exits(0);
    assert_contains(&run.stderr, &["overwrites its --baseline"]);
    assert_contains(&sandbox.run(&["--baseline", PAY]).exits(1).stderr, &["--baseline takes"]);
}

#[test]
fn fail_on_outranks_incomplete_and_spares_what_does_not_count() {
    let (sandbox, _) = first_night();
    sandbox.run(&["--fail-on", "high"]).exits(0);
    sandbox.write("src/new.py", "a = 1\n");
    sandbox.script(Script::default().always("src/new.py", Act::crash()));
    sandbox.run(&["--fail-on", "medium", "--max-runs", "1"]).exits(4);

    reports(&sandbox, "src/new.py", &[("security", 900, "Invented")]);
    sandbox.run(&GATE).exits(0);
    assert!(column(&sandbox.findings()["findings"], "/grounding").contains(&"ungrounded".into()));
}

fn declares_fixed(sandbox: &Sandbox, path: &str, id: &str) {
    let act = Act::Report { findings: Vec::new(), resolved: vec![id.to_owned()] };
    sandbox.script(Script::default().always(path, act));
}

#[test]
fn a_revert_is_reviewed_again_only_if_a_finding_is_in_doubt_and_only_once() {
    for is_fixed in [true, false] {
        let sandbox = Sandbox::with_packets(0);
        let guarded = FAULTY.replace("log(total)", "if n == 0: return 0");
        sandbox.write(PAY, &guarded);
        sandbox.run(&[]).exits(0);
        sandbox.write(PAY, FAULTY);
        reports(&sandbox, PAY, &[("correctness", 3, "Division by zero")]);
        sandbox.run(&GATE).exits(4);
        let id = listed(&sandbox)[0].0.clone();

        sandbox.write(PAY, &guarded);
        declares_fixed(&sandbox, PAY, if is_fixed { &id } else { "F-other" });
        let exit = if is_fixed { 0 } else { 4 };
        assert_contains(&sandbox.run(&GATE).exits(exit).launches[0].stdin, &[&id]);
        assert!(sandbox.run(&GATE).exits(exit).launches.is_empty());
    }

    let (sandbox, _) = first_night();
    sandbox.write(PAY, format!("{FAULTY}print(1)\n"));
    sandbox.run(&GATE).exits(0);
    sandbox.write(PAY, FAULTY);
    assert!(sandbox.run(&GATE).exits(0).launches.is_empty());
}

#[test]
fn the_reviewer_of_a_renamed_and_edited_file_is_asked_about_its_findings() {
    let (sandbox, id) = first_night();
    fs::remove_file(sandbox.root.join(PAY)).unwrap();
    sandbox.write("src/money.py", FAULTY.replace("log(total)", "if n == 0: return 0"));
    declares_fixed(&sandbox, "src/money.py", &id);
    assert_contains(&sandbox.run(&GATE).exits(0).launches[0].stdin, &[&id]);
    assert_eq!(resolved(&sandbox), [id]);
}

/// Makes the reviewer of `PAY` report one finding, with a quote.
fn quotes(sandbox: &Sandbox, [lens, severity, title, quote]: [&str; 4]) {
    let place = json!([{"path": PAY, "line_start": 3, "quote": quote}]);
    let finding = json!({"lens": lens, "severity": severity, "title": title, "category": title, "affected_files": place});
    let act = Act::Report { findings: vec![finding], resolved: Vec::new() };
    sandbox.script(Script::default().always(PAY, act));
}

#[test]
fn a_defect_written_next_to_a_known_one_is_new_though_the_known_one_is_missed() {
    let (sandbox, id) = first_night();
    let edited = FAULTY.replace("    return", "    rest = 1 / total\n    return");
    sandbox.write(PAY, &edited);
    quotes(&sandbox, ["correctness", "medium", "Division by zero", "rest = 1 / total"]);
    sandbox.run(&GATE).exits(4);
    let [(_, 3, new), known] = &listed(&sandbox)[..] else { panic!("{}", sandbox.report()) };
    assert_eq!((new.as_str(), known), ("new", &(id, 4, "persisting".to_owned())));

    // A line that was there before is only a model pointing a line off.
    let (sandbox, id) = first_night();
    sandbox.write(PAY, &edited);
    quotes(&sandbox, ["correctness", "medium", "Division by zero", "log(total)"]);
    sandbox.run(&GATE).exits(0);
    assert_eq!(listed(&sandbox), [(id, 2, "persisting".into())]);
}

#[test]
fn a_severe_defect_takes_neither_the_id_nor_the_dismissal_of_a_remark_on_its_line() {
    let sandbox = Sandbox::with_packets(0);
    sandbox.write(PAY, FAULTY);
    quotes(&sandbox, ["correctness", "low", "Unclear rounding", "total / n"]);
    sandbox.run(&[]).exits(0);
    sandbox.run(&["dismiss", &listed(&sandbox)[0].0, "--reason", "Meant"]).exits(0);
    quotes(&sandbox, ["security", "critical", "Remote crash", "total / n"]);
    sandbox.run(&[&GATE[..], &["--fresh"]].concat()).exits(4);
    fs::remove_file(sandbox.artifacts.join("audit.db")).unwrap();
    sandbox.run(&GATE).exits(4);
}

#[test]
fn a_remark_on_the_next_line_does_not_take_a_severe_findings_place_for_one_word() {
    let sandbox = Sandbox::with_packets(0);
    sandbox.write(PAY, FAULTY);
    quotes(&sandbox, ["security", "critical", "A zero total crashes the server", "total / n"]);
    sandbox.run(&[]).exits(0);
    quotes(&sandbox, ["correctness", "low", "Debug output of total left in", "log(total)"]);
    sandbox.run(&["--fresh", "--fail-on", "high"]).exits(4);
    assert_eq!(column(&sandbox.findings()["findings"], "/change"), ["persisting", "new"]);
}

/// After the first night, a review misses the finding, and then it is fixed. Returns the version
/// of `PAY` in which it was missed.
fn miss_then_fix(sandbox: &Sandbox) -> String {
    reports(sandbox, PAY, &[]);
    let missed = format!("import math\n{FAULTY}");
    for content in [&missed, FIXED] {
        sandbox.write(PAY, content);
        sandbox.run(&GATE).exits(0);
    }
    missed
}

#[test]
fn reverting_a_fix_brings_the_finding_back_though_that_review_missed_it() {
    let (sandbox, id) = first_night();
    let missed = miss_then_fix(&sandbox);
    assert_eq!(resolved(&sandbox), [id.as_str()]);
    sandbox.write(PAY, missed);
    for _rerun in 0..2 {
        assert!(sandbox.run(&GATE).exits(4).launches.is_empty());
        assert_eq!(listed(&sandbox), [(id.clone(), 4, "regressed".into())]);
    }
}

#[test]
fn a_finding_that_is_declared_fixed_after_a_night_without_a_review_stays_resolved() {
    let (sandbox, id) = first_night();
    sandbox.write(PAY, FAULTY.replace("log(total)", "if n == 0: return 0"));
    sandbox.run(&["--provider", "builtin"]).exits(0);
    declares_fixed(&sandbox, PAY, &id);
    let baseline = sandbox.outside.join("baseline.json");
    for _night in 0..2 {
        sandbox.run(&GATE).exits(0);
        assert_eq!(listed(&sandbox), []);
        if !baseline.exists() {
            fs::write(&baseline, sandbox.findings().to_string()).unwrap();
        }
    }
    fs::remove_file(sandbox.artifacts.join("audit.db")).unwrap();
    reports(&sandbox, PAY, &[]);
    sandbox.run(&[&GATE[..], &["--baseline", baseline.to_str().unwrap()]].concat()).exits(0);
}

#[test]
fn a_run_of_the_rules_does_not_accept_a_models_finding() {
    let sandbox = Sandbox::with_packets(0);
    sandbox.write(PAY, FAULTY);
    reports(&sandbox, PAY, &[("correctness", 3, "Division by zero")]);
    sandbox.run(&GATE).exits(4);
    sandbox.run(&["--provider", "builtin"]).exits(0);
    sandbox.run(&GATE).exits(4);
}

/// A function with a flaw that the scripted reviewer reports, and that is like no other.
fn flawed(name: &str) -> String {
    format!(
        "def {name}():\n    {name}_a()\n    {name}_b()  # BUG(security): Door {name}\n    {name}_c()\n"
    )
}

/// The id of each finding, by its title.
fn ids(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let findings = &sandbox.findings()["findings"];
    column(findings, "/title").into_iter().zip(column(findings, "/id")).collect()
}

#[test]
fn ids_follow_a_chain_of_renames_a_move_over_another_file_and_a_split() {
    let sandbox = Sandbox::with_packets(0);
    let rename =
        |from: &str, to: &str| fs::rename(sandbox.root.join(from), sandbox.root.join(to)).unwrap();
    sandbox.write("a.py", flawed("one") + &flawed("two"));
    sandbox.write("b.py", flawed("three"));
    sandbox.run(&[]).exits(0);
    let mut before = ids(&sandbox);

    rename("b.py", "c.py");
    rename("a.py", "b.py");
    sandbox.run(&GATE).exits(0);
    assert_eq!((ids(&sandbox), resolved(&sandbox)), (before.clone(), vec![]));

    rename("b.py", "c.py");
    sandbox.run(&GATE).exits(0);
    let overwritten = before.remove("Door three").unwrap();
    assert_eq!((ids(&sandbox), resolved(&sandbox)), (before.clone(), vec![overwritten]));

    fs::remove_file(sandbox.root.join("c.py")).unwrap();
    sandbox.write("one.py", flawed("one"));
    sandbox.write("two.py", flawed("two"));
    sandbox.run(&GATE).exits(0);
    assert_eq!((ids(&sandbox), resolved(&sandbox)), (before, vec![]));
}

#[test]
fn ids_follow_a_move_with_an_edit_that_the_budget_leaves_unreviewed() {
    let sandbox = Sandbox::with_packets(0);
    let names = ["one", "two", "three"];
    names.iter().for_each(|name| sandbox.write(&format!("old/{name}.py"), flawed(name)));
    sandbox.run(&[]).exits(0);
    let before = ids(&sandbox);

    fs::remove_dir_all(sandbox.root.join("old")).unwrap();
    for name in names {
        sandbox.write(&format!("new/{name}.py"), format!("# Moved.\n{}", flawed(name)));
    }
    sandbox.run(&[&GATE[..], &["--max-runs", "1"]].concat()).exits(3);
    assert_eq!((ids(&sandbox), resolved(&sandbox)), (before.clone(), vec![]));
    sandbox.run(&GATE).exits(0);
    assert_eq!(ids(&sandbox), before);
}

const OF_BRANCH: [&str; 5] = ["--fail-on", "medium", "--only-new", "--since", "HEAD"];

/// An accepted audit of `main_line`, then a red one of a branch with `FAULTY`. Reviewers are silent from then on.
fn red_branch(main_line: &str) -> Sandbox {
    let sandbox = Sandbox::with_packets(0);
    sandbox.write(".gitignore", "audit-report.md\n");
    sandbox.write(PAY, main_line);
    sandbox.commit();
    sandbox.run(&[]).exits(0);
    sandbox.write(PAY, FAULTY);
    reports(&sandbox, PAY, &[("correctness", 3, "Division by zero")]);
    sandbox.run(&OF_BRANCH).exits(4);
    reports(&sandbox, PAY, &[]);
    sandbox
}

#[test]
fn what_a_branch_caused_stays_out_of_the_main_line_and_with_the_branch() {
    for main_line in [FIXED, &FAULTY.replace("log(total)", "if n == 0: return 0")] {
        let sandbox = red_branch(main_line);
        sandbox.write(PAY, main_line);
        assert!(sandbox.run(&GATE).exits(0).launches.is_empty());
        assert_eq!(resolved(&sandbox), [""; 0]);
        sandbox.write(PAY, format!("{FAULTY}# Try again.\n"));
        sandbox.run(&OF_BRANCH).exits(4);
    }
}

#[test]
fn what_the_main_line_has_denied_of_a_branch_does_not_come_back_with_a_silence() {
    let guarded = FAULTY.replace("log(total)", "if n == 0: return 0");
    let sandbox = red_branch(&guarded);
    declares_fixed(&sandbox, PAY, &listed(&sandbox)[0].0);
    for edit in ["# One.\n", "# Two.\n"] {
        sandbox.write(PAY, format!("{guarded}{edit}"));
        sandbox.run(&GATE).exits(0);
        reports(&sandbox, PAY, &[]);
    }
}

#[test]
fn what_a_branch_caused_comes_to_the_main_line_with_its_code() {
    let sandbox = red_branch(FIXED);
    sandbox.write(PAY, format!("import math\n{FAULTY}"));
    sandbox.run(&GATE).exits(4);
    assert_eq!(listed(&sandbox)[0].1, 4);
}

#[test]
fn a_revert_that_a_branch_meets_first_is_still_a_regression_of_the_main_line() {
    let (sandbox, id) = first_night();
    let missed = miss_then_fix(&sandbox);
    sandbox.commit();
    sandbox.write(PAY, missed);
    sandbox.run(&OF_BRANCH).exits(4);
    sandbox.run(&GATE).exits(4);
    assert_eq!(listed(&sandbox), [(id, 4, "regressed".into())]);
}

#[test]
fn deleting_one_of_two_identical_files_leaves_the_other_its_own_finding() {
    let sandbox = Sandbox::with_packets(0);
    let whole_file = |script: Script, path| {
        sandbox.write(path, FAULTY);
        let finding = json!({"lens": "correctness", "title": "No checks", "category": "c", "affected_files": [{"path": path}]});
        script.always(path, Act::Report { findings: vec![finding], resolved: Vec::new() })
    };
    sandbox.script(["a.py", "b.py"].into_iter().fold(Script::default(), whole_file));
    sandbox.run(&[]).exits(0);
    fs::remove_file(sandbox.root.join("a.py")).unwrap();
    sandbox.run(&GATE).exits(0);
    let paths = |list: &str| column(&sandbox.findings()[list], "/affected_files/0/path");
    assert_eq!([paths("findings"), paths("resolved")], [["b.py"], ["a.py"]]);
}

#[test]
fn a_finding_about_an_excluded_file_does_not_land_on_one_with_the_same_code() {
    let sandbox = Sandbox::with_packets(0);
    sandbox.write(PAY, FAULTY);
    sandbox.write("stub.py", format!("# @generated\n{FAULTY}"));
    let place = json!({"path": "stub.py", "line_start": 4, "quote": "return total / n"});
    let findings = vec![
        json!({"lens": "correctness", "title": "Zero", "category": "c", "affected_files": [place]}),
    ];
    sandbox.script(Script::default().always(PAY, Act::Report { findings, resolved: Vec::new() }));
    sandbox.run(&GATE).exits(0);
    assert_eq!(column(&sandbox.findings()["findings"], "/grounding"), ["ungrounded"]);
}

#[test]
fn a_dismissal_lapses_when_its_code_is_rewritten_and_can_be_renewed() {
    let (sandbox, id) = first_night();
    let dismiss = || sandbox.run(&["dismiss", &id, "--reason", "n is never 0"]).exits(0);
    let open = || column(&sandbox.run(&["findings"]).exits(0).json()["findings"], "/id").len();
    dismiss();
    sandbox.write(PAY, FAULTY.replace("log(total)", "log(n)"));
    sandbox.run(&GATE).exits(0);
    assert_eq!(open(), 0);

    sandbox.write(PAY, FAULTY.replace("/ n", "/ (n - 1)"));
    sandbox.run(&GATE).exits(4);
    assert_eq!((listed(&sandbox), open()), (vec![(id.clone(), 3, "new".into())], 1));
    assert_contains(&sandbox.report(), &["has changed since it was dismissed"]);
    dismiss();
    assert_eq!(open(), 0);
    sandbox.run(&GATE).exits(0);
}

#[test]
fn an_id_follows_a_rename_that_leaves_a_shim_but_not_a_copy() {
    let (sandbox, id) = first_night();
    sandbox.write("src/money.py", FAULTY);
    sandbox.write(PAY, "from money import share\n");
    reports(&sandbox, PAY, &[]);
    assert_eq!(sandbox.run(&GATE).exits(0).paid_for(), [PAY]);
    assert_eq!(listed(&sandbox), [(id.clone(), 3, "persisting".into())]);

    sandbox.write("src/copy.py", FAULTY);
    sandbox.write("src/money.py", format!("import math\n{FAULTY}"));
    sandbox.run(&GATE).exits(4);
    assert_eq!(listed(&sandbox)[1], (id, 4, "persisting".into()));
}

#[test]
fn a_new_copy_of_a_faulty_line_is_new_though_the_first_is_missed() {
    let (sandbox, id) = first_night();
    sandbox.write(PAY, format!("def half(total, n):\n    return total / n\n{FAULTY}"));
    quotes(&sandbox, ["correctness", "medium", "Division by zero", "return total / n"]);
    sandbox.run(&GATE).exits(4);
    assert_eq!(listed(&sandbox)[1], (id, 5, "persisting".into()));
}
