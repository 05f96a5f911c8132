//! Settings, from files to values.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::quota::QuotaSettings;
use super::*;

fn load_files(
    session: Option<&[u8]>,
    explicit: Option<&[u8]>,
    overrides: &Overrides,
) -> Result<Loaded, Invalid> {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: Option<&[u8]>| {
        let path = folder.path().join(name);
        bytes.inspect(|bytes| fs::write(&path, bytes).unwrap());
        path
    };
    let (session, extra) = (write("session-config.json", session), write("extra.json", explicit));
    load(&session, explicit.map(|_| extra.as_path()), overrides)
}

fn load_bytes(bytes: impl AsRef<[u8]>) -> Result<Loaded, Invalid> {
    load_files(Some(bytes.as_ref()), None, &Overrides::default())
}

fn load_json(config: Value) -> Result<Loaded, Invalid> {
    load_bytes(config.to_string())
}

fn load_both(session: Value, explicit: Value, overrides: &Overrides) -> Result<Loaded, Invalid> {
    let (session, explicit) = (session.to_string(), explicit.to_string());
    load_files(Some(session.as_bytes()), Some(explicit.as_bytes()), overrides)
}

/// The problems are exactly these keys, each with a message that holds its words.
#[track_caller]
fn assert_problems(problems: &[Problem], expected: &[(&str, &str)]) {
    assert_eq!(problems.len(), expected.len(), "{problems:#?}");
    for (problem, (key, words)) in problems.iter().zip(expected) {
        assert!(
            problem.key == *key && problem.message.contains(words),
            "{key}, {words}: {problem}"
        );
    }
}

fn examples() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("config/examples");
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Each key of the schema, by its dotted name.
fn keys_of<'a>(section: &'a Value, prefix: &str) -> Vec<(String, &'a Value)> {
    let mut keys = Vec::new();
    for (name, rules) in section["properties"].as_object().into_iter().flatten() {
        keys.push((format!("{prefix}{name}"), rules));
        keys.extend(keys_of(rules, &format!("{prefix}{name}.")));
        keys.extend(keys_of(&rules["additionalProperties"], &format!("{prefix}{name}.<name>.")));
    }
    keys
}

#[test]
fn no_file_gives_the_defaults_and_none_is_created() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("session-config.json");
    let loaded = load(&path, None, &Overrides::default()).unwrap();
    assert_eq!(loaded.settings, Settings::default());
    assert_eq!(loaded.settings.provider, ProviderName::Builtin);
    assert!(loaded.files.is_empty() && loaded.warnings.is_empty() && !path.exists());
}

#[test]
fn a_config_that_cannot_be_read_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let (absent, link) = (folder.path().join("absent.json"), folder.path().join("link.json"));
    std::os::unix::fs::symlink(&absent, &link).unwrap();
    for (session, explicit, words) in [
        (&absent, Some(absent.as_path()), "no such file"),
        (&absent, Some(folder.path()), "not a regular file"),
        (&link, None, "no such file"),
    ] {
        let invalid = load(session, explicit, &Overrides::default()).unwrap_err();
        assert_problems(&invalid.errors, &[("", words)]);
    }
}

#[test]
fn a_file_named_twice_is_read_once() {
    let path = examples().remove(0);
    assert_eq!(load(&path, Some(&path), &Overrides::default()).unwrap().files, [path]);
}

#[test]
fn flags_win_over_the_explicit_file_which_wins_key_by_key() {
    let session = json!({
        "model": "a", "max_runs": 5, "timeout_ms": 1500, "parallel_workers": 2, "max_wait": 90,
        "vscode_task": { "command_template": ["a", "b"], "env": { "A": "1", "B": "2", "C": "3" } },
        "quota": { "enabled": false, "safety_margin": 0.5 },
    });
    let explicit = json!({
        "model": "b", "max_runs": null, "parallel_workers": "many",
        "vscode_task": { "command_template": ["c"], "env": { "B": "two", "C": null } },
        "quota": { "safety_margin": 1, "empirical_half_life_hours": 0.5 },
    });
    let flags = Overrides { model: Some("c".into()), ..Overrides::default() };
    let loaded = load_both(session, explicit, &flags).unwrap();
    let env = [("A".into(), "1".into()), ("B".into(), "two".into())].into();
    let expected = Settings {
        model: Some("c".into()),
        timeout: Duration::from_millis(1500),
        parallel_workers: Some(2),
        max_wait: Duration::from_secs(90),
        vscode_task: Some(Template { command_template: vec!["c".into()], env }),
        quota: QuotaSettings {
            enabled: false,
            safety_margin: 1.0,
            half_life: Duration::from_mins(30),
            ..QuotaSettings::default()
        },
        ..Settings::default()
    };
    assert_eq!(loaded.settings, expected);
    assert_eq!(loaded.warnings[0].file.as_ref(), loaded.files.get(1));
}

#[test]
fn every_error_is_reported_with_its_fix() {
    let invalid = load_json(json!({
        "provider": "claude",
        "timeout_ms": 0,
        "ui_mode": 1,
        "max_wait": "soon",
        "max_runs": "10",
        "packet_target_lines": 5e9,
        "max_files": 1.5,
        "host_can_dispatch_subagents": "true",
        "subprocess_template": {
            "command_template": ["a", " ", null, "{prompt_path} {print}", "\0"],
            "env": { "N": 1, "A=B": "" },
        },
        "vscode_task": { "command_template": [] },
        "claude_code": { "extra_args": "--verbose" },
        "opencode": [],
    }))
    .unwrap_err();
    let expected = [
        ("provider", "did you mean \"claude-code\"?"),
        ("timeout_ms", "at least 1, found 0"),
        ("ui_mode", "one of headless, visible"),
        ("max_wait", "such as 90s"),
        ("max_runs", "without quotes"),
        ("packet_target_lines", "at most 4294967295"),
        ("max_files", "whole number"),
        ("host_can_dispatch_subagents", "true or false"),
        ("subprocess_template.command_template[1]", "not blank"),
        ("subprocess_template.command_template[2]", "found null"),
        (
            "subprocess_template.command_template[3]",
            "{promptPath}? Also: unknown placeholder {print}",
        ),
        ("subprocess_template.command_template[4]", "NUL"),
        ("subprocess_template.env.N", "double quotes"),
        ("subprocess_template.env.A=B", "variable's name"),
        ("vscode_task.command_template", "1 or more"),
        ("claude_code.extra_args", "a list"),
        ("opencode", "an object"),
    ];
    assert_problems(&invalid.errors, &expected);
    assert_eq!(invalid.to_string().matches("session-config.json: ").count(), expected.len());
}

#[test]
fn bad_values_of_lenient_keys_fall_back() {
    let loaded = load_json(json!({
        "parallel_workers": "many",
        "claude_code": { "prompt_flag": false },
        "quota": {
            "safety_margin": 80,
            "empirical_half_life_hours": 1e300,
            "unknown_local_concurrency": 0,
            "models": { "m": 7 },
        },
    }))
    .unwrap();
    assert_eq!(loaded.settings, Settings::default());
    let expected = [
        ("parallel_workers", "ignored: expected a whole number"),
        ("claude_code.prompt_flag", "ignored"),
        ("quota.safety_margin", "at most 1, found 80"),
        ("quota.empirical_half_life_hours", "out of range"),
        ("quota.unknown_local_concurrency", "\"unlimited\""),
        ("quota.models.m", "an object"),
    ];
    assert_problems(&loaded.warnings, &expected);
}

#[test]
fn unknown_keys_and_keys_without_effect_are_warnings() {
    let loaded = load_json(json!({
        "$schema": "schema.json",
        "parallelWorkers": 4,
        "timeout": 5,
        "safety_margin": 0.5,
        "quota.enabled": false,
        "zebra\n": 1,
        "opentoken": { "enabled": true },
        "quota": { "probe": "auto", "models": { "m": { "request_per_minute": 5 } } },
    }))
    .unwrap();
    let expected = [
        ("parallelWorkers", "\"parallel_workers\"?"),
        ("timeout", "\"timeout_ms\"?"),
        ("safety_margin", r#"{"quota": {"safety_margin": …}}"#),
        ("quota.enabled", r#"{"quota": {"enabled": …}}"#),
        ("zebra\n", "the keys here are provider, model"),
        ("opentoken", "no effect"),
        ("quota.probe", "no effect"),
        ("quota.models.m.request_per_minute", "\"requests_per_minute\"?"),
    ];
    assert_problems(&loaded.warnings, &expected);
    assert!(loaded.warnings.iter().all(|warning| warning.to_string().lines().count() == 1));
}

#[test]
fn an_agent_command_is_one_program() {
    let accepts = |command| load_json(json!({ "opencode": { "command": command } })).is_ok();
    for command in ["claude", "./bin/claude", "/opt/My Tools/claude", r"C:\a b.exe", r"\\host\a"] {
        assert!(accepts(command), "{command}");
    }
    for command in ["", " claude", "claude -p", "bin/claude", "/bin/a;b", "\"claude\"", "/a\nb"] {
        assert!(!accepts(command), "{command}");
    }
}

#[test]
fn a_chosen_provider_needs_its_template() {
    let missing = [("vscode_task.command_template", "missing")];
    let flag = Overrides { providers: vec![ProviderName::VscodeTask], ..Overrides::default() };
    assert_problems(&load_files(None, None, &flag).unwrap_err().errors, &missing);
    for config in [json!({ "provider": "vscode-task" }), json!({ "vscode_task": {} })] {
        assert_problems(&load_json(config).unwrap_err().errors, &missing);
    }
    let broken = load_files(Some(b"{"), None, &flag).unwrap_err();
    assert_problems(&broken.errors, &[("", "not valid JSON")]);

    let other = json!({ "provider": "subprocess-template" });
    let template = json!({ "vscode_task": { "command_template": ["a", "{model}"] } });
    let loaded = load_both(other, template, &flag).unwrap();
    assert_problems(&loaded.warnings, &[("vscode_task.command_template", "{model} will be empty")]);
}

#[test]
fn expands_once_and_leaves_other_braces_alone() {
    let script = "${HOME} ${model} {} a{2} {a,b} { print } {\"k\": 1} {é}";
    let arguments = json!(["{repoRoot}/{runId}", "{{model}}", script]);
    let loaded = load_json(json!({ "vscode_task": { "command_template": arguments } })).unwrap();
    let expanded = loaded.settings.vscode_task.unwrap().expand(|placeholder| match placeholder {
        Placeholder::RepoRoot => "/{runId}$1".to_owned(),
        other => other.to_string(),
    });
    assert_eq!(expanded, ["/{runId}$1/runId", "{model}", script]);
}

#[test]
fn files_mean_the_same_however_they_were_saved() {
    let clean = "{\n\"model\": \"é//x\",\n\"max_runs\": 20\n}\n";
    let expected =
        Settings { model: Some("é//x".into()), max_runs: Some(20), ..Settings::default() };
    let marked = format!("\u{feff}{clean}");
    for bytes in [
        clean.into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', " // note\r").into(),
        clean.replace("20", "/* note */ 20,").into(),
        clean.replace("20", "20.0").into(),
        clean.replace("20", "2e1").into(),
        clean.replace('é', "\\u00e9").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
    ] {
        let loaded = load_bytes(&bytes).unwrap();
        assert_eq!((&loaded.settings, loaded.warnings.len()), (&expected, 0), "{bytes:?}");
    }
}

#[test]
fn a_broken_file_says_where() {
    let deep = "[".repeat(100_000);
    for (text, words) in [
        ("{\r\n  \"model\": oops\r\n}", "line 2, column 12"),
        ("{\n\"model\": \"a\"\n\"max_runs\": 1}", "comma"),
        ("{\n  “model”: 1}", "line 2, column 3"),
        ("{\"model\": \"a", "line 1"),
        ("{} {}", "line 1, column 4"),
        ("", "write {}"),
        ("[1]", "expected an object"),
        (deep.as_str(), "depth"),
    ] {
        assert_problems(&load_bytes(text).unwrap_err().errors, &[("", words)]);
    }
}

#[test]
fn the_opening_window_follows_the_kind_of_provider() {
    let windows = |quota: Value| {
        let quota = load_json(json!({ "quota": quota })).unwrap().settings.quota;
        [ProviderName::SubprocessTemplate, ProviderName::Opencode]
            .map(|it| quota.opening_window(it))
    };
    assert_eq!(windows(json!({})), [3, 3]);
    assert_eq!(windows(json!({ "first_contact_concurrency": 5 })), [5, 5]);
    assert_eq!(windows(json!({ "unknown_hosted_concurrency": 1 })), [1, 3]);
    assert_eq!(windows(json!({ "unknown_local_concurrency": "unlimited" })), [3, u32::MAX]);
}

#[test]
fn limits_come_from_the_config_then_the_table_then_the_defaults() {
    let models = json!({ "openai/gpt-4o": { "output_tokens": 99, "requests_per_minute": 50 } });
    let config = json!({ "quota": { "default_context_tokens": 7000, "models": models } });
    let quota = load_json(config).unwrap().settings.quota;
    let limits = |model| {
        let it = quota.limits(model);
        let origin = format!("{} {}", it.source, it.confidence);
        format!("{} {} {:?} {origin}", it.context_tokens, it.output_tokens, it.requests_per_minute)
    };
    assert_eq!(limits(Some("openai/gpt-4o")), "128000 99 Some(50) explicit_config high");
    for model in ["anthropic/claude-opus-4-7", "claude-opus-4-7"] {
        assert_eq!(limits(Some(model)), "200000 32000 None known_metadata medium");
    }
    for model in [Some("other"), None] {
        assert_eq!(limits(model), "7000 4096 None default low");
    }
}

#[test]
fn the_examples_load_with_no_warning_and_fit_the_schema() {
    let validator = jsonschema::validator_for(schema().as_value()).unwrap();
    assert!(examples().len() >= 3);
    for path in examples() {
        let text = fs::read_to_string(&path).unwrap();
        assert_problems(&load_bytes(&text).unwrap().warnings, &[]);
        let document = jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap();
        assert!(validator.is_valid(&document), "{}", path.display());
    }
}

/// This catches a key whose deserializer is stricter than its schema.
#[test]
fn the_schema_and_the_loader_agree_on_every_key() {
    let schema = schema();
    let validator = jsonschema::validator_for(schema.as_value()).unwrap();
    let samples = json!([null, true, -1, 0, 0.5, 1, 2.0, " ", [], ["a"], [""], [1], { "A": 1 }]);
    for (key, rules) in keys_of(schema.as_value(), "") {
        if rules["deprecated"] == true {
            continue;
        }
        for sample in samples.as_array().unwrap().iter().chain(rules.get("default")) {
            let config = key.rsplit('.').fold(sample.clone(), |inner, name| json!({ name: inner }));
            let problems = match load_json(config.clone()) {
                Ok(loaded) => loaded.warnings,
                Err(invalid) => invalid.errors,
            };
            let objects = |problem: &Problem| {
                !["missing", "unknown key"].iter().any(|words| problem.message.starts_with(words))
            };
            assert_eq!(validator.is_valid(&config), !problems.iter().any(objects), "{config}");
        }
    }
}
