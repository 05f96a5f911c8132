//! Finds the processes that a worker started, and ends them.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpid};

use super::table::{self, Identity, Process};

/// Each worker gets a unique value of this variable, which marks even the daemons that it starts.
pub const MARK_VARIABLE: &str = "AUDIT_CODE_KEEPER";

/// The time from TERM to KILL.
const GRACE: Duration = Duration::from_secs(1);
/// The time after KILL to give up on a process that is stuck in the kernel, or is another user's.
const PATIENCE: Duration = Duration::from_millis(800);
/// Only the end of a child is announced; the others must be looked for.
const RECHECK: Duration = Duration::from_millis(50);

/// The evidence that a process is the worker's. Children and followers of such a process are too.
#[derive(Default)]
pub struct Tree {
    /// This set grows with each scan, since a process loses its parent when that is killed.
    pub known: HashSet<Identity>,
    /// The worker's process group, when its number cannot yet have been used again.
    pub group: Option<i32>,
    /// The subreaper that adopts the tree's orphans, and has no other children.
    pub adopter: Option<i32>,
    /// The value of [`MARK_VARIABLE`].
    pub mark: Option<String>,
}

impl Tree {
    /// Sends TERM, and KILL to what outlasts the grace.
    ///
    /// `has_ended` waits at most the time that it is given, and says whether the tree is gone.
    pub fn end(&mut self, mut has_ended: impl FnMut(&mut Self, Duration) -> bool) {
        if has_ended(self, Duration::ZERO) {
            return;
        }
        let kill_at = Instant::now() + GRACE;
        // A stopped process acts on TERM only once it runs again.
        self.signal(&[Signal::SIGTERM, Signal::SIGCONT]);
        while let Some(left) = kill_at.checked_duration_since(Instant::now()) {
            if has_ended(self, left.min(RECHECK)) {
                return;
            }
        }
        self.signal(&[Signal::SIGKILL]);
        let give_up_at = Instant::now() + PATIENCE;
        // A process may have forked between the look and the signal.
        while !has_ended(self, RECHECK) && Instant::now() < give_up_at {
            self.signal(&[Signal::SIGKILL]);
        }
    }

    pub fn is_gone(&mut self) -> bool {
        self.members(table::list()).iter().all(|process| process.is_zombie)
    }

    /// Reaches each process once, through its group if that is ours, which no fork can outrun.
    fn signal(&mut self, signals: &[Signal]) {
        let members = self.members(table::list());
        let leaders = members.iter().filter(|process| process.group == process.identity.pid);
        let groups: HashSet<i32> = leaders.map(|leader| leader.group).chain(self.group).collect();
        for &signal in signals {
            for &group in &groups {
                let _ = killpg(Pid::from_raw(group), signal);
            }
            for process in members.iter().filter(|process| !groups.contains(&process.group)) {
                let _ = kill(Pid::from_raw(process.identity.pid), signal);
            }
        }
    }

    fn members(&mut self, mut others: Vec<Process>) -> Vec<Process> {
        let own = getpid().as_raw();
        others.retain(|process| process.identity.pid > 1 && process.identity.pid != own);
        let entry = self.mark.as_ref().map(|mark| format!("{MARK_VARIABLE}={mark}"));
        let is_proven = |process: &mut Process| {
            let is_marked = |entry: &str| table::has_in_environment(process.identity.pid, entry);
            self.known.contains(&process.identity)
                || self.group == Some(process.group)
                || self.adopter == Some(process.parent)
                || entry.as_deref().is_some_and(is_marked)
        };
        let mut found: Vec<Process> = others.extract_if(.., is_proven).collect();
        let mut members = Vec::new();
        while !found.is_empty() {
            let pids: HashSet<i32> = found.iter().map(|process| process.identity.pid).collect();
            members.append(&mut found);
            found.extend(others.extract_if(.., |process| {
                pids.contains(&process.parent) || pids.contains(&process.group)
            }));
        }
        self.known.extend(members.iter().map(|process| process.identity.clone()));
        members
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Above any real pid, so that none is this process.
    const BASE: i32 = 1 << 30;

    fn process(pid: i32, parent: i32, group: i32, started: &str) -> Process {
        let identity = Identity { pid: BASE + pid, started: started.to_owned() };
        Process { identity, parent: BASE + parent, group: BASE + group, is_zombie: false }
    }

    fn tree_of(worker: Process) -> Tree {
        Tree { known: HashSet::from([worker.identity]), ..Tree::default() }
    }

    fn pids(tree: &mut Tree, table: Vec<Process>) -> Vec<i32> {
        tree.members(table).iter().map(|process| process.identity.pid - BASE).collect()
    }

    #[test]
    fn follows_parents_and_groups_and_remembers_orphans() {
        let mut tree = tree_of(process(10, 1, 10, "a"));
        let table = vec![
            process(10, 1, 10, "a"),
            process(11, 1, 10, "b"),
            process(12, 11, 12, "c"),
            process(13, 1, 13, "d"),
        ];
        assert_eq!(pids(&mut tree, table), [10, 11, 12]);
        assert_eq!(pids(&mut tree, vec![process(12, 1, 12, "c"), process(13, 1, 13, "d")]), [12]);
    }

    #[test]
    fn a_pid_that_is_used_again_proves_nothing() {
        let mut tree = tree_of(process(10, 1, 10, "a"));
        let table = vec![process(10, 1, 10, "later"), process(11, 10, 10, "later")];
        assert!(pids(&mut tree, table).is_empty());
    }
}
