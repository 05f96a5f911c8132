//! Runs a process to its end and asks the kernel what it used. Needs Linux.

use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, ensure};
use nix::libc;

/// The unit of times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

pub struct Measurement {
    pub status: ExitStatus,
    pub wall: Duration,
    /// User and system time of all the process's threads, without its children.
    pub own_cpu: Duration,
    /// User and system time of all the descendants that were waited for.
    pub descendants_cpu: Duration,
    /// The peak resident size of the process, or of a descendant if that is larger. A process
    /// starts with its parent's peak, so a benchmark must itself stay small.
    pub peak_bytes: u64,
}

pub fn measure(command: &mut Command) -> anyhow::Result<Measurement> {
    ensure!(cfg!(target_os = "linux"), "the benchmarks read /proc, so they need Linux");
    let program = command.get_program().to_owned();
    let began = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot run {}", program.display()))?;
    let usage = wait_without_reaping(child.id())?;
    let wall = began.elapsed();
    // Only here is a process's own time kept apart from that of its children.
    let stat = fs::read_to_string(format!("/proc/{}/stat", child.id()))?;
    let (own_cpu, descendants_cpu) = cpu_times(&stat).context("cannot parse /proc/PID/stat")?;
    let peak_bytes = u64::try_from(usage.ru_maxrss)? * 1024;
    Ok(Measurement { status: child.wait()?, wall, own_cpu, descendants_cpu, peak_bytes })
}

#[cfg(target_os = "linux")]
fn wait_without_reaping(pid: u32) -> io::Result<libc::rusage> {
    // SAFETY: both are plain C structures, for which zero is a valid value.
    let (mut info, mut usage): (libc::siginfo_t, libc::rusage) = unsafe { std::mem::zeroed() };
    let options = libc::WEXITED | libc::WNOWAIT;
    // SAFETY: both pointers are valid for writing. libc's `waitid` hides the last argument.
    match unsafe {
        libc::syscall(libc::SYS_waitid, libc::P_PID, pid, &raw mut info, options, &raw mut usage)
    } {
        0 => Ok(usage),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(not(target_os = "linux"))]
fn wait_without_reaping(_: u32) -> io::Result<libc::rusage> {
    Err(io::ErrorKind::Unsupported.into())
}

/// `utime + stime` and `cutime + cstime`: fields 14 to 17, where the name is field 2.
fn cpu_times(stat: &str) -> Option<(Duration, Duration)> {
    let (_, after_name) = stat.rsplit_once(')')?;
    let mut fields = after_name.split_whitespace().skip(11);
    let mut next = || Some(TICK * fields.next()?.parse::<u32>().ok()?);
    Some((next()? + next()?, next()? + next()?))
}
