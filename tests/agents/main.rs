//! `audit-code` driving the real agent CLIs, against a loopback mock of their APIs.
//!
//! Run `.ci/install-agent-clis` once, then `cargo test --test agents`. No account is needed.

/// Makes a test for each agent out of each function that takes one.
macro_rules! for_each_agent {
    ($($test:ident),+ $(,)?) => {
        for_each_agent!(@agent claude_code, ClaudeCode, $($test),+);
        for_each_agent!(@agent opencode, Opencode, $($test),+);
        for_each_agent!(@agent codex, Codex, $($test),+);
    };
    (@agent $module:ident, $agent:ident, $($test:ident),+) => {
        mod $module {
            $(#[test]
            fn $test() {
                super::$test(crate::agent::Agent::$agent);
            })+
        }
    };
}

mod agent;
mod audit;
mod canaries;
mod context;
#[path = "../cli/harness/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the rest of it serves the `cli` tests")]
mod harness;
mod hosts;
mod limits;
mod mock;
mod scene;
mod untrusted;
