//! How codex is started: in an empty project, so that it never takes the repository for its own.
//!
//! The user's config stays in force, since it holds their logins and model providers. What it
//! could add to a reviewer is switched off here.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde_json::Value;

use crate::provider::agent::launch::environment::{AWS, Environment, GOOGLE_CLOUD};
use crate::provider::agent::launch::invocation::{CommandLine, Invocation, Requirements};
use crate::provider::agent::launch::user_config::{self, Table};
use crate::provider::agent::launch::workspace::Workspace;
use crate::support::{files, text};
use crate::tools::{SERVER_NAME, ServerCommand};

pub(in crate::provider::agent) const REQUIREMENTS: Requirements = Requirements {
    package: "@openai/codex",
    version_between: ("codex-cli ", ""),
    oldest: [0, 122, 0],
    oldest_for: "--ignore-rules",
    help: &["exec", "--help"],
    flags: &[
        "--json",
        "--ephemeral",
        "--sandbox",
        "--ignore-rules",
        "--skip-git-repo-check",
        "--config",
        "--disable",
        "--output-schema",
    ],
    // Switched off by `--disable`, which fails on a version that does not know the name.
    features: &["hooks", "plugins", "apps"],
};

const VARIABLES: &str = "
    CODEX_HOME CODEX_SQLITE_HOME CODEX_API_KEY CODEX_ACCESS_TOKEN CODEX_CA_CERTIFICATE CODEX_OSS_*
    OPENAI_API_KEY OPENAI_BASE_URL OPENAI_ORGANIZATION OPENAI_PROJECT OPENAI_FEDERATION_RULE_ID
    OPENAI_IDENTITY_TOKEN_*";

const OVERRIDES: &[&str] = &[
    // Near a full context codex silently keeps only a part of the prompt. It takes both to stop that.
    "model_auto_compact_token_limit=1000000000",
    "model_context_window=1000000000",
    "approval_policy=never",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "skills.bundled.enabled=false",
    "developer_instructions=\"\"",
    "notify=[]",
    "web_search=disabled",
    "agents.enabled=false",
    "analytics.enabled=false",
    "check_for_update_on_startup=false",
    // The model's shell gets neither the API key nor what the user's profile exports.
    "shell_environment_policy.inherit=core",
    "allow_login_shell=false",
    "features.shell_snapshot=false",
    "features.multi_agent=false",
    "features.memories=false",
    "features.goals=false",
    "features.unbounded_connection_retries=false",
];

const OWN_TOOLS: [&str; 8] = [
    "shell_tool",
    "unified_exec",
    "view_image",
    "image_generation",
    "browser_use",
    "computer_use",
    "tool_suggest",
    "sleep_tool",
];

const SYSTEM_FOLDER: &str = "/etc/codex";
/// How deep codex looks for a `SKILL.md`.
const SKILL_DEPTH: usize = 7;

pub(in crate::provider::agent) fn build(
    invocation: &Invocation,
    environment: &mut Environment,
    workspace: &Workspace,
) -> anyhow::Result<CommandLine> {
    let codex_home = environment.folder("CODEX_HOME", ".codex");
    let config = read_config(codex_home.as_deref(), invocation)?;
    environment.allow(VARIABLES);
    allow_provider(config.clone(), invocation, environment);

    let mut line = CommandLine::new("exec", invocation, &workspace.empty_project()?);
    line.flags(&["--json", "--ephemeral", "--ignore-rules", "--skip-git-repo-check"]);
    line.flags(if invocation.settings.dangerously_skip_permissions {
        &["--dangerously-bypass-approvals-and-sandbox"]
    } else {
        &["--sandbox", "read-only"]
    });
    for tool in OWN_TOOLS.iter().filter(|_| !invocation.settings.dangerously_skip_permissions) {
        line.option("-c", format!("features.{tool}=false"));
    }
    for feature in REQUIREMENTS.features {
        line.option("--disable", feature);
    }

    let system_prompt = invocation.attempt_dir.join("system-prompt.md");
    files::write_atomic(&system_prompt, invocation.system_prompt.as_bytes())?;
    let mut overrides = vec![
        format!("model_instructions_file={}", quoted_path(&system_prompt)),
        // Even a shell that is no login shell reads `.bashrc` or `.zshenv` from its home.
        format!("shell_environment_policy.set.HOME={}", quoted_path(&line.cwd)),
    ];
    overrides.push(servers(&config, invocation.tool_server()?));
    overrides.extend(without_skills(codex_home, environment.home()));
    overrides.extend(base_url(invocation)?);
    for setting in OVERRIDES.iter().copied().chain(overrides.iter().map(String::as_str)) {
        line.option("-c", setting);
    }

    let schema = invocation.attempt_dir.join("answer-schema.json");
    files::write_json(&schema, invocation.answer_schema)?;
    line.option("--output-schema", schema);
    Ok(line)
}

/// The files that codex will load, merged.
fn read_config(codex_home: Option<&Path>, invocation: &Invocation) -> anyhow::Result<Table> {
    let mut paths = vec![Path::new(SYSTEM_FOLDER).join("config.toml")];
    if let Some(home) = codex_home {
        if !invocation.settings.extra_args.iter().any(|arg| arg == "--ignore-user-config") {
            paths.push(home.join("config.toml"));
        }
        let profile = invocation.extra_values(&["--profile", "-p"]).pop();
        paths.extend(profile.map(|name| home.join(format!("{name}.config.toml"))));
    }
    let mut config = Table::new();
    for path in paths {
        user_config::merge(&mut config, user_config::read(&path, user_config::parse_toml)?);
    }
    Ok(config)
}

/// Lets through the variables that the selected model provider names.
fn allow_provider(mut config: Table, invocation: &Invocation, environment: &mut Environment) {
    for setting in invocation.extra_values(&["--config", "-c"]) {
        let Some((key, value)) = setting.split_once('=') else { continue };
        // As in codex, a value that is not TOML is a string.
        let parsed = user_config::parse_toml(setting)
            .or_else(|_| user_config::parse_toml(&format!("{key}={}", quoted(value.trim()))));
        user_config::merge(&mut config, parsed.unwrap_or_default());
    }
    let Some(name) = config.get("model_provider").and_then(Value::as_str) else { return };
    let provider = config.get("model_providers").and_then(|all| all.get(name));
    let field = |key| provider.and_then(|provider| provider.get(key));
    let headers = user_config::entries(field("env_http_headers")).map(|(_, variable)| variable);
    for variable in headers.chain(field("env_key")).filter_map(Value::as_str) {
        environment.allow(variable);
    }
    if name.starts_with("amazon-bedrock") || field("aws").is_some() {
        environment.allow(AWS);
    }
    if name.contains("vertex") || field("gcp").is_some() {
        environment.allow(GOOGLE_CLOUD);
    }
}

/// Ours alone. The user's MCP servers can only be switched off by name.
fn servers(config: &Table, ServerCommand { program, args }: ServerCommand) -> String {
    let (command, args) = (quoted(&program), Value::from(args));
    let ours = format!(
        "{SERVER_NAME}={{command={command},args={args},enabled=true,required=true,\
         default_tools_approval_mode=\"approve\"}}"
    );
    let others =
        user_config::entries(config.get("mcp_servers")).filter(|(name, _)| *name != SERVER_NAME);
    let others = others.map(|(name, _)| format!("{}={{enabled=false}}", quoted(name)));
    format!("mcp_servers={{{}}}", text::join(others.chain([ours]), ","))
}

/// `$name` in the audited source would load the user's skill of that name.
fn without_skills(codex_home: Option<PathBuf>, home: Option<PathBuf>) -> Option<String> {
    let owners = [codex_home, home.map(|home| home.join(".agents")), Some(SYSTEM_FOLDER.into())];
    let skills = owners.into_iter().flatten().flat_map(|owner| {
        let mut walk = ignore::WalkBuilder::new(owner.join("skills"));
        walk.standard_filters(false).hidden(true).follow_links(true).max_depth(Some(SKILL_DEPTH));
        walk.build().flatten().filter(|entry| entry.file_name() == "SKILL.md")
    });
    let entry =
        |skill: ignore::DirEntry| format!("{{path={},enabled=false}}", quoted_path(skill.path()));
    let entries = text::join(skills.map(entry), ",");
    (!entries.is_empty()).then(|| format!("skills.config=[{entries}]"))
}

/// codex takes its base URL as a config key, so the variable in our config is translated.
fn base_url(invocation: &Invocation) -> anyhow::Result<Option<String>> {
    let Some(url) = invocation.settings.env.get("OPENAI_BASE_URL") else { return Ok(None) };
    ensure!(
        !url.contains(['@', '?']),
        "codex.env.OPENAI_BASE_URL may hold a secret, which would show in the process list; set \
         openai_base_url in codex's config.toml instead"
    );
    Ok(Some(format!("openai_base_url={}", quoted(url))))
}

/// A JSON string is a TOML string too.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn quoted_path(path: &Path) -> String {
    quoted(&path.to_string_lossy())
}
