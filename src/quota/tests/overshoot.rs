//! Random jobs and prices: a cap is exceeded by less than one attempt, and is put to use.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;

const JOBS: u64 = 300;
const SEEDS: u64 = 400;

/// An agent that reads its context several times, on top of a fixed overhead.
struct Agent {
    overhead: f64,
    rereads: f64,
    /// The deviation of the logarithm of its use.
    spread: f64,
    price: f64,
    flaky: f64,
}

impl Agent {
    fn random(rng: &mut Rng) -> Self {
        Self {
            overhead: rng.f64() * 20_000.0,
            rereads: 1.0 + rng.f64() * 29.0,
            spread: rng.f64() * 0.7,
            price: 1e-6 * (1.0 + rng.f64() * 9.0),
            flaky: rng.f64() / 5.0,
        }
    }

    /// How an attempt ends, and the seconds it takes. The dearest come back last.
    fn attempt(&self, estimate: u64, rng: &mut Rng) -> (Ending, f64) {
        let normal = (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0;
        let failed = rng.f64() < self.flaky;
        let effort = (self.spread * normal).exp() * if failed { rng.f64() } else { 1.0 };
        let tokens = (self.overhead + estimate as f64 * self.rereads) * effort + 1.0;
        let outcome = if failed { Outcome::Crash } else { Outcome::Success };
        let usage = usage(tokens as u64, Some(tokens * self.price));
        (Ending { usage, ..ending(outcome, None) }, 60.0 * effort)
    }
}

/// Runs until the budget stops it. Returns what each attempt used.
fn spend(budget: Budget, rng: &mut Rng) -> Option<Vec<Usage>> {
    let agents: Vec<_> = (0..rng.u8(1..4)).map(|_| Agent::random(rng)).collect();
    let lanes = (0..agents.len()).map(|index| lane(&index.to_string(), 32, 32)).collect();
    let mut rig = Rig::new(lanes, Policy { budget, ..policy() }, &Learned::default(), 0);
    let estimates: Vec<_> = (0..JOBS).map(|_| rng.u64(500..30_000)).collect();
    for (id, &input_tokens) in (0..).zip(&estimates) {
        let priority = rng.choice([Priority::Low, Priority::Medium, Priority::High]).unwrap();
        rig.submit(Job { priority, input_tokens, ..job(id) });
    }
    let (mut now, mut running, mut used) = (at(0.0), BTreeMap::new(), Vec::new());
    loop {
        while let Some(launch) = rig.0.poll_launch(now) {
            let (ending, took) =
                agents[launch.lane.0].attempt(estimates[launch.job.0 as usize], rng);
            used.push(ending.usage);
            running.insert((after(now, secs(took)), launch.attempt), ending);
        }
        match rig.0.stop_reason(now) {
            Some(StopReason::MaxCost(_) | StopReason::MaxTokens(_)) => return Some(used),
            Some(other) => panic!("{other}"),
            None if rig.0.is_finished() => return None,
            None => {}
        }
        let ends = running.keys().next().map(|&(time, _)| time);
        now = rig.0.next_wake(now).into_iter().chain(ends).min().expect("nothing is due");
        if ends == Some(now) {
            let ((_, attempt), ending) = running.pop_first().unwrap();
            rig.0.settle(attempt, &ending, now);
        }
    }
}

fn check(name: &str, most: f64, budget: fn(f64) -> Budget, amount: fn(&Usage) -> f64) {
    let (mut stopped, mut over, mut share) = (0, 0, 0.0);
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let limit = most * (0.02 + rng.f64());
        let Some(used) = spend(budget(limit), rng) else { continue };
        let (total, dearest) =
            (used.iter().map(amount).sum::<f64>(), used.iter().map(amount).fold(0.0, f64::max));
        assert!(total - limit < dearest, "seed {seed}: {total} of {limit}, the dearest {dearest}");
        (stopped, over, share) =
            (stopped + 1, over + u32::from(total > limit), share + total / limit);
    }
    let share = share / f64::from(stopped);
    println!("{name}: {stopped} runs stopped, {over} above the cap, mean use {share:.3}");
    assert!(stopped > 300 && share > 0.95);
}

#[test]
fn a_cost_cap_is_exceeded_by_less_than_one_attempt() {
    let budget = |limit| Budget { cost_usd: Some(limit), ..Budget::default() };
    check("cost", 200.0, budget, |usage| usage.cost_usd.unwrap());
}

#[test]
fn a_token_cap_is_exceeded_by_less_than_one_attempt() {
    let budget = |limit| Budget { tokens: Some(limit as u64), ..Budget::default() };
    check("tokens", 4e7, budget, |it| {
        (it.input_tokens.unwrap() + it.output_tokens.unwrap()) as f64
    });
}
