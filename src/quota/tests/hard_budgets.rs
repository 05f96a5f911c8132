//! Budgets against agents that loop, stall and time out, and report their spending as they go.

use std::collections::BTreeMap;

use super::*;
use crate::contract::Prices;

const REQUEST_TOKENS: u64 = 20_000;
const PRICES: Prices = Prices { input: 10.0, cached_input: 1.0, output: 10.0 };

/// Gives the tokens that were billed, and the most attempts that ran at once.
fn billed(budget: Budget, seed: u64) -> (u64, u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let spec = LaneSpec { prices: Some(PRICES), ..lane("a", 3, 8) };
    let mut rig = Rig::new(vec![spec], Policy { budget, ..policy() }, &Learned::default(), 200);
    // For each attempt, the requests that it has made, those that it would make, and how it then ends.
    let mut running: BTreeMap<AttemptId, (u64, u64, Outcome)> = BTreeMap::new();
    let (mut total, mut most) = (0, 0);
    for second in (0..20_000).map(f64::from) {
        for launch in rig.launch(second) {
            let (requests, outcome) = match random.u8(..10) {
                0 => (1000, Outcome::RunCap),
                1 => (random.u64(1..20), Outcome::Timeout),
                _ => (random.u64(1..3), Outcome::Success),
            };
            running.insert(launch.attempt, (0, requests, outcome));
        }
        most = most.max(running.len() as u64);
        let Some(id) = random.choice(running.keys().copied().collect::<Vec<_>>()) else {
            if rig.0.is_finished() || rig.0.stop_reason(at(second)).is_some() {
                return (total, most);
            }
            continue;
        };
        let (made, wanted, outcome) = running[&id];
        let end = |rig: &mut Rig, id, requests, outcome| {
            let usage = usage(requests * REQUEST_TOKENS, None);
            rig.0.settle(id, &Ending { usage, ..ending(outcome, None) }, at(second));
        };
        if made == wanted {
            running.remove(&id);
            end(&mut rig, id, made, outcome);
            continue;
        }
        total += REQUEST_TOKENS;
        running.insert(id, (made + 1, wanted, outcome));
        for stopped in rig.0.on_spending(id, usage((made + 1) * REQUEST_TOKENS, None)) {
            end(&mut rig, stopped, running.remove(&stopped).unwrap().0, Outcome::Killed);
        }
    }
    panic!("the run did not end");
}

#[test]
fn no_cap_is_exceeded_by_what_streams() {
    let mut widest = 0;
    for seed in 0..200 {
        let tokens = 100_000 + seed * 25_000;
        let by_cost = Budget { cost_usd: Some(tokens as f64 * 1e-5), ..Budget::default() };
        for budget in [Budget { tokens: Some(tokens), ..Budget::default() }, by_cost] {
            let (total, most) = billed(budget, seed);
            assert!(total <= tokens && total >= tokens / 2, "seed {seed}: {total} of {budget:?}");
            widest = widest.max(most);
        }
    }
    assert!(widest > 3, "no run had several attempts in flight");
}

#[test]
fn a_cap_on_one_model_leaves_the_accounts_others_running() {
    let other = LaneSpec { name: "a/small".into(), ..lane("a", 1, 1) };
    let lanes = vec![lane("a", 1, 1), other];
    let mut rig = Rig::new(lanes.clone(), policy(), &Learned::default(), 9);
    let launches = rig.launch(0.0);
    let cap = Ending {
        limit: crate::contract::Limit::Model,
        ..ending(Outcome::UsageCap, Some(96.0 * HOUR))
    };
    rig.0.settle(launches[0].attempt, &cap, at(1.0));
    rig.end(launches[1], Outcome::Success, 2.0);
    assert_eq!(routes(&rig.launch(2.0)), [(0, 1)]);

    let mut learned = rig.0.learned(at(2.0));
    assert_eq!(routes(&Rig::new(lanes.clone(), policy(), &learned, 9).launch(3.0)), [(0, 1)]);
    learned.forget(&lanes[0]);
    assert_eq!(Rig::new(lanes, policy(), &learned, 9).launch(3.0).len(), 2);
}
