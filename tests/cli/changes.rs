//! The review of a change: what the reviewer is shown, and what the change is blamed for.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Act, Run, Sandbox, Script, assert_contains, column};
use crate::since::fork;

const GATED: [&str; 5] = ["--since", "trunk", "--fail-on", "high", "--only-new"];
const AUTH: &str = "function checkPassword(user, given) {\n  return user.password === given;\n}\nmodule.exports = { checkPassword };\n";
const LOGIN: &str = "const { checkPassword } = require('./auth');\nfunction login(req) {\n  if (checkPassword(req.user, req.password)) {\n    return grant(req.user);\n  }\n}\n";
const GUARD: &str = "    require_owner(request.user, document)\n";

fn steps(count: usize) -> String {
    (0..count).map(|n| format!("def step_{n}(x):\n    y = x + {n}\n    return y\n\n")).collect()
}

fn views(guard: &str) -> String {
    format!(
        "import os\n{}def erase(request, document):\n{guard}    document.delete()\n",
        steps(2000)
    )
}

fn forked(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_packets(1);
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    fork(&sandbox);
    sandbox
}

fn reports(sandbox: &Sandbox, path: &str, findings: &[Value]) {
    let act = Act::Report { findings: findings.to_vec(), resolved: Vec::new() };
    sandbox.script(Script::default().first(path, [act]));
}

fn finding(path: &str, line: u32, quote: &str) -> Value {
    json!({"title": "Anyone gets in", "category": "access", "severity": "high", "lens": "security",
        "affected_files": [{"path": path, "line_start": line, "quote": quote}]})
}

fn prompt(run: &Run) -> &str {
    &run.launches[0].stdin
}

#[test]
fn a_removed_check_is_shown_in_its_function_and_a_quote_of_it_counts() {
    let sandbox = forked(&[("views.py", &views(GUARD))]);
    sandbox.write("views.py", views(""));
    reports(&sandbox, "views.py", &[finding("views.py", 8003, GUARD.trim())]);
    let run = sandbox.run(&GATED).exits(4);
    let shown =
        format!("8002|def erase(request, document):\n-|{GUARD}8003|    document.delete()\n");
    assert_contains(prompt(&run), &["1|import os\n...\n", &shown, "7994 step_1998"]);
    assert!(prompt(&run).len() < 12_000, "{}", prompt(&run).len());
}

#[test]
fn a_deleted_file_is_reviewed_with_its_importers() {
    let sandbox = forked(&[("web/auth.js", AUTH), ("web/login.js", LOGIN)]);
    fs::remove_file(sandbox.root.join("web/auth.js")).unwrap();
    reports(&sandbox, "web/auth.js", &[finding("web/auth.js", 2, "user.password === given")]);
    let run = sandbox.run(&GATED).exits(4);
    assert_contains(
        prompt(&run),
        &["change=\"deleted\"", "-|  return user.password", "1|const { checkPassword }"],
    );
    assert_eq!(column(&sandbox.findings()["coverage"]["reviewed"], "/path"), ["web/auth.js"]);
    assert!(sandbox.run(&GATED).exits(4).launches.is_empty());
}

#[test]
fn a_defect_in_an_untouched_caller_counts_until_it_is_fixed() {
    let sandbox = forked(&[("web/auth.js", AUTH), ("web/login.js", LOGIN)]);
    sandbox.write("web/auth.js", format!("async {AUTH}"));
    reports(&sandbox, "web/auth.js", &[finding("web/login.js", 3, "if (checkPassword(req.user")]);
    assert_contains(prompt(&sandbox.run(&GATED).exits(4)), &["3|  if (checkPassword(req.user"]);
    let found = &sandbox.findings()["findings"][0];
    assert_eq!([&found["grounding"], &found["introduced"]], [&json!("grounded"), &json!(true)]);
    assert_eq!(found["affected_files"][0]["path"], "web/login.js");

    // The reviewer of the second push says nothing.
    sandbox.script(Script::default());
    sandbox.write("web/auth.js", format!("// Checks.\nasync {AUTH}"));
    sandbox.run(&GATED).exits(4);

    sandbox
        .write("web/auth.js", format!("async {}", AUTH.replace("given) {", "given, options) {")));
    sandbox.run(&GATED).exits(4);
    let baseline = sandbox.root.with_file_name("baseline.json");
    fs::copy(sandbox.artifacts.join("audit-findings.json"), &baseline).unwrap();
    sandbox.run(&[&GATED[..], &["--baseline", baseline.to_str().unwrap()]].concat()).exits(4);

    sandbox.write("web/login.js", LOGIN.replace("if (check", "if (await check"));
    let fixed =
        Act::Rule(json!({"Anyone gets in": {"verdict": "refuted", "reason": "It waits now."}}));
    sandbox.script(Script::default().always("web/auth.js", fixed));
    sandbox.run(&GATED).exits(0);

    sandbox.git(&["checkout", "--", "."]);
    sandbox.script(Script::default());
    sandbox.run(&["--fail-on", "high"]).exits(0);
}

#[test]
fn a_comment_is_not_blamed_for_old_defects_even_with_no_store() {
    let old = "import os\ndef door(request):\n    a = 1  # BUG(security): Open door\n    os.system('ls ' + request.args['d'])\n";
    let sandbox = forked(&[("door.py", old), ("user.py", "from door import door\ndoor(1)\n")]);
    sandbox.write("door.py", old.replace("    os.", "    # Lists it.\n    os."));
    let gate = ["--since", "trunk", "--fail-on", "info", "--only-new"];
    assert!(!prompt(&sandbox.run(&gate).exits(0)).contains("<excerpt"));
    assert_eq!(
        [0, 1].map(|it| sandbox.findings()["findings"][it]["introduced"].clone()),
        [false, false]
    );
    assert_contains(&sandbox.report(), &["## Older Findings", "Open door"]);
    sandbox.run(&gate[..4]).exits(4);

    sandbox.write("door.py", format!("{old}    print(1)\n    print(2)\n    print(3)\n    os.system('ls ' + request.args['d'])\n"));
    sandbox.run(&[&gate[..], &["--provider", "builtin"]].concat()).exits(4);
    let report = sandbox.findings();
    let new = report["findings"].as_array().unwrap().iter().filter(|it| it["introduced"] == true);
    assert_eq!(Vec::from_iter(new.map(|it| &it["affected_files"][0]["line_start"])), [8]);
}

#[test]
fn a_detached_merge_commit_in_a_shallow_clone_is_audited_with_its_tests() {
    let sandbox = forked(&[("tests/test_a.py", "def test_a():\n    assert check()\n")]);
    sandbox.write("tests/test_a.py", "def test_a():\n    pass  # BUG(tests): Checks nothing\n");
    sandbox.commit();
    sandbox.git(&["checkout", "trunk"]);
    sandbox.write("theirs.py", "a = 1  # BUG(security): Theirs\n");
    sandbox.commit();
    sandbox.git(&["checkout", "-B", "merged"]);
    sandbox.git(&[
        "-c",
        "user.name=Ann",
        "-c",
        "user.email=ann@example.com",
        "merge",
        "--no-ff",
        "-m",
        "Merge",
        "topic",
    ]);
    let clone = sandbox.root.with_file_name("clone");
    let (from, to) = (format!("file://{}", sandbox.root.display()), clone.to_str().unwrap());
    sandbox.git(&["clone", "--depth", "2", &from, to]);
    sandbox.git(&["-C", to, "checkout", "--detach"]);
    let run = sandbox
        .run(&["--root", to, "--since", "HEAD^1", "--only-new", "--fail-on", "high"])
        .exits(4);
    assert_eq!(run.paid_for(), ["tests/test_a.py"]);
}

#[test]
fn a_night_pays_for_the_change_until_a_third_of_the_file_is_new() {
    let bug = "def door():\n    a = 1  # BUG(security): Open door\n";
    let mut text = format!("{bug}{}", steps(100));
    let sandbox = Sandbox::with_packets(1);
    sandbox.write("big.py", &text);
    sandbox.commit();
    sandbox.run(&[]).exits(0);
    reports(&sandbox, "big.py", &[]);
    let mut night = |args: &[&str], added: usize| {
        text += &"total = total + 1\n".repeat(added);
        sandbox.write("big.py", &text);
        sandbox.commit();
        let run = sandbox.run(args).exits(0);
        assert_eq!(column(&sandbox.findings()["findings"], "/title"), ["Open door"]);
        assert!(sandbox.run(&[]).exits(0).launches.is_empty());
        prompt(&run).contains("|    y = x + 50\n")
    };
    let is_whole =
        [night(&[], 90), night(&[], 90), night(&[], 90), night(&[], 1), night(&["--fresh"], 1)];
    assert_eq!(is_whole, [false, false, true, false, true]);
}

#[test]
fn a_change_that_no_prompt_holds_is_divided_and_every_line_is_shown() {
    let sandbox = forked(&[]);
    sandbox.write("big.py", steps(5000));
    let run = sandbox.run(&GATED).exits(0);
    let added =
        run.launches.iter().flat_map(|it| it.stdin.lines()).filter(|it| it.contains("+|def step_"));
    assert!(run.launches.len() > 1);
    assert_eq!(added.count(), 5000);
    assert!(sandbox.run(&[]).exits(0).paid_for().iter().all(|it| it != "big.py"));
}

#[test]
fn what_the_base_excludes_is_not_shown_when_deleted_and_is_new_when_moved_in() {
    let copied = "app.get('/', (req) => eval(req.query.x));\n";
    let sandbox = forked(&[
        (".auditorignore", "private/\n"),
        ("private/a.js", "canary();\n"),
        ("vendor/e.js", copied),
    ]);
    sandbox.git(&["rm", "-r", "private", "vendor"]);
    assert!(sandbox.run(&GATED).exits(0).launches.is_empty());
    sandbox.write("src/e.js", copied);
    sandbox.run(&GATED).exits(4);
}

#[test]
fn a_password_that_the_change_removes_is_masked_in_every_removed_line() {
    let sandbox =
        forked(&[("a.yml", "password: hunter2abc\n"), ("b.py", "log_in('hunter2abc')\n")]);
    sandbox.write("a.yml", "user: ann\n");
    sandbox.write("b.py", "log_in(given)\n");
    let run = sandbox.run(&GATED).exits(0);
    let prompts: String = run.launches.iter().map(|it| it.stdin.as_str()).collect();
    assert!(
        prompts.contains("-|log_in('[masked]')") && !prompts.contains("hunter2abc"),
        "{prompts}"
    );
}
