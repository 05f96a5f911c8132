//! Several runs at once, on one artifacts directory or on one account.

use serde_json::json;

use crate::harness::{Act, Sandbox, Script, assert_contains, read_json, source, write};

#[test]
fn status_and_a_refused_run_name_the_holder_and_disturb_nothing() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.hold();
    let mut first = sandbox.spawn(&[]);
    first.wait_for(|run| run.launches.len() == 1);
    let holder = sandbox.run(&["status"]).exits(0).json()["running"].clone();
    assert_contains(&sandbox.run(&[]).exits(1).stderr, &[holder.as_str().unwrap()]);
    assert_eq!(sandbox.run(&["status"]).exits(0).json()["status"], "active");
    sandbox.release();
    assert_eq!(first.finish().exits(0).paid_for(), [0, 1].map(source));
    assert_eq!(sandbox.run(&["status"]).exits(0).json()["running"], json!(null));
}

#[test]
fn of_runs_that_start_together_only_one_buys() {
    let sandbox = Sandbox::with_packets(2);
    let runs = [(); 3].map(|()| sandbox.spawn(&[]));
    for run in runs.map(|run| run.finish()) {
        assert!(
            run.status.unwrap().success() || run.stderr.contains("is in use by"),
            "{}",
            run.stderr
        );
    }
    assert_eq!(sandbox.launches().len(), 2);
}

/// Two repositories of one user, whose workers have the same command and so one account.
fn neighbours() -> [Sandbox; 2] {
    let [first, mut second] = [(); 2].map(|()| Sandbox::with_packets(2));
    second.home.clone_from(&first.home);
    [first, second]
}

#[test]
fn a_live_run_honours_the_cooldown_that_another_meets() {
    let [throttled, bystander] = neighbours();
    bystander.hold();
    let mut live = bystander.spawn(&["--max-wait", "1h"]);
    live.wait_for(|run| run.launches.len() == 1);
    throttled.script(Script::default().always(&source(0), Act::throttle(7200.0)));
    throttled.run(&["--max-wait", "1h"]).exits(3);
    bystander.release();
    assert_eq!(live.finish().exits(3).outcomes(), ["success"]);
    // Its own success, saved later, has not erased the cooldown.
    assert!(throttled.run(&["--max-wait", "1h"]).exits(3).launches.is_empty());
}

#[test]
fn neither_run_overwrites_what_the_other_learned() {
    let [first, second] = neighbours();
    let runs = [(&first, "large"), (&second, "small")].map(|(sandbox, model)| {
        sandbox.hold();
        let mut run = sandbox.spawn(&["--model", model, "--parallel", "2"]);
        run.wait_for(|run| run.launches.len() == 2);
        run
    });
    first.release();
    second.release();
    for run in runs {
        run.finish().exits(0);
    }
    for model in ["large", "small"] {
        let quota = first.run(&["quota", "--model", model]).exits(0).json();
        assert_eq!(quota["learned_caps"]["max_safe_concurrency"], 2, "{model}");
    }
}

#[test]
fn a_cooldown_saved_under_a_clock_that_was_a_year_ahead_is_ignored() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.script(Script::default().first(&source(0), [Act::throttle(7200.0)]));
    sandbox.run(&["--max-wait", "1h"]).exits(3);
    let path = sandbox.home.join(".audit-code/learned-quota.json");
    let mut learned = read_json(&path);
    for cooldown in learned["cooldowns"].as_object_mut().unwrap().values_mut() {
        for key in ["until", "updated_at"] {
            let time: jiff::Timestamp = cooldown[key].as_str().unwrap().parse().unwrap();
            cooldown[key] = json!(time + jiff::SignedDuration::from_hours(365 * 24));
        }
    }
    write(path, learned.to_string());
    sandbox.run(&["--max-wait", "1h"]).exits(0);
}
