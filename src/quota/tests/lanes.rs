//! Several lanes: tiers, second opinions, and one account's troubles.

use super::*;
use crate::quota::spec::LaneId;

fn rig(lanes: Vec<LaneSpec>, tiers: &[Tier]) -> Rig {
    let mut rig = Rig::new(lanes, policy(), &Learned::default(), 0);
    (0..).zip(tiers).for_each(|(id, &tier)| rig.submit(Job { tier, ..job(id) }));
    rig
}

#[test]
fn each_lane_takes_the_riskiest_job_of_its_tiers() {
    let lanes = vec![lane_for(Tier::Small, "a", 1), lane("b", 2, 2)];
    let mut rig = rig(lanes, &[Tier::Deep, Tier::Standard, Tier::Small, Tier::Small]);
    rig.submit(Job { tier: Tier::Deep, priority: Priority::High, ..job(4) });
    assert_eq!(routes(&rig.launch(0.0)), [(4, 1), (0, 1), (2, 0)]);
}

#[test]
fn the_other_tiers_finish_before_the_run_stops_for_one() {
    let closed = "no provider can take work (a/*: as simulated); fix that";
    let paused = "no provider takes work before";
    for (outcome, cause) in [(Outcome::Auth, closed), (Outcome::UsageCap, paused)] {
        let lanes = vec![lane_for(Tier::Deep, "a", 1), lane_for(Tier::Small, "b", 1)];
        let mut rig = rig(lanes, &[Tier::Deep, Tier::Small, Tier::Small]);
        let launches = rig.launch(0.0);
        rig.0.settle(launches[0].attempt, &ending(outcome, Some(9.0 * HOUR)), at(1.0));
        rig.end(launches[1], Outcome::Success, 2.0);
        assert_eq!(rig.0.stop_reason(at(2.0)), None);
        let last = rig.launch(2.0)[0];
        rig.end(last, Outcome::Success, 3.0);
        let message = rig.stop_message(3.0);
        let expected = format!("only deep packets are left, and for them {cause}");
        assert!(message.starts_with(&expected), "{message}");
    }
}

#[test]
fn a_tier_with_no_lane_is_named() {
    let rig = rig(vec![lane_for(Tier::Small, "a", 1)], &[Tier::Deep]);
    assert!(rig.stop_message(0.0).starts_with("only deep packets are left, and no lane takes"));
}

#[test]
fn a_second_opinion_waits_for_another_lane_unless_that_is_closed_or_paused() {
    use Outcome::*;
    for (outcome, taker) in [(Success, 1), (RateLimited, 1), (UsageCap, 0), (Auth, 0)] {
        let lanes = vec![lane_for(Tier::Standard, "a", 1), lane("b", 1, 1)];
        let mut rig = rig(lanes, &[Tier::Deep]);
        let busy = rig.launch(0.0)[0];
        rig.submit(Job { avoid: Some(LaneId(0)), priority: Priority::High, ..job(1) });
        assert_eq!(rig.launch(0.0), []);
        rig.0.settle(busy.attempt, &ending(outcome, Some(10.0)), at(1.0));
        let launches = [rig.launch(1.0), rig.launch(20.0)].concat();
        assert_eq!(routes(&launches)[0], (1, taker), "{outcome}");
    }
}

#[test]
fn a_second_opinion_stays_on_the_only_lane_for_its_tier() {
    let mut rig = rig(vec![lane("a", 1, 1), lane_for(Tier::Small, "b", 1)], &[]);
    rig.submit(Job { avoid: Some(LaneId(0)), ..job(0) });
    assert_eq!(routes(&rig.launch(0.0)), [(0, 0)]);
}

#[test]
fn one_accounts_cap_uses_up_none_of_anothers_wait_and_does_not_hold_the_run() {
    let policy = Policy { max_wait: secs(60.0), ..policy() };
    let mut rig = Rig::new(vec![lane("a", 1, 1), lane("b", 1, 1)], policy, &Learned::default(), 2);
    let launches = rig.launch(0.0);
    rig.0.settle(launches[0].attempt, &ending(Outcome::UsageCap, Some(HOUR)), at(1.0));
    rig.throttle(launches[1], 5.0, 100.0);
    assert_eq!(rig.0.stop_reason(at(100.0)), None);
    for now in [110.0, 120.0] {
        let launch = rig.launch(now)[0];
        assert_eq!(
            (launch.lane, rig.end(launch, Outcome::Success, now + 10.0)),
            (LaneId(1), Disposition::Done)
        );
    }
    assert!(rig.0.is_finished() && rig.0.next_wake(at(130.0)).is_none());
}
