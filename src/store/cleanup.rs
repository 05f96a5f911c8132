//! Finds what we created in the artifacts directory, which may hold the user's files too.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::schema::APPLICATION_ID;
use super::{Artifacts, Attempt};

impl Artifacts {
    /// Whether a run has ever used this directory.
    pub fn has_been_used(&self) -> bool {
        (self.lock().is_file() || self.database().is_file() || self.plan_metrics().is_file())
            && self.conflicting_file().is_none()
    }

    pub(super) fn holds_our_database(&self) -> bool {
        owner(&self.database()) == Some(APPLICATION_ID)
    }

    /// All that `cleanup` removes, with the database last: until that goes, no run folder can be
    /// mistaken for an answer that is still to be taken in.
    pub fn removable(&self) -> anyhow::Result<Vec<PathBuf>> {
        let runs = self
            .run_ids()?
            .into_iter()
            .filter(|id| Attempt::is_id(id) || self.attempt_dir(id).review_run().exists());
        let mut paths: Vec<_> = runs.map(|id| self.attempt_dir(&id).path().to_owned()).collect();
        paths.extend(self.exports());
        if owner(&self.database()).is_none_or(|owner| owner == APPLICATION_ID) {
            paths.extend(self.database_files());
        }
        paths.retain(|path| path.symlink_metadata().is_ok());
        Ok(paths)
    }
}

/// The application id of a database that has tables. It is read from the header, as SQLite may
/// refuse to open a damaged file of ours.
fn owner(path: &Path) -> Option<u32> {
    let mut header = [0; 72];
    path.is_file().then(|| File::open(path))?.ok()?.read_exact_at(&mut header, 0).ok()?;
    let has_tables = header[40..44] != [0; 4];
    let id = u32::from_be_bytes(*header.last_chunk()?);
    (header.starts_with(b"SQLite format 3\0") && has_tables).then_some(id)
}
