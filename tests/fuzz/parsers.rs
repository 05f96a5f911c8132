//! Hands libFuzzer's inputs to the target in `src/fuzzing.rs` that `FUZZ_TARGET` names.
#![no_main]

mod mutate;

use std::sync::LazyLock;

use audit_code::fuzzing::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = std::env::var("FUZZ_TARGET").unwrap_or_default();
    match TARGETS.iter().find(|(name, _)| *name == wanted) {
        Some((_, target)) => *target,
        None => {
            eprintln!("set FUZZ_TARGET to one of {:?}", TARGETS.map(|(name, _)| name));
            std::process::exit(2)
        }
    }
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));

libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], length: usize, limit: usize, seed: u32| {
    let dice = &mut fastrand::Rng::with_seed(seed.into());
    let changed = dice.bool().then(|| mutate::json(&buffer[..length], dice)).flatten();
    match changed.filter(|changed| changed.len() <= limit) {
        Some(changed) => {
            buffer[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(buffer, length, limit),
    }
});
