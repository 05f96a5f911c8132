//! The files in which live runs announce their load. Each run locks its own, so a file that is not
//! locked is that of a run that has died.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::peers::Presence;
use crate::support::files;

const MAX_BYTES: u64 = 1 << 20;
const ENDING: &str = ".json";

pub struct LiveRuns {
    folder: PathBuf,
    own: NamedTempFile,
    length: usize,
}

impl LiveRuns {
    pub fn join(home: &Path) -> io::Result<Self> {
        let folder = home.join("live-runs");
        fs::create_dir_all(&folder)?;
        let own = tempfile::Builder::new().prefix("run-").suffix(ENDING).tempfile_in(&folder)?;
        own.as_file().lock()?;
        Ok(Self { folder, own, length: 0 })
    }

    /// Overwrites the file with one write, and never shortens it, so that a reader sees all of it.
    pub fn announce(&mut self, presence: &Presence) -> io::Result<()> {
        let mut json = serde_json::to_vec(presence)?;
        self.length = self.length.max(json.len());
        json.resize(self.length, b' ');
        self.own.as_file().write_all_at(&json, 0)
    }

    pub fn others(&self) -> Vec<Presence> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|it| it.path());
        let read = |path: PathBuf| {
            // A file that is still empty may be about to be locked.
            let presence =
                serde_json::from_slice(&files::read_bounded(&path, MAX_BYTES).ok()?).ok()?;
            if matches!(File::open(&path).ok()?.try_lock_shared(), Err(TryLockError::WouldBlock)) {
                return Some(presence);
            }
            fs::remove_file(path).ok().and(None)
        };
        paths
            .filter(|path| path != self.own.path() && path.to_string_lossy().ends_with(ENDING))
            .filter_map(read)
            .collect()
    }
}
