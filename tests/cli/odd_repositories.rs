//! Whatever a repository holds is reviewed at the right lines, or listed with a reason.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use nix::sys::stat::Mode;
use serde_json::{Value, json};

use crate::harness::{Act, Sandbox, Script, assert_contains, column, source, write};
use crate::saved_files::utf16;

/// Both the rules and the scripted worker report this line.
const FAULT: &str = "os.system('rm ' + name)  # BUG(security): shell";
const PROVIDERS: [&str; 2] = ["subprocess-template", "builtin"];

/// One sound file, and everything in as few packets as may be.
fn repository() -> Sandbox {
    let mut sandbox = Sandbox::with_packets(1);
    sandbox.configure(json!({"packet_target_lines": 2000}));
    sandbox
}

/// `path:line` of each finding, sorted. All must be grounded.
fn places(sandbox: &Sandbox) -> Vec<String> {
    let place = |finding: &Value| {
        assert_eq!(finding["grounding"], "grounded", "{finding}");
        let at = &finding["affected_files"][0];
        format!("{}:{}", at["path"].as_str().unwrap(), at["line_start"])
    };
    sorted(sandbox.findings()["findings"].as_array().unwrap().iter().map(place))
}

fn sorted(items: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    let mut items: Vec<_> = items.into_iter().map(Into::into).collect();
    items.sort();
    items
}

fn listed(sandbox: &Sandbox, list: &str) -> Vec<String> {
    column(&sandbox.findings()["coverage"][list], "/path")
}

fn reasons(sandbox: &Sandbox, list: &str) -> Vec<String> {
    let reasons = column(&sandbox.findings()["coverage"][list], "/reason");
    listed(sandbox, list).iter().zip(reasons).map(|(path, why)| format!("{path}: {why}")).collect()
}

#[test]
fn lines_are_counted_alike_in_any_encoding() {
    let text = format!("import os\n# café\n{FAULT}\n");
    let files: [(&str, Vec<u8>); 9] = [
        ("bom.py", format!("\u{feff}{text}").into()),
        ("crlf.py", text.replace('\n', "\r\n").into()),
        ("form_feed.py", text.replace('é', "é\x0c\x0b#").into()),
        ("latin1.py", text.chars().map(|it| it as u8).collect()),
        ("lone_cr.py", text.replace('\n', "\r").into()),
        ("separators.py", text.replace('é', "é\u{2028}\u{2029}\u{85}#").into()),
        ("unfinished.py", text.trim_end().into()),
        ("utf16be.py", utf16(&text, u16::to_be_bytes)),
        ("utf16le.py", utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)),
    ];
    for provider in PROVIDERS {
        let mut sandbox = repository();
        sandbox.configure(serde_json::json!({"rules_first": false}));
        files.iter().for_each(|(path, bytes)| sandbox.write(path, bytes));
        let run = sandbox.run(&["--provider", provider]).exits(0);
        let prompts: String = run.launches.iter().map(|it| it.stdin.as_str()).collect();
        let mut expected = files.each_ref().map(|(path, _)| format!("{path}:3")).to_vec();
        if provider != "builtin" {
            for part in ["lines=\"3\">\n1|import os\n2|# caf", &format!("\n3|{FAULT}\n</file-")] {
                assert_eq!(prompts.matches(part).count(), files.len(), "{part}");
            }
            // The scripted worker reads no UTF-16.
            expected.retain(|place| !place.starts_with("utf16"));
        }
        assert_eq!(places(&sandbox), expected);
        let report = sandbox.report();
        expected.iter().for_each(|place| assert_contains(&report, &[&format!("`{place}`")]));
    }
}

#[test]
fn odd_names_come_back_as_they_are() {
    let names = [
        " ",
        " a.py",
        "a.py",
        "a.py ",
        "A.py",
        "-rf.py",
        "a b.py",
        "it's \"so\".py",
        "two\nlines.py",
        "x\\y.py",
        "x/y.py",
        ".\\a.py",
        "é.py",
        "e\u{301}.py",
        "$(id){model}*.py",
        "a.py:2",
        " d /a.py",
    ];
    for provider in PROVIDERS {
        let sandbox = repository();
        for name in names {
            sandbox.write(name, format!("#!/usr/bin/env python3\nimport os\n{FAULT}\n"));
        }
        // A file system may take two of the names for one.
        let top = |name: &str| name.split('/').next().unwrap().to_owned();
        let kept: Vec<_> =
            fs::read_dir(&sandbox.root).unwrap().map(|it| it.unwrap().file_name()).collect();
        let names = names.into_iter().filter(|name| kept.contains(&top(name).into()));
        sandbox.commit();

        let run = sandbox.run(&["--provider", provider]).exits(0);
        assert!(run.outcomes().iter().all(|outcome| outcome == "success"));
        assert_eq!(listed(&sandbox, "reviewed"), sorted(names.clone().chain(["src/m0.py"])));
        assert_eq!(places(&sandbox), sorted(names.map(|name| format!("{name}:3"))));
        assert_contains(&sandbox.report(), &["`two\\nlines.py:3`", "`x\\y.py:3`", "`a.py :3`"]);
        assert!(sandbox.run(&["--provider", provider]).exits(0).outcomes().is_empty());
    }
}

#[test]
fn what_cannot_be_read_or_named_leaves_the_audit_incomplete() {
    let sandbox = repository();
    let mut expected = Vec::new();
    // Some file systems refuse such a name, and root reads anything.
    if fs::write(sandbox.root.join(OsStr::from_bytes(b"caf\xe9.py")), FAULT).is_ok() {
        expected.push("caf\\xe9.py: name is not UTF-8 (rename it)");
    }
    sandbox.write("locked.py", FAULT);
    fs::set_permissions(sandbox.root.join("locked.py"), Permissions::from_mode(0o0)).unwrap();
    if fs::read(sandbox.root.join("locked.py")).is_err() {
        expected.push("locked.py: cannot be read: permission denied");
    }
    for provider in PROVIDERS {
        sandbox.run(&["--provider", provider]).exits(if expected.is_empty() { 0 } else { 3 });
        assert_eq!(reasons(&sandbox, "not_reviewed"), expected);
    }
}

#[test]
fn everything_left_out_is_listed_and_stays_out_of_the_prompts() {
    let sandbox = repository();
    let at = |path: &str| sandbox.root.join(path);
    write(sandbox.outside.join("private/key.py"), "WITHHELD = 1\n");
    sandbox.write(".gitignore", ".env\nforced.py\n");
    sandbox.write(".env", "WITHHELD=1\n");
    sandbox.write("forced.py", "a = 1\n");
    sandbox.write("blob.py", b"WITHHELD\0\x01\x02\x03\x04");
    sandbox.write("bundle.js", "WITHHELD();{a(b)};".repeat(200));
    sandbox.write("stubs.go", "// Code generated by stringer. DO NOT EDIT.\npackage WITHHELD\n");
    for (link, target) in
        [("out.py", "../private/key.py"), ("out", "../private"), ("gone.py", "x"), ("loop", "loop")]
    {
        symlink(target, at(link)).unwrap();
    }
    sandbox.commit();
    sandbox.git(&["add", "--force", "forced.py"]);
    sandbox.git(&["worktree", "add", "--quiet", "tree"]);
    let head = sandbox.git(&["rev-parse", "HEAD"]);
    for module in ["absent", "present"] {
        sandbox.git(&["update-index", "--add", "--cacheinfo", "160000", head.trim(), module]);
    }
    for (repository, text) in [("present", "WITHHELD = 1\n"), ("nested", "a = 1\n")] {
        sandbox.write(&format!("{repository}/a.py"), text);
        sandbox.git(&["init", "--quiet", repository]);
    }
    sandbox.write("line.py", "WITHHELD;".repeat(600_000));
    nix::unistd::mkfifo(&at("pipe.py"), Mode::S_IRWXU).unwrap();

    for provider in PROVIDERS {
        let run = sandbox.run(&["--provider", provider]).exits(0);
        assert!(run.launches.iter().all(|launch| !launch.stdin.contains("WITHHELD")));
        assert_eq!(listed(&sandbox, "reviewed"), ["forced.py", "nested/a.py", "src/m0.py"]);
        assert_eq!(
            reasons(&sandbox, "excluded"),
            [
                ".env: ignored by git",
                ".gitignore: plain data",
                "absent/: submodule that is not checked out",
                "blob.py: binary",
                "bundle.js: generated",
                "gone.py: symbolic link, not followed",
                "line.py: larger than max_file_bytes",
                "loop: symbolic link, not followed",
                "out: symbolic link, not followed",
                "out.py: symbolic link, not followed",
                "pipe.py: not a regular file",
                "present/: submodule (audit it with --root)",
                "stubs.go: generated",
                "tree/: another git worktree",
            ]
        );
    }
    assert_eq!(sandbox.run(&["--root", "tree"]).exits(0).paid_for(), [source(0)]);
}

#[test]
fn a_git_that_fails_costs_a_warning_on_every_run() {
    let sandbox = repository();
    sandbox.write(".gitignore", ".env\n");
    sandbox.write(".env", "KEY=1\n");
    sandbox.commit();
    sandbox.write(".git/index", "not an index");
    for provider in PROVIDERS {
        assert_contains(&sandbox.run(&["--provider", provider]).exits(0).stderr, &["git failed"]);
        assert_eq!(listed(&sandbox, "reviewed"), [source(0)]);
    }
}

#[test]
fn the_last_of_50_000_lines_is_reviewed() {
    for provider in PROVIDERS {
        let sandbox = repository();
        sandbox.write("long.py", format!("import os\n{}{FAULT}\n", "\n".repeat(49_998)));
        sandbox.run(&["--provider", provider]).exits(0);
        assert_eq!(places(&sandbox), ["long.py:50000"]);
    }
}

#[test]
fn too_many_files_are_refused_before_anything_is_written() {
    let mut sandbox = Sandbox::with_packets(3);
    sandbox.configure(json!({"max_files": 2}));
    assert_contains(&sandbox.run(&[]).exits(1).stderr, &["more than 2 files", "max_files"]);
    assert!(!sandbox.artifacts.exists());
}

#[test]
fn an_answer_past_the_limit_is_refused_unread() {
    let sandbox = repository();
    sandbox.script(Script::default().always(&source(0), Act::Print(String::new())));
    sandbox.hold();
    let mut running = sandbox.spawn(&["--max-runs", "1"]);
    running.wait_for(|run| !run.launches.is_empty());
    let path = sandbox.launches()[0].task["audit_results_path"].as_str().unwrap().to_owned();
    fs::File::create(&path).unwrap().set_len(1 << 30).unwrap();
    sandbox.release();
    let run = running.finish().exits(3);
    assert_eq!(run.outcomes(), ["bad_output"]);
    assert!(!fs::exists(path).unwrap());
}
