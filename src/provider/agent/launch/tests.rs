//! The command line and the environment of each agent.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};
use strum::VariantArray;

use super::*;

/// A home, a repository and a folder for temporary files, side by side.
struct Machine {
    _folder: tempfile::TempDir,
    top: PathBuf,
    root: PathBuf,
    settings: AgentSettings,
    model: Option<&'static str>,
    passthrough: Vec<String>,
    variables: BTreeMap<String, String>,
}

struct Launch(PreparedCommand);

impl Machine {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for name in ["home", "repo/run", "tmp"] {
            fs::create_dir_all(top.join(name)).unwrap();
        }
        let variables = [("HOME", "home"), ("TMPDIR", "tmp"), ("PATH", "bin")]
            .map(|(name, folder)| (name.to_owned(), top.join(folder).display().to_string()));
        let machine = Self {
            _folder: folder,
            root: top.join("repo"),
            top,
            settings: AgentSettings::default(),
            model: None,
            passthrough: Vec::new(),
            variables: variables.into(),
        };
        machine.install("bin/git");
        machine
    }

    fn write(&self, path: &str, text: impl ToString) -> PathBuf {
        let path = self.top.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text.to_string()).unwrap();
        path
    }

    fn install(&self, path: &str) -> PathBuf {
        let path = self.write(path, "#!/bin/sh\n");
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    fn export(&mut self, names: &str) {
        self.variables.extend(names.split(' ').map(|name| (name.to_owned(), "1".to_owned())));
    }

    fn add_args(&mut self, args: &[&str]) {
        self.settings.extra_args.extend(args.iter().map(|&arg| arg.to_owned()));
    }

    fn try_launch(&self, agent: Agent) -> anyhow::Result<Launch> {
        let invocation = Invocation {
            program: Path::new("/opt/agent"),
            settings: &self.settings,
            model: self.model,
            root: &self.root,
            attempt_dir: &self.top.join("repo/run"),
            prompt: Path::new("/prompt.md"),
            system_prompt: "Review {env:SECRET}.",
            answer_schema: &json!({"type": "object"}),
            max_steps: 7,
            max_cost_usd: None,
            catalog: Path::new("/catalog.json"),
            env_passthrough: &self.passthrough,
        };
        let inherited = self.variables.iter().map(|(name, value)| (name.into(), value.into()));
        prepare_in(agent, &invocation, inherited).map(Launch)
    }

    fn launch(&self, agent: Agent) -> Launch {
        self.try_launch(agent).unwrap()
    }

    fn refusal(&self, agent: Agent) -> String {
        format!("{:#}", self.try_launch(agent).err().unwrap())
    }
}

impl Launch {
    fn line(&self) -> String {
        self.0.command.args.join(" ".as_ref()).into_string().unwrap()
    }

    fn after(&self, flag: &str) -> &OsStr {
        self.0.command.args.iter().skip_while(|arg| *arg != flag).nth(1).unwrap()
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.0.command.env.iter().find(|(it, _)| it == name).and_then(|(_, value)| value.to_str())
    }

    /// Those of `names` that the agent gets.
    fn gets(&self, names: &str) -> String {
        names.split(' ').filter(|name| self.variable(name).is_some()).collect::<Vec<_>>().join(" ")
    }

    fn inline_config(&self) -> Value {
        serde_json::from_str(self.variable("OPENCODE_CONFIG_CONTENT").unwrap()).unwrap()
    }
}

#[test]
fn the_probe_looks_for_flags_that_are_used() {
    let machine = Machine::new();
    for &agent in Agent::VARIANTS {
        let line = machine.launch(agent).line().replace(" -c ", " --config ");
        for flag in probe::requirements(agent).flags {
            assert!(line.split(' ').any(|arg| arg == *flag), "{flag} in {line}");
        }
        assert!(!line.contains("dangerously"), "{line}");
    }
}

#[test]
fn each_agent_gets_its_own_variables_and_no_other_secret() {
    let names = "GITHUB_TOKEN NPM_TOKEN AWS_SECRET_ACCESS_KEY AZURE_CLIENT_SECRET NODE_OPTIONS \
                 CLAUDECODE CODEX_SANDBOX OPENCODE_PERMISSION HTTPS_PROXY SSL_CERT_FILE \
                 CLAUDE_CODE_OAUTH_TOKEN ANTHROPIC_API_KEY CODEX_API_KEY GROQ_API_KEY";
    let mut machine = Machine::new();
    machine.export(names);
    machine.model = Some("groq/llama");
    for (agent, own) in [
        (Agent::ClaudeCode, "CLAUDE_CODE_OAUTH_TOKEN ANTHROPIC_API_KEY"),
        (Agent::Codex, "CODEX_API_KEY"),
        (Agent::Opencode, "GROQ_API_KEY"),
    ] {
        let launch = machine.launch(agent);
        assert!(!launch.0.command.inherit_env);
        assert_eq!(launch.gets(names), format!("HTTPS_PROXY SSL_CERT_FILE {own}"));
    }
}

#[test]
fn the_config_adds_variables_but_lifts_no_safety_switch() {
    let mut machine = Machine::new();
    machine.export("CORP_A CORPSE ONE ONE_MORE");
    machine.passthrough = vec!["CORP_*".into(), "ONE".into()];
    let names = ["MINE", "CLAUDE_CODE_RETRY_WATCHDOG", "CLAUDE_CODE_DISABLE_ATTACHMENTS"];
    machine.settings.env = names.map(|name| (name.to_owned(), "0".to_owned())).into();
    let launch = machine.launch(Agent::ClaudeCode);
    assert_eq!(launch.gets("CORP_A CORPSE ONE ONE_MORE"), "CORP_A ONE");
    assert_eq!(names.map(|name| launch.variable(name).unwrap()), ["0", "0", "1"]);
}

#[test]
fn extra_arguments_come_last_and_may_name_the_model() {
    let mut machine = Machine::new();
    machine.model = Some("a/b");
    machine.add_args(&["--x", "y"]);
    machine.settings.prompt_flag = Some("--print".into());
    let line = machine.launch(Agent::ClaudeCode).line();
    assert!(line.starts_with("--print ") && line.ends_with("--max-turns 7 --model a/b --x y"));
    machine.add_args(&["--model=c/d"]);
    assert!(!machine.launch(Agent::Codex).line().contains("a/b"));
}

#[test]
fn the_repository_supplies_no_program() {
    let mut machine = Machine::new();
    let own = machine.install("repo/bin/claude");
    let (root, top) = (machine.root.display(), machine.top.display());
    machine.settings.env.insert("PATH".into(), format!(":.:bin:{root}/bin:{top}/bin"));
    let located = |machine: &Machine| locate(Agent::ClaudeCode, &machine.settings, &machine.root);
    let error = located(&machine).unwrap_err().to_string();
    assert!(error.contains("npm install -g @anthropic-ai/claude-code"), "{error}");
    assert_eq!(machine.launch(Agent::Codex).variable("PATH"), Some(&*format!("{top}/bin")));

    let installed = machine.install("bin/claude");
    assert_eq!(located(&machine).unwrap(), installed);
    machine.settings.command = Some("./bin/claude".into());
    assert_eq!(located(&machine).unwrap(), own);
    machine.settings.env.insert("PATH".into(), ".".into());
    assert_eq!(machine.launch(Agent::Codex).variable("PATH"), Some("/usr/bin:/bin"));
}

#[test]
fn claude_keeps_the_users_login_and_nothing_else_of_their_settings() {
    let mut machine = Machine::new();
    machine.export("AWS_PROFILE GOOGLE_APPLICATION_CREDENTIALS");
    let env = json!({"CLAUDE_CODE_USE_BEDROCK": 1, "CLAUDE_CODE_USE_VERTEX": "0", "GH_TOKEN": "x"});
    let settings = json!({
        "model": "opus", "apiKeyHelper": "echo s3cret", "env": env,
        "hooks": {}, "permissions": {"additionalDirectories": ["/"]},
    });
    machine.write("home/.claude/settings.json", settings);
    let launch = machine.launch(Agent::ClaudeCode);
    assert_eq!(
        launch.gets("CLAUDE_CODE_USE_BEDROCK AWS_PROFILE GOOGLE_APPLICATION_CREDENTIALS GH_TOKEN"),
        "CLAUDE_CODE_USE_BEDROCK AWS_PROFILE"
    );
    let file = PathBuf::from(launch.after("--settings"));
    let folder = file.parent().unwrap();
    assert!(!launch.line().contains("s3cret") && !file.starts_with(&machine.root));
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    let helper = format!("cd {} || exit; echo s3cret", folder.display());
    let carried: Value = crate::support::files::read_json(&file).unwrap();
    assert_eq!(carried, json!({"model": "opus", "apiKeyHelper": helper}));
    drop(launch);
    assert!(!folder.exists());
}

#[test]
fn broken_settings_are_named_and_not_quoted() {
    let mut machine = Machine::new();
    machine.write("home/.claude/settings.json", "{\n\"a\": s3cret}");
    machine.write("home/.codex/config.toml", "\na = s3cret");
    machine.variables.insert("OPENCODE_CONFIG_CONTENT".into(), "{\n\"a\": s3cret}".into());
    for &agent in Agent::VARIANTS {
        let error = machine.refusal(agent);
        assert!(error.contains("line 2") && !error.contains("s3cret"), "{error}");
    }
}

#[test]
fn codex_gets_the_variables_of_the_selected_provider() {
    let names = "A_KEY A_TEAM B_KEY C_KEY AWS_PROFILE";
    let mut machine = Machine::new();
    machine.export(names);
    machine.write(
        "home/.codex/config.toml",
        "model_provider = 'a'
         model_providers.a = { env_key = 'A_KEY', env_http_headers = { team = 'A_TEAM' } }
         model_providers.b = { env_key = 'B_KEY' }",
    );
    machine.write("home/.codex/work.config.toml", "model_provider = 'b'");
    for (args, expected) in [
        (&[][..], "A_KEY A_TEAM"),
        (&["--profile", "work"], "B_KEY"),
        (&["-c", "model_provider=c", "-c", "model_providers.c={env_key=\"C_KEY\"}"], "C_KEY"),
        (&["--config=model_provider=amazon-bedrock"], "AWS_PROFILE"),
    ] {
        machine.add_args(args);
        assert_eq!(machine.launch(Agent::Codex).gets(names), expected);
    }
}

#[test]
fn codex_loses_the_users_servers_and_skills() {
    let machine = Machine::new();
    machine.write("home/.codex/config.toml", "[mcp_servers.'a.b']\nenv.TOKEN = 's3cret'");
    let skill = machine.write("home/.agents/skills/group/deploy/SKILL.md", "");
    let line = machine.launch(Agent::Codex).line();
    assert!(line.contains(r#"mcp_servers={"a.b"={enabled=false},source={"#), "{line}");
    assert!(line.contains(&format!("skills.config=[{{path={skill:?},enabled=false}}]")), "{line}");
    assert!(!line.contains("s3cret"));
}

#[test]
fn codex_takes_a_base_url_unless_it_may_hold_a_secret() {
    let mut machine = Machine::new();
    machine.settings.env.insert("OPENAI_BASE_URL".into(), "http://gateway/v1".into());
    assert!(machine.launch(Agent::Codex).line().contains(r#"openai_base_url="http://gateway/v1""#));
    machine.settings.env.insert("OPENAI_BASE_URL".into(), "http://me:s3cret@gateway".into());
    assert!(machine.refusal(Agent::Codex).contains("config.toml"));
}

#[test]
fn opencodes_inline_config_goes_under_ours() {
    let mut machine = Machine::new();
    machine.root = machine.top.join("re*po{env:X}");
    let provider = json!({"corp": {"options": {"apiKey": "{env:CORP}"}}});
    let users = json!({"provider": provider, "share": "auto", "permission": {"bash": "allow"}});
    machine.settings.env.insert("OPENCODE_CONFIG_CONTENT".into(), users.to_string());
    machine.write("home/.config/opencode/opencode.jsonc", "// mine\n{\"mcp\": {\"db\": {}}}");
    let config = machine.launch(Agent::Opencode).inline_config();
    assert_eq!(config["provider"], provider);
    assert_eq!(config["share"], "disabled");
    assert_eq!(config["mcp"]["db"], json!({"enabled": false}));
    assert!(!config["mcp"].to_string().contains("{env:"));
    let rules = json!({"*": "deny", "source_read": "allow", "source_search": "allow", "source_list": "allow"});
    // As text, since the order of the rules matters.
    assert_eq!(config["permission"].to_string(), rules.to_string());
    assert_eq!(config["agent"]["audit-code-reviewer"]["permission"], rules);
    assert!(!config.to_string().contains("SECRET"));
}

#[test]
fn opencode_gets_the_variables_of_the_models_provider() {
    let names = "CORP GITHUB_TOKEN AWS_PROFILE OPENAI_API_KEY GEMINI_API_KEY";
    let mut machine = Machine::new();
    machine.export(names);
    let config = json!({
        "provider": {"corp": {"options": {"apiKey": "{env:CORP}"}}},
        "mcp": {"github": {"headers": {"token": "{env:GITHUB_TOKEN}"}}},
    });
    machine.write("home/.config/opencode/opencode.json", config);
    for (model, expected) in [
        (None, "CORP OPENAI_API_KEY GEMINI_API_KEY"),
        (Some("corp/m"), "CORP"),
        (Some("amazon-bedrock/m"), "AWS_PROFILE"),
        (Some("google/m"), "GEMINI_API_KEY"),
        (Some("github-copilot/m"), ""),
    ] {
        machine.model = model;
        assert_eq!(machine.launch(Agent::Opencode).gets(names), expected);
    }
}

#[test]
fn opencode_without_git_is_kept_from_a_parents_plugins() {
    let machine = Machine::new();
    machine.write("tmp/.opencode/plugin/p.js", "");
    machine.launch(Agent::Opencode);
    fs::remove_file(machine.top.join("bin/git")).unwrap();
    assert!(machine.refusal(Agent::Opencode).contains("install git"));
}

#[test]
fn launches_share_an_empty_project_only_while_it_is_clean() {
    let machine = Machine::new();
    let cwd = |agent| machine.launch(agent).0.command.cwd;
    let shared = cwd(Agent::Opencode);
    assert_eq!(cwd(Agent::Codex), shared);
    fs::create_dir(shared.join(".opencode")).unwrap();
    let launch = machine.launch(Agent::Opencode);
    assert!(launch.0.command.cwd != shared && launch.0.command.cwd.join(".git/HEAD").exists());

    fs::remove_dir_all(&shared).unwrap();
    symlink(&launch.0.command.cwd, &shared).unwrap();
    assert_ne!(cwd(Agent::Codex), shared);
}

#[test]
fn the_workspace_is_never_in_the_repository() {
    let mut machine = Machine::new();
    machine.variables.insert("TMPDIR".into(), machine.root.display().to_string());
    machine.write("home/.claude/settings.json", json!({"model": "opus"}));
    let launch = machine.launch(Agent::ClaudeCode);
    assert!(!Path::new(launch.after("--settings")).starts_with(&machine.root));
}

#[test]
fn skipping_permissions_still_shuts_out_the_repositorys_settings() {
    let mut machine = Machine::new();
    machine.settings.dangerously_skip_permissions = true;
    let claude = machine.launch(Agent::ClaudeCode).line();
    assert!(claude.contains("--setting-sources= --dangerously-skip-permissions"));
    assert!(claude.contains("--strict-mcp-config") && !claude.contains("--restricted"));
    let codex = machine.launch(Agent::Codex);
    assert!(codex.line().contains("--dangerously-bypass") && !codex.line().contains("read-only"));
    assert!(!codex.0.command.cwd.starts_with(&machine.root));
    assert_eq!(machine.launch(Agent::Opencode).inline_config()["permission"]["*"], "allow");
}

#[test]
fn only_a_leading_slash_is_defused() {
    assert_eq!(defuse(Agent::ClaudeCode, "/help".into()), " /help");
    for &agent in Agent::VARIANTS {
        assert_eq!(defuse(agent, "$name @path\n/help".into()), "$name @path\n/help");
    }
}
