//! Caps on cost, tokens and time, driven by hand.

use super::*;

fn rig(lanes: Vec<LaneSpec>, budget: Budget, jobs: u64) -> Rig {
    Rig::new(lanes, Policy { budget, ..policy() }, &Learned::default(), jobs)
}

fn wide(budget: Budget) -> Rig {
    rig(vec![lane("a", 32, 32)], budget, 100)
}

fn cost(limit: f64) -> Budget {
    Budget { cost_usd: Some(limit), ..Budget::default() }
}

fn tokens(limit: u64) -> Budget {
    Budget { tokens: Some(limit), ..Budget::default() }
}

fn deadline(seconds: f64) -> Budget {
    Budget { deadline: Some(at(seconds)), ..Budget::default() }
}

/// Ends every launch with success until there is none. Returns the size of each wave.
fn waves(rig: &mut Rig, usage: Usage) -> Vec<usize> {
    let wave = || {
        let launches = rig.launch(0.0);
        launches.iter().for_each(|&launch| rig.end_using(launch, Outcome::Success, usage, 0.0));
        Some(launches.len()).filter(|&size| size > 0)
    };
    std::iter::from_fn(wave).collect()
}

#[test]
fn a_budget_is_used_up_from_one_cautious_attempt_and_the_stop_names_it() {
    let by_cost = "--max-cost ($5.00) leaves no room for the next packet, which needs about $0.10, with $5.00 spent; run again to go on, or raise it";
    let by_tokens = "--max-tokens (1010000 tokens) leaves no room for the next packet, which needs about 20000 tokens, with 1000000 tokens spent; run again to go on, or raise it";
    for (budget, message) in [(cost(5.0), by_cost), (tokens(1_010_000), by_tokens)] {
        let mut rig = wide(budget);
        let waves = waves(&mut rig, usage(20_000, Some(0.1)));
        assert_eq!((&waves[..2], waves.iter().sum()), (&[1, 5][..], 50));
        assert_eq!(rig.stop_message(0.0), message);
    }
}

#[test]
fn a_budget_below_the_first_estimate_launches_nothing() {
    for budget in [tokens(999), tokens(0), cost(0.0005), cost(0.0)] {
        let mut rig = wide(budget);
        assert_eq!(rig.launch(0.0), []);
        assert!(rig.stop_message(0.0).ends_with("spent; raise it"));
    }
}

#[test]
fn earlier_spending_counts_and_a_silent_lane_is_charged_its_estimates() {
    let mut rig = wide(tokens(10_000));
    rig.0.spent(usage(3000, None));
    assert_eq!(waves(&mut rig, Usage::default()).iter().sum::<usize>(), 7);
}

#[test]
fn failures_are_paid_for_and_refusals_are_free() {
    use Outcome::*;
    let silent = Usage::default();
    for (outcome, used, left) in
        [(Crash, usage(3000, None), 2), (Timeout, silent, 8), (RateLimited, silent, 9)]
    {
        let mut rig = wide(tokens(9000));
        let first = rig.launch(0.0)[0];
        rig.end_using(first, outcome, used, 0.0);
        let mut launches = 0;
        while let Some(launch) = rig.0.poll_launch(at(99.0)) {
            rig.end_using(launch, Success, used, 99.0);
            launches += 1;
        }
        assert_eq!(launches, left, "{outcome}");
    }
}

#[test]
fn a_cheap_early_failure_does_not_open_the_window() {
    let mut rig = wide(cost(5.0));
    let first = rig.launch(0.0)[0];
    rig.end_using(first, Outcome::Crash, usage(10, Some(0.0)), 0.0);
    assert_eq!(rig.launch(9.0).len(), 1);
}

#[test]
fn lanes_of_unknown_price_take_turns() {
    let mut rig = rig(vec![lane("a", 4, 4), lane("b", 4, 4)], cost(5.0), 9);
    let first = rig.launch(0.0);
    rig.end(first[0], Outcome::Crash, 0.0);
    assert_eq!((routes(&first), routes(&rig.launch(9.0))), (vec![(0, 0)], vec![(0, 1)]));
}

#[test]
fn a_small_job_does_not_jump_a_riskier_one_that_does_not_fit() {
    let apart = vec![lane_for(Tier::Standard, "a", 4), lane_for(Tier::Deep, "b", 4)];
    for lanes in [vec![lane("a", 4, 4)], apart] {
        let mut rig = rig(lanes, tokens(5000), 3);
        let (priority, tier) = (Priority::High, Tier::Deep);
        rig.submit(Job { priority, tier, input_tokens: 6000, ..job(3) });
        assert_eq!(rig.launch(0.0), []);
        assert!(rig.stop_message(0.0).contains("needs about 6000 tokens"));
    }
}

#[test]
fn a_cheap_lane_leaves_enough_for_the_riskier_work_of_a_paused_one() {
    let lanes = vec![lane_for(Tier::Standard, "a", 4), lane_for(Tier::Deep, "b", 1)];
    let mut rig = rig(lanes, tokens(10_000), 20);
    rig.submit(Job { priority: Priority::High, tier: Tier::Deep, input_tokens: 6000, ..job(20) });
    let risky = rig.launch(0.0)[0];
    rig.throttle(risky, HOUR, 0.0);
    assert_eq!(waves(&mut rig, Usage::default()).iter().sum::<usize>(), 4);
    assert_eq!(routes(&rig.launch(2.0 * HOUR)), [(20, 1)]);
}

#[test]
fn a_lane_that_reports_no_cost_is_closed_under_a_cost_budget() {
    let mut rig = wide(cost(5.0));
    assert_eq!(waves(&mut rig, usage(2000, None)), [1]);
    assert!(rig.stop_message(0.0).contains("cannot be held to --max-cost; use --max-tokens"));
}

#[test]
fn one_missing_cost_is_estimated_from_the_tokens() {
    let mut rig = wide(cost(3.5));
    for used in [usage(2000, Some(1.0)), usage(4000, None)] {
        let launch = rig.launch(0.0)[0];
        rig.end_using(launch, Outcome::Success, used, 0.0);
    }
    assert!(rig.stop_message(0.0).contains("with $3.00 spent"));
}

#[test]
fn nothing_launches_that_would_typically_end_after_the_deadline() {
    let mut rig = rig(vec![lane("a", 1, 1)], deadline(250.0), 9);
    for now in [0.0, 100.0] {
        let launch = rig.launch(now)[0];
        rig.end(launch, Outcome::Success, now + 100.0);
    }
    assert_eq!((rig.launch(200.0), rig.0.next_wake(at(200.0))), (vec![], None));
    assert!(rig.stop_message(200.0).starts_with("--max-duration runs out at"));
}

#[test]
fn a_cooldown_is_waited_for_only_if_it_ends_before_the_deadline() {
    for (wait, stop) in [(100.0, None), (300.0, Some(StopReason::Deadline(at(250.0))))] {
        let mut rig = rig(vec![lane("a", 1, 1)], deadline(250.0), 9);
        let launch = rig.launch(0.0)[0];
        rig.throttle(launch, wait, 1.0);
        assert_eq!(rig.0.next_wake(at(1.0)).is_some(), stop.is_none());
        assert_eq!(rig.0.stop_reason(at(1.0)), stop);
    }
}
