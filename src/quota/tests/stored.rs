//! What is learned, and the file that keeps it.

use std::fs;

use super::*;
use crate::quota::status::LaneOutlook;

/// What a run learns when the last of `window + 1` attempts is told to wait for a minute.
fn throttled_at(account: &str, window: u32, now: f64) -> Learned {
    let lanes = vec![lane(account, window + 1, 32)];
    let mut rig = Rig::new(lanes, policy(), &Learned::default(), 100);
    let victim = rig.launch(now).pop().unwrap();
    rig.throttle(victim, 60.0, now);
    rig.0.learned(at(now))
}

fn outlook(account: &str, learned: &Learned, now: f64) -> LaneOutlook {
    describe(&lane(account, 3, 32), &policy(), learned, at(now))
}

fn scratch_file() -> (tempfile::TempDir, StateFile) {
    let folder = tempfile::tempdir().unwrap();
    let file = StateFile::in_folder(folder.path());
    (folder, file)
}

#[test]
fn the_state_folder_is_created_on_demand() {
    let parent = tempfile::tempdir().unwrap();
    let file = StateFile::in_folder(&parent.path().join("not/yet"));
    assert_eq!(file.load().unwrap(), Learned::default());
    file.merge_and_save(&throttled_at("a", 6, 0.0)).unwrap();
    let seen = outlook("a", &file.load().unwrap(), 1.0);
    assert_eq!((seen.opening_window, seen.streak, seen.last_throttle), (6, 1, Some(at(0.0))));
    assert!(seen.at_limit && seen.cooldown_until >= Some(at(60.0)));
}

#[test]
fn a_torn_state_file_leaves_throttling_on_and_is_replaced() {
    let (_folder, file) = scratch_file();
    file.merge_and_save(&throttled_at("a", 20, 0.0)).unwrap();
    let whole = fs::read(file.path()).unwrap();
    for length in [0, 1, whole.len() / 2, whole.len() - 2] {
        fs::write(file.path(), &whole[..length]).unwrap();
        assert!(file.load().unwrap_err().to_string().contains("is damaged"));
        let learned = file.load().unwrap_or_default();
        let mut rig = Rig::new(vec![lane("a", 3, 32)], policy(), &learned, 100);
        let launches = rig.launch(0.0);
        rig.throttle(launches[2], 60.0, 1.0);
        assert_eq!((launches.len(), rig.window()), (3, 2));
        file.merge_and_save(&rig.0.learned(at(1.0))).unwrap();
        assert_eq!(outlook("a", &file.load().unwrap(), 2.0).learned_window, Some(2));
    }
}

#[test]
fn a_newer_version_is_never_overwritten() {
    let (_folder, file) = scratch_file();
    let newer = r#"{"version": 2, "lanes": []}"#;
    fs::write(file.path(), newer).unwrap();
    assert!(file.load().unwrap_err().to_string().contains("newer"));
    assert!(file.merge_and_save(&throttled_at("a", 6, 0.0)).is_err());
    assert_eq!(fs::read_to_string(file.path()).unwrap(), newer);
}

#[test]
fn concurrent_runs_keep_what_the_others_learned() {
    let (_folder, file) = scratch_file();
    std::thread::scope(|scope| {
        for run in 1..=8 {
            let file = &file;
            scope.spawn(move || {
                file.merge_and_save(&throttled_at(&format!("own{run}"), run, 0.0)).unwrap();
                file.merge_and_save(&throttled_at("shared", run, f64::from(run) * 10.0)).unwrap();
            });
        }
    });
    let learned = file.load().unwrap();
    for run in 1..=8 {
        assert_eq!(outlook(&format!("own{run}"), &learned, 90.0).learned_window, Some(run));
    }
    let shared = outlook("shared", &learned, 90.0);
    assert!(shared.learned_window == Some(8) && shared.cooldown_until >= Some(at(140.0)));
}

#[test]
fn an_account_name_is_not_stored() {
    let (_folder, file) = scratch_file();
    let spec = LaneSpec { account: "agent --key hunter2".to_owned(), ..lane("a", 1, 1) };
    let mut rig = Rig::new(vec![spec.clone()], policy(), &Learned::default(), 1);
    let launch = rig.launch(0.0)[0];
    rig.throttle(launch, 60.0, 0.0);
    file.merge_and_save(&rig.0.learned(at(0.0))).unwrap();
    assert!(describe(&spec, &policy(), &file.load().unwrap(), at(1.0)).cooldown_until.is_some());
    assert!(!fs::read_to_string(file.path()).unwrap().contains("hunter2"));
}

#[test]
fn a_cooldown_of_another_run_is_obeyed() {
    let mut rig = Rig::with_window(3);
    rig.0.observe(&throttled_at("a", 6, 0.0), &[], at(1.0));
    assert_eq!((rig.launch(59.0).len(), rig.launch(62.0).len()), (0, 3));
}

#[test]
fn times_from_a_clock_that_jumped_block_nothing() {
    let (_folder, file) = scratch_file();
    let centuries_ahead = throttled_at("a", 20, 2e6 * HOUR);
    let mut endless = throttled_at("a", 3, 0.0);
    endless.cooldowns.values_mut().for_each(|record| record.until.0 = Timestamp::MAX);
    for learned in [centuries_ahead, endless] {
        assert_eq!(Rig::new(vec![lane("a", 3, 32)], policy(), &learned, 9).launch(0.0).len(), 3);
        file.merge_and_save(&learned).unwrap();
    }
    file.merge_and_save(&throttled_at("a", 6, 1.0)).unwrap();
    let seen = outlook("a", &file.load().unwrap(), 2.0);
    assert!(seen.learned_window == Some(6) && seen.cooldown_until.unwrap() < at(70.0));
}

#[test]
fn a_learned_window_fades_with_the_half_life() {
    let learned = throttled_at("a", 11, 0.0);
    let opening = |hours| outlook("a", &learned, hours * HOUR).opening_window;
    assert_eq!([0.0, 24.0, 48.0, 240.0].map(opening), [11, 7, 5, 3]);
}

#[test]
fn work_within_a_learned_window_teaches_nothing() {
    let mut learned = throttled_at("a", 6, 0.0);
    learned.cooldowns.clear();
    for ceiling in [2, 32] {
        let mut rig = Rig::new(vec![lane("a", 3, ceiling)], policy(), &learned, 100);
        for launch in rig.launch(0.0) {
            rig.end(launch, Outcome::Success, 60.0);
        }
        assert_eq!(rig.0.learned(at(60.0)), learned);
    }
}

#[test]
fn limits_from_headers_are_stored_and_kept_to_until_they_are_old() {
    let (_folder, file) = scratch_file();
    let requests = RateLimits { requests_per_minute: Some(5), ..RateLimits::default() };
    let tokens = RateLimits { input_tokens_per_minute: Some(90_000), ..RateLimits::default() };
    let mut rig = Rig::with_window(1);
    let attempt = rig.launch(0.0)[0].attempt;
    rig.0.learn_limits(attempt, requests, at(1.0));
    rig.0.learn_limits(attempt, tokens, at(2.0));
    let learned = rig.0.learned(at(2.0));
    rig.0.learn_limits(attempt, requests, at(3.0));
    assert_eq!(rig.0.learned(at(3.0)), learned, "the same headers again are no news");

    file.merge_and_save(&learned).unwrap();
    let (stored, both) = (file.load().unwrap(), requests.or(tokens));
    let seen = outlook("a", &stored, 9.0);
    assert_eq!((seen.discovered, seen.limits), (Some(both), both));
    assert_eq!(outlook("a", &stored, 31.0 * 24.0 * HOUR).limits, RateLimits::default());
    assert_eq!(Rig::new(vec![lane("a", 3, 3)], policy(), &stored, 9).launch(9.0).len(), 1);
}
