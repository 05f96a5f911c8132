//! The MCP server, spoken to line by line. `tests/mcp-sdk` runs whole audits with a real client.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::harness::host::Host;
use crate::harness::{BINARY, Sandbox, assert_contains, column, write};

const REPORT: &str = "audit-code://report/current";

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Client {
    fn connect(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let mut command = sandbox.command(BINARY);
        command.arg("mcp").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let mut client = Self { replies: BufReader::new(server.stdout.take().unwrap()), server };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"},
        });
        let welcome = &client.ask("initialize", hello)["result"];
        assert_eq!(welcome["protocolVersion"], "2025-06-18");
        assert_eq!(welcome["serverInfo"]["name"], "audit-code");
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, line: impl std::fmt::Display) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], false, "{reply}");
        reply["result"]["structuredContent"].clone()
    }

    #[track_caller]
    fn failure(&mut self, tool: &str, arguments: Value) -> String {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], true, "{reply}");
        column(&reply["result"]["content"], "/text").concat()
    }

    #[track_caller]
    fn read(&mut self, uri: &str) -> String {
        let reply = self.ask("resources/read", json!({"uri": uri}));
        column(&reply["result"]["contents"], "/text").concat()
    }
}

impl Drop for Client {
    /// Waiting closes stdin, at which the server must end by itself.
    fn drop(&mut self) {
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "{status}");
    }
}

/// Three files that the built-in rules have found fault with.
fn audited() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        let code = format!("import os\n\ndef {name}(name):\n    os.system('ls ' + name)\n");
        sandbox.write(&format!("{name}.py"), code);
    }
    sandbox.run(&[]).exits(0);
    sandbox
}

#[test]
fn looking_at_a_repository_with_no_audit_writes_nothing() {
    let sandbox = Sandbox::new();
    let mut client = Client::connect(&sandbox, &[]);
    let status = client.call("get_status", json!({}));
    assert_eq!(status["audit_state"]["status"], "not_started");
    assert_eq!(status["handoff"], Value::Null);
    assert_eq!(client.call("validate_artifacts", json!({}))["issue_count"], 0);
    assert_contains(&client.read(REPORT), &["no report yet"]);
    assert_contains(&client.read("audit-code://install/guide"), &["audit-code install"]);
    assert_eq!(client.read("audit-code://artifacts/current"), "{}");
    assert_eq!(sandbox.root.read_dir().unwrap().count(), 0);
}

#[test]
fn the_schemas_keep_to_what_every_model_api_takes() {
    let sandbox = Sandbox::new();
    let listed = Client::connect(&sandbox, &[]).ask("tools/list", json!({}));
    for tool in listed["result"]["tools"].as_array().unwrap() {
        assert!(tool["description"].as_str().unwrap().ends_with('.'), "{tool}");
        let schema = &tool["inputSchema"];
        assert_eq!(schema["properties"]["root"]["type"], "string", "{tool}");
        for keyword in ["$ref", "oneOf", "anyOf", "null", "format"] {
            assert!(!schema.to_string().contains(&format!("{keyword:?}")), "{keyword}: {tool}");
        }
    }
}

#[test]
fn findings_are_those_of_the_command_a_page_at_a_time() {
    let sandbox = audited();
    let all = sandbox.run(&["findings"]).exits(0).json();
    let mut client = Client::connect(&sandbox, &[]);
    assert_eq!(client.call("list_findings", json!({}))["findings"], all["findings"]);
    let page = client.call("list_findings", json!({"offset": 1, "limit": 1, "text": null}));
    assert_eq!((&page["total"], &page["findings"]), (&json!(3), &json!([all["findings"][1]])));
    assert_eq!(client.call("list_findings", json!({"offset": 9}))["findings"], json!([]));
    let filters = json!({"path": ["b.py"], "severity": "low", "change": ["new"], "all": true});
    assert_eq!(client.call("list_findings", filters)["total"], 1);
    assert_eq!(client.call("list_findings", json!({"text": "--help"}))["total"], 0);
    assert_eq!(client.read(REPORT), sandbox.report());
}

#[test]
fn a_large_artifact_and_a_long_report_come_a_page_at_a_time() {
    let sandbox = audited();
    let large = format!("{:#}", Value::from_iter((0..30_000).map(|it| format!("é {it}"))));
    write(sandbox.artifacts.join("audit_tasks.json"), &large);
    write(sandbox.artifacts.join("session-config.json"), "{}");
    let mut client = Client::connect(&sandbox, &[]);
    let mut json_at = |uri: &str| {
        let text = client.read(uri);
        assert!(text.len() < large.len() / 2);
        serde_json::from_str::<Value>(&text).unwrap()
    };
    let all = json_at("audit-code://artifacts/current");
    assert_eq!(all["audit-findings"], sandbox.findings());
    let (mut next, mut joined) = (all["audit_tasks"]["uri"].clone(), String::new());
    while let Some(page) = next.as_str().map(&mut json_at) {
        joined += page["text"].as_str().unwrap();
        next = page["next_uri"].clone();
    }
    assert!(joined == large);
    for name in ["session-config", "../.audit-artifacts/audit_tasks", "audit_tasks?page=9"] {
        let uri = format!("audit-code://artifacts/{name}");
        let refusal = client.ask("resources/read", json!({"uri": uri}));
        assert_contains(&refusal["error"].to_string(), &["there is no"]);
    }

    std::fs::remove_file(sandbox.root.join("audit-report.md")).unwrap();
    write(sandbox.artifacts.join("audit-report.md"), "A line.\n".repeat(20_000) + "The end.\n");
    let second = format!("{REPORT}?page=2");
    assert!(client.read(REPORT).ends_with(&format!("{second}]\n")));
    assert!(client.read(&second).ends_with("The end.\n"));
}

#[test]
fn bad_calls_say_what_is_wrong_and_the_server_goes_on() {
    let sandbox = audited();
    let mut client = Client::connect(&sandbox, &[]);
    for (tool, arguments, named) in [
        ("list_findings", json!({"severty": "high"}), "severty"),
        ("list_findings", json!({"severity": "severe"}), "critical"),
        ("list_findings", json!({"lens": ["secruity"]}), "no lens named secruity"),
        ("list_findings", json!({"text": "a\0b"}), "nul"),
        ("merge_and_ingest", json!({}), "run_id"),
        ("explain_task", json!({"taskId": "--version"}), "no task \"--version\""),
        ("get_status", json!({"root": "absent"}), "absent"),
        ("get_packet", json!({"run_id": "..", "packet_id": "p"}), "no run"),
    ] {
        assert_contains(&client.failure(tool, arguments), &[named]);
    }
    client.send("this is not JSON");
    for (method, params, code) in [
        ("tools/call", json!({"name": "absent"}), -32602),
        ("resources/read", json!({"uri": "audit-code://absent"}), -32002),
        ("prompts/get", json!({"name": "review-task"}), -32602),
    ] {
        assert_eq!(client.ask(method, params)["error"]["code"], code, "{method}");
    }
    assert_eq!(client.call("get_status", json!({}))["audit_state"]["status"], "complete");
}

#[test]
fn another_repository_does_not_get_the_store_of_the_servers_own() {
    let sandbox = Sandbox::new();
    write(sandbox.outside.join("other/a.py"), "");
    let mut client = Client::connect(&sandbox, &["--artifacts-dir", "../store"]);
    for (arguments, folder) in [
        (json!({"root": sandbox.root, "artifacts_dir": ""}), "store"),
        (json!({"root": "../other"}), "other/.audit-artifacts"),
        (json!({"root": "../other", "artifactsDir": "kept"}), "other/kept"),
    ] {
        for tool in ["get_status", "validate_artifacts"] {
            let answer = client.call(tool, arguments.clone());
            assert_eq!(answer["artifacts_dir"], json!(sandbox.outside.join(folder)));
        }
    }
}

#[test]
fn the_servers_config_and_trust_reach_the_commands() {
    let mut sandbox = Sandbox::new();
    sandbox.write(".audit-artifacts/session-config.json", "{}");
    sandbox.commit();
    sandbox.configure(json!({"parallel_workers": "many"}));
    let mut wary = Client::connect(&sandbox, &[]);
    for tool in ["get_status", "validate_artifacts"] {
        assert_contains(&wary.failure(tool, json!({})), &["--trust-repo"]);
    }
    let mut trusting = Client::connect(&sandbox, &["--trust-repo", "--config", "../config.json"]);
    let issues = &trusting.call("validate_artifacts", json!({}))["issues"];
    assert_eq!(column(issues, "/path"), ["session_config.parallel_workers"]);
}

#[test]
fn no_link_or_plan_leads_a_client_to_another_file() {
    let sandbox = Sandbox::new();
    let private = sandbox.outside.join("private.json");
    write(&private, "\"private words\"");
    write(sandbox.artifacts.join("session-config.json"), "\"private words\"");
    let run = sandbox.artifacts.join("runs/r");
    let prompts = [private.clone(), run.join("../../../../private.json"), run.join("link")];
    let plan = prompts.iter().map(|path| json!({"packet_id": path, "prompt_path": path}));
    write(run.join("dispatch-plan.json"), Value::from_iter(plan).to_string());
    let linked = [sandbox.root.join("audit-report.md"), sandbox.artifacts.join("linked.json")];
    linked.iter().chain([&prompts[2]]).for_each(|link| symlink(&private, link).unwrap());

    let mut client = Client::connect(&sandbox, &["--trust-repo"]);
    for (prompt, why) in prompts.iter().zip(["outside its folder", "elsewhere", "elsewhere"]) {
        let failure = client.failure("get_packet", json!({"run_id": "r", "packet_id": prompt}));
        assert_contains(&failure, &[why]);
    }
    let refusal = client.ask("resources/read", json!({"uri": REPORT}));
    assert_contains(&refusal["error"].to_string(), &["links are never followed"]);
    assert_eq!(client.read("audit-code://artifacts/current"), "{}");
}

#[test]
fn a_host_hands_in_the_result_of_the_tests() {
    let sandbox = audited();
    let result = json!({"task_id": "runtime:suite", "status": "confirmed", "summary": "9 passed"});
    write(sandbox.outside.join("updates.json"), json!({"results": [result]}).to_string());
    let arguments = json!({"updates_path": "../updates.json"});
    let envelope = Client::connect(&sandbox, &[]).call("import_runtime_updates", arguments);
    assert_eq!(envelope["summary"]["tests"]["outcome"], "passed");
}

#[test]
fn a_long_plan_comes_in_several_steps() {
    let mut sandbox = Sandbox::with_packets(26);
    sandbox.configure(json!({"lenses": ["security"]}));
    let config = format!("--config={}", sandbox.config_path().display());
    let (mut client, mut host) = (Client::connect(&sandbox, &[&config]), Host::new(&sandbox));
    let offered = |step: &Value| column(&step["dispatch_plan_entries"], "/packet_id").len();
    let step = client.call("start_audit", json!({}));
    assert_eq!(offered(&step), 24);
    host.prompts(&step).iter().for_each(|prompt| drop(host.submit(prompt)));
    let merged = client.call("merge_and_ingest", json!({"run_id": step["run_id"]}));
    assert_eq!(merged["status"], "completed");
    assert_eq!(offered(&client.call("continue_audit", json!({}))), 2);
    let capability = json!({"can_dispatch_subagents": true, "max_packets": 1});
    assert_eq!(offered(&client.call("report_capability", capability)), 1);
}

#[test]
fn a_single_task_that_is_always_rejected_is_set_aside_until_it_is_asked_for() {
    let mut sandbox = Sandbox::with_packets(1);
    sandbox.configure(json!({"lenses": ["security"]}));
    let config = format!("--config={}", sandbox.config_path().display());
    let mut client = Client::connect(&sandbox, &[&config]);
    let mut step = client.call("report_capability", json!({"can_dispatch_subagents": false}));
    for _ in 0..3 {
        let nothing =
            json!({"run_id": step["run_id"], "packet_id": step["task_id"], "results": []});
        client.failure("submit_packet", nothing);
        step = client.call("continue_audit", json!({}));
    }
    assert_eq!(step["report_status"], "incomplete");
    let again = client.call("start_audit", json!({"retry_failed": true}));
    assert_eq!(again["step_kind"], "single_task_fallback");
}

#[test]
fn shutdown_and_exit_end_the_server_while_stdin_is_open() {
    let sandbox = Sandbox::new();
    let mut client = Client::connect(&sandbox, &[]);
    assert_eq!(client.ask("restart", json!({}))["error"]["code"], -32601);
    assert_eq!(client.ask("shutdown", json!({}))["result"], json!({}));
    client.send(json!({"jsonrpc": "2.0", "method": "exit"}));
    assert_eq!(client.replies.read_line(&mut String::new()).unwrap(), 0);
}
