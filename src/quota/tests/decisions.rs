//! Single decisions, driven by hand.

use super::*;

/// A wait is never shorter than asked, and at most 2% longer.
#[track_caller]
fn assert_jittered(wait: f64, asked: f64) {
    assert!((asked * 0.9999..=asked * 1.0201).contains(&wait), "{wait} for {asked}");
}

fn rig(spec: LaneSpec, policy: Policy, jobs: u64) -> Rig {
    Rig::new(vec![spec], policy, &Learned::default(), jobs)
}

#[test]
fn the_riskiest_job_goes_first_and_among_equals_the_largest() {
    let mut rig = rig(lane("a", 3, 3), policy(), 1);
    rig.submit(Job { input_tokens: 9000, ..job(1) });
    rig.submit(Job { priority: Priority::High, input_tokens: 1, ..job(2) });
    assert_eq!(rig.launch(0.0).iter().map(|it| it.job.0).collect::<Vec<_>>(), [2, 1, 0]);
}

#[test]
fn one_burst_cuts_the_window_once() {
    let mut rig = Rig::with_window(12);
    for victim in rig.launch(0.0) {
        rig.throttle(victim, 10.0, 30.0);
    }
    let status = describe(&lane("a", 3, 12), &policy(), &rig.0.learned(at(30.0)), at(30.0));
    assert_eq!((rig.window(), status.streak, status.at_limit), (6, 1, false));
}

#[test]
fn a_cut_goes_to_the_number_still_running() {
    let mut rig = Rig::with_window(12);
    for &victim in &rig.launch(0.0)[9..] {
        rig.throttle(victim, 10.0, 1.0);
    }
    assert_eq!(rig.window(), 9);
}

#[test]
fn a_late_success_leaves_a_live_cooldown_alone() {
    let mut rig = Rig::with_window(3);
    let launches = rig.launch(0.0);
    rig.throttle(launches[0], 100.0, 1.0);
    rig.throttle(launches[1], 5.0, 2.0);
    rig.end(launches[2], Outcome::Success, 3.0);
    assert_eq!(rig.launch(100.9), []);
    assert_jittered(rig.wait(1.0), 100.0);
}

#[test]
fn an_unstated_wait_doubles_from_15_seconds_to_15_minutes() {
    let (mut rig, mut now) = (Rig::with_window(1), 0.0);
    for asked in [15.0, 30.0, 60.0, 120.0, 240.0, 480.0, 900.0, 900.0] {
        let launch = rig.launch(now)[0];
        rig.end(launch, Outcome::Overloaded, now);
        assert_jittered(rig.wait(now), asked);
        now += asked * 1.03;
    }
}

#[test]
fn an_unstated_wait_is_a_quarter_of_a_job_once_one_is_known() {
    let mut rig = Rig::with_window(2);
    let launches = rig.launch(0.0);
    rig.end(launches[0], Outcome::Success, 400.0);
    rig.end(launches[1], Outcome::Network, 400.0);
    assert_jittered(rig.wait(400.0), 100.0);
    assert_eq!(rig.window(), 2);
}

#[test]
fn a_pause_keeps_the_window_and_reopens_with_one_probe() {
    let mut rig = Rig::with_window(8);
    for victim in rig.launch(0.0) {
        rig.throttle(victim, HOUR, 4.0);
    }
    let probes = rig.launch(2.0 * HOUR);
    assert_eq!((rig.window(), probes.len()), (8, 1));
    rig.throttle(probes[0], HOUR, 2.0 * HOUR + 4.0);
    assert_eq!(rig.launch(4.0 * HOUR).len(), 1);
    assert_eq!(rig.launch(4.0 * HOUR + 5.0).len(), 0);
    assert_eq!(rig.launch(4.0 * HOUR + 7.0).len(), 7);
}

#[test]
fn a_cooldown_holds_for_the_whole_account_and_a_cut_for_one_lane() {
    let sibling = LaneSpec { name: "a/large".to_owned(), ..lane("a", 2, 2) };
    let lanes = vec![lane("a", 2, 2), sibling, lane("b", 2, 2)];
    let mut rig = Rig::new(lanes, policy(), &Learned::default(), 100);
    let launch = rig.launch(0.0)[0];
    rig.throttle(launch, 60.0, 1.0);
    let lanes = rig.0.status(at(2.0));
    let seen: Vec<_> = lanes.iter().map(|it| (it.window, it.resumes_at.is_some())).collect();
    assert_eq!(seen, [(1, true), (2, true), (2, false)]);
}

#[test]
fn a_window_grows_only_when_full_and_allowed_to() {
    for (jobs, ramp_up, window) in [(100, true, 8), (2, true, 3), (100, false, 3)] {
        let mut rig = rig(lane("a", 3, 8), Policy { ramp_up, ..policy() }, jobs);
        let launch = rig.launch(0.0)[0];
        rig.end(launch, Outcome::Success, 60.0);
        assert_eq!(rig.window(), window);
    }
}

#[test]
fn without_a_quota_the_window_is_the_ceiling_and_cooldowns_hold() {
    let mut rig = rig(lane("a", 3, 8), Policy { enabled: false, ..policy() }, 100);
    let launches = rig.launch(0.0);
    rig.throttle(launches[0], 10.0, 1.0);
    assert_eq!((launches.len(), rig.window(), rig.launch(5.0).len()), (8, 8, 0));
    assert_ne!(rig.0.learned(at(5.0)), Learned::default());
}

#[test]
fn a_failing_job_is_tried_three_times_and_then_given_up_on() {
    use Outcome::*;
    let retried = [BadOutput, Crash, Timeout, Killed, RunCap].map(|it| (it, &[1.0, 2.0][..]));
    for (outcome, delays) in retried.into_iter().chain([(Refused, &[][..]), (ContextTooLong, &[])])
    {
        let (mut rig, mut now) = (rig(lane("a", 1, 1), policy(), 1), 0.0);
        for &delay in delays {
            let launch = rig.launch(now)[0];
            assert!(matches!(rig.end(launch, outcome, now), Disposition::Requeued { .. }));
            assert_jittered(rig.wait(now), delay);
            now += delay * 1.01;
        }
        let launch = rig.launch(now)[0];
        assert_eq!(rig.end(launch, outcome, now), Disposition::GivenUp);
        assert!(rig.0.is_finished());
    }
}

#[test]
fn a_job_that_is_always_throttled_lets_the_others_pass() {
    let mut rig = Rig::with_window(1);
    let order = [0.0, 10.0, 20.0, 30.0, 40.0].map(|now| {
        let launch = rig.launch(now)[0];
        rig.throttle(launch, 1.0, now);
        launch.job.0
    });
    assert_eq!(order, [0, 0, 0, 0, 1]);
}

#[test]
fn a_job_that_failed_in_earlier_runs_keeps_its_priority_unless_it_is_suspect() {
    let mut rig = rig(lane("a", 4, 4), policy(), 0);
    let failed = |id| Job { failed_runs: 1, priority: Priority::High, ..job(id) };
    rig.submit(Job { is_suspect: true, ..failed(0) });
    rig.submit(Job { priority: Priority::Low, ..job(1) });
    rig.submit(failed(2));
    rig.submit(Job { priority: Priority::High, ..job(3) });
    assert_eq!(rig.launch(0.0).iter().map(|it| it.job.0).collect::<Vec<_>>(), [3, 2, 1, 0]);
}

#[test]
fn a_lane_tries_another_origin_before_it_closes() {
    const SOUND: u64 = 50;
    for window in [1, 3, 32] {
        let mut rig = rig(lane("a", window, window), policy(), 0);
        (0..100).for_each(|id| rig.submit(Job { origin: usize::from(id == SOUND), ..job(id) }));
        let mut tried = Vec::new();
        while rig.0.stop_reason(at(0.0)).is_none() && !tried.contains(&SOUND) {
            for launch in rig.launch(0.0) {
                tried.push(launch.job.0);
                rig.end(launch, Outcome::Crash, 0.0);
            }
        }
        assert_eq!(tried.last(), Some(&SOUND), "a window of {window}");
    }
}

#[test]
fn a_closed_lane_stops_the_run_once_nothing_is_running() {
    let mut rig = Rig::with_window(2);
    let launches = rig.launch(0.0);
    rig.0.settle(launches[0].attempt, &Ending::new(Outcome::Auth, "log in\x1b"), at(1.0));
    assert_eq!((rig.launch(1.0), rig.0.stop_reason(at(1.0))), (vec![], None));
    rig.end(launches[1], Outcome::Success, 2.0);
    assert_eq!(
        rig.0.stop_reason(at(2.0)).unwrap().to_string(),
        "no provider can take work (a/*: log in\\u{1b}); fix that and run again"
    );
}

#[test]
fn a_reset_beyond_the_longest_wait_stops_the_run_at_once() {
    for wait in [secs(7.0 * HOUR), Duration::MAX] {
        let mut rig = Rig::with_window(1);
        let cap = Ending { retry_after: Some(wait), ..Ending::new(Outcome::UsageCap, "") };
        let launch = rig.launch(0.0)[0];
        rig.0.settle(launch.attempt, &cap, at(1.0));
        let resumes_at = rig.0.status(at(1.0))[0].resumes_at.unwrap();
        let reason = StopReason::WaitTooLong { resumes_at, max_wait: secs(6.0 * HOUR) };
        assert_eq!(rig.0.stop_reason(at(1.0)), Some(reason));
    }
}

#[test]
fn a_withdrawn_attempt_is_forgotten_and_does_not_count_as_a_launch() {
    let mut rig = rig(lane("a", 1, 1), Policy { max_launches: Some(1), ..policy() }, 3);
    let first = rig.launch(0.0)[0];
    rig.0.withdraw(first.attempt);
    assert_eq!(rig.0.settle(first.attempt, &ending(Outcome::Success, None), at(0.0)), None);
    assert_eq!(rig.0.learned(at(0.0)), Learned::default());
    let second = rig.launch(0.0)[0];
    rig.end(second, Outcome::Success, 1.0);
    assert_eq!(second.job, JobId(1));
    assert_eq!(rig.0.stop_reason(at(1.0)), Some(StopReason::MaxLaunches(1)));
}

#[test]
fn tokens_are_reserved_and_then_settled_with_the_reported_use() {
    // 4,000 tokens are usable. After the first job, jobs are expected to use what it did.
    for (used, more_launches) in [(None, 0), (Some(200), 4), (Some(9000), 0)] {
        let limits = RateLimits { input_tokens_per_minute: Some(5000), ..RateLimits::default() };
        let mut rig = rig(LaneSpec { limits, ..lane("a", 20, 20) }, policy(), 100);
        let launches = rig.launch(0.0);
        assert_eq!((launches.len(), rig.wait(0.0)), (4, 60.0));
        let usage = Usage { input_tokens: used, ..Usage::default() };
        let success = Ending { usage, ..ending(Outcome::Success, None) };
        rig.0.settle(launches[0].attempt, &success, at(30.0));
        assert_eq!(rig.launch(30.0).len(), more_launches);
        assert_eq!(rig.launch(60.0).is_empty(), used == Some(9000));
        assert!(!rig.launch(90.0).is_empty() || used != Some(9000), "an oversized job must run");
    }
}

#[test]
fn time_left_needs_one_timed_job_and_includes_a_cooldown() {
    let mut rig = Rig::with_window(1);
    let first = rig.launch(0.0)[0];
    assert_eq!(rig.0.time_left(at(0.0)), None);
    rig.end(first, Outcome::Success, 10.0);
    let second = rig.launch(10.0)[0];
    rig.throttle(second, 1000.0, 10.0);
    assert_jittered(rig.0.time_left(at(10.0)).unwrap().as_secs_f64(), 1990.0);
}
