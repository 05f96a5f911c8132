//! The scripted template worker.
//!
//! It is this test program, started again on one of its tests. So it is never stale, any
//! `cargo test` builds it, and `cargo install` does not.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::process::{self, Command};

use nix::sys::signal::{Signal, raise};
use serde_json::{Value, json};

use super::script::{Act, Launch, Script, Stage};
use super::{Sandbox, column, read_json, source, wait_until};

const STAGE_VARIABLE: &str = "SCRIPTED_WORKER_STAGE";

/// The test runner's own output is dropped, and the real stdout is kept as descriptor 3.
const START: &str =
    r#"exec "$0" --exact harness::worker::follows_its_script --nocapture -- "$@" 3>&1 >/dev/null"#;

pub(super) fn template(stage: &Stage, extra: &[&str]) -> Value {
    let program = env::current_exe().unwrap();
    let command = ["sh", "-c", START, program.to_str().unwrap(), "{taskPath}"];
    json!({"command_template": ([&command, extra].concat()), "env": {STAGE_VARIABLE: stage.0}})
}

#[test]
fn follows_its_script() {
    if let Some(stage) = env::var_os(STAGE_VARIABLE) {
        work(&Stage(stage.into()));
    }
    let sandbox = Sandbox::with_packets(1);
    sandbox.script(Script::default().first(&source(0), [Act::throttle(0.01)]));
    assert_eq!(sandbox.run(&[]).exits(0).outcomes(), ["rate_limited", "success"]);
}

fn work(stage: &Stage) -> ! {
    let script = stage.script();
    // A slot is a lock, so it is freed however the worker ends.
    let slot = script.limit.map(|limit| {
        let slots = (0..limit).map(|slot| File::create(stage.0.join(format!("slot-{slot}"))));
        slots.map(Result::unwrap).find(|slot| slot.try_lock().is_ok())
    });
    let launch = receive(matches!(slot, Some(None)));
    let act = choose(&script, &launch, stage);

    let mut log = File::options().create(true).append(true).open(stage.log()).unwrap();
    log.write_all(format!("{}\n", json!(launch)).as_bytes()).unwrap();
    if !launch.refused {
        wait_until(|| !stage.hold().exists());
    }
    process::exit(perform(&act, &launch))
}

fn receive(refused: bool) -> Launch {
    let mut args = env::args().skip_while(|arg| arg != "--").skip(1);
    let task = read_json(args.next().unwrap());
    Launch {
        args: args.collect(),
        env: env::vars().collect(),
        cwd: env::current_dir().unwrap(),
        stdin: io::read_to_string(io::stdin()).unwrap(),
        tasks: read_json(task["pending_audit_tasks_path"].as_str().unwrap()),
        paths: column(&task["access"]["read_paths"], ""),
        task,
        refused,
    }
}

fn choose(script: &Script, launch: &Launch, stage: &Stage) -> Act {
    if launch.refused {
        return Act::throttle(0.05);
    }
    let scripted = script.tries.iter().find(|(path, _)| launch.paths.contains(path));
    scripted.map_or(Act::Answer, |(path, acts)| {
        let earlier = stage.launches();
        let tries = earlier.iter().filter(|it| !it.refused && it.paths.contains(path)).count();
        acts[tries.min(acts.len() - 1)].clone()
    })
}

/// Gives the exit code.
fn perform(act: &Act, launch: &Launch) -> i32 {
    let mut answer: Value = launch.tasks.as_array().unwrap().iter().map(review).collect();
    let save = |answer: &Value| {
        fs::write(launch.task["audit_results_path"].as_str().unwrap(), answer.to_string()).unwrap();
    };
    let print = |text: &str| {
        let mut stdout = File::options().append(true).open("/dev/fd/3").unwrap();
        stdout.write_all(text.as_bytes()).unwrap();
    };
    match act {
        Act::Answer => save(&answer),
        Act::AnswerThen { stderr, code } => {
            save(&answer);
            eprintln!("{stderr}");
            return *code;
        }
        Act::AnswerThenHang => {
            save(&answer);
            wait_until(|| false);
        }
        Act::Print(text) => print(&text.replace("ANSWER", &format!("{answer:#}"))),
        Act::Report { findings, resolved } => {
            for result in answer.as_array_mut().unwrap() {
                let own = findings.iter().filter(|finding| finding["lens"] == result["lens"]);
                result["findings"] = own.map(filled_up).collect();
                result["resolved_findings"] = json!(resolved);
            }
            save(&answer);
        }
        Act::Rule(verdicts) => {
            let tasks = launch.tasks.as_array().unwrap();
            for (result, task) in answer.as_array_mut().unwrap().iter_mut().zip(tasks) {
                let rule = |claim: &Value| {
                    let mut verdict = verdicts.get(claim["title"].as_str().unwrap())?.clone();
                    verdict["id"] = claim["id"].clone();
                    Some(verdict)
                };
                let claims = task["claims"].as_array().into_iter().flatten();
                result["verdicts"] = claims.filter_map(rule).collect();
            }
            save(&answer);
        }
        Act::Subset => save(&json!([answer[0]])),
        Act::Invalid => {
            answer[0]["file_coverage"][0]["total_lines"] = json!(9999);
            save(&answer);
        }
        Act::Truncated => print(answer.to_string().trim_end_matches(['}', ']'])),
        Act::ThenWorkerRun(act) => {
            perform(act, launch);
            let command = column(&launch.task["worker_command"], "");
            return Command::new(&command[0]).args(&command[1..]).status().unwrap().code().unwrap();
        }
        Act::Fail(stderr) => {
            eprintln!("{stderr}");
            return 1;
        }
        Act::Die => raise(Signal::SIGKILL).unwrap(),
        Act::Hang => wait_until(|| false),
    }
    0
}

fn filled_up(given: &Value) -> Value {
    let mut finding = json!({
        "id": "1", "severity": "medium", "confidence": "high", "summary": "It fails.", "evidence": ["Seen."],
    });
    finding.as_object_mut().unwrap().extend(given.as_object().unwrap().clone());
    finding
}

fn review(task: &Value) -> Value {
    let paths = column(&task["file_paths"], "");
    let coverage = |path| json!({"path": path, "total_lines": task["file_line_counts"][path]});
    let lens = task["lens"].as_str().unwrap();
    json!({
        "task_id": task["task_id"],
        "unit_id": task["unit_id"],
        "pass_id": task["pass_id"],
        "lens": lens,
        "file_coverage": paths.iter().map(coverage).collect::<Value>(),
        "findings": paths.iter().flat_map(|path| marked_findings(path, lens)).collect::<Value>(),
    })
}

fn marked_findings(path: &str, lens: &str) -> Vec<Value> {
    let finding = |(line, number): (&str, u32)| {
        let (_, title) = line.split_once(&format!("BUG({lens}): "))?;
        Some(json!({
            "id": format!("{path}:{number}"),
            "title": title,
            "category": "marked",
            "severity": "high",
            "confidence": "high",
            "lens": lens,
            "summary": format!("The source says: {title}"),
            "affected_files":
                [{"path": path, "line_start": number, "line_end": number, "quote": line}],
            "evidence": [line],
        }))
    };
    let text =
        String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).replace("\r\n", "\n");
    text.split(['\n', '\r']).zip(1..).filter_map(finding).collect()
}
