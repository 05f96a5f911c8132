//! The keeper process: one worker, from its start to the end of its last descendant.

mod log;
mod relay;
mod watch;

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitCode, Stdio};
use std::{env, io};

use anyhow::{Context, ensure};
use nix::unistd::getpid;

use self::log::Log;
use self::relay::Relay;
use self::watch::{Alarms, Output, Watch};
use super::folder::{self, Record};
use super::protocol::{KEEPER_ARGUMENT, KeeperArgs};
use super::tree::{MARK_VARIABLE, Tree};
use super::{CutShort, Exit, Status, Stream, table};

/// Does a keeper's whole work if this process was started as one. Call it first in `main`.
pub fn run_if_keeper() -> Option<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    if arguments.next()? != KEEPER_ARGUMENT {
        return None;
    }
    let Some(options) = KeeperArgs::parse(arguments) else {
        eprintln!("error: {KEEPER_ARGUMENT} is for audit-code's own use; see `audit-code --help`");
        return Some(ExitCode::from(2));
    };
    Some(if serve(&options).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn serve(options: &KeeperArgs) -> io::Result<()> {
    let adopter = become_keeper();
    let alarms = Alarms::install()?;
    let mut relay = Relay::open()?;
    let not_started = |error| Exit::from(Status::NotStarted(format!("{error:#}")));
    let exit = match lock(options) {
        Ok(_lock) => {
            folder::forget_exit(&options.folder);
            let exit = keep(options, adopter, &alarms, &mut relay).unwrap_or_else(not_started);
            // On a full disk, the supervisor still hears of the exit through the relay.
            let _ = folder::write_exit(&options.folder, &exit);
            exit
        }
        Err(error) => not_started(error),
    };
    relay.send_exit(&exit);
    alarms.linger(&mut relay);
    Ok(())
}

/// Gives this process's id if orphans among its descendants will now become its children.
#[cfg(target_os = "linux")]
fn become_keeper() -> Option<i32> {
    use nix::sys::prctl;

    let _ = prctl::set_name(super::protocol::KEEPER_NAME);
    prctl::set_child_subreaper(true).ok().map(|()| getpid().as_raw())
}

/// With no subreaper, a daemon that leaves both its parent and its group is out of reach.
#[cfg(not(target_os = "linux"))]
fn become_keeper() -> Option<i32> {
    None
}

fn lock(options: &KeeperArgs) -> anyhow::Result<File> {
    let shown = options.folder.display();
    folder::try_lock(&options.folder)
        .with_context(|| format!("cannot open {shown}"))?
        .with_context(|| format!("another worker is using {shown}"))
}

/// An error means that no worker was started.
fn keep(
    options: &KeeperArgs,
    adopter: Option<i32>,
    alarms: &Alarms,
    relay: &mut Relay,
) -> anyhow::Result<Exit> {
    // Asked under the lock, so that no worker starts in a folder that was already swept.
    if alarms.is_released() {
        let status = Status::NotStarted("it was no longer wanted".to_owned());
        return Ok(Exit { status, cut_short: Some(CutShort::Released) });
    }
    let open = |stream: Stream| -> anyhow::Result<_> {
        let log = Log::new(folder::create_log(&options.folder, stream)?, stream.kept_at_each_end());
        Ok(Output::open(stream, log, options.live)?)
    };
    let (stdout, stdout_end) = open(Stream::Stdout)?;
    let (stderr, stderr_end) = open(Stream::Stderr)?;
    let mark = format!("{}-{:016x}", getpid(), fastrand::u64(..));
    let keeper = table::find(getpid().as_raw()).map(|it| it.identity);
    let record = Record::begin(&options.folder, &mark, keeper.as_ref())?;

    let pid = start(options, &mark, stdout_end.into(), stderr_end.into())?.id().cast_signed();
    if let Some(worker) = table::find(pid) {
        // Failing that, the mark is evidence enough on Linux.
        let _ = Record::add_worker(record, &worker.identity);
    }
    let tree = Tree { group: Some(pid), adopter, ..Tree::default() };
    Ok(Watch::new(pid, [stdout, stderr], alarms, relay).run(options.deadline, tree))
}

fn start(options: &KeeperArgs, mark: &str, stdout: Stdio, stderr: Stdio) -> anyhow::Result<Child> {
    let KeeperArgs { program, cwd, stdin, .. } = options;
    // Left to the spawn, this would read as a missing program.
    ensure!(cwd.is_dir(), "the working folder {} does not exist", cwd.display());
    let stdin = File::open(stdin).with_context(|| format!("cannot read {}", stdin.display()))?;
    let mut worker = Command::new(program);
    worker.args(&options.args).current_dir(cwd).env(MARK_VARIABLE, mark).process_group(0);
    worker.stdin(stdin).stdout(stdout).stderr(stderr);
    worker.spawn().with_context(|| format!("cannot run {}", program.display()))
}
