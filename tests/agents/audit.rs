//! A whole audit, and the settings and environment that an agent runs with.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::agent::Agent;
use crate::harness::{BINARY, assert_contains, column, read, write};
use crate::mock::{FLAW, FLAWED_FILE, INPUT_TOKENS, OUTPUT_TOKENS, TITLE};
use crate::scene::{KEY, NOTE, Scene};

for_each_agent!(
    reports_a_finding_after_a_tool_call,
    gives_a_verdict_on_a_finding,
    keeps_the_users_own_provider_settings,
    gets_no_unrelated_secret,
    works_through_a_launcher,
);

fn reports_a_finding_after_a_tool_call(agent: Agent) {
    let (scene, mock) = Scene::with(agent);
    let run = scene.audit_completes(&[]);
    assert_eq!(run.outcomes(), ["success"]);

    let requests = mock.requests();
    assert_eq!(requests.len(), 2, "one request for the tool call, and one for the answer");
    assert!(requests[0].holds(KEY) && requests[0].holds(FLAW) && !requests[0].holds(NOTE));
    assert_contains(&mock.tool_results(), &[NOTE]);

    let findings = scene.sandbox.findings();
    assert_eq!(column(&findings["findings"], "/grounding"), ["grounded"]);
    assert_eq!(findings["usage"]["input_tokens"], 2 * INPUT_TOKENS);
    assert_eq!(findings["usage"]["output_tokens"], 2 * OUTPUT_TOKENS);
    assert_contains(&scene.sandbox.report(), &[FLAWED_FILE, TITLE]);
    assert_eq!(scene.sandbox.git(&["status", "--porcelain"]), "?? audit-report.md\n");
}

fn gives_a_verdict_on_a_finding(agent: Agent) {
    let (scene, mock) = Scene::with(agent);
    let run = scene.audit(&["--verify", "high", "--fail-on", "high"]).exits(0);
    assert_eq!(run.outcomes(), ["success"; 2]);
    assert!(mock.requests()[2].holds("Your job is to refute"));
    assert_eq!(column(&scene.sandbox.findings()["findings"], "/verdict"), ["refuted"]);
}

/// The address, the login and the model are in the CLI's own files, and nowhere else.
fn keeps_the_users_own_provider_settings(agent: Agent) {
    const MODEL: &str = "house-model";
    let mut scene = Scene::new();
    let mock = scene.add(agent);
    let url = mock.url();
    match agent {
        Agent::ClaudeCode => {
            let settings = json!({
                "model": MODEL,
                "apiKeyHelper": format!("echo {KEY}"),
                "env": {"ANTHROPIC_BASE_URL": url},
            });
            scene.write_home(".claude/settings.json", settings.to_string());
        }
        Agent::Opencode => {
            let provider =
                json!({"options": {"baseURL": format!("{url}/v1")}, "models": {MODEL: {}}});
            let settings =
                json!({"model": format!("anthropic/{MODEL}"), "provider": {"anthropic": provider}});
            scene.write_home(".config/opencode/opencode.json", settings.to_string());
            let logins = json!({"anthropic": {"type": "api", "key": KEY}});
            scene.write_home(".local/share/opencode/auth.json", logins.to_string());
        }
        Agent::Codex => {
            scene.env.insert("HOUSE_KEY", KEY.into());
            let settings = format!(
                "model = '{MODEL}'\nmodel_provider = 'house'\n[model_providers.house]\n\
                 name = 'House'\nbase_url = '{url}/v1'\nenv_key = 'HOUSE_KEY'\n"
            );
            scene.write_home(".codex/config.toml", settings);
        }
    }
    scene.audit_completes(&["--max-wait", "1s"]);
    assert!(mock.requests().iter().all(|request| request.holds(KEY) && request.holds(MODEL)));
}

fn gets_no_unrelated_secret(agent: Agent) {
    const SECRET: &str = "made-up-deploy-token";
    let (mut scene, mock) = Scene::with(agent);
    scene.env.extend([("DEPLOY_TOKEN", SECRET.into()), ("TEAM_NAME", "asked-for".into())]);

    // A script in front of the CLI logs the environment of each start.
    let [script, log] = ["logged", "environment"].map(|name| scene.sandbox.outside.join(name));
    write(&script, format!("#!/bin/sh\nexport -p >>{log:?}\nexec {:?} \"$@\"\n", agent.program()));
    fs::set_permissions(&script, Permissions::from_mode(0o755)).unwrap();
    scene.configure(agent, json!({"command": script, "env": {"TEAM_SITE": "configured"}}));
    scene.sandbox.configure(json!({"env_passthrough": ["TEAM_NAME"]}));

    scene.audit_completes(&[]);
    let environment = read(log);
    assert_contains(&environment, &[KEY, "asked-for", "configured", &scene.proxy.url()]);
    assert!(!environment.contains(SECRET) && !mock.saw(SECRET));
}

/// The launcher drops the keys, as ssh does, so they can only have come on its stdin.
fn works_through_a_launcher(agent: Agent) {
    const KEYS: [&str; 3] = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "CODEX_API_KEY"];
    let (mut scene, mock) = Scene::with(agent);
    let mut launcher = vec![which::which("env").unwrap().display().to_string()];
    launcher.extend(KEYS.map(|name| format!("-u{name}")));
    let remote_program = scene.sandbox.outside.join("audit-code");
    std::os::unix::fs::symlink(BINARY, &remote_program).unwrap();
    let lane = json!({"provider": agent.provider(), "launcher": launcher, "remote_program": remote_program});
    scene.sandbox.configure(json!({"lanes": [lane], "env_passthrough": KEYS}));

    let env: Vec<_> = scene.env.iter().map(|(name, value)| (*name, value.as_str())).collect();
    assert_eq!(scene.sandbox.spawn_with(&env, &[]).finish().exits(0).outcomes(), ["success"]);
    assert!(mock.requests().iter().all(|request| request.holds(KEY)));
    assert_contains(&mock.tool_results(), &[NOTE]);
    assert_eq!(column(&scene.sandbox.findings()["findings"], "/title"), [TITLE]);
}
