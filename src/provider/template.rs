//! `subprocess-template` and `vscode-task`: any program that reads a task and writes an answer.

mod reply;

use std::path::Path;

use anyhow::{Context, anyhow};
use jiff::Timestamp;
use tokio::task::block_in_place;

use self::reply::read_reply;
pub use self::reply::{MAX_ANSWER_BYTES, read_results_file};
use super::agent;
use super::backend::{Backend, Request};
use super::ending::Reply;
use super::launcher::{Launcher, Work};
use super::subprocess::{self, Subprocess};
use crate::config::{Placeholder, ProviderName, Template};
use crate::contract::CommandMode;
use crate::process::{CutShort, WorkerCommand};
use crate::prompt;
use crate::quota::Signal;
use crate::store::{Attempt, AttemptDir};
use crate::support::files;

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
            // Format 1 gave a stopped worker no time to exit, so it counts as finished if it has
            // findings.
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
