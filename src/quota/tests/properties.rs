//! Random providers, lanes and policies. The simulation itself asserts that no launch is above
//! the ceiling or in a cooldown, that no job ends twice, and that the run neither hangs nor spins.

use fastrand::Rng;

use super::simulation::{Provider, Simulation};
use super::*;

fn sometimes<T>(dice: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    (dice.u8(0..3) == 0).then(|| make(dice))
}

/// A provider that is awkward in several ways, but in the end admits everything.
fn awkward_lane(dice: &mut Rng, index: u32) -> (LaneSpec, Provider) {
    let job = f64::from(dice.u32(30..=600));
    let spec = LaneSpec {
        name: format!("provider/{index}"),
        limits: RateLimits {
            requests_per_minute: sometimes(dice, |dice| dice.u64(1..60)),
            input_tokens_per_minute: sometimes(dice, |dice| dice.u64(1..9_000_000)),
            output_tokens_per_minute: sometimes(dice, |dice| dice.u64(1..90_000)),
        },
        metered: dice.u8(0..8) > 0,
        ..lane(if dice.bool() { "a" } else { "b" }, dice.u32(0..6), dice.u32(1..20))
    };
    let provider = Provider {
        slots: vec![
            (0.0, dice.u32(1..9)),
            (3.0 * job, dice.u32(0..4)),
            (9.0 * job, dice.u32(1..9)),
        ],
        retry_after: sometimes(dice, |dice| dice.f64() * 5.0 * job),
        bucket: sometimes(dice, |dice| (f64::from(dice.u32(1..9)) / job, 3.0)),
        cap: sometimes(dice, |dice| (dice.u32(10..40), 5.0 * HOUR)),
        storms: sometimes(dice, |dice| dice.f64() * 9.0 * job).into_iter().collect(),
        flaky: dice.f64() / 4.0,
        ..Provider::with_jobs_of(job)
    };
    (spec, provider)
}

fn awkward_run(dice: &mut Rng) -> Simulation {
    Simulation {
        lanes: (0..dice.u32(1..4)).map(|index| awkward_lane(dice, index)).collect(),
        policy: Policy { enabled: dice.u8(0..5) > 0, ramp_up: dice.u8(0..5) > 0, ..policy() },
        learned: Learned::default(),
        jobs: dice.u64(0..60),
        files_per_job: dice.u64(1..5),
        poison: (0..dice.u8(0..3)).map(|_| dice.u64(0..60)).collect(),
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
        let dice = &mut Rng::with_seed(seed);
        let mut simulation = awkward_run(dice);
        for (_, provider) in &mut simulation.lanes {
            provider.broken = dice.choice(Outcome::VARIANTS).copied();
        }
        simulation.policy.max_wait = secs(f64::from(dice.u32(0..4)) * HOUR);
        simulation.policy.max_launches = sometimes(dice, |dice| dice.u64(0..50));
        simulation.policy.budget = Budget {
            cost_usd: sometimes(dice, |dice| dice.f64() * 50.0),
            tokens: sometimes(dice, |dice| dice.u64(0..50_000_000)),
            deadline: sometimes(dice, |dice| at(dice.f64() * HOUR)),
        };
        for (spec, _) in &mut simulation.lanes {
            spec.tiers.extend(sometimes(dice, |dice| Tier::VARIANTS[dice.usize(..3)]));
        }
        let report = simulation.run(seed);
        let ended = report.files_done + report.files_set_aside;
        let finished = ended == simulation.jobs * simulation.files_per_job;
        assert_eq!(finished, report.stop.is_none(), "seed {seed}");
        assert!(simulation.policy.max_launches.is_none_or(|most| most >= report.launches.into()));
    }
}
