//! Random providers, lanes and policies. The simulation itself asserts that no launch is above
//! the ceiling or in a cooldown, that no task is lost or paid for twice, that a failure counts if
//! and only if its lane worked, and that the run neither hangs nor spins.

use fastrand::Rng;

use super::simulation::{Provider, Simulation};
use super::*;

fn sometimes<T>(rng: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    (rng.u8(0..3) == 0).then(|| make(rng))
}

/// A provider that is awkward in several ways, but in the end admits everything.
fn awkward_lane(rng: &mut Rng, index: u32) -> (LaneSpec, Provider) {
    let job = f64::from(rng.u32(30..=600));
    let spec = LaneSpec {
        name: format!("provider/{index}"),
        limits: RateLimits {
            requests_per_minute: sometimes(rng, |rng| rng.u64(1..60)),
            input_tokens_per_minute: sometimes(rng, |rng| rng.u64(1..9_000_000)),
            output_tokens_per_minute: sometimes(rng, |rng| rng.u64(1..90_000)),
        },
        ..lane(if rng.bool() { "a" } else { "b" }, rng.u32(0..6), rng.u32(1..20))
    };
    let provider = Provider {
        slots: vec![(0.0, rng.u32(1..9)), (3.0 * job, rng.u32(0..4)), (9.0 * job, rng.u32(1..9))],
        retry_after: sometimes(rng, |rng| rng.f64() * 5.0 * job),
        bucket: sometimes(rng, |rng| (f64::from(rng.u32(1..9)) / job, 3.0)),
        cap: sometimes(rng, |rng| (rng.u32(10..40), 5.0 * HOUR)),
        storms: sometimes(rng, |rng| rng.f64() * 9.0 * job).into_iter().collect(),
        flaky: rng.f64() / 4.0,
        partial: sometimes(rng, Rng::f64).unwrap_or(0.0),
        ..Provider::with_jobs_of(job)
    };
    (spec, provider)
}

fn awkward_run(rng: &mut Rng) -> Simulation {
    Simulation {
        lanes: (0..rng.u32(1..4)).map(|index| awkward_lane(rng, index)).collect(),
        policy: Policy { enabled: rng.u8(0..5) > 0, ramp_up: rng.u8(0..5) > 0, ..policy() },
        learned: Learned::default(),
        jobs: rng.u64(0..60),
        files_per_job: rng.u64(1..5),
        poison: (0..rng.u8(0..3)).map(|_| rng.u64(0..60)).collect(),
        long: (0..rng.u8(0..3)).map(|_| rng.u64(0..60)).collect(),
        halt_at: None,
    }
}

#[test]
fn every_file_is_accepted_unless_it_always_crashes() {
    for seed in 0..300 {
        let simulation = awkward_run(&mut Rng::with_seed(seed));
        let files = simulation.jobs * simulation.files_per_job;
        let bad = simulation.poison.range(..files).count() as u64;
        let report = simulation.run(seed);
        assert_eq!((report.files_done, report.files_set_aside), (files - bad, bad), "seed {seed}");
    }
}

#[test]
fn every_run_ends_whatever_its_providers_do() {
    use strum::VariantArray;
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let mut simulation = awkward_run(rng);
        for (_, provider) in &mut simulation.lanes {
            provider.broken = rng.choice(Outcome::VARIANTS).copied();
        }
        simulation.policy.max_wait = secs(f64::from(rng.u32(0..4)) * HOUR);
        simulation.policy.max_launches = sometimes(rng, |rng| rng.u64(0..50));
        simulation.policy.budget = Budget {
            cost_usd: sometimes(rng, |rng| rng.f64() * 50.0),
            tokens: sometimes(rng, |rng| rng.u64(0..50_000_000)),
            deadline: sometimes(rng, |rng| at(rng.f64() * HOUR)),
        };
        for (spec, _) in &mut simulation.lanes {
            spec.tiers.extend(sometimes(rng, |rng| Tier::VARIANTS[rng.usize(..3)]));
        }
        let report = simulation.run(seed);
        let ended = report.files_done + report.files_set_aside;
        let finished = ended == simulation.jobs * simulation.files_per_job;
        assert_eq!(finished, report.stop.is_none(), "seed {seed}");
        assert!(simulation.policy.max_launches.is_none_or(|most| most >= report.launches.into()));
    }
}

#[test]
fn an_outage_counts_against_no_file() {
    let mut set_aside = 0;
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let mut simulation = Simulation { jobs: rng.u64(1..9), ..awkward_run(rng) };
        simulation.long.clear();
        for (_, provider) in &mut simulation.lanes {
            provider.broken = rng.choice([Outcome::Crash, Outcome::Timeout, Outcome::BadOutput]);
        }
        let report = simulation.run(seed);
        assert!(report.counted.is_empty(), "seed {seed}");
        set_aside += report.files_set_aside;
    }
    assert!(set_aside > 100);
}

#[test]
fn a_file_that_fails_before_its_lane_first_works_is_counted_too() {
    // Launches are a minute apart, so the bad file has had all its attempts before the other.
    let simulation = Simulation::new(Provider::with_jobs_of(1.0), 1, 1);
    let mut simulation = Simulation { files_per_job: 2, poison: [0].into(), ..simulation };
    simulation.lanes[0].0.limits.requests_per_minute = Some(1);
    let report = simulation.run(1);
    assert_eq!((report.files_done, report.counted), (1, [0].into()));
}

#[test]
fn a_halted_run_launches_nothing_more_and_ends() {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let simulation = Simulation { halt_at: Some(rng.f64() * HOUR), ..awkward_run(rng) };
        let report = simulation.run(seed);
        assert!(report.counted.is_subset(&simulation.poison), "seed {seed}");
    }
}
