//! What attempts report while they run: throttles, nearby caps and limits.

use super::*;

fn resumes_at(rig: &Rig) -> Option<Timestamp> {
    rig.0.status(at(0.0))[0].resumes_at
}

#[test]
fn a_live_throttle_cuts_and_cools_at_once_and_not_again() {
    for wait in [None, Some(10.0)] {
        let (mut rig, throttle) = (Rig::with_window(8), ending(Outcome::RateLimited, wait));
        let victim = rig.launch(0.0)[7];
        rig.0.throttled(victim.attempt, &throttle, at(1.0));
        assert!(rig.window() == 7 && resumes_at(&rig) >= Some(at(11.0)));
        rig.0.throttled(victim.attempt, &throttle, at(5.0));
        let until = resumes_at(&rig);
        assert!(until >= Some(at(15.0)));
        rig.0.settle(victim.attempt, &throttle, at(5.0));
        assert_eq!((rig.window(), resumes_at(&rig)), (7, until));
    }
}

#[test]
fn live_throttles_of_one_overload_take_at_most_half() {
    let mut rig = Rig::with_window(12);
    for victim in rig.launch(0.0).repeat(3) {
        rig.0.throttled(victim.attempt, &ending(Outcome::Overloaded, Some(2.0)), at(1.0));
    }
    let outlook = describe(&lane("a", 3, 12), &policy(), &rig.0.learned(at(1.0)), at(1.0));
    assert_eq!((rig.window(), outlook.streak), (6, 1));
}

#[test]
fn an_ending_that_is_worse_than_the_live_throttle_is_honoured() {
    let mut rig = Rig::with_window(2);
    let victim = rig.launch(0.0)[0];
    rig.0.throttled(victim.attempt, &ending(Outcome::RateLimited, Some(2.0)), at(1.0));
    rig.throttle(victim, HOUR, 3.0);
    assert!(resumes_at(&rig) >= Some(at(HOUR + 3.0)));
}

#[test]
fn a_success_after_a_live_throttle_shortens_no_cooldown() {
    for wait in [None, Some(20.0)] {
        let mut rig = Rig::with_window(2);
        let victim = rig.launch(0.0)[0];
        rig.0.throttled(victim.attempt, &ending(Outcome::RateLimited, wait), at(1.0));
        let until = resumes_at(&rig);
        assert_eq!(rig.end(victim, Outcome::Success, 2.0), Disposition::Done);
        assert!(until >= Some(at(16.0)) && resumes_at(&rig) == until);
    }
}

#[test]
fn a_nearby_cap_narrows_the_window_until_its_reset() {
    for (used, allowed) in [(0.5, 20), (0.8, 16), (0.9, 8), (0.99, 1), (7.0, 1), (f64::NAN, 20)] {
        let mut rig = Rig::with_window(20);
        let launches = rig.launch(0.0);
        rig.0.near_cap(launches[0].attempt, used, Some(at(100.0)), at(1.0));
        rig.0.near_cap(launches[1].attempt, 0.3, Some(at(9000.0)), at(1.0));
        for launch in launches {
            rig.end(launch, Outcome::Success, 60.0);
        }
        assert_eq!(rig.launch(60.0).len(), allowed, "{used}");
        assert_eq!(rig.0.next_wake(at(60.0)), (allowed < 20).then(|| at(100.0)));
        assert_eq!(rig.launch(100.0).len(), 20 - allowed, "{used}");
    }
}

#[test]
fn headers_fill_only_the_limits_that_the_config_leaves_unknown() {
    let per_minute = |requests_per_minute| RateLimits { requests_per_minute, ..Default::default() };
    for (configured, gap) in [(None, 15.0), (Some(0), 15.0), (Some(75), 1.0)] {
        let spec = LaneSpec { limits: per_minute(configured), ..lane("a", 9, 9) };
        let mut rig = Rig::new(vec![spec], policy(), &Learned::default(), 100);
        let first = rig.0.poll_launch(at(0.0)).unwrap();
        rig.0.learn_limits(first.attempt, per_minute(Some(5)), at(5.0));
        assert_eq!((rig.launch(5.0).len(), rig.wait(5.0)), (1, gap));
    }
}

#[test]
fn an_attempt_that_is_still_throttled_after_its_cooldown_starts_another() {
    let (mut rig, throttle) = (Rig::with_window(1), ending(Outcome::RateLimited, None));
    let victim = rig.launch(0.0)[0];
    rig.0.throttled(victim.attempt, &throttle, at(1.0));
    rig.0.settle(victim.attempt, &throttle, at(41.0));
    assert!(resumes_at(&rig) >= Some(at(56.0)));
}
