//! Finds what we created in the artifacts directory, which may hold the user's files too.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::schema::APPLICATION_ID;
use super::{Artifacts, Attempt};

impl Artifacts {
    /// Whether a run has ever used this directory.
    pub fn has_been_used(&self) -> bool {
        self.lock().is_file() || self.database().is_file() || self.plan_metrics().is_file()
    }

    /// All that `cleanup` removes, with the database last: until that goes, no run folder can be
    /// mistaken for an answer that is still to be taken in.
    pub fn removable(&self) -> anyhow::Result<Vec<PathBuf>> {
        let runs = self.run_ids()?.into_iter().filter(|id| Attempt::is_id(id));
        let mut paths: Vec<_> = runs.map(|id| self.run_folder(&id).path().to_owned()).collect();
        let rotated_events = self.events().with_added_extension("1");
        paths.extend([
            self.findings(),
            self.state(),
            self.progress(),
            self.events(),
            rotated_events,
        ]);
        paths.extend(self.plan_files());
        if !is_foreign_database(&self.database()) {
            paths.extend(["db-shm", "db-wal", "db"].map(|it| self.database().with_extension(it)));
        }
        paths.retain(|path| path.symlink_metadata().is_ok());
        Ok(paths)
    }
}

/// Read from the header, as SQLite may refuse to open a damaged file of ours.
fn is_foreign_database(path: &Path) -> bool {
    let mut header = [0; 72];
    let read = File::open(path).and_then(|file| file.read_exact_at(&mut header, 0));
    let has_tables = header[40..44] != [0; 4];
    read.is_ok()
        && header.starts_with(b"SQLite format 3\0")
        && has_tables
        && header[68..] != APPLICATION_ID.to_be_bytes()
}
