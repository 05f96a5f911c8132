//! The system's table of processes: `/proc` on Linux, and `ps` elsewhere.

#[cfg(target_os = "linux")]
pub use proc::{find, has_in_environment, list};
#[cfg(not(target_os = "linux"))]
pub use ps::{find, has_in_environment, list};

/// Names one process for good, though its pid is used again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub pid: i32,
    /// The time of its start, only ever compared.
    pub started: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Process {
    pub identity: Identity,
    pub parent: i32,
    pub group: i32,
    pub is_zombie: bool,
}

#[cfg(target_os = "linux")]
mod proc {
    use std::fs;
    use std::sync::LazyLock;

    use super::{Identity, Process};

    /// Start times count from the boot, so alone they repeat after the next one.
    static BOOT: LazyLock<String> =
        LazyLock::new(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default());

    pub fn list() -> Vec<Process> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| find(entry.file_name().to_str()?.parse().ok()?)).collect()
    }

    pub fn find(pid: i32) -> Option<Process> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name before these fields may itself hold spaces and brackets.
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        let is_zombie = matches!(fields.next()?, "Z" | "X");
        let parent = fields.next()?.parse().ok()?;
        let group = fields.next()?.parse().ok()?;
        let started = format!("{}@{}", fields.nth(16)?, BOOT.trim_end());
        Some(Process { identity: Identity { pid, started }, parent, group, is_zombie })
    }

    /// Whether the process was started with this `NAME=value`.
    pub fn has_in_environment(pid: i32, entry: &str) -> bool {
        let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        environment.split(|byte| *byte == 0).any(|held| held == entry.as_bytes())
    }
}

#[cfg(any(test, not(target_os = "linux")))]
mod ps {
    use std::process::Command;

    use super::{Identity, Process};

    const COLUMNS: [&str; 5] = ["pid=", "ppid=", "pgid=", "stat=", "lstart="];

    pub fn list() -> Vec<Process> {
        select(&["-A"])
    }

    pub fn find(pid: i32) -> Option<Process> {
        select(&["-p", &pid.to_string()]).pop()
    }

    /// `ps` runs arguments and environment together, so it can prove nothing about either.
    #[cfg(not(target_os = "linux"))]
    pub fn has_in_environment(_pid: i32, _entry: &str) -> bool {
        false
    }

    fn select(selection: &[&str]) -> Vec<Process> {
        let mut ps = Command::new("/bin/ps");
        // Start times must read the same in every run.
        ps.env_clear().env("TZ", "UTC").args(selection);
        ps.args(COLUMNS.iter().flat_map(|column| ["-o", column]));
        let rows = ps.output().map(|output| output.stdout).unwrap_or_default();
        String::from_utf8_lossy(&rows).lines().filter_map(parse).collect()
    }

    fn parse(row: &str) -> Option<Process> {
        let mut fields = row.split_whitespace();
        let mut number = || fields.next()?.parse::<i32>().ok();
        let (pid, parent, group) = (number()?, number()?, number()?);
        let is_zombie = fields.next()?.starts_with('Z');
        let started = fields.collect::<Vec<_>>().join(" ");
        Some(Process { identity: Identity { pid, started }, parent, group, is_zombie })
    }
}

#[cfg(test)]
mod tests {
    use nix::unistd::{getpgrp, getpid, getppid};

    use super::*;

    #[test]
    fn both_tables_describe_this_process() {
        let pid = getpid().as_raw();
        let mut tables = vec![(find(pid), list())];
        // Slim Linux images have no `ps`, and need none.
        if std::path::Path::new("/bin/ps").exists() {
            tables.push((ps::find(pid), ps::list()));
        }
        for (own, all) in tables {
            let own = own.unwrap();
            assert_eq!((own.parent, own.group), (getppid().as_raw(), getpgrp().as_raw()));
            assert!(!own.is_zombie && !own.identity.started.is_empty());
            assert!(all.iter().any(|process| process.identity.pid == pid));
        }
    }
}
