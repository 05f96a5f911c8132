//! The files that a keeper leaves in an attempt's folder.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;

use super::table::Identity;
use super::{Exit, Status, Stream};
use crate::support::files;

const EXIT: &str = "exit.json";
const RECORD: &str = "worker.pid";
const MAX_RECORD_BYTES: u64 = 4096;

/// All that is left of a worker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transcript {
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
}

/// Reads the files alone. A log that is missing is empty, and a missing exit is `Unknown`.
pub fn read_transcript(attempt_dir: &Path) -> Transcript {
    let read = |stream: Stream| {
        // A head, a tail, and ample room for the marker between them.
        let limit = 3 * stream.kept_at_each_end() as u64;
        files::read_text(&attempt_dir.join(log_name(stream)), limit).unwrap_or_default()
    };
    Transcript {
        exit: read_exit(attempt_dir).unwrap_or(Status::Unknown.into()),
        stdout: read(Stream::Stdout),
        stderr: read(Stream::Stderr),
    }
}

pub fn read_exit(folder: &Path) -> Option<Exit> {
    files::read_json(&folder.join(EXIT)).ok()
}

pub fn write_exit(folder: &Path, exit: &Exit) -> anyhow::Result<()> {
    files::write_json(&folder.join(EXIT), exit)
}

/// Removes the exit of an earlier worker, which would pass for that of the next.
pub fn forget_exit(folder: &Path) {
    let _ = fs::remove_file(folder.join(EXIT));
}

pub fn create_log(folder: &Path, stream: Stream) -> anyhow::Result<File> {
    create(&folder.join(log_name(stream)))
}

pub fn log_name(stream: Stream) -> &'static str {
    match stream {
        Stream::Stdout => "stdout.log",
        Stream::Stderr => "stderr.log",
    }
}

/// A symlink at `path` is replaced, never followed.
fn create(path: &Path) -> anyhow::Result<File> {
    let _ = fs::remove_file(path);
    File::create_new(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Locks the folder until the file is dropped. Gives `None` while a keeper holds it.
pub fn try_lock(folder: &Path) -> io::Result<Option<File>> {
    // The final dot makes anything but a folder an error: opening a FIFO would wait for ever.
    let file = File::open(folder.join("."))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        // A file system without locks costs only the wait for a keeper that is cleaning up.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(Some(file)),
    }
}

/// What proves a process to be the worker's once its keeper is gone.
///
/// The mark and the keeper are written before the worker starts, and the worker is added after, so
/// no kill leaves a tree with no record.
pub struct Record {
    /// The value of [`super::tree::MARK_VARIABLE`] that the tree inherits.
    pub mark: String,
    pub keeper: Option<Identity>,
    pub worker: Option<Identity>,
}

impl Record {
    pub fn begin(folder: &Path, mark: &str, keeper: Option<&Identity>) -> anyhow::Result<File> {
        let path = folder.join(RECORD);
        let mut file = create(&path)?;
        let keeper = keeper.map(|it| format!(" {} {}", it.pid, it.started)).unwrap_or_default();
        file.write_all(format!("{mark}{keeper}\n").as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(file)
    }

    pub fn add_worker(mut file: File, worker: &Identity) -> io::Result<()> {
        file.write_all(format!("{} {}\n", worker.pid, worker.started).as_bytes())
    }

    pub fn read(folder: &Path) -> Option<Self> {
        let text = files::read_text(&folder.join(RECORD), MAX_RECORD_BYTES).ok()?;
        let (first, worker) = text.split_once('\n')?;
        let (mark, keeper) = first.split_once(' ').unwrap_or((first, ""));
        let identity = |text: &str| {
            let (pid, started) = text.trim_end().split_once(' ')?;
            Some(Identity { pid: pid.parse().ok()?, started: started.to_owned() })
        };
        let (keeper, worker) = (identity(keeper), identity(worker));
        (!mark.is_empty()).then(|| Self { mark: mark.to_owned(), keeper, worker })
    }
}
