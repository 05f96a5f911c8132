//! Talks to the MCP server as a host does when it starts.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStdin, ChildStdout, Command};

const TIMEOUT: Duration = Duration::from_secs(10);

/// The tools that the loop prompt names.
const NEEDED: [&str; 5] =
    ["report_capability", "continue_audit", "get_packet", "submit_packet", "merge_and_ingest"];

pub fn count_tools(program: &Path, root: &Path) -> anyhow::Result<usize> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut server = Command::new(program)
            .args(["mcp", "--root"])
            .arg(root)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let (input, output) = server.stdin.take().zip(server.stdout.take()).context("no pipes")?;
        let connection = Connection { input, output: BufReader::new(output).lines() };
        let counted = tokio::time::timeout(TIMEOUT, connection.count_tools()).await;
        let _ = server.kill().await;
        counted.with_context(|| format!("no answer in {TIMEOUT:?}"))?
    })
}

struct Connection {
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
}

impl Connection {
    async fn count_tools(mut self) -> anyhow::Result<usize> {
        let client = json!({"name": "verify-install", "version": env!("CARGO_PKG_VERSION")});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        self.ask(1, "initialize", hello).await?;
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await?;
        let listed = self.ask(2, "tools/list", json!({})).await?;
        let tools = listed["tools"].as_array().context("it lists no tools")?;
        for name in NEEDED {
            ensure!(tools.iter().any(|tool| tool["name"] == name), "it lacks the tool {name}");
        }
        Ok(tools.len())
    }

    async fn send(&mut self, message: Value) -> std::io::Result<()> {
        self.input.write_all(format!("{message}\n").as_bytes()).await
    }

    async fn ask(&mut self, id: u32, method: &str, params: Value) -> anyhow::Result<Value> {
        self.send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})).await?;
        while let Some(line) = self.output.next_line().await? {
            let message: Value =
                serde_json::from_str(&line).context("it wrote what is not JSON")?;
            if message["id"] == id {
                let result = message.get("result").cloned();
                return result.with_context(|| format!("{method}: {}", message["error"]));
            }
        }
        bail!("it ended before it answered {method}")
    }
}
