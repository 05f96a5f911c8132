//! Many checkouts in one run.

use std::fs;

use serde_json::json;

use crate::harness::{Sandbox, assert_contains, assert_valid, column, read, read_json, write};

/// Three sound checkouts of two files, two of them namesakes, and a list with three broken ones too.
fn checkouts() -> Sandbox {
    let sandbox = Sandbox::with_packets(0);
    for name in ["one/app", "two/app", "a [lib]", "damaged"] {
        write(sandbox.outside.join(name).join("a.py"), "a = 1  # BUG(security): Open door\n");
        write(sandbox.outside.join(name).join("b.py"), "b = 2\n");
    }
    write(
        sandbox.outside.join("damaged/.audit-artifacts/audit.db"),
        "not a database, though long enough",
    );
    fs::create_dir(sandbox.outside.join("empty")).unwrap();
    write(
        sandbox.outside.join("sound"),
        "\u{feff}# Ours\r\none/app\r\ntwo/app/\r\n\r\na [lib]\r\n./one/app\r\n",
    );
    write(sandbox.outside.join("mixed"), "nowhere\none/app\ndamaged\nempty\ntwo/app\n");
    sandbox
}

#[test]
fn one_budget_covers_them_all_and_the_next_run_resumes() {
    let sandbox = checkouts();
    assert_eq!(sandbox.run(&["batch", "../sound", "--max-runs", "4"]).exits(3).launches.len(), 4);
    let run = sandbox.run(&["batch", "../sound", "--fail-on", "high"]).exits(4);
    assert_eq!(run.launches.len(), 2);
    let index = run.json();
    assert_valid("batch-index", [&index]);
    assert_eq!(index, read_json(sandbox.root.join(".audit-batch/index.json")));
    assert_eq!(index["status"], "complete");
    for report in column(&index["repositories"], "/report_path") {
        assert_contains(&read(report), &["Open door", "Fully audited files: 2"]);
    }
    let alone = sandbox.outside.join("one/app").display().to_string();
    assert!(sandbox.run(&["--root", &alone]).exits(0).launches.is_empty());
}

#[test]
fn the_workers_of_different_checkouts_run_side_by_side() {
    let mut sandbox = checkouts();
    sandbox.configure(json!({"parallel_workers": 3}));
    sandbox.hold();
    let mut running = sandbox.spawn(&["batch", "../sound", "--artifacts-dir", "../out"]);
    running.wait_for(|run| run.launches.len() == 3);
    sandbox.release();
    let run = running.finish().exits(0);
    assert!(run.launches[..3].iter().any(|launch| launch.cwd != run.launches[0].cwd));
    assert_eq!(fs::read_dir(sandbox.outside.join("one/app")).unwrap().count(), 2);
    assert_contains(
        &read(sandbox.outside.join("out/index.md")),
        &["(a__lib_-", "/audit-report.md)"],
    );
}

#[test]
fn a_broken_checkout_does_not_stop_the_others() {
    let sandbox = checkouts();
    let index = sandbox.run(&["batch", "../mixed"]).exits(3).json();
    let statuses = ["incomplete", "complete", "incomplete", "incomplete", "complete"];
    assert_eq!(column(&index["repositories"], "/status"), statuses);
    assert_contains(&index.to_string(), &["its line in the list", "damaged", "nothing to audit"]);
}

#[test]
fn nor_does_one_whose_store_breaks_during_the_run() {
    let sandbox = checkouts();
    sandbox.hold();
    let mut running = sandbox.spawn(&["batch", "../sound"]);
    running.wait_for(|run| run.launches.len() == 1);
    let store = sandbox.launches()[0].cwd.join(".audit-artifacts/audit.db");
    write(store, "no longer a database, though long enough");
    sandbox.release();
    let mut statuses = column(&running.finish().exits(3).json()["repositories"], "/status");
    statuses.sort();
    assert_eq!(statuses, ["complete", "complete", "incomplete"]);
}

#[test]
fn a_checkouts_status_tells_of_no_earlier_run() {
    let sandbox = checkouts();
    sandbox.run(&["--root=../one/app", "--max-runs=1"]).exits(3);
    sandbox.run(&["batch", "../sound"]).exits(0);
    let status = sandbox.run(&["status", "--root=../one/app", "--format=text"]).exits(0);
    assert_eq!(status.stdout, "Status: complete\n");
}

#[test]
fn a_checkout_keeps_its_store_whatever_else_is_listed_and_however_it_is_spelled() {
    let sandbox = checkouts();
    std::os::unix::fs::symlink("one/app", sandbox.outside.join("link")).unwrap();
    let lists =
        [("one/app", 2), ("two/app\none/app", 2), ("link\n./two/../two/app/", 0), ("two/app", 0)];
    for (list, launches) in lists {
        write(sandbox.outside.join("list"), list);
        let run = sandbox.run(&["batch", "../list", "--artifacts-dir", "../out"]).exits(0);
        assert_eq!(run.launches.len(), launches, "{list}");
    }
}

#[test]
fn a_workspace_can_be_moved_with_its_stores_and_namesakes_in_two_lists_stay_apart() {
    let sandbox = Sandbox::with_packets(0);
    for team in ["one", "two"] {
        write(sandbox.outside.join("old").join(team).join("app/a.py"), "a = 1\n");
        write(sandbox.outside.join("old").join(team).join("list"), "app\n");
    }
    let launches = |workspace: &str| {
        ["one", "two"].map(|team| {
            let (list, out) =
                (format!("../{workspace}/{team}/list"), format!("../{workspace}/out"));
            sandbox.run(&["batch", &list, "--artifacts-dir", &out]).exits(0).launches.len()
        })
    };
    assert_eq!(launches("old"), [1, 1]);
    fs::rename(sandbox.outside.join("old"), sandbox.outside.join("new")).unwrap();
    assert_eq!(launches("new"), [0, 0]);
}

#[test]
fn the_summary_says_why_it_stopped_and_what_it_counts() {
    let sandbox = checkouts();
    let said =
        |flag, code| sandbox.run(&["batch", "../sound", "--format=text", flag]).exits(code).stdout;
    assert_contains(&said("--max-runs=1", 3), &["not reviewed: the run stopped", "--max-runs"]);
    assert_contains(&read(sandbox.root.join(".audit-batch/index.md")), &["the run stopped"]);
    said("--only-new", 0);
    assert_contains(&said("--only-new", 0), &["reviewed, 0 new or regressed findings."]);
}
