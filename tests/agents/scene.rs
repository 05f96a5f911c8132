//! A repository with one flaw, and agents that can reach nothing but their mocks.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::harness::{Run, Sandbox, column, source, write};
use crate::mock::{FLAW, FLAWED_FILE, Mock, TITLE};

pub const KEY: &str = "made-up-key";
/// The file that the model asks for. It is in no packet, so only a tool can bring its text.
pub const NOTE_FILE: &str = "src/note.txt";
pub const NOTE: &str = "pelican-on-the-pier";

pub struct Scene {
    pub sandbox: Sandbox,
    /// The environment of every command, beside HOME and PATH.
    pub env: BTreeMap<&'static str, String>,
    /// The proxy for every host but this one. It forwards nothing.
    pub proxy: Mock,
    agents: Vec<Agent>,
}

impl Scene {
    pub fn new() -> Self {
        let mut sandbox = Sandbox::new();
        for tool in ["bash", "cat", "node", "rg"] {
            let program = which::which(tool).unwrap_or_else(|_| panic!("install {tool}"));
            symlink(program, sandbox.bin.join(tool)).unwrap();
        }
        sandbox.write(FLAWED_FILE, format!("def run(command):\n{FLAW}\n"));
        sandbox.write(NOTE_FILE, NOTE);
        sandbox.write(".auditorignore", "*\n!/src/\n!/src/*.py\n!/src/*.txt\n");
        sandbox.commit();
        sandbox.configure(json!({"packet_target_lines": 1, "verify": "none"}));

        // opencode installs packages in the background.
        write(sandbox.home.join(".npmrc"), "offline=true\n");
        // codex will not set itself up in a HOME that lies in the temporary folder.
        let temporary = sandbox.outside.join("tmp");
        fs::create_dir(&temporary).unwrap();
        let proxy = Mock::start(Agent::Codex.own_read_call(&temporary));
        let env = BTreeMap::from([
            ("TMPDIR", temporary.display().to_string()),
            ("HTTP_PROXY", proxy.url()),
            ("HTTPS_PROXY", proxy.url()),
            ("NO_PROXY", "127.0.0.1".into()),
        ]);
        Self { sandbox, env, proxy, agents: vec![] }
    }

    /// A scene with one agent, which is connected.
    pub fn with(agent: Agent) -> (Self, Mock) {
        let mut scene = Self::new();
        let mock = scene.connect(agent);
        (scene, mock)
    }

    /// Adds `count` packets of sound code.
    pub fn add_packets(&self, count: usize) {
        for index in 0..count {
            self.sandbox.write(&source(index), format!("def value():\n    return {index}\n"));
        }
    }

    /// Makes the agent a lane of the audit, and starts a mock that it does not yet know of.
    pub fn add(&mut self, agent: Agent) -> Mock {
        self.agents.push(agent);
        self.configure(agent, json!({}));
        self.mock_for(agent)
    }

    pub fn mock_for(&self, agent: Agent) -> Mock {
        Mock::start(agent.source_call("read", json!({"path": self.sandbox.root.join(NOTE_FILE)})))
    }

    /// Adds the agent, with a key in the environment.
    pub fn connect(&mut self, agent: Agent) -> Mock {
        let mock = self.add(agent);
        let url = mock.url();
        match agent {
            Agent::ClaudeCode => {
                self.env.extend([("ANTHROPIC_BASE_URL", url), ("ANTHROPIC_API_KEY", KEY.into())]);
            }
            Agent::Opencode => {
                self.env.insert("OPENAI_API_KEY", KEY.into());
                let gateway = json!({
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": format!("{url}/v1"), "apiKey": "{env:OPENAI_API_KEY}"},
                    "models": {"reviewer": {}},
                });
                let settings =
                    json!({"model": "gateway/reviewer", "provider": {"gateway": gateway}});
                self.write_home(".config/opencode/opencode.json", settings.to_string());
            }
            Agent::Codex => {
                self.env.insert("CODEX_API_KEY", KEY.into());
                self.write_home(".codex/config.toml", format!("openai_base_url = '{url}/v1'\n"));
            }
        }
        mock
    }

    /// Swaps claude's key for a subscription, without which it does not know of usage caps.
    pub fn subscribe(&mut self) {
        if let Some(key) = self.env.remove("ANTHROPIC_API_KEY") {
            self.env.insert("CLAUDE_CODE_OAUTH_TOKEN", key);
        }
    }

    /// Sets the agent's section of the config. Its `command` defaults to the installed CLI.
    pub fn configure(&mut self, agent: Agent, mut section: Value) {
        section.as_object_mut().unwrap().entry("command").or_insert(json!(agent.program()));
        self.sandbox.configure(json!({agent.section(): section}));
    }

    pub fn write_home(&self, path: &str, content: impl AsRef<[u8]>) {
        write(self.sandbox.home.join(path), content);
    }

    /// Runs an audit to its end, with a lane for each agent.
    #[track_caller]
    pub fn audit(&self, args: &[&str]) -> Run {
        let providers: Vec<_> = self.agents.iter().map(|agent| agent.provider()).collect();
        let env: Vec<_> = self.env.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let providers = providers.join(",");
        let args = [&["--provider", &providers], args].concat();
        let run = self.sandbox.spawn_with(&env, &args).finish();
        assert_eq!(self.proxy.proxied(), [""; 0], "an agent called other hosts");
        run
    }

    /// Runs an audit, which must complete and report the flaw.
    #[track_caller]
    pub fn audit_completes(&self, args: &[&str]) -> Run {
        let run = self.audit(args).exits(0);
        let findings = self.sandbox.findings();
        assert_eq!(findings["status"], "complete");
        assert_eq!(column(&findings["findings"], "/title"), [TITLE]);
        run
    }

    /// The CLI as a user would start it in the repository.
    pub fn bare(&self, agent: Agent) -> Command {
        let mut command = self.sandbox.command(agent.program());
        command.envs(&self.env);
        command
    }
}
