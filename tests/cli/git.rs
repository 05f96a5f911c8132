//! Git as users have it: with settings of their own, sparse, owned by another, or missing.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::harness::{Sandbox, assert_contains, column, source, write};

const CONFIG: &str = ".audit-artifacts/session-config.json";

fn excluded_as(sandbox: &Sandbox, reason: &str) -> Vec<String> {
    let mut excluded = sandbox.findings()["coverage"]["excluded"].take();
    excluded.as_array_mut().unwrap().retain(|it| it["reason"].as_str().unwrap().contains(reason));
    column(&excluded, "/path")
}

/// `source(1)` is tracked, though `.gitignore` matches it.
fn with_a_forced_file() -> Sandbox {
    let sandbox = Sandbox::with_packets(2);
    sandbox.commit();
    sandbox.write(".gitignore", "m1.py\n");
    sandbox
}

#[test]
fn the_users_ignore_file_hides_only_untracked_files() {
    for setting in [None, Some("--global"), Some("--local")] {
        let sandbox = Sandbox::with_packets(1);
        sandbox.commit();
        sandbox.write("keys.py", "a = 1\n");
        write(sandbox.home.join("dotfiles/ignore"), "*.py\n");
        fs::create_dir_all(sandbox.home.join(".config/git")).unwrap();
        let link = setting.map_or(".config/git/ignore", |_| "rules");
        symlink(sandbox.home.join("dotfiles/ignore"), sandbox.home.join(link)).unwrap();
        if let Some(scope) = setting {
            sandbox.git(&["config", scope, "core.excludesFile", "~/rules"]);
        }
        assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(0)], "{setting:?}");
        assert_eq!(excluded_as(&sandbox, "ignored by git"), ["keys.py"]);
    }
}

#[test]
fn an_environment_file_is_sent_only_if_it_is_tracked_or_a_sample() {
    let sandbox = Sandbox::with_packets(1);
    let private = [".env", ".env.local", ".envrc", "src/.env.production"];
    private
        .iter()
        .chain(&[".env.example"])
        .for_each(|path| sandbox.write(path, format!("A={path}\n")));
    sandbox.write(".auditorignore", "!.env\n");
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [".env.example", &source(0)]);
    assert_eq!(excluded_as(&sandbox, "environment file"), private);

    sandbox.git(&["init", "--quiet"]);
    sandbox.git(&["add", ".env"]);
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [".env"]);
}

#[test]
fn every_output_says_that_git_failed() {
    let sandbox = with_a_forced_file();
    sandbox.write(".git/index", "torn");
    let envelope = sandbox.run(&[]).exits(0).json();
    let warnings = [&envelope["summary"]["warnings"], &sandbox.findings()["warnings"]]
        .map(|warnings| column(warnings, "").concat());
    for text in warnings.iter().chain([&sandbox.report()]) {
        assert_contains(text, &["git failed", "are left out"]);
    }
}

#[test]
fn a_checkout_that_another_user_owns_is_read() {
    let sandbox = with_a_forced_file();
    sandbox.write(CONFIG, "{}");
    // Git's own switch for this, since only root can give files away.
    let (git, real) = (sandbox.bin.join("git"), which::which("git").unwrap());
    fs::remove_file(&git).unwrap();
    write(&git, format!("#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {real:?} \"$@\"\n"));
    fs::set_permissions(&git, Permissions::from_mode(0o755)).unwrap();
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [0, 1].map(source));
    assert_eq!(sandbox.findings()["warnings"], json!([]));
}

#[test]
fn without_git_a_config_passes_only_in_artifacts_that_a_run_has_used() {
    for (has_run, code) in [(false, 1), (true, 0)] {
        let sandbox = with_a_forced_file();
        sandbox.write(CONFIG, "{}");
        if has_run {
            sandbox.run(&[]).exits(0);
        }
        fs::remove_file(sandbox.bin.join("git")).unwrap();
        assert_contains(&sandbox.run(&[]).exits(code).stderr, &["git is not on PATH"]);
    }
}

#[test]
fn a_git_inside_the_checkout_is_run_only_if_that_is_the_home_folder() {
    let sandbox = with_a_forced_file();
    let bin = sandbox.root.join("bin");
    fs::create_dir(&bin).unwrap();
    fs::rename(sandbox.bin.join("git"), bin.join("git")).unwrap();
    let path = format!("{}:{}", bin.display(), sandbox.bin.display());
    let run = |home: &std::path::Path| {
        let env = [("PATH", path.as_str()), ("HOME", home.to_str().unwrap())];
        sandbox.spawn_with(&env, &["--root", "src"]).finish().exits(0)
    };
    assert_contains(&run(&sandbox.home).stderr, &["the only git on PATH"]);
    assert_eq!(run(&sandbox.root).paid_for(), ["m1.py"]);
}

#[test]
fn a_tracked_placeholder_in_the_artifacts_needs_no_trust() {
    for name in [".gitkeep", ".gitignore"] {
        let sandbox = Sandbox::with_packets(1);
        write(sandbox.artifacts.join(name), "");
        sandbox.commit();
        assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(0)]);
        sandbox.run(&[]).exits(0);
        sandbox.git(&["add", "--force", ".audit-artifacts/audit.db"]);
        assert_contains(&sandbox.run(&[]).exits(1).stderr, &["--trust-repo"]);
    }
}

#[test]
fn what_a_sparse_checkout_lacks_is_listed() {
    let sandbox = Sandbox::with_packets(2);
    ["lib/a.py", "lib/deep/b.py"].iter().for_each(|path| sandbox.write(path, "a = 1\n"));
    sandbox.commit();
    sandbox.git(&["sparse-checkout", "set", "--no-cone", &source(0)]);
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(0)]);
    assert_eq!(excluded_as(&sandbox, "sparse"), ["lib/", &source(1)]);
}
