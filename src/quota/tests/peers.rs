//! Runs that share a provider, which refuses with no stated wait.

use super::*;

const TICK: f64 = 0.01;
const JOB: f64 = 2.0;

/// The admissions a second and the share of refusals, over a minute. The provider `admits` a launch
/// by the seconds since its last admission and the attempts that it is running.
fn share(runs: u64, seed: u64, admits: fn(f64, usize) -> bool) -> (f64, f64) {
    let rig = |run| {
        let policy = Policy { seed: seed * runs + run, ..policy() };
        Rig::new(vec![lane("a", 3, 16)], policy, &Learned::default(), 500)
    };
    let mut rigs: Vec<_> = (0..runs).map(rig).collect();
    let (mut rng, mut learned) = (fastrand::Rng::with_seed(seed), Learned::default());
    // Each attempt has the time of its next step, its run, and its outcome once it has arrived.
    let mut flights: Vec<(f64, usize, Launch, Option<Outcome>)> = Vec::new();
    let (mut last, mut admitted, mut refused) = (f64::MIN, 0.0, 0.0);
    for now in (0..6000).map(|tick| f64::from(tick) * TICK) {
        for index in 0..rigs.len() {
            let others = rigs.iter().enumerate().filter(|(other, _)| *other != index);
            let others: Vec<_> = others.map(|(_, rig)| rig.0.presence(at(now))).collect();
            let rig = &mut rigs[index];
            rig.0.observe(&learned, &others, at(now));
            while let Some(due) = flights.iter().position(|it| it.0 <= now && it.1 == index) {
                let (_, _, launch, outcome) = flights.remove(due);
                let busy = flights.iter().filter(|it| it.3 == Some(Outcome::Success)).count();
                if let Some(outcome) = outcome {
                    rig.end(launch, outcome, now);
                } else if admits(now - last, busy) {
                    (last, admitted) = (now, admitted + 1.0);
                    let end = now + JOB * (0.75 + rng.f64() / 2.0);
                    flights.push((end, index, launch, Some(Outcome::Success)));
                } else {
                    refused += 1.0;
                    flights.push((now + 0.03, index, launch, Some(Outcome::RateLimited)));
                }
            }
            // The first launches are slow to start, which makes the evidence wary.
            let delay = if now < 1.0 { 0.8 } else { 0.04 };
            let launches = rig.launch(now).into_iter();
            flights.extend(launches.map(|it| (now + delay + 0.04 * rng.f64(), index, it, None)));
            learned.merge(&rig.0.learned(at(now)));
        }
    }
    (admitted / 60.0, refused / (admitted + refused))
}

fn check(runs: u64, capacity: f64, least_use: f64, admits: fn(f64, usize) -> bool) {
    let figures: Vec<_> = (0..8)
        .map(|seed| share(runs, seed, admits))
        .map(|(rate, refused)| (rate / capacity, refused))
        .collect();
    let holds = figures.iter().all(|&(used, refused)| used >= least_use && refused <= 0.15);
    println!("{runs} runs, capacity {capacity}: {figures:.2?}");
    assert!(holds, "{figures:.2?}");
}

#[test]
fn one_run_learns_a_pace_though_its_window_was_cut() {
    check(1, 4.0, 0.7, |since, _| since >= 0.25);
}

#[test]
fn three_runs_share_a_rate() {
    check(3, 4.0, 0.6, |since, _| since >= 0.25);
}

#[test]
fn three_runs_share_a_limit_on_concurrency() {
    check(3, 8.0 / JOB, 0.85, |_, busy| busy < 8);
}

#[test]
fn a_guessed_wait_is_not_shared_and_ends_with_a_peers_success() {
    let (mut lucky, mut refused) = (Rig::with_window(1), Rig::with_window(1));
    let (admitted, turned_away) = (lucky.launch(0.0)[0], refused.launch(0.0)[0]);
    refused.0.observe(&Learned::default(), &[lucky.0.presence(at(0.1))], at(0.1));
    refused.end(turned_away, Outcome::RateLimited, 0.1);
    assert!(refused.0.learned(at(0.1)).cooldowns.is_empty());
    assert!(refused.0.status(at(1.0))[0].resumes_at >= Some(at(15.0)));
    lucky.end(admitted, Outcome::Success, 2.0);
    refused.0.observe(&Learned::default(), &[lucky.0.presence(at(2.0))], at(2.0));
    assert_eq!(refused.0.status(at(2.0))[0].resumes_at, None);
}
