//! The real hosts, with what `install` gives them.

use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::json;

use crate::agent::Agent;
use crate::harness::{BINARY, assert_contains, read, read_json};
use crate::mock::{Mock, ToolCall};
use crate::scene::Scene;

for_each_agent!(the_mcp_configuration_connects, the_command_loads_from_either_place);

const NEXT_STEP: &str = "audit-code next-step --host-can-dispatch-subagents true";

fn installed(agent: Agent, flags: &[&str]) -> (Scene, Mock) {
    let (mut scene, mock) = Scene::with(agent);
    symlink(BINARY, scene.sandbox.bin.join("audit-code")).unwrap();
    for switch in ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "OPENCODE_DISABLE_MODELS_FETCH"] {
        scene.env.insert(switch, "1".into());
    }
    scene.sandbox.run(&[&["install", "--host", agent.provider()], flags].concat()).exits(0);
    (scene, mock)
}

/// What it printed, on both streams.
#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    printed
}

fn type_the_command(scene: &Scene, agent: Agent) -> String {
    succeed(scene.bare(agent).args(match agent {
        Agent::ClaudeCode => &["--permission-mode", "default", "-p", "/audit-code"][..],
        Agent::Opencode => &["run", "--title", "audit", "--command", "audit-code"],
        Agent::Codex => &["exec", "$audit-code"],
    }))
}

fn the_mcp_configuration_connects(agent: Agent) {
    let (scene, mock) = installed(agent, &[]);
    match agent {
        // As the user's approval of the project's server does.
        Agent::ClaudeCode => {
            scene.write_home(".claude/settings.json", r#"{"enabledMcpjsonServers": ["auditor"]}"#);
        }
        Agent::Opencode => {}
        Agent::Codex => {
            let guide = read(scene.sandbox.root.join(".audit-code/install/codex/MCP-SETUP.md"));
            let entry = guide.split("```").find_map(|it| it.strip_prefix("toml")).unwrap();
            let settings = read(scene.sandbox.home.join(".codex/config.toml"));
            scene.write_home(".codex/config.toml", settings + entry);
            let script = "text(ALL_TOOLS.map(tool => tool.name).join(' '))";
            mock.call(vec![ToolCall { name: "exec".into(), input: script.into() }]);
        }
    }
    let printed = type_the_command(&scene, agent);
    let joint = if agent == Agent::Opencode { "_" } else { "__" };
    assert!(mock.saw(&format!("auditor{joint}submit_packet")), "{printed}");
}

fn the_command_loads_from_either_place(agent: Agent) {
    for flags in [&[][..], &["--global"]] {
        let (scene, mock) = installed(agent, flags);
        let printed = type_the_command(&scene, agent);
        assert!(mock.requests()[0].holds(NEXT_STEP), "{flags:?}: {printed}");
    }
}

#[test]
fn the_command_may_take_a_step_unasked_but_run_nothing_else() {
    for (agent, name) in [(Agent::ClaudeCode, "Bash"), (Agent::Opencode, "bash")] {
        let (scene, mock) = installed(agent, &[]);
        for command in [NEXT_STEP, "audit-code --report other.md"] {
            let input = json!({"command": command, "description": "A step"});
            mock.call(vec![ToolCall { name: name.into(), input }]);
            type_the_command(&scene, agent);
        }
        assert_contains(&mock.tool_results(), &["dispatch_review"]);
        assert!(!scene.sandbox.root.join("other.md").exists(), "{agent:?}");
    }
}

#[test]
fn the_bundle_passes_its_makers_validator_and_starts_the_server() {
    let scene = Scene::new();
    let sandbox = &scene.sandbox;
    sandbox.run(&["install", "--host", "claude-desktop"]).exits(0);
    let mcpb = || sandbox.command(Agent::Codex.program().with_file_name("mcpb"));
    let unpacked = sandbox.outside.join("unpacked");
    let bundle = ".audit-code/install/claude-desktop/audit-code.mcpb";
    succeed(mcpb().args(["unpack", bundle]).arg(&unpacked));
    let verdict = succeed(mcpb().arg("validate").arg(unpacked.join("manifest.json")));
    assert_contains(&verdict, &["validation passes"]);

    let manifest = read_json(unpacked.join("manifest.json"));
    let fill = |argument: &serde_json::Value| {
        let settings = manifest["user_config"].as_object().unwrap().iter();
        let argument =
            argument.as_str().unwrap().replace("${__dirname}", unpacked.to_str().unwrap());
        settings.fold(argument, |argument, (key, setting)| {
            argument
                .replace(&format!("${{user_config.{key}}}"), setting["default"].as_str().unwrap())
        })
    };
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    scene.write_home("hello", format!("{hello}\n"));
    let launch = &manifest["server"]["mcp_config"];
    let mut server = sandbox.command(fill(&launch["command"]));
    server.args(launch["args"].as_array().unwrap().iter().map(fill)).current_dir(&sandbox.home);
    server.stdin(std::fs::File::open(sandbox.home.join("hello")).unwrap());
    assert_contains(&succeed(&mut server), &["serverInfo"]);
}
