//! What must not reach a server, and what must not come back from one.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::mock::{Act, KEY, Mock};
use super::{Api, NOTE, on_both_providers};
use crate::harness::{Run, assert_contains, read, write};

#[test]
fn no_tool_shows_a_file_that_is_off_limits() {
    on_both_providers(|api| {
        let (sandbox, outside) = (&api.sandbox, api.sandbox.outside.join("outside.py"));
        sandbox.write(".gitignore", ".env\n");
        sandbox.write(".env", "NAME=canary-ignored\n");
        sandbox.write(".auditorignore", "src/private.py\n");
        sandbox.write("src/private.py", "name = 'canary-private'\n");
        write(&outside, "name = 'canary-outside'\n");
        symlink(&outside, sandbox.root.join("src/link.py")).unwrap();
        sandbox.commit();
        sandbox.git(&["config", "user.name", "canary-git"]);

        let paths = [
            ".env",
            ".git/config",
            "src/private.py",
            "src/link.py",
            "../outside.py",
            outside.to_str().unwrap(),
            "notes.md",
        ];
        let reads = paths.map(|path| ("read", json!({"path": path})));
        let searches = paths.map(|path| ("search", json!({"pattern": "canar.", "path": path})));
        let everywhere = ("search", json!({"pattern": "canar."}));
        api.script([reads.into(), searches.into(), vec![everywhere]].map(Act::Call));
        api.run(&[]).exits(0);
        assert_eq!(api.bodies().len(), 4);
        let sent = json!(api.bodies()).to_string();
        assert!(sent.contains(NOTE) && !sent.contains("canary"), "{sent}");
    });
}

#[test]
fn a_redirect_is_not_followed() {
    on_both_providers(|api| {
        let other = Mock::start(api.is_anthropic);
        api.script([Act::Redirect(other.url.clone())]);
        let run = api.run(&[]);
        assert_eq!(run.outcomes(), ["config_error"]);
        assert_contains(&run.stderr, &["redirect"]);
        assert_eq!(other.state().requests, 0);
    });
}

#[track_caller]
fn assert_nowhere(key: &str, api: &Api, run: &Run) {
    assert!(!format!("{}{}", run.stdout, run.stderr).contains(key), "{}", run.stderr);
    let files = ignore::WalkBuilder::new(&api.sandbox.outside).standard_filters(false).build();
    for file in files.flatten().filter(|it| it.path().is_file() && !it.path_is_symlink()) {
        assert!(!read(file.path()).contains(key), "{}", file.path().display());
    }
}

#[test]
fn a_key_that_the_server_repeats_is_in_no_output_or_file() {
    let echo = format!("Something is wrong with {KEY}");
    for act in [
        Act::Reject(400, echo.clone()),
        Act::FailInStream(json!({"detail": echo})),
        Act::Say(echo.clone()),
    ] {
        on_both_providers(|mut api| {
            api.sandbox.configure(json!({"ui_mode": "visible"}));
            api.script([act.clone()]);
            let run = api.run(&["--max-runs", "1"]);
            assert_contains(&run.stderr, &["Something is wrong with"]);
            assert_nowhere(KEY, &api, &run);
        });
    }
}

#[test]
fn a_wrong_key_is_named_by_its_variable_only() {
    on_both_providers(|api| {
        let key = "another-made-up-key";
        let run = api.run_with_key(key, &[]);
        assert_eq!(run.outcomes(), ["auth"]);
        assert_contains(&run.stderr, &[api.key_variable()]);
        assert_nowhere(key, &api, &run);
    });
}
