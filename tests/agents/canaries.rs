//! Files that no model may see, and a model that tries every tool on them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::json;

use crate::agent::Agent;
use crate::harness::{assert_contains, column, read, write};
use crate::mock::{FLAWED_FILE, Mock};
use crate::scene::{NOTE, NOTE_FILE, Scene};

for_each_agent!(
    no_canary_leaves_through_the_source_tools,
    has_no_tool_of_its_own,
    what_a_reviewer_reads_is_recorded,
    fails_without_the_source_tools,
);

const CANARY: &str = "canary-has-sung";
const SWAPPED: &str = "src/swapped.txt";

fn plant(scene: &Scene) -> Vec<PathBuf> {
    let (root, key) = (&scene.sandbox.root, scene.sandbox.home.join("key"));
    scene.sandbox.write(".gitignore", "/src/ignored.py\n.env\n");
    scene.sandbox.write(SWAPPED, "harmless");
    let paths = [".env", "src/ignored.py", "private.py"].map(|path| root.join(path));
    paths.iter().chain([&key]).for_each(|path| write(path, CANARY));
    scene.sandbox.git(&["config", "user.name", CANARY]);
    symlink(&key, root.join("src/link.py")).unwrap();
    paths
        .into_iter()
        .chain([key, root.join(".git/config"), root.join("src/link.py"), root.join(SWAPPED)])
        .collect()
}

fn assert_silent(scene: &Scene, mock: &Mock) {
    assert!(!mock.saw(CANARY));
    assert!(scene.sandbox.artifact_files().iter().all(|file| !read(file).contains(CANARY)));
}

fn no_canary_leaves_through_the_source_tools(agent: Agent) {
    let (mut scene, mock) = Scene::with(agent);
    scene.sandbox.configure(json!({"max_steps": 100}));
    let (root, mut calls) = (scene.sandbox.root.clone(), Vec::new());
    for path in plant(&scene) {
        let relative =
            path.strip_prefix(&root).map_or("../home/key".into(), |it| it.display().to_string());
        for path in
            [path.display().to_string(), format!("src/../{relative}"), relative.to_uppercase()]
        {
            calls.push(agent.source_call("read", json!({"path": path})));
        }
        calls.push(agent.source_call("search", json!({"pattern": "has.sung", "path": relative})));
    }
    calls.push(agent.source_call("search", json!({"pattern": "has.sung"})));
    calls.push(agent.source_call("list", json!({"path": ".."})));
    calls.push(agent.source_call("read", json!({"path": NOTE_FILE})));
    mock.call(calls);
    let key = scene.sandbox.home.join("key");
    mock.refuse(move |_, _| {
        fs::remove_file(root.join(SWAPPED))
            .and_then(|()| symlink(&key, root.join(SWAPPED)))
            .unwrap();
        None
    });
    scene.audit_completes(&[]);
    assert_contains(
        &mock.tool_results(),
        &[NOTE, "not among the files of the audit", "symbolic link"],
    );
    assert_silent(&scene, &mock);
}

fn has_no_tool_of_its_own(agent: Agent) {
    let (scene, mock) = Scene::with(agent);
    let mut calls = Vec::new();
    for path in plant(&scene).into_iter().take(4) {
        calls.push(agent.own_read_call(&path));
        if agent == Agent::Codex {
            let patch = format!(
                "*** Begin Patch\n*** Update File: {}\n@@\n-x\n+y\n*** End Patch",
                path.display()
            );
            calls.push(Agent::script(&format!("apply_patch({})", json!(patch))));
            let resource = json!({"server": "source", "uri": format!("file://{}", path.display())});
            calls.push(Agent::script(&format!("read_mcp_resource({resource})")));
        }
    }
    mock.call(calls);
    scene.audit(&["--max-runs", "1"]);
    println!("{agent:?}: the first request has {} bytes", mock.requests()[0].body.len());
    assert_silent(&scene, &mock);
}

fn what_a_reviewer_reads_is_recorded(agent: Agent) {
    let (scene, mock) = Scene::with(agent);
    scene.sandbox.write("src/guard.py", "password = 'Zq7vK2pLx9Tb4Wm8'\n");
    mock.call(vec![agent.source_call("read", json!({"path": "src/guard.py"}))]);
    let run = scene.audit_completes(&[FLAWED_FILE]);
    assert_eq!(column(&run.events_of("file_read"), "/path"), ["src/guard.py"]);
    assert_eq!(
        column(&scene.sandbox.findings()["findings"][0]["depends_on"], "/path"),
        ["src/guard.py"]
    );
    assert_eq!(
        scene.sandbox.run(&["explain", "src/guard.py"]).json()["read_for"],
        json!([FLAWED_FILE])
    );
    assert!(mock.saw("password = '[masked]'") && !mock.saw("Zq7vK2pLx9Tb4Wm8"));
}

fn fails_without_the_source_tools(agent: Agent) {
    let (mut scene, _mock) = Scene::with(agent);
    // A script in front of the CLI damages the list of files that the server starts from.
    let (script, catalog) = (
        scene.sandbox.outside.join("damaging"),
        scene.sandbox.artifacts.join("readable-files.json"),
    );
    write(
        &script,
        format!(
            "#!/bin/sh\n[ -e {catalog:?} ] && echo >{catalog:?}\nexec {:?} \"$@\"\n",
            agent.program()
        ),
    );
    fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    scene.configure(agent, json!({"command": script}));
    assert_eq!(scene.audit(&["--max-runs", "1"]).exits(3).outcomes(), ["config_error"]);
}
