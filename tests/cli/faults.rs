//! Full disks, damaged stores, files that change, and workers that misbehave.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use nix::libc;
use serde_json::json;

use crate::harness::{
    Act, BINARY, Sandbox, Script, assert_contains, column, read, source, wait_until, write,
};
use crate::kills::rig::{self, Process, survivors};

/// From now on, the process cannot write beyond `bytes` in any file.
fn limit_file_size(process: &Process, bytes: u64) {
    let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    let pid = process.pid().as_raw();
    // SAFETY: `limit` outlives the call, and the old limit is not asked for.
    let failed = unsafe { libc::prlimit(pid, libc::RLIMIT_FSIZE, &limit, std::ptr::null_mut()) };
    assert_eq!(failed, 0);
}

/// Fills the disk while the first worker runs. Gives the exit code and stderr.
fn run_out_of_room(sandbox: &Sandbox, bytes: u64) -> (Option<i32>, String) {
    sandbox.hold();
    let earlier = sandbox.launches().len();
    let mut run = Process::start(rig::command(sandbox, ":", &[]).stderr(Stdio::piped()));
    wait_until(|| sandbox.launches().len() > earlier);
    limit_file_size(&run, bytes);
    sandbox.release();
    let stderr = std::io::read_to_string(run.0.stderr.take().unwrap()).unwrap();
    (run.wait().code(), stderr)
}

#[test]
fn a_disk_that_is_full_from_the_start_pays_for_nothing() {
    for blocks in [0, 100] {
        let sandbox = Sandbox::with_packets(1);
        let mut command = rig::command(&sandbox, &format!("ulimit -f {blocks}"), &[]);
        let output = command.stderr(Stdio::piped()).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_contains(&String::from_utf8_lossy(&output.stderr), &["File too large"]);
        assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(0)]);
        assert_eq!(sandbox.launches().len(), 1);
    }
}

#[test]
fn a_disk_that_fills_stops_the_buying_and_keeps_the_answer() {
    // With no room at all the answer cannot be stored, and with a little it can.
    for (bytes, code, words) in [(0, 1, "the disk has space"), (1 << 20, 3, "no room for answers")]
    {
        let sandbox = Sandbox::with_packets(3);
        let (exit, stderr) = run_out_of_room(&sandbox, bytes);
        assert_eq!((exit, sandbox.launches().len()), (Some(code), 1), "{stderr}");
        assert_contains(&stderr, &[words, "run again"]);
        assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [1, 2].map(source));
    }
}

#[test]
fn a_worker_that_fails_on_a_full_disk_is_not_held_against_its_file() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.script(Script::default().first(&source(0), vec![Act::crash(); 2]));
    for _ in 0..2 {
        assert_eq!(run_out_of_room(&sandbox, 1 << 20).0, Some(3));
        assert_contains(&sandbox.report(), &["no room for answers"]);
    }
    assert!(sandbox.events().iter().all(|event| event["outcome"] != "crash"));
    sandbox.run(&[]).exits(0);
}

#[test]
fn a_read_only_root_is_refused_unless_the_output_goes_elsewhere() {
    const NOBODY: u32 = 65534;
    let mut sandbox = Sandbox::with_packets(1);
    sandbox.configure(json!({"provider": "builtin"}));
    let set_mode = |path, mode| fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    set_mode(&sandbox.outside, 0o777);
    set_mode(&sandbox.root, 0o555);
    // Modes do not bind root, and another user may not reach the build folder.
    let is_root = fs::metadata(&sandbox.root).unwrap().uid() == 0;
    let binary = sandbox.outside.join("audit-code");
    if is_root {
        let copy = sandbox.command(which::which("cp").unwrap()).arg(BINARY).arg(&binary).status();
        assert!(copy.unwrap().success());
    }
    let run = |args: &[&str]| {
        let mut command =
            sandbox.command(if is_root { binary.as_ref() } else { std::path::Path::new(BINARY) });
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        let output = command.args(args).output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    let runs = [
        run(&[]),
        run(&["--artifacts-dir", "../out"]),
        run(&["--artifacts-dir", "../out", "--report", "../report.md"]),
    ];
    set_mode(&sandbox.root, 0o755);
    for ((code, stderr), (expected, words)) in
        runs.iter().zip([(1, "--artifacts-dir"), (1, "--report"), (0, "complete")])
    {
        assert_eq!(*code, Some(expected), "{stderr}");
        assert_contains(stderr, &[words]);
    }
}

#[test]
fn a_store_that_is_damaged_foreign_or_newer_is_refused_and_left_untouched() {
    const PAGE: usize = 4096;
    let sandbox = Sandbox::with_packets(1);
    sandbox.run(&[]).exits(0);
    sandbox.write(&source(1), "due = True\n");
    let path = sandbox.artifacts.join("audit.db");
    // A free page holds nothing that could be damaged.
    rusqlite::Connection::open(&path).unwrap().execute_batch("VACUUM").unwrap();
    let (sound, report) = (fs::read(&path).unwrap(), sandbox.report());
    let patched = |at: usize, with: &[u8]| [&sound[..at], with, &sound[at + with.len()..]].concat();
    let mut stores = vec![
        (b"not a database, but long enough to be taken for one".repeat(9), "damaged"),
        (Vec::new(), "damaged"),
        (sound[..sound.len() / 2].to_vec(), "damaged"),
        // The header holds the format's version at byte 60, and its owner at 68.
        (patched(60, &99u32.to_be_bytes()), "newer audit-code"),
        (patched(68, b"else"), "another program"),
    ];
    stores.extend(
        (1..sound.len() / PAGE).map(|page| (patched(page * PAGE, &[0xff; PAGE]), "damaged")),
    );
    for (store, words) in stores {
        write(&path, &store);
        let run = sandbox.run(&[]).exits(1);
        assert_contains(&run.stderr, &["audit.db", words]);
        assert!(run.launches.is_empty() && fs::read(&path).unwrap() == store, "{}", run.stderr);
        assert_eq!(sandbox.report(), report);
    }
    write(&path, sound);
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(1)]);
}

#[test]
fn a_file_that_changes_after_under_or_before_its_review_never_counts_as_reviewed() {
    for deletes in [false, true] {
        let mut sandbox = Sandbox::with_packets(4);
        let paths = [0, 1, 2, 3].map(source);
        for path in &paths {
            sandbox.write(path, format!("x = 1\ny = 2  # BUG(security): Flaw in {path}\n"));
        }
        // The second worker has answered, and waits.
        let worker =
            r#""$@"; [ -e ../first ] && while [ ! -e ../go ]; do sleep 0.01; done; : > ../first"#;
        rig::wrap_worker(&mut sandbox, &["sleep"], worker);
        let mut run = sandbox.spawn(&[]);
        run.wait_for(|_| rig::answered_on_disk(&sandbox) == paths[..2]);
        for path in &paths[..3] {
            sandbox.write(path, format!("fixed = {path:?}\n"));
            if deletes {
                fs::remove_file(sandbox.root.join(path)).unwrap();
            }
        }
        write(sandbox.outside.join("go"), "");
        assert_eq!(run.finish().exits(3).paid_for(), [0, 1, 3].map(source));
        let findings = sandbox.findings();
        assert_eq!(column(&findings["coverage"]["not_reviewed"], "/path"), paths[..3]);
        assert_eq!(column(&findings["findings"], "/affected_files/0/path"), paths[3..]);
        assert_contains(
            &sandbox.report(),
            &[if deletes { "deleted during" } else { "changed during" }],
        );
        assert_eq!(sandbox.run(&[]).exits(0).paid_for(), paths[..if deletes { 0 } else { 3 }]);
    }
}

#[test]
fn a_run_whose_only_attempt_was_outdated_is_incomplete() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.run(&["--provider", "builtin"]).exits(0);
    // A busy store holds the run between its scan and its first launch.
    let store = rusqlite::Connection::open(sandbox.artifacts.join("audit.db")).unwrap();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    let lock = sandbox.artifacts.join("run.lock");
    fs::remove_file(&lock).unwrap();
    let mut run = sandbox.spawn(&[]);
    run.wait_for(|_| lock.exists());
    sandbox.write(&source(0), "edited = True\n");
    drop(store);
    assert!(run.finish().exits(3).launches.is_empty());
    assert_eq!(column(&sandbox.findings()["coverage"]["not_reviewed"], "/path"), [source(0)]);
}

#[test]
fn a_flood_is_capped_on_disk_and_the_answer_counts() {
    let mut sandbox = Sandbox::with_packets(1);
    rig::wrap_worker(&mut sandbox, &["head"], r#"head -c 1000000000 /dev/zero >&2; "$@""#);
    assert_eq!(sandbox.run(&[]).exits(0).outcomes(), ["success"]);
    let size: u64 = sandbox.artifact_files().iter().map(|it| it.metadata().unwrap().len()).sum();
    assert!(size < 3 << 20, "{size} bytes");
}

#[test]
fn a_worker_may_leave_a_large_prompt_unread_and_a_child_on_its_pipes() {
    let mut sandbox = Sandbox::with_packets(1);
    sandbox.write(&source(0), "value = 'a line that fills the prompt'\n".repeat(4000));
    rig::wrap_worker(&mut sandbox, &["setsid", "sleep"], r#"setsid sleep 600 & "$@" < /dev/null"#);
    let run = sandbox.run(&[]).exits(0);
    assert_eq!((run.outcomes(), survivors(&sandbox)), (vec!["success".to_owned()], 0));
    let prompt = sandbox.artifact_files().into_iter().find(|it| it.ends_with("prompt.md"));
    assert!(read(prompt.unwrap()).len() > 1 << 16 && run.launches[0].stdin.is_empty());
}
