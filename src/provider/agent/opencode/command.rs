//! How opencode is started: in an empty project, since no flag keeps a project's plugins from
//! running. It has the source tools and none of its own.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde_json::{Value, json};

use crate::provider::agent::launch::environment::{AWS, AZURE, Environment, GOOGLE_CLOUD};
use crate::provider::agent::launch::invocation::{CommandLine, Invocation, Requirements};
use crate::provider::agent::launch::user_config::{self, Table};
use crate::provider::agent::launch::workspace::Workspace;
use crate::tools::{self, SERVER_NAME, ServerCommand};

pub(in crate::provider::agent) const REQUIREMENTS: Requirements = Requirements {
    package: "opencode-ai",
    version_between: ("", ""),
    oldest: [1, 3, 0],
    oldest_for: "--pure",
    help: &["run", "--help"],
    flags: &["--pure", "--dir", "--agent", "--format", "--title", "--print-logs", "--log-level"],
    features: &[],
};

const REVIEWER: &str = "audit-code-reviewer";
const INLINE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

const VARIABLES: &str = "
    OPENCODE_CONFIG OPENCODE_CONFIG_DIR OPENCODE_AUTH_CONTENT OPENCODE_CONSOLE_TOKEN
    OPENCODE_MODELS_PATH OPENCODE_MODELS_URL OPENCODE_ENABLE_EXPERIMENTAL_MODELS
    OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX OPENCODE_DISABLE_* npm_config_offline";

/// With no model named anywhere, opencode chooses among the providers whose keys it finds.
const USUAL_PROVIDERS: [&str; 5] = ["anthropic", "openai", "google", "openrouter", "opencode"];

const SAFETY_SWITCHES: [&str; 3] = [
    "OPENCODE_DISABLE_PROJECT_CONFIG",
    "OPENCODE_DISABLE_CLAUDE_CODE",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS",
];
const PREFERRED_SWITCHES: [&str; 5] = [
    // Some versions read this variable before `--pure` has set it.
    "OPENCODE_PURE",
    "OPENCODE_DISABLE_AUTOCOMPACT",
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_MODELS_FETCH",
    "OPENCODE_DISABLE_LSP_DOWNLOAD",
];

pub(in crate::provider::agent) fn build(
    invocation: &Invocation,
    environment: &mut Environment,
    workspace: &Workspace,
) -> anyhow::Result<CommandLine> {
    let project = workspace.empty_project()?;
    check_parents(&project, invocation, environment)?;

    let mut inline = user_config::parse_json(environment.get(INLINE_CONFIG).unwrap_or_default())
        .with_context(|| format!("cannot read {INLINE_CONFIG}; fix it, or unset it"))?;
    let mut config = read_config(environment);
    user_config::merge(&mut config, inline.clone());
    environment.allow(VARIABLES);
    allow_providers(&config, invocation, environment);

    // opencode expands `{env:…}` and `{file:…}` anywhere in a config, but not in what they insert.
    let system_prompt = workspace.write("system-prompt.md", invocation.system_prompt)?;
    // Of two rules the later wins, so the user's must not be mixed into ours.
    inline.shift_remove("permission");
    user_config::merge(
        &mut inline,
        reviewer_config(&config, invocation, &system_prompt, workspace)?,
    );
    environment.set(INLINE_CONFIG, Value::Object(inline).to_string());

    for switch in SAFETY_SWITCHES {
        environment.set(switch, "1");
    }
    for switch in PREFERRED_SWITCHES {
        environment.prefer(switch, "1");
    }
    // Workers that share a database lock each other out.
    environment.prefer("OPENCODE_DB", ":memory:");

    let mut line = CommandLine::new("run", invocation, &project);
    line.flags(&["--format", "json", "--pure", "--agent", REVIEWER]);
    // A title saves a request, and the log is the only sign of a retry.
    line.flags(&["--title", "review", "--print-logs", "--log-level", "WARN"]);
    line.option("--dir", project);
    Ok(line)
}

/// Without git, opencode does not see where the project ends, and runs its parents' plugins.
fn check_parents(
    project: &Path,
    invocation: &Invocation,
    environment: &Environment,
) -> anyhow::Result<()> {
    if which::which_in("git", Some(environment.search_path(Some(invocation.root))), "/").is_ok() {
        return Ok(());
    }
    let home = environment.home();
    let parents = project.ancestors().filter(|folder| Some(*folder) != home.as_deref());
    let mut configs = parents
        .flat_map(|it| [".opencode", "opencode.json", "opencode.jsonc"].map(|name| it.join(name)));
    match configs.find(|config| config.exists()) {
        Some(config) => bail!(
            "opencode would run the plugins of {}; install git, or set TMPDIR to another folder",
            config.display()
        ),
        None => Ok(()),
    }
}

/// The user's files, merged. One that is not plain JSON is left for opencode to expand or refuse.
fn read_config(environment: &Environment) -> Table {
    let in_folder = |folder: Option<PathBuf>, names: &[&str]| -> Vec<PathBuf> {
        names.iter().filter_map(|name| Some(folder.as_ref()?.join(name))).collect()
    };
    let global = environment.folder("XDG_CONFIG_HOME", ".config").map(|it| it.join("opencode"));
    let names = ["opencode.json", "opencode.jsonc"];
    let paths = [
        in_folder(global.clone(), &["config.json"]),
        in_folder(global, &names),
        environment.get("OPENCODE_CONFIG").map(PathBuf::from).into_iter().collect(),
        in_folder(environment.home().map(|home| home.join(".opencode")), &names),
        in_folder(environment.get("OPENCODE_CONFIG_DIR").map(PathBuf::from), &names),
    ];
    let mut config = Table::new();
    for path in paths.concat() {
        let layer = user_config::read(&path, user_config::parse_json).unwrap_or_default();
        user_config::merge(&mut config, layer);
    }
    config
}

/// Lets through the variables of the model's provider, or of each that opencode might choose.
fn allow_providers(config: &Table, invocation: &Invocation, environment: &mut Environment) {
    let configured = config.get("model").and_then(Value::as_str);
    for variable in configured.into_iter().flat_map(variables_in) {
        environment.allow(variable);
    }
    let model = invocation.model_in_extra_args().or(invocation.model).or(configured);
    let defined = config.get("provider");
    let providers: Vec<&str> = match model.and_then(|model| model.split_once('/')) {
        Some((provider, _)) => vec![provider],
        None => {
            user_config::entries(defined).map(|(name, _)| &**name).chain(USUAL_PROVIDERS).collect()
        }
    };
    for provider in providers {
        environment.allow(&variables_of(provider));
        let Some(definition) = defined.and_then(|all| all.get(provider)) else { continue };
        let text = definition.to_string();
        let listed = definition.get("env").and_then(Value::as_array).into_iter().flatten();
        for variable in listed.filter_map(Value::as_str).chain(variables_in(&text)) {
            environment.allow(variable);
        }
        // A provider under a name of the user's still takes its credentials as its package does.
        let package = definition.get("npm").and_then(Value::as_str);
        if let Some(kind) = package.and_then(|it| it.strip_prefix("@ai-sdk/")) {
            environment.allow(&cloud_variables(kind));
        }
    }
}

fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    text.split("{env:").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

/// Tokens that open more than models, such as GITHUB_TOKEN for Copilot, are left out.
fn variables_of(provider: &str) -> String {
    let upper = provider.to_uppercase().replace(['-', '.'], "_");
    let family = upper.split('_').next().unwrap_or_default();
    let irregular = match family {
        "ANTHROPIC" => "ANTHROPIC_BASE_URL ANTHROPIC_AUTH_TOKEN",
        "OPENAI" => "OPENAI_BASE_URL",
        "GOOGLE" => "GOOGLE_GENERATIVE_AI_API_KEY GEMINI_API_KEY",
        "ALIBABA" => "DASHSCOPE_API_KEY",
        "CLOUDFLARE" => "CLOUDFLARE_API_TOKEN CLOUDFLARE_ACCOUNT_ID CLOUDFLARE_GATEWAY_ID",
        "DATABRICKS" => "DATABRICKS_HOST DATABRICKS_TOKEN",
        "HUGGINGFACE" => "HF_TOKEN",
        "MOONSHOTAI" => "MOONSHOT_API_KEY",
        "TOGETHERAI" => "TOGETHER_API_KEY",
        "VERCEL" => "AI_GATEWAY_API_KEY",
        "ZAI" | "ZHIPUAI" => "ZHIPU_API_KEY",
        _ => "",
    };
    format!("{upper}_API_KEY {family}_API_KEY {irregular} {}", cloud_variables(provider))
}

fn cloud_variables(provider: &str) -> String {
    match provider.split(['-', '/']).collect::<Vec<_>>()[..] {
        ["amazon", "bedrock", ..] => AWS.to_owned(),
        ["google", "vertex", ..] => GOOGLE_CLOUD.to_owned(),
        ["azure", ..] => format!("{AZURE} AZURE_RESOURCE_NAME AZURE_COGNITIVE_SERVICES_*"),
        _ => String::new(),
    }
}

fn reviewer_config(
    users: &Table,
    invocation: &Invocation,
    system_prompt: &Path,
    workspace: &Workspace,
) -> anyhow::Result<Table> {
    let permission = if invocation.settings.dangerously_skip_permissions {
        json!({"*": "allow", "question": "deny"})
    } else {
        let allowed = tools::NAMES.map(|tool| (format!("{SERVER_NAME}_{tool}"), json!("allow")));
        [("*".to_owned(), json!("deny"))].into_iter().chain(allowed).collect()
    };
    let mut servers: Table = user_config::entries(users.get("mcp"))
        .map(|(name, _)| (name.clone(), json!({"enabled": false})))
        .collect();
    let ServerCommand { program, args } = invocation.tool_server()?;
    // A path could hold something that opencode expands, so each part is inserted from a file.
    let insert = |(index, part): (usize, &String)| {
        anyhow::Ok(format!(
            "{{file:{}}}",
            workspace.write(&format!("argument-{index}"), part)?.display()
        ))
    };
    let command = [&program]
        .into_iter()
        .chain(&args)
        .enumerate()
        .map(insert)
        .collect::<Result<Vec<_>, _>>()?;
    servers.insert(
        SERVER_NAME.to_owned(),
        json!({"type": "local", "command": command, "enabled": true}),
    );
    Ok(serde_json::from_value(json!({
        "share": "disabled", "snapshot": false, "lsp": false, "formatter": false,
        "mcp": servers,
        // An agent that is not found is replaced by the default one, so that is bound too.
        "permission": permission,
        "agent": {REVIEWER: {
            "mode": "primary",
            "prompt": format!("{{file:{}}}", system_prompt.display()),
            "steps": invocation.max_steps,
            "permission": permission,
        }},
    }))?)
}
