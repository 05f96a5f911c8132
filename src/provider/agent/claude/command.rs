//! How claude is started: in an empty project, with the source tools and none of its own.

use std::path::Path;

use serde_json::{Value, json};

use crate::provider::agent::launch::environment::{AWS, AZURE, Environment, GOOGLE_CLOUD};
use crate::provider::agent::launch::invocation::{CommandLine, Invocation, Requirements};
use crate::provider::agent::launch::user_config::{self, Table};
use crate::provider::agent::launch::workspace::Workspace;
use crate::support::files;
use crate::tools::{self, SERVER_NAME, ServerCommand};

pub(in crate::provider::agent) const REQUIREMENTS: Requirements = Requirements {
    package: "@anthropic-ai/claude-code",
    version_between: ("", " (Claude Code)"),
    oldest: [2, 1, 248],
    oldest_for: "--restricted",
    help: &["--help"],
    flags: &[
        "--restricted",
        "--mcp-config",
        "--strict-mcp-config",
        "--disable-slash-commands",
        "--no-session-persistence",
        "--tools",
        "--permission-mode",
        "--output-format",
        "--json-schema",
    ],
    features: &[],
};

/// Not all of `CLAUDE_*`: a claude that hosts this audit describes its own session there.
const VARIABLES: &str = "
    ANTHROPIC_* CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_OAUTH_REFRESH_TOKEN
    CLAUDE_CODE_OAUTH_SCOPES CLAUDE_CODE_USE_GATEWAY CLAUDE_CODE_API_KEY_HELPER_TTL_MS
    CLAUDE_CODE_CLIENT_* CLAUDE_CODE_CERT_STORE CLAUDE_CODE_PROXY_RESOLVES_HOSTS
    CLAUDE_CODE_ENABLE_PROXY_AUTH_HELPER CLAUDE_CODE_EXTRA_BODY CLAUDE_CODE_EFFORT_LEVEL
    CLAUDE_CODE_MAX_OUTPUT_TOKENS CLAUDE_CODE_MAX_CONTEXT_TOKENS MAX_THINKING_TOKENS
    CLAUDE_CODE_DISABLE_* DISABLE_PROMPT_CACHING* DISABLE_TELEMETRY API_TIMEOUT_MS IS_SANDBOX";

/// What `CLAUDE_CODE_USE_<name>` selects, and the credentials that it then needs.
const CLOUDS: [(&str, &str); 6] = [
    ("BEDROCK", AWS),
    ("MANTLE", AWS),
    ("ANTHROPIC_AWS", AWS),
    ("VERTEX", GOOGLE_CLOUD),
    ("ANTHROPIC_GOOGLE_CLOUD", GOOGLE_CLOUD),
    ("FOUNDRY", AZURE),
];

const PREFERRED_SWITCHES: [&str; 5] = [
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_AUTOUPDATER",
    // Without it a long wait fails at once, and its length is never shown.
    "CLAUDE_CODE_RETRY_WATCHDOG",
    "CLAUDE_CODE_NO_MODEL_FALLBACK",
    // A review of a summary of the source is no review.
    "DISABLE_AUTO_COMPACT",
];

/// The user's settings that choose a model or a login, and those that are shell commands for one.
const CARRIED: [&str; 5] =
    ["model", "modelOverrides", "effortLevel", "forceLoginMethod", "forceLoginOrgUUID"];
const HELPERS: [&str; 6] = [
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "proxyAuthHelper",
    "customHeadersHelper",
];

pub(in crate::provider::agent) fn build(
    invocation: &Invocation,
    environment: &mut Environment,
    workspace: &Workspace,
) -> anyhow::Result<CommandLine> {
    let settings = match environment.folder("CLAUDE_CONFIG_DIR", ".claude") {
        Some(folder) => user_config::read(&folder.join("settings.json"), user_config::parse_json)?,
        None => Table::new(),
    };
    choose_variables(&settings, environment);

    let mut line = CommandLine::new("-p", invocation, &workspace.empty_project()?);
    line.flags(&["--output-format", "stream-json", "--verbose", "--no-session-persistence"]);
    line.flags(&["--strict-mcp-config", "--disable-slash-commands"]);
    line.flags(if invocation.settings.dangerously_skip_permissions {
        // `--restricted` refuses it, so the repository's settings are shut out by another flag.
        &["--setting-sources=", "--dangerously-skip-permissions"]
    } else {
        &["--restricted", "--tools", "", "--permission-mode", "dontAsk"]
    });
    let ServerCommand { program, args } = invocation.tool_server()?;
    let servers = json!({"mcpServers": {SERVER_NAME: {"command": program, "args": args}}});
    line.option("--mcp-config", workspace.write("mcp.json", &servers.to_string())?);
    line.option("--allowedTools", tools::NAMES.map(tool_name).join(","));
    let login = login_settings(&settings, workspace.path())?;
    if !login.is_empty() {
        // A helper's command line may hold a secret.
        let file = workspace.write("settings.json", &Value::Object(login).to_string())?;
        line.option("--settings", file);
    }
    let system_prompt = invocation.attempt_dir.join("system-prompt.md");
    files::write_atomic(&system_prompt, invocation.system_prompt.as_bytes())?;
    line.option("--system-prompt-file", system_prompt);
    line.option("--json-schema", invocation.answer_schema.to_string());
    line.option("--max-turns", invocation.max_steps.to_string());
    if let Some(dollars) = invocation.max_cost_usd {
        line.option("--max-budget-usd", format!("{:.4}", dollars.max(0.0001)));
    }
    Ok(line)
}

pub(super) fn tool_name(tool: &str) -> String {
    format!("mcp__{SERVER_NAME}__{tool}")
}

fn choose_variables(settings: &Table, environment: &mut Environment) {
    for (name, value) in user_config::entries(settings.get("env")) {
        match value {
            Value::String(text) => environment.inherit(name, text),
            Value::Number(_) | Value::Bool(_) => environment.inherit(name, &value.to_string()),
            _ => {}
        }
    }
    environment.allow(VARIABLES);
    for (cloud, credentials) in CLOUDS {
        let switch = format!("CLAUDE_CODE_USE_{cloud}");
        let is_on = |value: &str| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase());
        if environment.get(&switch).is_some_and(is_on) {
            environment.allow(&format!("{switch} CLAUDE_CODE_SKIP_{cloud}_AUTH {credentials}"));
        }
    }
    for switch in PREFERRED_SWITCHES {
        environment.prefer(switch, "1");
    }
    // Otherwise `@path` in the audited source attaches that file.
    environment.set("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    // `--safe-mode` would shut the user's own instructions out, but the source tools as well.
    environment.set("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1");
    environment.set("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1");
    environment.set("ENABLE_TOOL_SEARCH", "false");
}

/// What a login needs of the user's settings, which `--restricted` drops.
fn login_settings(settings: &Table, elsewhere: &Path) -> anyhow::Result<Table> {
    let elsewhere = elsewhere.to_string_lossy();
    let elsewhere = shlex::try_quote(&elsewhere)?;
    let carried = settings.iter().filter_map(|(key, value)| match value.as_str() {
        // In the repository, `python -m login` or `npx login` would run the repository's code.
        Some(command) if HELPERS.contains(&key.as_str()) && !command.is_empty() => {
            Some((key.clone(), format!("cd {elsewhere} || exit; {command}").into()))
        }
        _ => CARRIED.contains(&key.as_str()).then(|| (key.clone(), value.clone())),
    });
    Ok(carried.collect())
}
