//! Private folders outside the repository, from which an agent finds none of its settings.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::Context;
use tempfile::TempDir;

use super::environment::Environment;

const PRIVATE: u32 = 0o700;

/// Removed when it is dropped.
pub struct Workspace(TempDir);

impl Workspace {
    pub fn outside(root: &Path, environment: &Environment) -> anyhow::Result<Self> {
        let places = environment.get("TMPDIR").into_iter().chain(["/tmp", "/var/tmp"]);
        let mut folder = tempfile::Builder::new();
        folder.prefix("audit-code-").permissions(Permissions::from_mode(PRIVATE));
        places
            .filter_map(|place| fs::canonicalize(place).ok())
            .filter(|place| !place.starts_with(root))
            .find_map(|place| folder.tempdir_in(place).ok())
            .map(Self)
            .context("cannot make a temporary folder outside the repository; set TMPDIR to one")
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: &str) -> anyhow::Result<PathBuf> {
        let path = self.path().join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// An empty git repository, at which an agent's upward search for a project ends.
    ///
    /// Its path is in every request, ahead of the prompt. So that providers can cache the prompt,
    /// all of a user's launches share one, as long as it is private and stays empty.
    pub fn empty_project(&self) -> anyhow::Result<PathBuf> {
        let make = || -> io::Result<PathBuf> {
            let user = self.path().metadata()?.uid();
            let shared = self.path().with_file_name(format!("audit-code-empty-{user}"));
            if is_empty_project(&shared, user) {
                return Ok(shared);
            }
            let own = self.path().join("project");
            fs::create_dir_all(own.join(".git/objects"))?;
            fs::create_dir(own.join(".git/refs"))?;
            fs::write(own.join(".git/HEAD"), "ref: refs/heads/main\n")?;
            fs::set_permissions(&own, Permissions::from_mode(PRIVATE))?;
            // Fails if a launch beside this one was first, or if the name is someone else's.
            let published = fs::rename(&own, &shared).is_ok();
            Ok(if published || is_empty_project(&shared, user) { shared } else { own })
        };
        make().with_context(|| format!("cannot write in {}", self.path().display()))
    }
}

fn is_empty_project(folder: &Path, user: u32) -> bool {
    let is_private = folder
        .symlink_metadata()
        .is_ok_and(|it| it.is_dir() && it.uid() == user && it.mode() & 0o777 == PRIVATE);
    // A cleaner of temporary files may have taken any part.
    let is_whole =
        || ["HEAD", "objects", "refs"].iter().all(|it| folder.join(".git").join(it).exists());
    is_private && is_whole() && fs::read_dir(folder).is_ok_and(|entries| entries.count() == 1)
}
