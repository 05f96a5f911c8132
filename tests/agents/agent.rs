//! The installed CLIs.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::mock::ToolCall;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    ClaudeCode,
    Opencode,
    Codex,
}

impl Agent {
    /// The value of `--provider`.
    pub fn provider(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Opencode => "opencode",
            Self::Codex => "codex",
        }
    }

    /// Its key in the config.
    pub fn section(self) -> String {
        self.provider().replace('-', "_")
    }

    /// The copy that was installed for tests. One on the PATH may be logged in, and is never used.
    pub fn program(self) -> PathBuf {
        let name = if self == Self::ClaudeCode { "claude" } else { self.provider() };
        let folder = env::var_os("AGENT_CLIS_DIR").unwrap_or_else(|| "target/agent-clis".into());
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        let program = folder.join("node_modules/.bin").join(name);
        assert!(program.exists(), "{} is missing: run .ci/install-agent-clis", program.display());
        program
    }

    /// How a model calls one of the source tools through this CLI.
    pub fn source_call(self, tool: &str, input: Value) -> ToolCall {
        match self {
            Self::ClaudeCode => ToolCall { name: format!("mcp__source__{tool}"), input },
            Self::Opencode => ToolCall { name: format!("source_{tool}"), input },
            Self::Codex => Self::script(&format!("mcp__source__{tool}({input})")),
        }
    }

    /// codex offers its tools inside a script.
    pub fn script(call: &str) -> ToolCall {
        let script =
            format!("try {{ text(await tools.{call}) }} catch (error) {{ text(String(error)) }}");
        ToolCall { name: "exec".into(), input: script.into() }
    }

    /// How a model asks for a file with this CLI's own tool.
    pub fn own_read_call(self, path: &Path) -> ToolCall {
        match self {
            Self::ClaudeCode => ToolCall { name: "Read".into(), input: json!({"file_path": path}) },
            Self::Opencode => ToolCall { name: "read".into(), input: json!({"filePath": path}) },
            Self::Codex => {
                let command =
                    json!({"cmd": shlex::try_join(["cat", path.to_str().unwrap()]).unwrap()});
                Self::script(&format!("exec_command({command})"))
            }
        }
    }
}
