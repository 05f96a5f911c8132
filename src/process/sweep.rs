//! Cleans up after a keeper that may have been killed.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use super::folder::{self, Record};
use super::table::{self, Identity};
use super::tree::Tree;

/// This is longer than a keeper needs to end its tree.
const KEEPER_WAIT: Duration = Duration::from_secs(3);
const LOCK_RECHECK: Duration = Duration::from_millis(10);

/// Waits for a keeper that is still cleaning up, then ends whatever is provably left of its tree.
///
/// Blocks for at most about five seconds, and not at all when the keeper finished its work.
pub fn sweep(attempt_dir: &Path) {
    let give_up_at = Instant::now() + KEEPER_WAIT;
    let is_held = || matches!(folder::try_lock(attempt_dir), Ok(None));
    while is_held() && Instant::now() < give_up_at {
        thread::sleep(LOCK_RECHECK);
    }
    if folder::read_exit(attempt_dir).is_some() {
        return;
    }
    let Some(Record { mark, keeper, worker }) = Record::read(attempt_dir) else { return };
    // A keeper that lives and does not hold this folder is at work in the one it was copied from.
    if keeper.as_ref().is_some_and(is_alive) && !is_held() {
        return;
    }
    let mut tree =
        Tree { known: worker.into_iter().collect(), mark: Some(mark), ..Tree::default() };
    tree.end(|tree, wait| {
        thread::sleep(wait);
        tree.is_gone()
    });
}

fn is_alive(process: &Identity) -> bool {
    table::find(process.pid).is_some_and(|found| found.identity == *process && !found.is_zombie)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Read};
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Command, Stdio};

    use super::*;
    use crate::process::tree::MARK_VARIABLE;

    /// Returns once the script has printed a line.
    fn start(script: &str, mark: &str) -> Child {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script]).env_clear().env("PATH", "/usr/bin:/bin");
        shell.env(MARK_VARIABLE, mark).process_group(0).stdout(Stdio::piped());
        let mut child = shell.spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        child
    }

    fn identify(child: &Child) -> Identity {
        table::find(child.id().cast_signed()).unwrap().identity
    }

    fn sweep_after(mark: &str, worker: &Identity) {
        let folder = tempfile::tempdir().unwrap();
        Record::add_worker(Record::begin(folder.path(), mark, None).unwrap(), worker).unwrap();
        sweep(folder.path());
    }

    /// The pipe ends only when every process that holds it has.
    fn assert_tree_ended(worker: &mut Child) {
        let mut rest = String::new();
        worker.stdout.take().unwrap().read_to_string(&mut rest).unwrap();
        assert_eq!(rest, "");
    }

    #[test]
    fn ends_the_recorded_worker_and_its_children_though_they_ignore_term() {
        let mut worker = start("trap '' TERM; (sleep 60; echo alive) & echo; wait", "");
        sweep_after("unmarked", &identify(&worker));
        assert_tree_ended(&mut worker);
        assert_eq!(worker.wait().unwrap().signal(), Some(9));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn ends_a_marked_daemon_whose_worker_is_gone() {
        let mark = format!("daemon-{}", std::process::id());
        let mut worker = start("setsid sh -c 'echo; sleep 60; echo alive' &", &mark);
        let identity = identify(&worker);
        worker.wait().unwrap();
        sweep_after(&mark, &identity);
        assert_tree_ended(&mut worker);
    }

    #[test]
    fn spares_a_stranger_with_the_recorded_pid() {
        let mut stranger = start("echo; exec sleep 60", "another");
        sweep_after("ours", &Identity { started: "earlier".to_owned(), ..identify(&stranger) });
        assert_eq!(stranger.try_wait().unwrap(), None);
        stranger.kill().unwrap();
        stranger.wait().unwrap();
    }
}
