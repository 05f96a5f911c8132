//! `subprocess-template` and `vscode-task`: any program that reads a task and writes an answer.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, anyhow};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;
use tokio::task::block_in_place;

use super::answer::{self, Found};
use super::backend::{Backend, Request};
use super::ending::{Reply, failure_of, fault_in_logs, is_throttle, opens_as_error, with_advice};

use super::agent;
use super::launcher::{Launcher, Work};
use super::subprocess::{self, Subprocess};
use crate::config::{Placeholder, ProviderName, Template};
use crate::contract::{CommandMode, Ending, Outcome, reported_error};
use crate::process::{CutShort, Status, Transcript, WorkerCommand};
use crate::prompt;
use crate::quota::Signal;
use crate::store::{Attempt, AttemptDir};
use crate::support::files;

pub const MAX_ANSWER_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone)]
pub struct TemplateWorker {
    pub template: Template,
    pub launcher: Option<Launcher>,
}

impl Backend for TemplateWorker {
    async fn run(
        &self,
        request: &Request<'_>,
        cancel: impl Future<Output = ()> + Send,
    ) -> anyhow::Result<Reply> {
        let launcher = self.launcher.as_ref();
        let command = block_in_place(|| prepare(&self.template, launcher, request))?;
        let worker = Subprocess { command: &command, launcher, agent: None };
        let reply = worker.run(request, cancel, |logs, _| {
            if let Some(limits) = agent::limits_in(&logs.stderr) {
                (request.on_signal)(Signal::Limits(limits));
            }
            read_reply(&request.folder(), logs, request.clock.now())
        });
        Ok(reply.await)
    }

    fn recover(attempt: &Attempt, folder: &AttemptDir, now: Timestamp) -> Reply {
        subprocess::read(folder, None, |logs| {
            // In format 1 a worker that was stopped got no moment to exit, so its findings must vouch for it.
            let is_unproven =
                attempt.format == 1 && logs.exit.cut_short == Some(CutShort::Released);
            let reply = read_reply(folder, logs, now);
            Reply { is_plain_exit: reply.is_plain_exit || is_unproven, ..reply }
        })
    }
}

/// Templates with the same command share their cooldowns. It is hashed, as it may hold a key.
pub fn account(template: &Template) -> String {
    let digest = blake3::hash(template.command_template.join("\0").as_bytes());
    format!("template-{}", &digest.to_hex()[..12])
}

/// Fails if the template's program cannot be run.
pub fn check(
    template: &Template,
    provider: ProviderName,
    model: Option<&str>,
    root: &Path,
) -> anyhow::Result<()> {
    let argv = template.expand(|placeholder| match placeholder {
        Placeholder::RepoRoot => root.display().to_string(),
        Placeholder::Model => model.unwrap_or_default().to_owned(),
        _ => String::new(),
    });
    let program = argv.first().map_or("", String::as_str);
    let path = template.env.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"));
    let found = which::which_in(program, path, root).ok();
    if let Some(interpreter) = found.as_deref().and_then(missing_interpreter) {
        anyhow::bail!(
            "{program} cannot be executed: its interpreter {interpreter:?} is missing; install it, or correct the script's first line"
        );
    }
    found.map(drop).ok_or_else(|| {
        let key = provider.to_string().replace('-', "_");
        anyhow!(
            "{key}.command_template: cannot find a program {program:?} to run; install it, make it \
             executable, or give its full path (a relative one starts at {})",
            root.display()
        )
    })
}

/// The interpreter that a script names, if there is none at that path.
fn missing_interpreter(program: &Path) -> Option<String> {
    let mut start = [0; 256];
    let length = std::io::Read::read(&mut std::fs::File::open(program).ok()?, &mut start).ok()?;
    let line = String::from_utf8_lossy(start[..length].strip_prefix(b"#!")?);
    let interpreter = line.trim_start_matches(' ').split([' ', '\t', '\n']).next()?;
    (!Path::new(interpreter).exists()).then(|| interpreter.to_owned())
}

fn prepare(
    template: &Template,
    launcher: Option<&Launcher>,
    request: &Request,
) -> anyhow::Result<WorkerCommand> {
    let folder = request.folder();
    let audit_code = match launcher {
        Some(launcher) => launcher.remote_program().to_owned(),
        None => std::env::current_exe().context("cannot find the audit-code program")?,
    };
    let shown = |path: &Path| path.display().to_string();
    let task = request.artifacts.worker_task(
        request.root,
        &request.attempt.attempt_id,
        std::slice::from_ref(&request.attempt.packet),
        request.settings.timeout,
        vec![shown(&audit_code), "worker-run".into(), "--task".into(), shown(&folder.task())],
        CommandMode::Deferred,
    );
    let prompt = (request.prompt)(prompt::Delivery::File { path: &task.audit_results_path })?;
    files::write_atomic(&folder.prompt(), prompt.as_bytes())?;
    files::write_json(&folder.pending_tasks(), &request.attempt.packet.tasks())?;
    files::write_json(&folder.task(), &task)?;
    folder.mark_dispatched(&task.run_id)?;

    let shell_command = shlex::try_join(task.worker_command.iter().map(String::as_str))?;
    let json_command = serde_json::to_string(&task.worker_command)?;
    let argv = template.expand(|placeholder| match placeholder {
        Placeholder::RepoRoot => shown(request.root),
        Placeholder::RunId => task.run_id.clone(),
        Placeholder::ObligationId => task.obligation_id.clone(),
        Placeholder::PromptPath => shown(&folder.prompt()),
        Placeholder::TaskPath => shown(&folder.task()),
        Placeholder::ResultPath => shown(&task.result_path),
        Placeholder::AuditResultsPath => shown(&task.audit_results_path),
        Placeholder::StdoutPath => shown(&folder.stdout()),
        Placeholder::StderrPath => shown(&folder.stderr()),
        Placeholder::UiMode => request.settings.ui_mode.to_string(),
        Placeholder::TimeoutMs => task.timeout_ms.to_string(),
        Placeholder::WorkerCommandJson => json_command.clone(),
        Placeholder::WorkerCommandShell => shell_command.clone(),
        Placeholder::Model => request.model.unwrap_or_default().to_owned(),
    });
    if let Some(launcher) = launcher {
        let shared_folder = names_attempt_dir(template).then(|| folder.path().to_owned());
        let work = Work::Template { argv, env: template.env.clone(), shared_folder };
        return launcher.prepare(work, request);
    }
    let (program, args) = argv.split_first().context("the command template is empty")?;
    Ok(WorkerCommand {
        program: program.into(),
        args: args.iter().map(Into::into).collect(),
        cwd: request.root.to_owned(),
        inherit_env: true,
        env: template.env.iter().map(|(name, value)| (name.into(), value.into())).collect(),
        stdin: Some(folder.prompt()),
    })
}

fn names_attempt_dir(template: &Template) -> bool {
    use Placeholder::*;
    let paths = [PromptPath, TaskPath, ResultPath, AuditResultsPath, StdoutPath, StderrPath];
    paths.into_iter().chain([WorkerCommandJson, WorkerCommandShell]).any(|it| template.uses(it))
}

/// The answer in a results file; `Nothing` if there is no such file.
pub fn read_results_file(path: &Path) -> Found {
    match files::read_text(path, MAX_ANSWER_BYTES) {
        Ok(text) if text.trim().is_empty() => Found::Nothing,
        Ok(text) => match answer::find(&text) {
            Found::Nothing => Found::Malformed("the results file holds no AuditResult".to_owned()),
            found => found,
        },
        Err(error) if error.kind() == ErrorKind::NotFound => Found::Nothing,
        Err(error) => Found::Malformed(format!("cannot read the results file: {error}")),
    }
}

fn without<'a>(log: &'a str, echo: &str) -> Cow<'a, str> {
    match echo.trim() {
        echo if echo.is_empty() || log.len() < echo.len() => Cow::Borrowed(log),
        echo => Cow::Owned(log.replace(echo, "")),
    }
}

fn read_reply(folder: &AttemptDir, transcript: &Transcript, now: Timestamp) -> Reply {
    // Some wrappers log their prompt, and the source in it may say anything.
    let prompt = files::read_text(&folder.prompt(), MAX_ANSWER_BYTES).unwrap_or_default();
    let [stdout, stderr] =
        [&transcript.stdout, &transcript.stderr].map(|log| without(log, &prompt));
    let printed = answer::find(&stdout);
    let stdout_attempts_answer = !matches!(printed, Found::Nothing);
    let written = files::read_text(&folder.audit_results(), MAX_ANSWER_BYTES).unwrap_or_default();
    let fragments: Vec<_> = [&*stdout, &written].into_iter().flat_map(answer::fragments).collect();
    let found = match (read_results_file(&folder.audit_results()), printed) {
        (Found::Answer(Value::Array(written)), Found::Answer(Value::Array(printed))) => {
            Found::Answer(answer::joined([printed, written]).into())
        }
        // The file may be a placeholder, and the real answer the one that was cut off.
        (Found::Answer(_), Found::Truncated)
            if answer::fragments(&written).is_empty()
                && ["task_id", "<think"].iter().any(|it| stdout.contains(it)) =>
        {
            Found::Truncated
        }
        (written @ Found::Answer(_), _) | (written @ Found::Truncated, _) => written,
        (Found::Nothing, printed) | (_, printed @ Found::Answer(_)) => printed,
        (written, _) => written,
    };
    let failure = failure_of(transcript);
    // A worker that exits well with an answer, even a bad one, was served, whatever it logs.
    let last_line = stdout.trim_end().lines().next_back().unwrap_or_default();
    let last_error =
        serde_json::from_str::<Value>(last_line).ok().filter(|it| it.get("task_id").is_none());
    let served = failure.is_none()
        && !matches!(found, Found::Nothing)
        && last_error.as_ref().and_then(reported_error).is_none();
    // A worker that exits well prints a model's words, unless they open as an error does.
    let is_prose = stdout_attempts_answer || (failure.is_none() && !opens_as_error(&stdout));
    // One that had to be stopped has outlived any error that it mentioned on the way.
    let stopped = transcript.exit.cut_short.is_some();
    let now = now.to_zoned_datetime(TimeZone::system());
    let fault = (!served && !stopped).then(|| fault_in_logs(&stdout, &stderr, is_prose, &now));
    let (login, setup) =
        ("Check the key that the worker sends", "Check the worker's model and address");
    // A linter logs its findings as well, and they may speak of any error.
    let is_quoted = |fault: &Ending| match &found {
        Found::Answer(answer) if !fragments.is_empty() => {
            !is_throttle(fault.outcome) || answer.to_string().contains(&fault.detail)
        }
        _ => false,
    };
    let fault = fault.flatten().filter(|fault| !is_quoted(fault));
    let fault = fault.map(|fault| with_advice(fault, "the worker", login, setup));
    let answer = found.into_answer();
    let ending = fault.or(failure).unwrap_or_else(|| match &answer {
        Ok(_) => Ending::new(Outcome::Success, ""),
        Err(problem) => Ending::new(Outcome::BadOutput, problem),
    });
    // A shell reports a signal, or a command that it could not run, with 126 or more; `timeout` with 124.
    let is_plain_exit = !stopped && matches!(transcript.exit.status, Status::Exited(1..124));
    Reply { answer: answer.ok(), fragments, ending, is_plain_exit, prompt: None, reads: Vec::new() }
}
