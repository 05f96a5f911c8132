//! One measured audit of generated files, by a provider that can reach only the loopback server.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::common::code::Language;
use crate::common::measure::Measurement;
use crate::common::sandbox::{Binary, Sandbox};
use crate::memory;
use crate::mock::ToolCall;
use crate::server::{MODEL, Rules, Server, Tally};

const KEY: &str = "made-up-key";
const LINES_A_FILE: usize = 300;

#[derive(Clone, Copy)]
pub enum Provider {
    Anthropic,
    OpenAi,
    Cli(Agent),
}

impl Provider {
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic-api",
            Self::OpenAi => "openai-api",
            Self::Cli(agent) => agent.provider(),
        }
    }
}

pub struct Figures {
    pub tally: Tally,
    pub measurement: Measurement,
    /// The sampled peak of all the audit's processes together.
    pub total_bytes: u64,
}

pub fn run(
    binary: &Binary,
    provider: Provider,
    packets: usize,
    rules: Rules,
    mut config: Value,
) -> anyhow::Result<Figures> {
    let (sandbox, mut rng) = (Sandbox::new()?, fastrand::Rng::with_seed(1));
    let file = |index| sandbox.root().join(format!("src/m{index}.py"));
    fs::create_dir(sandbox.root().join("src"))?;
    for index in 0..packets {
        fs::write(file(index), Language::Python.functions(LINES_A_FILE, &mut rng))?;
    }
    let input = json!({"path": file(0)});
    let call = match provider {
        Provider::Cli(agent) => {
            config[agent.section()] = json!({"command": agent.program()});
            agent.source_call("read", input)
        }
        _ => ToolCall { name: "read".into(), input },
    };
    let server = Server::start(call, rules)?;
    config["provider"] = provider.name().into();
    config["packet_target_lines"] = LINES_A_FILE.into();
    config["rules_first"] = false.into();
    fs::write(sandbox.path("config.json"), config.to_string())?;

    let mut command = sandbox.command(&binary.path);
    command.arg("--root").arg(sandbox.root()).arg("--config").arg(sandbox.path("config.json"));
    connect(&mut command, provider, &sandbox, &server.url)?;
    let (measurement, total_bytes) = memory::peak_during(|| sandbox.measure(&mut command));
    let (measurement, tally) = (measurement?, std::mem::take(&mut *server.tally()));
    let (name, opened) = (provider.name(), tally.packets);
    ensure!(opened == packets, "{name} opened {opened} conversations for {packets} files");
    Ok(Figures { tally, measurement, total_bytes })
}

fn connect(
    command: &mut Command,
    provider: Provider,
    sandbox: &Sandbox,
    url: &str,
) -> anyhow::Result<()> {
    let write_home = |path: &str, text: &str| {
        let path = sandbox.path("home").join(path);
        path.parent().into_iter().try_for_each(fs::create_dir_all)?;
        fs::write(path, text)
    };
    // The server is also the proxy for every other host, and forwards nothing.
    command.envs([("HTTP_PROXY", url), ("HTTPS_PROXY", url), ("NO_PROXY", "127.0.0.1")]);
    command.env("ANTHROPIC_BASE_URL", url).env("OPENAI_BASE_URL", format!("{url}/v1"));
    match provider {
        Provider::Anthropic => command.env("ANTHROPIC_API_KEY", KEY).args(["--model", MODEL]),
        Provider::OpenAi => command.env("OPENAI_API_KEY", KEY).args(["--model", MODEL]),
        Provider::Cli(Agent::ClaudeCode) => command.env("ANTHROPIC_API_KEY", KEY),
        Provider::Cli(Agent::Opencode) => {
            let gateway = json!({
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": format!("{url}/v1"), "apiKey": "{env:OPENAI_API_KEY}"},
                "models": {MODEL: {}},
            });
            let settings =
                json!({"model": format!("gateway/{MODEL}"), "provider": {"gateway": gateway}});
            write_home(".config/opencode/opencode.json", &settings.to_string())?;
            // It installs packages in the background.
            write_home(".npmrc", "offline=true\n")?;
            command.env("OPENAI_API_KEY", KEY)
        }
        Provider::Cli(Agent::Codex) => {
            write_home(".codex/config.toml", &format!("openai_base_url = '{url}/v1'\n"))?;
            command.env("CODEX_API_KEY", KEY)
        }
    };
    if let Provider::Cli(_) = provider {
        // codex will not set itself up in a HOME that lies in the temporary folder.
        let (bin, temporary) = (sandbox.path("bin"), sandbox.path("tmp"));
        [&bin, &temporary].into_iter().try_for_each(fs::create_dir)?;
        for tool in ["bash", "cat", "git", "node", "rg"] {
            symlink(
                which::which(tool).with_context(|| format!("install {tool}"))?,
                bin.join(tool),
            )?;
        }
        command.env("PATH", bin).env("TMPDIR", temporary);
    }
    Ok(())
}
