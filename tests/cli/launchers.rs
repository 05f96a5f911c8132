//! Lanes whose workers run through a launcher.
//!
//! The launcher here does its worst, as ssh without a terminal does. It joins its arguments for a
//! shell, drops the environment and the working folder, and runs the command in a process that is
//! not the run's descendant, which no signal reaches. `tests/launchers/run` has the real ones.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::harness::catalogue::assert_all_listed_and_valid;
use crate::harness::{
    Act, BINARY, Run, Sandbox, Script, assert_contains, column, read, source, wait_until, write,
};
use crate::kills::rig::Process;

const LAUNCHER: &str = r#"#!/bin/sh
PATH=/usr/bin:/bin far=$1; shift
echo "$@" >> "$far/seen"; env >> "$far/seen"
mkfifo "$far/$$.in" "$far/$$.out"
echo "$$ $*" > "$far/calls"
exec 3<&0
cat <&3 > "$far/$$.in" &
exec cat "$far/$$.out"
"#;

const SERVER: &str = r#"exec 3<> calls
while read -r id command <&3; do
    { printf 'Welcome\n$ '; sh -c "$command"; } < "$id.in" > "$id.out" 3<&- &
done"#;

/// Another machine, with a HOME and a PATH of its own.
struct FarSide {
    home: PathBuf,
    _server: Process,
}

impl FarSide {
    fn of(sandbox: &Sandbox) -> Self {
        let home = sandbox.outside.join("far");
        install(&home.join("launcher"), LAUNCHER);
        fs::create_dir(home.join("bin")).unwrap();
        symlink(BINARY, home.join("bin/audit-code")).unwrap();
        for tool in ["sh", "sleep"] {
            symlink(which::which(tool).unwrap(), home.join("bin").join(tool)).unwrap();
        }
        nix::unistd::mkfifo(&home.join("calls"), nix::sys::stat::Mode::S_IRWXU).unwrap();
        let mut server = sandbox.command("sh");
        server.args(["-c", SERVER]).current_dir(&home).stdout(Stdio::null());
        server.env("HOME", &home).env("TMPDIR", &home).env("PATH", home.join("bin"));
        Self { _server: Process::start(&mut server), home }
    }

    fn launcher(&self) -> Value {
        json!([self.home.join("launcher"), self.home])
    }

    /// The far end makes one for each worker, and removes it once the worker's tree is gone.
    fn scratch_folders(&self) -> usize {
        let names = fs::read_dir(&self.home).unwrap().map(|it| it.unwrap().file_name());
        names.filter(|it| it.to_string_lossy().starts_with("audit-code-")).count()
    }
}

fn install(path: &Path, script: &str) {
    write(path, script);
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}

fn through_far_side(packets: usize) -> (Sandbox, FarSide) {
    let mut sandbox = Sandbox::with_packets(packets);
    let far = FarSide::of(&sandbox);
    sandbox.configure(json!({"lanes": [{"launcher": far.launcher()}]}));
    (sandbox, far)
}

fn details(run: &Run) -> String {
    column(&run.events_of("attempt_ended"), "/detail").join("\n")
}

#[test]
fn a_template_gets_its_arguments_folder_prompt_and_keys_and_the_launcher_sees_none() {
    const ODD: &str = "two words; $(false) 'quoted'";
    let (mut sandbox, far) = through_far_side(1);
    let mut template = sandbox.worker_template(&[ODD]);
    template["env"]["OWN_KEY"] = json!("made-up-key");
    sandbox.configure(json!({"subprocess_template": template, "env_passthrough": ["TEAM_*"]}));
    let env = [("TEAM_TOKEN", "asked-for"), ("DEPLOY_TOKEN", "unrelated")];
    let run = sandbox.spawn_with(&env, &[]).finish().exits(0);

    let launch = &run.launches[0];
    assert_eq!((&launch.args[..], &launch.cwd), (&[ODD.to_owned()][..], &sandbox.root));
    assert_contains(&launch.stdin, &["def value():"]);
    assert_eq!(Path::new(&launch.env["HOME"]), far.home);
    assert_eq!([&launch.env["OWN_KEY"], &launch.env["TEAM_TOKEN"]], ["made-up-key", "asked-for"]);
    assert!(!launch.env.contains_key("DEPLOY_TOKEN"));
    assert_eq!(launch.task["worker_command"][0], "audit-code");

    assert!(assert_all_listed_and_valid(&sandbox.artifacts).contains("launcher.json"));
    let seen = read(far.home.join("seen"));
    assert!(seen.starts_with("audit-code --serve-launcher\n"), "{seen}");
    for file in sandbox.artifact_files().into_iter().chain([far.home.join("seen")]) {
        assert!(!read(&file).contains("made-up-key"), "{}", file.display());
    }
}

#[test]
fn a_workers_own_endings_come_through_a_launcher_that_always_exits_0() {
    let (sandbox, _far) = through_far_side(1);
    let acts = [Act::throttle(0.01), Act::Die, Act::Print("ANSWER".into())];
    sandbox.script(Script::default().first(&source(0), acts));
    let run = sandbox.run(&[]).exits(0);
    assert_eq!(run.outcomes(), ["rate_limited", "killed", "success"]);
}

#[test]
fn the_far_work_ends_with_the_run_and_at_its_deadline() {
    const STUBBORN: &str = r#"trap '' TERM; sleep 600 & echo $! > "$HOME/pid"; wait"#;
    for signal in [Some(Signal::SIGINT), Some(Signal::SIGKILL), None] {
        let (mut sandbox, far) = through_far_side(1);
        sandbox.configure(json!({
            "subprocess_template": {"command_template": ["sh", "-c", STUBBORN]},
            "timeout_ms": if signal.is_some() { 600_000 } else { 1000 },
        }));
        let run = sandbox.spawn(&["--max-runs", "1"]);
        let pid = || fs::read_to_string(far.home.join("pid")).unwrap_or_default();
        if let Some(signal) = signal {
            wait_until(|| pid().ends_with('\n'));
            run.signal(signal);
        }
        let run = run.finish();
        assert!(signal.is_some() || run.outcomes() == ["timeout"], "{}", run.stderr);
        wait_until(|| far.scratch_folders() == 0);
        assert!(!Path::new(&format!("/proc/{}/stat", pid().trim())).exists() || pid().is_empty());
    }
}

#[test]
fn a_launcher_that_never_works_closes_its_lane_and_costs_the_files_nothing() {
    let mut sandbox = Sandbox::with_packets(1);
    let fails = "echo 'ssh: connect to host far port 22: Connection refused' >&2; exit 255";
    sandbox.configure(json!({"lanes": [{"launcher": ["sh", "-c", fails]}]}));
    let run = sandbox.run(&[]);
    assert_eq!(run.outcomes(), ["network", "config_error"]);
    assert_contains(&details(&run), &["Connection refused", "Check the lane's launcher"]);
    sandbox.configure(json!({"lanes": [{}]}));
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(0)]);
}

#[test]
fn a_worker_that_is_taken_away_is_not_charged() {
    // The worker's grandparent is the far end.
    const FAR_END: &str = "read -r _ _ _ far _ < /proc/$PPID/stat";
    for signal in ["TERM", "KILL"] {
        let (mut sandbox, _far) = through_far_side(1);
        let script = format!("{FAR_END}; kill -{signal} $far; sleep 600");
        sandbox
            .configure(json!({"subprocess_template": {"command_template": ["sh", "-c", script]}}));
        let run = sandbox.run(&["--max-runs", "1"]).exits(3);
        assert_eq!(run.outcomes(), ["network"]);
        assert_contains(&details(&run), &["the launcher lost its worker"]);
    }
}

#[test]
fn what_no_retry_would_fix_closes_the_lane_at_once() {
    let hello =
        |version: &str| format!(r#"echo '@audit-code {{"hello":{{"version":"{version}"}}}}';"#);
    let direct = r#"exec "$@""#;
    for (script, program, fix) in [
        (format!("{direct} < /dev/null"), "sh", "give a container -i"),
        (hello("0.0.1"), "sh", "has audit-code 0.0.1"),
        (hello(env!("CARGO_PKG_VERSION")).repeat(2), "sh", "--ntasks=1"),
        (format!("SLURM_STEP_NUM_TASKS=2 {direct}"), "sh", "2 copies of each worker"),
        (direct.to_owned(), "absent-reviewer", "on the far side, cannot run absent-reviewer"),
    ] {
        let mut sandbox = Sandbox::with_packets(1);
        symlink(BINARY, sandbox.bin.join("other-name")).unwrap();
        sandbox.configure(json!({"lanes": [{
            "launcher": ["sh", "-c", script, "sh"],
            "remote_program": "other-name",
            "command_template": [program],
        }]}));
        let run = sandbox.run(&[]);
        assert_eq!(run.outcomes(), ["config_error"], "{fix}: {}", run.stderr);
        assert_contains(&details(&run), &[fix]);
    }
}

#[test]
fn a_run_that_is_itself_one_of_several_tasks_can_use_a_launcher() {
    let mut sandbox = Sandbox::with_packets(1);
    let launcher = ["sh", "-c", r#"exec "$@""#, "sh"];
    sandbox.configure(json!({"lanes": [{"launcher": launcher, "remote_program": BINARY}]}));
    let run = sandbox.spawn_with(&[("SLURM_STEP_NUM_TASKS", "4")], &[]).finish();
    assert_eq!(run.outcomes(), ["success"]);
}

#[test]
fn an_agent_that_only_the_far_side_has_is_set_up_from_the_settings_there() {
    const CODEX: &str = r#"#!/bin/sh
[ "$1" = --version ] && exec echo codex-cli 9.0.0
echo "$* key=$CODEX_API_KEY" > "$HOME/started"
echo '{"type":"turn.failed","error":{"message":"unexpected status 401 Unauthorized"}}'; exit 1"#;
    let (mut sandbox, far) = through_far_side(1);
    install(&far.home.join("bin/codex"), CODEX);
    write(far.home.join(".codex/config.toml"), "[mcp_servers.far_tool]\ncommand = 'x'\n");
    sandbox.configure(json!({"provider": "codex", "env_passthrough": ["CODEX_API_KEY"]}));
    assert_contains(&sandbox.run(&["doctor"]).exits(0).stdout, &["runs through"]);

    let run = sandbox.spawn_with(&[("CODEX_API_KEY", "made-up-key")], &[]).finish();
    assert_eq!(run.outcomes(), ["auth"], "{}", run.stderr);
    let started = read(far.home.join("started"));
    assert_contains(&started, &["read-only", r#""far_tool"={enabled=false}"#, "key=made-up-key"]);

    install(&far.home.join("bin/codex"), "#!/bin/sh\necho codex-cli 0.1.0");
    assert_contains(&details(&sandbox.run(&[])), &["on the far side", "too old"]);
}

#[test]
fn a_lane_that_cannot_work_is_refused_before_the_run() {
    for (lane, fix) in [
        (json!({"launcher": ["absent-srun"]}), "cannot find a program"),
        (json!({"launcher": ["sh", "{taskPath}"]}), "a launcher takes"),
        (json!({"launcher": ["sh"], "remote_program": "my tools/x"}), "might misread it"),
        (json!({"launcher": ["sh"], "provider": "builtin"}), "for agents and templates"),
        (json!({"launcher": ["sh"], "provider": "auto"}), "name the lane's provider"),
        (json!({"remote_program": "audit-code"}), "for a lane with a launcher"),
    ] {
        let mut sandbox = Sandbox::with_packets(1);
        sandbox.configure(json!({"lanes": [lane]}));
        assert_contains(&sandbox.run(&[]).exits(1).stderr, &[fix]);
    }
}
