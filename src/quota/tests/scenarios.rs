//! Whole runs against simulated providers.

use super::simulation::{Provider, Simulation};
use super::*;

const SEEDS: u32 = 20;

/// Checks the mean use and the mean share of refusals, with jobs of 1 s and of 100 s.
/// A launch takes 9% of a job on average, which alone holds the use of a slot to about 0.926.
fn check(name: &str, least_use: f64, most_refused: f64, setup: impl Fn(Provider) -> Simulation) {
    for job in [1.0, 100.0] {
        let simulation = setup(Provider::with_jobs_of(job));
        let (mut used, mut refused) = (0.0, 0.0);
        for seed in 0..SEEDS {
            let report = simulation.run(seed.into());
            assert_eq!(report.files_done, simulation.jobs, "{name}, seed {seed}");
            used += simulation.capacity_use(&report) / f64::from(SEEDS);
            refused += f64::from(report.refused) / f64::from(report.launches * SEEDS);
        }
        let figures = format!("{name}, jobs of {job} s: use {used:.3}, refused {refused:.3}");
        println!("{figures}");
        assert!(used >= least_use && refused <= most_refused, "{figures}");
    }
}

#[test]
fn fills_a_provider_with_no_limit() {
    check("no limit", 0.89, 0.0, |it| Simulation::new(Provider { spread: 0.6, ..it }, 16, 280));
}

#[test]
fn finds_a_hidden_limit_whether_or_not_a_wait_is_stated() {
    for (limit, jobs) in [(1, 60), (2, 60), (4, 90), (6, 130), (12, 260)] {
        check(&format!("limit {limit}"), 0.89, 0.10, |it| {
            Simulation::new(it.admitting(limit), 32, jobs)
        });
        check(&format!("silent limit {limit}"), 0.89, 0.10, |it| {
            Simulation::new(Provider { retry_after: None, ..it.admitting(limit) }, 32, jobs)
        });
    }
}

#[test]
fn follows_a_limit_that_shifts() {
    for [first, second, third] in [[10, 3, 10], [8, 4, 12], [8, 5, 8]] {
        check(&format!("limit {first}, {second}, {third}"), 0.82, 0.11, |it| {
            let slots = vec![(0.0, first), (8.0 * it.job, second), (16.0 * it.job, third)];
            Simulation::new(Provider { slots, ..it }, 32, 200)
        });
    }
}

#[test]
fn keeps_up_with_a_token_bucket() {
    for (rate, burst) in [(5.0, 10.0), (3.0, 6.0), (8.0, 8.0)] {
        check(&format!("bucket {rate}, {burst}"), 0.93, 0.21, |it| {
            Simulation::new(Provider { bucket: Some((rate / it.job, burst)), ..it }, 32, 120)
        });
    }
}

#[test]
fn recovers_from_storms() {
    check("storms", 0.83, 0.0, |it| {
        Simulation::new(Provider { storms: vec![5.0 * it.job, 13.0 * it.job], ..it }, 12, 220)
    });
}

#[test]
fn sits_out_a_pause() {
    check("pause", 0.88, 0.02, |it| {
        let slots = vec![(0.0, 8), (6.0 * it.job, 0), (14.0 * it.job, 8)];
        Simulation::new(Provider { slots, ..it }, 8, 140)
    });
}

#[test]
fn failed_first_tries_cost_no_capacity() {
    check("flaky", 0.90, 0.0, |it| Simulation::new(Provider { flaky: 0.25, ..it }, 8, 120));
}

#[test]
fn a_second_run_against_a_hidden_limit_is_never_refused() {
    for (job, limit) in [(1.0, 1), (1.0, 4), (30.0, 2), (100.0, 6), (600.0, 9)] {
        let first = Simulation::new(Provider::with_jobs_of(job).admitting(limit), 32, 60);
        let mut exact = 0;
        for seed in 0..20 {
            // The second run's clock starts anew, so the first one's is wound back to match.
            let mut learned = first.run(seed).learned;
            learned.lanes.values_mut().for_each(|record| record.updated_at.0 = at(0.0));
            learned.cooldowns.clear();
            let outlook = describe(&first.lanes[0].0, &policy(), &learned, at(0.0));
            let second = Simulation { learned, jobs: 130, ..first.clone() }.run(seed + 100);
            assert_eq!(second.refused, 0, "seed {seed}");
            exact += u32::from(outlook.opening_window == limit);
        }
        assert!(exact >= 19, "a limit of {limit} was learned {exact} times of 20");
    }
}

#[test]
fn learns_a_limit_that_states_long_waits() {
    let provider = Provider { retry_after: Some(300.0), ..Provider::with_jobs_of(30.0) };
    let report = Simulation::new(provider.admitting(4), 32, 300).run(1);
    assert_eq!(report.files_done, 300);
    assert!(report.refused < 20, "{}", report.refused);
}

#[test]
fn works_through_five_hour_caps() {
    let provider = Provider { cap: Some((100, 5.0 * HOUR)), ..Provider::with_jobs_of(300.0) };
    let report = Simulation::new(provider, 8, 450).run(1);
    assert_eq!((report.files_done, report.lanes[0].window), (450, 8));
    assert!(report.seconds < 21.0 * HOUR && report.refused <= 12, "{report:?}");
}

#[test]
fn a_known_rate_is_never_exceeded() {
    let provider = Provider { bucket: Some((10.0 / 60.0, 2.0)), ..Provider::with_jobs_of(30.0) };
    let mut simulation = Simulation::new(provider, 32, 200);
    simulation.lanes[0].0.limits.requests_per_minute = Some(10);
    let report = simulation.run(1);
    assert_eq!((report.files_done, report.refused), (200, 0));
    assert!(report.seconds < 200.0 / 8.0 * 60.0 * 1.1, "{}", report.seconds);
}

#[test]
fn a_sound_lane_takes_over_from_capped_and_broken_ones() {
    let sound = Provider::with_jobs_of(600.0);
    let failing = |outcome| Provider { broken: Some(outcome), ..Provider::with_jobs_of(5.0) };
    let lanes = vec![
        (lane("capped", 3, 8), Provider { cap: Some((5, 168.0 * HOUR)), ..sound.clone() }),
        (lane("unpaid", 3, 8), failing(Outcome::Billing)),
        (lane("crashing", 1, 1), failing(Outcome::Crash)),
        (lane("sound", 3, 8), sound.clone()),
    ];
    let report = Simulation { lanes, ..Simulation::new(sound, 8, 100) }.run(1);
    assert_eq!(report.files_done, 100);
    let closed: Vec<_> = report.lanes.iter().map(|lane| lane.closed.is_some()).collect();
    assert_eq!(closed, [false, true, true, false]);
}

#[test]
fn a_lane_that_always_fails_closes_early_and_sets_nothing_aside() {
    for (job, ceiling) in [(0.05, 1), (0.05, 8), (60.0, 1), (60.0, 8)] {
        let provider = Provider { broken: Some(Outcome::Crash), ..Provider::with_jobs_of(job) };
        let report = Simulation::new(provider, ceiling, 1000).run(1);
        assert!(matches!(report.stop, Some(StopReason::LanesClosed(_))));
        assert!(report.launches <= 12 && report.files_set_aside == 0, "{report:?}");
    }
}

#[test]
fn a_packet_that_always_crashes_never_closes_the_lane() {
    for (ceiling, jobs, bad_files) in [(1, 20, 1), (1, 20, 64), (8, 20, 64), (1, 1, 64)] {
        let report = Simulation {
            files_per_job: 64,
            poison: (0..bad_files).collect(),
            ..Simulation::new(Provider::with_jobs_of(60.0), ceiling, jobs)
        }
        .run(1);
        assert_eq!((report.files_set_aside, report.files_done), (bad_files, jobs * 64 - bad_files));
    }
}

#[test]
fn a_run_of_bad_packets_at_the_front_does_not_close_the_lane() {
    let simulation = Simulation::new(Provider::with_jobs_of(60.0), 1, 200);
    let report = Simulation { poison: (0..30).collect(), ..simulation }.run(1);
    assert_eq!((report.files_set_aside, report.files_done), (30, 170));
}

#[test]
fn a_quarter_of_first_tries_failing_never_closes_the_lane() {
    for (ceiling, jobs) in [(1, 5000), (8, 20_000)] {
        let provider = Provider { flaky: 0.25, ..Provider::with_jobs_of(30.0) };
        assert_eq!(Simulation::new(provider, ceiling, jobs).run(1).files_done, jobs);
    }
}

#[test]
fn a_provider_that_never_admits_anything_is_left_within_the_longest_wait() {
    let provider = Provider::with_jobs_of(1.0);
    let failing = |outcome| Provider { broken: Some(outcome), ..provider.clone() };
    let stating = Provider { retry_after: Some(0.001), ..failing(Outcome::RateLimited) };
    for provider in [failing(Outcome::Network), failing(Outcome::UsageCap), stating] {
        let report = Simulation::new(provider, 8, 50).run(1);
        assert!(matches!(report.stop, Some(StopReason::WaitTooLong { .. })));
        assert!((5.7 * HOUR..6.01 * HOUR).contains(&report.seconds), "{}", report.seconds);
        assert!(report.launches < 100, "{}", report.launches);
    }
}

/// A launch takes 1 to 3% of a job, as it does for a review of a minute or two.
fn realistic(provider: Provider) -> Provider {
    Provider { launch: (0.01 * provider.job, 0.02 * provider.job), ..provider }
}

#[test]
fn holds_a_steady_limit_of_each_kind() {
    use crate::contract::Limit;
    let silent = |it| Provider { retry_after: None, ..it };
    let bucket =
        |it: Provider, rate: f64, burst| Provider { bucket: Some((rate / it.job, burst)), ..it };
    let tokens = |it, limit| Provider { counts_tokens: Some(limit), ..bucket(it, 6.0, 10.0) };
    type Case<'a> = (&'a str, f64, &'a dyn Fn(Provider) -> Provider);
    let kinds: [Case; 8] = [
        ("6 at once", 0.95, &|it| it.admitting(6)),
        ("6 at once, silent", 0.95, &|it| silent(it.admitting(6))),
        ("bucket", 0.95, &|it| bucket(it, 5.0, 10.0)),
        ("bucket, silent", 0.95, &|it| silent(bucket(it, 5.0, 10.0))),
        ("no burst", 0.88, &|it| bucket(it, 5.0, 1.0)),
        ("no burst, silent", 0.83, &|it| silent(bucket(it, 5.0, 1.0))),
        ("tokens, named", 0.95, &|it| tokens(it, Limit::Tokens)),
        ("tokens", 0.86, &|it| tokens(it, Limit::Unnamed)),
    ];
    for (name, least_use, kind) in kinds {
        check(name, least_use, 0.06, |it| Simulation::new(kind(realistic(it)), 32, 500));
    }
}

#[test]
fn finds_a_rate_with_no_burst_in_a_short_run() {
    check("short, no burst", 0.75, 0.15, |it| {
        Simulation::new(Provider { bucket: Some((8.0 / it.job, 1.0)), ..realistic(it) }, 32, 110)
    });
}

#[test]
fn a_server_that_only_queues_is_not_flooded_and_no_file_is_blamed() {
    for (slots, timeout) in [(1, 6.0), (2, 5.0), (4, 30.0)] {
        for seed in 0..10 {
            let provider = Provider {
                queue: Some((slots, timeout * 60.0)),
                spread: 0.3,
                ..Provider::with_jobs_of(60.0)
            };
            let report = Simulation::new(provider, 32, 70).run(seed);
            let least = 70.0 * 63.0 / slots as f64;
            assert_eq!(report.files_done, 70, "{slots} slots, seed {seed}");
            assert!(
                report.seconds < 3.0 * least,
                "{slots} slots, seed {seed}: {} launches, {} s",
                report.launches,
                report.seconds
            );
        }
    }
}
